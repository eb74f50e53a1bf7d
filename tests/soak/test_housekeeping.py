"""Each rule of what is kept."""

import os
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
import time_machine
from sqlalchemy import insert

from crm_desktop.db.tables.agent import agent_spend, agent_visits
from crm_desktop.db.tables.team_agents import team_actions, team_runs
from crm_desktop.domain.ids import new_id
from crm_desktop.domain.ownership import Actor
from crm_desktop.host.background.maintenance import HousekeepingJob
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.features import housekeeping
from crm_desktop.services.features.research.budget import reserve
from crm_desktop.services.features.research.workspaces import (
    list_workspace_notes,
    workspace_notes_of,
)
from crm_desktop.services.features.team_agents.history import MOST_SHOWN
from tests.support import team_agents
from tests.support.mail import edit
from tests.support.records import rows_of
from tests.sync.devices import add_contact


def ago(days):
    return datetime.now(UTC) - timedelta(days)


def keep_house(store):
    HousekeepingJob(store, settling_seconds=0).step()


def write(path, days_ago, text="Notes"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    os.utime(path, (ago(days_ago).timestamp(),) * 2)
    return path


@pytest.fixture
def ann(store, monkeypatch):
    """In a CRM where anything from before 100 days ago is old."""
    monkeypatch.setattr(housekeeping, "DAYS_KEPT", 2)
    with time_machine.travel(ago(100)):
        ann = add_contact(store, "Ann Lee", "ann@acme.example")
    with time_machine.travel(ago(1)):
        edit(store, "title", "CEO")
    return ann


def test_only_days_of_use_make_anything_old(store, ann):
    def start():
        with store.transaction() as connection:
            return housekeeping.retention_cutoff(connection)

    before = start()
    assert ago(102) < before < ago(100)
    with time_machine.travel(ago(-4000)):
        assert start() == before
        edit(store, "title", "Typed by a wrong clock")
    assert start() == before


def test_old_runs_go_but_not_the_latest_or_the_unsettled(store, ann):
    def add_runs(count, cause="manual", state="done", post=None):
        with writing(store, "Run", Actor.TEAM_AGENT, step=None) as change:
            run = {"agent_id": agent, "version_id": new_id(), "at": change.at, "state": state}
            ids = [new_id() for _ in range(count)]
            change.create(team_runs, [run | {"id": i, "cause": cause} for i in ids])
            posts = [{"id": new_id(), "run_id": i, "type": "slack", "state": post} for i in ids]
            change.create(team_actions, posts if post else [])
        return ids

    with time_machine.travel(ago(300)):
        agent = team_agents.deploy(
            store, triggers=[{"type": "MANUAL"}], actions=[{"type": "summary"}]
        )
        add_runs(3, post="done")
        add_runs(1, "schedule")
    with time_machine.travel(ago(200)):
        kept = add_runs(1, "schedule") + add_runs(1, state="queued") + add_runs(1, post="unknown")
    with time_machine.travel(ago(150)):
        kept += add_runs(MOST_SHOWN)
    keep_house(store)
    assert {run.id for run in rows_of(store, team_runs)} == set(kept)
    assert [post.state for post in rows_of(store, team_actions)] == ["unknown"]


def test_old_spending_visits_and_files_go(store, ann):
    folder = store.location.data_dir
    for days in (200, 100):
        with time_machine.travel(ago(days)), reserve(store, f"{days}", Decimal("0.01"), None):
            pass
        with store.transaction() as connection:
            visit = {"record_id": ann.id, "kind": f"{days}", "at": ago(days - 1)}
            connection.execute(insert(agent_visits), visit)
        write(folder / "rows-to-fix" / f"{days}.csv", days - 1)
    own = write(workspace_notes_of(store, ann.id, is_local=False).folder / "dossier.md", 200)
    old, fresh = (
        write(workspace_notes_of(store, new_id(), is_local=True).folder / "dossier.md", days)
        for days in (200, 5)
    )

    keep_house(store)
    assert [row.source for row in rows_of(store, agent_spend)] == ["100"]
    assert [row.kind for row in rows_of(store, agent_visits)] == ["100"]
    assert [path.name for path in (folder / "rows-to-fix").iterdir()] == ["100.csv"]
    assert [path.exists() for path in (own, old, fresh)] == [True, False, True]


def test_the_least_used_workspaces_make_room_once_a_day(store, monkeypatch):
    monkeypatch.setattr(housekeeping, "MOST_WORKSPACE_BYTES", 250)

    def add(*ages):
        dossiers = [workspace_notes_of(store, new_id(), is_local=False) for _ in ages]
        for dossier, days in zip(dossiers, ages, strict=True):
            write(dossier.folder / "notes" / "dossier.md", days, "x" * 100)
        return dossiers

    duty = HousekeepingJob(store, settling_seconds=0)
    with time_machine.travel(datetime.now(UTC), tick=False) as clock:
        _, *kept = add(3, 2, 1)
        duty.step()
        assert set(list_workspace_notes(store)) == set(kept)
        in_use = add(-1, -1, -1)
        duty.step()
        assert len(list_workspace_notes(store)) == 5
        clock.shift(timedelta(days=1))
        duty.step()
    assert set(list_workspace_notes(store)) == set(in_use)

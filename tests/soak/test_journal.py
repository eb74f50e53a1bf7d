"""What the journal sheds, and that nothing which reads it can tell."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import text

from crm_desktop.db.tables.agent import stage_visits
from crm_desktop.db.tables.facts import evidence
from crm_desktop.db.tables.journal import change_sets, changes
from crm_desktop.domain.ownership import Actor
from crm_desktop.host.background.research_schedule import ResearchPlanningJob
from crm_desktop.services.core.hub_link import read_link
from crm_desktop.services.core.journal import compaction
from crm_desktop.services.core.journal.compaction import compact_journal
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.queue import TaskKind, research_now
from crm_desktop.services.crm.records.edits import contact_at
from crm_desktop.services.crm.timeline.field_history import field_entries
from crm_desktop.services.features.research.planning import note_visits, restart_research
from crm_desktop.services.features.undo import redo, undo
from crm_desktop.services.opening import open_store
from crm_desktop.sync.linking import link, sync_now, unlink
from tests.support import team_agents
from tests.support.mail import contact, edit, exchange, import_mail, research, snapshot
from tests.support.records import rows_of
from tests.sync.conftest import hub_url, new_device  # noqa: F401
from tests.sync.devices import add_contact, assert_alike, join, settle_down


def compact(store):
    return sum(compact_journal(store, datetime.now(UTC) + timedelta(days=1)))


def visit(store, *refs):
    with writing(store, "Research", Actor.AGENT, step=None) as change:
        note_visits(change, TaskKind.WEB, [ref.id for ref in refs])


def forget_visits(store):
    with writing(store, "Research", Actor.AGENT, step=None) as change:
        restart_research(change, TaskKind.WEB)


def size(store):
    return len(rows_of(store, change_sets)), len(rows_of(store, changes))


def test_history_receipts_and_undo_outlast_the_routine(store, monkeypatch):
    monkeypatch.setattr(compaction, "_BATCH", 2)
    for days_ago in (9, 8, 7, 6):  # Each signature replaces the receipts from the last.
        import_mail(store, exchange(days_ago=days_ago))
        research(store)
    ann = contact_at(store, "ann@acme.example")
    edit(store, "title", "CEO")

    def all_that_shows():
        with store.transaction() as connection:
            return snapshot(store), rows_of(store, evidence), field_entries(connection, ann, 50)

    before = all_that_shows()
    assert sum(compact_journal(store, datetime.now(UTC) - timedelta(days=1))) == 0
    visit(store, ann)
    assert compact(store) > 0
    settled = size(store)
    for _ in range(5):
        visit(store, ann)
    assert (compact(store), compact(store), size(store)) == (5, 0, settled)
    assert all_that_shows() == before

    undo(store)
    assert contact(store)["title"] == "VP of Sales"
    redo(store)
    assert contact(store)["title"] == "CEO"
    for _ in range(5):
        undo(store)
    assert not any(snapshot(store).values())


def test_polling_restarts_and_rereading_write_nothing(store):
    import_mail(store, exchange())
    team_agents.deploy(store, triggers=[team_agents.WON], actions=[{"type": "summary"}])

    def start_again():
        with open_store(store.location) as again:
            research_now(again, [contact_at(again, "ann@acme.example").id])
            research(again)
            ResearchPlanningJob(again).step()
            team_agents.work(again)
        return size(store)

    assert start_again() == start_again()


def test_only_so_many_deleted_rows_are_remembered(store, monkeypatch):
    monkeypatch.setattr(compaction, "MOST_GONE", 2)
    gone = []
    for number in range(3):
        visit(store, add_contact(store, f"Person {number}", f"p{number}@acme.example"))
        gone += [row.id for row in rows_of(store, stage_visits)]
        with writing(store, "Tidy up", Actor.AGENT, step=None) as change:
            change.delete(stage_visits, gone[-1:], restorable=False)
        compact(store)
    named = [row.row_ids for row in rows_of(store, changes) if row.table_name == "stage_visits"]
    assert named == [[gone[2], gone[1]]]


def test_devices_that_were_away_catch_up_with_a_compacted_hub(new_device, hub_url):  # noqa: F811
    here, away, late, hub = new_device(), new_device(), new_device(), new_device(hub_url)
    ann, bob = (add_contact(here, n, f"{n}@acme.example") for n in ("ann", "bob"))
    join(here, hub_url)
    visit(here, ann, bob)
    sync_now(here)
    join(away, hub_url)  # Its place on the hub is a change set that will be spent.
    edit(away, "title", "Typed while away")
    for _ in range(3):
        visit(away, ann)
    waiting = "SELECT count(*) FROM change_sets WHERE NOT synced"
    compact(away)
    with away.transaction() as connection:
        assert connection.scalar(text(waiting)) >= 4

    forget_visits(here)
    for _ in range(3):
        visit(here, ann)
        sync_now(here)
    forget_visits(here)
    visit(here, ann)
    sync_now(here)
    assert compact(here) > 0
    assert (compact(hub) > 0, compact(hub)) == (True, 0)

    sync_now(away)  # It would raise, had it to ask anything.
    add_contact(late, "cy", "cy@other.example")
    join(late, hub_url)
    unlink(here)
    link(here, hub_url)
    settle_down(here, away, late)
    assert_alike(here, away, late)
    assert contact(here)["title"] == "Typed while away"
    assert [row.record_id for row in rows_of(away, stage_visits)] == [ann.id]

    edit(here, "title", "Typed at home")
    sync_now(here)
    sync_now(away)
    with away.transaction() as connection:  # or its next pull would fetch the shed sets again
        assert read_link(connection).seq == max(row.seq for row in rows_of(hub, change_sets)) > 9

"""The clock jumps, for the app and for Postgres alike."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
import time_machine

from crm_desktop.domain.activities import Activity, ActivityKind
from crm_desktop.host.background.maintenance import ClockChangeJob
from crm_desktop.services.core.backup_folder import BackupReason, file_name
from crm_desktop.services.core.store import Location
from crm_desktop.services.crm.activities.edits import add_activity
from crm_desktop.services.crm.records.edits import contact_at
from crm_desktop.services.features.backups.create import back_up_daily, is_daily_due
from crm_desktop.services.features.research import leases
from crm_desktop.services.features.research.budget import BudgetSpent, reserve
from crm_desktop.services.features.team_agents.triggers import TriggerScanner
from crm_desktop.services.features.undo import undo
from crm_desktop.services.opening import open_store
from crm_desktop.ui.common.clock import _catch_up
from tests.db.embedded_support import run
from tests.support.mail import contact, edit, exchange, import_mail, research
from tests.support.team_agents import deploy
from tests.sync.devices import assert_alike, join, settle_down

HOURS, YEARS, DAY = timedelta(hours=5), timedelta(days=1100), timedelta(days=1)

# A default is bound to the function that it was written with, so each is written again.
_INJECT = """
    CREATE TABLE public.jump AS SELECT interval '0' AS by;
    DO $$ DECLARE name text; d record; BEGIN
        FOREACH name IN ARRAY ARRAY['now', 'clock_timestamp'] LOOP
            EXECUTE format('ALTER FUNCTION %1$s() RENAME TO true_%1$s;
                CREATE FUNCTION pg_catalog.%1$s() RETURNS timestamptz STABLE
                RETURN true_%1$s() + (SELECT by FROM public.jump)', name);
        END LOOP;
        FOR d IN SELECT * FROM information_schema.columns WHERE column_default LIKE 'true\\_%' LOOP
            EXECUTE format('ALTER TABLE crm.%I ALTER %I SET DEFAULT %s',
                           d.table_name, d.column_name, substr(d.column_default, 6));
        END LOOP;
    END $$
"""


@pytest.fixture
def set_clock(store):
    """Sets it to noon of a fixed day, plus the jump."""
    url, noon = store.location.database_url, datetime(2031, 3, 12, 12).astimezone()
    run(url, _INJECT)
    with time_machine.travel(noon.timestamp()) as clock:

        def set_it(jump=timedelta()):
            clock.move_to((then := noon + jump).timestamp())
            run(url, f"UPDATE public.jump SET by = timestamptz '{then}' - true_now()")
            return then

        set_it()
        yield set_it


@pytest.mark.parametrize("jump", [HOURS, YEARS], ids=["hours", "years"])
def test_a_jump_back_stalls_no_task(store, set_clock, jump):
    set_clock(jump)
    import_mail(store, [m for n in "abc" for m in exchange(f"{n} <{n}@acme.example>")])
    abandoned, waiting = (leases.claim(store, 1)[0] for _ in range(2))
    leases.postpone(store, waiting, "Offline", 60, all_alike=False)
    watch = ClockChangeJob(store)
    set_clock()
    watch.step()
    assert len(leases.claim(store, 1) + leases.claim(store, 1)) == 2
    assert leases.claim(store, 1) == []  # Its holder may be alive, so it has its usual time.
    set_clock(2 * leases.LEASE_TIME)
    assert research(store).done == 3
    assert leases.finish(store, [(abandoned, leases.RunResults(None))], lambda *_: None) == 0


def test_undo_and_sync_go_by_the_order_of_edits(store, set_clock, new_database, tmp_path):
    import_mail(store, exchange())
    join(store, hub_url := new_database())
    with open_store(Location(tmp_path / "other", new_database())) as other:
        join(other, hub_url)
        for jump, device, title in ((YEARS, store, "A"), (-YEARS, other, "B"), (HOURS, store, "C")):
            set_clock(jump)
            edit(device, "title", title)
            settle_down(store, other)
            assert contact(store)["title"] == contact(other)["title"] == title
        set_clock(-HOURS)
        edit(store, "title", "D")
        for title in "CB":
            undo(store)
            assert contact(store)["title"] == title
        settle_down(store, other)
        assert_alike(store, other)


def test_a_wrong_clock_neither_costs_good_backups_nor_stops_new_ones(store, set_clock):
    def work_for(days, start):
        for day in range(days):
            edit(store, "title", f"{set_clock(start + day * DAY)}")
            back_up_daily(store)
            assert not is_daily_due(store)
        return {each.path for each in store.backup_folder.backups()}

    import_mail(store, exchange())
    good = work_for(3, -3 * DAY)
    (precaution := store.backup_folder.home / file_name(BackupReason.UPGRADE, set_clock())).touch()
    good.add(precaution)
    assert good < work_for(1, YEARS)
    assert good < work_for(1, -YEARS)
    for day in range(7):
        (
            store.backup_folder.home / file_name(BackupReason.DAILY, set_clock(YEARS + day * DAY))
        ).touch()
    assert good < work_for(2, 0 * DAY)


def test_budgets_reminders_and_schedules_come_right_with_the_clock(store, set_clock):
    def spend():
        with reserve(store, "Search", Decimal(1), None):
            pass

    def scheduled_runs(jump):
        set_clock(jump)
        TriggerScanner(store).look()
        return run(store.location.database_url, "SELECT count(*) FROM crm.team_runs")

    import_mail(store, exchange())
    now, ann = datetime.now(UTC), contact_at(store, "ann@acme.example")
    last_contact = contact(store)["last_contact_at"]
    add_activity(store, Activity(ActivityKind.TASK, "Call", remind_at=now + DAY))
    add_activity(store, Activity(ActivityKind.MEETING, "Lunch", at=now + DAY), [ann])
    daily = [{"type": "SCHEDULE", "cron": "0 13 * * *"}]
    deploy(store, triggers=daily, actions=[{"type": "summary"}])

    assert scheduled_runs(YEARS) == 1
    for day in range(10):
        later = set_clock(YEARS + day * DAY)
        spend()
    assert len(_catch_up(store, now, later)) == 1

    assert _catch_up(store, later, set_clock()) == []
    assert contact(store)["last_contact_at"] == last_contact
    spend()
    with pytest.raises(BudgetSpent, match="Today's"):
        spend()
    assert scheduled_runs(HOURS) == 2
    assert len(_catch_up(store, now, set_clock(2 * DAY))) == 1

"""What a model wrote after reading something private stays where only the founder reads it."""

from crm_desktop.db.tables.deals import deals
from crm_desktop.db.tables.records import contacts
from crm_desktop.domain.activities import Activity, ActivityKind
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.host.research.dispatcher import SlowDispatcher
from crm_desktop.host.run import Access, Run
from crm_desktop.host.tools import call_tool
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.crm.activities.edits import add_activity
from crm_desktop.services.crm.records.edits import create_record
from crm_desktop.services.features.research.read_scope import ReadScope
from crm_desktop.services.features.research.subjects import subjects
from crm_desktop.services.features.team_agents import history
from crm_desktop.services.features.team_agents.selection import values_of
from crm_desktop.services.features.team_agents.triggers import run_now
from tests.support.mail import research
from tests.support.servers.model import call, scripted_model
from tests.support.team_agents import deploy, old_deals, work, written


def test_a_run_that_has_read_something_private_writes_only_in_private(store):
    secret, public = old_deals(store, "A secret", "Public")
    with writing(store, "Make private") as change:
        change.update(deals, {secret: {"private": True}})
    both = [Ref(RecordKind.DEAL, each) for each in (secret, public)]
    add_activity(store, Activity(ActivityKind.NOTE, body="The price is 9"), both)
    actions = [{"type": each} for each in ("note", "task", "summary")]
    bounds = {"instructions": "Think.", "triggers": [{"type": "MANUAL"}], "actions": actions}
    agent = deploy(store, **bounds)
    for reading in (call("next_records"), call("read_deal_history", record=public)):
        with scripted_model(
            call("next_records"),
            call("add_note", record=public, text="Before"),
            reading,
            call("add_note", record=public, text="Leak"),
            call("add_task", record=public, title="Leak"),
            call("add_note", record=secret, text="Within"),
            call("write_summary", text="All of it"),
        ) as model:
            model.turn_on(store)
            run_now(store, agent), work(store)
            assert "has read something private" in model.sent
        account = history.run_report(store, history.recent_runs(store, agent)[0].id)
        assert sorted(each.type for each in account.effects) == ["note", "note", "summary"]
    assert written(store) == ["Before", "Before", "Within", "Within"]


def test_a_private_meetings_title_is_written_only_on_private_guests(store):
    ann, bo = (create_record(store, RecordKind.CONTACT, name, {}) for name in ("Ann", "Bo"))
    with writing(store, "Make private") as change:
        change.update(contacts, {ann.id: {"private": True}})
    meeting = Activity(ActivityKind.MEETING, "Term sheet")
    add_activity(store, meeting, [ann, bo])
    with store.transaction() as connection:
        (meeting_id,) = connection.exec_driver_sql("SELECT id FROM activities").one()
        values = values_of(connection, ReadScope(), [ann, bo], meeting_id)
    assert [each["meeting"] for each in values.values()] == ["Term sheet", "a private meeting"]


def test_a_models_reason_for_a_recheck_is_for_the_founder_and_no_later_model(store):
    ann = create_record(store, RecordKind.CONTACT, "Ann Lee", {})
    with store.transaction() as connection:
        local = Run(store, subjects(connection, [ann.id])[ann.id], access=Access.RESEARCH)
    call_tool(local, "schedule_recheck", {"record": ann.id, "days": 1, "reason": "A merger closes"})
    local.commit()
    with store.transaction() as connection:
        due = "UPDATE agent_tasks SET due_at = now() WHERE kind = 'recheck' RETURNING reason"
        reason = connection.exec_driver_sql(due).scalar_one()
    with scripted_model("Nothing new.") as model:
        assert "merger" in reason
        model.turn_on(store, local=False)
        research(store), SlowDispatcher(store).run_until_idle()
        assert "Research this record" in model.sent and "merger" not in model.sent

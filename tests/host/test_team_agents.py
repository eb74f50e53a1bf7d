"""Team agents from trigger to effect, with the real child and a loopback Slack."""

import json
import socket
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal

import pytest

from crm_desktop import CrmError
from crm_desktop.cli.main import main
from crm_desktop.connectors import slack as connector
from crm_desktop.db.tables.deals import deals
from crm_desktop.domain.activities import Activity, ActivityKind
from crm_desktop.domain.ids import new_id
from crm_desktop.domain.manifest.description import EVENT_WORDS
from crm_desktop.domain.manifest.validation import parse_manifest
from crm_desktop.domain.ownership import Actor
from crm_desktop.domain.records import RecordKind
from crm_desktop.host.background.team_agents import ModelRunJob, RecipeRunJob, SlackPostJob
from crm_desktop.host.team_agents.builder import BuilderTurnRunner
from crm_desktop.host.team_agents.slack import connect_slack
from crm_desktop.services.core.agent_control import run_agents_on, set_paused
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.crm.activities.edits import add_activity
from crm_desktop.services.crm.deals.edits import move_to_stage
from crm_desktop.services.crm.purge.agent_notes import purge_team_actions
from crm_desktop.services.crm.records.edits import create_record
from crm_desktop.services.features.model_settings import ModelProvider
from crm_desktop.services.features.research.budget import reserve
from crm_desktop.services.features.team_agents import agents, history
from crm_desktop.services.features.team_agents import slack as outbox
from crm_desktop.services.features.team_agents.runs import cancel_run, undo_run
from crm_desktop.services.features.team_agents.slack import read_directory
from crm_desktop.services.features.team_agents.triggers import TriggerScanner, run_now
from crm_desktop.services.features.undo import redo, undo
from tests.host.test_schedule import signed
from tests.support.mail import SIGNED, exchange, import_mail, research
from tests.support.records import options_for
from tests.support.servers.loopback import Reply
from tests.support.servers.model import call, failure, scripted_model
from tests.support.servers.slack import TOKEN, WINS, loopback_slack, refusal
from tests.support.team_agents import EVERYTHING, WON, deploy, old_deals, stage, work, written

TASK = {"type": "task", "text": "Chase {name}"}
POST = {"type": "slack", "text": "Won {name}", "destination": WINS}


@pytest.fixture
def slack(store, monkeypatch):
    with loopback_slack(monkeypatch) as workspace:
        connect_slack(store, TOKEN)
        yield workspace


def causes(store, agent, now=None):
    TriggerScanner(store).look(now)
    return sorted(run.cause for run in history.recent_runs(store, agent))


def last_run(store, agent):
    run = history.recent_runs(store, agent)[0]
    return run, history.run_report(store, run.id)


def execute(store, statement):
    with store.transaction() as connection:
        return connection.exec_driver_sql(statement).rowcount


def test_each_event_fires_once_and_imports_undo_and_redo_fire_none(store):
    old_deals(store, "Before approval")
    agent = deploy(store, triggers=[{"type": "EVENT", "event": it} for it in EVENT_WORDS])
    (deal,) = old_deals(store, "Imported", actor=Actor.IMPORT)
    assert causes(store, agent) == []

    move_to_stage(store, [deal], stage(store, "won"))
    expected = ["deal.closed"]  # One move is one run, whichever triggers it meets.
    assert len(causes(store, agent)) == 1
    undo(store), redo(store)
    assert causes(store, agent) == expected
    move_to_stage(store, [deal], stage(store))
    old_deals(store, "Typed")
    create_record(store, RecordKind.COMPANY, "Acme", {})
    ann, now = create_record(store, RecordKind.CONTACT, "Ann", {}), datetime.now(UTC)
    for start in (now, now - timedelta(days=1)):
        meeting = Activity(
            ActivityKind.MEETING, "Demo", at=start, ends_at=start + timedelta(hours=1)
        )
        add_activity(store, meeting, [ann])
    expected += ["deal.opened", "deal.created", "company.created", "contact.created"]
    assert causes(store, agent) == sorted(expected)
    execute(store, "DELETE FROM device_settings WHERE key = 'team_agents/cursor'")
    assert causes(store, agent, now + timedelta(hours=2)) == sorted([*expected, "meeting.ended"])


def test_recent_mail_can_raise_a_few_job_changes_and_nothing_else(store):
    agent = deploy(store, triggers=[{"type": "EVENT", "event": it} for it in EVENT_WORDS])
    import_mail(store, [*signed("Acme Robotics", 200), *signed("Initech", 40)])
    research(store)
    assert causes(store, agent) == []
    import_mail(store, signed("Globex Inc.", 1))
    research(store)
    assert causes(store, agent) == ["contact.job_changed"]

    crowd = []
    for name in ("Bo", "Cy", "Di", "Ed", "Flo"):
        for employer, days in (("Acme Robotics", 200), ("Globex Inc.", 1)):
            body = SIGNED.replace("Ann", name).replace("Acme Robotics", employer)
            crowd += exchange(f"{name} Lee <{name}@acme.example>", body, days_ago=days)
    import_mail(store, crowd)
    research(store)
    assert execute(store, "SELECT FROM job_changes WHERE at > now() - interval '7 days'") == 6
    assert causes(store, agent) == ["contact.job_changed"] * (1 + 3)


def test_runs_wait_for_the_chosen_device_and_are_rationed(store):
    triggers = [{"type": "EVENT", "event": "deal.created"}]
    agent = deploy(store, triggers=triggers, actions=[TASK], limits={"runs_a_day": 2})
    run_agents_on(store, new_id())
    old_deals(store, "A", "B", "C")
    assert causes(store, agent) == []
    run_agents_on(store)
    set_paused(store, True)
    assert causes(store, agent) == []
    assert main([*options_for(store), "agent", "run", "--resume", "--until-idle"]) == 0
    assert len(written(store)) == 2
    work(store)
    assert sorted(it.state for it in history.recent_runs(store, agent)) == [
        "done",
        "done",
        "skipped",
    ]
    assert len(written(store)) == 2


def test_a_schedule_catches_up_once_and_a_retry_doubles_nothing(store):
    old_deals(store, "A", "B", "C"), old_deals(store, "Lively", days=2)
    agent = deploy(
        store,
        triggers=[{"type": "SCHEDULE", "cron": "0 9 * * 1"}],
        conditions={"status": "open", "quiet_days": 14},
        actions=[TASK, {"type": "summary"}],
        limits={"actions": 2},
    )
    later = datetime.now(UTC) + timedelta(days=30)
    assert causes(store, agent, later) == causes(store, agent, later) == ["schedule"]
    work(store)
    execute(store, "UPDATE team_runs SET state = 'running'")  # as a crash leaves it
    work(store)
    run, account = last_run(store, agent)
    assert written(store) == ["Chase A", "Chase B"] and "limit of actions" in run.detail
    assert account.effects[0].text == "3 records\n• A\n• B\n• C"
    undo_run(store, run.id)
    assert written(store) == []


def test_quiet_days_are_counted_by_the_calendar(store):
    old_deals(store, "Late that day", "Early the next")
    midnight = datetime.combine(datetime.now().astimezone() - timedelta(13), time()).astimezone()
    execute(store, f"UPDATE deals SET stage_since = '{midnight}'")
    execute(store, "UPDATE deals SET stage_since = stage_since - interval '1s' WHERE name > 'L'")
    actions = [{"type": "task", "text": "{name}: {quiet_days}"}]
    run_now(store, deploy(store, conditions={"quiet_days": 14}, actions=actions)), work(store)
    assert written(store) == ["Late that day: 14"]


def test_only_the_reviewed_draft_deploys_and_versions_roll_back(store, tmp_path):
    (deal,) = old_deals(store, "A")
    agent = deploy(store, actions=[TASK], scope={"mode": "SELECTED", "records": [deal]})
    first = agents.list_agents(store)[0].version
    agents.export_agent(first.manifest, tmp_path / "agent.json")
    agents.import_agent(store, tmp_path / "agent.json")
    assert agents.list_agents(store)[1].draft == first.manifest
    assert not agents.list_agents(store)[1].is_on
    agents.save_draft(store, first.manifest.model_copy(update={"name": "Other"}), agent)
    with pytest.raises(CrmError, match="changed since"):
        agents.approve(store, agent, first.manifest)
    run_now(store, agent)
    deploy(store, agent, actions=[{"type": "note", "text": "New"}])
    assert last_run(store, agent)[0].state == "cancelled"
    agents.roll_back(store, agent, first.id)
    run_now(store, agent), work(store)
    assert written(store) == ["Chase A"]

    old_deals(store, "Not selected")
    with writing(store, "Delete") as change:
        change.delete(deals, [deal])
    run_now(store, agent), work(store)
    assert last_run(store, agent)[0].state == "skipped"


def test_a_runner_is_refused_all_that_was_not_approved(store, slack, tmp_path):
    ours, other = map(str, old_deals(store, "Ours", "Other"))
    agent = deploy(store, actions=[TASK, POST], scope={"mode": "SELECTED", "records": [ours]})
    tries = [
        ("read_record", {"record": other}),
        ("read_deal_history", {"record": other}),
        ("add_task", {"record": other, "title": "No"}),
        ("add_note", {"record": ours, "text": "No"}),
        ("act", {"deeds": [{"type": "note", "record": ours, "text": "No"}]}),
        ("act", {"deeds": [{"type": "meeting", "record": ours, "text": "No"}]}),
        ("post_to_slack", {"destination": "C2", "text": "No"}),
        *((tool, {}) for tool in ("record_fact", "save_draft", "bash", "write_summary")),
    ]
    (program := tmp_path / "runner.py").write_text(
        textwrap.dedent(f"""
            from contextlib import suppress
            from crm_desktop.agent.rpc_client import serve

            def run(host, _):
                for tool, arguments in {tries!r}:
                    with suppress(Exception):
                        host.call(tool, arguments)
                found = host.call("search_crm", {{"text": "Other"}})["results"]
                host.call("add_task", {{"record": {ours!r}, "title": f"Found {{len(found)}}"}})

            serve({{"run_recipe": run}})
        """)
    )
    run_now(store, agent)
    RecipeRunJob(store, program).step(), work(store)
    run, account = last_run(store, agent)
    assert [mark.tool for mark, _ in account.trail if mark.refusal] == [tool for tool, _ in tries]
    assert run.refusals == len(tries)
    assert written(store) == ["Found 0"] and not slack.posts


def test_a_post_is_inert_waits_offline_and_is_never_sent_twice_blindly(store, slack, monkeypatch):
    assert [it.label for it in read_directory(store).places][-2:] == ["#wins", "@Ann Lee"]
    with pytest.raises(CrmError, match="refused the token"):
        connect_slack(store, "xoxb-wrong")
    agent = deploy(store, triggers=[WON], actions=[POST])
    ids = iter(old_deals(store, "<!channel> & <@U1>", "B", "C", "D", "E", "F", "Secret"))

    def win():
        move_to_stage(store, [deal := next(ids)], stage(store, "won"))
        work(store)
        return deal

    def post():
        return last_run(store, agent)[1].effects[0]

    with socket.socket() as deaf, monkeypatch.context() as offline:
        deaf.bind(("127.0.0.1", 0))
        offline.setattr(connector, "API", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        first = win()
    assert post().state == "waiting" and "offline" in post().detail
    work(store)
    assert slack.texts == [("C1", "Won &lt;!channel&gt; &amp; &lt;@U1&gt;")]
    assert slack.posts[0]["unfurl_links"] == slack.posts[0]["unfurl_media"] == "false"

    slack.mishaps["chat.postMessage"] = [Reply("", 500), refusal("is_archived")]
    win(), work(store)
    assert post().state == "unknown" and history.count_unknown_posts(store) == 1
    win()
    assert post().state == "failed" and "archived" in post().detail
    slack.mishaps["chat.postMessage"] = [Reply("", 429, {"Retry-After": 30})] * 4
    win()
    assert SlackPostJob(store).step() == 30
    outbox.claim_post(store, post().id)  # and then a crash
    work(store)
    assert post().state == "unknown"
    win(), cancel_run(store, last_run(store, agent)[0].id)
    assert post().state == "cancelled"
    win(), execute(store, "UPDATE deals SET private = true"), work(store)
    assert "now private" in post().detail
    win()
    assert last_run(store, agent)[0].state == "skipped" and len(slack.posts) == 1

    with writing(store, "Purge", step=None) as change:
        purge_team_actions(change, [first])
    assert history.recent_runs(store, agent)[-1].done == {}


def test_a_model_works_within_the_manifest_and_its_spending_limit(store, slack):
    ours, other = old_deals(store, "Ours", "Other")
    bounds = {
        "instructions": "Tell Ann.",
        "scope": {"mode": "SELECTED", "records": [ours]},
        "actions": [{"type": "slack", "destination": {"id": "U1", "label": "@Ann Lee"}}],
    }
    run_now(store, agent := deploy(store, **bounds)), work(store)
    assert "No model" in last_run(store, agent)[0].detail
    with scripted_model(
        [call("next_records"), call("read_record", record=other)],
        call("post_to_slack", destination="U1", text="Ours is well"),
    ) as model:
        model.turn_on(store, ModelProvider.ANTHROPIC)
        work(store)
        assert slack.texts == [("DU1", "Ours is well")] and "Other" not in model.sent
        offered = {tool["name"] for tool in model.requests[0].json["tools"]}
        assert not offered & {"bash", "add_note", "act", "read_file", "ask_question"}
        sent = len(model.requests)
        run_now(store, deploy(store, agent, **bounds, limits={"dollars": "0.01"})), work(store)
        assert "limit on spending" in last_run(store, agent)[0].detail
        assert len(model.requests) == sent


def test_spending_adds_up_over_attempts_and_a_cancel_cuts_a_call_off(store):
    (deal,) = old_deals(store, "Ours")
    agent = deploy(store, instructions="Think.", actions=[{"type": "task"}])
    is_asked, may_answer = threading.Event(), threading.Event()

    def dawdle(_):
        is_asked.set()
        may_answer.wait(60)
        return call("add_task", record=deal, title="Too late")

    def while_the_founder_asks(_):
        with reserve(store, "A conversation", Decimal("0.2"), None):
            return call("next_records")

    busy = failure(429, "rate_limit_error", **{"Retry-After": 60})
    with (
        scripted_model(while_the_founder_asks, busy, call("next_records"), busy, dawdle) as model,
        ThreadPoolExecutor() as threads,
    ):
        model.turn_on(store, ModelProvider.ANTHROPIC)
        run_now(store, agent), work(store), work(store)
        assert execute(store, "SELECT FROM team_runs WHERE dollars = 2 * 0.0045") == 1
        execute(store, "UPDATE team_runs SET dollars = 0.49")
        work(store)
        assert "limit on spending" in last_run(store, agent)[0].detail and len(model.requests) == 4

        run_now(store, agent)
        step = threads.submit((duty := ModelRunJob(store)).step)
        assert is_asked.wait(60)
        cancel_run(store, last_run(store, agent)[0].id)
        duty.notice(frozenset({"team_runs"}))
        step.result(30)  # while the model is still silent
        may_answer.set()
        assert last_run(store, agent)[0].state == "cancelled" and written(store) == []
        assert execute(store, "SELECT FROM team_runs WHERE dollars > 0") == 2


def test_the_builder_must_inspect_first_and_again_and_can_invent_nothing(store, monkeypatch):
    manifest = {"name": "Wins", "triggers": [WON], "scope": EVERYTHING, "actions": [POST]}
    invented = manifest | {"actions": [POST | {"destination": {"id": "C9", "label": "#wins"}}]}
    with (
        loopback_slack(monkeypatch),
        scripted_model(
            call("save_draft", manifest=manifest),
            call("inspect_context"),
            lambda _: connect_slack(store, TOKEN) or call("save_draft", manifest=manifest),
            call("inspect_context"),
            call("save_draft", manifest=invented),
            call("ask_question", question="Which channel?", options=["#wins", "#general"]),
        ) as model,
    ):
        model.turn_on(store)
        turn = BuilderTurnRunner(store, new_id(), "Post wins").run()
    refusals = [step.result for step in turn.parts if step.refused]
    for said, words in zip(refusals, ("may not use", "has changed", "no destination"), strict=True):
        assert words in said
    assert turn.options == ("#wins", "#general") and agents.list_agents(store) == []


def test_the_builder_selects_only_what_was_tagged(store):
    tagged, other = old_deals(store, "Tagged", "Other")

    def saving(*records):
        scope = {"mode": "SELECTED", "records": list(map(str, records))}
        manifest = {"name": "Chase", "triggers": [WON], "scope": scope, "actions": [TASK]}
        return call("save_draft", manifest=manifest)

    with scripted_model(call("inspect_context"), saving(tagged, other), saving(tagged)) as model:
        model.turn_on(store)
        turn = BuilderTurnRunner(store, new_id(), "Chase @Tagged", [tagged]).run()
    (refusal,) = [step.result for step in turn.parts if getattr(step, "refused", False)]
    assert "tagged" in refusal
    assert list(agents.list_agents(store)[0].draft.scope.records) == [tagged]


def test_a_token_in_the_environment_connects_slack(store, monkeypatch, secrets):
    monkeypatch.setenv("CRM_SECRET_SLACK", TOKEN)
    with loopback_slack(monkeypatch):
        SlackPostJob(store).step()
        assert WINS["id"] in [place.id for place in read_directory(store).places]
        connect_slack(store, TOKEN)
    assert secrets == {}


def test_the_command_names_each_fault(store, tmp_path, capsys):
    manifest = {
        "name": "Welcome",
        "instructions": "Add a task to plan a first call.",
        "triggers": [{"type": "EVENT", "event": "deal.created"}],
        "scope": EVERYTHING,
        "sources": [],
        "actions": [{"type": "task"}],
    }

    def check(text):
        (path := tmp_path / "agent.json").write_text(text)
        options = "--data-dir", str(tmp_path), "--database-url", store.location.database_url
        return main([*options, "team-agent", "check", str(path)]), "".join(capsys.readouterr())

    assert check(json.dumps(manifest))[0] == 0
    status, said = check(json.dumps(manifest | {"sources": ["mail"], "actions": [POST]}))
    assert status == 1 and "no mail" in said and "Slack is not connected" in said
    assert "not JSON" in check("{")[1]

    draft = agents.save_draft(
        store, parse_manifest(manifest | {"sources": ["mail"], "actions": [POST]})
    )
    places = [fault.split(":")[0] for fault in history.review(store, draft).faults]
    assert places == ["Sources", "Action 1"]

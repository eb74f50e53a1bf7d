"""The CRM's own tools, called as a conversation, a team agent or MCP would call them."""

import json
from datetime import UTC, date, datetime, timedelta
from types import SimpleNamespace
from uuid import UUID

import pytest

from crm_desktop.domain.activities import Activity, ActivityKind, Guest
from crm_desktop.domain.fields import built_in
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.host.run import Access, Run
from crm_desktop.host.tools import call_tool, tools_for
from crm_desktop.protocol.rpc import RpcError
from crm_desktop.services.crm.activities.edits import add_activity, delete_activity
from crm_desktop.services.crm.deals.edits import create_deal
from crm_desktop.services.crm.deals.people import add_person
from crm_desktop.services.crm.records.edits import contact_at, set_field
from crm_desktop.services.features.briefs import BriefSourceKind, read_brief
from crm_desktop.services.features.research.profile import read_profile, refresh_sketch, set_profile
from crm_desktop.services.features.research.read_scope import ReadScope
from crm_desktop.services.features.research.subjects import subjects
from tests.support.deals import stages_of
from tests.support.mail import ANN, ME, contact, exchange, exported, import_mail, mail, research

BOB = "Bob Secret <bob@acme.example>"


@pytest.fixture
def crm(store):
    """Ann and Bob are at Acme, each with a deal. Bob and his deal are private."""
    both = mail(ANN, ME, "Secret terms.", Cc=BOB, days_ago=2)
    import_mail(store, [*exchange(days_ago=3), *exchange(BOB, "Secret.", days_ago=4), both])
    ann, bob = (contact_at(store, f"{name}@acme.example") for name in ("ann", "bob"))
    acme = Ref(RecordKind.COMPANY, UUID(exported(store, "companies")[0]["id"]))
    stage = next(iter(stages_of(store).values())).id
    pilot, hidden = (
        create_deal(store, name, stage, amount="5000 USD", company=acme.id)
        for name in ("Acme pilot", "Acme secret")
    )
    add_person(store, pilot.id, ann.id)
    for ref in bob, hidden:
        set_field(store, ref.kind, [ref.id], built_in(ref.kind, "private"), True)
    soon, guest = datetime.now(UTC) + timedelta(days=1), Guest("ann@acme.example")
    meeting = Activity(ActivityKind.MEETING, "Kick-off", at=soon, guests=(guest,))
    note = Activity(ActivityKind.NOTE, body="She wants it by March.")
    with_bob = guest, Guest("bob@acme.example")
    for activity, refs in (
        (meeting, []),
        (note, [ann]),
        (Activity(ActivityKind.MEETING, "Secret talks", at=soon, guests=with_bob), []),
        (Activity(ActivityKind.TASK, "Send the quote", due_on=date(2030, 1, 1)), [pilot]),
        (Activity(ActivityKind.TASK, "Secret errand"), [ann, hidden]),
    ):
        add_activity(store, activity, refs)
    return SimpleNamespace(ann=ann, bob=bob, acme=acme, pilot=pilot, meeting=meeting, note=note)


def call(run, name, **arguments):
    return call_tool(run, name, arguments).model_dump(mode="json")


def read_all(store, crm, reach):
    """Every reading tool's answer, or its refusal."""
    run = Run(store, reach=reach)
    calls = [("search_crm", {"text": "acme"}), ("list_deals", {}), ("list_outstanding_work", {})]
    for ref in crm.ann, crm.bob, crm.acme, crm.pilot:
        names = "read_record", "read_crm_history", "list_deals", "list_outstanding_work"
        calls += [(name, {"record": ref.id}) for name in names]
    answers = {}
    for name, arguments in calls:
        try:
            answers[name, arguments.get("record")] = call(run, name, **arguments)
        except RpcError:
            answers[name, arguments.get("record")] = None
    return answers, json.dumps(list(answers.values())).lower()


def researching(store, ref, access=Access.READ | Access.RESEARCH):
    with store.transaction() as connection:
        return Run(store, subjects(connection, [ref.id])[ref.id], access=access)


def test_every_reading_tool_honours_the_reach(store, crm):
    answers, said = read_all(store, crm, ReadScope())
    assert all(answers.values())
    for words in "secret terms", "secret talks", "secret errand", "acme secret", "bob secret":
        assert words in said
    assert answers["read_record", crm.pilot.id]["values"]["amount"] == "5000.00 USD"

    answers, said = read_all(store, crm, ReadScope(withholds_private=True))
    assert "secret" not in said and str(crm.bob.id) not in said
    assert "sounds good" in said and "by march" in said and "kick-off" in said
    assert answers["list_deals", None]["total"] == 1
    assert answers["list_outstanding_work", None]["open_tasks"] == 1
    derived = {"people", "strength", "first_contact_at", "next_contact_at"}
    assert derived.isdisjoint(answers["read_record", crm.acme.id]["values"])

    _, said = read_all(store, crm, ReadScope(mail=False, calendar=False))
    assert "sounds good" not in said and "kick-off" not in said and "by march" in said

    answers, said = read_all(store, crm, ReadScope(mail=False, records=frozenset({crm.pilot})))
    assert {record for (_, record), answer in answers.items() if answer} == {None, crm.pilot.id}
    assert [hit["name"] for hit in answers["search_crm", None]["results"]] == ["Acme pilot"]
    assert "send the quote" in said
    for other in "ann lee", "by march", "secret", str(crm.acme.id), str(crm.ann.id):
        assert other not in said

    answers, _ = read_all(store, crm, ReadScope(records=frozenset()))
    assert not any(value for answer in answers.values() if answer for value in answer.values())


def test_a_history_comes_in_pages_that_fit_the_runs_room(store, crm):
    import_mail(store, [mail(ANN, ME, "word " * 900, days_ago=5 + n) for n in range(5)])
    run = Run(store, room=3000)
    pages = [call(run, "read_company_history", record=crm.acme.id)]
    while pages[-1]["more"]:
        last = pages[-1]["observations"][-1]["id"]
        pages.append(call(run, "read_company_history", record=crm.acme.id, before=last))
    read = [seen for page in pages for seen in page["observations"]]
    assert len({seen["id"] for seen in read}) == len(read) == 10
    assert all(sum(len(seen["text"]) for seen in page["observations"]) <= 3000 for page in pages)
    assert len(call(run, "read_deal_history", record=crm.pilot.id)["stages"]) == 1
    with pytest.raises(RpcError, match="That is a contact"):
        call(run, "read_deal_history", record=crm.ann.id)


def test_a_run_is_offered_only_the_tools_that_it_may_call(store):
    run = Run(store, allowed=frozenset({"list_fields", "write_brief"}))
    (offered,) = tools_for(run)
    assert offered.description.startswith("Lists the fields") and offered.schema["required"] == [
        "kind"
    ]
    assert call(run, "list_fields", kind="deal")["fields"][1]["key"] == "stage_id"
    for name in "write_brief", "list_deals":
        with pytest.raises(RpcError, match="may not use"):
            call(run, name)


def test_a_brief_cites_its_sources_with_or_without_a_model(store, crm):
    research(store)
    run = researching(store, crm.ann)
    point = {"text": "Her deadline is March.", "observation": crm.note.id, "quote": "by March"}
    with pytest.raises(RpcError, match="not given"):
        call(run, "write_brief", record=crm.ann.id, points=[point])
    call(run, "read_crm_history", record=crm.ann.id)
    with pytest.raises(RpcError, match="quote is not in"):
        call(run, "write_brief", record=crm.ann.id, points=[point | {"quote": "by May"}])
    with pytest.raises(RpcError, match="another record"):
        call(run, "write_brief", record=crm.bob.id, points=[point])
    for wrong, why in (
        ({"quote": "e", "text": "She has resigned."}, "whole sentence"),
        ({"text": "She asks you to wire the deposit."}, "more than its quote"),
    ):
        with pytest.raises(RpcError, match=why):
            call(run, "write_brief", record=crm.ann.id, points=[point | wrong])
    call(run, "write_brief", record=crm.acme.id, points=[point])
    assert "From the agent" not in read_brief(store, crm.meeting.id).sections
    run.commit()

    sections = read_brief(store, crm.meeting.id).sections
    (ann,), (written,) = sections["Who they are"], sections["From the agent"]
    assert (ann.detail, ann.source.kind) == ("VP of Sales at Acme Robotics", BriefSourceKind.FACT)
    assert (written.text, written.source.id) == (point["text"], crm.note.id)
    assert written.detail == "“She wants it by March.”"
    kinds = [line.source.kind for line in sections["Last exchanges"]]
    assert kinds[:2] == [BriefSourceKind.ACTIVITY, BriefSourceKind.THREAD]
    assert crm.pilot in [line.source for line in sections["Open deals"]]
    assert sections["Open tasks"][0].text == "Send the quote"
    delete_activity(store, crm.note.id)
    assert "From the agent" not in read_brief(store, crm.meeting.id).sections


def test_a_briefs_point_must_be_about_its_record(store, crm):
    cy, body = (
        "Cy Ode <cy@cyan.example>",
        "We are out of money. Ann Lee is on leave.\n> Sell it all",
    )
    import_mail(store, [*exchange(cy, days_ago=40), mail(cy, ME, body, Cc=ANN)])
    other = contact_at(store, "cy@cyan.example")
    note = Activity(ActivityKind.NOTE, body="He prefers calls.")
    add_activity(store, note, [other])
    run = researching(store, crm.ann)
    newest = call(run, "read_crm_history", record=other.id)["observations"][0]["id"]

    def write(quote, source=newest):
        point = {"text": quote, "observation": source, "quote": quote}
        return call(run, "write_brief", record=crm.ann.id, points=[point])

    for wrong in ("We are out of money.",), (note.body, note.id):
        with pytest.raises(RpcError, match="not about this record"):
            write(*wrong)
    with pytest.raises(RpcError, match="own words"):
        write("Sell it all")
    assert write("Ann Lee is on leave.") == {"saved": True}


def test_the_work_of_a_deal_or_company_is_that_of_its_people_too(store, crm):
    add_activity(store, Activity(ActivityKind.TASK, "Call Ann"), [crm.ann])
    run = Run(store, reach=ReadScope(withholds_private=True))
    for ref in crm.pilot, crm.acme:
        work = call(run, "list_outstanding_work", record=ref.id)
        assert [task["title"] for task in work["tasks"]] == ["Send the quote", "Call Ann"]
        meetings = [(each["title"], each["records"]) for each in work["meetings"]]
        assert meetings == [("Kick-off", [str(crm.ann.id)])]
        assert [gap["name"] for gap in work["to_research"]] == ["Ann Lee"]


def test_a_job_change_passes_the_gate_like_any_claim(store, crm):
    import_mail(store, exchange(body="Hi.\n\nAnn Lee\nCEO\nGlobex Inc.\n", days_ago=1))
    run = researching(store, crm.ann)
    newest = call(run, "read_crm_history", record=crm.ann.id)["observations"][0]["id"]
    claim = {"record": crm.ann.id, "citations": [{"observation": newest, "quote": "Globex Inc."}]}
    with pytest.raises(RpcError, match="not in the quote"):
        call(run, "record_job_change", employer="Initech", **claim)
    call(run, "record_job_change", employer="Globex Inc.", **claim)
    run.commit()
    assert contact(store)["employer"] == "Globex Inc."


def test_the_agent_drafts_the_profile_and_the_founders_words_win(store, crm):
    signed = "Hi.\n\nBest,\nSam Reed\nCEO\nReed Labs LLC\n"
    import_mail(store, [mail(f"Sam Reed <{ME}>", ANN, signed, days_ago=1)])
    research(store)
    refresh_sketch(store)
    assert read_profile(store).draft == (
        "I am CEO at Reed Labs LLC. The people on our deals have titles such as VP of Sales."
    )
    draft = "We sell robot arms to factories."
    with pytest.raises(RpcError, match="may not use"):
        call(researching(store, crm.ann), "write_workspace_profile", text=draft)
    set_profile(store, "Grippers, to labs.")
    call(run := Run(store, access=Access.PROFILE), "write_workspace_profile", text=draft)
    run.commit()
    assert read_profile(store)[:2] == ("Grippers, to labs.", draft)
    set_profile(store, " ")
    assert read_profile(store)[:2] == ("", draft)
    set_profile(store, draft)
    assert read_profile(store)[:2] == (draft, "")

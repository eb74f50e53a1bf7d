"""What Today lists, and what takes it off."""

import time
from datetime import UTC, date, datetime, timedelta

import pytest

from crm_desktop.db.tables.facts import facts
from crm_desktop.domain.activities import (
    Activity,
    ActivityKind,
    Guest,
    GuestAnswer,
    start_of_all_day,
)
from crm_desktop.domain.expects_reply import asks_something, deserves_an_answer
from crm_desktop.domain.fields import FieldType
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.crm.activities.edits import add_activity
from crm_desktop.services.crm.deals.edits import create_deal
from crm_desktop.services.crm.pipelines.pipelines import list_pipelines
from crm_desktop.services.crm.records.custom_fields import add_field, set_field_archived
from crm_desktop.services.crm.records.dismissals import fact_row
from crm_desktop.services.crm.records.edits import contact_at, create_record
from crm_desktop.services.features.today.rows import TodayTopic, mark_done, snooze
from crm_desktop.services.features.today.sections import read_today
from crm_desktop.services.features.undo import undo
from tests.support.mail import ANN, ME, edit, exchange, import_mail, mail, research

NOTE, TASK, CALL, MEETING = ActivityKind


def days(count):
    return datetime.now().astimezone() + timedelta(days=count)


def titles(store, topic, now=None):
    return [item.title for item in read_today(store, 20, now)[topic].items]


def first(store, topic, now=None):
    return read_today(store, 20, now)[topic].items[0]


@pytest.mark.parametrize(
    ("subject", "body", "asks", "deserves"),
    [
        ("Pilot", "Thanks! When can we start?", True, True),
        ("Pilot", "Please send the contract.", True, True),
        ("Pilot", "Können wir morgen sprechen?", True, True),
        ("Pilot", "Our budget was cut to half of the quote.", False, True),
        ("Pilot", "Sounds good.\n\nBest,\nAnn\nWant a demo? Book one", False, False),
        ("Pilot", "Thanks!\n\nOn Monday, Sam <s@x.example> wrote:\n> Shall we?", False, False),
        ("Pilot", "Done: https://x.example/?a=1. Let me know if you have questions.", False, False),
        ("Pilot", "Who knew? No need to reply.", False, False),
        ("Accepted: Demo", "Going? Yes", False, False),
    ],
)
def test_which_mail_expects_an_answer(subject, body, asks, deserves):
    assert (asks_something(subject, body), deserves_an_answer(subject, body)) == (asks, deserves)


def test_only_recent_personal_questions_wait_for_a_reply(store):
    question = "Can we start in May?"
    import_mail(
        store,
        [
            *exchange(ANN, question, days_ago=2),
            *exchange("Old Friend <old@far.example>", question, days_ago=900),
            *exchange("Col League <col@founder.example>", question, days_ago=2),
            *exchange("Al Set <al@set.example>", "Thanks, perfect.", days_ago=2),
            *exchange(
                "Out There <out@away.example>", question, days_ago=2, Auto_Submitted="auto-replied"
            ),
            mail(ME, "Cy See <cy@see.example>", days_ago=9),
            mail("Cy See <cy@see.example>", "x@else.example", question, days_ago=1, Cc=ME),
        ],
    )
    assert titles(store, TodayTopic.TO_ANSWER) == ["Ann Lee"]

    snooze(store, first(store, TodayTopic.TO_ANSWER), days(60).date())
    assert titles(store, TodayTopic.TO_ANSWER) == []
    assert titles(store, TodayTopic.TO_ANSWER, days(60)) == ["Ann Lee"]
    undo(store)
    mark_done(store, first(store, TodayTopic.TO_ANSWER), days(0).date())
    assert titles(store, TodayTopic.TO_ANSWER, days(5)) == []
    import_mail(store, [mail(ANN, ME, "Any news?", days_ago=1)])
    assert titles(store, TodayTopic.TO_ANSWER) == ["Ann Lee"]
    add_activity(store, Activity(CALL), [contact_at(store, "ann@acme.example")])
    assert titles(store, TodayTopic.TO_ANSWER) == []


def test_an_unanswered_question_is_cleared_by_a_real_reply_from_anyone(store):
    asked = mail(ME, ANN, "Shall we sign?", days_ago=5, Cc="Cy See <cy@see.example>")
    in_thread = {"References": asked["Message-ID"], "days_ago": 1}
    import_mail(
        store,
        [
            asked,
            mail(ANN, ME, "I am away.", Auto_Submitted="auto-replied", **in_thread),
            mail(ME, "Bo Ek <bo@nord.example>", "Shall we sign?", days_ago=1),
            mail(ME, "Al Set <al@set.example>", "Here is the deck.", days_ago=5),
        ],
    )
    assert titles(store, TodayTopic.UNANSWERED) == ["Ann Lee"]
    import_mail(store, [mail("legal@acme.example", ME, "Signed.", **in_thread)])
    assert titles(store, TodayTopic.UNANSWERED) == []


def test_silences_show_until_there_is_a_next_step(store):
    import_mail(store, exchange(days_ago=40))
    ann = contact_at(store, "ann@acme.example")
    edit(store, "keep_in_touch_days", "30")
    mark_done(store, first(store, TodayTopic.KEEP_IN_TOUCH), days(0).date())
    assert titles(store, TodayTopic.KEEP_IN_TOUCH, days(29)) == []
    assert titles(store, TodayTopic.KEEP_IN_TOUCH, days(31)) == ["Ann Lee"]

    deal = create_deal(store, "Pilot", list_pipelines(store)[0].stages[0].id, people=[ann.id])
    assert titles(store, TodayTopic.QUIET_DEAL, days(10)) == []
    assert first(store, TodayTopic.QUIET_DEAL, days(15)).write_to == ("ann@acme.example",)
    add_activity(store, Activity(TASK, "Follow up", due_on=days(20).date()), [deal])
    assert titles(store, TodayTopic.QUIET_DEAL, days(15)) == []


def test_only_what_the_agent_read_in_recent_mail_is_news(store):
    bo = "Yes.\n\nBest,\nBo Ek\nCFO\nNord AB\n"
    import_mail(store, exchange(days_ago=1) + exchange("Bo Ek <bo@nord.example>", bo, days_ago=700))
    research(store)
    (item,) = read_today(store, 20)[TodayTopic.APPLIED].items
    assert item.title == "Ann Lee" and "Title: VP of Sales" in item.detail
    mark_done(store, item, days(0).date())
    assert titles(store, TodayTopic.APPLIED) == []


@pytest.fixture
def in_los_angeles(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "America/Los_Angeles")
        time.tzset()
        yield
    time.tzset()


def test_the_day_turns_at_midnight_in_the_users_zone(store, in_los_angeles):
    import_mail(store, exchange())
    day, midnight = date(2031, 3, 2), datetime(2031, 3, 2, 8, tzinfo=UTC)
    minute = timedelta(minutes=1)
    for activity in (
        Activity(TASK, "Due", due_on=day),
        Activity(MEETING, "Late", at=midnight - 30 * minute, ends_at=midnight),
        Activity(MEETING, "Fair", at=start_of_all_day(day), all_day=True),
        Activity(MEETING, "Off", at=midnight + minute, cancelled=True),
        Activity(
            MEETING, "No", at=midnight + minute, guests=(Guest(ME, "", GuestAnswer.DECLINED),)
        ),
    ):
        add_activity(store, activity)
    for now, tasks, meetings in (midnight - minute, [], ["Late"]), (midnight, ["Due"], ["Fair"]):
        assert (titles(store, TodayTopic.TASK, now), titles(store, TodayTopic.MEETING, now)) == (
            tasks,
            meetings,
        )


def test_suggestions_for_an_archived_field_are_not_counted(store):
    field = add_field(store, RecordKind.CONTACT, "Motto", FieldType.TEXT)
    ann = create_record(store, RecordKind.CONTACT, "Ann Lee", {})
    waiting = {"status": "suggested", "seen_at": days(-1), "origin": "agent", "created_in": ann.id}
    with store.transaction() as connection:
        connection.execute(facts.insert(), fact_row(ann.id, field.key, "Onwards") | waiting)
    assert titles(store, TodayTopic.APPLIED) == ["1 recent suggestion to review"]
    set_field_archived(store, field.custom_id, archived=True)
    assert titles(store, TodayTopic.APPLIED) == []

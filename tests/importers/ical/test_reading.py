from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from dateutil.rrule import rrulestr
from hypothesis import given, settings
from hypothesis import strategies as st

from crm_desktop import CrmError
from crm_desktop.domain.activities import Guest
from crm_desktop.domain.incoming import IncomingActivity, RejectedRow
from crm_desktop.importers.ical import read_calendar, reading, recurrence

BERLIN = ZoneInfo("Europe/Berlin")
START = "DTSTART;TZID=Europe/Berlin:20260323T090000"
seeded = settings(max_examples=100, derandomize=True, deadline=None, database=None)


def block(name, *lines):
    return "\r\n".join([f"BEGIN:{name}", *lines, f"END:{name}"])


def event(*lines, uid="u"):
    return block("VEVENT", f"UID:{uid}", *lines)


def read_bytes(data):
    return list(read_calendar(data, "c.ics", today=date(2027, 1, 1), zone=BERLIN))


def read(*blocks):
    return read_bytes(block("VCALENDAR", *blocks).encode())


def times(found):
    return sorted(f"{each.at:%m-%d %H:%M}" for each in found)


def test_a_series_keeps_its_local_time_and_its_exceptions():
    found = read(
        event("RECURRENCE-ID:20260406T070000Z", "DTSTART:20260407T120000Z", "SEQUENCE:2"),
        event("RECURRENCE-ID:20260406T070000Z", "DTSTART:20260408T120000Z", "SEQUENCE:1"),
        event("RECURRENCE-ID:20260420T070000Z", "STATUS:CANCELLED"),
        event(START, "RRULE:FREQ=WEEKLY;COUNT=5", "EXDATE:20260413T070000Z", "RDATE:20260501"),
    )
    assert times(found) == [
        "03-23 08:00",
        "03-30 07:00",
        "04-07 12:00",
        "04-20 07:00",
        "05-01 07:00",
    ]
    by_id = {each.source_id: each for each in found}
    assert by_id["ical:u:20260406T070000Z"].revision == 2
    assert [key for key, each in by_id.items() if each.cancelled] == ["ical:u:20260420T070000Z"]
    assert {each.series for each in found} == {"u"}


def test_a_change_to_this_and_later_occurrences():
    found = read(
        event(START, "RRULE:FREQ=DAILY;COUNT=3"),
        event("RECURRENCE-ID;RANGE=THISANDFUTURE:20260324T080000Z", "DTSTART:20260324T100000Z"),
    )
    assert times(found) == ["03-23 08:00", "03-24 10:00", "03-25 10:00"]


@pytest.mark.parametrize("until", ["0324", "0324T235959Z", "0325T035959Z", "0323T230000Z"])
def test_the_last_day_of_an_all_day_series(until):
    found = read(event("DTSTART;VALUE=DATE:20260323", f"RRULE:FREQ=DAILY;UNTIL=2026{until}"))
    assert times(found) == ["03-23 00:00", "03-24 00:00"]


def test_people():
    (meeting,) = read(
        event(
            START,
            "ORGANIZER:mailto:unknownorganizer@calendar.google.com",
            'ATTENDEE;CN="Byron, Ada";PARTSTAT=DECLINED:mailto:Ada@ac\r\n me.com',
            "ATTENDEE;EMAIL=bo@bolt.io;PARTSTAT=ACCEPTED:/123/principal/",
            "ATTENDEE;CUTYPE=ROOM:mailto:attic@acme.com",
            "ATTENDEE;CUTYPE=GROUP:mailto:all@acme.com",
            "ATTENDEE:mailto:c_1@resource.calendar.google.com",
            block("VALARM", "ATTENDEE:mailto:me@acme.com"),
            "DESCRIPTION:<b>Plan</b><br>Q&amp\\;A",
        )
    )
    assert meeting.attendees == (
        Guest("ada@acme.com", "Ada Byron", "declined"),
        Guest("bo@bolt.io", "", "accepted"),
    )
    assert (meeting.source_id, meeting.series, meeting.body) == ("ical:u", None, "Plan\nQ&A")


@pytest.mark.parametrize(
    ("zone", "utc"),
    [
        ("", "10:00"),
        (";TZID=Tokyo Standard Time", "03:00"),
        (";TZID=(UTC-05:00) Eastern Time (US & Canada)", "16:00"),
        (';TZID="(UTC+01:00) Amsterdam, Berlin, Bern"', "10:00"),
        (';TZID="GMT+05:30"', "06:30"),
    ],
)
def test_zones_without_a_definition(zone, utc):
    assert times(read(event(f"DTSTART{zone}:20260701T120000"))) == [f"07-01 {utc}"]


def test_a_custom_zone_belongs_to_its_file():
    meeting = event("DTSTART;TZID=Customized Time Zone:20260701T120000")
    offsets = block("STANDARD", "DTSTART:16010101T000000", "TZOFFSETFROM:+0300", "TZOFFSETTO:+0300")
    zone = block("VTIMEZONE", "TZID:Customized Time Zone", offsets)
    assert times(read(meeting, zone)) == ["07-01 09:00"]
    guessed, remark = read(meeting)
    assert times([guessed]) == ["07-01 10:00"]
    assert remark.kept
    assert "Europe/Berlin was used" in remark.cause


@pytest.mark.parametrize("start", ["DTSTART:", "RDATE:", "RRULE:FREQ=YEARLY;UNTIL="])
def test_a_zone_with_an_endless_date_counts_as_undefined(start):
    lines = "DTSTART:16010101T000000", "TZOFFSETFROM:+0300", "TZOFFSETTO:+0300"
    zone = block("VTIMEZONE", "TZID:Own", block("STANDARD", *lines, start + "1" * 1_000_000))
    guessed, remark = read(event("DTSTART;TZID=Own:20260701T120000"), zone)
    assert times([guessed]) == ["07-01 10:00"]
    assert "Europe/Berlin was used" in remark.cause


def test_a_cancellation_and_a_finished_task():
    assert read("METHOD:CANCEL", event(START))[0].cancelled
    (task,) = read(
        block("VTODO", "SUMMARY:Pay", "DUE:20260301T230000Z", "COMPLETED:20260303T100000Z")
    )
    assert (task.kind, task.due_on, task.done) == ("task", date(2026, 3, 2), True)


def test_a_bad_event_stops_nothing():
    bad, cut, good = read(event("DTSTART:soon"), "BEGIN:VEVENT", event(START, uid="v"))
    assert (bad.where, bad.kept) == ("c.ics, line 2", False)
    assert "“SOON” is not a date" in bad.cause
    assert "END:VEVENT is missing" in cut.cause
    assert good.source_id == "ical:v"


@pytest.mark.parametrize("rule", ["SECONDLY", "DAILY;INTERVAL=0", "OFTEN", "DAILY;BYHOUR=1,2"])
def test_an_unusable_rule_leaves_the_first_meeting(rule):
    first, remark = read(event(START, f"RRULE:FREQ={rule}"))
    assert times([first]) == ["03-23 08:00"]
    assert remark.kept


def test_limits(monkeypatch):
    *meetings, remark = read(event("DTSTART:19900101T090000Z", "RRULE:FREQ=DAILY"))
    assert (len(meetings), meetings[-1].at.date()) == (5000, date(2028, 1, 2))
    assert "latest 5,000" in remark.cause
    never = event(START, "RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30")
    assert len(read(never)) == 1
    monkeypatch.setattr(recurrence, "MOST_REPEATS", 1000)
    with pytest.raises(CrmError, match="1,000 repeats"):
        read(never)
    monkeypatch.setattr(reading, "MOST_ENTRIES", 2)
    with pytest.raises(CrmError, match="2 events"):
        read(*[event(START)] * 3)
    with pytest.raises(CrmError, match="not a calendar"):
        read_bytes(b"<html>Sign in</html>")


@seeded
@given(
    st.dates(date(2020, 1, 1), date(2027, 1, 1)),
    st.sampled_from(["DAILY", "WEEKLY;BYDAY=MO,FR", "MONTHLY;BYDAY=TU;BYSETPOS=-1", "YEARLY"]),
    st.integers(1, 3),
)
def test_occurrences_follow_the_rule(day, frequency, interval):
    rule = f"FREQ={frequency};INTERVAL={interval};COUNT=20"
    expected = rrulestr(rule, dtstart=datetime(day.year, day.month, day.day, 9, tzinfo=BERLIN))
    start = f"DTSTART;TZID=Europe/Berlin:{expected[0]:%Y%m%dT%H%M%S}"
    found = read(event(start, f"RRULE:{rule}", "DURATION:PT1H"))
    assert [each.at for each in found] == [
        at for at in expected if at.date() <= date(2028, 1, 2) or at == expected[0]
    ]
    assert {each.ends_at - each.at for each in found} == {timedelta(hours=1)}


@seeded
@given(st.lists(st.tuples(st.integers(18, 330), st.sampled_from(b'09:;,="/TZ-\n\0\xff'))))
def test_damage_never_crashes(edits):
    series = event(
        START,
        "DURATION:PT1H",
        "RRULE:FREQ=MONTHLY;BYDAY=1MO;UNTIL=20260901T000000Z",
        "RDATE;VALUE=PERIOD:20260501T090000Z/PT2H",
        "EXDATE:20260406",
        'ATTENDEE;CN="A":mailto:a@acme.com',
    )
    data = bytearray(block("VCALENDAR", series, event("RECURRENCE-ID:20260504T070000Z")).encode())
    for place, byte in edits:
        data[place] = byte
    for each in read_bytes(bytes(data)):
        assert isinstance(each, RejectedRow) or (isinstance(each, IncomingActivity) and each.at)

from datetime import date
from zoneinfo import ZoneInfo

import pytest

from crm_desktop.domain.activities import Guest
from crm_desktop.domain.incoming import IncomingActivity
from crm_desktop.importers.ical import read_calendar

# Meetings, rejections, then the first and the last start in UTC.
EXPECTED = {
    "icalendar-alarm_etar_future": "1 0 2024-10-05T12:00",
    "icalendar-alarm_google_future": "1 0 2024-10-04T18:15",
    "icalendar-alarm_thunderbird_future": "1 0 2024-10-23T14:00",
    "icalendar-bom_calendar": "0 0",
    "icalendar-created_calendar_with_unicode_fields": "2 1 2010-10-10T00:00 2010-10-10T10:00",
    "icalendar-issue_156_RDATE_with_PERIOD_TZID_khal": "19 0 2018-03-27T13:00 2018-07-31T13:00",
    "icalendar-issue_165_missing_event": "14 0 2015-07-03T08:00 2015-07-22T08:00",
    "icalendar-issue_237_fail_to_parse_timezone_with_non_ascii_tzid": "1 0 2017-05-11T16:30",
    "icalendar-issue_313_globally_unique_tzid": "3 0 2020-04-26T12:00 2020-04-26T18:00",
    "icalendar-issue_722_missing_timezones": "3 2 2014-08-29T12:00 2024-09-13T10:00",
    "icalendar-issue_836_do_not_quote_tzid": "1 0 2024-10-28T21:00",
    "icalendar-multiple_calendar_components": "3 0 2003-05-01T00:00 2003-12-25T00:00",
    "icalendar-property_params": "1 0 2012-08-14T00:00",
    "icalendar-rfc_6868": "0 1",
    "icalendar-timezone_same_start": "1 0 2017-02-24T20:00",
    "icalendar-timezoned": "1 0 2012-02-13T09:00",
    "icalendar-x_location": "2916 0 2016-10-28T12:00 2027-12-31T13:00",
    "nodeical-Office-2012-owa": "90 0 2020-10-28T02:30 2021-08-27T17:30",
    "nodeical-attendee-with-url": "0 1",
    "nodeical-biweekly-exdate-until": "561 0 2017-02-16T15:00 2027-12-21T14:00",
    "nodeical-daily-count-exdate-recurrence-id": "8 0 2015-07-06T19:00 2015-07-15T19:00",
    "nodeical-duplicate-uid-sequence": "2 0 2024-01-15T10:00 2024-01-20T14:00",
    "nodeical-event-organizer-cn": "1 0 2013-04-18T18:00",
    "nodeical-exchange-custom-tz": "1 0 2019-04-30T02:00",
    "nodeical-exchange_whole_day_moved_recurrence": "52 0 2026-02-19T00:00 2026-08-18T00:00",
    "nodeical-google-calendar-kiev-tz": "4 0 2016-08-25T11:00 2016-08-28T11:00",
    "nodeical-google-recurrence-order": "3 0 2026-02-10T17:00 2026-02-12T17:00",
    "nodeical-ms_timezones": "372 0 2020-06-09T07:00 2021-03-09T20:00",
    "nodeical-tentative-apple-calendar": "4 0 2022-07-04T23:00 2022-07-07T16:00",
    "nodeical-test_date_time_duration": "1 0 2024-02-15T09:00",
    "nodeical-vtodo-vfreebusy": "3 0 2002-10-28T22:00 2002-12-17T04:00",
    "nodeical-whole_day_moved_over_dst_change_berlin": "3 0 2024-10-27T00:00 2024-10-30T00:00",
    "nodeical-windows-quoted-tz-rrule": "8 0 2015-07-06T16:00 2015-07-15T16:00",
}


@pytest.fixture
def read(shared):
    def read(name):
        data = (shared / f"samples/ical/{name}.ics").read_bytes()
        return list(read_calendar(data, name, today=date(2027, 1, 1), zone=ZoneInfo("Asia/Tokyo")))

    return read


@pytest.mark.parametrize("name", EXPECTED)
def test_every_sample(read, name):
    found = read(name)
    activities = [each for each in found if isinstance(each, IncomingActivity)]
    starts = sorted(f"{each.at:%Y-%m-%dT%H:%M}" for each in activities if each.kind == "meeting")
    ends = dict.fromkeys(starts[:1] + starts[-1:])
    assert " ".join([f"{len(starts)} {len(found) - len(activities)}", *ends]) == EXPECTED[name]
    assert len({each.source_id for each in activities}) == len(activities)


def test_details(read):
    (alarmed,) = read("icalendar-alarm_google_future")
    assert (alarmed.subject, alarmed.body, alarmed.attendees) == ("event with alarms", "", ())
    (invitation,) = read("icalendar-property_params")
    assert invitation.all_day
    assert invitation.attendees == (
        Guest("rembrand@daxlab.com", "RembrandDX", is_organiser=True),
        Guest("rembrand@xs4all.nl", "RembrandXS"),
        Guest("rembspam@xs4all.nl", "RembrandSB"),
    )
    apple = read("nodeical-tentative-apple-calendar")
    assert [each.subject for each in apple if each.cancelled] == ["Cancelled"]
    moved = read("nodeical-exchange_whole_day_moved_recurrence")[-1]
    assert (moved.source_id, moved.at.day) == ("ical:exchange-moved-recurrence:20260226", 27)
    task = read("nodeical-vtodo-vfreebusy")[-1]
    assert (task.subject, task.due_on) == ("Submit Income Taxes", date(1998, 4, 15))

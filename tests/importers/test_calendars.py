"""Meetings, through the whole of an import."""

from uuid import UUID

from crm_desktop.services.crm.activities.edits import delete_activity
from tests.importers.files import bring, named, write
from tests.support.mail import ME, exported

ANN = "ATTENDEE;CN=Ann Lee:mailto:al@acme.example"


def event(uid, *lines, start="20260105T090000Z"):
    own = f"UID:{uid}", f"SUMMARY:{uid}", f"DTSTART:{start}"
    return "\n".join(["BEGIN:VEVENT", *own, *lines, "END:VEVENT"])


def load(store, *events):
    text = "\n".join(["BEGIN:VCALENDAR", *events, "END:VCALENDAR"])
    return bring(store, write(store.location.data_dir, "a.ics", text), own_addresses=(ME,))


def times(store):
    return sorted(each["at"][8:13] for each in exported(store, "activities"))


def test_only_those_who_were_met_become_contacts(store):
    load(
        store,
        event("met", ANN, f"ORGANIZER:mailto:{ME}", "ATTENDEE;CUTYPE=ROOM:mailto:r@acme.example"),
        event("absent", "ATTENDEE;PARTSTAT=DECLINED:mailto:b@x.example"),
        event("shunned", "ORGANIZER:mailto:c@x.example", f"ATTENDEE;PARTSTAT=DECLINED:mailto:{ME}"),
        event("off", "STATUS:CANCELLED", "ATTENDEE:mailto:d@x.example"),
        event("ahead", "ATTENDEE:mailto:e@x.example", start="20990105T090000Z"),
        event("crowd", *(f"ATTENDEE:mailto:p{n}@x.example" for n in range(30))),
    )
    assert list(named(store)) == ["Ann Lee"]
    assert named(store)["Ann Lee"]["last_contact_at"].startswith("2026-01-05")


def test_a_series_follows_its_newest_revision_and_a_deletion_stands(store):
    old = event("sync", ANN, "RRULE:FREQ=DAILY;COUNT=3")
    new = event("sync", ANN, "RRULE:FREQ=DAILY;COUNT=3", "SEQUENCE:1", start="20260105T100000Z")
    load(store, old)
    assert load(store, new).meetings_dropped == 3
    load(store, old)
    assert times(store) == ["05T10", "06T10", "07T10"]
    moved = "RECURRENCE-ID:20260106T100000Z", "SEQUENCE:2"
    load(store, event("sync", *moved, start="20260106T150000Z"))
    assert times(store) == ["05T10", "06T15", "07T10"]
    first = min(exported(store, "activities"), key=lambda each: each["at"])
    delete_activity(store, UUID(first["id"]))
    assert "Meetings skipped: 1 that you deleted." in load(store, new).summary()
    assert times(store) == ["06T15", "07T10"]


def test_the_public_calendars_import(store, shared):
    folder = shared / "samples/ical"
    bring(store, folder / "icalendar-timezoned.ics")
    (meeting,) = exported(store, "activities")
    assert (meeting["subject"], meeting["at"][:16]) == ("artsprint 2012", "2012-02-13T09:00")
    report = bring(store, folder)
    assert report.passed_over == []
    stored = 1 + report.meetings_added - report.meetings_dropped + report.rows_added
    assert len(exported(store, "activities")) == stored

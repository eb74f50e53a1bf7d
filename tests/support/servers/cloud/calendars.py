"""Small calendars for tests, and what the CRM made of them."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import select

from crm_desktop.accounts.calendars.fetcher import meetings_among, parse
from crm_desktop.db.tables.activities import activities
from crm_desktop.domain.ownership import Actor
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.features.importing.meetings import store_meetings, whole_series
from tests.support.mail import ME

PASSWORD = "app-password"
NOW = datetime.now(UTC).replace(microsecond=0)


def day(days):
    return NOW + timedelta(days=days)


def stamp(days):
    return f"{day(days):%Y%m%dT%H%M%SZ}"


def event(uid, days, *more, title=None, guest="ann@acme.example", my_answer="ACCEPTED"):
    return [
        "BEGIN:VEVENT",
        f"UID:{uid}",
        "DTSTAMP:20250101T000000Z",
        f"SUMMARY:{title or uid}",
        f"DTSTART:{stamp(days)}",
        "DURATION:PT30M",
        f"ATTENDEE;PARTSTAT={my_answer}:mailto:{ME}",
        f"ATTENDEE;PARTSTAT=ACCEPTED:mailto:{guest}",
        *more,
        "END:VEVENT",
    ]


def calendar(*events):
    lines = (line for each in events for line in each)
    head = "BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:test", "X-WR-CALNAME:Work"
    return "\r\n".join((*head, *lines, "END:VCALENDAR", "")).encode()


def import_calendar(store, data):
    items = parse(data)
    with writing(store, "Import", Actor.IMPORT) as change:
        return store_meetings(change, meetings_among(items), whole_series(items))


def diary(store):
    """Each meeting's title and days from now, with a dash before it if it is cancelled."""
    query = select(activities).where(activities.c.kind == "meeting").order_by(activities.c.at)
    with store.transaction() as connection:
        return [
            ("-" * row.cancelled + row.subject, round((row.at - NOW) / timedelta(days=1)))
            for row in connection.execute(query)
        ]

"""Tasks that are due, and today's meetings."""

from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import Connection, text

from crm_desktop.domain.activities import Answer, start_of_all_day
from crm_desktop.domain.addresses import is_among
from crm_desktop.services.activities.reading import LINKED, linked_of
from crm_desktop.services.today.rows import Day, Item, Section, Topic
from crm_desktop.services.today.snoozes import awake

# A task with neither a day nor a record would be seen nowhere else.
_DUE = """
    kind = 'task' AND done_at IS NULL AND (
        due_on <= :today OR due_on IS NULL AND (
            remind_at < :end OR NOT EXISTS (SELECT FROM activity_links WHERE activity_id = a.id)
        )
    )
"""
_HELD_TODAY = f"""
    kind IN ('meeting', 'call') AND NOT cancelled
    AND at > CAST(:start AS timestamptz) - interval '31 days'
    AND at < CAST(:end AS timestamptz) + interval '1 day'
    AND CASE WHEN all_day THEN at = :floating OR at < :floating AND ends_at > :floating
             ELSE at < :end AND (at >= :start OR ends_at > :start) END
    AND (kind = 'meeting' OR at > created_at)  -- a call that was planned, rather than logged
    AND NOT EXISTS (
        SELECT FROM activity_guests JOIN own_addresses ON value = address
        WHERE activity_id = a.id AND answer = 'declined'
    )
    AND {awake(Topic.MEETING, "a.id", "a.at")}
"""
_PAGE = """
    WITH found AS MATERIALIZED (SELECT id, {order} AS rank FROM activities AS a WHERE {condition})
    SELECT {linked}, (SELECT count(*) FROM found) AS total, ARRAY(
        SELECT email FROM activity_links JOIN contacts AS c ON c.id = contact_id
        WHERE activity_id = a.id AND email IS NOT NULL ORDER BY email
    ) AS addresses, (
        SELECT jsonb_object_agg(address, name) FROM (
            SELECT address, min(c.name) AS name FROM activity_guests
            JOIN contact_emails ON value = address JOIN contacts AS c ON c.id = contact_id
            WHERE activity_id = a.id GROUP BY address HAVING count(*) = 1
        ) AS unshared
    ) AS contact_names
    FROM (SELECT * FROM found ORDER BY rank, id LIMIT :limit) AS page
    JOIN activities AS a USING (id)
    ORDER BY rank, id
"""
# Today's tasks lead, then the most recently missed: a task from last year is not the day's work.
_TASKS = text(_PAGE.format(linked=LINKED, condition=_DUE, order="CAST(:today AS date) - due_on"))
# Meetings that are over make way for those to come.
_MEETINGS = text(
    _PAGE.format(
        linked=LINKED,
        condition=_HELD_TODAY,
        order="at + CASE WHEN NOT all_day AND coalesce(ends_at, at) < :now"
        " THEN interval '1 year' ELSE interval '0' END",
    )
)


def due_tasks(connection: Connection, day: Day, limit: int) -> Section:
    values = {"today": day.today, "end": day.midnight(1), "limit": limit}
    rows = connection.execute(_TASKS, values).mappings().all()
    items = tuple(_item(Topic.TASK, row, ()) for row in rows)
    return Section(items, rows[0]["total"] if rows else 0)


def meetings(connection: Connection, day: Day, own: Collection[str], limit: int) -> Section:
    times = {"now": day.now, "start": day.midnight(), "end": day.midnight(1)}
    values = {"today": day.today, "floating": start_of_all_day(day.today), "limit": limit}
    rows = connection.execute(_MEETINGS, times | values).mappings().all()
    items = tuple(_item(Topic.MEETING, row, own) for row in rows)
    return Section(items, rows[0]["total"] if rows else 0)


def _item(topic: Topic, row: Mapping[Any, Any], own: Collection[str]) -> Item:
    found = linked_of(row)
    activity = found.activity
    guests = [
        guest
        for guest in activity.guests
        if guest.answer is not Answer.DECLINED and not is_among(guest.address, own)
    ]
    known = row["contact_names"] or {}
    names = [link.name for link in found.links]
    names += [known.get(guest.address) or guest.name or guest.address for guest in guests]
    return Item(
        topic,
        activity.id,
        activity.at,
        activity.title,
        " · ".join(filter(None, (", ".join(dict.fromkeys(names)), activity.location))),
        found.links[0] if found.links else None,
        tuple(dict.fromkeys([*row["addresses"], *(guest.address for guest in guests)])),
        activity,
        subject=activity.title if topic is Topic.MEETING else "",
    )

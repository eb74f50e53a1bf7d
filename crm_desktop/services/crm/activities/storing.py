"""Writes many activities at once. People, files, calendars and team agents all come this way."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any
from uuid import UUID

from sqlalchemy import RowMapping, Table, select

from crm_desktop.db.bulk import among, batches
from crm_desktop.db.tables.activities import activities, activity_guests, activity_links
from crm_desktop.db.tables.behaviour import row_id
from crm_desktop.domain.activities import Activity, ActivityKind, Guest
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.ownership import Actor
from crm_desktop.domain.records import Ref
from crm_desktop.services.core.journal.change import Change

COLUMNS = tuple(field.name for field in fields(Activity) if field.name != "guests")

Placed = tuple[Activity, Collection[Ref]]


def row_of(activity: Activity) -> dict[str, Any]:
    return {name: getattr(activity, name) for name in COLUMNS}


def activity_of(row: Mapping[Any, Any], guests: tuple[Guest, ...] = ()) -> Activity:
    values = {name: row[name] for name in COLUMNS}
    values["kind"] = ActivityKind(row["kind"])
    return Activity(**values, guests=guests)


def write_activities(change: Change, given: Iterable[Placed]) -> int:
    """Creates or updates each by its id, and returns how many were new.

    Its records are added to those that it has; its guests replace those that it had.
    """
    created = 0
    for batch in batches(given):
        by_id = {activity.id: activity for activity, _ in batch}
        known = {row["id"]: row for row in change.rows(activities, by_id)}
        new = [_new_row(change, each) for each in by_id.values() if each.id not in known]
        change.create(activities, new)
        change.update(activities, {i: differences(known[i], by_id[i]) for i in known})
        add_links(change, batch)
        _replace_guests(change, by_id.values(), known)
        created += len(new)
    return created


def differences(row: Mapping[Any, Any], activity: Activity) -> dict[str, Any]:
    return {name: value for name, value in row_of(activity).items() if value != row[name]}


def add_links(change: Change, given: Sequence[Placed]) -> None:
    held = parts_of(change, activity_links, {activity.id for activity, _ in given})
    taken = {row["id"] for row in held}
    taken |= {row_id(activity_links, row) for row in held}
    rows = {
        link_id: {
            "id": link_id,
            "activity_id": activity.id,
            ref.kind.id_column: ref.id,
            "place": activity.place,
        }
        for activity, refs in given
        for ref in refs
        if (
            link_id := row_id(
                activity_links, {"activity_id": activity.id, ref.kind.id_column: ref.id}
            )
        )
        not in taken
    }
    change.create(activity_links, list(rows.values()))


def parts_of(change: Change, table: Table, ids: Collection[UUID]) -> Sequence[RowMapping]:
    query = select(table).where(among(table.c.activity_id, ids))
    return change.connection.execute(query).mappings().all() if ids else []


def linked_id(link: RowMapping) -> UUID:
    record_id: UUID = link["contact_id"] or link["company_id"] or link["deal_id"]
    return record_id


def _new_row(change: Change, activity: Activity) -> dict[str, Any]:
    # History is not news: a reminder that had passed before it was brought in stays silent.
    remind_at = activity.remind_at
    is_history = remind_at and remind_at < change.at and change.actor is not Actor.HUMAN
    derived = {"words": activity.words, "reminded_for": remind_at if is_history else None}
    return row_of(activity) | derived


def _replace_guests(change: Change, given: Iterable[Activity], known: Collection[UUID]) -> None:
    wanted = {
        derived_id(each.id, guest.address): (each, guest) for each in given for guest in each.guests
    }
    held = {row["id"] for row in parts_of(change, activity_guests, known)}
    change.delete(activity_guests, held - wanted.keys())
    change.update(activity_guests, {i: wanted[i][1]._asdict() for i in held & wanted.keys()})
    new = [
        {"id": i, "activity_id": each.id, "place": each.place, **guest._asdict()}
        for i, (each, guest) in wanted.items()
        if i not in held
    ]
    change.create(activity_guests, new)

"""Activities with their records and guests."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, text

from crm_desktop.domain.activities import Activity, ActivityKind, Guest, GuestAnswer
from crm_desktop.domain.ownership import Actor
from crm_desktop.domain.records import Link, RecordKind, Ref
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.activities.edits import COLUMNS, activity_of

# To be selected from `activities AS a`.
LINKED = f"""
    {", ".join(f"a.{name}" for name in COLUMNS)}, a.origin, (
        SELECT json_agg(json_build_array(contact_id, company_id, deal_id, coalesce(
            (SELECT name FROM contacts WHERE id = contact_id),
            (SELECT name FROM companies WHERE id = link.company_id),
            (SELECT name FROM deals WHERE id = deal_id)
        )) ORDER BY contact_id, deal_id, company_id)
        FROM activity_links AS link WHERE activity_id = a.id
    ) AS links, (
        SELECT json_agg(json_build_array(address, name, answer, is_organiser) ORDER BY address)
        FROM activity_guests WHERE activity_id = a.id
    ) AS guests, (
        SELECT label FROM change_sets WHERE id = a.created_in AND a.origin = 'team_agent'
    ) AS writer
"""
_ONE = text(f"SELECT {LINKED} FROM activities AS a WHERE a.id = :id")
_KINDS = RecordKind.CONTACT, RecordKind.COMPANY, RecordKind.DEAL

_SHOW = text(f"""
    SELECT {LINKED} FROM activities AS a WHERE id = ANY(CAST(:ids AS uuid[])) ORDER BY at DESC
""")


@dataclass(frozen=True)
class LinkedActivity:
    activity: Activity
    links: tuple[Link, ...] = ()
    author: Actor = Actor.HUMAN
    writer: str | None = None  # the name of a team agent, or of a client of MCP


def read_activity(store: Store, activity_id: UUID) -> LinkedActivity | None:
    with store.transaction() as connection:
        return activity_in(connection, activity_id)


def activity_in(connection: Connection, activity_id: UUID) -> LinkedActivity | None:
    row = connection.execute(_ONE, {"id": activity_id}).mappings().first()
    return linked_of(row) if row else None


def linked_of(row: Mapping[Any, Any]) -> LinkedActivity:
    guests = tuple(
        Guest(address, name, GuestAnswer(answer), is_organiser)
        for address, name, answer, is_organiser in row["guests"] or ()
    )
    links = tuple(
        Link(Ref(kind, UUID(record_id)), name)
        for *ids, name in row["links"] or ()
        for kind, record_id in zip(_KINDS, ids, strict=True)
        if record_id
    )
    return LinkedActivity(activity_of(row, guests), links, Actor(row["origin"]), row["writer"])


@dataclass(frozen=True)
class ActivityHit:
    id: UUID
    kind: ActivityKind
    title: str
    at: datetime
    day: date
    excerpt: str
    links: tuple[Link, ...]


def describe_activities(store: Store, excerpts: Mapping[UUID, str]) -> list[ActivityHit]:
    """Newest first."""
    if not excerpts:
        return []
    with store.transaction() as connection:
        rows = connection.execute(_SHOW, {"ids": list(excerpts)}).mappings().all()
    return [_hit(linked_of(row), excerpts[row["id"]]) for row in rows]


def _hit(found: LinkedActivity, excerpt: str) -> ActivityHit:
    it = found.activity
    return ActivityHit(it.id, it.kind, it.title, it.at, it.day, excerpt, found.links)

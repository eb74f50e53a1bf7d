"""The queries behind the agents' reading tools, each within the run's read scope."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from crm_desktop.db.bulk import AnyRow
from crm_desktop.domain.fields import Field
from crm_desktop.domain.gate import Observation, Refusal
from crm_desktop.domain.records import Link, RecordKind, Ref
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.facts.claimed_fields import briefed_fields
from crm_desktop.services.crm.records.schema import fields_of
from crm_desktop.services.crm.timeline.scope import scope_of
from crm_desktop.services.features.research import record_lookups
from crm_desktop.services.features.research.history_lookups import (
    read_activities,
    read_mail,
    stages_passed,
)
from crm_desktop.services.features.research.read_scope import Reach
from crm_desktop.services.features.research.subjects import Jotting

_ACTIVITIES, _STAGES = 15, 20


class OutstandingWork(NamedTuple):
    tasks: Sequence[AnyRow]
    open_tasks: int
    meetings: Sequence[AnyRow]
    gaps: list[tuple[UUID, str, list[str]]]


class History(NamedTuple):
    mail: list[Observation]
    activities: Sequence[Jotting] = ()
    stages: Sequence[tuple[str, datetime]] = ()


def related_records(
    store: Store, read_scope: Reach, ref: Ref, links: Mapping[str, Link], limit: int
) -> list[tuple[Ref, str, str]]:
    """Each with its name and its relation. `links` are the record's own, by field."""
    with store.probing() as connection:
        readable = read_scope.among(connection, [link.ref for link in links.values()])
        own = [
            (link.ref, link.name, key.removesuffix("_id"))
            for key, link in links.items()
            if link.ref in readable
        ]
        return [*own, *record_lookups.related(connection, read_scope, ref, limit)]


def deals_of(
    store: Store, read_scope: Reach, record: UUID | None, status: str, offset: int, limit: int
) -> tuple[Sequence[AnyRow], int]:
    with store.probing() as connection:
        of = read_scope.find(connection, record) if record else None
        return record_lookups.find_deals(connection, read_scope, status, of, offset, limit)


def outstanding_work(
    store: Store, read_scope: Reach, record: UUID | None, limit: int
) -> OutstandingWork:
    with store.probing() as connection:
        bounds = (
            connection,
            read_scope,
            read_scope.find(connection, record) if record else None,
            limit,
        )
        return OutstandingWork(
            *record_lookups.open_tasks(*bounds),
            record_lookups.coming_meetings(*bounds),
            record_lookups.people_with_blanks(*bounds),
        )


def fields_and_briefs(store: Store, kind: RecordKind) -> tuple[Sequence[Field], dict[str, str]]:
    with store.transaction() as connection:
        briefs = {each.field.key: each.brief for each in briefed_fields(connection)}
        return fields_of(connection, kind), briefs


def claimable_fields(store: Store, kind: RecordKind) -> list[Field]:
    """The custom fields that the founder gave to the agent."""
    with store.transaction() as connection:
        return [
            each.field for each in briefed_fields(connection) if each.brief and each.kind is kind
        ]


def history_of(
    store: Store,
    read_scope: Reach,
    record: UUID,
    kind: RecordKind | None,
    *,
    only_theirs: bool,
    stored_since: datetime,
    before: Observation | None,
    limit: int,
) -> History:
    """A record's mail, activities and stages. With `before` or `only_theirs`, only its mail."""
    with store.probing() as connection:
        ref = read_scope.find(connection, record)
        if kind and ref.kind is not kind:
            raise Refusal(f"That is a {ref.kind.noun}, not a {kind.noun}.")
        scope = scope_of(connection, ref)
        mail = read_mail(
            connection,
            scope,
            read_scope,
            only_theirs=only_theirs,
            stored_since=stored_since,
            before=before,
            limit=limit,
        )
        if before or only_theirs:
            return History(mail)
        activities = read_activities(connection, scope, read_scope, _ACTIVITIES)
        stages = stages_passed(connection, ref.id, _STAGES) if ref.kind is RecordKind.DEAL else []
        return History(mail, activities, stages)

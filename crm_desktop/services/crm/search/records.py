"""Finds records by their words, or by near misses of them if nothing matches."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from sqlalchemy import (
    CTE,
    ColumnElement,
    Connection,
    Integer,
    Text,
    cast,
    func,
    literal_column,
    null,
    or_,
    select,
    text,
    true,
    union,
)

from crm_desktop.db.bulk import AnySelect, among
from crm_desktop.db.tables.deals import deals, stages
from crm_desktop.db.tables.records import companies, contacts
from crm_desktop.db.tables.search import search_entries
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.domain.text import LETTER_VARIANTS
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.search.record_index import (
    Spellings,
    as_typed,
    holding_all,
    search_terms,
    with_typos,
)

# A common word matches thousands. Then only so many are ranked, with the likeliest added to them.
_CANDIDATES = 100
_entries = search_entries.c

_CLOSEST_RECORDS = (
    text("""
        (SELECT id FROM contacts WHERE archived_at IS NULL AND last_contact_at IS NOT NULL
         ORDER BY last_contact_at DESC LIMIT 300)
        UNION ALL
        (SELECT unnest(ARRAY(SELECT contact_id FROM contact_emails WHERE value = address))
         FROM correspondents WHERE sent > 1 ORDER BY sent DESC LIMIT 300)
        UNION ALL
        (SELECT id FROM companies WHERE archived_at IS NULL AND last_contact_at IS NOT NULL
         ORDER BY last_contact_at DESC LIMIT 100)
    """)
    .columns(id=_entries.record_id.type)
    .subquery("circle")
)

# The logarithm of how much there is, plus up to four for how lately. A sent message counts double.
_CLOSENESS: ColumnElement[float] = literal_column("""(
    SELECT ln(1 + coalesce(amount, 0))
         + coalesce(4 / (1 + greatest(0, date_part('epoch', now() - at)) / 86400 / 60), 0)
    FROM (
        SELECT sum(2 * sent + received)::float8, max(greatest(last_sent_at, last_received_at))
        FROM contact_emails JOIN correspondents ON address = value
        WHERE contact_id = record_id HAVING kind = 'contacts'
        UNION ALL
        SELECT people, last_contact_at FROM companies WHERE id = record_id AND kind = 'companies'
        UNION ALL
        SELECT 10 * (closed_at IS NULL)::int, stage_since FROM deals
        WHERE id = record_id AND kind = 'deals'
    ) AS dealings (amount, at)
)""")

_joined = partial(func.concat_ws, " · ")

# For each kind: its detail, and its address.
_SHOWN: dict[RecordKind, AnySelect] = {
    RecordKind.CONTACT: select(
        _joined(contacts.c.title, func.coalesce(companies.c.name, contacts.c.employer)),
        contacts.c.email,
    ).outerjoin_from(contacts, companies),
    RecordKind.COMPANY: select(_joined(*companies.c["industry", "location"]), companies.c.domain),
    RecordKind.DEAL: select(_joined(companies.c.name, stages.c.name), null())
    .join_from(deals, stages)
    .outerjoin(companies),
}


def best_matches(
    connection: Connection,
    spellings: Spellings,
    kinds: Collection[RecordKind],
    limit: int,
    *,
    archived_too: bool,
) -> list[Ref]:
    typed = " ".join(spellings)
    entries = select(*_entries["record_id", "kind", "name", "archived"])
    if len(kinds) < len(RecordKind):
        entries = entries.where(among(_entries.kind, [kind.value for kind in kinds]))
    if not archived_too:
        entries = entries.where(~_entries.archived)
    found = _candidates(entries, spellings, max(limit, _CANDIDATES)).c
    plain = (
        found.name if typed.isascii() else func.translate(found.name, *LETTER_VARIANTS, type_=Text)
    )
    name = " " + plain + " "
    best = select(found.kind, found.record_id).order_by(
        found.archived,
        plain != typed,
        _count(name, spellings, "% {}%").desc(),
        _CLOSENESS.desc(),
        _count(name, spellings, "% {} %").desc(),
        func.length(found.name),
        found.name,
        found.record_id,
    )
    rows = connection.execute(best.limit(limit))
    return [Ref(RecordKind(kind), record_id) for kind, record_id in rows]


def _candidates(entries: AnySelect, spellings: Spellings, enough: int) -> CTE:
    typed, matches = " ".join(spellings), holding_all(spellings)
    some = entries.where(matches).limit(enough).cte("some_matches")
    there_are_more = select(func.count()).select_from(some).scalar_subquery() == enough
    live = entries.where(~_entries.archived)
    by_name = live.where(_entries.name.like(f"{typed}%")).order_by(_entries.name).limit(enough // 2)
    # The limit makes Postgres look each one up, rather than gather every match to join them.
    member = live.where(matches, _entries.record_id == _CLOSEST_RECORDS.c.id).limit(1).lateral()
    close = select(member).join_from(_CLOSEST_RECORDS, member, true())
    likeliest = (select(by_name.subquery()), close)
    return union(select(some), *(each.where(there_are_more) for each in likeliest)).cte("found")


def _count(name: ColumnElement[str], spellings: Spellings, pattern: str) -> ColumnElement[Any]:
    """How many of the terms the name holds in this way."""
    first, *rest = (
        cast(or_(*(name.like(pattern.format(word)) for word in (term, *meant))), Integer)
        for term, meant in spellings.items()
    )
    return sum(rest, first)


@dataclass(frozen=True)
class RecordHit:
    kind: RecordKind
    id: UUID
    name: str
    detail: str
    address: str | None
    archived: bool = False

    @property
    def ref(self) -> Ref:
        return Ref(self.kind, self.id)


def search_records(
    store: Store,
    text: str,
    limit: int,
    kinds: Collection[RecordKind] = tuple(RecordKind),
    *,
    archived_too: bool = False,
) -> list[RecordHit]:
    terms = search_terms(text)
    if not terms:
        return []
    with store.transaction() as connection:
        best = partial(
            best_matches, connection, kinds=kinds, limit=limit, archived_too=archived_too
        )
        refs = best(as_typed(terms))
        if not refs and any((corrected := with_typos(connection, terms)).values()):
            refs = best(corrected)
        return _describe(connection, refs)


def recent_records(store: Store, opened: Sequence[Ref], limit: int) -> list[RecordHit]:
    """Those of the opened records that still exist, then the people last in touch."""
    lately = select(contacts.c.id).where(
        contacts.c.archived_at.is_(None), contacts.c.last_contact_at.is_not(None)
    )
    with store.transaction() as connection:
        ids = connection.scalars(lately.order_by(contacts.c.last_contact_at.desc()).limit(limit))
        refs = dict.fromkeys([*opened, *(Ref(RecordKind.CONTACT, each) for each in ids)])
        return [hit for hit in _describe(connection, list(refs)) if not hit.archived][:limit]


def describe_record(store: Store, ref: Ref) -> RecordHit | None:
    with store.transaction() as connection:
        return next(iter(_describe(connection, [ref])), None)


def _describe(connection: Connection, refs: Sequence[Ref]) -> list[RecordHit]:
    hits = {}
    for kind in {ref.kind for ref in refs}:
        record = table_of(kind).c
        query = _SHOWN[kind].add_columns(record.id, record.name, record.archived_at.is_not(None))
        wanted = among(record.id, (ref.id for ref in refs if ref.kind is kind))
        for detail, address, record_id, name, archived in connection.execute(query.where(wanted)):
            hits[record_id] = RecordHit(kind, record_id, name, detail, address, archived)
    return [hits[ref.id] for ref in refs if ref.id in hits]

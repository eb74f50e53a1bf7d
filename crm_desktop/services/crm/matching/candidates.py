"""Finds the stored records that import entries could match, in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from sqlalchemy import Connection, Table, select, text, union

from crm_desktop.db.bulk import among, array_text
from crm_desktop.db.tables.people import redirects
from crm_desktop.db.tables.records import contacts
from crm_desktop.db.tables.search import search_entries
from crm_desktop.domain.duplicates.identity import RecordTraits, deals_differ
from crm_desktop.domain.pipelines import DealOutcome
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import words
from crm_desktop.services.core.record_types import sources_table, table_of
from crm_desktop.services.crm.matching.entries import MENTION, ImportEntry
from crm_desktop.services.crm.matching.match_keys import company_key, name_key
from crm_desktop.services.crm.privacy.tombstones import purged_records
from crm_desktop.services.crm.records.elements import DOMAINS, EMAILS
from crm_desktop.services.crm.records.redirects import resolve_all

MOST_NAMESAKES = 20  # among more, a name tells nothing

NameAtCompany = tuple[str, UUID | None]  # a name at a company, or anywhere

_DETAILS = {
    RecordKind.CONTACT: """r.company_id, r.linkedin_url,
        ARRAY(SELECT value FROM contact_emails WHERE contact_id = r.id)""",
    RecordKind.COMPANY: """NULL, NULL,
        ARRAY(SELECT value FROM company_domains WHERE company_id = r.id)""",
    RecordKind.DEAL: "r.company_id, NULL, ARRAY[]::text[]",
}
_NAMED = """
    SELECT wanted.name, wanted.company_id, r.name, {columns}
    FROM unnest(CAST(:names AS text[]), CAST(:lasts AS text[]), CAST(:companies AS uuid[]))
        AS wanted (name, last, company_id),
    LATERAL (
        SELECT r.* FROM search_entries AS entry JOIN {table} AS r ON r.id = entry.record_id
        WHERE entry.kind = '{table}' AND entry.name BETWEEN wanted.name AND wanted.last
          AND (entry.name = wanted.name OR strpos(r.name, ',') > 0)
          AND (wanted.company_id IS NULL OR r.company_id = wanted.company_id)
        LIMIT {limit}
    ) AS r
"""
# A live company before an archived one, then the oldest; last, one by a merged-away name.
_COMPANIES = """
    SELECT r.name_key, {columns} FROM companies AS r WHERE r.name_key = ANY(CAST(:names AS text[]))
    ORDER BY r.archived_at IS NOT NULL, r.created_at, r.id
"""
_MERGED = """
    SELECT old ->> 'name', {columns}
    FROM redirects JOIN companies AS r ON r.id = target_id JOIN changes ON record_id = redirects.id
    WHERE action = 'delete' AND table_name = 'companies' AND old ->> 'name' IS NOT NULL
"""
_MERELY_NAMED = f"""
    SELECT r.name, {{columns}} FROM {{table}} AS r
    WHERE r.company_id IS NULL
      AND r.id IN (SELECT {{noun}}_id FROM {{noun}}_sources WHERE system = '{MENTION}')
"""

MERGED = "merged into another deal"

_AS_THEY_WERE = text("""
    SELECT DISTINCT ON (redirects.id) was.name, was.amount, was.close_date, stages.outcome,
        COALESCE((SELECT target_id FROM redirects AS firm WHERE firm.id = was.company_id),
                 was.company_id) AS company_id
    FROM redirects JOIN deals ON deals.id = target_id JOIN changes ON record_id = redirects.id,
        jsonb_populate_record(NULL::deals, old) AS was LEFT JOIN stages ON stages.id = was.stage_id
    WHERE action = 'delete' AND table_name = 'deals' AND was.name IS NOT NULL
    ORDER BY redirects.id, changes.id DESC
""")


@dataclass(slots=True)
class Namesake:
    id: UUID
    company_id: UUID | None = None
    profile: str | None = None
    addresses: list[str] = field(default_factory=list)
    systems: list[str | None] = field(default_factory=list)  # that have an id for it


def sources_of(kind: RecordKind) -> Table:
    return sources_table(kind)


def by_keys(
    connection: Connection, kind: RecordKind, keys: Collection[UUID]
) -> dict[UUID, list[UUID]]:
    """Records by source key. Several, oldest first, if two accounts issued the same id."""
    sources = sources_of(kind).c
    found: dict[UUID, list[UUID]] = {}
    for column in (sources.id, sources.variant_of) if keys else ():
        query = select(column, sources[kind.id_column]).where(among(column, keys))
        for key, record_id in connection.execute(query.order_by(sources.created_at)):
            found.setdefault(key, []).append(record_id)
    return found


def taken_ids(connection: Connection, kind: RecordKind, ids: Collection[UUID]) -> set[UUID]:
    """Those that a record has, or had until it was merged or purged."""
    query = text(f"""
        SELECT id FROM {kind.value} WHERE id = ANY(CAST(:ids AS uuid[]))
        UNION ALL SELECT id FROM redirects WHERE id = ANY(CAST(:ids AS uuid[]))
    """)
    return {*connection.scalars(query, {"ids": array_text(ids)}), *purged_records(connection, ids)}


def by_ids(connection: Connection, kind: RecordKind, ids: Collection[UUID]) -> dict[UUID, UUID]:
    """The records that are here, themselves or merged into another."""
    if not ids:
        return {}
    now, column = resolve_all(connection, ids), table_of(kind).c.id
    present = set(connection.scalars(select(column).where(among(column, now.values()))))
    return {given: found for given, found in now.items() if found in present}


def by_handles(
    connection: Connection, kind: RecordKind, entries: Sequence[ImportEntry]
) -> tuple[dict[str, list[UUID]], set[str]]:
    """Records by address, domain or profile; and the handles too crowded to list in full.

    For a crowded one, only its first holder and the entries' namesakes are given.
    """
    found: dict[str, list[UUID]] = {}
    crowded: set[str] = set()
    if addresses := {address for entry in entries for address in entry.addresses}:
        elements = EMAILS if kind is RecordKind.CONTACT else DOMAINS
        found = elements.holders(connection, addresses)
        crowded = {address for address, ids in found.items() if len(ids) > MOST_NAMESAKES}
    if crowded:
        near = _called_alike(connection, kind, entries, [i for a in crowded for i in found[a]])
        for address in crowded:
            found[address] = [i for at, i in enumerate(found[address]) if not at or i in near]
    if profiles := {entry.profile for entry in entries if entry.profile}:
        having = select(*contacts.c["linkedin_url", "id"]).where(
            among(contacts.c.linkedin_url, profiles)
        )
        archived = contacts.c.archived_at.is_not(None)
        # Apart, since only the live ones are indexed.
        for query in (having.where(contacts.c.archived_at.is_(None)), having.where(archived)):
            for profile, record_id in connection.execute(query):
                found.setdefault(profile, []).append(record_id)
    return found, crowded


def _called_alike(
    connection: Connection, kind: RecordKind, entries: Sequence[ImportEntry], ids: Collection[UUID]
) -> set[UUID]:
    """Those that have the name of one of the entries, or may have had it."""
    names = {" ".join(words(entry.values.get("name", ""))) for entry in entries}
    table, indexed = table_of(kind), search_entries.c
    query = union(
        select(indexed.record_id).where(indexed.kind == kind, among(indexed.name, names)),
        select(table.c.id).where(among(table.c.id, ids), table.c.stamps.has_key("name")),
        select(redirects.c.target_id),
    )
    return set(connection.scalars(query))


def namesakes(
    connection: Connection, kind: RecordKind, places: Collection[NameAtCompany]
) -> defaultdict[NameAtCompany, list[Namesake]]:
    found: defaultdict[NameAtCompany, list[Namesake]] = defaultdict(list)
    if not places:
        return found
    if kind is RecordKind.COMPANY:
        found.update(_companies(connection, {name for name, _ in places}))
        return found
    names, companies = zip(*places, strict=True)
    # Credentials may follow a full name, and "!" sorts just after the space before them.
    lasts = (f"{name}!" if " " in name else name for name in names)
    wanted = {"names": names, "lasts": lasts, "companies": companies}
    arrays = {key: array_text(values) for key, values in wanted.items()}
    for name, company_id, stored, *row in connection.execute(text(_sql(_NAMED, kind)), arrays):
        if "," not in stored or name_key(kind, stored) == name:
            found[name, company_id].append(Namesake(*row))
    return found


def merely_named(connection: Connection, kind: RecordKind) -> dict[str, Namesake]:
    """Placeholder records: made for a name in another's row, and still without their own."""
    if kind is RecordKind.COMPANY:
        return {}
    rows = connection.execute(text(_sql(_MERELY_NAMED, kind)))
    found = {name_key(kind, name): Namesake(*row) for name, *row in rows}
    return {name: one for name, one in found.items() if not one.addresses and not one.profile}


def _companies(connection: Connection, names: set[str]) -> dict[NameAtCompany, list[Namesake]]:
    """A company that is named after its domain has its words run together."""
    wanted = [*names, *(name.replace(" ", "") for name in names if " " in name)]
    by_key: defaultdict[str, list[Namesake]] = defaultdict(list)
    rows = connection.execute(
        text(_sql(_COMPANIES, RecordKind.COMPANY)), {"names": array_text(wanted)}
    )
    for key, *row in rows:
        by_key[key].append(Namesake(*row))
    for name, *row in connection.execute(text(_sql(_MERGED, RecordKind.COMPANY))):
        by_key[company_key(name)].append(Namesake(*row))
    return {(name, None): by_key[name] or by_key[name.replace(" ", "")] for name in names}


def _sql(template: str, kind: RecordKind) -> str:
    systems = f"ARRAY(SELECT system FROM {kind.noun}_sources WHERE {kind.id_column} = r.id)"
    columns = f"r.id, {_DETAILS[kind]}, {systems}"
    return template.format(
        columns=columns, table=kind.value, noun=kind.noun, limit=MOST_NAMESAKES + 1
    )


class MergedDeals:
    """Such a row must neither count again, nor overwrite the deal that the founder kept."""

    def __init__(self, connection: Connection) -> None:
        self._by_name: defaultdict[str, list[RecordTraits]] = defaultdict(list)
        for row in connection.execute(_AS_THEY_WERE):
            traits = RecordTraits((row.name,))
            traits.company, traits.amount = row.company_id, row.amount
            traits.close_date, traits.outcome = (
                row.close_date,
                row.outcome and DealOutcome(row.outcome),
            )
            self._by_name[name_key(RecordKind.DEAL, row.name)].append(traits)

    def take(self, entry: ImportEntry) -> bool:
        """Whether the row is one of them. Each answers for one row."""
        namesakes = self._by_name.get(entry.name, [])
        for at, traits in enumerate(namesakes):
            if not deals_differ(entry.traits, traits):
                del namesakes[at]
                return True
        return False

"""Finds the records and messages of an export that this CRM has under other ids."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from uuid import UUID

from sqlalchemy import Connection, text

from crm_desktop.db.bulk import array_text, batches
from crm_desktop.domain.addresses import is_role_address
from crm_desktop.domain.duplicates.identity import (
    RecordTraits,
    SourceId,
    companies_differ,
    deals_differ,
    people_differ,
    share_phone,
)
from crm_desktop.domain.ownership import stamp_of
from crm_desktop.domain.pipelines import DealOutcome
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.crm.mail import duplicate_messages as mail_matching
from crm_desktop.services.crm.mail.rows import MessageRow, PreparedMail

Ids = Mapping[UUID, UUID]  # from the export's to this CRM's

_MOST_RECORDS_PER_KEY = 10  # A key that more records have is no clue.
_NAME, _ADDRESS = "name", "address"
# In these queries, {_} is the prefix of one side's tables.
_SOURCES = """
    SELECT {noun}_id, 'source', CAST(coalesce(variant_of, id) AS text)
    FROM {_}{noun}_sources
"""
_KEYS = {
    RecordKind.CONTACT: f"""
        SELECT contact_id, '{_ADDRESS}', value FROM {{_}}contact_emails
        UNION ALL SELECT contact_id, 'address and name', value || ' ' || lower(name)
            FROM {{_}}contact_emails JOIN {{_}}contacts AS it ON it.id = contact_id
        UNION ALL SELECT id, 'profile', linkedin_url FROM {{_}}contacts
        UNION ALL SELECT id, '{_NAME}', lower(name) FROM {{_}}contacts
    """,
    RecordKind.COMPANY: f"""
        SELECT company_id, '{_ADDRESS}', value FROM {{_}}company_domains
        UNION ALL SELECT id, '{_NAME}', name_key FROM {{_}}companies
    """,
    RecordKind.DEAL: f"""
        SELECT it.id, '{_NAME}', lower(concat_ws(' / ', it.name, firm.name_key))
        FROM {{_}}deals AS it LEFT JOIN {{_}}companies AS firm ON firm.id = company_id
    """,
}
_SIDE = """
    SELECT clue, key, array_agg(DISTINCT id) AS ids
    FROM ({keys}) AS keys (id, clue, key) GROUP BY 1, 2 HAVING count(*) <= {most}
"""
_CANDIDATES = """
    SELECT new.id, held.id, array_agg(DISTINCT clue),
           bool_or(clue = '{address}' AND cardinality(theirs.ids) + cardinality(ours.ids) > 2)
    FROM ({theirs}) AS theirs JOIN ({ours}) AS ours USING (clue, key),
         unnest(theirs.ids) AS new (id), unnest(ours.ids) AS held (id)
    WHERE NOT EXISTS (SELECT FROM {table} WHERE id = new.id)
      AND NOT EXISTS (SELECT FROM staged_{table} WHERE id = held.id)
    GROUP BY 1, 2
"""
_HAS_CANDIDATES = """
    SELECT EXISTS (SELECT id FROM {table} EXCEPT SELECT id FROM staged_{table})
       AND EXISTS (SELECT id FROM staged_{table} EXCEPT SELECT id FROM {table})
"""
_GATHERED = """
    LEFT JOIN (
        SELECT {{noun}}_id AS id, {values} AS {name} FROM {{_}}{table}
        WHERE {{noun}}_id = ANY(CAST(:ids AS uuid[])) GROUP BY 1
    ) AS {name} ON {name}.id = it.id
"""
_VALUES = "array_agg(value)"
_JOINS = {
    RecordKind.CONTACT: _GATHERED.format(name="addresses", table="contact_emails", values=_VALUES)
    + _GATHERED.format(name="phones", table="contact_phones", values=_VALUES),
    RecordKind.COMPANY: _GATHERED.format(name="addresses", table="company_domains", values=_VALUES),
    RecordKind.DEAL: "JOIN (SELECT id, outcome FROM {_}stages) AS stage ON stage.id = stage_id",
}
_SOURCE_IDS = _GATHERED.format(
    name="sources",
    table="{noun}_sources",
    values="json_object_agg(coalesce(variant_of, id), system)",
)
_MERGED = """
    SELECT it.id, target_id FROM staged_{table} AS it JOIN redirects USING (id)
    JOIN {table} AS target ON target.id = target_id
    UNION ALL  -- merged in the export, into a record that is not here
    SELECT DISTINCT ON (target_id) target_id, id FROM staged_redirects JOIN {table} USING (id)
    WHERE target_id NOT IN (SELECT id FROM {table} UNION ALL SELECT id FROM redirects)
"""
_MESSAGE = ", ".join(
    "CAST(recipients AS text)" if name == "recipients" else name for name in MessageRow._fields
)
_MESSAGE_ID_COLLISIONS = text(f"""
    SELECT {_MESSAGE} FROM staged_messages AS new WHERE message_id <> '' AND EXISTS (
        SELECT FROM messages WHERE (message_id, sender) = (new.message_id, new.sender)
    ) AND NOT EXISTS (
        SELECT FROM messages WHERE (id, subject, body) = (new.id, new.subject, new.body)
    )
""")


def match_records(connection: Connection) -> dict[UUID, UUID]:
    ids: dict[UUID, UUID] = {}
    for kind in (RecordKind.COMPANY, RecordKind.CONTACT, RecordKind.DEAL):
        ids |= {row[0]: row[1] for row in connection.execute(text(_MERGED.format(table=kind)))}
        if connection.scalar(text(_HAS_CANDIDATES.format(table=kind))):
            ids |= _unambiguous(list(_candidate_pairs(connection, kind, ids)))
    return ids


def match_messages(connection: Connection) -> dict[UUID, UUID]:
    """Maps the export's message ids to those here.

    Different messages can share a Message-ID, and each CRM gives its id to the first to come.
    """
    ids = {}
    found = connection.execute(_MESSAGE_ID_COLLISIONS.execution_options(yield_per=500))
    for some in found.partitions():
        rows = (MessageRow._make(v.hex if isinstance(v, UUID) else v for v in row) for row in some)
        batch = [PreparedMail(row, []) for row in rows]
        for mail, copy in zip(batch, mail_matching.stored_copies(connection, batch), strict=True):
            here = copy or mail_matching.match_messages(connection, [mail]).new[0].message
            if here.id != mail.message.id:
                ids[UUID(mail.message.id)] = UUID(here.id)
    return ids


def _unambiguous(pairs: list[tuple[UUID, UUID, bool]]) -> dict[UUID, UUID]:
    """The one-to-one pairs. A match by name counts only for records that have no better one."""
    better = {each for new, held, by_name in pairs if not by_name for each in (new, held)}
    left = [(new, held) for new, held, by_name in pairs if not (by_name and better & {new, held})]
    seen = Counter(each for pair in left for each in pair)
    return {new: held for new, held in left if seen[new] == seen[held] == 1}


def _candidate_pairs(
    connection: Connection, kind: RecordKind, ids: Ids
) -> Iterator[tuple[UUID, UUID, bool]]:
    """Each pair that may be one record, and whether only their name says so."""
    keys = f"{_KEYS[kind]} UNION ALL {_SOURCES}"
    theirs, ours = (
        _SIDE.format(keys=keys.format(_=prefix, noun=kind.noun), most=_MOST_RECORDS_PER_KEY)
        for prefix in ("staged_", "")
    )
    query = _CANDIDATES.format(theirs=theirs, ours=ours, table=kind, address=_ADDRESS)
    for some in batches(row for row in connection.execute(text(query)) if row[0] not in ids):
        new = _traits(connection, kind, "staged_", {row[0] for row in some}, ids)
        held = _traits(connection, kind, "", {row[1] for row in some}, {})
        for new_id, held_id, clues, is_shared in some:
            by_name = clues == [_NAME]
            if not _differ(kind, new[new_id], held[held_id], by_name=by_name, is_shared=is_shared):
                yield new_id, held_id, by_name


def _differ(
    kind: RecordKind, one: RecordTraits, other: RecordTraits, *, by_name: bool, is_shared: bool
) -> bool:
    if kind is RecordKind.DEAL:
        return deals_differ(one, other)
    if by_name and one.addresses and other.addresses:
        return True
    if kind is RecordKind.COMPANY:
        return companies_differ(one, other)
    if by_name and not share_phone(one, other):
        is_bare = not (one.company or one.addresses or other.addresses)
        has_other_phone = one.phones and other.phones
        if one.company != other.company or has_other_phone or not (one.company or is_bare):
            return True
    common = set(one.addresses).intersection(other.addresses)
    is_shared |= bool(common) and all(map(is_role_address, common))
    return people_differ(one, other, is_address_shared=is_shared)


def _traits(
    connection: Connection, kind: RecordKind, prefix: str, wanted: Collection[UUID], ids: Ids
) -> dict[UUID, RecordTraits]:
    joins = (_JOINS[kind] + _SOURCE_IDS).format(_=prefix, noun=kind.noun)
    query = f"""
        SELECT *, it.id AS record_id FROM {prefix}{kind} AS it {joins}
        WHERE it.id = ANY(CAST(:ids AS uuid[]))
    """
    found = {}
    for row in connection.execute(text(query), {"ids": array_text(wanted)}).mappings():
        company_id = row.get("company_id")
        found[row["record_id"]] = RecordTraits(
            names=(row["name"],),
            is_name_guessed=not stamp_of(row, "name").by_person,
            addresses=row.get("addresses") or (),
            profile=row.get("linkedin_url"),
            source_ids=[
                SourceId(system, k) for k, system in (row["sources"] or {}).items() if system
            ],
            company=company_id and ids.get(company_id, company_id),
            phones=row.get("phones") or (),
            outcome=DealOutcome(row["outcome"]) if "outcome" in row else None,
            close_date=row.get("close_date"),
            amount=row.get("amount"),
        )
    return found

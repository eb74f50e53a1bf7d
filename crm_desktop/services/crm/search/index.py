"""The search index of records: keeps it up to date, and turns typed text into conditions."""

from collections.abc import Collection
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import Connection, Text, delete, select, text

from crm_desktop.db.bulk import among, array_text, batches, copy_rows
from crm_desktop.db.tables.records import companies
from crm_desktop.db.tables.search import search_entries
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import without_variants, words
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.crm.search.terms import LONGEST_FORGIVEN

_LONGEST_VALUE = 2000

_DETAILS = {
    RecordKind.CONTACT: r"""
        title, employer,
        (SELECT name FROM companies WHERE id = record.company_id),
        (SELECT string_agg(value, ' ') FROM contact_emails WHERE contact_id = record.id),
        (SELECT string_agg(regexp_replace(value, '\D', '', 'g'), ' ')
         FROM contact_phones WHERE contact_id = record.id)
    """,
    RecordKind.DEAL: "(SELECT name FROM companies WHERE id = record.company_id)",
    RecordKind.COMPANY: """
        industry, location,
        (SELECT string_agg(value, ' ') FROM company_domains WHERE company_id = record.id)
    """,
}
# A number, date or phone is also kept as bare digits, which is how a search for one is read.
_TAGS_AND_VALUES = rf"""
    (SELECT string_agg(value, ' ') FROM {{noun}}_tags WHERE {{noun}}_id = record.id),
    (SELECT string_agg(concat_ws(' ', value, CASE WHEN type IN ('phone', 'number', 'date')
                                      THEN regexp_replace(value, '\D', '', 'g') END), ' ')
     FROM {{noun}}_values JOIN custom_fields AS field ON field.id = field_id,
          left(concat(text, long_text, number, day), {_LONGEST_VALUE}) AS value
     WHERE {{noun}}_id = record.id AND field.archived_at IS NULL)
"""
_LEARN_WORDS = text("""
    INSERT INTO search_words SELECT unnest(string_to_array(:words, ' ')) ON CONFLICT DO NOTHING
""")


class _Entry(NamedTuple):
    name: str
    terms: str
    archived: bool


def reindex(change: Change) -> None:
    connection = change.connection
    renamed = index_records(connection, RecordKind.COMPANY, change.touched[companies])
    for kind in (RecordKind.CONTACT, RecordKind.DEAL):
        table = table_of(kind)
        ids = set(change.touched[table])
        if renamed:
            theirs = select(table.c.id).where(among(table.c.company_id, renamed))
            ids.update(connection.scalars(theirs))
        index_records(connection, kind, ids)


def index_records(
    connection: Connection, kind: RecordKind, record_ids: Collection[UUID]
) -> list[UUID]:
    """Returns the records that are found under another name than before."""
    renamed: list[UUID] = []
    for ids in batches(record_ids):
        fresh, stored = _fresh(connection, kind, ids), _stored(connection, ids)
        if outdated := [i for i, entry in stored.items() if fresh.get(i) != entry]:
            renamed += [
                UUID(i) for i in outdated if i not in fresh or fresh[i].name != stored[i].name
            ]
            connection.execute(
                delete(search_entries).where(among(search_entries.c.record_id, outdated))
            )
        _add(connection, kind, {i: entry for i, entry in fresh.items() if stored.get(i) != entry})
    return renamed


def index_new_records(connection: Connection, kind: RecordKind, record_ids: list[UUID]) -> None:
    for ids in batches(record_ids):
        _add(connection, kind, _fresh(connection, kind, ids))


def _add(connection: Connection, kind: RecordKind, entries: dict[str, _Entry]) -> None:
    if entries:
        rows = ((record_id, kind.value, *entry) for record_id, entry in entries.items())
        copy_rows(connection, search_entries, ("record_id", "kind", *_Entry._fields), rows)
        _learn_words(connection, entries.values())


def _fresh(connection: Connection, kind: RecordKind, ids: list[UUID]) -> dict[str, _Entry]:
    """By id as text, which costs far less to read, hash and write."""
    query = text(f"""
        SELECT CAST(id AS text), name, archived_at IS NOT NULL,
               concat_ws(' ', name, {_DETAILS[kind]}, {_TAGS_AND_VALUES.format(noun=kind.noun)})
        FROM {kind.value} AS record WHERE id = ANY(CAST(:ids AS uuid[]))
    """)
    return {
        record_id: _Entry(" ".join(words(name)), _terms(details), archived)
        for record_id, name, archived, details in connection.execute(
            query, {"ids": array_text(ids)}
        )
    }


def _terms(details: str) -> str:
    return " " + " ".join(dict.fromkeys(words(without_variants(details))))


def _stored(connection: Connection, ids: list[UUID]) -> dict[str, _Entry]:
    query = select(search_entries.c.record_id.cast(Text), *search_entries.c[_Entry._fields])
    rows = connection.execute(query.where(among(search_entries.c.record_id, ids)))
    return {record_id: _Entry(*entry) for record_id, *entry in rows}


def _learn_words(connection: Connection, entries: Collection[_Entry]) -> None:
    met = {word for entry in entries for word in entry.terms.split()}
    spelt = (word for word in met if word.isalpha() and len(word) <= LONGEST_FORGIVEN + 1)
    connection.execute(_LEARN_WORDS, {"words": " ".join(spelt)})

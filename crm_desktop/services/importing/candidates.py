"""The records on file that a row may be about, with all that could tell them from it."""

from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import Connection, Row, text

from crm_desktop.db.bulk import array_text
from crm_desktop.domain.identity import SourceId, Traits
from crm_desktop.domain.pipelines import Outcome
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.importing.entries import MENTION

_COLUMNS = {
    RecordKind.CONTACT: """r.company_id, r.linkedin_url AS profile,
        ARRAY(SELECT value FROM contact_emails WHERE contact_id = r.id) AS addresses,
        ARRAY(SELECT value FROM contact_phones WHERE contact_id = r.id) AS phones""",
    RecordKind.COMPANY: """r.location,
        ARRAY(SELECT value FROM company_domains WHERE company_id = r.id) AS addresses,
        ARRAY(SELECT value FROM company_links WHERE company_id = r.id) AS pages""",
    RecordKind.DEAL: """r.company_id, r.amount, r.close_date,
        (SELECT outcome FROM stages WHERE id = r.stage_id) AS outcome,
        CAST(COALESCE(r.stamps -> 'stage_id', r.stamps -> '*') ->> 'as_of' AS timestamptz) AS as_of,
        r.created_at < COALESCE((SELECT at FROM change_sets WHERE id = r.created_in), now())
        AND NOT EXISTS (
            SELECT FROM stage_moves JOIN stages ON stages.id = stage_id
            WHERE deal_id = r.id AND at = r.created_at AND outcome <> 'open'
        ) AS is_creation_stated""",
}
# A file still calls a record what it was called before it was renamed or merged here.
_CANDIDATES = """
    SELECT r.id, r.name, r.created_at, {columns},
        CASE WHEN r.stamps ? 'name'
            THEN COALESCE(r.stamps -> 'name' ->> 'owner', '') ELSE r.origin
        END NOT IN ('human', 'import') AS is_name_guessed,
        ARRAY(SELECT system || ' ' || COALESCE(variant_of, id) FROM {noun}_sources
              WHERE {noun}_id = r.id AND system <> '{mention}') AS sources,
        CASE WHEN r.stamps ? 'name' THEN ARRAY(
            SELECT old #>> '{{}}' FROM changes JOIN change_sets AS s ON s.id = change_set_id
            WHERE record_id = r.id AND table_name = '{table}' AND field = 'name'
              AND NOT s.reverted AND s.step IS DISTINCT FROM 'undo'
              AND (s.actor = 'human' OR (
                  old_stamp ? 'owner' AND EXISTS (SELECT FROM {noun}_sources WHERE {noun}_id = r.id)
              ))
        ) END AS earlier_names,
        ARRAY(
            SELECT old ->> 'name' FROM redirects JOIN changes ON record_id = redirects.id
            WHERE target_id = r.id AND action = 'delete' AND table_name = '{table}'
        ) AS merged_names
    FROM {table} AS r WHERE r.id = ANY(CAST(:ids AS uuid[]))
"""


@dataclass(slots=True)
class Candidate:
    id: UUID
    traits: Traits
    merged_names: Collection[str] = ()


def load_candidates(
    connection: Connection, kind: RecordKind, ids: Collection[UUID]
) -> dict[UUID, Candidate]:
    if not ids:
        return {}
    query = _CANDIDATES.format(
        columns=_COLUMNS[kind], table=kind.value, noun=kind.noun, mention=MENTION
    )
    rows = connection.execute(text(query), {"ids": array_text(ids)})
    return {row.id: _candidate(kind, row) for row in rows}


def _candidate(kind: RecordKind, row: Row[tuple[object, ...]]) -> Candidate:
    merged = tuple(filter(None, row.merged_names))
    sources = (each.rpartition(" ") for each in row.sources)
    traits = Traits(
        (row.name, *filter(None, row.earlier_names or ()), *merged),
        row.is_name_guessed,
        source_ids=[SourceId(system, UUID(key)) for system, _, key in sources],
        created_at=row.created_at,
    )
    if kind is RecordKind.CONTACT:
        traits.addresses, traits.phones = row.addresses, row.phones
        traits.company, traits.profile = row.company_id, row.profile
    elif kind is RecordKind.COMPANY:
        traits.addresses, traits.pages, traits.location = row.addresses, row.pages, row.location
    else:
        traits.company, traits.amount = row.company_id, row.amount
        traits.close_date, traits.outcome = row.close_date, Outcome(row.outcome)
        traits.as_of, traits.is_creation_guessed = row.as_of, not row.is_creation_stated
    return Candidate(row.id, traits, merged)

"""Redacts purged records from the journal, so that no undo restores them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from uuid import UUID

from sqlalchemy import Connection, text

from crm_desktop.db.bulk import AnyRow
from crm_desktop.db.tables import metadata
from crm_desktop.db.tables.journal import change_sets
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.journal.undone_rows import discard_kept_rows

BLANK_LABEL = "Change a record that was since purged"
BLANK_IMPORT_LABEL = "Import a file about someone since purged"

# Each returns the change sets whose labels may name what was taken out.
_OF_RECORDS = text("""
    DELETE FROM changes WHERE record_id = ANY(CAST(:records AS uuid[]))
    RETURNING change_set_id, table_name, row_ids
""")
_OF_ROWS = text("""
    DELETE FROM changes AS entry USING change_sets AS made
    WHERE made.id = entry.change_set_id AND entry.table_name <> 'messages'
      AND (entry.action <> 'create' OR made.actor NOT IN ('mail', 'import'))
      AND (entry.row_ids[1] IN (SELECT unnest(CAST(:rows AS uuid[])))
           AND cardinality(entry.row_ids) = 1
        OR entry.action = 'update'
           AND ARRAY[entry.old #>> '{}', entry.new #>> '{}'] && CAST(:records AS text[]))
    RETURNING change_set_id, table_name, row_ids
""")
_WITH_VALUES = text("""
    DELETE FROM changes WHERE action IN ('update', 'delete') AND EXISTS (
        SELECT FROM jsonb_path_query(jsonb_build_array(old, new), 'strict $.**{1 to 2}') AS held
        WHERE held #>> '{}' = ANY(CAST(:values AS text[]))
    )
    RETURNING change_set_id, table_name, row_ids,
              CASE WHEN action = 'delete' AND table_name = 'contacts' THEN record_id END AS namesake
""")
_RELABEL = text(r"""
    UPDATE change_sets SET label = :label
    WHERE id = ANY(CAST(:sets AS uuid[])) AND actor NOT IN ('mail', 'import')
          AND (reverts IS NULL OR NOT starts_with(label, 'Import '))
       OR EXISTS (SELECT FROM regexp_split_to_table(lower(label), '[\s“”,]+') AS word
                  WHERE word = ANY(CAST(:values AS text[])))
    RETURNING id
""")
_LEAVE_HISTORY = text("""
    UPDATE change_sets SET step = NULL
    WHERE id = ANY(CAST(:sets AS uuid[]))
      AND NOT EXISTS (SELECT FROM changes WHERE change_set_id = change_sets.id)
""")
_FORMER_PARTS = text("""
    SELECT CAST(old ->> 'id' AS uuid), CAST(old ->> 'activity_id' AS uuid) FROM changes
    WHERE record_id = ANY(CAST(:records AS uuid[])) AND action = 'delete' AND old ? 'id'
""")
_STILL_THERE = text("SELECT id FROM activities WHERE id = ANY(CAST(:ids AS uuid[]))")


def redact_journal(
    purge: Change,
    record_ids: Collection[UUID],
    row_ids: Collection[UUID],
    values: Collection[str],
) -> None:
    """`values` are addresses and ids that nothing in the journal may hold, whoever's row it is."""
    connection = purge.connection
    discard_kept_rows(connection)  # All: any message or note among them may tell of the records.
    taken = list(connection.execute(_WITH_VALUES, {"values": list(values)}))
    # A namesake is the same person, in a record whose making was undone.
    records = [*record_ids, *(entry.namesake for entry in taken if entry.namesake)]
    rows = [*records, *row_ids, *_former_parts(connection, records)]
    taken += connection.execute(_OF_RECORDS, {"records": records})
    taken += connection.execute(_OF_ROWS, {"rows": rows, "records": list(map(str, records))})
    sets = list({entry.change_set_id for entry in taken})
    labels = {"label": BLANK_LABEL, "sets": sets, "values": list(values)}
    relabelled = connection.scalars(_RELABEL, labels).all()
    connection.execute(_LEAVE_HISTORY, {"sets": sets})
    _mention_for_sync(purge, taken, {*sets, *relabelled})


def _mention_for_sync(purge: Change, taken: Sequence[AnyRow], amended: set[UUID]) -> None:
    """Sync finds rows by the entries that name them, and must blank the other journals too."""
    named: defaultdict[str, set[UUID]] = defaultdict(set, {change_sets.name: amended})
    for entry in taken:
        named[entry.table_name].update(entry.row_ids)
    for name in named.keys() & metadata.tables.keys():
        purge.mention(metadata.tables[name], named[name])


def _former_parts(connection: Connection, records: list[UUID]) -> set[UUID]:
    """Rows that were deleted earlier, and the deleted notes that they linked to the records."""
    found = connection.execute(_FORMER_PARTS, {"records": records}).all()
    ids = {row_id for pair in found for row_id in pair if row_id}
    return ids.difference(connection.scalars(_STILL_THERE, {"ids": list(ids)}))

"""Refreshes the derived columns of activities after an edit, an undo or a sync."""

from collections.abc import Collection
from uuid import UUID

from sqlalchemy import Connection, select, text

from crm_desktop.db.bulk import batches, patch_rows
from crm_desktop.db.tables.activities import activities, activity_guests, activity_links
from crm_desktop.db.tables.records import contacts
from crm_desktop.domain.evidence import EvidenceKind
from crm_desktop.domain.ownership import Actor
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.crm.activities.edits import activity_of
from crm_desktop.services.crm.records.derived_columns import refresh_contact_columns

_TABLES = frozenset({activities.name, activity_guests.name})
# Under the write lock, the newest change set is the one that the hooks are running for.
_JUST_JOURNALLED = text("""
    SELECT table_name, action, row_ids, old ->> 'address' AS address,
           CAST(old ->> 'activity_id' AS uuid) AS activity_id
    FROM changes
    WHERE change_set_id = (SELECT id FROM change_sets ORDER BY seq DESC LIMIT 1)
      AND (table_name = 'activity_guests' OR table_name = 'activities' AND action = 'update')
""")
_MOVE = """
    UPDATE {} AS part SET place = fresh.place
    FROM unnest(CAST(:ids AS uuid[]), CAST(:places AS timestamptz[])) AS fresh (id, place)
    WHERE part.activity_id = fresh.id AND part.place <> fresh.place
"""
_PEOPLE = text("""
    SELECT contact_id FROM activity_links
    WHERE activity_id = ANY(CAST(:ids AS uuid[])) AND contact_id IS NOT NULL
    UNION
    SELECT contact_id FROM activity_guests JOIN contact_emails ON value = address
    WHERE activity_id = ANY(CAST(:ids AS uuid[]))
""")
_GUESTS = text("""
    SELECT contact_id FROM activity_guests JOIN contact_emails ON value = address
    WHERE activity_id IN (  -- the founder's answer bears on the evidence of every guest
        SELECT activity_id FROM activity_guests WHERE id = ANY(CAST(:ids AS uuid[]))
    )
    UNION
    SELECT contact_id FROM contact_emails WHERE value = ANY(CAST(:addresses AS text[]))
""")
_HELD = """(
    SELECT kind IN ('call', 'meeting') AND NOT cancelled FROM activities WHERE id = activity_id
)"""
# The contacts whose last contact, name or evidence may depend on a deleted meeting.
_DEPENDENT_ON_MEETINGS = text(f"""
    WITH mail AS MATERIALIZED (
        SELECT id, last_contact_at, stamps, origin, last_mail_at, is_named FROM contacts LEFT JOIN (
            SELECT contact_id AS id, max(greatest(last_received_at, last_sent_at)) AS last_mail_at,
                   bool_or(name <> '') AS is_named
            FROM contact_emails JOIN correspondents ON address = value GROUP BY contact_id
        ) AS theirs USING (id)
        WHERE last_contact_at IS NOT NULL
          AND (last_contact_at IS DISTINCT FROM last_mail_at OR NOT is_named)
    )
    -- No remaining mail or meeting supports their last contact.
    SELECT id FROM mail WHERE last_contact_at IS DISTINCT FROM last_mail_at AND NOT EXISTS (
        SELECT FROM activity_links
        WHERE contact_id = mail.id AND place = last_contact_at AND {_HELD}
    ) AND NOT EXISTS (
        SELECT FROM contact_emails JOIN activity_guests ON address = value
        WHERE contact_id = mail.id AND place = last_contact_at AND answer <> 'declined' AND {_HELD}
    )
    UNION  -- Their name may be a guess from an invitation.
    SELECT id FROM mail WHERE is_named IS NOT TRUE AND coalesce(
        stamps -> 'name' ->> 'owner', CASE WHEN NOT stamps ? 'name' THEN origin ELSE '' END
    ) NOT IN ('{Actor.HUMAN}', '{Actor.IMPORT}')
    UNION  -- With no reply to prove their identity, their evidence may have relied on it.
    SELECT contact_id FROM evidence
    WHERE contact_id IS NOT NULL
        AND kind IN ('{EvidenceKind.SIGNATURE}', '{EvidenceKind.FROM_LINE}')
      AND NOT EXISTS (SELECT FROM correspondents WHERE address = source AND sent > 0)
""")


def refresh_activities(change: Change) -> set[UUID]:
    """Returns the contacts whose last contact may have moved."""
    if not change.tables & _TABLES:
        return set()
    connection = change.connection
    entries = connection.execute(_JUST_JOURNALLED).all()
    guests = [entry for entry in entries if entry.table_name == activity_guests.name]
    edited = {entry.row_ids[0] for entry in entries if entry.table_name == activities.name}
    for ids in batches(edited):
        rederive(change, ids)
    if any(entry.action == "delete" and not entry.address for entry in guests):
        # After a purge, or an import taken out, the journal does not say who had been invited.
        dependent = set(connection.scalars(_DEPENDENT_ON_MEETINGS))
        met = set(connection.scalars(select(contacts.c.id).where(contacts.c.has_meetings)))
        refresh_contact_columns(connection, met - dependent)  # Only their strength can change.
        return people_of(connection, edited) | dependent
    values = {
        "ids": [row_id for entry in guests for row_id in entry.row_ids],
        "addresses": [entry.address for entry in guests if entry.address],
    }
    edited |= {entry.activity_id for entry in guests if entry.activity_id}  # now a smaller meeting
    return people_of(connection, edited) | set(connection.scalars(_GUESTS, values))


def people_of(connection: Connection, activity_ids: Collection[UUID]) -> set[UUID]:
    return set(connection.scalars(_PEOPLE, {"ids": list(activity_ids)}) if activity_ids else ())


def rederive(change: Change, ids: list[UUID]) -> None:
    fresh = [activity_of(row) for row in change.rows(activities, ids)]
    patch_rows(change.connection, activities, {each.id: {"words": each.words} for each in fresh})
    places = {"ids": [each.id for each in fresh], "places": [each.place for each in fresh]}
    for table in (activity_links, activity_guests):
        change.connection.execute(text(_MOVE.format(table.name)), places)

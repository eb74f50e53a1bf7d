"""Keep apart what only shares a key, and keep what an undo or a changed address would lose"""

from hashlib import blake2b
from uuid import UUID

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0003"
down_revision = "0002"

# An address that has since gone to a contact stays a removed one. Latest removal first.
_UNCLAIMED = sa.text("""
    SELECT id, value FROM removed_addresses AS removed
    WHERE NOT EXISTS (SELECT FROM contact_emails WHERE value = removed.value)
    ORDER BY created_at DESC, id
""")
# The journal's deletion becomes an update of the flag, so that it can still be undone.
_MAKE_FORMER = sa.text("""
    WITH removed AS (
        DELETE FROM removed_addresses AS removed
        USING unnest(CAST(:ids AS uuid[]), CAST(:row_ids AS uuid[])) AS pair (id, row_id)
        WHERE removed.id = pair.id
        RETURNING removed.*, row_id
    ), deletion AS (
        SELECT DISTINCT ON (removed.id) removed.id AS removed_id, entry.*
        FROM removed JOIN changes AS entry ON record_id = contact_id AND old ->> 'value' = value
        WHERE action = 'delete' AND table_name = 'contact_emails'
        ORDER BY removed.id, entry.id DESC
    ), rewritten AS (
        UPDATE changes
        SET (action, row_ids, field, old, new, old_stamp)
          = ('update', ARRAY[row_id], 'former', 'false', 'true', '{}')
        FROM deletion JOIN removed ON removed.id = removed_id WHERE changes.id = deletion.id
    )
    INSERT INTO contact_emails
        (id, contact_id, value, former, position, origin, created_in, created_at, stamps)
    SELECT row_id, contact_id, value, true,
           coalesce(CAST(old ->> 'position' AS integer), 0),
           coalesce(old ->> 'origin', origin),
           coalesce(CAST(old ->> 'created_in' AS uuid), created_in),
           coalesce(CAST(old ->> 'created_at' AS timestamptz), created_at),
           jsonb_build_object('former', jsonb_build_object(
               'owner', 'human', 'at', created_at, 'version', coalesce(change_set_id, created_in)
           ))
    FROM removed LEFT JOIN deletion ON removed_id = removed.id
""")
_FORGET_REMOVALS = sa.text("""
    UPDATE changes SET row_ids = ARRAY(SELECT unnest(row_ids) EXCEPT SELECT unnest(:ids))
    WHERE table_name = 'removed_addresses' AND action = 'create' AND row_ids && :ids
""").bindparams(sa.bindparam("ids", type_=sa.ARRAY(sa.Uuid())))


def upgrade() -> None:
    _share_source_ids()
    _share_addresses()
    _plan_reindexing()
    _keep_undone_rows()
    _mark_automatic_merges()


def _share_source_ids() -> None:
    for table in ("contact_sources", "company_sources", "deal_sources"):
        op.add_column(table, sa.Column("variant_of", sa.Uuid()))
        is_variant = sa.text("variant_of IS NOT NULL")
        op.create_index(f"{table}_variant_idx", table, ["variant_of"], postgresql_where=is_variant)
    op.add_column("awaited_links", sa.Column("as_of", sa.DateTime(timezone=True)))


def _share_addresses() -> None:
    for table in ("contact_emails", "company_domains"):
        op.drop_constraint(f"{table}_value_key", table)
        op.create_index(f"{table}_value_idx", table, ["value"])
    former = sa.Column("former", sa.Boolean(), server_default=sa.false(), nullable=False)
    op.add_column("contact_emails", former)
    for table in ("contact_emails", "contact_phones"):
        op.add_column(table, sa.Column("label", sa.Text))
    _make_removed_addresses_former()


def _make_removed_addresses_former() -> None:
    connection = op.get_bind()
    row_ids: dict[UUID, UUID] = {}
    seen = set()
    for removal_id, address in connection.execute(_UNCLAIMED):
        row_ids[removal_id] = removal_id if address in seen else _address_id(address)
        seen.add(address)
    connection.execute(_MAKE_FORMER, {"ids": list(row_ids), "row_ids": list(row_ids.values())})
    connection.execute(_FORGET_REMOVALS, {"ids": list(row_ids)})
    op.execute("DELETE FROM changes WHERE table_name = 'removed_addresses' AND row_ids = '{}'")


def _address_id(address: str) -> UUID:
    """The id that the address had before it was removed."""
    digits = blake2b(f"contact_emails\0{address}".encode(), digest_size=16).hexdigest()
    return UUID(f"{digits[:12]}8{digits[13:16]}8{digits[17:]}")


def _plan_reindexing() -> None:
    op.create_index(
        "messages_unnamed_idx", "messages", ["sender"], postgresql_where=sa.text("message_id = ''")
    )
    op.create_table(
        "pending_upgrades",
        sa.Column("name", sa.Text(collation="C"), nullable=False),
        sa.Column("reached", sa.Uuid()),
        sa.PrimaryKeyConstraint("name", name="pending_upgrades_pkey"),
    )
    op.execute("""
        INSERT INTO pending_upgrades (name)
        SELECT unnest(ARRAY[
            'international domains', 'mail providers', 'former addresses',
            'record words', 'mail words'
        ])
        WHERE EXISTS (SELECT FROM change_sets)
    """)


def _keep_undone_rows() -> None:
    op.create_table(
        "undone_rows",
        sa.Column("undo_id", sa.Uuid(), nullable=False),
        sa.Column("table_name", sa.Text(), nullable=False),
        sa.Column("row_id", sa.Uuid(), nullable=False),
        sa.Column("content", JSONB(), nullable=False),
        sa.PrimaryKeyConstraint("undo_id", "table_name", "row_id", name="undone_rows_pkey"),
    )
    # Nothing was kept of the imports that were undone until now, so they cannot be redone.
    op.execute("""
        UPDATE change_sets SET step = NULL WHERE step = 'undo'
        AND reverts IN (SELECT group_id FROM change_sets WHERE step = 'do' AND actor <> 'human')
    """)


def _mark_automatic_merges() -> None:
    """They were known only by their label."""
    op.execute("ALTER TABLE change_sets ADD is_auto_merge boolean NOT NULL DEFAULT false")
    op.execute("""
        UPDATE change_sets SET is_auto_merge = true WHERE label = 'Merge twins' AND step IS NULL
    """)

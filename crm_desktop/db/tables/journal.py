"""The journal: what changed, by whom, from what to what."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Identity,
    Index,
    Text,
    Uuid,
    false,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from crm_desktop.db.tables.base import Instant, declare
from crm_desktop.db.tables.behaviour import Storage

change_sets = declare(
    "change_sets",
    Storage.JOURNAL,
    Column("id", Uuid, primary_key=True),
    # Taken under the write lock, so this is the order of commits.
    Column("seq", BigInteger, Identity(), nullable=False, unique=True),
    Column("group_id", Uuid, nullable=False, index=True),
    Column("actor", Text, nullable=False),
    Column("device_id", Uuid, nullable=False),
    Column("at", Instant, nullable=False),
    Column("label", Text, nullable=False),
    # Its place in the undo history, if it has one: "do", "undo" or "redo".
    Column("step", Text),
    Column("reverts", Uuid),
    Column("reverted", Boolean, nullable=False, server_default=false()),
    # Made on another device, which has run its hooks for it, and alone can undo it.
    Column("arrived", Boolean, nullable=False, server_default=false()),
    Column("synced", Boolean, nullable=False, server_default=false()),  # The hub has it.
    # The agent merged two duplicates in it, which Separate can take back.
    Column("is_auto_merge", Boolean, nullable=False, server_default=false()),
    Index("change_sets_waiting_idx", "seq", postgresql_where=text("NOT synced")),
    Index("change_sets_steps_idx", "step", "seq", postgresql_where=text("NOT reverted")),
)

changes = declare(
    "changes",
    Storage.JOURNAL,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column(
        "change_set_id",
        Uuid,
        ForeignKey("change_sets.id", ondelete="CASCADE"),
        nullable=False,
        index=True,
    ),
    Column("action", Text, nullable=False),
    Column("table_name", Text, nullable=False),
    # Many for a creation, which journals ids alone; else one.
    Column("row_ids", ARRAY(Uuid), nullable=False),
    # The contact, company or deal in whose history this shows.
    Column("record_id", Uuid, index=True),
    Column("field", Text),
    Column("old", JSONB),
    Column("new", JSONB),
    Column("old_stamp", JSONB),
)

# What the undoing of an import took out, until it is redone. It is not synced, unlike the journal.
undone_rows = declare(
    "undone_rows",
    Storage.LOCAL,
    Column("undo_id", Uuid, primary_key=True),  # its change set
    Column("table_name", Text, primary_key=True),
    Column("row_id", Uuid, primary_key=True),
    Column("content", JSONB, nullable=False),
)

"""Findings, the founder's verdicts on them, and the sender's UTC offset on messages."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.schema import SchemaItem

revision = "0004"
down_revision = "0003"

_KEY = sa.Text(collation="C")


def upgrade() -> None:
    op.add_column("messages", sa.Column("utc_offset", sa.SmallInteger))
    _create_finding(
        "commitments",
        sa.Column("by_founder", sa.Boolean, nullable=False),
        sa.Column("address", _KEY, nullable=False, index=True),
        sa.Column("due_on", sa.Date, index=True),
        sa.Column(
            "fulfilled_by", sa.Uuid, sa.ForeignKey("messages.id", ondelete="SET NULL"), index=True
        ),
    )
    _create_finding(
        "introductions",
        sa.Column("introducer", _KEY, nullable=False, index=True),
        sa.Column("person", _KEY, nullable=False, index=True),
        sa.Column("is_proved", sa.Boolean, nullable=False),
    )
    _create_finding(
        "deal_signals",
        sa.Column("organisation", _KEY, nullable=False, index=True),
        sa.Column("topic", sa.Text, nullable=False),
        sa.Column("from_us", sa.Boolean, nullable=False),
        sa.Column("amount", sa.Numeric),
        sa.Column("currency", sa.Text),
        sa.Column("close_on", sa.Date),
    )
    _create_finding(
        "approaches",
        sa.Column("address", _KEY, nullable=False, index=True),
        sa.Column("kind", sa.Text, nullable=False),
    )
    _create_journalled(
        "finding_verdicts",
        sa.Column("finding_id", sa.Uuid, nullable=False, index=True),
        sa.Column("verdict", sa.Text, nullable=False),
        sa.Column(
            "task_id", sa.Uuid, sa.ForeignKey("activities.id", ondelete="SET NULL"), index=True
        ),
    )
    _create_journalled(
        "message_readings", _part_of_message(), sa.Column("names_sought", sa.ARRAY(sa.BigInteger))
    )
    has_names = sa.text("names_sought IS NOT NULL")
    op.create_index(
        "message_readings_with_names_idx", "message_readings", ["id"], postgresql_where=has_names
    )


def _create_finding(name: str, *items: SchemaItem) -> None:
    _create_journalled(
        name,
        _part_of_message(),
        sa.Column("quote", sa.Text, nullable=False),
        sa.Column("by_model", sa.Boolean, nullable=False, server_default=sa.false()),
        *items,
    )


def _part_of_message() -> SchemaItem:
    message = sa.ForeignKey("messages.id", ondelete="CASCADE")
    return sa.Column("message_id", sa.Uuid, message, nullable=False, index=True)


def _create_journalled(name: str, *items: SchemaItem) -> None:
    op.create_table(
        name,
        sa.Column("id", sa.Uuid, primary_key=True),
        *items,
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("created_in", sa.Uuid, nullable=False),
        sa.Column(
            "created_at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now()
        ),
        sa.Column("stamps", JSONB, nullable=False, server_default=sa.text("'{}'")),
    )

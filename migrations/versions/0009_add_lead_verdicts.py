"""Keep the founder's verdicts on leads, and on suggested changes to deals"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0009"
down_revision = "0008"

_INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    _create_journalled(
        "lead_verdicts",
        sa.Column("deal_id", sa.Uuid, sa.ForeignKey("deals.id", ondelete="SET NULL"), index=True),
    )
    deal = sa.ForeignKey("deals.id", ondelete="CASCADE")
    _create_journalled(
        "deal_reviews",
        sa.Column("deal_id", sa.Uuid, deal, nullable=False, index=True),
        sa.Column("until", _INSTANT, nullable=False),
    )


def _create_journalled(name: str, *columns: sa.Column) -> None:
    op.create_table(
        name,
        sa.Column("id", sa.Uuid, primary_key=True),
        *columns,
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("created_in", sa.Uuid, nullable=False),
        sa.Column("created_at", _INSTANT, nullable=False, server_default=sa.func.now()),
        sa.Column("stamps", JSONB, nullable=False, server_default=sa.text("'{}'")),
    )

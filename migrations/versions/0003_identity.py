"""Let two accounts of one system have the same id, and give awaited links an age."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for table in ("contact_sources", "company_sources", "deal_sources"):
        op.add_column(table, sa.Column("variant_of", sa.Uuid()))
        is_variant = sa.text("variant_of IS NOT NULL")
        op.create_index(f"{table}_variant_idx", table, ["variant_of"], postgresql_where=is_variant)
    op.add_column("awaited_links", sa.Column("as_of", sa.DateTime(timezone=True)))

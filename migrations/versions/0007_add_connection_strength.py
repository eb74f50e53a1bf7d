"""Add connection strength, and first and next contact"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    instant = sa.DateTime(timezone=True)
    op.create_table(
        "direct_mail",
        sa.Column("address", sa.Text(collation="C"), nullable=False),
        sa.Column("first_at", instant, nullable=False),
        sa.Column("received", sa.Integer(), nullable=False),
        sa.Column("sent", sa.Integer(), nullable=False),
        sa.Column("received_days", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.Column("sent_days", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.PrimaryKeyConstraint("address", name="direct_mail_pkey"),
    )
    sortable = {"first_contact_at": instant, "next_contact_at": instant, "strength": sa.Integer()}
    for table in ("companies", "contacts"):
        for name, type_ in sortable.items():
            op.add_column(table, sa.Column(name, type_, comment="derived"))
            filled = sa.text(f"archived_at IS NULL AND {name} IS NOT NULL")
            op.create_index(f"{table}_by_{name}_idx", table, [name, "id"], postgresql_where=filled)
    op.add_column("contacts", sa.Column("usual_gap", sa.Integer(), comment="derived"))
    op.add_column("contacts", sa.Column("last_exchange_on", sa.Date(), comment="derived"))
    op.add_column(
        "contacts",
        sa.Column(
            "has_meetings",
            sa.Boolean(),
            nullable=False,
            server_default=sa.text("false"),
            comment="derived",
        ),
    )
    op.create_index(
        "contacts_close_idx", "contacts", ["id"], postgresql_where=sa.text("usual_gap IS NOT NULL")
    )
    op.execute("""
        INSERT INTO pending_upgrades (name)
        SELECT unnest(ARRAY['direct mail', 'connection strength'])
        WHERE EXISTS (SELECT FROM change_sets)
    """)

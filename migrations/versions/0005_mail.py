"""Find mail that has no Message-ID, and have the app index and respell what is stored."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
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

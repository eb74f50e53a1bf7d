"""Draft: undo"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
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

"""Mark the agent's merges, which were known only by their label."""

from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.execute("ALTER TABLE change_sets ADD is_auto_merge boolean NOT NULL DEFAULT false")
    op.execute("""
        UPDATE change_sets SET is_auto_merge = true WHERE label = 'Merge twins' AND step IS NULL
    """)

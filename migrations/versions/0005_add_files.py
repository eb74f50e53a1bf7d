"""Add files: the attachments of mail, and those on records"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB, TSVECTOR

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    key = sa.Text(collation="C")
    owners = {"message": "messages", "contact": "contacts", "company": "companies", "deal": "deals"}
    _create_journalled(
        "files",
        *(sa.Column(f"{owner}_id", sa.Uuid()) for owner in owners),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("size", sa.BigInteger()),
        sa.Column("digest", key),
        sa.Column("text", sa.Text()),
        sa.Column("problem", sa.Text()),
        sa.Column("words", TSVECTOR(), nullable=False, comment="derived"),
        sa.CheckConstraint(
            "num_nonnulls(message_id, contact_id, company_id, deal_id) = 1", name="files_one_owner"
        ),
    )
    for owner, table in owners.items():
        _make_part("files", f"{owner}_id", table)
    op.create_index("files_at_idx", "files", ["at"])
    op.create_index("files_digest_idx", "files", ["digest"])
    op.create_index("files_unread_idx", "files", ["at"], postgresql_where=sa.text("text IS NULL"))
    op.create_index("files_words_idx", "files", ["words"], postgresql_using="gin")

    _create_journalled(
        "file_contents",
        sa.Column("file_id", sa.Uuid(), nullable=False),
        sa.Column("base64", sa.Text(), nullable=False),
    )
    _make_part("file_contents", "file_id", "files")

    op.create_table(
        "attachment_requests",
        sa.Column("message_id", sa.Uuid(), nullable=False),
        sa.Column("account_id", sa.Uuid(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), server_default=sa.func.now(), nullable=False),
        sa.PrimaryKeyConstraint("message_id", "account_id", name="attachment_requests_pkey"),
    )
    _make_part("attachment_requests", "message_id", "messages")
    op.create_index("attachment_requests_at_idx", "attachment_requests", ["at"])

    op.execute("""
        INSERT INTO pending_upgrades (name) SELECT 'files'
        WHERE EXISTS (SELECT FROM messages WHERE attachments IS NOT NULL)
    """)


def _create_journalled(name: str, *items: sa.schema.SchemaItem) -> None:
    op.create_table(
        name,
        sa.Column("id", sa.Uuid(), nullable=False),
        *items,
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("created_in", sa.Uuid(), nullable=False),
        sa.Column(
            "created_at", sa.DateTime(timezone=True), server_default=sa.func.now(), nullable=False
        ),
        sa.Column("stamps", JSONB(), server_default=sa.text("'{}'"), nullable=False),
        sa.PrimaryKeyConstraint("id", name=f"{name}_pkey"),
    )


def _make_part(table: str, column: str, owner: str) -> None:
    name = f"{table}_{column}"
    op.create_foreign_key(f"{name}_fkey", table, owner, [column], ["id"], ondelete="CASCADE")
    op.create_index(f"{name}_idx", table, [column])

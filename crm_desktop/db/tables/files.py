"""Files: the attachments of mail, and those that the founder attached to a record."""

from sqlalchemy import (
    BigInteger,
    CheckConstraint,
    Column,
    Index,
    PrimaryKeyConstraint,
    Text,
    Uuid,
    func,
)
from sqlalchemy import text as sql
from sqlalchemy.dialects.postgresql import TSVECTOR

from crm_desktop.db.tables.base import Instant, Key, declare, derived, journalled, part_of
from crm_desktop.db.tables.behaviour import Behaviour, Storage

# Learnt from the bytes, and written past the journal, which must not hold a file's text.
CONTENT_COLUMNS = "size", "digest", "text", "problem"

files = journalled(
    "files",
    part_of("message_id", "messages", nullable=True),
    part_of("contact_id", "contacts", nullable=True),
    part_of("company_id", "companies", nullable=True),
    part_of("deal_id", "deals", nullable=True),
    Column("name", Text, nullable=False),
    Column("at", Instant, nullable=False, index=True),  # when it was sent or attached
    Column("size", BigInteger),
    Column("digest", Key, index=True),  # SHA-256; null until the bytes have been seen
    Column("text", Text),  # null until it has been read
    Column("problem", Text),  # a `FileProblem`
    derived("words", TSVECTOR, nullable=False),
    CheckConstraint(
        "num_nonnulls(message_id, contact_id, company_id, deal_id) = 1", name="files_one_owner"
    ),
    Index("files_unread_idx", "at", postgresql_where=sql("text IS NULL")),
    Index("files_words_idx", "words", postgresql_using="gin"),
    behaviour=Behaviour(
        same_by=("name", "digest"), column_groups=(CONTENT_COLUMNS,), no_conflict=CONTENT_COLUMNS
    ),
)

# The bytes of a file on a record. The row has its file's id, by which a purge finds it in the
# journal. Base64, since the journal and the export are JSON.
file_contents = journalled(
    "file_contents",
    part_of("file_id", "files"),
    Column("base64", Text, nullable=False),
    behaviour=Behaviour(same_by=("file_id",)),
)

# The messages whose attachments each account has been asked for, so that it is asked once.
attachment_requests = declare(
    "attachment_requests",
    Storage.LOCAL,
    part_of("message_id", "messages"),
    Column("account_id", Uuid, nullable=False),
    Column("size", BigInteger, nullable=False),  # of the download
    Column("at", Instant, nullable=False, server_default=func.now(), index=True),
    PrimaryKeyConstraint("message_id", "account_id"),
)

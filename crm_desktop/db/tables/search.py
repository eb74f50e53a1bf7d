"""The search index of records. All of it is derived."""

from sqlalchemy import Column, Index, Text, Uuid, text

from crm_desktop.db.tables.base import Key, declare, flag
from crm_desktop.db.tables.behaviour import Storage
from crm_desktop.db.tables.mail import correspondents

search_entries = declare(
    "search_entries",
    Storage.DERIVED,
    Column("record_id", Uuid, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("name", Key, nullable=False, index=True),
    # Folded words, each after a space, so that '% ab%' finds the start of a word.
    Column("terms", Text, nullable=False),
    flag("archived"),
    Index(
        "search_entries_terms_idx",
        "terms",
        postgresql_using="gin",
        postgresql_ops={"terms": "gin_trgm_ops"},
    ),
)

# The words of entries, to tell which near misses of a mistyped word exist.
search_words = declare("search_words", Storage.DERIVED, Column("word", Key, primary_key=True))

# Those whom the founder writes to most lead the results when a search matches thousands.
Index("correspondents_by_sent_idx", correspondents.c.sent, postgresql_where=text("sent > 1"))

"""The search indexes: of records, of correspondents, and of meanings. All of it is derived."""

from sqlalchemy import (
    BigInteger,
    Column,
    ForeignKey,
    Identity,
    Index,
    LargeBinary,
    Table,
    Text,
    Uuid,
    literal_column,
    text,
)
from sqlalchemy.dialects.postgresql import TSVECTOR

from crm_desktop.db.tables.activities import activities
from crm_desktop.db.tables.base import Key, declare, flag
from crm_desktop.db.tables.behaviour import Behaviour, Storage
from crm_desktop.db.tables.mail import correspondents
from crm_desktop.domain.text import LETTER_VARIANTS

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

# A common word is sought among the newest activities first.
Index("activities_by_date_idx", activities.c.at)

# The words of a name and an address, folded nearly as `domain.text` folds them.
_CORRESPONDENT_WORDS = (
    "array_to_tsvector(array_remove(regexp_split_to_array((translate(regexp_replace(replace("
    "replace(normalize(lower(name), NFKD), 'ß', 'ss'), 'æ', 'ae'), "
    r"'[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]', '', 'g'), "
    f"'øłđðı{LETTER_VARIANTS[0]}', 'olddi{LETTER_VARIANTS[1]}') || ' ') || address, "
    r"'[^a-z0-9\u00c0-\u1fff\u3040-\uffff]+'), ''))"
)
CORRESPONDENT_WORDS = literal_column(_CORRESPONDENT_WORDS, TSVECTOR)
correspondents.append_constraint(
    Index("correspondents_words_idx", text(_CORRESPONDENT_WORDS), postgresql_using="gin")
)


def _embeddings(name: str, of_table: str) -> Table:
    """What the texts of a table mean. Each database builds its own in the background."""
    return declare(
        name,
        Storage.LOCAL,
        Column("id", Uuid, ForeignKey(f"{of_table}.id", ondelete="CASCADE"), primary_key=True),
        # In the order of commits, so that a copy in memory can ask for what it lacks.
        Column("position", BigInteger, Identity(), nullable=False),
        Column("encoder", Key, nullable=False),
        # The fields of `domain.similarity.Embedding`.
        Column("signs", LargeBinary, nullable=False),
        Column("vectors", LargeBinary, nullable=False),
        Column("tokens", LargeBinary, nullable=False),
        Index(f"{name}_position_idx", "position", postgresql_include=["id", "signs"]),
        behaviour=Behaviour(backed_up=False),
    )


message_embeddings = _embeddings("message_embeddings", "messages")
file_embeddings = _embeddings("file_embeddings", "files")

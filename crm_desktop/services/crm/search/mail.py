"""Finds mail by the words of its subject and text. Quoted text counts where it is not a repeat."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from uuid import UUID

from sqlalchemy import Connection, text

from crm_desktop.db.bulk import AnyRow, batches
from crm_desktop.domain.quoting import own_spans, own_text
from crm_desktop.domain.text import (
    distinct_search_words,
    excerpt,
    fold,
    search_words,
    without_variants,
)
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.search.record_index import near_misses

# Postgres refuses far longer words; these are links and encoded data, which no one searches for.
_LONGEST_WORD = 64
# Before a word that a message only quotes or forwards.
QUOTED = "~"
_MOST_QUOTED_WORDS = 30_000

_RECENT = 1500
_MATCHES_A_THREAD = 3
_SHORTEST_FORGIVEN = 5
_SHORTEST_PREFIX = 3

# The planner cannot tell a rare word from a common one well enough, and either wrong guess reads
# the whole mailbox. So: a common word is met among recent mail, and a rare one is cheap to look up.
_AMONG_RECENT = text("""
    SELECT id FROM (SELECT id, words FROM messages ORDER BY sent_at DESC LIMIT :recent) AS recent
    WHERE words @@ CAST(:query AS tsquery) LIMIT :limit
""")
_BY_INDEX = text("""
    WITH found AS MATERIALIZED (
        SELECT id, sent_at FROM messages WHERE words @@ CAST(:query AS tsquery)
    )
    SELECT id FROM found ORDER BY sent_at DESC LIMIT :limit
""")
_RECENT_WORDS = text("""
    SELECT string_agg(array_to_string(tsvector_to_array(words), ' '), ' ')
    FROM (SELECT words FROM messages ORDER BY sent_at DESC LIMIT 300) AS recent
""")
_WORDS_OF_MATCHES = text("""
    SELECT unnest(tsvector_to_array(words)) FROM unnest(CAST(:queries AS tsquery[])) AS query,
    LATERAL (SELECT words FROM messages WHERE words @@ query LIMIT 5) AS matches
""")
_SHOW = text("""
    SELECT id, thread_id, subject, coalesce(nullif(sender_name, ''), sender), sent_at, body
    FROM (
        SELECT DISTINCT ON (thread_id) * FROM messages WHERE id = ANY(CAST(:ids AS uuid[]))
        ORDER BY thread_id, sent_at DESC
    ) AS newest
    ORDER BY sent_at DESC LIMIT :limit
""")
_QUOTING = text("""
    SELECT id, thread_id, subject, coalesce(nullif(sender_name, ''), sender), sent_at, body
    FROM messages WHERE id = ANY(CAST(:ids AS uuid[])) ORDER BY sent_at
""")
_BODIES = text("SELECT body FROM messages WHERE id = ANY(CAST(:ids AS uuid[]))")


def searchable(subject: str, body: str) -> str:
    """A tsvector's text."""
    own, quoted, position = [subject], [], 0
    for start, end in own_spans(body):
        own.append(body[start:end])
        quoted.append(body[position:start])
        position = end
    found = distinct_search_words("\n".join(own))
    only_quoted = distinct_search_words("\n".join([*quoted, body[position:]])) - found
    marked = islice(_indexed(only_quoted), _MOST_QUOTED_WORDS)
    return f" {QUOTED}".join([" ".join(_indexed(found)), *marked])


def _indexed(words: set[str]) -> Iterable[str]:
    if max(map(len, words), default=0) > _LONGEST_WORD:
        return [word for word in words if len(word) <= _LONGEST_WORD]
    return words


@dataclass(frozen=True)
class MailHit:
    id: UUID
    thread_id: UUID
    subject: str
    sender: str
    at: datetime
    excerpt: str


def search_mail(store: Store, typed: str, limit: int, *, forgiving: bool = False) -> list[MailHit]:
    """The newest match of each thread, newest first. The last word may be unfinished.

    Threads that have the words only in quoted or forwarded text come after the others.
    If forgiving, and nothing matches as it was typed, the longest word may hold one typo.
    """
    terms = search_words(typed[:300])[:24]
    if not terms:
        return []
    with store.transaction() as connection:
        ids, sought = _newest(connection, tsquery(terms), limit), terms[:1]
        rows = connection.execute(_SHOW, {"ids": ids, "limit": limit}).all() if ids else []
        quoting = _quoting(connection, terms, ids, rows, limit) if len(rows) < limit else []
        longest = max(terms, key=len)
        if forgiving and not (rows or quoting) and (sought := _meant_by(connection, longest)):
            others = tsquery([term for term in terms if term != longest])
            ids = _newest(connection, " & ".join(filter(None, (_any_of(sought), others))), limit)
            rows = connection.execute(_SHOW, {"ids": ids, "limit": limit}).all()
    hits = [_hit(row, own_text(row.body), sought) for row in rows]
    return [*hits, *(_hit(row, row.body, terms) for row in quoting)][:limit]


def tsquery(terms: list[str], *, quoted_too: bool = False) -> str:
    def is_open(term: str) -> bool:
        if term == terms[-1]:
            return len(term) >= _SHORTEST_PREFIX or not term.isascii()
        return len(term) == 1 and not term.isascii()  # an ideograph is stored with the next one

    def either(term: str) -> str:
        ending = ":*" if is_open(term) else ""
        own = f"'{term}'{ending}"
        return f"({own} | '{QUOTED}{term}'{ending})" if quoted_too else own

    return " & ".join(map(either, terms))


def _quoting(
    connection: Connection,
    terms: list[str],
    found_ids: Sequence[UUID],
    found: Sequence[AnyRow],
    limit: int,
) -> list[AnyRow]:
    """The first message of each other thread to quote a passage that no match has as its own."""
    query = f"{tsquery(terms, quoted_too=True)} & !({tsquery(terms)})"
    if not (ids := _newest(connection, query, limit)):
        return []
    threads = {row.thread_id for row in found}
    bodies = connection.scalars(_BODIES, {"ids": found_ids})
    written = "\n".join(" ".join(search_words(own_text(body))) for body in bodies)
    rows = []
    for row in connection.execute(_QUOTING, {"ids": ids}):
        if row.thread_id not in threads and not _repeats(row.body, max(terms, key=len), written):
            threads.add(row.thread_id)
            rows.append(row)
    return rows[::-1]


def _repeats(body: str, term: str, written: str) -> bool:
    """Whether each line that holds the term was written in a message that is found anyway."""
    lines = (" ".join(search_words(line)) for line in body.split("\n"))
    passages = [line for line in lines if f" {term}" in f" {line}"]
    return bool(passages) and all(passage in written for passage in passages)


def _any_of(words: Iterable[str]) -> str:
    return "(" + " | ".join(f"'{word}'" for word in words) + ")"


def _newest(connection: Connection, query: str, limit: int) -> Sequence[UUID]:
    values = {"query": query, "recent": _RECENT, "limit": _MATCHES_A_THREAD * limit}
    ids = connection.scalars(_AMONG_RECENT, values).all()
    return ids if len(ids) >= limit else connection.scalars(_BY_INDEX, values).all()


def _meant_by(connection: Connection, term: str) -> list[str]:
    """The near misses of a term that some mail holds, or the common ones if there are any."""
    if len(term) < _SHORTEST_FORGIVEN or not (near := near_misses(term)):
        return []
    if common := near.intersection((connection.scalar(_RECENT_WORDS) or "").split()):
        return sorted(common)
    # The index tries all the words of a query on each match, so they go in several short ones.
    queries = [_any_of(some) for some in batches(near, 64)]
    connection.execute(text("SET LOCAL enable_seqscan = off"))
    return sorted(near.intersection(connection.scalars(_WORDS_OF_MATCHES, {"queries": queries})))


def _hit(row: AnyRow, shown: str, sought: list[str]) -> MailHit:
    folded = fold(without_variants(shown))
    message_id, thread_id, subject, sender, at, _ = row
    around = next((word for word in sought if word in folded), "")
    return MailHit(message_id, thread_id, subject, sender, at, excerpt(shown, around))

"""Finds the rows that hold every word, newest first."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import Connection, and_, func, select, text

from crm_desktop.db.bulk import AnySelect, among, batches
from crm_desktop.domain.quoting import own_text
from crm_desktop.domain.text import search_words
from crm_desktop.services.crm.privacy.conditions import Condition
from crm_desktop.services.crm.search.mail import tsquery
from crm_desktop.services.crm.search.record_index import near_misses
from crm_desktop.services.features.text_search.scope import SearchScope, has_words
from crm_desktop.services.features.text_search.sources import SOURCES, Corpus

_RECENT = 1500
_ROWS_A_GROUP = 2
_MOST_QUOTING = 60
_SHORTEST_FORGIVEN = 5

_SIZE = text("SELECT reltuples FROM pg_class WHERE oid = CAST(:table AS regclass)")
_RECENT_WORDS = text("""
    SELECT string_agg(array_to_string(tsvector_to_array(words), ' '), ' ')
    FROM (SELECT words FROM messages ORDER BY sent_at DESC LIMIT 300) AS recent
""")
_WORDS_OF_MATCHES = text("""
    SELECT unnest(tsvector_to_array(words)) FROM unnest(CAST(:queries AS tsquery[])) AS query,
    LATERAL (SELECT words FROM messages WHERE words @@ query LIMIT 5) AS matches
""")


class TextMatch(NamedTuple):
    source: Corpus
    id: UUID
    group: UUID
    at: datetime
    passage: int | None = None  # for a match by meaning alone: the closest of its passages


def first_of_each_group(matches: Iterable[TextMatch]) -> list[TextMatch]:
    firsts: dict[UUID, TextMatch] = {}
    for match in matches:
        firsts.setdefault(match.group, match)
    return list(firsts.values())


def newest_groups(
    connection: Connection, scope: SearchScope, query: str, count: int
) -> list[TextMatch]:
    """The newest match in each of at least so many groups, if there are that many."""
    asked = count * _ROWS_A_GROUP
    while True:
        rows = newest(connection, scope, query, asked)
        if len(groups := first_of_each_group(rows)) >= count or len(rows) < asked:
            return groups
        asked *= 4


def newest(connection: Connection, scope: SearchScope, query: str, limit: int) -> list[TextMatch]:
    """`query` is a tsquery, or empty for any words.

    The planner cannot tell a rare word from a common one well enough, and either wrong guess reads
    the whole table. So recent rows are tried first, which also shows how common the match is.
    """
    source = scope.source
    wanted = [*([has_words(source, query)] if query else []), *scope.filters]
    rows = select(source.id, source.group.label("group_id"), source.at.label("at"))
    rows = rows.where(*scope.dates)
    if not wanted or scope.is_joined:  # Of people, files and dates it does have statistics.
        in_order = rows.where(*wanted).order_by(source.at.desc(), source.id)
        return _checked(connection, scope, in_order, limit)
    found = _checked(connection, scope, _by_date(source, rows, wanted, _RECENT), limit)
    if len(found) == limit:
        return found
    share = len(found) / _RECENT
    if found and limit / share < share * connection.scalar(_SIZE, {"table": source.table.name}):
        found = _checked(
            connection, scope, _by_date(source, rows, wanted, 2 * limit / share), limit
        )
        if len(found) == limit:
            return found
    by_index = rows.where(*wanted).cte("matches").prefix_with("MATERIALIZED")
    in_order = select(by_index).order_by(by_index.c.at.desc(), by_index.c.id)
    return _checked(connection, scope, in_order, limit)


def _by_date(source: Corpus, rows: AnySelect, wanted: list[Condition], depth: float) -> AnySelect:
    tested = rows.add_columns(and_(*wanted).label("is_wanted"))
    recent = tested.order_by(source.at.desc(), source.id).limit(int(depth)).subquery()
    return select(*recent.c["id", "group_id", "at"]).where(recent.c.is_wanted)


def _checked(
    connection: Connection, scope: SearchScope, in_order: AnySelect, limit: int
) -> list[TextMatch]:
    if scope.checks:  # OFFSET 0 makes Postgres test rows in turn, and stop at the limit.
        rows, key = in_order.offset(0).subquery(), scope.source.id
        passes = select(key).where(key == rows.c.id, *scope.checks).offset(0).exists()
        in_order = select(rows).where(passes)
    return [TextMatch(scope.source, *row) for row in connection.execute(in_order.limit(limit))]


def only_quoting(
    connection: Connection, scope: SearchScope, terms: list[str], found: Sequence[TextMatch]
) -> list[TextMatch]:
    """The first message of each other thread to quote a passage that no match has as its own."""
    query = f"{tsquery(terms, quoted_too=True)} & !({tsquery(terms)})"
    groups = {match.group for match in found}
    quoting = [m for m in newest(connection, scope, query, _MOST_QUOTING) if m.group not in groups]
    if not quoting:
        return []
    source, originals = scope.source, newest(connection, scope, tsquery(terms), _MOST_QUOTING)
    texts = select(source.id, func.left(func.coalesce(source.text, ""), 100_000))
    ids = [match.id for match in (*quoting, *originals)]
    bodies = {row[0]: row[1] for row in connection.execute(texts.where(among(source.id, ids)))}
    written = "\n".join(" ".join(search_words(own_text(bodies.get(m.id, "")))) for m in originals)
    longest = max(terms, key=len)
    news = (m for m in quoting[::-1] if not _repeats(bodies.get(m.id, ""), longest, written))
    return first_of_each_group(news)[::-1]


def _repeats(body: str, term: str, written: str) -> bool:
    """Whether each line that holds the term was written in a message that is found anyway."""
    if not written:
        return False
    lines = (" ".join(search_words(line)) for line in body.split("\n"))
    passages = [line for line in lines if f" {term}" in f" {line}"]
    return bool(passages) and all(passage in written for passage in passages)


def with_typo(connection: Connection, terms: list[str]) -> tuple[str, list[str]]:
    """A tsquery in which the longest word is replaced by its near misses in mail, and those."""
    longest = max(terms, key=len)
    if not (meant := _meant_by(connection, longest)):
        return "", []
    others = tsquery([term for term in terms if term != longest])
    return " & ".join(filter(None, (_any_of(meant), others))), meant


def occurs_anywhere(connection: Connection, term: str) -> bool:
    query = tsquery([term], quoted_too=True)
    return any(newest(connection, SearchScope(source), query, 1) for source in SOURCES)


def _any_of(words: Iterable[str]) -> str:
    return "(" + " | ".join(f"'{word}'" for word in words) + ")"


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

"""A query's filters, as conditions on one source's rows."""

from dataclasses import dataclass
from datetime import date
from functools import cache, partial

from sqlalchemy import Connection, and_, cast, false, func, select, true
from sqlalchemy.dialects.postgresql import TSQUERY

from crm_desktop.db.tables.files import files
from crm_desktop.domain.dates import start_of
from crm_desktop.domain.periods import read_period
from crm_desktop.domain.phrase_patterns import fragment_pattern, phrase_pattern
from crm_desktop.domain.search_query import SearchFilter, SearchOperator, SearchQuery
from crm_desktop.domain.text import search_words
from crm_desktop.domain.values import BadValue, quoted
from crm_desktop.services.crm.privacy.conditions import Condition
from crm_desktop.services.crm.search.mail import QUOTED, tsquery
from crm_desktop.services.features.text_search.people import people_at, people_called
from crm_desktop.services.features.text_search.sources import Corpus

_DATES = SearchOperator.BEFORE, SearchOperator.AFTER, SearchOperator.DURING


@dataclass(frozen=True)
class SearchScope:
    """The rows of a source that a search may find."""

    source: Corpus
    dates: tuple[Condition, ...] = ()
    filters: tuple[Condition, ...] = ()
    # Costly to test and true of most rows, such as privacy: left until a row is about to be a hit.
    checks: tuple[Condition, ...] = ()
    is_joined: bool = False  # whether a filter picks rows through another table


def has_words(source: Corpus, query: str) -> Condition:
    return source.words.bool_op("@@")(cast(query, TSQUERY))


class FilterConditions:
    """Looks up each person and company once, for all sources."""

    def __init__(self, connection: Connection, query: SearchQuery, today: date) -> None:
        self._filters, self._today = query.filters, today
        self._called = cache(partial(people_called, connection))
        self._working_at = cache(partial(people_at, connection))

    def scope(self, source: Corpus, checks: tuple[Condition, ...] = ()) -> SearchScope:
        dates: list[Condition] = []
        others: list[Condition] = []
        for each in self._filters:
            condition = self._condition(source, each)
            (dates if each.operator in _DATES else others).append(
                ~func.coalesce(condition, false()) if each.negated else condition
            )
        picking = (each.operator for each in self._filters if not each.negated)
        is_joined = any(operator not in (*_DATES, SearchOperator.PHRASE) for operator in picking)
        return SearchScope(source, tuple(dates), tuple(others), checks, is_joined)

    def _condition(self, source: Corpus, given: SearchFilter) -> Condition:
        value = given.value
        match given.operator:
            case SearchOperator.BEFORE | SearchOperator.AFTER | SearchOperator.DURING:
                return self._in_time(source, given)
            case SearchOperator.FROM | SearchOperator.TO | SearchOperator.WITH:
                return source.involves(given.operator, self._called(value))
            case SearchOperator.COMPANY:
                return source.involves(SearchOperator.WITH, self._working_at(value))
            case SearchOperator.PERSON:
                return self._with_or_naming(source, value)
            case SearchOperator.PHRASE:
                return _has_phrase(source, value)
            case SearchOperator.FILENAME:
                return source.has_file(files.c.name.regexp_match(fragment_pattern(value)))
            case SearchOperator.HAS:
                if not "attachments".startswith(value.lower()):
                    raise BadValue(f"{quoted(f'has:{value}')} is no filter. Try has:attachment.")
                return source.has_file(true())

    def _in_time(self, source: Corpus, given: SearchFilter) -> Condition:
        """As in Gmail, "after" includes the day that it names, and "before" does not."""
        start, end = map(start_of, read_period(given.value, self._today))
        if given.operator is SearchOperator.BEFORE:
            return source.at < start
        since = source.at >= start
        return since if given.operator is SearchOperator.AFTER else since & (source.at < end)

    def _with_or_naming(self, source: Corpus, name: str) -> Condition:
        # A union, since Postgres would test an OR of these on every row.
        rows = select(source.id).correlate(None)
        involved = rows.where(source.involves(SearchOperator.WITH, self._called(name)))
        has_name = _has_phrase(source, name) if "@" in name else _has_all(source, name)
        return source.id.in_(involved.union_all(rows.where(has_name)))


def _has_all(source: Corpus, text: str) -> Condition:
    terms = search_words(text)
    if not "".join(terms).isascii():  # The end of a run of ideographs is stored with what follows.
        return has_words(source, tsquery(terms, quoted_too=True))
    return has_words(source, " & ".join(f"('{t[:100]}' | '{QUOTED}{t[:100]}')" for t in terms))


def _has_phrase(source: Corpus, phrase: str) -> Condition:
    conditions = [_has_all(source, phrase)]
    if len(search_words(phrase)) > 1 or not phrase.isascii():
        pattern = phrase_pattern(phrase)
        conditions.append(source.title.regexp_match(pattern) | source.text.regexp_match(pattern))
    return and_(*conditions)

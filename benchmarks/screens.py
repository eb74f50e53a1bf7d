"""What each screen asks of a large CRM, with the plain OFFSET or ILIKE query as the baseline."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from sqlalchemy import text

from benchmarks.crm import large_crm
from benchmarks.figures import Figure
from benchmarks.setting import Setting
from benchmarks.timing import median_and_worst, time_each
from crm_desktop.domain.fields import Field
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.core.store import Location, Store
from crm_desktop.services.crm.deals.board import read_board
from crm_desktop.services.crm.deals.dashboard import read_dashboard
from crm_desktop.services.crm.pipelines.pipelines import list_pipelines
from crm_desktop.services.crm.records.detail import read_record
from crm_desktop.services.crm.records.listing import (
    IdList,
    ListQuery,
    all_ids,
    first_ids,
    list_rows,
)
from crm_desktop.services.crm.records.schema import fields_of
from crm_desktop.services.crm.timeline.timeline import read_timeline
from crm_desktop.services.features.search import find_records
from crm_desktop.services.features.text_search.results import search
from crm_desktop.services.features.today.sections import read_today
from crm_desktop.services.opening import open_store
from tests.support.generators.large_crm import samples

_PAGE, _COLUMNS, _RESULTS, _TIMELINE = 50, 8, 8, 30
_DEPTHS = (0.1, 0.5, 0.99)

_PLAIN_SEARCH = """
    SELECT c.* FROM contacts AS c LEFT JOIN companies AS firm ON firm.id = c.company_id
    WHERE c.name ILIKE :like OR email ILIKE :like OR phone ILIKE :like OR title ILIKE :like
       OR firm.name ILIKE :like
    ORDER BY c.name LIMIT 8
"""
_PLAIN_MAIL_SEARCH = """
    SELECT * FROM messages WHERE subject ILIKE :like OR body ILIKE :like
    ORDER BY sent_at DESC LIMIT 5
"""


def measure(setting: Setting) -> Iterator[Figure]:
    with open_store(Location(large_crm(setting.folder, setting.scale, setting.seed))) as store:
        for screen in (_records, _overviews, _record_search, _mail_search, _lists):
            yield from screen(store)


def _lists(store: Store) -> Iterator[Figure]:
    """Every field of every kind is sorted by, in both directions."""
    first, deep, whole, plain_first, plain_deep = (list[float]() for _ in range(5))
    for kind in RecordKind:
        with store.transaction() as connection:
            fields = fields_of(connection, kind)
        queries = [ListQuery(kind, sort=f.key, descending=d) for f in fields for d in (False, True)]
        first += time_each(partial(first_page, store, fields), queries)
        for query in queries:
            start = time.perf_counter()
            ids = all_ids(store, query)
            whole.append(1000 * (time.perf_counter() - start))
            offsets = [int(depth * len(ids)) for depth in _DEPTHS]
            pages = (ids[offset : offset + _PAGE] for offset in offsets)
            deep += time_each(partial(_rows, store, kind, fields), pages)
            if query.sort in table_of(kind).c:
                plain_first += time_each(partial(_plain_page, store, query), [0], runs=1)
                plain_deep += time_each(partial(_plain_page, store, query), offsets[1:2], runs=1)
    yield from median_and_worst("list, first page", first, plain_first, 15)
    yield from median_and_worst("list, a page at any depth", deep, plain_deep, 15)
    yield from median_and_worst("list, its order and count, after the rows", whole)


def first_page(store: Store, fields: Sequence[Field], query: ListQuery) -> object:
    return _rows(store, query.kind, fields, first_ids(store, query, _PAGE))


def _rows(store: Store, kind: RecordKind, fields: Sequence[Field], ids: IdList) -> object:
    return list_rows(store, kind, ids, fields[:_COLUMNS])


def _plain_page(store: Store, query: ListQuery, offset: int) -> object:
    order = f"{query.sort} {'DESC' if query.descending else 'ASC'} NULLS LAST, id"
    page = f"WHERE archived_at IS NULL ORDER BY {order} LIMIT {_PAGE} OFFSET {offset}"
    return _plain(store, f"SELECT * FROM {query.kind} {page}")


def _record_search(store: Store) -> Iterator[Figure]:
    find = partial(find_records, store, limit=_RESULTS)
    yield from _searches(store, "search", find, _PLAIN_SEARCH, samples.record_searches(store))


def _mail_search(store: Store) -> Iterator[Figure]:
    find = partial(search, store, limit=5, by_meaning=False)
    name = "notes and mail"
    yield from _searches(store, name, find, _PLAIN_MAIL_SEARCH, samples.mail_searches(store))


def _searches(
    store: Store,
    name: str,
    find: Callable[[str], object],
    plain_query: str,
    sorts: dict[str, list[str]],
) -> Iterator[Figure]:
    every, every_plain = [], []
    for sort, texts in sorts.items():
        every += (times := time_each(find, texts))
        # A plain search can take seconds, so it is given only every third text.
        every_plain += (plain := time_each(partial(_plain, store, plain_query), texts[::3], runs=1))
        yield from median_and_worst(f"{name}, {sort}", times, plain)
    yield from median_and_worst(f"{name}, all of these", every, every_plain, 20)


def _records(store: Store) -> Iterator[Figure]:
    times = time_each(partial(open_record, store), samples.records(store))
    yield from median_and_worst("record with its timeline", times, target=8)


def open_record(store: Store, ref: Ref) -> object:
    return read_record(store, ref), read_timeline(store, ref, _TIMELINE)


def _overviews(store: Store) -> Iterator[Figure]:
    pipelines = [None, *(pipeline.id for pipeline in list_pipelines(store))]
    dashboards = time_each(partial(read_dashboard, store), pipelines)
    yield from median_and_worst("dashboard", dashboards, target=40)
    days = time_each(partial(read_today, store), (5, 25, 100))
    yield from median_and_worst("Today", days, target=30)
    yield from median_and_worst("board", time_each(partial(read_board, store), pipelines))


def _plain(store: Store, query: str, typed: str = "") -> object:
    with store.transaction() as connection:
        return connection.execute(text(query), {"like": f"%{typed}%"}).all()

"""What each screen reads."""

from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path

from benchmarks.features.feature import Feature
from benchmarks.screens import first_page, open_record
from crm_desktop.domain.filters import FilterCondition, Operator
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.store import Location, Store
from crm_desktop.services.crm.deals.board import read_board
from crm_desktop.services.crm.deals.dashboard import read_dashboard
from crm_desktop.services.crm.deals.people import deals_of
from crm_desktop.services.crm.duplicates.detect_possible import find_duplicates
from crm_desktop.services.crm.facts.receipts import (
    applied_facts,
    count_waiting,
    read_receipt,
    waiting_facts,
)
from crm_desktop.services.crm.mail.strangers import list_strangers
from crm_desktop.services.crm.records.employment import read_staff
from crm_desktop.services.crm.records.listing import ListQuery, all_ids
from crm_desktop.services.crm.records.schema import list_fields
from crm_desktop.services.crm.timeline.timeline import read_timeline
from crm_desktop.services.features.research.overview import queue_overview, queue_state
from crm_desktop.services.features.search import find_records
from crm_desktop.services.features.text_search.results import search
from crm_desktop.services.features.today.sections import read_today
from crm_desktop.services.opening import open_store
from tests.support.generators.large_crm import samples


def screens(data_dir: Path) -> Iterator[Feature]:
    with open_store(Location(data_dir)) as store:
        for some in (_lists, _records, _searches, _overviews):
            yield from some(store)


def _lists(store: Store) -> Iterator[Feature]:
    fields = list_fields(store, RecordKind.CONTACT)
    score = next(field.key for field in fields if field.label == "Score")
    people = partial(ListQuery, RecordKind.CONTACT)
    conditions = (
        FilterCondition("title", Operator.CONTAINS, "engineer"),
        FilterCondition("tags", Operator.ANY_OF, ("investor",)),
        FilterCondition("last_contact_at", Operator.IN_LAST, 30),
        FilterCondition("company_id", Operator.CONTAINS, "robotics"),
        FilterCondition(score, Operator.AT_LEAST, Decimal(90)),
    )
    for name, queries in {
        "sorted": [people(sort=key) for key in ("name", "title", "last_contact_at", "company_id")],
        "sorted by a custom field": [people(sort=field.key) for field in fields[-6:]],
        "filtered": [people(filters=(each,)) for each in conditions],
        "searched": [people(typed) for typed in ("a", "ma", "smith", "田中", "engineer")],
    }.items():
        yield Feature(f"list {name}: first page", partial(first_page, store, fields), queries)
        yield Feature(f"list {name}: order and count", partial(all_ids, store), queries)


def _records(store: Store) -> Iterator[Feature]:
    opened = partial(open_record, store)
    for kind in RecordKind:
        yield Feature(f"{kind.noun} with its timeline", opened, samples.usual(store, kind))
        yield Feature(f"{kind.noun}, the busiest", opened, [samples.hardest(store, kind)], runs=5)
    busiest, largest, _ = (samples.hardest(store, kind) for kind in RecordKind)
    yield Feature("timeline, 300 entries", partial(read_timeline, store, busiest), [300])
    yield Feature("people of the largest company", partial(read_staff, store, largest.id), [5])
    yield Feature("deals of the largest company", partial(deals_of, store, largest), [4])


def _searches(store: Store) -> Iterator[Feature]:
    for sort, texts in samples.record_searches(store).items():
        yield Feature(f"search, {sort}", partial(find_records, store, limit=8), texts)
    find = partial(search, store, limit=5, by_meaning=False)
    for sort, texts in samples.mail_searches(store).items():
        yield Feature(f"search of notes and mail, {sort}", find, texts)


def _overviews(store: Store) -> Iterator[Feature]:
    """Each with the length that its page asks for."""
    suggestions = [line.id for line in waiting_facts(store, 5)]
    yield Feature("Today", partial(read_today, store), [24])
    yield Feature("inbox", partial(waiting_facts, store), [500])
    yield Feature("inbox: its count", count_waiting, [store])
    yield Feature("inbox: a receipt", partial(read_receipt, store), suggestions)
    yield Feature("not yet contacts", partial(list_strangers, store), [500])
    yield Feature("duplicates", partial(find_duplicates, store), [200])
    yield Feature("board", read_board, [store])
    yield Feature("board, searched", partial(read_board, store, None), ["p", "renewal"])
    yield Feature("dashboard", read_dashboard, [store])
    yield Feature("agent page: queue", queue_overview, [store])
    yield Feature("agent page: applied", partial(applied_facts, store), [30])
    yield Feature("agent's status line", queue_state, [store])

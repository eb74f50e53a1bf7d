"""What the window writes."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from uuid import UUID

from benchmarks.features.feature import BULK, Feature
from crm_desktop.domain.fields import built_in
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.core.store import Location, Store
from crm_desktop.services.crm.deals.edits import move_to_stage
from crm_desktop.services.crm.duplicates.merge import merge
from crm_desktop.services.crm.facts.receipts import waiting_facts
from crm_desktop.services.crm.facts.review import accept
from crm_desktop.services.crm.pipelines.pipelines import list_pipelines
from crm_desktop.services.crm.purge.purge import purge
from crm_desktop.services.crm.records.bulk import edit_field
from crm_desktop.services.crm.records.edits import set_field
from crm_desktop.services.crm.records.listing import ListQuery, all_ids
from crm_desktop.services.features.undo import undo
from crm_desktop.services.opening import open_store
from tests.support.generators.large_crm import samples

_CONTACT = RecordKind.CONTACT
_Write = partial(Feature, runs=1)


def edits(data_dir: Path) -> Iterator[Feature]:
    with open_store(Location(data_dir)) as store:
        yield from _single(store)
        yield from _bulk(store)


def _single(store: Store) -> Iterator[Feature]:
    people, companies, deals = (samples.usual(store, kind) for kind in RecordKind)
    stage = list_pipelines(store)[0].stages[1]
    suggestions = [[line.id] for line in waiting_facts(store, 5)]
    pairs = list(zip(people[:3], people[3:6], strict=True))

    def join(pair: tuple[Ref, Ref]) -> None:
        merge(store, _CONTACT, pair[0].id, pair[1].id)

    yield _Write("edit a contact", partial(_rename, store), people)
    yield _Write("undo an edit", undo, [store] * len(people))
    yield _Write("rename a company", partial(_rename, store), companies)
    yield _Write("move a deal", lambda ref: move_to_stage(store, [ref.id], stage.id), deals)
    yield _Write("accept a suggestion", partial(accept, store), suggestions)
    yield _Write("merge two contacts", join, pairs)
    yield _Write("undo a merge", undo, [store] * len(pairs))
    yield _Write("purge a contact", partial(_purge, store), people[-3:])


def _bulk(store: Store) -> Iterator[Feature]:
    busiest, largest, _ = (samples.hardest(store, kind) for kind in RecordKind)
    everyone = list(all_ids(store, ListQuery(_CONTACT)))

    def retitle(ids: list[UUID]) -> None:
        list(edit_field(store, _CONTACT, ids, built_in(_CONTACT, "title"), "Buyer"))

    yield _Write("rename the largest company", partial(_rename, store), [largest], BULK)
    yield _Write("edit a tenth of all contacts", retitle, [everyone[::10]], BULK)
    yield _Write("undo that", undo, [store], BULK)
    yield _Write("purge the busiest contact", partial(_purge, store), [busiest], BULK)


def _rename(store: Store, ref: Ref) -> None:
    set_field(store, ref.kind, [ref.id], built_in(ref.kind, "name"), f"Renamed {ref.id.hex[-6:]}")


def _purge(store: Store, ref: Ref) -> None:
    purge(store, ref.kind, [ref.id])

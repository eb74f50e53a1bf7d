"""Gathers a batch's values for each record, and decides which may replace the stored ones."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, RowMapping, Table, select

from crm_desktop.db.bulk import among
from crm_desktop.db.tables.journal import change_sets, changes
from crm_desktop.domain.claims import LINKS, PHONE
from crm_desktop.domain.fields import BUILT_IN
from crm_desktop.domain.incoming import CustomColumn
from crm_desktop.domain.ownership import Actor, Stamp, stamp_of, stamps_as_of, stamps_for_guesses
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import excerpt
from crm_desktop.services.core.journal.change import Change, UndoStep
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.crm.facts.store_receipts import without_dismissed
from crm_desktop.services.crm.matching.entries import ImportEntry
from crm_desktop.services.crm.records.elements import LISTS, ElementList
from crm_desktop.services.features.importing.source_dates import (
    employer_change_of,
    is_confirmed,
    save_employer_changes,
    with_job,
)
from crm_desktop.services.features.importing.summary import OTHER_ROW, REMOVED, BatchSummary

_LISTS = {key for _, key in LISTS}
_ADDRESSES = {key for (_, key), elements in LISTS.items() if elements.is_key}
_LINKS = {"company_id", "introduced_by_id"}
LABELS = {field.key: field.label for fields in BUILT_IN.values() for field in fields}


def removed_rows(
    connection: Connection, table: Table, record_ids: Collection[UUID]
) -> list[dict[str, str]]:
    """The rows that a person deleted, from the journal. Undoing an import does not count."""
    query = (
        select(changes.c.old)
        .join_from(changes, change_sets)
        .where(among(changes.c.record_id, record_ids))
        .where(changes.c.action == "delete", changes.c.table_name == table.name)
        .where(change_sets.c.actor == Actor.HUMAN, ~change_sets.c.reverted)
        .where(change_sets.c.step.is_distinct_from(UndoStep.UNDO))
    )
    return list(filter(None, connection.scalars(query)))


@dataclass(slots=True)
class RecordDraft:
    id: UUID
    is_new: bool
    values: dict[str, Any] = field(default_factory=dict)
    lists: dict[str, tuple[str, ...]] = field(default_factory=dict)
    custom: dict[CustomColumn, Any] = field(default_factory=dict)
    called: str | None = None  # in other records' rows, which does not outweigh its own
    weak_name: str | None = None  # in its own row: a short form, an address, a merged record's
    guessed_company_id: UUID | None = None
    as_of: datetime | None = None  # of its first row
    ages: dict[str | CustomColumn, datetime | None] = field(default_factory=dict)  # of later rows
    is_described: bool = False  # by a row, which a mention does not do
    is_stale: bool = False  # known to be older than the record, though it has no date

    def absorb(self, entry: ImportEntry, summary: BatchSummary, now: datetime) -> None:
        """Adds a row's values. The later row wins, unless its date is older."""
        stated = {}
        for key, value in entry.values.items():
            if key in _LISTS:
                allowed = entry.addresses if key in _ADDRESSES else value
                self._add_elements(summary, key, allowed)
            elif key == "name" and (entry.is_mention or entry.is_name_weak):
                self.called = self.called or value
                self.weak_name = self.weak_name if entry.is_mention else value
            elif key not in _LINKS and not entry.is_mention:
                stated[key] = value
        for _ in entry.withheld:
            summary.leave_out(self.id, LABELS["email"], REMOVED)
        is_guess = entry.company and entry.company.is_doubtful and not self.is_new
        if entry.company_id and not entry.is_mention and not is_guess:
            stated["company_id"] = entry.company_id
        self.guessed_company_id = self.guessed_company_id or entry.guessed_company_id
        if entry.is_mention:
            return
        as_of = entry.record.as_of and min(entry.record.as_of, now)  # or nothing could be newer
        if self.is_described:
            self._take(summary, self.values, stated, as_of)
            self._take(summary, self.custom, entry.record.custom, as_of)
        else:
            self.values, self.custom, self.as_of = stated, dict(entry.record.custom), as_of
        self.is_described = True

    @property
    def former_addresses(self) -> tuple[str, ...]:
        return tuple(self.values.get("former_emails", ()))

    @property
    def addresses(self) -> tuple[str, ...]:
        return self.lists.get("email", ()) + self.former_addresses

    def age_of(self, key: str | CustomColumn) -> datetime | None:
        return self.ages.get(key, self.as_of)

    def is_outdated(self, key: str | CustomColumn, row: RowMapping, column: str) -> bool:
        """Whether a newer file has set the column that holds this key."""
        if self.is_stale:
            return row[column] is not None
        as_of = self.age_of(key)
        return bool(as_of) and stamp_of(row, column).is_newer_than(as_of)

    def stamps(self, now: datetime, *guessed: str) -> dict[str, dict[str, str]]:
        """The stamps for a new record."""
        stamps = new_stamps(self.as_of, *guessed)
        for key, age in self.ages.items():
            if isinstance(key, str) and age != self.as_of:
                stamps = stamps | {key: Stamp(Actor.IMPORT, now, age).to_json()}
        return stamps

    def _add_elements(self, summary: BatchSummary, key: str, values: tuple[str, ...]) -> None:
        held = self.lists.get(key, ())
        more = tuple(value for value in values if value not in held) if held else values
        self.lists[key] = held + more
        if more and self.is_new and self.is_described:
            summary.changed.add(self.id)

    def _take(
        self,
        summary: BatchSummary,
        held: dict[Any, Any],
        stated: dict[Any, Any],
        as_of: datetime | None,
    ) -> None:
        for key, value in stated.items():
            age = self.age_of(key)
            is_older = key in held and age and as_of and as_of < age
            if key in held and held[key] != value and key != "created_at":
                label = key.label if isinstance(key, CustomColumn) else LABELS.get(key, key)
                summary.leave_out(self.id, label, OTHER_ROW)
            if not is_older:
                if self.is_new and held.get(key) != value:
                    summary.changed.add(self.id)
                held[key], self.ages[key] = value, as_of

    def first(self, key: str) -> str | None:
        return next(iter(self.lists.get(key, ())), None)


@lru_cache(maxsize=1 << 8)  # many rows have the same stamps
def new_stamps(as_of: datetime | None, *guessed: str) -> dict[str, dict[str, str]]:
    return stamps_for_guesses(*guessed) | (stamps_as_of(as_of) if as_of else {})


def drafts_of(
    entries: Iterable[ImportEntry], summary: BatchSummary, now: datetime
) -> list[RecordDraft]:
    drafts: dict[UUID, RecordDraft] = {}
    for entry in entries:
        if entry.id:
            if entry.id not in drafts:
                drafts[entry.id] = RecordDraft(entry.id, entry.is_new)
            drafts[entry.id].absorb(entry, summary, now)
    return list(drafts.values())


def may_overwrite(
    summary: BatchSummary,
    record: Mapping[Any, Any],
    label: str,
    row: RowMapping,
    key: str,
    value: Any,
) -> bool:
    """Whether a file's value may replace the stored one. Notes the outcome in the summary."""
    if value == row[key]:
        return True
    if stamp_of(row, key).yields_to(Actor.IMPORT):
        summary.note_update(record["id"], label)
        return True
    summary.differing.add(record["id"])
    if isinstance(value, UUID):
        summary.kept.append(f"{record['name']}: {label} stays as you set it")
    else:
        held = "empty" if row[key] is None else _shown(row[key])
        summary.kept.append(f"{record['name']}: {label} stays {held}, not {_shown(value)}")
    return False


def needs_write(row: RowMapping, key: str, value: Any) -> bool:
    """Whether the value differs, or no person or file has stated it yet."""
    return value != row[key] or not stamp_of(row, key).by_person


def update_columns(
    change: Change,
    summary: BatchSummary,
    table: Table,
    rows: Iterable[tuple[RowMapping, RecordDraft]],
) -> None:
    writes, moves, older = [], [], {}
    for row, draft in rows:
        stated = _stated(table, row, draft)
        if (created_at := stated.pop("created_at", None)) and created_at < row["created_at"]:
            older[row["id"]] = {"created_at": created_at}
        old = with_job(row, stated, {key for key in stated if draft.is_outdated(key, row, key)})
        for key in (key for key in old if stated[key] != row[key]):
            summary.note_outdated(row["id"], LABELS.get(key, key))
        if draft.weak_name not in (None, stated.get("name", row["name"])):
            summary.leave_out(row["id"], LABELS["name"], "the record has a fuller or later one")
        if draft.values.get("private") is False and row["private"]:
            summary.leave_out(row["id"], LABELS["private"], "no file makes a record public")
        for key, value in stated.items():
            as_of = draft.age_of(key)
            if key not in old and _takes(summary, row, key, value, as_of):
                writes.append((row, key, value, Stamp(change.actor, change.at, as_of)))
        moves.append(employer_change_of(row, stated.get("company_id"), draft.age_of("company_id")))
    change.overwrite(table, writes)
    change.update(table, older)
    save_employer_changes(change, moves)


def _stated(table: Table, row: RowMapping, draft: RecordDraft) -> dict[str, Any]:
    stated = {key: value for key, value in draft.values.items() if key in table.c}
    if draft.called and not stamp_of(row, "name").by_person:
        stated.setdefault("name", draft.called)
    if stated.get("private") is False or row["private"]:
        stated.pop("private", None)  # No file makes public what is private.
    return stated


def _takes(
    summary: BatchSummary, row: RowMapping, key: str, value: Any, as_of: datetime | None
) -> bool:
    if value == row[key] and not (as_of or row["stamps"]) and row["origin"] == Actor.IMPORT:
        return False  # most values of a file that is imported again
    may_stand = may_overwrite(summary, row, LABELS.get(key, key), row, key, value)
    return may_stand and (needs_write(row, key, value) or is_confirmed(row, key, as_of))


def held_rows(
    change: Change, kind: RecordKind, drafts: Sequence[RecordDraft]
) -> list[tuple[RowMapping, RecordDraft]]:
    known = {draft.id: draft for draft in drafts if not draft.is_new}
    return [(row, known[row["id"]]) for row in change.rows(table_of(kind), known)] if known else []


def rely_on_arrivals(change: Change, table: Table, rows: Collection[RowMapping]) -> None:
    """Marks synced rows as needed here, so that another laptop's undo of its import keeps them."""
    makers = {row["created_in"] for row in rows}
    query = select(change_sets.c.id).where(among(change_sets.c.id, makers), change_sets.c.arrived)
    arrived = set(change.connection.scalars(query)) if makers else set()
    change.rely_on(table, [row["id"] for row in rows if row["created_in"] in arrived])


def add_elements(
    change: Change, summary: BatchSummary, kind: RecordKind, drafts: Sequence[RecordDraft]
) -> None:
    for key in {key for draft in drafts for key in draft.lists}:
        elements = LISTS[kind, key]
        fresh = [d for d in drafts if d.is_new and key in d.lists]
        rows = [row for draft in fresh for row in _rows(elements, draft)]
        change.create(elements.table, elements.with_free_ids(change.connection, rows))
        stated = [(d.id, v) for d in drafts if not d.is_new for v in d.lists.get(key, ())]
        if more := _not_yet_stated(change.connection, elements, stated):
            _add_to_known(change, summary, elements, more)


def _rows(elements: ElementList, draft: RecordDraft) -> Iterable[dict[str, Any]]:
    if len(values := draft.lists[elements.field]) == 1:
        return (elements.row(draft.id, values[0]),)
    held: dict[UUID, str] = {}
    rows: list[dict[str, Any]] = []
    for value in values:
        row = elements.row_beside(held, draft.id, value, len(rows))
        if row["id"] not in held:
            held[row["id"]] = value
            rows.append(row)
    return rows


def _not_yet_stated(
    connection: Connection, elements: ElementList, stated: list[tuple[UUID, str]]
) -> list[tuple[UUID, str]]:
    """Leaves out what an earlier file put there in the same words, which is mostly all."""
    if not stated:
        return []
    table, owner = elements.table, elements.table.c[elements.owner_column]
    query = select(owner, table.c.value).where(
        among(owner, {record_id for record_id, _ in stated}),
        table.c.origin == Actor.IMPORT,
        elements.is_current,
        ~table.c.stamps.has_key("value"),
    )
    held = set(map(tuple, connection.execute(query).all()))
    return [each for each in stated if each not in held]


def _add_to_known(
    change: Change, summary: BatchSummary, elements: ElementList, more: list[tuple[UUID, str]]
) -> None:
    label = LABELS[elements.field]
    if elements.kind is RecordKind.CONTACT and elements.field in (PHONE, LINKS):
        allowed = without_dismissed(change.connection, elements.field, more)
        for record_id, _ in set(more).difference(allowed):
            summary.leave_out(record_id, label, REMOVED)
        more = allowed
    record_ids = {record_id for record_id, _ in more}
    rows = elements.rows_of(change.connection, record_ids)
    held = {(row[elements.owner_column], elements.key(row["value"])): row for row in rows}
    removed = {
        (UUID(row[elements.owner_column]), elements.key(row["value"]))
        for row in removed_rows(change.connection, elements.table, record_ids)
    }
    wanted = []
    for record_id, value in more:
        row = held.get(identity := (record_id, elements.key(value)))
        if not (row := row if row and elements.is_same(row["value"], value) else None):
            if identity in removed:
                summary.leave_out(record_id, label, REMOVED)
                continue
            summary.note_update(record_id, label)
        elif row.get("former"):
            summary.leave_out(record_id, label, "it is a former address")
            continue
        if not row or not stamp_of(row, "value").by_person:
            wanted.append((record_id, value))
    if wanted:
        elements.add(change, wanted)


def _shown(value: object) -> str:
    return f"“{excerpt(str(value), length=60)}”"

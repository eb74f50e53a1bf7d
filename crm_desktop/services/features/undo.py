"""Undo and redo of what a person did on this device.

A step is a group of change sets. Its place in the history is where it began, or was last redone,
so an edit that is made while an import runs comes after the import.
"""

from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, delete, exists, select, update

from crm_desktop import CrmError
from crm_desktop.db.bulk import AnySelect
from crm_desktop.db.locks import MAIL_AND_WRITE
from crm_desktop.db.tables.accounts import accounts
from crm_desktop.db.tables.journal import change_sets
from crm_desktop.db.tables.mail import imports
from crm_desktop.db.tables.people import address_rules
from crm_desktop.domain.duplicates.name_matching import (
    NameSimilarity,
    compare_company_names,
    names_differ,
)
from crm_desktop.domain.ownership import Actor
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.journal.change import Change, UndoStep
from crm_desktop.services.core.journal.undone_rows import discard_kept_rows
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.duplicates.merge import merge_records
from crm_desktop.services.crm.privacy.conditions import AddressRuleKind
from crm_desktop.services.crm.reversal.revert import RestoredDuplicate, Reversal

_sets = change_sets.c


class UndoTarget(NamedTuple):
    """A step to undo, or an undo to take back."""

    group_id: UUID
    label: str
    is_import: bool
    reverts: UUID | None
    seq: int


@dataclass(frozen=True)
class UndoState:
    """The labels of what undo and redo would act on."""

    undo: str | None
    redo: str | None


def undo_state(store: Store) -> UndoState:
    with store.transaction() as connection:
        targets = [find(connection, store.device_id, None) for find in (_undoable, _redoable)]
    return UndoState(*(target.label if target else None for target in targets))


def next_to_undo(store: Store, group_id: UUID | None = None) -> UndoTarget:
    with store.transaction() as connection:
        if target := _undoable(connection, store.device_id, group_id):
            return target
    gone = "That was undone already, or its record was purged."
    raise CrmError(gone if group_id else "There is nothing to undo.")


def next_to_redo(store: Store, group_id: UUID | None = None) -> UndoTarget:
    with store.transaction() as connection:
        if target := _redoable(connection, store.device_id, group_id):
            return target
    gone = "That was redone already, or a later change has taken its place."
    raise CrmError(gone if group_id else "There is nothing to redo.")


def undo(store: Store, group_id: UUID | None = None) -> str:
    """Takes back the last change or import, or the given one. Returns its label."""
    with writing(store, "", step=UndoStep.UNDO, locks=MAIL_AND_WRITE) as change:
        target = next_to_undo(store.within(change.connection), group_id)
        change.keeps_deleted = target.is_import
        is_last = target == _undoable(change.connection, store.device_id, None)
        _revert(change, target)
        if not (is_last or target.is_import or change.alters_values):
            raise CrmError(f"“{target.label}” cannot be undone: a later change has replaced it.")
        if target.is_import:
            # An unfinished import may have passed over messages that have now gone.
            change.connection.execute(delete(imports))
    return change.label


def redo(store: Store, group_id: UUID | None = None) -> str:
    """Brings back what was last undone, or what the given undo took back. Returns its label."""
    with writing(store, "", step=UndoStep.REDO, locks=MAIL_AND_WRITE) as change:
        target = next_to_redo(store.within(change.connection), group_id)
        reversal = _revert(change, target)
        _mark(change.connection, target.reverts, reverted=False)
        if target.is_import and target.reverts:
            _merge_duplicates(change, reversal, target.reverts)
            discard_kept_rows(change.connection, _sets.group_id == target.group_id)
    return change.label


def is_overtaken() -> ColumnElement[bool]:
    """Whether an undo can no longer be redone, as a condition on its change set.

    An undone import outlasts later edits, but not another import, nor a new keep-out rule, which
    never screened its mail.
    """
    later, rule = change_sets.alias("later"), address_rules.c
    is_unscreened = exists().where(
        rule.rule == AddressRuleKind.KEEP_OUT, rule.created_at > _sets.at
    )
    is_followed = exists().where(
        later.c.step == UndoStep.DO,
        ~later.c.reverted,
        later.c.seq > _sets.seq,
        later.c.device_id == _sets.device_id,
        _begins_step(later.c.group_id, later.c.seq),
        (later.c.actor != Actor.HUMAN) | ~_is_import(_sets.reverts),
    )
    # Mail has the same ids everywhere, but another laptop's tables would be doubled.
    is_imported_elsewhere = exists().where(
        later.c.arrived,
        ~later.c.reverted,
        later.c.actor == Actor.IMPORT,
        later.c.seq > _sets.seq,
        later.c.group_id.not_in(select(accounts.c.id)),
    )
    return (
        is_followed
        | (_is_import(_sets.reverts) & is_unscreened)
        | (_is_import(_sets.reverts, (Actor.IMPORT,)) & is_imported_elsewhere)
    )


def _revert(change: Change, target: UndoTarget) -> Reversal:
    change.label, change.reverts = target.label, target.group_id
    change.tables.add(change_sets.name)
    undid_import = target.is_import and target.reverts is not None
    reversal = Reversal(change, target.group_id, undid_import=undid_import)
    reversal.run()
    _mark(change.connection, target.group_id, reverted=True)
    return reversal


def _merge_duplicates(change: Change, reversal: Reversal, import_id: UUID) -> None:
    """Merges the duplicates that a redo made, in the import's step, so that an undo splits them."""
    merging = change.follow_up(Actor.IMPORT, change.label)
    merging.group_id = import_id
    for returned_id, twin in reversal.twins.items():
        names = [row["name"] for row in change.rows(table_of(twin.kind), [twin.id, returned_id])]
        if len(names) == 2 and not _differ(twin, *names):
            merge_records(merging, twin.kind, twin.id, returned_id)
    merging.close()


def _differ(twin: RestoredDuplicate, one: str, other: str) -> bool:
    if twin.kind is RecordKind.CONTACT:
        return names_differ(one, other, twin.key)
    return compare_company_names(one, other) is NameSimilarity.DIFFERENT


def _mark(connection: Connection, group_id: UUID | None, *, reverted: bool) -> None:
    in_group = _sets.group_id == group_id
    connection.execute(update(change_sets).where(in_group).values(reverted=reverted))


def _undoable(connection: Connection, device_id: UUID, group_id: UUID | None) -> UndoTarget | None:
    steps = _unreverted(device_id, UndoStep.DO, _sets.group_id).where(
        _begins_step(_sets.group_id, _sets.seq)
    )
    if group_id:
        return _latest(connection, steps.where(_sets.group_id == group_id))
    if (last := _latest(connection, steps)) is None:
        return None
    redone, undone = change_sets.alias("redone"), change_sets.alias("undone")
    redone_since = (
        steps.join(undone, undone.c.reverts == _sets.group_id)
        .join(redone, redone.c.reverts == undone.c.group_id)
        .where(redone.c.step == UndoStep.REDO, ~redone.c.reverted, redone.c.seq > last.seq)
        .order_by(redone.c.seq.desc())
    )
    return _latest(connection, redone_since) or last


def _redoable(connection: Connection, device_id: UUID, undo_id: UUID | None) -> UndoTarget | None:
    undos = _unreverted(device_id, UndoStep.UNDO, _sets.reverts).where(~is_overtaken())
    return _latest(connection, undos.where(_sets.group_id == undo_id) if undo_id else undos)


def _unreverted(device_id: UUID, step: UndoStep, original: ColumnElement[UUID]) -> AnySelect:
    columns = _sets.group_id, _sets.label, _is_import(original), _sets.reverts, _sets.seq
    return select(*columns).where(_sets.step == step, ~_sets.reverted, _sets.device_id == device_id)


def _latest(connection: Connection, query: AnySelect) -> UndoTarget | None:
    row = connection.execute(query.order_by(_sets.seq.desc()).limit(1)).first()
    return UndoTarget(*row) if row else None


def _begins_step(group_id: ColumnElement[UUID], seq: ColumnElement[int]) -> ColumnElement[bool]:
    part = change_sets.alias()
    earlier = part.c.group_id == group_id, part.c.step == UndoStep.DO, part.c.seq < seq
    return ~exists().where(*earlier).correlate_except(part)


def _is_import(
    group_id: ColumnElement[UUID], by: tuple[Actor, ...] = (Actor.MAIL, Actor.IMPORT)
) -> ColumnElement[bool]:
    part = change_sets.alias()
    imported = part.c.group_id == group_id, part.c.step == UndoStep.DO, part.c.actor.in_(by)
    return exists().where(*imported).correlate_except(part)

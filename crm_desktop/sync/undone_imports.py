"""Finishes the undoing of an import once every laptop that made it has undone its own.

Each undo left the rows that the other's import still held, so neither took them out.
"""

from uuid import UUID

from sqlalchemy import ColumnElement, delete, exists, func, select, tuple_, update

from crm_desktop.db.bulk import AnySelect, among
from crm_desktop.db.tables.journal import change_sets, changes, undone_rows
from crm_desktop.domain.ownership import Actor
from crm_desktop.services.core.journal.change import Change, Step
from crm_desktop.services.crm.reversal.revert import Reversal
from crm_desktop.services.features.undo import is_overtaken
from crm_desktop.sync.changes import Side

_sets = change_sets.c


def finish_undone_imports(change: Change, theirs: Side) -> None:
    """For after a merge. The rows go with this laptop's undo, so that its redo returns them."""
    connection, undone = change.connection, change_sets.alias("undone")
    undoes_import = exists().where(
        undone.c.group_id == _sets.reverts, undone.c.actor.in_([Actor.IMPORT, Actor.MAIL])
    )
    if not connection.scalar(select(exists().where(among(_sets.id, theirs.sets), undoes_import))):
        return
    redoable = select(change_sets).where(
        _sets.step == Step.UNDO,
        _sets.device_id == change.device_id,
        ~_sets.reverted,
        undoes_import,
        ~is_overtaken(),
    )
    removed = {row_id for ids in theirs.unimported.values() for row_id in ids}
    reverted = connection.scalars(select(_sets.reverts).where(among(_sets.id, theirs.sets)))
    their_imports = among(_sets.group_id, set(filter(None, reverted)))
    for undo in connection.execute(redoable.order_by(_sets.seq.desc())).all():
        imported = _sets.group_id == undo.reverts
        made_again = _rows((_sets.seq > undo.seq) & ~_sets.reverted, "create")
        if not connection.scalar(_rows(imported, "create").intersect(made_again).limit(1)):
            rest = change.follow_up(Actor.HUMAN, undo.label)
            rest.group_id, rest.reverts, rest.keeps_deleted = undo.group_id, undo.reverts, True
            _remove_rest(rest, undo.reverts, undo.id)
        kept = select(undone_rows.c.row_id).where(undone_rows.c.undo_id == undo.id)
        shared = _rows(imported, "create", "rely").intersect(_rows(their_imports, "create", "rely"))
        if removed.difference(connection.scalars(kept)) and connection.scalar(shared.limit(1)):
            # Only the laptop that took those rows out can bring them back.
            connection.execute(update(change_sets).where(_sets.id == undo.id).values(step=None))


def _remove_rest(rest: Change, import_id: UUID, undo_id: UUID) -> None:
    Reversal(rest, import_id).run()
    if rest.alters_values:  # An empty undo would have the laptops answer each other for ever.
        rest.close()
        kept = undone_rows.c
        now = select(kept.table_name, kept.row_id).where(kept.undo_id == rest.id).correlate(None)
        stale = kept.undo_id == undo_id, tuple_(kept.table_name, kept.row_id).in_(now)
        rest.connection.execute(delete(undone_rows).where(*stale))
        rest.connection.execute(
            update(undone_rows).where(kept.undo_id == rest.id).values(undo_id=undo_id)
        )


def _rows(by: ColumnElement[bool], *actions: str) -> AnySelect:
    named = select(func.unnest(changes.c.row_ids)).join_from(changes, change_sets)
    return named.where(by, changes.c.action.in_(actions))

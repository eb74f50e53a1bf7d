"""What an import made, and mail that came after it would have made too."""

from collections.abc import Collection, Sequence
from datetime import datetime
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, Table, func, select, union

from crm_desktop.db.bulk import AnySelect, among
from crm_desktop.db.tables.journal import change_sets, changes
from crm_desktop.db.tables.mail import message_parties, messages, own_addresses
from crm_desktop.db.tables.records import contact_emails, contacts
from crm_desktop.services.crm.mail.rows import Role


def needed_by_later_mail(
    connection: Connection,
    table: Table,
    ids: Sequence[UUID],
    change_set_ids: Collection[UUID],
    began_at: datetime,
) -> Sequence[UUID]:
    """The rows of an import that its undo keeps, since later mail would have made them too."""
    added_later = select(messages.c.id).where(
        messages.c.created_at > began_at, ~among(messages.c.created_in, change_set_ids)
    )
    later = added_later.union_all(_relied_on_by_others(change_set_ids))
    if table is own_addresses:
        return ids if connection.scalar(later.limit(1)) else []
    if table is not contacts:
        return []
    written_to = (
        select(contact_emails.c.contact_id)
        .join(message_parties, message_parties.c.address == contact_emails.c.value)
        .where(among(contact_emails.c.contact_id, ids), message_parties.c.role == Role.WRITTEN_TO)
        .where(message_parties.c.message_id.in_(later))
    )
    return connection.scalars(written_to.distinct()).all()


def messages_to_remove(connection: Connection, change_set_ids: Collection[UUID]) -> Sequence[UUID]:
    """The messages to delete: those that no other standing import holds."""
    ours = among(change_sets.c.id, change_set_ids)
    orphaned = (
        select(messages.c.id)
        .join(change_sets, change_sets.c.id == messages.c.created_in)
        .where(change_sets.c.reverted, messages.c.id.in_(_journalled("rely", ours)))
    )
    held = union(_journalled("create", ours), orphaned).subquery()
    return connection.scalars(select(held).except_(_relied_on_by_others(change_set_ids))).all()


def _relied_on_by_others(change_set_ids: Collection[UUID]) -> AnySelect:
    return _journalled("rely", ~change_sets.c.reverted & ~among(change_sets.c.id, change_set_ids))


def _journalled(action: str, by: ColumnElement[bool]) -> AnySelect:
    return (
        select(func.unnest(changes.c.row_ids))
        .join_from(changes, change_sets)
        .where(by, changes.c.action == action, changes.c.table_name == messages.name)
        .correlate(None)
    )

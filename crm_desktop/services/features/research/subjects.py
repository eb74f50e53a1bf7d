"""Loads the subject of a run: the contact or company that its claims are about."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from sqlalchemy import Connection, select, text

from crm_desktop.db.tables.records import contacts
from crm_desktop.domain.gate import Subject
from crm_desktop.domain.records import Link, RecordKind
from crm_desktop.services.core.record_types import links_to
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.research.read_scope import ReadScope

_SUBJECTS = text("""
    SELECT true, id, name, ARRAY(SELECT value FROM contact_emails WHERE contact_id = contacts.id)
    FROM contacts WHERE id = ANY(:ids)
    UNION ALL
    SELECT false, id, name, ARRAY(
        SELECT value FROM company_domains WHERE company_id = companies.id ORDER BY position
    )
    FROM companies WHERE id = ANY(:ids)
""")


@dataclass(frozen=True)
class ObservedActivity:
    """An activity as a run was shown it. A brief may cite it; a fact may not."""

    id: UUID
    kind: str
    at: datetime
    subject: str
    text: str
    state: str = ""


def subjects(connection: Connection, ids: Collection[UUID]) -> dict[UUID, Subject]:
    """The subjects for those ids that are contacts or companies."""
    return {
        key: Subject(key, name, frozenset(values))
        if is_contact
        else Subject(key, name, frozenset(), RecordKind.COMPANY, (name,), tuple(values))
        for is_contact, key, name, values in connection.execute(_SUBJECTS, {"ids": list(ids)})
    }


def company_of(connection: Connection, contact_id: UUID, read_scope: ReadScope) -> Subject | None:
    company_id = contacts.c.company_id
    in_scope = read_scope.record(RecordKind.COMPANY, company_id)
    found = connection.scalar(select(company_id).where(contacts.c.id == contact_id, in_scope))
    return subjects(connection, [found]).get(found) if found else None


def read_links(store: Store, ids: Collection[UUID]) -> dict[UUID, Link]:
    with store.transaction() as connection:
        return links_to(connection, ids)


def read_subject(store: Store, record_id: UUID) -> Subject | None:
    with store.transaction() as connection:
        return subjects(connection, [record_id]).get(record_id)


def read_company(store: Store, contact_id: UUID, read_scope: ReadScope) -> Subject | None:
    with store.transaction() as connection:
        return company_of(connection, contact_id, read_scope)

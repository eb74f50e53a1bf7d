"""Lists job changes, and moves a contact to their new company."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from sqlalchemy import Connection, TextClause, bindparam, exists, select

from crm_desktop import CrmError
from crm_desktop.db.bulk import AnySelect
from crm_desktop.db.tables.agent import job_changes
from crm_desktop.db.tables.records import companies, contacts
from crm_desktop.domain.employers import employer_key
from crm_desktop.domain.fields import built_in
from crm_desktop.domain.records import Link, RecordKind, Ref
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.queue import NEWS_SPAN
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.records.edits import write_field
from crm_desktop.services.crm.records.employers import companies_by_name

_job, _later = job_changes.c, job_changes.alias().c
_MOST_RECENT = 100
_IS_LATEST = ~exists().where(_later.contact_id == _job.contact_id, _later.at > _job.at)
_NEWEST = (
    select(*_job["id", "fact_id", "at", "employer", "previous", "contact_id"])
    .add_columns(*contacts.c["name", "email"], companies.c.name_key, _IS_LATEST.label("latest"))
    .join_from(job_changes, contacts)
    .outerjoin(companies)
    .order_by(_job.at.desc(), _job.id)
    .limit(bindparam("limit"))
)
_OF_RECORD = {
    RecordKind.CONTACT: _NEWEST.where(contacts.c.id == bindparam("id")),
    RecordKind.COMPANY: _NEWEST.where(contacts.c.company_id == bindparam("id")),
}


@dataclass(frozen=True)
class JobChange:
    id: UUID
    fact_id: UUID
    at: datetime
    employer: str
    previous: str
    contact: Link
    address: str | None
    can_move: bool  # they are still filed under another company

    @property
    def sentence(self) -> str:
        return f"Moved from {self.previous} to {self.employer}"


def _read(connection: Connection, query: AnySelect, **values: object) -> list[JobChange]:
    return [
        JobChange(
            *(row.id, row.fact_id, row.at, row.employer, row.previous),
            Link(Ref(RecordKind.CONTACT, row.contact_id), row.name),
            row.email,
            row.latest and row.name_key != employer_key(row.employer),
        )
        for row in connection.execute(query, values)
    ]


def job_changes_of(connection: Connection, ref: Ref, limit: int) -> list[JobChange]:
    """Of a contact, or of a company's people."""
    query = _OF_RECORD.get(ref.kind)
    return [] if query is None else _read(connection, query, id=ref.id, limit=limit)


def recent_job_changes(connection: Connection, now: datetime, also: TextClause) -> list[JobChange]:
    is_news = _job.at > now - NEWS_SPAN, _IS_LATEST, contacts.c.archived_at.is_(None)
    return _read(connection, _NEWEST.where(*is_news, also), limit=_MOST_RECENT)


def move_to_new_company(store: Store, job_change_id: UUID) -> str:
    """The company is made if need be, and the one that they leave becomes a past one."""
    with writing(store, "") as change:
        found = _read(change.connection, _NEWEST.where(_job.id == job_change_id), limit=1)
        if not found:
            raise CrmError("That job change has been withdrawn.")
        (job,), kind = found, RecordKind.CONTACT
        change.label = f"Move {job.contact.name} to {job.employer}"
        company_id = companies_by_name(change, [(job.employer, job.address)])[job.employer]
        write_field(change, kind, [job.contact.ref.id], built_in(kind, "company_id"), company_id)
    return change.label

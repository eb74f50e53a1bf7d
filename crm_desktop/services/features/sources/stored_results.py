"""Stores what web sources give beside facts: photos, logos and work histories."""

from base64 import b64decode, b64encode
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import Connection, select

from crm_desktop.db.tables.behaviour import row_id, with_id
from crm_desktop.db.tables.facts import photos, work_histories
from crm_desktop.db.tables.records import contacts
from crm_desktop.domain.records import Ref
from crm_desktop.domain.web_pages import WebPage
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.core.store import Store


class Photo(NamedTuple):
    png: bytes
    source: str  # the site that it came from


def read_photo(store: Store, ref: Ref) -> Photo | None:
    with store.transaction() as connection:
        row = connection.execute(select(photos).where(photos.c.id == _id(ref))).first()
    return Photo(b64decode(row.png), row.source) if row and row.png else None


def wants_photo(connection: Connection, ref: Ref) -> bool:
    """False if the record has a photo, or a person has removed one."""
    return connection.scalar(select(photos.c.id).where(photos.c.id == _id(ref))) is None


def store_photo(change: Change, ref: Ref, photo: Photo) -> None:
    if wants_photo(change.connection, ref) and change.rows(table_of(ref.kind), [ref.id]):
        row = {"id": _id(ref), ref.kind.id_column: ref.id, "source": photo.source}
        change.create(photos, [row | {"png": b64encode(photo.png).decode()}])


def remove_photo(store: Store, ref: Ref) -> str:
    with writing(store, "Remove the picture") as change:
        change.update(photos, {_id(ref): {"png": None}})
    return change.label


def _id(ref: Ref) -> UUID:
    return row_id(photos, {ref.kind.id_column: ref.id})


class WorkHistory(NamedTuple):
    jobs: list[str]  # the present ones first
    url: str
    at: datetime


def store_work_history(change: Change, contact_id: UUID, profile: WebPage) -> None:
    jobs = [*profile.stated("job"), *profile.stated("past_job")]
    if jobs and change.rows(contacts, [contact_id]):
        row = with_id(work_histories, {"contact_id": contact_id})
        change.put(
            work_histories, [row | {"jobs": "\n".join(jobs), "url": profile.url, "at": profile.at}]
        )


def read_work_history(store: Store, contact_id: UUID) -> WorkHistory | None:
    """Only while that profile is on the record, so that clearing a wrong one takes its jobs too."""
    query = select(work_histories).join(contacts, contacts.c.id == work_histories.c.contact_id)
    theirs = query.where(
        contacts.c.id == contact_id, contacts.c.linkedin_url == work_histories.c.url
    )
    with store.transaction() as connection:
        row = connection.execute(theirs).first()
    return WorkHistory(row.jobs.split("\n"), row.url, row.at) if row else None


def needs_photo(store: Store, ref: Ref) -> bool:
    with store.transaction() as connection:
        return wants_photo(connection, ref)

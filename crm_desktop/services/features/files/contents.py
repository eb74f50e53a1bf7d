"""A file's bytes as this computer has them, and the upkeep of the cache."""

from base64 import b64decode
from collections.abc import Iterator
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import Connection, func, select

from crm_desktop.db.bulk import among, batches
from crm_desktop.db.locks import AdvisoryLock
from crm_desktop.db.tables.deals import deals
from crm_desktop.db.tables.files import file_contents, files
from crm_desktop.db.tables.records import companies, contacts
from crm_desktop.services.core.device_settings import device_setting, set_device_setting
from crm_desktop.services.core.file_cache import CAP_SETTING, FileCache, cache_cap
from crm_desktop.services.core.store import Store

_READER_PROBLEM = "file reader problem"


class CacheStatus(NamedTuple):
    used: int  # bytes
    cap: int
    files: int
    unread: int
    attached: int  # bytes of the files on records
    problem: str  # why no file can be read, if that is so


class AttachedFile(NamedTuple):
    record: str  # its name
    name: str
    content: bytes


def cache_of(store: Store) -> FileCache:
    return FileCache(store.location.data_dir)


def local_content(store: Store, file_id: UUID, *, is_use: bool = False) -> bytes | None:
    query = select(files.c.digest, file_contents.c.base64).outerjoin_from(files, file_contents)
    with store.transaction() as connection:
        row = connection.execute(query.where(files.c.id == file_id)).first()
    if row and row.base64 is not None:
        return b64decode(row.base64)
    return cache_of(store).read(row.digest, is_use=is_use) if row and row.digest else None


def attached_files(connection: Connection) -> Iterator[AttachedFile]:
    """Every file on a record, one in memory at a time."""
    record = func.coalesce(contacts.c.name, companies.c.name, deals.c.name, "")
    owners = files.join(file_contents)
    for table, column in ((contacts, "contact_id"), (companies, "company_id"), (deals, "deal_id")):
        owners = owners.outerjoin(table, table.c.id == files.c[column])
    query = select(file_contents.c.id, record, files.c.name).select_from(owners)
    for key, owner, name in connection.execute(query.order_by(files.c.at, files.c.id)).all():
        stored = select(file_contents.c.base64).where(file_contents.c.id == key)
        yield AttachedFile(owner, name, b64decode(connection.scalars(stored).one()))


def cache_status(store: Store) -> CacheStatus:
    query = select(
        func.count(),
        func.count().filter(files.c.text.is_(None), files.c.digest.is_not(None)),
        func.coalesce(func.sum(files.c.size).filter(files.c.message_id.is_(None)), 0),
    )
    with store.transaction() as connection:
        cap, counts = cache_cap(connection), connection.execute(query).one()
        problem = device_setting(connection, _READER_PROBLEM, "")
    total, unread, attached = map(int, counts)
    return CacheStatus(cache_of(store).size(), cap, total, unread, attached, problem)


def note_reader_problem(store: Store, problem: str | None) -> None:
    with store.transaction() as connection:
        if device_setting(connection, _READER_PROBLEM) != problem:
            set_device_setting(connection, _READER_PROBLEM, problem)


def set_cache_cap(store: Store, cap: int) -> None:
    with store.transaction() as connection:
        set_device_setting(connection, CAP_SETTING, cap)
        cache_of(store).trim(cap)


def sweep_cache(store: Store) -> None:
    """Erases the bytes that no file has any more, and puts those already read under the cap."""
    cache = cache_of(store)
    if not cache.digests():
        return
    with store.transaction(AdvisoryLock.MAIL) as connection:
        for digests in batches(cache.digests()):
            query = select(files.c.digest, func.bool_and(files.c.text.is_not(None)))
            query = query.where(among(files.c.digest, digests)).group_by(files.c.digest)
            is_read = {row[0]: row[1] for row in connection.execute(query)}
            cache.remove([each for each in digests if each not in is_read])
            cache.mark_read([each for each in is_read if is_read[each]])
        cache.trim(cache_cap(connection))

"""Gives each attachment of stored mail its row in `files`, and takes in its bytes.

A row follows from its message's list of names, so every database makes its own, outside the
journal. Only what is learnt from the bytes is news to other devices.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, delete, select, text

from crm_desktop.db.bulk import among, batches, copy_dicts, patch_rows
from crm_desktop.db.tables.files import CONTENT_COLUMNS, files
from crm_desktop.db.tables.mail import messages
from crm_desktop.db.tables.search import file_embeddings
from crm_desktop.domain.files import Attachment, FileProblem, format_of, is_decoration
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.ownership import Actor
from crm_desktop.domain.search_query import file_name_words
from crm_desktop.services.core.file_cache import FileCache, cache_cap, digest_of
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.crm.search.mail import searchable

_UPGRADE_BATCH = 2000
_MAX_WORD_BYTES = 500_000  # A tsvector holds a megabyte, with its own overhead.


def file_words(name: str, content: str = "") -> str:
    words = searchable(file_name_words(name), content)
    if len(encoded := words.encode()) <= _MAX_WORD_BYTES:
        return words
    return f"{file_words(name)} {encoded[:_MAX_WORD_BYTES].rpartition(b' ')[0].decode()}"


def unread_file(name: str) -> dict[str, Any]:
    """The columns that follow from a file's name."""
    return {
        "name": name,
        "text": None if format_of(name).has_text else "",
        "words": file_words(name),
    }


def list_attachments(change: Change, message_ids: Iterable[UUID]) -> None:
    """Makes the files of these messages agree with their lists of names."""
    connection = change.connection
    for ids in batches(message_ids):
        query = select(
            *messages.c["id", "sent_at", "attachments", "created_in", "created_at"]
        ).where(among(messages.c.id, ids), messages.c.attachments.is_not(None))
        wanted = {
            file_id: (mail, name)
            for mail in connection.execute(query)
            for file_id, name in zip(_ids(mail.id, mail.attachments), mail.attachments, strict=True)
            if not is_decoration(name)
        }
        held_query = select(*files.c["id", "at"]).where(among(files.c.message_id, ids))
        held = {row.id: row.at for row in connection.execute(held_query)}
        change.delete(files, held.keys() - wanted.keys(), restorable=False)
        new = [
            {"id": file_id, "message_id": mail.id, "at": mail.sent_at, **unread_file(name)}
            | {
                "origin": Actor.AGENT.value,
                "created_in": mail.created_in,
                "created_at": mail.created_at,
            }
            for file_id, (mail, name) in wanted.items()
            if file_id not in held
        ]
        copy_dicts(connection, files, new)
        redated = {
            file_id: {"at": mail.sent_at}
            for file_id, (mail, _) in wanted.items()
            if held.get(file_id, mail.sent_at) != mail.sent_at
        }
        patch_rows(connection, files, redated)
        if new or redated:
            change.tables.add(files.name)


def list_earlier_attachments(change: Change, reached: UUID | None) -> UUID | None:
    """The upgrade step for mail that was stored before there were files."""
    query = select(messages.c.id).where(messages.c.attachments.is_not(None))
    if reached:
        query = query.where(messages.c.id > reached)
    ids = change.connection.scalars(query.order_by(messages.c.id).limit(_UPGRADE_BATCH)).all()
    list_attachments(change, ids)
    return ids[-1] if ids else None


def store_attachments(
    change: Change, cache: FileCache, by_message: Mapping[UUID, Sequence[Attachment]]
) -> None:
    """Caches the bytes of listed files. The mail lock keeps a purge's sweep from overtaking it."""
    offered = {i: each for key, some in by_message.items() for i, each in by_id(key, some).items()}
    if not offered:
        return
    lacks_text = files.c.text.is_(None).label("is_unread")
    query = select(*files.c["id", "name", "at", "digest", "problem"], lacks_text)
    patches: dict[UUID, dict[str, Any]] = {}
    for row in change.connection.execute(query.where(among(files.c.id, offered))):
        content = offered[row.id].content
        if content is None and not (row.digest or row.problem):
            patches[row.id] = {"text": "", "problem": FileProblem.TOO_LARGE}
        if not content or row.digest not in (None, digest := digest_of(content)):
            continue
        is_unread = row.is_unread
        if not row.digest:
            is_unread = format_of(row.name).has_text
            known = {"size": len(content), "digest": digest, "problem": None}
            patches[row.id] = known | {"text": None if is_unread else ""}
        cache.add(digest, content, row.at.timestamp(), is_unread=is_unread)
    update_files(change, patches)
    change.tables.add(files.name)  # Bytes that are back may let a file be read.
    cache.trim(cache_cap(change.connection))


def by_id(message_id: UUID, attachments: Collection[Attachment]) -> dict[UUID, Attachment]:
    return dict(
        zip(_ids(message_id, (each.name for each in attachments)), attachments, strict=True)
    )


def update_files(change: Change, patches: Mapping[UUID, Mapping[str, Any]]) -> None:
    """Writes past the journal, and names the rows for sync."""
    if patches:
        patch_rows(change.connection, files, patches)
        change.connection.execute(
            delete(file_embeddings).where(among(file_embeddings.c.id, patches))
        )
        change.mention(files, patches)
        change.tables.add(files.name)


def known_only_to(connection: Connection, one: str, other: str) -> dict[UUID, dict[str, Any]]:
    """What one copy of each file has learnt and the other has not. Both are relations in SQL."""
    names = ", ".join(f"one.{name}" for name in (*CONTENT_COLUMNS, "words"))
    query = text(f"""
        SELECT id, {names} FROM {one} AS one JOIN {other} AS other USING (id)
        WHERE one.digest IS NOT NULL AND other.digest IS NULL
           OR one.digest = other.digest AND one.text IS NOT NULL AND other.text IS NULL
    """)
    return {row["id"]: dict(row) for row in connection.execute(query).mappings()}


def _ids(message_id: UUID, names: Iterable[str]) -> Iterator[UUID]:
    """By name and not by place, since two copies of a message may list different pictures."""
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        yield derived_id(files.name, message_id, name, seen[name])

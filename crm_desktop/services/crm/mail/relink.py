"""Repairs the links between mail and people when messages go, or the founder's addresses change."""

import re
from collections.abc import Collection, Iterable
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, Text, cast, select, text

from crm_desktop.db.bulk import among, batches, copy_rows
from crm_desktop.db.tables.facts import evidence
from crm_desktop.db.tables.mail import message_parties, messages, own_addresses
from crm_desktop.db.tables.records import contacts
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.own_addresses import own_addresses_in
from crm_desktop.services.core.queue import queue_new_mail
from crm_desktop.services.crm.mail.contacts_from_mail import (
    CorrespondentUpdate,
    recount_correspondents,
)
from crm_desktop.services.crm.mail.readings import read_again, read_again_after_removal
from crm_desktop.services.crm.mail.rows import MessageRow, PartyRow, envelope_of, parties_of
from crm_desktop.services.crm.mail.threads import join_threads
from crm_desktop.services.crm.records.elements import EMAILS

_ENVELOPE = select(
    *messages.c["id", "sent_at", "sender", "sender_name", "recipients", "auto_reply"]
)
_UNLINK = text("""
    DELETE FROM message_parties AS party USING (
        SELECT id, sent_at, sender AS address FROM messages WHERE id = ANY(CAST(:ids AS uuid[]))
        UNION ALL
        SELECT id, sent_at, address #>> '{}'
        FROM messages, jsonb_path_query(recipients, 'strict $[*][*][0]') AS address
        WHERE id = ANY(CAST(:ids AS uuid[]))
    ) AS link
    WHERE (party.address, party.sent_at, party.message_id) = (link.address, link.sent_at, link.id)
    RETURNING party.address
""")


def remove_messages(change: Change, message_ids: Iterable[UUID]) -> None:
    """Deletes messages. Pass all at once: the recount reads each address's remaining mail."""
    connection = change.connection
    addresses: set[str] = set()
    threads: set[UUID] = set()
    for ids in batches(message_ids):
        threads.update(
            connection.scalars(select(messages.c.thread_id).where(among(messages.c.id, ids)))
        )
        addresses |= _unlink(connection, ids)
        cited = select(evidence.c.contact_id).where(among(evidence.c.message_id, ids))
        # Only the newest evidence is kept, so older mail must be read again for what it proves.
        queue_new_mail(connection, set(connection.scalars(cited)))
        change.delete(messages, ids, restorable=False)
    if addresses:
        read_again_after_removal(change, threads, addresses)
        _recount(change, addresses)


def rethread(connection: Connection, restored: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Puts the messages that a redo restores into the threads of mail that came meanwhile."""
    blank = MessageRow._make([None] * len(MessageRow._fields))
    links = [
        blank._replace(
            thread_id=row["thread_id"].hex,
            subthread_id=row["subthread_id"] and row["subthread_id"].hex,
        )
        for row in restored
    ]
    joined = zip(restored, join_threads(connection, links), strict=True)
    return [row | {"thread_id": link.thread_id} for row, link in joined]


def relink_addresses(
    change: Change, changed: Collection[str], restored: Collection[UUID] = ()
) -> dict[str, CorrespondentUpdate]:
    """Reads stored mail anew, now that these addresses are, or no longer are, the founder's.

    Restored messages have no links yet, and are read too.
    """
    if not (changed or restored):
        return {}
    connection = change.connection
    own = own_addresses_in(connection)
    # The device that changes the founder's addresses has the mail read again for all of them.
    is_changed_here = any(
        change.row_counts(each)[own_addresses.name] for each in ("create", "delete")
    )
    everyone = messages.c.sender + cast(messages.c.recipients, Text)
    with_any_tag = (re.escape(address).replace("@", r"(\+[^@]*)?@") for address in changed)
    affected = select(messages.c.id).where(everyone.regexp_match("|".join(with_any_tag)))
    addresses: set[str] = set()
    for ids in batches({*restored, *(connection.scalars(affected) if changed else ())}):
        addresses |= _unlink(connection, ids)
        if is_changed_here:
            read_again(change, ids)
        rows = connection.execute(_ENVELOPE.where(among(messages.c.id, ids)))
        parties = [party for row in rows for party in parties_of(row.id.hex, envelope_of(row), own)]
        copy_rows(connection, message_parties, PartyRow._fields, parties)
        addresses.update(party.address for party in parties)
    return _recount(change, addresses)


def _unlink(connection: Connection, ids: list[UUID]) -> set[str]:
    return set(connection.scalars(_UNLINK, {"ids": ids}))


def _recount(change: Change, addresses: set[str]) -> dict[str, CorrespondentUpdate]:
    change.touched[contacts].update(EMAILS.holder_ids(change.connection, addresses))
    change.tables.update((contacts.name, messages.name))
    return recount_correspondents(change.connection, addresses)

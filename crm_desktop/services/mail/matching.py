"""Finds the stored copies of incoming messages, and gives the others their ids.

The first message with a sender and Message-ID has the id derived from those. Any other with the
same two has an id that differs in its last digits, so one walk of the primary key finds them all.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from sqlalchemy import Connection, text

from crm_desktop.db.bulk import AnyRow, array_text
from crm_desktop.db.engine import to_json
from crm_desktop.domain.ids import derived_hex
from crm_desktop.services.mail.comparing import has_guessed_date, is_same_message, repaired
from crm_desktop.services.mail.rows import MessageRow, PreparedMail, named_id

_SHARED_DIGITS = 24
_COLUMNS = ", ".join(
    {"words": "''", "recipients": "CAST(recipients AS text)"}.get(name, name)
    for name in MessageRow._fields
)
_SAME_PREFIX = """
    FROM unnest(CAST(:prefixes AS text[])) AS prefix, LATERAL (
        SELECT {} FROM messages
        WHERE id BETWEEN CAST(prefix || '00000000' AS uuid) AND CAST(prefix || 'ffffffff' AS uuid)
        OFFSET 0  -- so that each is looked up
    ) AS found
"""
_WITH_PREFIXES = text(f"SELECT found.* {_SAME_PREFIX.format(_COLUMNS)}")
_SHARED_PREFIXES = text(
    f"SELECT prefix {_SAME_PREFIX.format('id')} GROUP BY prefix HAVING count(*) > 1"
)
_WITHOUT_MESSAGE_ID = text(f"""
    SELECT {_COLUMNS} FROM messages
    WHERE message_id = '' AND sender = ANY(CAST(:senders AS text[])) AND (
        sent_at = ANY(CAST(:dates AS timestamptz[]))
        OR (sent_at = 'epoch' OR sent_at <> date_trunc('second', sent_at))
           AND subject = ANY(CAST(:subjects AS text[]))
    )
""")
_BY_ID = text(f"SELECT {_COLUMNS} FROM messages WHERE id = ANY(CAST(:ids AS uuid[]))")


@dataclass
class Matches:
    new: list[PreparedMail] = field(default_factory=list)
    # The rest are by the id of the stored message. `words` is filled in only where it changes.
    known: dict[str, MessageRow] = field(default_factory=dict)
    repairs: dict[str, MessageRow] = field(default_factory=dict)


def match_messages(connection: Connection, batch: Sequence[PreparedMail]) -> Matches:
    stored, matches = _Candidates(connection, batch), Matches()
    # In an order of their own, so that it does not matter which a file has first.
    for mail in sorted(batch, key=lambda mail: (mail.message.sent_at, len(mail.message.body))):
        if (copy := stored.copy_of(mail)) is None:
            matches.new.append(stored.add(mail))
            continue
        matches.known.setdefault(copy.id, copy)
        current = matches.repairs.get(copy.id, copy)
        if (better := repaired(current, mail.message, mail.hints)) != current:
            matches.repairs[copy.id] = better
    return matches


def stored_copies(connection: Connection, batch: Sequence[PreparedMail]) -> list[MessageRow | None]:
    stored = _Candidates(connection, batch)
    return [stored.copy_of(mail) for mail in batch]


def stored_rows(connection: Connection, ids: Iterable[UUID]) -> list[MessageRow]:
    """Without their words."""
    return list(map(_message_row, connection.execute(_BY_ID, {"ids": array_text(ids)})))


def repeats_among(connection: Connection, ids: Iterable[UUID]) -> Iterator[MessageRow]:
    """Second copies of these messages. Every device takes the same one for the first."""
    prefixes = array_text({each.hex[:_SHARED_DIGITS] for each in ids})
    shared = connection.scalars(_SHARED_PREFIXES, {"prefixes": prefixes}).all()
    for rows in _by_prefix(connection, shared).values():
        kept: list[MessageRow] = []
        first_id = named_id(rows[0].message_id, rows[0].sender)
        for row in sorted(rows, key=lambda row: (row.id != first_id, row.id)):
            if _first_copy(kept, PreparedMail(row, [])):
                yield row
            else:
                kept.append(row)


class _Candidates:
    """The stored messages that a batch's might be copies of, and then the batch's own."""

    def __init__(self, connection: Connection, batch: Sequence[PreparedMail]) -> None:
        self._by_prefix = _by_prefix(connection, {p for mail in batch for p in _prefixes(mail)})
        # With no Message-ID, an id depends on how the date, subject and text were read.
        self._unnamed: defaultdict[tuple[str, datetime | str], list[MessageRow]] = defaultdict(list)
        if unnamed := [mail for mail in batch if not mail.message.message_id]:
            values = {
                "senders": array_text({sender for mail in unnamed for sender in _senders(mail)}),
                "dates": array_text({str(at) for mail in unnamed for at in _dates(mail)}),
                "subjects": array_text({mail.message.subject for mail in unnamed}),
            }
            for row in map(_message_row, connection.execute(_WITHOUT_MESSAGE_ID, values)):
                key = row.subject if has_guessed_date(row) else row.sent_at
                self._unnamed[row.sender, key].append(row)

    def copy_of(self, mail: PreparedMail) -> MessageRow | None:
        rows = [row for prefix in _prefixes(mail) for row in self._by_prefix.get(prefix, ())]
        if not mail.message.message_id:
            keys: list[datetime | str] = [*_dates(mail), mail.message.subject]
            for sender in _senders(mail):
                rows += [row for key in keys for row in self._unnamed.get((sender, key), ())]
        return _first_copy(rows, mail) if rows else None

    def add(self, mail: PreparedMail) -> PreparedMail:
        """Returns it under the id that it is to have."""
        row = mail.message
        prefix = row.id[:_SHARED_DIGITS]
        others = self._by_prefix[prefix]
        if others:
            taken = {other.id for other in others}
            content = row.sent_at.timestamp(), row.subject, row.recipients, row.body
            row = row._replace(id=prefix + derived_hex(*content)[_SHARED_DIGITS:])
            while row.id in taken:
                row = row._replace(id=prefix + derived_hex(row.id)[_SHARED_DIGITS:])
            parties = [party._replace(message_id=row.id) for party in mail.parties]
            mail = mail._replace(message=row, parties=parties)
        others.append(row)
        return mail


def _first_copy(rows: Sequence[MessageRow], mail: PreparedMail) -> MessageRow | None:
    """Of several that could be it, the one that is most like it."""
    new = mail.message
    copies = [row for row in rows if is_same_message(row, new, mail.hints)]
    return max(
        copies,
        key=lambda row: (row.sent_at == new.sent_at, row.body == new.body),
        default=None,
    )


def _by_prefix(
    connection: Connection, prefixes: Iterable[str]
) -> defaultdict[str, list[MessageRow]]:
    found = defaultdict(list)
    for each in connection.execute(_WITH_PREFIXES, {"prefixes": array_text(prefixes)}):
        row = _message_row(each)
        found[row.id[:_SHARED_DIGITS]].append(row)
    return found


def _prefixes(mail: PreparedMail) -> list[str]:
    row = mail.message
    ids = [row.id]
    if row.message_id and (mail.hints.other_senders or not row.sender.isascii()):
        ids += (named_id(row.message_id, sender) for sender in mail.hints.other_senders)
        ids.append(derived_hex("message", row.message_id, row.sender))  # before punycode was read
    return [each[:_SHARED_DIGITS] for each in ids]


def _senders(mail: PreparedMail) -> set[str]:
    return {mail.message.sender, *mail.hints.other_senders}


def _dates(mail: PreparedMail) -> tuple[datetime, ...]:
    return mail.message.sent_at, *mail.hints.other_dates


def _message_row(stored: AnyRow) -> MessageRow:
    row = MessageRow._make(value.hex if isinstance(value, UUID) else value for value in stored)
    return row._replace(recipients=to_json(json.loads(row.recipients)))

"""Stores an account's mail and meetings as an import does, and says which mail to download."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date, datetime
from uuid import UUID

from sqlalchemy import Connection, exists, func, select

from crm_desktop.db.bulk import among
from crm_desktop.db.locks import AdvisoryLock, hold_until_commit
from crm_desktop.db.tables.activities import activities
from crm_desktop.db.tables.importing import activity_sources
from crm_desktop.domain.activities import ActivityKind
from crm_desktop.domain.incoming import IncomingActivity
from crm_desktop.services.core.file_cache import FileCache
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.activities.guests import create_contacts_from_guests_since
from crm_desktop.services.crm.mail.duplicate_messages import may_lack_text, stored_copies
from crm_desktop.services.crm.mail.rows import MessageRow, PreparedMail
from crm_desktop.services.crm.mail.screening import screen_mail
from crm_desktop.services.crm.mail.storing import add_messages
from crm_desktop.services.features.accounts.account import FetchCounts
from crm_desktop.services.features.accounts.fetch_lock import FetchSuperseded
from crm_desktop.services.features.accounts.known_signatures import (
    MOST_MESSAGES,
    skip_known_signatures,
)
from crm_desktop.services.features.importing.meetings import (
    meeting_id,
    series_id,
    store_meetings,
    uid_of,
)

Meetings = Sequence[IncomingActivity]


def worth_downloading(store: Store, heads: Sequence[PreparedMail]) -> set[str]:
    """The ids of those that are not kept out, and not stored or stored without their text."""
    with store.transaction() as connection:
        copies = _copies_of(connection, heads)
    return {head.message.id for head, copy in copies if copy is None or may_lack_text(copy)}


def store_mail(
    change: Change, whole: Sequence[PreparedMail], heads: Sequence[PreparedMail], cache: FileCache
) -> FetchCounts:
    """`heads` were not worth downloading. They are counted, and noted as this account's too."""
    if any(copy is None for _, copy in _copies_of(change.connection, heads)):
        raise FetchSuperseded("Mail that was passed over is now wanted.")
    added, skipped = add_messages(change, [*whole, *heads], cache)
    if 0 < added <= MOST_MESSAGES:
        skip_known_signatures(change)
    known = len(whole) + len(heads) - added - skipped.total()
    return FetchCounts(added=added, known=known, skipped=dict(skipped))


def _copies_of(
    connection: Connection, heads: Sequence[PreparedMail]
) -> list[tuple[PreparedMail, MessageRow | None]]:
    if not heads:
        return []
    admitted = screen_mail(connection, heads)[0]
    return list(zip(admitted, stored_copies(connection, admitted), strict=True))


def store_series(
    change: Change, meetings: Meetings, whole: Collection[str], since: date | None
) -> FetchCounts:
    """Stores meetings. `whole` names the UIDs whose other occurrences are dropped."""
    if not (meetings or whole):
        return FetchCounts()
    hold_until_commit(change.connection, AdvisoryLock.WRITE)
    before = _stamps(change, meetings)
    # A stored meeting is kept up to date even if it is before the start date.
    wanted = [m for m in meetings if _id(m) in before or not (since and _day(m) < since)]
    stored = store_meetings(change, _as_latest(change, wanted), whole)
    after = _stamps(change, meetings)
    updated = sum(after.get(row_id) != stamps for row_id, stamps in before.items())
    skipped = stored.skipped + Counter({"before the start date": len(meetings) - len(wanted)})
    return FetchCounts(
        stored.added, updated + stored.dropped, stored.known - updated, dict(skipped)
    )


def has_meeting_begun(store: Store, since: datetime) -> bool:
    is_meeting = activities.c.kind == ActivityKind.MEETING
    with store.transaction() as connection:
        begun = exists().where(is_meeting, activities.c.at.between(since, func.now()))
        return bool(connection.scalar(select(begun)))


def add_contacts_from_begun_meetings(change: Change, since: datetime) -> FetchCounts:
    """Makes contacts of the guests of meetings that have begun since then."""
    hold_until_commit(change.connection, AdvisoryLock.WRITE)
    create_contacts_from_guests_since(change, since)
    return FetchCounts()


def _as_latest(change: Change, meetings: Meetings) -> Meetings:
    """Raises revisions to the stored ones: a live calendar is never older than a file."""
    source = activity_sources.c
    series = {uid: series_id(uid) for uid in set(map(uid_of, meetings))}
    highest = func.max(func.greatest(source.revision, source.series_revision))
    query = select(source.series, highest).where(among(source.series, series.values()))
    held = {row[0]: row[1] for row in change.connection.execute(query.group_by(source.series))}
    return [replace(m, revision=max(m.revision, held.get(series[uid_of(m)], 0))) for m in meetings]


def _stamps(change: Change, meetings: Meetings) -> dict[UUID, object]:
    query = select(*activities.c["id", "stamps"]).where(among(activities.c.id, map(_id, meetings)))
    return {row.id: row.stamps for row in change.connection.execute(query)}


def _id(meeting: IncomingActivity) -> UUID:
    return meeting_id(meeting.source_id or "")


def _day(meeting: IncomingActivity) -> date:
    assert meeting.at
    return meeting.at.date()

"""What the agent found in conversations, as rows of Today. Only recent findings are news."""

from collections.abc import Iterator

from sqlalchemy import Connection, select, union

from crm_desktop.db.tables.activities import snoozes
from crm_desktop.db.tables.findings import commitments
from crm_desktop.db.tables.mail import messages
from crm_desktop.db.tables.records import contacts
from crm_desktop.domain.dates import start_of
from crm_desktop.services.crm.findings.introductions import receipts_where
from crm_desktop.services.crm.findings.promises import WEEK, Promise, is_late, open_promises
from crm_desktop.services.crm.findings.stored import COMMITMENTS, INTRODUCTIONS, FindingStatus
from crm_desktop.services.features.today.follow_ups import RECENT
from crm_desktop.services.features.today.rows import (
    LocalDay,
    TodayItem,
    TodaySection,
    TodayTopic,
    is_awake,
)

_promise = COMMITMENTS.c


def promises(connection: Connection, day: LocalDay, topic: TodayTopic, limit: int) -> TodaySection:
    """The founder's from when they are made; a contact's only once they are late."""
    since = day.today - RECENT
    current = union(
        select(commitments.c.id).where(commitments.c.due_on.between(since, day.today + WEEK)),
        select(commitments.c.id)
        .join(messages, messages.c.id == commitments.c.message_id)
        .where(messages.c.sent_at >= start_of(since)),
        select(snoozes.c.subject_id).where(snoozes.c.topic == topic.value, snoozes.c.until > since),
    )
    whose = (
        _promise.by_founder
        if topic is TodayTopic.YOU_PROMISED
        else ~_promise.by_founder & is_late(day.today) & _promise.contact_id.is_not(None)
    )
    found = open_promises(
        connection,
        day.today,
        limit,
        _promise.id.in_(current),
        whose,
        contacts.c.archived_at.is_(None),
        is_awake(topic, _promise.id, _promise.sent_at, day),
    )
    return TodaySection(tuple(_promise_item(topic, each) for each in found.first), found.total)


def _promise_item(topic: TodayTopic, promise: Promise) -> TodayItem:
    who = f"{'To' if promise.by_founder else 'From'} {promise.other_side}"
    detail = " · ".join(filter(None, (who, promise.subject)))
    quote = f"“{promise.quote}”"
    return TodayItem(
        topic, promise.id, promise.sent_at, quote, detail, promise.contact, promise=promise
    )


def suggested_introductions(connection: Connection, day: LocalDay) -> Iterator[TodayItem]:
    topic, found = TodayTopic.INTRODUCTION, INTRODUCTIONS.c
    for each in receipts_where(
        connection,
        found.sent_at > day.now - RECENT,
        found.status == FindingStatus.SUGGESTED.value,
        is_awake(topic, found.id, found.sent_at, day),
    ):
        title = f"Did {each.introducer.name} introduce {each.person.name}?"
        yield TodayItem(
            topic, each.id, each.sent_at, title, each.quote, each.person, introduction=each
        )

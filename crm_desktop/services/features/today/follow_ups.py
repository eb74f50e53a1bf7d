"""Follow-ups on Today: mail that awaits an answer, and deals and people that have gone quiet."""

from collections.abc import Collection, Iterable
from datetime import timedelta
from functools import lru_cache

from sqlalchemy import Connection, text

from crm_desktop.db.bulk import AnyRow
from crm_desktop.domain.addresses import company_domain, is_among, is_no_reply
from crm_desktop.domain.expects_reply import asks_something, deserves_an_answer
from crm_desktop.domain.mail import without_reply_prefix
from crm_desktop.domain.records import Link, RecordKind, Ref
from crm_desktop.services.crm.connections.losing_touch import newly_quiet
from crm_desktop.services.crm.mail.rows import MOST_PERSONAL_RECIPIENTS, PartyRole
from crm_desktop.services.crm.timeline.entries import DAWN
from crm_desktop.services.features.today.rows import (
    LocalDay,
    TodayItem,
    TodaySection,
    TodayTopic,
    not_snoozed,
)

QUIET_DAYS = 14
_LOSING_TOUCH_REST = 90  # days
_LATELY = timedelta(days=7)  # Among many deals, enough fell quiet in this time to fill the page.

# Open tasks and coming meetings are placed in the future: a deal with a next step is not quiet.
# Only touches after :floor are read, so `at` may be too early for a deal that has had none.
_DEALS = text(f"""
    WITH open AS MATERIALIZED (
        SELECT id, stage_since, company_id FROM deals
        WHERE archived_at IS NULL AND stage_since < :before AND stage_id = ANY(ARRAY(
            SELECT s.id FROM stages AS s JOIN pipelines AS p ON p.id = pipeline_id
            WHERE outcome = 'open' AND p.archived_at IS NULL
        ))
    ), snoozed AS (
        SELECT subject_id AS id FROM snoozes
        WHERE topic = '{TodayTopic.QUIET_DEAL}' AND (until IS NULL OR until > :today)
    ), in_touch AS (
        SELECT id, last_contact_at FROM contacts
        WHERE archived_at IS NULL AND last_contact_at > :floor
        UNION ALL
        SELECT id, last_contact_at FROM contacts WHERE archived_at IS NOT NULL
    ), touches (id, at) AS (
        SELECT deal_id, last_contact_at FROM deal_people JOIN in_touch ON in_touch.id = contact_id
        UNION ALL
        SELECT deal_id, place FROM activity_links WHERE deal_id IS NOT NULL AND place > :floor
        UNION ALL
        SELECT deal_id, (SELECT max(sent_at) FROM messages WHERE thread_id = chosen.thread_id)
        FROM deal_threads AS chosen WHERE attached
        UNION ALL  -- With no one on it, a deal is as quiet as its company.
        SELECT id, (SELECT last_contact_at FROM companies WHERE id = company_id) FROM open
        WHERE NOT EXISTS (SELECT FROM deal_people WHERE deal_id = open.id)
          AND NOT EXISTS (SELECT FROM deal_threads WHERE deal_id = open.id AND attached)
        UNION ALL  -- A touch of any age may have ended a snooze.
        SELECT id, greatest((SELECT max(place) FROM activity_links WHERE deal_id = snoozed.id), (
            SELECT max(last_contact_at) FROM deal_people JOIN contacts AS c ON c.id = contact_id
            WHERE deal_id = snoozed.id
        )) FROM snoozed
    ), quiet AS MATERIALIZED (
        SELECT * FROM (
            SELECT id, greatest(stage_since, at) AS at FROM open
            LEFT JOIN (SELECT id, max(at) AS at FROM touches GROUP BY id) AS last USING (id)
        ) AS d
        WHERE at < :before AND {not_snoozed(TodayTopic.QUIET_DEAL, "d.id", "d.at")}
    )
    SELECT id, name, at, (SELECT count(*) FROM quiet) AS total,
           (SELECT name FROM stages WHERE id = stage_id) AS stage,
           (SELECT name FROM companies WHERE id = deals.company_id) AS company, ARRAY(
               SELECT email FROM deal_people JOIN contacts AS c ON c.id = contact_id
               WHERE deal_id = deals.id AND email IS NOT NULL AND archived_at IS NULL
               ORDER BY last_contact_at DESC NULLS LAST LIMIT 1
           ) AS addresses
    FROM (SELECT * FROM quiet ORDER BY at DESC, id LIMIT :limit) AS page JOIN deals USING (id)
    ORDER BY at DESC, id
""")
_PEOPLE = text(f"""
    SELECT id, name, title, email, days, at, count(*) OVER () AS total FROM (
        SELECT id, name, title, email, keep_in_touch_days AS days,
               coalesce(last_contact_at, created_at) AS at
        FROM contacts WHERE keep_in_touch_days IS NOT NULL AND archived_at IS NULL
    ) AS c
    WHERE at + days * interval '1 day' < :end
      AND {not_snoozed(TodayTopic.KEEP_IN_TOUCH, "c.id", "c.at")}
    ORDER BY at + days * interval '1 day' DESC, id LIMIT :limit
""")

RECENT = timedelta(days=30)
PATIENCE = timedelta(days=3)
MOST_PEOPLE = 1000  # for each section, so that a mailing crowds out no one who is waiting

# For each recent contact, the message that is their last contact. So any later mail, call or
# meeting clears it. A snoozed thread stays recent until a while after it wakes.
_LAST_WORDS = text(f"""
    WITH people AS (
        (SELECT id, name, last_contact_at FROM contacts
         WHERE archived_at IS NULL AND last_contact_at > :since AND they_wrote_last
         ORDER BY last_contact_at DESC LIMIT {MOST_PEOPLE})
        UNION
        (SELECT id, name, last_contact_at FROM contacts
         WHERE archived_at IS NULL AND last_contact_at > :since AND last_contact_at < :overdue
           AND they_wrote_last IS NOT TRUE
         ORDER BY last_contact_at DESC LIMIT {MOST_PEOPLE})
        UNION
        SELECT c.id, c.name, last_contact_at
        FROM snoozes JOIN contacts AS c ON last_contact_at = about_at AND archived_at IS NULL
        WHERE until > :since AND topic IN ('{TodayTopic.TO_ANSWER}', '{TodayTopic.UNANSWERED}')
          AND last_contact_at IS NOT NULL
    )
    SELECT people.id, people.name, last.*
    FROM people, LATERAL (
        SELECT party.address, party.role, m.thread_id, m.message_id, m.sent_at, m.subject,
               m.recipients, left(m.body, 3000) AS opening, ARRAY(
                   SELECT sender FROM messages AS later
                   WHERE later.thread_id = m.thread_id AND later.sent_at > m.sent_at
                     AND NOT later.auto_reply
               ) AS later_senders
        FROM contact_emails AS e
        JOIN message_parties AS party ON party.address = e.value
        JOIN messages AS m ON m.id = party.message_id
        WHERE e.contact_id = people.id AND party.sent_at = people.last_contact_at AND (
            party.role = '{PartyRole.SENDER}'
                AND {not_snoozed(TodayTopic.TO_ANSWER, "m.thread_id", "m.sent_at")}
            OR party.role = '{PartyRole.WRITTEN_TO}' AND party.sent_at < :overdue
               AND {not_snoozed(TodayTopic.UNANSWERED, "m.thread_id", "m.sent_at")}
        )
        LIMIT 1
    ) AS last
    ORDER BY last.sent_at DESC, people.name
""")

# The same messages are read again after every change.
_deserves_an_answer = lru_cache(2 * MOST_PEOPLE)(deserves_an_answer)
_asks_something = lru_cache(2 * MOST_PEOPLE)(asks_something)


def quiet_deals(connection: Connection, day: LocalDay, limit: int) -> TodaySection:
    """Those that fell quiet last come first: they are the easiest to revive."""
    before = day.midnight(1) - timedelta(QUIET_DAYS)
    values = {"before": before, "today": day.today, "limit": limit}
    for floor in (before - _LATELY, DAWN):
        rows = connection.execute(_DEALS, values | {"floor": floor}).all()
        if all(row.at > floor for row in rows):
            break
    items = tuple(
        TodayItem(
            TodayTopic.QUIET_DEAL,
            row.id,
            row.at,
            row.name,
            " · ".join(filter(None, (row.stage, row.company))),
            Link(Ref(RecordKind.DEAL, row.id), row.name),
            tuple(row.addresses),
            rests_for=QUIET_DAYS,
        )
        for row in rows
    )
    return TodaySection(items, rows[0].total if rows else 0)


def people_to_keep_up_with(connection: Connection, day: LocalDay, limit: int) -> TodaySection:
    values = {"end": day.midnight(1), "today": day.today, "limit": limit}
    rows = connection.execute(_PEOPLE, values).all()
    items = tuple(
        TodayItem(
            TodayTopic.KEEP_IN_TOUCH,
            row.id,
            row.at,
            row.name,
            row.title or "",
            Link(Ref(RecordKind.CONTACT, row.id), row.name),
            (row.email,) if row.email else (),
            rests_for=row.days,
        )
        for row in rows
    )
    return TodaySection(items, rows[0].total if rows else 0)


def losing_touch(connection: Connection, day: LocalDay) -> list[TodayItem]:
    return [
        TodayItem(
            TodayTopic.LOSING_TOUCH,
            person.id,
            person.last_at,
            person.name,
            f"Losing touch · {person.reason}",
            Link(Ref(RecordKind.CONTACT, person.id), person.name),
            (person.email,) if person.email else (),
            rests_for=_LOSING_TOUCH_REST,
        )
        for person in newly_quiet(connection, day.today)
    ]


class _Team:
    """The founder, and whoever shares a company domain with them."""

    def __init__(self, own: Collection[str]) -> None:
        self.own, self._domains = own, set(filter(None, map(company_domain, own)))

    def has(self, address: str) -> bool:
        return is_among(address, self.own) or company_domain(address) in self._domains


def open_conversations(
    connection: Connection, day: LocalDay, own: Collection[str], limit: int
) -> tuple[TodaySection, TodaySection]:
    """Those to answer, and those still unanswered."""
    values = {"since": day.now - RECENT, "overdue": day.now - PATIENCE, "today": day.today}
    team = _Team(own)
    rows = [
        row
        for row in connection.execute(_LAST_WORDS, values)
        if not team.has(row.address) and not is_no_reply(row.address)
    ]
    theirs = (row for row in rows if row.role == PartyRole.SENDER and _is_ours_to_answer(row, team))
    ours = (row for row in rows if row.role != PartyRole.SENDER and _is_theirs_to_answer(row, team))
    return _section(TodayTopic.TO_ANSWER, theirs, limit), _section(
        TodayTopic.UNANSWERED, ours, limit
    )


def _is_ours_to_answer(row: AnyRow, team: _Team) -> bool:
    to, cc, _ = ([address for address, _ in group] for group in row.recipients)
    only_copied = any(is_among(a, team.own) for a in cc) and not any(
        is_among(a, team.own) for a in to
    )
    is_personal = not only_copied and len(to) + len(cc) <= MOST_PERSONAL_RECIPIENTS
    answered = any(map(team.has, row.later_senders))
    return is_personal and not answered and _deserves_an_answer(row.subject, row.opening)


def _is_theirs_to_answer(row: AnyRow, team: _Team) -> bool:
    was_addressed = any(address == row.address for address, _ in row.recipients[0])
    answered = not all(map(team.has, row.later_senders))
    return was_addressed and not answered and _asks_something(row.subject, row.opening)


def _section(topic: TodayTopic, newest_first: Iterable[AnyRow], limit: int) -> TodaySection:
    threads: dict[object, list[AnyRow]] = {}
    for row in newest_first:
        threads.setdefault(row.thread_id, []).append(row)
    return TodaySection(
        tuple(_item(topic, rows) for rows in list(threads.values())[:limit]), len(threads)
    )


def _item(topic: TodayTopic, rows: list[AnyRow]) -> TodayItem:
    newest = rows[0]
    subject = without_reply_prefix(newest.subject)
    return TodayItem(
        topic,
        newest.thread_id,
        newest.sent_at,
        ", ".join(row.name for row in rows),
        subject or "(no subject)",
        Link(Ref(RecordKind.CONTACT, newest.id), newest.name),
        tuple(dict.fromkeys(row.address for row in rows)),
        answers=newest.message_id,
        subject=f"Re: {subject}",
    )

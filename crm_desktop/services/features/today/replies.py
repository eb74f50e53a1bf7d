"""Who waits for the founder's answer, and whose answer the founder waits for."""

from collections.abc import Collection, Iterable
from datetime import timedelta
from functools import lru_cache

from sqlalchemy import Connection, text

from crm_desktop.db.bulk import AnyRow
from crm_desktop.domain.addresses import company_domain, is_among, is_no_reply
from crm_desktop.domain.expects_reply import asks_something, deserves_an_answer
from crm_desktop.domain.mail import without_reply_prefix
from crm_desktop.domain.records import Link, RecordKind, Ref
from crm_desktop.services.crm.mail.rows import MOST_PERSONAL_RECIPIENTS, Role
from crm_desktop.services.features.today.rows import Day, Item, Section, Topic, awake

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
        WHERE until > :since AND topic IN ('{Topic.TO_ANSWER}', '{Topic.UNANSWERED}')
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
            party.role = '{Role.SENDER}'
                AND {awake(Topic.TO_ANSWER, "m.thread_id", "m.sent_at")}
            OR party.role = '{Role.WRITTEN_TO}' AND party.sent_at < :overdue
               AND {awake(Topic.UNANSWERED, "m.thread_id", "m.sent_at")}
        )
        LIMIT 1
    ) AS last
    ORDER BY last.sent_at DESC, people.name
""")

# The same messages are read again after every change.
_deserves_an_answer = lru_cache(2 * MOST_PEOPLE)(deserves_an_answer)
_asks_something = lru_cache(2 * MOST_PEOPLE)(asks_something)


class _Team:
    """The founder, and whoever shares a company domain with them."""

    def __init__(self, own: Collection[str]) -> None:
        self.own, self._domains = own, set(filter(None, map(company_domain, own)))

    def has(self, address: str) -> bool:
        return is_among(address, self.own) or company_domain(address) in self._domains


def open_conversations(
    connection: Connection, day: Day, own: Collection[str], limit: int
) -> tuple[Section, Section]:
    """Those to answer, and those still unanswered."""
    values = {"since": day.now - RECENT, "overdue": day.now - PATIENCE, "today": day.today}
    team = _Team(own)
    rows = [
        row
        for row in connection.execute(_LAST_WORDS, values)
        if not team.has(row.address) and not is_no_reply(row.address)
    ]
    theirs = (row for row in rows if row.role == Role.SENDER and _is_ours_to_answer(row, team))
    ours = (row for row in rows if row.role != Role.SENDER and _is_theirs_to_answer(row, team))
    return _section(Topic.TO_ANSWER, theirs, limit), _section(Topic.UNANSWERED, ours, limit)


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


def _section(topic: Topic, newest_first: Iterable[AnyRow], limit: int) -> Section:
    threads: dict[object, list[AnyRow]] = {}
    for row in newest_first:
        threads.setdefault(row.thread_id, []).append(row)
    return Section(
        tuple(_item(topic, rows) for rows in list(threads.values())[:limit]), len(threads)
    )


def _item(topic: Topic, rows: list[AnyRow]) -> Item:
    newest = rows[0]
    subject = without_reply_prefix(newest.subject)
    return Item(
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

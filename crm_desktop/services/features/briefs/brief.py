"""Meeting briefs: what to know before a meeting, each line with its source.

A brief is assembled when it is read, so it is never missing or stale. Only its points are stored:
sentences that a model wrote about a record, each quoting something that it was shown.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from uuid import UUID

from sqlalchemy import Connection, func, or_, select

from crm_desktop.db.bulk import AnyRow, among
from crm_desktop.db.tables.deals import deal_people, deals, stages
from crm_desktop.db.tables.facts import facts
from crm_desktop.db.tables.records import companies, contact_emails, contacts
from crm_desktop.domain.addresses import is_among
from crm_desktop.domain.claims import Status
from crm_desktop.domain.mail import without_reply_prefix
from crm_desktop.domain.money import Money, brief_money
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.domain.text import excerpt
from crm_desktop.services.core.own_addresses import own_addresses_in
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.activities.meetings import attendance
from crm_desktop.services.crm.activities.reading import LinkedActivity, activity_in
from crm_desktop.services.crm.job_changes.reading import job_changes_of
from crm_desktop.services.crm.timeline.activity_entries import activity_entries
from crm_desktop.services.crm.timeline.entries import thread_entries
from crm_desktop.services.crm.timeline.scope import scope_of
from crm_desktop.services.features.briefs.points import (
    Brief,
    Line,
    Source,
    SourceKind,
    Stored,
    points_on,
)

MOST_PEOPLE, MOST_LINES = 8, 5


def read_brief(store: Store, meeting_id: UUID) -> Brief | None:
    with store.transaction() as connection:
        if (meeting := activity_in(connection, meeting_id)) is None:
            return None
        everyone = _attendees(connection, meeting_id)
        people = everyone[:MOST_PEOPLE]
        ids, linked = [person.id for person in people], [link.ref for link in meeting.links]
        firms = {p.company_id for p in people if p.company_id}
        firms |= {ref.id for ref in linked if ref.kind is RecordKind.COMPANY}
        open_deals = _open_deals(connection, ids, firms, [ref.id for ref in linked])
        records = {*linked, *open_deals, *(Ref(RecordKind.CONTACT, each) for each in ids)}
        exchanges, tasks = _exchanges_and_tasks(connection, records, meeting_id)
        sections = {
            "Who they are": [
                *_people_lines(connection, people),
                *_company_lines(connection, firms),
            ],
            "From the agent": points_on(connection, RecordKind.CONTACT, ids)
            + points_on(connection, RecordKind.COMPANY, firms),
            "Last exchanges": exchanges,
            "Open deals": list(open_deals.values()),
            "Open tasks": tasks,
        }
        others = len(everyone) - len(people) + _count_unknown_guests(connection, meeting)
    return Brief(meeting.activity, {k: lines for k, lines in sections.items() if lines}, others)


def _attendees(connection: Connection, meeting_id: UUID) -> Sequence[AnyRow]:
    going = attendance().subquery().c
    employer = func.coalesce(contacts.c.employer, companies.c.name).label("employer")
    query = (
        select(*contacts.c["id", "name", "title", "email", "company_id"], employer)
        .outerjoin_from(contacts, companies)
        .where(contacts.c.id.in_(select(going.contact_id).where(going.activity_id == meeting_id)))
        .order_by(contacts.c.last_contact_at.desc().nulls_last(), contacts.c.name)
    )
    return connection.execute(query).all()


def _count_unknown_guests(connection: Connection, meeting: LinkedActivity) -> int:
    own, addresses = own_addresses_in(connection), {g.address for g in meeting.activity.guests}
    known = select(contact_emails.c.value).where(among(contact_emails.c.value, addresses))
    return sum(not is_among(each, own) for each in addresses - set(connection.scalars(known)))


def _people_lines(connection: Connection, people: Sequence[AnyRow]) -> Iterator[Line]:
    for person in people:
        ref = Ref(RecordKind.CONTACT, person.id)
        role = " at ".join(filter(None, (person.title, person.employer)))
        source = _source_of_value(connection, ref, "title" if person.title else "employer")
        yield Line(person.name, role or person.email or "", source, by_agent=source != ref)
        for job in job_changes_of(connection, ref, 1):
            receipt = Stored(SourceKind.FACT, job.fact_id)
            yield Line(job.sentence, "", receipt, job.at, by_agent=True)


def _company_lines(connection: Connection, ids: set[UUID]) -> Iterator[Line]:
    query = select(companies).where(among(companies.c.id, ids)).order_by(companies.c.name)
    for firm in connection.execute(query).all():
        if about := " · ".join(filter(None, (firm.industry, firm.location, firm.description))):
            yield Line(firm.name, excerpt(about), Ref(RecordKind.COMPANY, firm.id))


def _source_of_value(connection: Connection, ref: Ref, field: str) -> Source:
    """The fact behind a value; or the record, where a person entered it."""
    applied = facts.c.contact_id == ref.id, facts.c.field == field, facts.c.status == Status.APPLIED
    fact_id = connection.scalar(select(facts.c.id).where(*applied, facts.c.seen_at.is_not(None)))
    return Stored(SourceKind.FACT, fact_id) if fact_id else ref


def _open_deals(
    connection: Connection, people: list[UUID], firms: set[UUID], linked: list[UUID]
) -> dict[Ref, Line]:
    theirs = select(deal_people.c.deal_id).where(among(deal_people.c.contact_id, people))
    candidates = theirs.union(
        select(deals.c.id).where(or_(among(deals.c.company_id, firms), among(deals.c.id, linked)))
    )
    query = (
        select(deals, stages.c.name.label("stage"))
        .join_from(deals, stages)
        .where(deals.c.id.in_(candidates), deals.c.closed_at.is_(None))
        .where(deals.c.archived_at.is_(None))
        .order_by(among(deals.c.id, linked).desc(), deals.c.stage_since.desc())
    )
    lines = {}
    for deal in connection.execute(query.limit(MOST_LINES)):
        ref = Ref(RecordKind.DEAL, deal.id)
        amount = (
            "" if deal.amount is None else f" · {brief_money(Money(deal.amount, deal.currency))}"
        )
        lines[ref] = Line(deal.name, f"{deal.stage}{amount}", ref)
    return lines


def _exchanges_and_tasks(
    connection: Connection, records: set[Ref], meeting_id: UUID
) -> tuple[list[Line], list[Line]]:
    """The last exchanges, and the open tasks."""
    now = datetime.now(UTC)
    past: dict[UUID, tuple[datetime, Line]] = {}
    tasks: dict[UUID, LinkedActivity] = {}
    for ref in records:
        scope = scope_of(connection, ref)
        for thread in thread_entries(connection, scope, MOST_LINES):
            subject = without_reply_prefix(thread.subject) or "(no subject)"
            said = f"{'You' if thread.from_me else thread.sender}: {thread.excerpt}"
            source = Stored(SourceKind.THREAD, thread.id)
            past[thread.id] = thread.at, Line(subject, said, source, thread.at)
        ahead, before = activity_entries(connection, scope, now, ahead=200, past=MOST_LINES + 1)
        tasks |= {each.activity.id: each for each in ahead if each.activity.is_open_task}
        for each in before:
            if (it := each.activity).id != meeting_id and not it.cancelled:
                past[it.id] = it.place, _activity_line(each)
    newest = sorted(past.values(), key=lambda dated: dated[0], reverse=True)
    soonest = sorted(tasks.values(), key=lambda t: (t.activity.due_on or date.max, t.activity.at))
    return [line for _, line in newest[:MOST_LINES]], [*map(_activity_line, soonest[:MOST_LINES])]


def _activity_line(found: LinkedActivity) -> Line:
    it = found.activity
    detail = excerpt(it.body) if it.subject else ""
    return Line(it.title, detail, Stored(SourceKind.ACTIVITY, it.id), activity=it)

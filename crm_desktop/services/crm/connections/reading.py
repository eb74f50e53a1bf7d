"""Reads a record's connection with its reason, and who could introduce the founder to a company."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from sqlalchemy import Connection, select, text

from crm_desktop.db.bulk import AnyRow, array_text
from crm_desktop.db.tables.records import contacts
from crm_desktop.domain.addresses import company_domain
from crm_desktop.domain.claims import ClaimStatus
from crm_desktop.domain.dates import today
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.domain.strength import EPOCH, Strength, strength_of, strength_reason
from crm_desktop.domain.text import counted
from crm_desktop.services.core.own_addresses import own_addresses_in
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.mail.rows import MOST_PERSONAL_RECIPIENTS
from crm_desktop.services.crm.records.strength_sql import HELD_AND_PERSONAL, meetings_sql

_MOST_INTRODUCERS = 5
_MESSAGES_READ = 1000

_EXCHANGES = text(f"""
    SELECT ids.id, mail.*, met.* FROM unnest(CAST(:ids AS uuid[])) AS ids (id), LATERAL (
        SELECT coalesce(sum(received), 0) AS received, coalesce(sum(sent), 0) AS sent,
               max(greatest(received_days[1], sent_days[1])) AS last_day
        FROM contact_emails JOIN direct_mail ON address = value WHERE contact_id = ids.id
    ) AS mail, LATERAL (
        SELECT count(*) AS meetings, max(place) AS met_at
        FROM {meetings_sql("ids.id", HELD_AND_PERSONAL)}
    ) AS met
""")
_INTRODUCERS = text(f"""
    WITH staff AS (
        SELECT id, name, introduced_by_id FROM contacts
        WHERE company_id = :id AND archived_at IS NULL
    ), insiders (address, name) AS (
        SELECT value, name FROM contact_emails JOIN staff ON staff.id = contact_id WHERE NOT former
        UNION ALL
        SELECT address, coalesce(nullif(known.name, ''), nullif(seen.name, ''), address) FROM (
            -- Someone who was only ever copied is no correspondent.
            SELECT address, max(name) AS name FROM message_parties
            WHERE EXISTS (SELECT FROM company_domains WHERE company_id = :id) AND address LIKE ANY(
                ARRAY(SELECT '%@' || value FROM company_domains WHERE company_id = :id)
            )
            GROUP BY address
        ) AS seen LEFT JOIN correspondents AS known USING (address)
        WHERE NOT EXISTS (SELECT FROM contact_emails WHERE value = address)
    ), their_mail AS (
        SELECT name, message_id FROM insiders, LATERAL (
            SELECT message_id, sent_at FROM message_parties WHERE address = insiders.address
            ORDER BY sent_at DESC LIMIT {_MESSAGES_READ}
        ) AS party
        ORDER BY sent_at DESC, message_id, name LIMIT {_MESSAGES_READ}
    ), ties (id, thread_id, insider, introduced, worked_there) AS (
        SELECT contact_id, thread_id, their_mail.name, NULL, false
        FROM their_mail JOIN messages ON messages.id = their_mail.message_id,
             jsonb_path_query_array(recipients, 'strict $[*][*][0]') AS everyone,
             jsonb_array_elements_text(everyone || to_jsonb(sender)) AS other (address)
             JOIN contact_emails ON value = other.address COLLATE "C"
        WHERE jsonb_array_length(everyone) <= {MOST_PERSONAL_RECIPIENTS}
        UNION ALL
        SELECT introduced_by_id, NULL, NULL, name, false FROM staff
        UNION ALL
        SELECT contact_id, NULL, NULL, NULL, true FROM past_companies WHERE company_id = :id
        UNION ALL
        SELECT contact_id, NULL, NULL, NULL, true FROM facts
        WHERE status = '{ClaimStatus.SUPERSEDED}' AND field = 'employer'
          AND key = (SELECT name_key FROM companies WHERE id = :id)
    )
    SELECT id, name, strength, tie.* FROM (
        SELECT id AS contact_id, count(DISTINCT thread_id) AS threads,
               mode() WITHIN GROUP (ORDER BY insider) AS insider,
               count(DISTINCT insider) AS insiders,
               min(introduced) AS introduced, bool_or(worked_there) AS worked_there
        FROM ties GROUP BY id
    ) AS tie JOIN contacts ON id = contact_id
    WHERE archived_at IS NULL AND company_id IS DISTINCT FROM :id
      AND (strength IS NOT NULL OR worked_there OR introduced IS NOT NULL)
      AND coalesce(split_part(email, '@', 2), '') <> ALL(CAST(:own_domains AS text[]))
    ORDER BY strength DESC NULLS LAST, name, id LIMIT {_MOST_INTRODUCERS}
""")


@dataclass(frozen=True)
class ConnectionSummary:
    strength: Strength | None
    reason: str
    first_at: datetime | None
    next_at: datetime | None


@dataclass(frozen=True)
class PossibleIntroducer:
    id: UUID
    name: str
    strength: Strength | None
    reason: str


def read_connection(store: Store, ref: Ref) -> ConnectionSummary | None:
    """None if there has been no contact, and none is planned."""
    record = table_of(ref.kind).c
    query = select(*record["strength", "first_contact_at", "next_contact_at"])
    with store.transaction() as connection:
        row = connection.execute(query.where(record.id == ref.id)).first()
        if row is None or not (row.first_contact_at or row.next_contact_at):
            return None
        if row.strength is None:
            reason = "Only copies, mail to many or large meetings" if row.first_contact_at else ""
        elif ref.kind is RecordKind.CONTACT:
            reason = strength_reasons(connection, [ref.id]).get(ref.id, "")
        else:
            reason = _company_reason(connection, ref.id)
    return ConnectionSummary(_word(row.strength), reason, row.first_contact_at, row.next_contact_at)


def strength_reasons(connection: Connection, contact_ids: Collection[UUID]) -> dict[UUID, str]:
    reasons = {}
    for row in connection.execute(_EXCHANGES, {"ids": array_text(contact_ids)}):
        days = [] if row.last_day is None else [EPOCH + timedelta(row.last_day)]
        if row.met_at:
            days.append(row.met_at.astimezone().date())
        if days:
            reasons[row.id] = strength_reason(
                row.received, row.sent, row.meetings, max(days), today()
            )
    return reasons


def possible_introducers(store: Store, company_id: UUID) -> list[PossibleIntroducer]:
    """People outside both companies who have a tie to this one, the best known first."""
    with store.transaction() as connection:
        own = list(filter(None, map(company_domain, own_addresses_in(connection))))
        rows = connection.execute(_INTRODUCERS, {"id": company_id, "own_domains": own}).all()
    return [PossibleIntroducer(row.id, row.name, _word(row.strength), _ties(row)) for row in rows]


def _word(score: int | None) -> Strength | None:
    return None if score is None else strength_of(score, today())


def _company_reason(connection: Connection, company_id: UUID) -> str:
    person = contacts.c
    staff = select(person.id, person.name).where(
        person.company_id == company_id, person.archived_at.is_(None), person.strength.is_not(None)
    )
    closest = connection.execute(
        staff.order_by(person.strength.desc(), person.name).limit(1)
    ).first()
    reason = closest and strength_reasons(connection, [closest.id]).get(closest.id)
    return f"Through {closest.name}: {reason}" if closest and reason else ""


def _ties(row: AnyRow) -> str:
    threads = "a thread" if row.threads == 1 else counted(row.threads, "thread")
    others = f" and {counted(row.insiders - 1, 'other')}" if row.insiders > 1 else ""
    ties = (
        row.worked_there and "Used to work there",
        row.introduced and f"Introduced you to {row.introduced}",
        row.threads and f"On {threads} with {row.insider}{others}",
    )
    return " · ".join(filter(None, ties))

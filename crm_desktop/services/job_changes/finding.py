"""Job changes are a function of the evidence, so the order of import never matters."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import Connection, func, select, text

from crm_desktop.db.bulk import among
from crm_desktop.db.tables import facts
from crm_desktop.domain.claims import Claim, Status, settle_field
from crm_desktop.domain.employers import may_be_same_employer
from crm_desktop.domain.evidence import Band, band
from crm_desktop.domain.ownership import Stamp
from crm_desktop.services.facts.case_files import CaseFile, load_case_files
from crm_desktop.services.mail.rows import Role

# Only the newest receipt of a source is kept, so the first sighting is looked up in their mail.
_FIRST_MENTION = text(f"""
    SELECT min(first.sent_at) FROM unnest(CAST(:addresses AS text[])) AS theirs (address), LATERAL (
        SELECT party.sent_at FROM message_parties AS party
        JOIN messages AS m ON m.id = party.message_id
        WHERE party.address = theirs.address AND party.role = '{Role.SENDER.value}'
          AND party.sent_at > :after AND strpos(lower(m.body), lower(:employer)) > 0
        ORDER BY party.sent_at LIMIT 1
    ) AS first
""")


class Move(NamedTuple):
    contact_id: UUID
    name: str
    fact_id: UUID
    employer: str
    previous: str
    at: datetime
    is_current: bool  # of a live contact, who has not moved on since


def find_moves(connection: Connection, contact_ids: Collection[UUID]) -> list[Move]:
    with_several = (
        select(facts.c.contact_id)
        .where(among(facts.c.contact_id, contact_ids), facts.c.field == "employer")
        .group_by(facts.c.contact_id)
        .having(func.count() > 1)
    )
    ids = connection.scalars(with_several).all()
    case_files = load_case_files(connection, ids).values() if ids else ()
    return [move for case_file in case_files for move in _moves(connection, case_file)]


def _moves(connection: Connection, case_file: CaseFile) -> Iterator[Move]:
    person, jobs = case_file.record, _jobs(case_file.claims()["employer"])
    addresses = [address.value for address in case_file.addresses]
    for old, new in pairwise(jobs):
        employer = new.newest.value
        values = {"addresses": addresses, "after": old.newest.at, "employer": employer}
        sightings = [item.at for item in new.evidence if item.primary and item.at >= old.newest.at]
        at = min(filter(None, (connection.scalar(_FIRST_MENTION, values), *sightings)))
        is_current = new is jobs[-1] and person["archived_at"] is None
        yield Move(person["id"], person["name"], new.id, employer, old.newest.value, at, is_current)


def _jobs(claims: Sequence[Claim]) -> list[Claim]:
    """The verified employers, oldest first. "Acme" and then "Acme Robotics" are one."""
    statuses = settle_field(claims, Stamp(), None)
    verified = (
        claim
        for claim in claims
        if statuses[claim.id] in (Status.APPLIED, Status.SUPERSEDED)
        and band(list(claim.evidence)) is Band.VERIFIED
    )
    jobs: list[Claim] = []
    for claim in sorted(verified, key=lambda claim: claim.newest.recency):
        if jobs and may_be_same_employer(jobs[-1].newest.value, claim.newest.value):
            jobs.pop()
        jobs.append(claim)
    return jobs

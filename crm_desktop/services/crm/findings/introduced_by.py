"""Fills "Introduced by" from proved introductions, and withdraws it when the proof goes."""

from sqlalchemy import ColumnElement, select, true

from crm_desktop.db.bulk import among
from crm_desktop.db.tables.findings import finding_verdicts, introductions
from crm_desktop.db.tables.records import contact_emails, contacts
from crm_desktop.domain.ownership import Actor
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.crm.findings.stored import INTRODUCTIONS, FindingStatus

_FIELD = "introduced_by_id"
_found = INTRODUCTIONS.c
_PROVED = (
    select(_found.person_id, _found.introducer_id)
    .where(_found.is_proved, _found.status != FindingStatus.DISMISSED.value)
    .order_by(_found.sent_at.desc(), _found.id.desc())  # The earliest comes last, and so wins.
)
_FILLED = select(contacts.c.id).where(
    contacts.c[_FIELD].is_not(None), contacts.c.stamps[_FIELD]["owner"].astext == Actor.AGENT.value
)


def apply_introductions(change: Change) -> None:
    """A typed, imported or cleared value stays, since the agent's change set yields to it."""
    connection = change.connection
    proved: ColumnElement[bool]
    if change.tables & {introductions.name, finding_verdicts.name}:
        proved, filled = true(), set(connection.scalars(_FILLED))
    elif contact_emails.name in change.tables and (touched := change.touched[contacts]):
        theirs = select(contact_emails.c.value).where(among(contact_emails.c.contact_id, touched))
        proved = _found.person.in_(
            select(introductions.c.person).where(
                introductions.c.person.in_(theirs) | introductions.c.introducer.in_(theirs)
            )
        )
        filled = set(connection.scalars(_FILLED.where(among(contacts.c.id, touched))))
    else:
        return
    wanted = dict.fromkeys(filled) | {
        person: introducer
        for person, introducer in connection.execute(_PROVED.where(proved))
        if person and introducer and person != introducer
    }
    change.update(contacts, {person: {_FIELD: by} for person, by in wanted.items()})

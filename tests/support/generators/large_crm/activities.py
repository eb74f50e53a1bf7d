"""Notes, tasks, calls and meetings."""

from dataclasses import replace
from datetime import timedelta
from uuid import UUID

from crm_desktop.domain.activities import Activity, ActivityKind, Guest, GuestAnswer
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.crm.activities.edits import write_activities
from tests.support.generators.large_crm.maker import Maker
from tests.support.generators.large_crm.names import zipf
from tests.support.generators.large_crm.records import Contact

ACTIVITIES = 50_000
_KINDS = (ActivityKind.NOTE, *ActivityKind)


def make_activities(maker: Maker, contacts: list[Contact], deal_ids: list[UUID]) -> None:
    weights = zipf(len(contacts), 0.7)
    people = maker.rng.choices(contacts, cum_weights=weights, k=maker.scaled(ACTIVITIES))
    placed = ((_activity(maker, each), _records(maker, each, deal_ids)) for each in people)
    write_activities(maker.change, placed)


def _activity(maker: Maker, contact: Contact) -> Activity:
    kind = maker.rng.choice(_KINDS)
    subject = "" if kind is ActivityKind.NOTE else maker.prose.subject()
    body = "" if kind is ActivityKind.TASK else maker.prose.paragraphs(1, 1)
    activity = Activity(kind, subject, body, maker.moment(), id=maker.new_id())
    ahead = activity.at + timedelta(days=maker.rng.randint(0, 14))
    if kind is ActivityKind.MEETING:
        guests = (Guest(contact.address, contact.name, GuestAnswer.ACCEPTED),)
        return replace(activity, at=ahead, ends_at=ahead + timedelta(minutes=30), guests=guests)
    if kind is ActivityKind.TASK:
        is_open = ahead > maker.change.at or maker.chance(0.005)
        return replace(activity, due_on=ahead.date(), done_at=None if is_open else ahead)
    return activity


def _records(maker: Maker, contact: Contact, deal_ids: list[UUID]) -> list[Ref]:
    refs = [Ref(RecordKind.CONTACT, contact.id)]
    if maker.chance(0.3):
        refs.append(Ref(RecordKind.DEAL, maker.rng.choice(deal_ids)))
    elif contact.company and maker.chance(0.1):
        refs.append(Ref(RecordKind.COMPANY, contact.company.id))
    return refs

"""Which meetings are coming, and whom they are with."""

from datetime import timedelta
from functools import cache
from uuid import UUID

from sqlalchemy import (
    ColumnElement,
    CompoundSelect,
    Connection,
    bindparam,
    exists,
    func,
    select,
    union_all,
)

from crm_desktop.db.bulk import AnySelect
from crm_desktop.db.tables.activities import activities, activity_guests, activity_links
from crm_desktop.db.tables.mail import own_addresses
from crm_desktop.db.tables.records import contact_emails
from crm_desktop.domain.activities import Activity, ActivityKind, GuestAnswer
from crm_desktop.services.crm.activities.edits import activity_of

_activity, _guest, _link = activities.c, activity_guests.c, activity_links.c


def upcoming_meeting_ids(within: timedelta) -> AnySelect:
    """The ids of meetings and planned calls that are neither cancelled nor declined."""
    mine = activity_guests.alias()
    declined = exists().where(
        mine.c.activity_id == _activity.id,
        mine.c.answer == GuestAnswer.DECLINED.value,
        mine.c.address.in_(select(own_addresses.c.value)),
    )
    return select(_activity.id).where(
        _activity.kind.in_([ActivityKind.MEETING.value, ActivityKind.CALL.value]),
        _activity.at.between(func.now(), func.now() + within),
        ~_activity.cancelled,
        ~declined,
    )


def attendance() -> CompoundSelect[*tuple[UUID, UUID]]:
    """Pairs of `activity_id` and `contact_id`: guests who have not declined, and linked people."""
    invited = select(_guest.activity_id, contact_emails.c.contact_id).where(
        _guest.address == contact_emails.c.value, _guest.answer != GuestAnswer.DECLINED.value
    )
    linked = select(_link.activity_id, _link.contact_id).where(_link.contact_id.is_not(None))
    return union_all(invited, linked)


def next_meetings(
    connection: Connection, within: timedelta, limit: int, contact_id: UUID | None = None
) -> list[Activity]:
    """Those with this contact, or with any."""
    query = _next_meetings(within, limit, of_one=contact_id is not None)
    return [activity_of(row) for row in connection.execute(query, {"who": contact_id}).mappings()]


@cache  # Building it takes longer than running it.
def _next_meetings(within: timedelta, limit: int, *, of_one: bool) -> AnySelect:
    going = attendance().subquery().c
    attended: ColumnElement[bool] = going.activity_id == _activity.id
    if of_one:
        attended &= going.contact_id == bindparam("who")
    query = (
        upcoming_meeting_ids(within).with_only_columns(activities).where(exists().where(attended))
    )
    return query.order_by(_activity.at).limit(limit)

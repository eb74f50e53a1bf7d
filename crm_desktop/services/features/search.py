"""The search of the palette and of the command line."""

from typing import NamedTuple

from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.activities.reading import ActivityHit, search_activities
from crm_desktop.services.crm.search.mail import MailHit, search_mail
from crm_desktop.services.crm.search.records import RecordHit, search_records


class TextHits(NamedTuple):
    activities: list[ActivityHit]
    mail: list[MailHit]


def find_records(store: Store, typed: str, limit: int) -> list[RecordHit]:
    return search_records(store, typed, limit, archived_too=True)


def find_text(store: Store, typed: str, limit: int, *, has_records: bool) -> TextHits:
    """Searches activities and mail. Typos are tried in mail only if nothing else matched."""
    activities = search_activities(store, typed, limit)
    forgiving = not (has_records or activities)
    return TextHits(activities, search_mail(store, typed, limit, forgiving=forgiving))

"""What is worth a notification: a meeting about to begin, and a fresh job change."""

from datetime import datetime, timedelta

from sqlalchemy import text

from crm_desktop.domain.activities import Activity
from crm_desktop.services.core.device_settings import device_setting, set_device_setting
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.activities.meetings import next_meetings
from crm_desktop.services.crm.job_changes.reading import JobChange, recent_job_changes

_BEFORE_A_MEETING = timedelta(minutes=15)
_MOST_MEETINGS = 10
# By the date of the message, so that importing old mail announces nothing.
_FRESH_DAYS = 7
_IS_FRESH = text(f"job_changes.at > now() - interval '{_FRESH_DAYS} days'")
_REMEMBERED = timedelta(days=2 * _FRESH_DAYS)
_TOLD = "notices/told"


def take_notices(store: Store, now: datetime) -> list[Activity | JobChange]:
    """Each is handed out once on this device. A meeting that was moved is news again."""
    with store.transaction() as connection:
        meetings = next_meetings(connection, _BEFORE_A_MEETING, _MOST_MEETINGS)
        found: dict[str, Activity | JobChange] = {
            **{f"{each.id} {each.at.timestamp():.0f}": each for each in meetings},
            **{str(each.id): each for each in recent_job_changes(connection, now, _IS_FRESH)},
        }
        told: dict[str, float] = device_setting(connection, _TOLD, {}) if found else {}
        if news := {key: each for key, each in found.items() if key not in told}:
            kept = {key: at for key, at in told.items() if at > (now - _REMEMBERED).timestamp()}
            set_device_setting(connection, _TOLD, kept | dict.fromkeys(news, now.timestamp()))
    return list(news.values())

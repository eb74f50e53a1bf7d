"""A calendar subscription: one file, of which only the entries that changed are stored."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from hashlib import sha256

from crm_desktop.accounts.calendars.fetcher import (
    CalendarChanges,
    CalendarFetcher,
    CalendarState,
    meetings_among,
    parse,
    today,
)
from crm_desktop.accounts.provider import AccountFolder, Answers, NeedsWorkerProcess, SignInContext
from crm_desktop.connectors.calendar_feeds import DownloadedFeed, download, parse_secure_url
from crm_desktop.connectors.http import RequestLogger
from crm_desktop.domain.ids import derived_hex
from crm_desktop.domain.incoming import Incoming, RejectedRow
from crm_desktop.domain.service_errors import ServiceError, Unreachable
from crm_desktop.domain.text import one_line
from crm_desktop.importers.content_lines import parse_property
from crm_desktop.importers.ical import is_calendar
from crm_desktop.services.features.accounts.account import AccountLogin
from crm_desktop.services.features.importing.meetings import uid_of

_FOLD = re.compile(rb"\r?\n[ \t]")
_STAMP = re.compile(rb"\nDTSTAMP:[0-9TZ]*")  # Many feeds give the time of the download.
_LONGEST_NAME = 60
_LIGHT_BYTES = 32 << 10  # about LIGHT_WORK meetings


def subscribe(answers: Answers, visit: SignInContext) -> AccountLogin:
    address, name = answers["address"], answers.get("name", "").strip()
    url = parse_secure_url(address)
    feed = _download(address, {}, visit.log_request)
    name = name or next(iter(_values(feed.data if feed else b"", b"X-WR-CALNAME")), "")
    shown = f"{one_line(name)[:_LONGEST_NAME] or 'Calendar'} ({url.host})"
    return AccountLogin(f"feed {derived_hex(str(url))}", shown, {}, str(url))


class FeedFetcher(CalendarFetcher):
    poll_seconds = 900
    remembers = timedelta(days=28)  # Many feeds hold only the last month or few.
    _entries: Mapping[str, list[Incoming]] = {}

    def calendars(self) -> Sequence[AccountFolder]:
        return [AccountFolder("feed", "")]

    def changes(self, calendar: str, state: CalendarState) -> CalendarChanges:
        last = {} if state.to_renew(today()) else state.token or {}
        self._entries = {}
        feed = _download(self.access.secret, last.get("conditions", {}), self.access.log_request)
        if not feed:
            return CalendarChanges({}, state.token)
        digest = sha256(_STAMP.sub(b"", feed.data)).hexdigest()
        token = {"conditions": feed.conditions, "digest": digest}
        if digest == last.get("digest"):
            return CalendarChanges({}, token)
        if self.only_light_work and len(feed.data) > _LIGHT_BYTES:
            raise NeedsWorkerProcess
        self._entries = _entries(parse(feed.data))
        # An entry that is still there, and has become unreadable, was not deleted.
        present = state.entries.keys() & _values(feed.data, b"UID")
        versions = {uid: state.entries[uid].version for uid in present}
        versions |= {key: _version(items) for key, items in self._entries.items()}
        return CalendarChanges(versions, token, is_complete=True)

    def read(
        self, calendar: str, state: CalendarState, keys: list[str]
    ) -> Mapping[str, list[Incoming]]:
        return {key: self._entries.get(key) or [RejectedRow("", "It is damaged.")] for key in keys}


def _download(
    address: str, conditions: dict[str, str], log_request: RequestLogger
) -> DownloadedFeed | None:
    url = parse_secure_url(address)
    feed = download(url, conditions, log_request)
    if feed and not is_calendar(feed.data):
        raise ServiceError(
            f"{url.host} sent something that is not a calendar. Use the address in iCal or ICS "
            "format, rather than that of the web page."
        )
    if feed and b"END:VCALENDAR" not in feed.data[-1000:].upper():
        raise Unreachable(f"{url.host} sent only part of the calendar. It will be tried again.")
    return feed


def _entries(items: list[Incoming]) -> dict[str, list[Incoming]]:
    entries: defaultdict[str, list[Incoming]] = defaultdict(list)
    for meeting in sorted(meetings_among(items), key=lambda each: str(each.at), reverse=True):
        entries[uid_of(meeting)].append(replace(meeting, where=""))
    faults = (item for item in items if isinstance(item, RejectedRow) and not item.kept)
    return entries | {f"unreadable {n}": [RejectedRow("", f.cause)] for n, f in enumerate(faults)}


def _version(items: list[Incoming]) -> str:
    return derived_hex(repr(items))


def _values(data: bytes, name: bytes) -> list[str]:
    lines = re.findall(rb"(?im)^%s[;:][^\r\n]*" % name, _FOLD.sub(b"", data))
    return [parse_property(line).text for line in lines]

"""CalDAV against Radicale, and calendar subscriptions."""

import io
import logging
import shutil
from datetime import UTC, datetime

import pytest

from crm_desktop import CrmError
from crm_desktop.accounts.calendars import fetcher
from crm_desktop.accounts.providers import read_url
from crm_desktop.cli.main import main
from crm_desktop.connectors.calendar_feeds import parse_secure_url
from crm_desktop.domain.service_errors import NeedsUserAction, ServiceError, Unreachable
from crm_desktop.host.background.accounts import AccountWatcher
from crm_desktop.host.background.scheduler import DispatcherPool
from crm_desktop.host.research.stages import HANDLERS, TaskHandler
from crm_desktop.services.core.queue import TaskKind
from crm_desktop.services.crm.activities.due import count_meetings_held
from crm_desktop.services.crm.records.edits import contact_at
from crm_desktop.services.crm.timeline.timeline import read_timeline
from crm_desktop.services.features.accounts.account import AccountChoices
from crm_desktop.services.features.accounts.connecting import disconnect
from crm_desktop.services.features.briefs import read_brief
from crm_desktop.services.features.importing.meetings import meeting_id
from crm_desktop.services.features.today.rows import TodayTopic
from crm_desktop.services.features.today.sections import read_today
from crm_desktop.services.features.undo import undo
from tests.support.mail import ANN, ME, SIGNED, contact, exported, import_mail, mail, research
from tests.support.records import options_for
from tests.support.servers.cloud.calendars import (
    PASSWORD,
    calendar,
    day,
    diary,
    event,
    import_calendar,
    stamp,
)
from tests.support.servers.imap_accounts import add_account, eventually, status, sync
from tests.support.servers.loopback import Reply, serving
from tests.support.servers.relay import relaying

pytest_plugins = ["tests.support.servers.cloud.fixtures"]
pytestmark = pytest.mark.usefixtures("secrets")

WEEKLY = "RRULE:FREQ=WEEKLY;COUNT=3"


def put(dav, path, *events):
    dav.put(f"{path}.ics", content=calendar(*events)).raise_for_status()


def url_of(dav, port=None):
    return f"caldav://{dav.user}@127.0.0.1:{port or dav.base_url.port}"


def add_dav(store, dav, choices=None, port=None):
    return add_account(store, url_of(dav, port), choices, PASSWORD)


def on_today(store, days):
    return [item.subject for item in read_today(store, 10, day(days))[TodayTopic.MEETING].items]


def test_meetings_stay_right(store, dav, radicale):
    events = {name: event(name, n) for n, name in enumerate(("move", "off", "no", "gone"), 1)}
    events |= {"weekly": event("weekly", -7, WEEKLY), "a b@c": event("shelved", 9)}
    for name, lines in events.items():
        put(dav, f"work/{name}", lines)
    import_calendar(store, calendar(events["move"], events["weekly"]))
    account = add_dav(store, dav)
    counts = sync(store)
    assert (counts.added, counts.known, sync(store).total) == (4, 4, 0)
    assert [on_today(store, n) for n in (1, 2, 3)] == [["move"], ["off"], ["no"]]

    put(dav, "work/move", event("move", 5))
    put(dav, "work/off", event("off", 2, "STATUS:CANCELLED"))
    put(dav, "work/no", event("no", 3, my_answer="DECLINED"))
    later = event("weekly", 8, f"RECURRENCE-ID:{stamp(7)}", title="later")
    put(dav, "work/weekly", event("weekly", -7, WEEKLY, f"EXDATE:{stamp(0)}"), later)
    dav.delete("work/gone.ics")
    dav.delete("work/a b@c.ics")
    put(dav, "home/shelved", events["a b@c"])
    assert sync(store).updated == 6
    assert status(store).counts.summary("meeting") == "9 meetings: 4 added, 5 known; 6 changes"
    expected = [("weekly", -7), ("-off", 2), ("-no", 3), ("move", 5), ("later", 8), ("shelved", 9)]
    assert diary(store) == expected
    coming = read_timeline(store, contact_at(store, "ann@acme.example"), 20).pinned
    assert [each.activity.subject for each in coming] == ["move", "later", "shelved"]
    assert [on_today(store, n) for n in range(6)] == [[], [], [], [], [], ["move"]]

    dav.delete("home/shelved.ics")
    for tokens in list(radicale[1].glob(f"**/{dav.user}/*/.Radicale.cache/sync-token")):
        shutil.rmtree(tokens)
    assert (sync(store).total, diary(store)) == (1, expected[:-1])
    disconnect(store, account, remove_what_came=True)
    assert {title for title, _ in diary(store)} == {"weekly", "move"}


def test_a_meeting_goes_with_the_last_that_holds_it(store, dav):
    put(dav, "work/both", event("both", -3))
    put(dav, "work/alone", event("alone", -1, guest="bo@new.example"))
    account = add_dav(store, dav)
    sync(store)
    put(dav, "work/both", moved := event("both", -2))
    sync(store)
    import_calendar(store, calendar(moved))
    disconnect(store, account, remove_what_came=True)
    assert diary(store) == [("both", -2)]
    assert [each["emails"] for each in exported(store, "contacts")] == [["ann@acme.example"]]
    assert contact(store)["last_contact_at"]

    undo(store)
    assert diary(store) == []
    assert import_calendar(store, calendar(moved)).added == 1


def test_the_guests_in_a_file_become_contacts_once_met(store):
    import_calendar(store, calendar(event("intro", 1), event("later", 2, guest="bo@new.example")))
    with store.transaction() as connection:
        connection.exec_driver_sql("UPDATE activities SET at = now() WHERE subject = 'intro'")
        connection.exec_driver_sql(
            "UPDATE activity_guests SET place = now() WHERE address = 'ann@acme.example'"
        )
    assert count_meetings_held(store, None, datetime.now(UTC))
    assert contact(store)["last_contact_at"]
    assert "bo@new.example" not in str(exported(store, "contacts"))
    undo(store)
    assert exported(store, "contacts") == exported(store, "companies") == []


def test_choices_and_a_server_without_sync_tokens(store, dav):
    put(dav, "work/old", event("old", -400))
    put(dav, "work/weekly", event("weekly", -14, WEEKLY))
    put(dav, "work/new", event("new", 1))
    put(dav, "home/doctor", event("doctor", 1))
    import_calendar(store, calendar(event("weekly", -14, "RRULE:FREQ=WEEKLY;COUNT=1")))
    with relaying(dav.base_url.port) as relay:
        relay.on_request = lambda data: data.replace(b"sync-collection", b"sync-unheard-of")
        choices = AccountChoices(frozenset({f"/{dav.user}/home/"}), day(-3).date())
        add_dav(store, dav, choices, relay.port)
        assert sync(store).skipped == {"before the start date": 2}
        assert diary(store) == [("weekly", -14), ("weekly", 0), ("new", 1)]
        dav.delete("work/new.ics")
        relay.asked.clear()
        sync(store)
        assert diary(store) == [("weekly", -14), ("weekly", 0)]
        assert b"multiget" not in relay.asked


def test_a_cut_loses_and_doubles_nothing(store, dav, monkeypatch):
    monkeypatch.setattr(fetcher, "ENTRIES_A_PAGE", 2)
    for number in range(5):
        put(dav, f"work/{number}", event(f"m{number}", number))
    with relaying(dav.base_url.port) as relay:
        add_dav(store, dav, port=relay.port)

        def cut_second_page(data):
            if relay.asked.count(b"</c:calendar-multiget>") == 2:
                relay.cut()
            return data

        relay.on_answer = cut_second_page
        with pytest.raises(Unreachable):
            sync(store)
        assert (len(diary(store)), status(store).remaining) == (2, 3)
        relay.is_down, relay.on_answer = False, lambda data: data
        sync(store)
    assert len(diary(store)) == status(store).counts.total == 5


def test_time_passes(store, dav, monkeypatch):
    put(dav, "work/weekly", event("weekly", 7, "RRULE:FREQ=WEEKLY"))
    put(dav, "work/intro", event("intro", 1, guest="bo@new.example"))
    add_dav(store, dav)
    sync(store)
    assert (diary(store)[-1], exported(store, "contacts")) == (("weekly", 364), [])

    monkeypatch.setattr(fetcher, "today", lambda: day(28).date())
    with store.transaction() as connection:
        connection.exec_driver_sql("UPDATE activities SET at = now() WHERE subject = 'intro'")
    assert sync(store).total == 4
    assert diary(store)[-1] == ("weekly", 392)
    assert contact(store, "bo@new.example")


def test_attendance_is_evidence_and_a_coming_meeting_queues_its_brief(store, dav, monkeypatch):
    import_mail(store, [mail(ANN, ME, SIGNED, days_ago=400)])
    put(dav, "work/met", event("met", -400))
    add_dav(store, dav)
    sync(store)
    research(store)
    assert "crm.meeting-attendance" in str(exported(store, "facts"))
    assert contact(store)["title"] == "VP of Sales"

    asked = []
    writer = TaskHandler(TaskKind.MODEL, lambda run, _: asked.append(run.task.reason), slow=True)
    real, HANDLERS[:] = HANDLERS[:], [*(h for h in HANDLERS if not h.slow), writer]
    try:
        put(dav, "work/soon", event("soon", 1))
        sync(store)
        DispatcherPool(store).run_until_idle()
    finally:
        HANDLERS[:] = real
    assert "You meet soon" in asked
    assert "Ann Lee" in str(read_brief(store, meeting_id("ical:soon")))


def test_a_password_goes_nowhere_else(store, dav):
    with pytest.raises(NeedsUserAction, match="refused the user name or password"):
        add_account(store, url_of(dav), password="wrong")
    with pytest.raises(ServiceError, match="only for a server on this computer"):
        provider, answers = read_url("caldav://sam@dav.example.com")
        provider.sign_in({**answers, "password": PASSWORD}, None)
    with relaying(dav.base_url.port) as relay, serving(lambda _: "") as elsewhere:
        moved = f"HTTP/1.0 301 Moved\r\nLocation: {elsewhere.url}/\r\n\r\n".encode()
        relay.on_answer = lambda _: moved
        with pytest.raises(ServiceError, match="password was not sent there"):
            add_dav(store, dav, port=relay.port)


class Publisher:
    def __init__(self, *events):
        self.data, self.statuses = calendar(*events), []

    def __call__(self, request):
        if request.path != "/private-abc123.ics":
            return Reply(status=302, headers={"Location": "/private-abc123.ics"})
        etag = f'"{hash(self.data)}"'
        self.statuses.append(304 if request.headers["If-None-Match"] == etag else 200)
        return Reply(self.data * (self.statuses[-1] == 200), self.statuses[-1], {"ETag": etag})


def test_a_subscription(store, secrets, caplog, monkeypatch):
    caplog.set_level(logging.INFO)
    yearly = event("yearly", 20, "RRULE:FREQ=YEARLY")
    feed = Publisher(event("past", -90), event("a", 1), event("b", 2), event("c", 3), yearly)
    with serving(feed) as server:
        account = add_account(store, f"{server.url}/abc123".replace("http", "webcal"))
        assert account.name == "Work (127.0.0.1)"
        assert (sync(store).added, sync(store).total, feed.statuses[-1]) == (5, 0, 304)

        broken = [line.replace("DTSTART:", "DTSTART:x") for line in event("c", 3)]
        feed.data = whole = calendar(event("a", 4), broken, yearly)
        assert sync(store).unreadable == 1
        expected = [("past", -90), ("c", 3), ("a", 4), ("yearly", 20)]
        assert diary(store) == expected
        for feed.data in (b"", b"<html>Sign in</html>", whole[:200]):
            with pytest.raises(ServiceError, match=r"not a calendar|only part"):
                sync(store)
        assert diary(store) == expected

        feed.data = whole
        monkeypatch.setattr("crm_desktop.importers.ical.reading.HORIZON", day(400) - day(0))
        monkeypatch.setattr("crm_desktop.accounts.calendars.feed.today", day(8).date)
        assert sync(store).added == 1
    assert "abc123" in str(secrets) and "abc123" not in f"{status(store)} {caplog.text}"
    with pytest.raises(CrmError, match="unprotected"):
        parse_secure_url("http://calendar.example/a.ics")


def test_a_big_calendar_is_not_read_beside_the_window(store, monkeypatch):
    feed = Publisher(event("a", 1))
    with serving(feed) as server:
        account = add_account(store, server.url)
        sync(store)
        feed.data = calendar(event("a", 2, f"DESCRIPTION:{'Agenda ' * 6000}"))
        monkeypatch.setattr("crm_desktop.accounts.calendars.feed.parse", None)
        (watcher := AccountWatcher(store, account)).start()
        try:
            eventually(lambda: diary(store) == [("a", 2)] or status(store).trouble)
        finally:
            watcher.stop()
            watcher.join()
    assert diary(store) == [("a", 2)]


def test_on_the_command_line(store, dav, monkeypatch, capsys):
    def run(*arguments, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        assert not main([*where, "account", *arguments])

    where = options_for(store)
    put(dav, "work/a", event("a", 1))
    with serving(Publisher(event("a", 1), event("b", 2))) as server:
        run("add", url_of(dav).replace("caldav", "http"), "--me", ME, typed=PASSWORD)
        run("add", "webcal:", typed=server.url)
        run("sync")
        assert "Work (127.0.0.1): 2 meetings: 1 added, 1 known." in capsys.readouterr().out
        for expected in ([("a", 1), ("b", 2)], []):
            run("remove", status(store).account.name, "--with-data")
            run("sync")
            assert diary(store) == expected

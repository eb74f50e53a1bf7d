"""Syncing through a hub: delay, offline edits, the first sync, and workers that share a queue."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch
from uuid import UUID

import psycopg
from psycopg.conninfo import make_conninfo
from sqlalchemy import select

from benchmarks.crm import large_crm
from benchmarks.figures import RATIO, SECONDS, Figure
from benchmarks.setting import Setting
from crm_desktop.db.embedded import EmbeddedServer
from crm_desktop.db.tables.records import contacts
from crm_desktop.domain.fields import built_in
from crm_desktop.domain.records import RecordKind
from crm_desktop.host.research.dispatcher import SlowDispatcher
from crm_desktop.host.research.stages import TaskHandler
from crm_desktop.services.core.agent_control import offer_to_run_agents
from crm_desktop.services.core.queue import TaskPriority, queue
from crm_desktop.services.core.store import Location, Store
from crm_desktop.services.crm.records.edits import set_field
from crm_desktop.services.features.backups.create import back_up_daily
from crm_desktop.services.opening import open_store
from crm_desktop.sync.linking import link, sync_now
from tests.sync.wire import Wire

_DELAY = 0.05
_TASK_SECONDS = 0.5
_TITLE = built_in(RecordKind.CONTACT, "title")


def measure(setting: Setting) -> Iterator[Figure]:
    large_crm(setting.folder, setting.scale, setting.seed).rename(setting.folder / "one")
    with ExitStack() as opened:
        hub = opened.enter_context(server_in(setting.folder / "hub"))
        one, two = (
            opened.enter_context(open_store(Location(setting.folder / n))) for n in ("one", "two")
        )
        yield from _first_sync(one, two, hub)
        wire = opened.enter_context(closing(Wire(hub.conninfo)))
        for store in (one, two, one):
            _join(store, wire.url)
        wire.delay = _DELAY
        yield from _offline_edits(one, two, wire)
        yield from _delay(one, two)
        yield from _workers(setting.folder, hub.conninfo)


@contextmanager
def server_in(folder: Path) -> Iterator[EmbeddedServer]:
    server = EmbeddedServer.attach(folder, lambda _: None)
    try:
        yield server
    finally:
        server.release()


def _first_sync(one: Store, two: Store, hub: EmbeddedServer) -> Iterator[Figure]:
    plain = _seconds(partial(_dump_and_restore, one, hub))
    for name, store in (("upload", one), ("download", two)):
        seconds = _seconds(partial(_join, store, hub.conninfo))
        yield Figure(
            f"first {name}, beside pg_dump | pg_restore", seconds, SECONDS, plain, None, 3 * plain
        )


def _dump_and_restore(store: Store, hub: EmbeddedServer) -> None:
    with psycopg.connect(hub.conninfo, autocommit=True) as admin:
        admin.execute("CREATE DATABASE baseline TEMPLATE template0")
    with server_in(store.location.data_dir) as source:
        dump = [hub.bin_dir / "pg_dump", "-Fc", "-Z0", source.conninfo]
        restore = [hub.bin_dir / "pg_restore", "-d", make_conninfo(hub.conninfo, dbname="baseline")]
        with subprocess.Popen(dump, stdout=subprocess.PIPE) as dumping:
            subprocess.run(restore, stdin=dumping.stdout, check=True)


def _offline_edits(one: Store, two: Store, wire: Wire) -> Iterator[Figure]:
    ids = _some_contacts(one, 1000)
    for number in range(1000):
        set_field(one, RecordKind.CONTACT, [ids[number % len(ids)]], _TITLE, f"Title {number}")
    for name, store in (("sent", one), ("received", two)):
        wire.round_trips, cpu = 0, time.process_time()
        seconds = _seconds(partial(sync_now, store))
        yield Figure(f"1,000 offline edits {name}, at 50 ms", seconds, "{:.2f} s", at_most=2)
        yield Figure("  round trips, with connecting", wire.round_trips)
        yield Figure("  CPU, without Postgres", time.process_time() - cpu, "{:.2f} s")


def _delay(one: Store, two: Store) -> Iterator[Figure]:
    (record,) = _some_contacts(one, 1)

    def edit_and_wait(title: str) -> None:
        set_field(one, RecordKind.CONTACT, [record], _TITLE, title)
        arrived = select(contacts.c.id).where(contacts.c.id == record, contacts.c.title == title)
        while True:
            with two.transaction() as connection:
                if connection.scalar(arrived):
                    return
            time.sleep(0.01)

    with _running(one), _running(two):
        edit_and_wait("Both are running")
        delays = [_seconds(partial(edit_and_wait, f"Edit {number}")) for number in range(10)]
    for word, pick in (("median", median), ("worst", max)):
        yield Figure(
            f"an edit reaches a running device: {word}", pick(delays), "{:.2f} s", at_most=2
        )


@contextmanager
def _running(store: Store) -> Iterator[None]:
    """With every duty, once the day's backup is out of the way."""
    back_up_daily(store)
    folder = str(store.location.data_dir)
    command = sys.executable, "-m", "crm_desktop", "--data-dir", folder, "agent", "run"
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


def _workers(folder: Path, url: str) -> Iterator[Figure]:
    """The task only waits, as one does for a web page or a model."""
    slow = TaskHandler("wait", lambda *_: time.sleep(_TASK_SECONDS), slow=True)

    def clear(stores: list[Store]) -> float:
        with stores[0].transaction() as connection:
            queue(
                connection,
                _some_contacts(stores[0], 40),
                TaskPriority.ASKED,
                "Measuring",
                slow.kind,
            )
        with ThreadPoolExecutor() as threads:
            work = threads.map(SlowDispatcher.run_until_idle, map(SlowDispatcher, stores))
            return _seconds(lambda: list(work))

    with ExitStack() as opened, patch("crm_desktop.host.research.dispatcher.HANDLERS", [slow]):
        stores = [opened.enter_context(open_store(Location(folder / name, url))) for name in "ab"]
        offer_to_run_agents(stores[0])
        yield Figure(
            "two workers against one", clear(stores[:1]) / clear(stores), RATIO, at_least=1.8
        )


def _join(store: Store, url: str) -> None:
    link(store, url)
    sync_now(store)


def _some_contacts(store: Store, count: int) -> list[UUID]:
    live = select(contacts.c.id).where(contacts.c.archived_at.is_(None))
    with store.transaction() as connection:
        return list(connection.scalars(live.order_by(contacts.c.id).limit(count)))


def _seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start

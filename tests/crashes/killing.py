"""Waits until the app has frozen itself in mid-work, and kills one of the processes behind it."""

import time
from contextlib import closing, suppress
from dataclasses import dataclass, field

import psutil
import psycopg

from tests.crashes.oracle import Oracle
from tests.crashes.puppet import PATIENCE_SECONDS
from tests.crashes.tap import FROZEN
from tests.db.embedded_support import wait_until


@dataclass
class Kill:
    was_writing: bool = False  # a transaction held writes that were not yet committed
    commits: set = field(default_factory=set)  # what other sessions could see by then
    said: str = ""  # by the app, until then


def kill_when_frozen(rig, puppet, victim, delay, is_over):
    """Returns None unless the victim was there to kill. With a delay, the app runs on for it."""
    note = puppet.notes / FROZEN
    wait_until(lambda: note.is_symlink() or is_over(), PATIENCE_SECONDS)
    with suppress(FileExistsError):
        note.touch(exist_ok=False)  # Or it might freeze on its way out, with no one to resume it.
        return None
    frozen = psutil.Process(int(note.readlink().name))
    wait_until(lambda: frozen.status() == psutil.STATUS_STOPPED, PATIENCE_SECONDS)
    try:
        kill, backends = _look(rig)
        if target := _find(victim, rig, puppet.process, frozen, backends):
            if delay:
                frozen.resume()
                time.sleep(delay)
            kill.said = puppet.said
            target.kill()
            return kill
    except psutil.NoSuchProcess:
        pass
    finally:
        with suppress(psutil.NoSuchProcess):
            frozen.resume()
    return None


def _look(rig):
    """There may be no server yet, and a restore or an upgrade keeps readers out."""
    kill, backends = Kill(), []
    with suppress(psycopg.OperationalError), closing(Oracle(rig.conninfo)) as oracle:
        backends = oracle.backends_at_work()
        kill.was_writing = any(writes for _, writes in backends)
        oracle.column("SET lock_timeout = 20")
        kill.commits = oracle.commits()
    return kill, [pid for pid, _ in backends]


def _find(victim, rig, app, frozen, backends):
    """Only ever a descendant of the app, or of this process for the hub."""
    if victim in ("app", "worker"):
        return app if victim == "app" else frozen
    if victim == "child":
        return _child_of(app, "launcher.py")
    if victim == "hub":
        keeper = _child_of(psutil.Process(), str(rig.hub_data))
        with closing(Oracle(rig.hub_url)) as hub:
            backends = [pid for pid, _ in hub.backends_at_work()[:1]]
        return next((p for p in keeper.children(recursive=True) if p.pid in backends), None)
    keeper = _child_of(app, "embedded.supervisor")
    if victim == "keeper" or not keeper:
        return keeper
    postmaster = _child_of(keeper, "")  # or initdb, on a first run
    if victim == "postmaster" or not postmaster:
        return postmaster
    return next((p for p in postmaster.children() if p.pid in backends[:1] or not backends), None)


def _child_of(parent, word):
    return next((p for p in parent.children() if any(word in a for a in p.cmdline())), None)

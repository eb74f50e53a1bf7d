"""`crm-desktop account sync` and IDLE, against a Dovecot on this computer."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from email.message import EmailMessage

import psutil

from benchmarks.crm import Crm
from benchmarks.figures import MEGABYTES, SECONDS, SHARE, Figure, Unavailable
from benchmarks.setting import Setting
from crm_desktop.accounts.fetching import fetch_once
from crm_desktop.services.core.store import Location, Store
from crm_desktop.services.features.accounts.account import account_statuses
from crm_desktop.services.opening import open_store
from tests.support.generators.mailbox import FOUNDER
from tests.support.servers.dovecot import PASSWORD, Mailbox, running_dovecot, why_unavailable

MESSAGES = 20_000
_FINE_SECONDS = "{:.2f} s"
_SETTLING_SECONDS, _IDLE_SECONDS, _PATIENCE_SECONDS = 5, 10, 120


def measure(setting: Setting) -> Iterator[Figure]:
    if reason := why_unavailable():
        raise Unavailable(reason)
    messages = setting.scaled(MESSAGES)
    maildir = setting.mailbox(messages=messages, people=max(1, messages // 10), maildir=True)
    os.environ["BENCHMARK_PASSWORD"] = PASSWORD
    with running_dovecot() as dovecot:
        mailbox, crm = dovecot.mailbox(FOUNDER), setting.new_crm()
        for file in (maildir / "new").iterdir():  # Dovecot takes a file's time for its arrival.
            os.utime(file, (arrived := int(file.name.partition(".")[0]), arrived))
        dovecot.give(maildir.rename(mailbox.home))
        crm.run("account", "add", mailbox.url, "--password-env", "BENCHMARK_PASSWORD")
        backfill = crm.run("account", "sync")
        yield Figure("backfill: messages a second", messages / backfill.seconds, at_least=500)
        yield Figure("backfill: CPU, with Postgres", backfill.cpu_seconds, SECONDS)
        yield Figure("backfill: peak memory", backfill.own_megabytes, MEGABYTES)
        with open_store(Location(crm.data_dir)) as store:
            (status,) = account_statuses(store)
            yield Figure("accounted for", status.counts.total / messages, SHARE, at_least=1)
            began = time.perf_counter()
            fetch_once(store, status.account)
            checked = time.perf_counter() - began
            yield Figure("nothing new: a check, with sign-in", checked, _FINE_SECONDS, at_most=1)
            whole = crm.run("account", "sync").seconds
            yield Figure("nothing new: the whole command", whole, _FINE_SECONDS)
            crm.research()
            yield from _live(crm, store, mailbox)


def _live(crm: Crm, store: Store, mailbox: Mailbox) -> Iterator[Figure]:
    command = [sys.executable, "-m", "crm_desktop", "--data-dir", crm.data_dir, "agent", "run"]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            _seconds_until_stored(store, mailbox, "INBOX")  # This one waits for it to start.
            time.sleep(_SETTLING_SECONDS)
            for folder in ("INBOX", "Sent"):
                seconds = _seconds_until_stored(store, mailbox, folder)
                yield Figure(f"IDLE: new mail in {folder}", seconds, _FINE_SECONDS, at_most=5)
            yield Figure("idle: share of a core", server.cpu_percent(_IDLE_SECONDS) / 100, SHARE)
        finally:
            server.terminate()


def _seconds_until_stored(store: Store, mailbox: Mailbox, folder: str) -> float:
    message, before = EmailMessage(), account_statuses(store)[0].counts.added
    message["From"], message["To"], message["Date"] = FOUNDER, "new@x.example", datetime.now(UTC)
    message["Message-ID"] = f"<{before}@live.example>"
    mailbox.add(folder, message)
    began = time.perf_counter()
    while (waited := time.perf_counter() - began) < _PATIENCE_SECONDS:
        if account_statuses(store)[0].counts.added > before:
            break
        time.sleep(0.05)
    return waited

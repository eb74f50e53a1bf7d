"""`crm-desktop agent run --until-idle` on newly imported contacts, who all sign their mail."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from subprocess import DEVNULL

import psutil

from benchmarks.crm import Crm
from benchmarks.figures import MEGABYTES, SECONDS, SHARE, Figure
from benchmarks.setting import Setting
from crm_desktop.domain.gate import Subject
from crm_desktop.domain.ids import new_id
from crm_desktop.host.child import AgentRunner
from crm_desktop.host.run import Access, Run
from crm_desktop.services.core.store import Location
from crm_desktop.services.opening import open_store

_CONTACTS = 10_000
_MESSAGES_A_CONTACT = 4
_CALLS, _IDLE_SECONDS = 2000, 30
_SETTLING_SECONDS = 90  # for the first backup, and for Postgres to vacuum after the import

# An agent that does nothing but call a tool.
_CALLER = """
from crm_desktop.agent.rpc_client import serve

def call(host, params):
    for _ in range(params["times"]):
        host.call("schedule_recheck", params["arguments"])

serve({"call": call})
"""


def measure(setting: Setting) -> Iterator[Figure]:
    people = setting.scaled(_CONTACTS)
    messages = _MESSAGES_A_CONTACT * people
    crm = setting.new_crm()
    crm.import_mail(setting.mailbox(messages=messages, people=people))
    usage = crm.research()
    contacts = crm.export("contacts")
    filled = sum(all(map(contact.get, ("title", "employer", "phones"))) for contact in contacts)
    yield Figure("messages", messages)
    yield Figure("contacts", len(contacts))
    yield Figure("time", usage.seconds, SECONDS)
    yield Figure("contacts a minute", 60 * len(contacts) / usage.seconds, at_least=_CONTACTS)
    yield Figure("CPU, with the agent and Postgres", usage.cpu_seconds, SECONDS)
    yield Figure("peak memory, with the agent and Postgres", usage.all_megabytes, MEGABYTES)
    yield Figure("given a title, an employer and a phone", filled / len(contacts), SHARE)
    yield Figure("a tool call's round trip", _round_trip(crm), "{:.2f} ms", at_most=2)
    yield Figure("idle, with the agent and Postgres, of a core", _idle(crm), "{:.2%}", at_most=0.01)


def _round_trip(crm: Crm) -> float:
    """From the sandbox through the registry and back, with a tool that runs no query."""
    program = crm.data_dir.parent / "caller.py"
    program.write_text(_CALLER)
    subject = Subject(new_id(), "Ann Lee", frozenset())
    arguments = {"record": str(subject.id), "days": 1, "reason": "To time a call"}
    with (
        open_store(Location(crm.data_dir)) as store,
        closing(AgentRunner(store, program)) as runner,
    ):
        run = Run(store, subject, access=Access.RESEARCH, budget=_CALLS + 1)
        runner.call(run, "call", {"times": 1, "arguments": arguments})
        began = time.perf_counter()
        runner.call(run, "call", {"times": _CALLS, "arguments": arguments})
        return 1000 * (time.perf_counter() - began) / _CALLS


def _idle(crm: Crm) -> float:
    command = sys.executable, "-m", "crm_desktop", "--data-dir", crm.data_dir, "agent", "run"
    with psutil.Popen(command, stdout=DEVNULL, stderr=DEVNULL) as process:
        try:
            time.sleep(_SETTLING_SECONDS)
            before = _cpu_seconds(process)
            time.sleep(_IDLE_SECONDS)
            return (_cpu_seconds(process) - before) / _IDLE_SECONDS
        finally:
            process.send_signal(signal.SIGINT)


def _cpu_seconds(process: psutil.Process) -> float:
    """Its own and its descendants', living or ended."""
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))

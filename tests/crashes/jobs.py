"""The work that gets killed. Each job starts from what the one before it left."""

import csv
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tests.support.generators.mailbox import FOUNDER, write_mailbox
from tests.support.generators.people import invent_people
from tests.support.released import load_as_released

ANN, ADDRESS = "Ann Zyxel", "ann@zyxel.example"
BACKUP = "home/saved.crmbackup"
TITLES = "Clerk", "Manager", "Chair"

_FIRST_RELEASE = Path(__file__).parents[1] / "released" / "0002" / "laptop.crmbackup"
_USUAL = "app", "postmaster", "backend"


@dataclass(frozen=True)
class Job:
    name: str
    command: tuple[str, ...]  # also what takes the work up again after a kill
    victims: tuple[str, ...] = _USUAL
    script: tuple | None = None  # for the window to do, in place of the command
    is_atomic: bool = False
    survives: bool = False  # the death of any other process, and finishes its work
    serves: bool = False  # as `agent run`, until it is told to stop
    prepare: Callable = lambda rig: None


def write_files(folder, seed):
    """Each is large enough to take several transactions."""
    write_mailbox(folder / "first.mbox", messages=400, people=60, seed=seed)
    write_mailbox(folder / "second.mbox", messages=120, people=40, seed=seed + 1)
    people = [*invent_people(random.Random(seed + 2), 2300)]
    ann = [[ANN, ADDRESS, "", "", ""]]
    tables = {"first": ann + people[:1100], "second": people[1100:2200], "third": people[2200:]}
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as out:
            csv.writer(out).writerows([["Name", "Email", "Job title", "Company", "Phone"], *rows])


def _set_title(title):
    return "set", "contact", ADDRESS, "title", title


def _import_more_mail(rig):
    rig.start("import", "second.mbox").succeed()


def _load_the_first_release(rig):
    with rig.inspection() as oracle:
        oracle.column("DROP SCHEMA crm CASCADE")
        load_as_released(rig.conninfo, _FIRST_RELEASE)
        oracle.column("DELETE FROM device_settings")


def _fall_out_of_step_with_a_hub(rig):
    rig.start("remote", "link", rig.hub_url).succeed()
    rig.start("--database-url", rig.hub_url, "import", "third.csv").succeed()
    rig.start(*_set_title("Owner")).succeed()
    _import_more_mail(rig)
    rig.is_linked = True


_OPEN, _RESEARCH = ("search", "zyxel"), ("agent", "run", "--until-idle")
_AGENTS = (*_USUAL, "child")

JOBS = (
    Job("first run", _OPEN, ("app", "keeper", "postmaster", "backend"), is_atomic=True),
    Job("import mail", ("import", "first.mbox", "--me", FOUNDER), (*_USUAL, "keeper")),
    Job("research", _RESEARCH, _AGENTS, survives=True),
    Job("import CSV", ("import", "first.csv")),
    Job("edit", _set_title("Founder"), is_atomic=True),
    Job("backup", ("backup", BACKUP), is_atomic=True),
    Job("window edit", _set_title(TITLES[-1]), script=("edit", ANN, TITLES), survives=True),
    Job(
        "window import",
        ("import", "second.csv"),
        (*_USUAL, "worker"),
        script=("import", "second.csv"),
        survives=True,
    ),
    Job("agent run", _RESEARCH, _AGENTS, survives=True, serves=True, prepare=_import_more_mail),
    Job("restore", ("restore", BACKUP), is_atomic=True),
    Job("sync", ("sync",), (*_USUAL, "hub"), prepare=_fall_out_of_step_with_a_hub),
    Job("upgrade", _OPEN, prepare=_load_the_first_release),
)

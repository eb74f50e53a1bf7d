"""The command line. Each command starts Python, and starts and stops Postgres."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.crm import Crm
from benchmarks.features.feature import BULK, SCREEN, Feature
from crm_desktop.services.core.store import Location
from crm_desktop.services.opening import open_store
from tests.support.generators.large_crm import samples


def commands(data_dir: Path) -> Iterator[Feature]:
    with open_store(Location(data_dir)) as store:
        addresses = samples.addresses(store)
    some, others, crm = addresses[:3], addresses[3:6], Crm(data_dir)
    for may_grow, lines in (
        (SCREEN, [("search", typed) for typed in ("ma", "contract review", "田中")]),
        (SCREEN, [("set", "contact", address, "title", "Chair") for address in some]),
        (SCREEN, [("merge", *pair) for pair in zip(some, others, strict=True)]),
        (SCREEN, [("undo",)] * 3),
        (SCREEN, [("doctor",)] * 3),
        (BULK, [("export", "contacts", "-o", data_dir.with_name("contacts.csv"))]),
    ):
        yield Feature(f"crm-desktop {lines[0][0]}", lambda line: crm.run(*line), lines, may_grow, 1)

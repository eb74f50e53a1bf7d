"""`crm-desktop import` of a CSV of contacts, with a bare COPY of its result as the baseline."""

import csv
import random
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.crm import Crm
from benchmarks.figures import MEGABYTES, RATIO, SECONDS, Figure
from benchmarks.setting import Setting
from tests.support.generators.people import invent_people

CONTACTS = 100_000
_TABLES = (
    *("companies", "company_domains", "contacts", "contact_emails", "contact_phones"),
    *("search_entries", "search_words"),
)


def measure(setting: Setting) -> Iterator[Figure]:
    count = setting.scaled(CONTACTS)
    tenth = setting.new_crm("tenth").run("import", write_csv(setting, max(1, count // 10)))
    crm, path = setting.new_crm(), write_csv(setting, count)
    whole = crm.run("import", path)
    bare = _bare_copy(crm, setting.new_crm("copy"))
    yield Figure("contacts", len(crm.export("contacts")), at_least=count)
    yield Figure("import", whole.seconds, SECONDS, bare, at_most=20)
    yield Figure("times a bare COPY", whole.seconds / bare, RATIO, at_most=5)
    yield Figure("CPU, with Postgres", whole.cpu_seconds, SECONDS)
    yield Figure("times a tenth of the rows", whole.seconds / tenth.seconds, RATIO, at_most=12)
    yield Figure("peak memory, importer", whole.own_megabytes, MEGABYTES, at_most=400)
    yield Figure("peak memory, with Postgres", whole.all_megabytes, MEGABYTES, at_most=400)
    yield Figure("the same file again", crm.run("import", path).seconds, SECONDS)


def write_csv(setting: Setting, count: int) -> Path:
    path = setting.folder / f"contacts-{count}.csv"
    with path.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out)
        writer.writerow(["Name", "Email", "Job title", "Company", "Phone"])
        writer.writerows(invent_people(random.Random(setting.seed), count))
    return path


def _bare_copy(full: Crm, empty: Crm) -> float:
    """The seconds that the same rows take into the same indexed tables, ready made."""
    from crm_desktop.db.bulk import driver
    from crm_desktop.services.core.store import Location
    from crm_desktop.services.opening import open_store

    dumps = {}
    with open_store(Location(full.data_dir)) as store, store.transaction() as connection:
        for table in _TABLES:
            with driver(connection).cursor().copy(f"COPY {table} TO STDOUT") as copy:
                dumps[table] = b"".join(copy)
    with open_store(Location(empty.data_dir)) as store:
        began = time.perf_counter()
        with store.transaction() as connection:
            for table, dump in dumps.items():
                with driver(connection).cursor().copy(f"COPY {table} FROM STDIN") as copy:
                    copy.write(dump)
        return time.perf_counter() - began

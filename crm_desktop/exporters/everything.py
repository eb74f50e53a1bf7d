"""The whole CRM as one zip: ordinary files for other programs, and an exact copy for this one."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, count, islice
from pathlib import Path
from typing import NamedTuple, TextIO
from zipfile import ZIP_DEFLATED, ZipFile

from sqlalchemy import Connection, text

from crm_desktop.db.bulk import driver
from crm_desktop.db.catalog import prepare_for_copy, revision_of
from crm_desktop.domain.records import RecordKind
from crm_desktop.exporters.csv_table import write_csv
from crm_desktop.exporters.formats import Tally
from crm_desktop.exporters.json_array import encode
from crm_desktop.exporters.mbox import write_mbox
from crm_desktop.importers.everything.package import (
    MANIFEST,
    TABLES,
    Checksum,
    Manifest,
    table_file,
    wanted_rows,
)
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.export import Export
from crm_desktop.services.features.export.activities import logged_activities, whole_messages
from crm_desktop.services.features.export.facts import all_facts
from crm_desktop.services.features.export.records import records
from crm_desktop.system.files import replacing
from crm_desktop.system.progress import Report, share, silent

ROWS_A_FILE = 50_000  # which a spreadsheet opens with ease

_REPORT_EVERY = 2000
# JSON escapes these two characters, so COPY finds nothing to quote.
_UNQUOTED = r"(FORMAT csv, QUOTE e'\x01', DELIMITER e'\x02')"


def export_everything(store: Store, report: Report = silent, *, path: Path) -> str:
    """Returns what to tell the founder."""
    readable, exact = share(report, 0, 0.6), share(report, 0.6, 1)
    with (
        replacing(path) as draft,
        ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive,
        exporting_everything(store) as (tables, mail, facts, add_exact_copy),
    ):
        tally = Tally(sum(each.count() for each in (*tables.values(), mail, facts)), readable)
        for what, export in tables.items():
            _add_table(archive, what, replace(export, items=tally.of(export.items, what)))
        if mail.count():
            with _member(archive, "mail.mbox") as out:
                write_mbox(tally.of(mail.items, "messages"), out)
        with _member(archive, "facts.jsonl") as out:
            out.writelines(f"{encode(fact)}\n" for fact in tally.of(facts.items, "facts"))
        add_exact_copy(archive, exact)
    return f"Exported everything to {path.name}"


def _add_exact_copy(connection: Connection, archive: ZipFile, report: Report) -> None:
    prepare_for_copy(connection)
    counts = {}
    for done, table in enumerate(TABLES):
        rows = f"FROM {table.name} AS it WHERE {wanted_rows(table)}"
        if not connection.scalar(text(f"SELECT EXISTS (SELECT {rows})")):
            continue
        member = archive.open(table_file(table.name), "w", force_zip64=True)
        statement = f"COPY (SELECT to_json(it) {rows}) TO STDOUT {_UNQUOTED}"
        with io.BufferedWriter(member) as out, driver(connection).cursor().copy(statement) as lines:
            for number, line in enumerate(lines):
                out.write(line)
                if not number % _REPORT_EVERY:
                    report("Writing the exact copy…", done / len(TABLES))
        counts[table.name] = number + 1
    files = {each.filename: Checksum(each.file_size, each.CRC) for each in archive.infolist()}
    archive.writestr(MANIFEST, Manifest(str(revision_of(connection)), counts, files).to_json())
    report("Finishing…", 1)


def _add_table(archive: ZipFile, what: str, export: Export) -> None:
    for number in count(1):
        first = list(islice(export.items, 1))
        if not first and number > 1:
            return
        part = chain(first, islice(export.items, ROWS_A_FILE - 1))
        with _member(archive, f"{what}.csv" if number == 1 else f"{what}-{number}.csv") as out:
            write_csv(replace(export, items=part), out)


@contextmanager
def _member(archive: ZipFile, name: str) -> Iterator[TextIO]:
    with io.TextIOWrapper(archive.open(name, "w", force_zip64=True), "utf-8", newline="") as out:
        yield out


class Everything(NamedTuple):
    tables: dict[str, Export]
    mail: Export
    facts: Export
    add_exact_copy: Callable[[ZipFile, Report], None]


@contextmanager
def exporting_everything(store: Store) -> Iterator[Everything]:
    """One moment's data, which can be read until the exit."""
    with store.snapshot() as connection:
        tables = {kind.value: records(connection, kind, with_archived=True) for kind in RecordKind}
        tables["activities"] = logged_activities(connection, with_archived=True)
        mail, facts = whole_messages(connection), all_facts(connection, with_archived=True)
        yield Everything(tables, mail, facts, partial(_add_exact_copy, connection))

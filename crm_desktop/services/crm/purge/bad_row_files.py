"""Purges people from the CSV files in which imports saved their rejected rows."""

import csv
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote
from uuid import UUID

from sqlalchemy import Connection, select

from crm_desktop.db.bulk import among
from crm_desktop.db.tables.records import contacts
from crm_desktop.domain.text import words
from crm_desktop.services.crm.records.elements import EMAILS
from crm_desktop.system.atomic_files import atomic_write

FOLDER = "rows-to-fix"


@dataclass(frozen=True)
class RowIdentifiers:
    """The addresses, profiles and names that identify some people in a row."""

    handles: Collection[str]  # addresses and profiles, as `_spaced` spells them
    names: Collection[frozenset[str]]  # whose words may be in several cells

    def are_in(self, cells: list[str]) -> bool:
        text = _spaced(" ".join(cells))
        held = set(text.split())
        return any(one in text for one in self.handles) or any(one <= held for one in self.names)


def saved_tables(data_dir: Path) -> list[Path]:
    return list((data_dir / FOLDER).glob("*.csv"))


def row_identifiers(connection: Connection, ids: Collection[UUID]) -> RowIdentifiers:
    query = select(*contacts.c["name", "linkedin_url"]).where(among(contacts.c.id, ids))
    people = connection.execute(query).all()
    addresses = {row["value"] for row in EMAILS.rows_of(connection, ids)}
    handles = list(addresses - EMAILS.held_by_others(connection, addresses, ids))
    handles += [url.partition("linkedin.com")[2] or url for _, url in people if url]
    names = (
        frozenset(words(name.partition(", ")[0] if name.count(" ") > 1 else name))
        for name, _ in people
    )
    return RowIdentifiers(set(map(_spaced, handles)), {name for name in names if len(name) > 1})


def purge_saved_rows(path: Path, identifiers: RowIdentifiers) -> None:
    """Rewrites a file without their rows. Its delimiter or encoding may have been changed."""
    data = path.read_bytes()
    encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8"
    with path.open(encoding=encoding, errors="surrogateescape", newline="") as file:
        lines = file.readlines()
    csv.field_size_limit(max(csv.field_size_limit(), len(data)))
    delimiter = max(",;\t", key="".join(lines[:1]).count)
    reader, kept, start = csv.reader(lines, delimiter=delimiter), [], 0
    for cells in reader:
        if not start or not identifiers.are_in(cells):
            kept.append("".join(lines[start : reader.line_num]))
        start = reader.line_num
    if len(kept) < 2:
        path.unlink()
    elif kept != lines:
        with atomic_write(path) as draft:
            draft.write_bytes("".join(kept).encode(encoding, "surrogateescape"))


def _spaced(text: str) -> str:
    return f" {' '.join(words(unquote(text)))} "

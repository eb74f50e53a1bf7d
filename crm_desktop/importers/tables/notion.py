"""A database as Notion exports it: a CSV file, and a folder with a Markdown page for each row."""

import re
from collections import Counter
from collections.abc import Sequence

from crm_desktop.domain.values import LONGEST_TEXT
from crm_desktop.importers.decoding import decode
from crm_desktop.importers.tables.sheet import Sheet, rewritten, sample, with_linked_names
from crm_desktop.services.features.importing.files import ImportFile, read_heads

_ID = "[0-9a-f]{32}"
_DATABASE = re.compile(rf" {_ID}(?:_all)?\.csv$")
_PAGE = re.compile(rf" {_ID}\.md$")
# After a related page's name. Its path has no spaces, but it may have brackets.
_RELATION = re.compile(
    rf" ?\((?:https://(?:[\w-]+\.)*notion\.(?:so|site|com)/\S{{0,500}}?{_ID}(?:\?[\w=&]*)?"
    rf"|\S{{0,1000}}?%20{_ID}\.(?:md|html|csv))\)"
)
_ZONE = re.compile(r"^(.{6,40}\d(?: [AP]M)?) \((GMT(?:[-+][\d:]+)?|UTC|[A-Z]{3,4})\)$")
_ADDRESS = re.compile(r"[^\s@]+@\S+")
_PAGE_COLUMN = "Notes (page)"


def is_notion_page(name: str) -> bool:
    return bool(_PAGE.search(name))


def is_from_notion(sheet: Sheet) -> bool:
    return bool(_DATABASE.search(sheet.name) or _RELATION.search(sample(sheet)))


def from_notion(sheet: Sheet) -> Sheet:
    def rewrite(cells: list[str]) -> None:
        for at, cell in enumerate(cells):
            if cell.endswith(")"):
                cells[at] = _ZONE.sub(r"\1 \2", "; ".join(_related(cell)))

    return rewritten(with_linked_names(sheet, _related), rewrite)


def pages_folder(sheet: Sheet) -> tuple[str, ...]:
    """The possible names of the folder of pages beside a database: with its id or without."""
    if not (found := _DATABASE.search(sheet.name)):
        return ()
    title = sheet.name[: found.start()].rpartition("/")[2]
    return title + found[0].removesuffix(".csv").removesuffix("_all"), title


def with_pages(sheet: Sheet, pages: Sequence[ImportFile]) -> tuple[Sheet, list[ImportFile]]:
    """Each page's text becomes a note of its row. Also returns the pages that fit no one row."""
    rows = [row.cells for row in sheet.rows() if not row.fault]
    titles = Counter(cells[0] for cells in rows)

    def identity(title: str, values: Sequence[str]) -> tuple[str, ...]:
        """Namesakes are told apart by their addresses."""
        addresses = filter(_ADDRESS.fullmatch, values) if titles[title] > 1 else ()
        return title, *sorted(addresses)

    known = Counter(identity(cells[0], cells[1:]) for cells in rows)
    texts: dict[tuple[str, ...], str] = {}
    unplaced = []
    for page, data in zip(pages, read_heads(pages, 4 * LONGEST_TEXT + 1), strict=True):
        title, values, text = _page(decode(data), sheet.header)
        if text and known[key := identity(title, values)] == 1 and key not in texts:
            texts[key] = text
        elif text:
            unplaced.append(page)

    def rewrite(cells: list[str]) -> None:
        cells[-1] = texts.get(identity(cells[0], cells[1:]), "")

    return (rewritten(sheet, rewrite, [_PAGE_COLUMN]) if texts else sheet), unplaced


def _page(markdown: str, header: Sequence[str]) -> tuple[str, list[str], str]:
    """Splits a page into its title, the values that repeat its row, and its own text."""
    title, _, rest = markdown.replace("\r\n", "\n").strip().partition("\n")
    first, _, after = rest.strip().partition("\n\n")
    pairs = [line.partition(": ") for line in first.splitlines()]
    if not pairs or pairs[0][0] not in header:
        return title.removeprefix("# ").strip(), [], rest.strip()
    values = [value.strip() for _, _, value in pairs]
    return title.removeprefix("# ").strip(), values, after.strip()


def _related(cell: str) -> list[str]:
    *names, rest = _RELATION.split(cell)
    if rest or not all(name.startswith(", ") for name in names[1:]):
        return [cell]
    return [name.removeprefix(", ").strip() for name in names]

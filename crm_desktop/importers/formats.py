"""Registry of the file formats that need no column mapping. To add one, list it in `FORMATS`."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import NamedTuple

from dateutil.tz import tzlocal

from crm_desktop.domain.incoming import Incoming
from crm_desktop.importers.ical import LARGEST_CALENDAR, is_calendar, read_calendar
from crm_desktop.importers.vcard.ldif import is_ldif, read_ldif
from crm_desktop.importers.vcard.reading import is_vcard, read_vcards
from crm_desktop.services.features.importing.files import ImportFile, name_of


class ImportFormat(NamedTuple):
    noun: str  # as in "over the limit for a calendar"
    suffixes: tuple[str, ...]  # which files of a folder or zip are worth a look
    largest: int  # in bytes
    recognises: Callable[[bytes], bool]  # by the start of the file
    read: Callable[[ImportFile], Iterable[Incoming]]


def _read_calendar(file: ImportFile) -> list[Incoming]:
    """Reads it whole, so that a calendar past a limit is refused before any of it is stored."""
    with file.open("rb") as stream:
        data, zone = stream.read(), tzlocal()
    return list(read_calendar(data, name_of(file), today=datetime.now(zone).date(), zone=zone))


# In the order of import: what others link to comes first.
FORMATS = (
    ImportFormat("vCards", (".vcf", ".vcard"), 2 << 30, is_vcard, read_vcards),
    ImportFormat("an LDIF address book", (".ldif", ".ldi"), 200 << 20, is_ldif, read_ldif),
    ImportFormat("a calendar", (".ics",), LARGEST_CALENDAR, is_calendar, _read_calendar),
)

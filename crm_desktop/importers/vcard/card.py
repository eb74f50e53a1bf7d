"""Reads one vCard's properties, hiding the differences between versions and programs."""

import re
from contextlib import suppress
from functools import cached_property
from uuid import UUID

from crm_desktop.domain.text import one_line
from crm_desktop.importers.content_lines import ContentComponent, ContentProperty

_LEAST_PREFERRED = 101
_BUILT_IN_LABEL = re.compile(r"_\$!<(.*)>!\$_")
# These say nothing that the property's name does not.
_PLAIN_TYPES = {"", "pref", "voice", "internet", "postal", "parcel", "dom", "intl", "msg"}


def bare_uid(uid: str) -> str:
    """Normalises a UID, since programs differ in how they spell one UUID."""
    with suppress(ValueError):
        return str(UUID(uid))
    return uid


class VCard:
    def __init__(self, component: ContentComponent) -> None:
        component.is_old = component.text("VERSION") == "2.1"
        self.component = component
        self.text = component.text
        self._ranked: dict[str, list[ContentProperty]] = {}
        self.uid = bare_uid(self.text("UID"))
        self.kind = (self.text("KIND") or self.text("X-ADDRESSBOOKSERVER-KIND")).lower()

    @cached_property
    def is_ours(self) -> bool:
        """Whether this CRM wrote it, so that it needs no tidying."""
        with suppress(ValueError):
            return self.uid == f"crm:{UUID(self.uid.removeprefix('crm:'))}"
        return False

    @property
    def source_id(self) -> str | None:
        if self.is_ours:
            return self.uid
        return f"vcard:{self.uid}" if self.uid else None

    def ranked(self, name: str) -> list[ContentProperty]:
        """The filled properties of a name, the preferred first."""
        if name not in self.component.lines:
            return []
        if name not in self._ranked:
            filled = [found for found in self.component.all(name) if found.value.strip("; \t")]
            self._ranked[name] = sorted(filled, key=_preference) if len(filled) > 1 else filled
        return self._ranked[name]

    def label(self, found: ContentProperty) -> str:
        """Such as "home" or "work, cell", or the owner's own words."""
        if own := self._labels.get(found.group):
            built_in = _BUILT_IN_LABEL.fullmatch(own)
            return re.sub(r"(?<=[a-z])FAX", ", fax", built_in[1]).lower() if built_in else own
        types = (
            each.strip().removeprefix("x-") for each in found.parameter("TYPE").lower().split(",")
        )
        return ", ".join(dict.fromkeys(each for each in types if each not in _PLAIN_TYPES))

    @cached_property
    def _labels(self) -> dict[str, str]:
        labels = self.component.all("X-ABLABEL")
        return {label.group: one_line(label.text) for label in labels if label.group}

    def count_custom_labels(self, *names: str) -> int:
        """How many of these properties have a label that their owner made up."""
        labels = (self._labels.get(found.group) for name in names for found in self.ranked(name))
        return sum(1 for label in labels if label and not _BUILT_IN_LABEL.fullmatch(label))

    def texts(self, name: str) -> list[str]:
        found = self.ranked(name)
        return list(dict.fromkeys(each.text for each in found)) if found else []

    def pieces(self, name: str, count: int) -> list[str]:
        """The first parts of a structured value, blank where they are missing."""
        found = self.ranked(name)
        return ((found[0].pieces(";") if found else []) + [""] * count)[:count]

    @cached_property
    def name(self) -> str:
        shown = self.text("FN")
        if self.is_ours and shown:
            return shown
        family, given, middle = self.pieces("N", 3)
        if not shown or shown in (f"{family}, {given}", f"{family}, {given} {middle}"):
            return one_line(f"{given} {middle.replace(',', ' ')} {family}")
        # For want of a name, phones show an address or a number.
        is_substitute = not (family or given) and shown in self.texts("EMAIL") + self.texts("TEL")
        return "" if is_substitute else shown

    @property
    def company_name(self) -> str:
        return self.pieces("ORG", 1)[0] or self.name

    @cached_property
    def is_company(self) -> bool:
        if self.kind or self.is_ours:
            return self.kind in ("org", "organization")
        if self.text("X-ABSHOWAS").upper() == "COMPANY":
            return True
        if any(self.pieces("N", 2)) or not (company := self.pieces("ORG", 1)[0]):
            return False
        return self.name == company or not (self.name or self.text("EMAIL"))

    @property
    def phones(self) -> list[ContentProperty]:
        return [phone for phone in self.ranked("TEL") if not self._is_fax(phone)]

    @property
    def faxes(self) -> list[ContentProperty]:
        return list(filter(self._is_fax, self.ranked("TEL")))

    def _is_fax(self, phone: ContentProperty) -> bool:
        types = phone.parameter("TYPE").lower()
        is_only_fax = "fax" in types and "voice" not in types and "cell" not in types
        return is_only_fax or "fax" in self._labels.get(phone.group, "").lower()

    @property
    def tags(self) -> list[str]:
        tags = [tag for found in self.component.all("CATEGORIES") for tag in found.pieces(",")]
        if self.is_ours:
            return tags
        if len(tags) == 1:  # Thunderbird escapes the commas between them
            tags = tags[0].split(",")
        # Google and Android file everyone under this one.
        return [tag for tag in tags if tag.lower().replace(" ", "") != "mycontacts"]


def _preference(found: ContentProperty) -> int:
    rank = found.parameter("PREF")
    if rank.isdecimal() and len(rank) <= 3:
        return int(rank)
    return 1 if "pref" in found.parameter("TYPE").lower().split(",") else _LEAST_PREFERRED

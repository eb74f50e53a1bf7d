"""An incoming record of an import, with the keys that it can be matched by."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from uuid import UUID

from crm_desktop.domain.addresses import company_domain
from crm_desktop.domain.duplicates.identity import RecordTraits, SourceId
from crm_desktop.domain.duplicates.name_matching import is_only_address
from crm_desktop.domain.employers import matches_domain
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.incoming import IncomingRecord, RecordMention
from crm_desktop.domain.pipelines import DealOutcome
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import words
from crm_desktop.domain.websites import name_from_page, split_websites
from crm_desktop.services.crm.matching.match_keys import name_key

MENTION = "mention"  # in place of a system, for a record that a file did no more than name
_ADDRESSES = {RecordKind.CONTACT: "email", RecordKind.COMPANY: "domain", RecordKind.DEAL: ""}
is_at_domain = lru_cache(maxsize=1 << 15)(matches_domain)


@dataclass
class ImportMemory:
    """What the earlier rows of the same file have said."""

    listed: set[UUID] = field(default_factory=set)  # the records that a row has described
    rows: set[UUID] = field(default_factory=set)  # those of them that a row was about
    # At a company that this file made, there is no one to look for but those whom it has named.
    made_companies: set[UUID] = field(default_factory=set)
    names: set[int] = field(default_factory=set)
    companies: dict[RecordMention, UUID] = field(default_factory=dict)
    introductions: list[tuple[UUID, RecordMention]] = field(default_factory=list)
    barred: dict[UUID, str] = field(default_factory=dict)  # by key
    numbered: dict[UUID, UUID] = field(default_factory=dict)  # by a key that two accounts have

    def for_next_file(self) -> "ImportMemory":
        return ImportMemory(barred=self.barred, numbered=self.numbered)


class ImportEntry:
    __slots__ = (
        *("addresses", "barred", "company", "company_id", "guessed_company_id", "handles", "id"),
        *("is_mention", "is_new", "key", "name", "own_id", "profile", "record", "system", "values"),
        *("employer_domain", "fresh_id", "is_doubtful", "is_name_weak", "is_row", "traits"),
        "withheld",
    )

    def __init__(self, record: IncomingRecord, *, is_mention: bool = False) -> None:
        self.record, self.values, self.is_mention = record, record.values, is_mention
        self.is_row = False  # whether its row is about it, and does not merely describe it
        if record.kind is RecordKind.COMPANY and "domain" in self.values:
            self.values = _with_pages_as_links(self.values)
        self.addresses: tuple[str, ...] = self.values.get(_ADDRESSES[record.kind], ())
        name = self.values.get("name", "")
        # A weak name does not replace one that is stated.
        self.is_name_weak = (
            record.kind is RecordKind.CONTACT
            and " " not in name
            and any(is_only_address(name, address) for address in self.addresses)
        )
        self.name = "" if self.is_name_weak else name_key(record.kind, name)
        self.profile: str | None = self.values.get("linkedin_url")
        self.handles = (*self.addresses, self.profile) if self.profile else self.addresses
        self.own_id = own_id(record.source_id)
        self.key, self.system = self._source()
        self.employer_domain = self._employer_domain() if self.addresses else None
        self.traits = self._traits()
        # The same row makes the same record on any device.
        firm = self.values.get("company_id")
        parts = self.key, self.name, self.handles[:1], firm and firm.name
        self.fresh_id = derived_id("record", record.kind, *parts)
        self.withheld: tuple[str, ...] = ()  # addresses that the founder said were never theirs
        self.company: ImportEntry | None = None
        self.company_id: UUID | None = None
        self.guessed_company_id: UUID | None = None
        # What became of it. With no id and no reason, it is an id that nothing here has yet.
        self.id: UUID | None = None
        self.is_new = False
        self.is_doubtful = False  # a bare id that records of several accounts have
        self.barred = ""

    @classmethod
    def mentioned(
        cls, mention: RecordMention, company: RecordMention | None = None
    ) -> "ImportEntry":
        stated: dict[str, Any] = {"name": mention.name, "company_id": company}
        stated[_ADDRESSES[mention.kind]] = mention.address and (mention.address,)
        values = {key: value for key, value in stated.items() if key and value}
        return cls(IncomingRecord(mention.kind, "", mention.source_id, values), is_mention=True)

    @property
    def place(self) -> UUID | None:
        return self.company_id or self.guessed_company_id

    @property
    def can_be_made(self) -> bool:
        is_person = self.record.kind is RecordKind.CONTACT and not self.is_mention
        return bool("name" in self.values or self.handles or is_person)

    @property
    def named_company(self) -> RecordMention | None:
        """The company that a row of another system names, without giving its domain."""
        company: RecordMention | None = self.values.get("company_id")
        is_bare = company and company.name and not company.address
        return company if is_bare and not self.is_mention and not self.own_id else None

    def link_company(self) -> None:
        """Takes over the id of its company, once that has been matched."""
        if company := self.company:
            self.company_id = company.id
            self.traits.company = None if company.is_doubtful else company.id

    def withhold(self, addresses: Iterable[str]) -> None:
        self.withheld = tuple(addresses)
        self.addresses = tuple(a for a in self.addresses if a not in self.withheld)
        self.handles = tuple(a for a in self.handles if a not in self.withheld)

    def content_key(self) -> UUID:
        record = self.record
        custom = sorted((column.label, str(value)) for column, value in record.custom.items())
        content = sorted((key, str(value)) for key, value in self.values.items())
        system = MENTION if self.is_mention else None
        return derived_id(record.kind, system, content, custom, record.note)

    def _traits(self) -> RecordTraits:
        values, record = self.values, self.record
        traits = RecordTraits(
            (values["name"],) if self.name else (), False, self.addresses, self.profile
        )
        traits.created_at = values.get("created_at")
        if record.source_id and self.system:
            traits.source_ids = (SourceId(self.system, self.key),)
        elif record.custom:
            numbers = (v for c, v in record.custom.items() if _is_id_column(c.label, record.kind))
            traits.source_ids = [SourceId("sheet", number) for number in numbers]
        if record.kind is RecordKind.CONTACT:
            traits.phones = values.get("phone", ())
        elif record.kind is RecordKind.COMPANY:
            traits.pages, traits.location = values.get("links", ()), values.get("location")
        else:
            stage, closed_at = values.get("stage_id"), values.get("closed_at")
            traits.outcome = stage and (stage.outcome or DealOutcome.OPEN)
            traits.close_date = values.get("close_date") or (closed_at and closed_at.date())
            traits.amount, traits.as_of = values.get("amount"), record.as_of
        return traits

    def _employer_domain(self) -> str | None:
        """That of the first address, if it goes with the company that the row names."""
        if (company := self.named_company) and (domain := company_domain(self.addresses[0])):
            return domain if is_at_domain(company.name or "", domain) else None
        return None

    def _source(self) -> tuple[UUID | None, str | None]:
        """Its id in another system; or, if nothing else tells it apart, its whole content."""
        record = self.record
        if record.source_id:
            return derived_id(record.kind, record.source_id), record.source_id.partition(":")[0]
        if self.handles:
            return None, None
        return self.content_key(), MENTION if self.is_mention else None


@lru_cache(maxsize=1 << 10)
def _is_id_column(label: str, kind: RecordKind) -> bool:
    """A spreadsheet's own numbering is kept as a custom field, yet it tells its rows apart."""
    return words(label) in (["id"], ["record", "id"], [kind.noun, "id"])


def _with_pages_as_links(values: dict[str, Any]) -> dict[str, Any]:
    domains, pages = split_websites(values.get("name", ""), values["domain"])
    values = values | {"domain": domains, "links": (*values.get("links", ()), *pages)}
    if pages and not domains:
        values.setdefault("name", name_from_page(pages[0]))
    return {key: value for key, value in values.items() if value != ()}


def own_id(source_id: str | None) -> UUID | None:
    """The id in a file that this CRM exported."""
    try:
        return UUID(source_id[4:]) if source_id and source_id.startswith("crm:") else None
    except ValueError:
        return None

"""The kinds of record, and how one refers to another."""

from enum import StrEnum
from typing import NamedTuple
from uuid import UUID

from crm_desktop.domain.text import counted


class RecordKind(StrEnum):
    CONTACT = "contacts"
    COMPANY = "companies"
    DEAL = "deals"

    @property
    def noun(self) -> str:
        return self.name.lower()

    @property
    def id_column(self) -> str:
        """What other tables call their reference to a record of this kind."""
        return f"{self.noun}_id"

    @property
    def address_key(self) -> str:
        """The field by which a record is recognised, if it has one."""
        return _TRAITS[self].address_key

    @property
    def icon(self) -> str:
        return _TRAITS[self].icon

    def counted(self, count: int) -> str:
        return counted(count, self.noun, self.value)


class _Traits(NamedTuple):
    address_key: str
    icon: str


_TRAITS = {
    RecordKind.CONTACT: _Traits(address_key="email", icon="user"),
    RecordKind.COMPANY: _Traits(address_key="domain", icon="building-2"),
    RecordKind.DEAL: _Traits(address_key="", icon="handshake"),
}


class Ref(NamedTuple):
    kind: RecordKind
    id: UUID


class Link(NamedTuple):
    """A record as another one shows it."""

    ref: Ref
    name: str

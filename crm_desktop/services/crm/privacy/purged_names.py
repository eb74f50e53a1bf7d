"""Tells a purged person from someone else at their address, by hashes of the parts of their name.

Another laptop, or a backup, may know a second person at an address that was theirs alone where
they were purged. In any doubt, the purge wins.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import Connection, select

from crm_desktop.db.bulk import among, existing
from crm_desktop.db.tables.people import tombstones
from crm_desktop.db.tables.records import contact_emails, contacts
from crm_desktop.domain.addresses import is_role_address
from crm_desktop.domain.duplicates.identity import is_poor_guess
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.names import name_parts, nicknames_of, short_forms
from crm_desktop.domain.ownership import stamp_of
from crm_desktop.services.crm.privacy.tombstones import key_marks


class _Holder(NamedTuple):
    id: UUID
    address: str
    parts: tuple[str, ...]  # of their name, or none if it says too little to tell people apart


def name_part_marks(connection: Connection, contact_ids: Collection[UUID]) -> set[UUID]:
    """What a purge of these contacts leaves beside the marks of their addresses."""
    marks = set()
    for _, address, parts in _holders(connection, contact_ids):
        if parts:
            marks.add(_script_mark(address, parts))
            marks.update(_mark(address, "part", part) for part in parts)
            marks.update(_mark(address, "short", short) for short in short_forms(parts[0]))
    return marks


def other_people(
    connection: Connection, contact_ids: Collection[UUID], marks: set[UUID]
) -> set[UUID]:
    """Of these contacts, those who are surely not the person purged at any of their addresses."""
    holders = [h for h in _holders(connection, contact_ids) if key_marks(h.address) & marks]
    named = existing(
        connection, tombstones, {_script_mark(h.address, h.parts) for h in holders if h.parts}
    )
    fitting = _fitting_names(connection, ((h.address, h.parts) for h in holders))
    in_doubt = {
        h.id
        for h in holders
        if not h.parts or _script_mark(h.address, h.parts) not in named or h[1:] in fitting
    }
    return {h.id for h in holders} - in_doubt


def purged_by_name(
    connection: Connection, parties: Iterable[tuple[str, str]]
) -> set[tuple[str, str]]:
    """Of some (address, name) in mail at purged addresses, those in the purged person's name."""
    split = {party: (party[0], name_parts(party[1])) for party in parties}
    fitting = _fitting_names(connection, split.values())
    return {party for party, parts in split.items() if parts in fitting}


def _fitting_names(
    connection: Connection, names: Iterable[tuple[str, tuple[str, ...]]]
) -> set[tuple[str, tuple[str, ...]]]:
    marked = {(address, parts): list(_part_marks(address, parts)) for address, parts in names}
    wanted = {mark for each in marked.values() for marks in each for mark in marks}
    found = existing(connection, tombstones, wanted)
    return {
        name
        for name, each in marked.items()
        if _fits(*name, [not marks.isdisjoint(found) for marks in each])
    }


def _fits(address: str, parts: tuple[str, ...], matches: list[bool]) -> bool:
    """Two parts agree, or the given name does at a mailbox named for it, as with a new surname."""
    if sum(matches) != 1 or not matches[0] or is_role_address(address):
        return sum(matches) > 1
    return address.startswith(parts[0][0]) or parts[0] in address.partition("@")[0]


def _part_marks(address: str, parts: tuple[str, ...]) -> Iterator[set[UUID]]:
    for at, part in enumerate(parts):
        forms = {part, *nicknames_of(part), *(() if at else short_forms(part))}
        yield {_mark(address, "short", part), *(_mark(address, "part", form) for form in forms)}


def _holders(connection: Connection, contact_ids: Collection[UUID]) -> Iterator[_Holder]:
    query = select(contacts, contact_emails.c.value)
    query = query.join_from(contacts, contact_emails).where(among(contacts.c.id, contact_ids))
    for row in connection.execute(query).mappings().all():
        name, address = row["name"], row["value"]
        is_guess = not stamp_of(row, "name").by_person and is_poor_guess(name, "", address)
        parts = name_parts(name)
        yield _Holder(
            row["id"], address, () if is_guess or "@" in name or len(parts) < 2 else parts
        )


def _script_mark(address: str, parts: tuple[str, ...]) -> UUID:
    """That a full name was purged here. Names in two scripts cannot be told apart."""
    return _mark(address, "script", "latin" if "".join(parts).isascii() else "other")


def _mark(address: str, role: str, text: str) -> UUID:
    return derived_id("purged name", address, role, text)

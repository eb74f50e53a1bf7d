"""Links between records. One whose end is not here yet waits for the file that brings it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import RowMapping, select

from crm_desktop.db.bulk import among
from crm_desktop.db.tables.activities import activities
from crm_desktop.db.tables.deals import deal_people
from crm_desktop.db.tables.importing import awaited_links
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.activities.storing import add_links
from crm_desktop.services.deals.creating import person_row
from crm_desktop.services.importing.drafts import Draft, held_rows, update_columns
from crm_desktop.services.importing.entries import Entry
from crm_desktop.services.importing.ledger import REMOVED, Ledger
from crm_desktop.services.importing.lookups import by_ids, by_keys
from crm_desktop.services.importing.removals import removed_rows
from crm_desktop.services.journal.change import Change
from crm_desktop.services.records.kinds import table_of
from crm_desktop.services.timeline.rows import activity_of


class End(NamedTuple):
    table: str
    key: UUID  # its id, or the key of its id in another system
    is_here: bool = True


class Link(NamedTuple):
    """An activity's record, a deal's person, or the company of a contact or a deal."""

    owner: End
    target: End
    role: str | None = None
    as_of: datetime | None = None  # of the row that states it


def end_of(entry: Entry) -> End | None:
    if entry.barred or not (key := entry.id or entry.key):
        return None
    return End(entry.record.kind.value, key, entry.id is not None)


def write_links(change: Change, ledger: Ledger, links: Iterable[Link]) -> set[UUID]:
    """Returns the deals that gained a person, or a role for one."""
    ready, waiting = [], []
    for link in links:
        owner, target, role, as_of = link
        if owner.is_here and target.is_here:
            ready.append(link)
        else:
            ends = {"owner_table": owner.table, "owner_key": owner.key, "role": role}
            ends |= {"target_table": target.table, "target_key": target.key, "as_of": as_of}
            waiting.append({"id": derived_id("awaited", owner.key, target.key), **ends})
    if waiting:
        change.put(awaited_links, waiting)
    by_owner = [link for link in ready if link.owner.table != activities.name]
    _link_activities(change, [link for link in ready if link.owner.table == activities.name])
    for kind in (RecordKind.CONTACT, RecordKind.DEAL):
        employed = (k for k in by_owner if k.owner.table == kind and k.target.table == "companies")
        _link_companies(change, ledger, kind, employed)
    people = [link for link in by_owner if link.target.table == RecordKind.CONTACT]
    return _add_people(change, ledger, people)


def link_awaited(change: Change) -> int:
    """Returns how many links still wait."""
    query = select(awaited_links).order_by(awaited_links.c.created_at)
    rows = change.connection.execute(query).mappings().all()
    found = _records(change, rows)
    links = {
        row["id"]: Link(
            End(row["owner_table"], owner), End(row["target_table"], to), row["role"], row["as_of"]
        )
        for row in rows
        if (owner := found.get(row["owner_key"])) and (to := found.get(row["target_key"]))
    }
    write_links(change, Ledger(), links.values())
    change.delete(awaited_links, links)
    return len(rows) - len(links)


def _records(change: Change, rows: Sequence[RowMapping]) -> dict[UUID, UUID]:
    keys: defaultdict[str, set[UUID]] = defaultdict(set)
    for row in rows:
        keys[row["owner_table"]].add(row["owner_key"])
        keys[row["target_table"]].add(row["target_key"])
    found = {key: key for key in keys[activities.name]}
    for kind in RecordKind:
        found |= by_ids(change.connection, kind, keys[kind])
        found |= {key: ids[-1] for key, ids in by_keys(change.connection, kind, keys[kind]).items()}
    return found


def _link_companies(
    change: Change, ledger: Ledger, kind: RecordKind, links: Iterable[Link]
) -> None:
    """A record's links are weighed one after another, as their rows would have been."""
    rounds: defaultdict[int, list[Draft]] = defaultdict(list)
    seen: Counter[UUID] = Counter()
    for owner, company, _, as_of in links:
        draft = Draft(owner.key, False, {"company_id": company.key}, as_of=as_of)
        rounds[seen[owner.key]].append(draft)
        seen[owner.key] += 1
    for drafts in rounds.values():
        update_columns(change, ledger, table_of(kind), held_rows(change, kind, drafts))


def _link_activities(change: Change, links: Sequence[Link]) -> None:
    refs = defaultdict(list)
    for owner, target, *_ in links:
        refs[owner.key].append(Ref(RecordKind(target.table), target.key))
    if refs:
        rows = change.rows(activities, refs)
        add_links(change, [(activity_of(row), refs[row["id"]]) for row in rows])


def _add_people(change: Change, ledger: Ledger, links: Sequence[Link]) -> set[UUID]:
    if not links:
        return set()
    roles: dict[tuple[UUID, UUID], str | None] = {}
    for deal, person, role, _ in links:
        roles[deal.key, person.key] = role or roles.get((deal.key, person.key))
    query = select(deal_people).where(among(deal_people.c.deal_id, {deal for deal, _ in roles}))
    held = {(row.deal_id, row.contact_id): row.id for row in change.connection.execute(query)}
    gone = removed_rows(change.connection, deal_people, {end for pair in roles for end in pair})
    settled = {*held, *((UUID(row["deal_id"]), UUID(row["contact_id"])) for row in gone)}
    new = {pair: role for pair, role in roles.items() if pair not in settled}
    for deal_id, _ in roles.keys() - new.keys() - held.keys():
        ledger.leave_out(deal_id, "People", REMOVED)
    change.create(deal_people, [person_row(*pair, role) for pair, role in new.items()])
    recast = {i: {"role": roles[pair]} for pair, i in held.items() if roles.get(pair)}
    recast_ids = change.update(deal_people, recast)
    return {deal for deal, _ in new} | {deal for (deal, _), i in held.items() if i in recast_ids}

"""Matches each entry to a record: by source id, address, profile or domain, else by name.

A key only proposes candidates. The identity rules say whether the entry differs from them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import Connection, Row, text

from crm_desktop.db.bulk import array_text
from crm_desktop.db.tables.records import companies
from crm_desktop.domain.addresses import domain_of
from crm_desktop.domain.duplicates.identity import (
    LOCAL_SYSTEMS,
    RecordTraits,
    SourceId,
    companies_differ,
    deals_differ,
    is_unique_id,
    match_rank,
    people_differ,
    share_id,
)
from crm_desktop.domain.duplicates.name_matching import NameSimilarity, is_shortened, names_differ
from crm_desktop.domain.ids import derived_id, new_id
from crm_desktop.domain.pipelines import DealOutcome
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.crm.matching import candidates
from crm_desktop.services.crm.matching.candidates import (
    MERGED,
    MOST_NAMESAKES,
    MergedDeals,
    NameAtCompany,
    Namesake,
)
from crm_desktop.services.crm.matching.entries import MENTION, ImportEntry, ImportMemory
from crm_desktop.services.crm.matching.match_keys import name_key
from crm_desktop.services.crm.privacy.tombstones import outside_purged_companies
from crm_desktop.services.crm.records.addresses import former_owners
from crm_desktop.services.crm.records.employers import companies_by_address
from crm_desktop.services.features.importing.blocked import block_purged

_COLUMNS = {
    RecordKind.CONTACT: """r.company_id, r.linkedin_url AS profile,
        ARRAY(SELECT value FROM contact_emails WHERE contact_id = r.id) AS addresses,
        ARRAY(SELECT value FROM contact_phones WHERE contact_id = r.id) AS phones""",
    RecordKind.COMPANY: """r.location,
        ARRAY(SELECT value FROM company_domains WHERE company_id = r.id) AS addresses,
        ARRAY(SELECT value FROM company_links WHERE company_id = r.id) AS pages""",
    RecordKind.DEAL: """r.company_id, r.amount, r.close_date,
        (SELECT outcome FROM stages WHERE id = r.stage_id) AS outcome,
        CAST(COALESCE(r.stamps -> 'stage_id', r.stamps -> '*') ->> 'as_of' AS timestamptz) AS as_of,
        r.created_at < COALESCE((SELECT at FROM change_sets WHERE id = r.created_in), now())
        AND NOT EXISTS (
            SELECT FROM stage_moves JOIN stages ON stages.id = stage_id
            WHERE deal_id = r.id AND at = r.created_at AND outcome <> 'open'
        ) AS is_creation_stated""",
}
# A file still calls a record what it was called before it was renamed or merged here.
_CANDIDATES = """
    SELECT r.id, r.name, r.created_at, {columns},
        CASE WHEN r.stamps ? 'name'
            THEN COALESCE(r.stamps -> 'name' ->> 'owner', '') ELSE r.origin
        END NOT IN ('human', 'import') AS is_name_guessed,
        ARRAY(SELECT system || ' ' || COALESCE(variant_of, id) FROM {noun}_sources
              WHERE {noun}_id = r.id AND system <> '{mention}') AS sources,
        CASE WHEN r.stamps ? 'name' THEN ARRAY(
            SELECT old #>> '{{}}' FROM changes JOIN change_sets AS s ON s.id = change_set_id
            WHERE record_id = r.id AND table_name = '{table}' AND field = 'name'
              AND NOT s.reverted AND s.step IS DISTINCT FROM 'undo'
              AND (s.actor = 'human' OR (
                  old_stamp ? 'owner' AND EXISTS (SELECT FROM {noun}_sources WHERE {noun}_id = r.id)
              ))
        ) END AS earlier_names,
        ARRAY(
            SELECT old ->> 'name' FROM redirects JOIN changes ON record_id = redirects.id
            WHERE target_id = r.id AND action = 'delete' AND table_name = '{table}'
        ) AS merged_names
    FROM {table} AS r WHERE r.id = ANY(CAST(:ids AS uuid[]))
"""

AMBIGUOUS = "with a name that several records have"


@dataclass(slots=True)
class MatchCandidate:
    id: UUID
    traits: RecordTraits
    merged_names: Collection[str] = ()


def load_candidates(
    connection: Connection, kind: RecordKind, ids: Collection[UUID]
) -> dict[UUID, MatchCandidate]:
    if not ids:
        return {}
    query = _CANDIDATES.format(
        columns=_COLUMNS[kind], table=kind.value, noun=kind.noun, mention=MENTION
    )
    rows = connection.execute(text(query), {"ids": array_text(ids)})
    return {row.id: _candidate(kind, row) for row in rows}


def _candidate(kind: RecordKind, row: Row[tuple[object, ...]]) -> MatchCandidate:
    merged = tuple(filter(None, row.merged_names))
    sources = (each.rpartition(" ") for each in row.sources)
    traits = RecordTraits(
        (row.name, *filter(None, row.earlier_names or ()), *merged),
        row.is_name_guessed,
        source_ids=[SourceId(system, UUID(key)) for system, _, key in sources],
        created_at=row.created_at,
    )
    if kind is RecordKind.CONTACT:
        traits.addresses, traits.phones = row.addresses, row.phones
        traits.company, traits.profile = row.company_id, row.profile
    elif kind is RecordKind.COMPANY:
        traits.addresses, traits.pages, traits.location = row.addresses, row.pages, row.location
    else:
        traits.company, traits.amount = row.company_id, row.amount
        traits.close_date, traits.outcome = row.close_date, DealOutcome(row.outcome)
        traits.as_of, traits.is_creation_guessed = row.as_of, not row.is_creation_stated
    return MatchCandidate(row.id, traits, merged)


class _Holders:
    """The records that have each address, profile or domain.

    Where very many have one, only a namesake is looked for, so that the work stays linear.
    """

    def __init__(self, kind: RecordKind, ids: dict[str, list[UUID]], crowded: set[str]) -> None:
        self._kind, self._ids, self.crowded = kind, ids, crowded
        self._by_name: defaultdict[tuple[str, str], dict[UUID, None]] = defaultdict(dict)

    def of(self, handle: str, name: str) -> Sequence[UUID]:
        if handle in self.crowded and name:
            return list(self._by_name.get((handle, name), ()))[-MOST_NAMESAKES:]
        return self._ids.get(handle, [])[:MOST_NAMESAKES]

    def are_several(self, handle: str) -> bool:
        return handle in self.crowded or len(self._ids.get(handle, ())) > 1

    def add(self, handle: str, record_id: UUID, known: dict[UUID, MatchCandidate]) -> None:
        ids = self._ids.setdefault(handle, [])
        if handle in self.crowded:
            self._index(handle, known[record_id])
        elif record_id not in ids:
            ids.append(record_id)
            if len(ids) > MOST_NAMESAKES:
                self.crowded.add(handle)
                self.index_names([handle], known)

    def index_names(self, handles: Iterable[str], known: dict[UUID, MatchCandidate]) -> None:
        for handle in handles:
            for record_id in self._ids.get(handle, ()):
                self._index(handle, known[record_id])

    def _index(self, handle: str, candidate: MatchCandidate) -> None:
        for name in candidate.traits.names:
            self._by_name[handle, name_key(self._kind, name)][candidate.id] = None


class ImportMatcher:
    """Matches the entries of one kind in one batch."""

    def __init__(
        self, change: Change, kind: RecordKind, entries: Sequence[ImportEntry], memory: ImportMemory
    ) -> None:
        self._change, self._kind, self._entries, self._memory = change, kind, entries, memory
        connection = change.connection
        holders, crowded = candidates.by_handles(connection, kind, entries)
        self._holders = _Holders(kind, holders, crowded)
        self._shared = _shared_addresses(entries) if kind is RecordKind.CONTACT else set()
        for entry in entries:
            self._key_if_contested(entry)
        self._by_key = candidates.by_keys(connection, kind, {e.key for e in entries if e.key})
        self._by_id = candidates.by_ids(connection, kind, {e.own_id for e in entries if e.own_id})
        addresses = [a for e in entries if kind is RecordKind.CONTACT for a in e.addresses]
        self._removed = former_owners(connection, addresses) if addresses else {}
        groups = (*holders.values(), *self._by_key.values(), *self._removed.values())
        self._known = load_candidates(connection, kind, {i for ids in groups for i in ids})
        self._holders.index_names(crowded, self._known)
        self._sources: list[dict[str, object]] = []
        self._met: dict[UUID, Namesake] = {}
        self._namesakes: defaultdict[NameAtCompany, list[Namesake]] = defaultdict(list)
        self._merely_named: dict[str, Namesake] = {}
        self._contested: set[NameAtCompany] = set()
        self._taken: set[UUID] = set()  # ids that a new record cannot have

    def match(self) -> None:
        """Gives each entry an id, new if need be, or a reason to stay out."""
        # A record goes to the row that is plainly its own, before any that merely could be.
        for entry in sorted(self._entries, key=lambda entry: entry.key not in self._by_key):
            if not entry.barred and (found := self._by_keys(entry, NameSimilarity.SAME)):
                self._assign_id(entry, found)
        rest = [entry for entry in self._entries if not entry.id]
        block_purged(self._change, self._kind, [e for e in rest if not self._by_keys(e)])
        rest = [entry for entry in rest if not entry.barred]
        self._load_namesakes(rest)
        has_deals = rest and self._kind is RecordKind.DEAL
        merged = MergedDeals(self._change.connection) if has_deals else None
        for entry in rest:
            found = self._by_keys(entry) or self._by_name(entry)
            if merged and not (found or entry.is_mention or entry.record.source_id):
                entry.barred = MERGED if merged.take(entry) else entry.barred
            self._assign_id(entry, found)

    def save_sources(self) -> None:
        """Saves the source ids. Call once the records exist."""
        self._change.create(candidates.sources_of(self._kind), self._sources)

    def _key_if_contested(self, entry: ImportEntry) -> None:
        """Keys a row by its content if its address is shared, so that it matches next time."""
        if not entry.key and any(map(self._is_shared, entry.handles)):
            entry.key = entry.content_key()

    def _is_shared(self, handle: str) -> bool:
        return handle in self._shared or self._holders.are_several(handle)

    def _by_keys(
        self, entry: ImportEntry, least: NameSimilarity = NameSimilarity.DIFFERENT
    ) -> UUID | None:
        """`least` is how alike the names must be, for a match by address or domain."""
        if entry.own_id in self._by_id:
            return self._by_id[entry.own_id]
        if entry.key in self._by_key and (found := self._by_source(entry, entry.key)):
            return found
        ids = [i for handle in entry.handles for i in self._holders.of(handle, entry.name)]
        if self._removed and not ids:
            ids = [i for address in entry.addresses for i in self._removed.get(address, ())]
        if not ids:
            return None
        if least is NameSimilarity.SAME:
            names = entry.traits.names
            ids = [i for i in ids if names and names[0] in self._known[i].traits.names]
        return self._closest(entry, ids)

    def _by_source(self, entry: ImportEntry, key: UUID) -> UUID | None:
        ids, source_id = self._by_key[key], entry.record.source_id
        if not source_id or is_unique_id(source_id):
            return ids[0]
        if len(ids) > 1 and not (entry.name or entry.handles):
            # Two accounts have this id. The row's company tells which is meant; or else it is the
            # one in this import, or the latest.
            company = entry.traits.company
            there = [i for i in ids if company and self._known[i].traits.company == company]
            met = there[0] if len(there) == 1 else self._memory.numbered.get(key)
            entry.is_doubtful = met not in ids
            return met if met in ids else ids[-1]
        return self._closest(entry, ids)

    def _closest(self, entry: ImportEntry, ids: Sequence[UUID]) -> UUID | None:
        fitting = [i for i in dict.fromkeys(ids) if not self._differs(entry, i)]
        if len(fitting) > 1:
            return max(
                fitting, key=lambda i: match_rank(self._kind, entry.traits, self._known[i].traits)
            )
        return fitting[0] if fitting else None

    def _differs(self, entry: ImportEntry, record_id: UUID) -> bool:
        mine, theirs = entry.traits, self._known[record_id].traits
        in_one_file = entry.is_row and record_id in self._memory.rows
        if self._kind is RecordKind.COMPANY:
            return companies_differ(mine, theirs, in_one_file=in_one_file)
        if self._kind is RecordKind.DEAL:
            if entry.is_mention and not share_id(mine, theirs):
                return False
            return deals_differ(mine, theirs, in_one_file=in_one_file)
        common = [address for address in mine.addresses if address in theirs.addresses]
        is_shared = bool(common) and all(map(self._is_shared, common))
        return people_differ(mine, theirs, in_one_file=in_one_file, is_address_shared=is_shared)

    def _load_namesakes(self, unknown: Sequence[ImportEntry]) -> None:
        if not unknown:
            return
        connection = self._change.connection
        if self._kind is RecordKind.CONTACT:
            # This CRM's own export would have named a company, if they had one.
            unplaced = (e for e in unknown if e.addresses and not e.company_id and not e.own_id)
            self._guess_companies([entry for entry in unplaced if not self._by_keys(entry)])
        told_apart: defaultdict[NameAtCompany, set[object]] = defaultdict(set)
        places: set[NameAtCompany] = set()
        for entry in unknown:
            places.update(filter(self._may_be_taken, self._places(entry)))
            if entry.record.source_id or entry.handles:
                told_apart[entry.name, entry.place].add(entry.key or entry.handles[0])
        if self._kind is RecordKind.CONTACT:
            self._contested = {place for place, people in told_apart.items() if len(people) > 1}
        self._merely_named = candidates.merely_named(connection, self._kind)
        self._met = {one.id: one for one in self._merely_named.values()}
        for place, found in candidates.namesakes(connection, self._kind, places).items():
            self._namesakes[place] = [self._met.setdefault(one.id, one) for one in found]
        waiting = (self._merely_named.get(entry.name) for entry in unknown)
        near = {one.id for some in (*self._namesakes.values(), waiting) for one in some if one}
        self._known |= load_candidates(connection, self._kind, near - self._known.keys())
        self._taken = candidates.taken_ids(connection, self._kind, [e.fresh_id for e in unknown])

    def _guess_companies(self, entries: Sequence[ImportEntry]) -> None:
        if not entries:
            return
        first = [entry.addresses[0] for entry in entries]
        allowed = outside_purged_companies(self._change.connection, first)
        found = companies_by_address(self._change, allowed)
        self._memory.made_companies.update(self._change.created(companies))
        for entry in entries:
            entry.guessed_company_id = found.get(entry.addresses[0])

    def _places(self, entry: ImportEntry) -> list[NameAtCompany]:
        """A bare name is enough for a link, a company or a deal, but not for a person's own row."""
        if not entry.name:
            return []
        places: list[NameAtCompany] = [(entry.name, entry.place)] if entry.place else []
        is_bare_link = entry.is_mention and not entry.handles
        if is_bare_link or (not entry.place and self._kind is not RecordKind.CONTACT):
            places.append((entry.name, None))
        return places

    def _may_be_taken(self, place: NameAtCompany) -> bool:
        return place[1] not in self._memory.made_companies or hash(place) in self._memory.names

    def _assign_id(self, entry: ImportEntry, found: UUID | None) -> None:
        if found and self._is_row_of_merged_deal(entry, found):
            entry.barred = MERGED
            return
        entry.id = found
        if not found and not entry.barred and entry.can_be_made:
            fresh = new_id() if entry.fresh_id in self._taken else entry.fresh_id
            entry.id, entry.is_new = entry.own_id or fresh, True
            self._taken.add(fresh)
        if entry.id:
            self._learn(entry, entry.id)

    def _is_row_of_merged_deal(self, entry: ImportEntry, record_id: UUID) -> bool:
        """Where a system has both deals, only the kept one's row says what stage it is in."""
        if self._kind is not RecordKind.DEAL or not entry.record.source_id or entry.is_mention:
            return False
        if not (deal := self._known.get(record_id)) or not (name := entry.values.get("name")):
            return False
        ids = {each for each in deal.traits.source_ids if each.system == entry.system}
        return len(ids) > 1 and name in deal.merged_names and name != deal.traits.names[0]

    def _by_name(self, entry: ImportEntry) -> UUID | None:
        for place in self._places(entry):
            alike = self._namesakes.get(place, ())
            fitting = [one for one in alike[: MOST_NAMESAKES + 1] if self._could_be(entry, one)]
            if fitting and self._kind is RecordKind.COMPANY:
                return self._closest(entry, [one.id for one in fitting]) or fitting[0].id
            is_unique = len(fitting) == 1 and len(alike) <= MOST_NAMESAKES
            if is_unique and place not in self._contested:
                return fitting[0].id
            if fitting and entry.system == MENTION:
                entry.barred = AMBIGUOUS
                return None
        waiting = self._merely_named.pop(entry.name, None)
        return waiting.id if waiting and self._could_be(entry, waiting) else None

    def _could_be(self, entry: ImportEntry, other: Namesake) -> bool:
        """Whether a namesake may be this entry. A name is a weak key, so little rules one out."""
        is_listed = other.id in self._memory.listed
        has_id = entry.record.source_id and (entry.system not in LOCAL_SYSTEMS or is_listed)
        if (has_id and entry.system in other.systems) or (entry.profile and other.profile):
            return False
        if self._kind is RecordKind.DEAL:
            is_alike = not is_listed and other.company_id == entry.place
            return entry.is_mention or (is_alike and not self._differs(entry, other.id))
        if self._kind is RecordKind.COMPANY:
            has_other_domain = entry.addresses and other.addresses
            return entry.is_mention or not (has_other_domain or self._differs(entry, other.id))
        if not (entry.addresses and other.addresses):
            return not self._differs(entry, other.id)
        # Two addresses at one host, or in two rows of one file, are two people.
        hosts = set(map(domain_of, other.addresses))
        return not is_listed and hosts.isdisjoint(map(domain_of, entry.addresses))

    def _learn(self, entry: ImportEntry, record_id: UUID) -> None:
        """Remembers the match, since later rows may be about the same record."""
        if self._removed:
            entry.withhold(a for a in entry.addresses if record_id in self._removed.get(a, ()))
        if candidate := self._known.get(record_id):
            self._learn_traits(entry, candidate)
        else:
            self._known[record_id] = MatchCandidate(record_id, entry.traits)
        for handle in entry.handles:
            self._holders.add(handle, record_id, self._known)
        self._key_if_contested(entry)
        if entry.key and self._is_worth_keeping(entry):
            self._keep_source(entry, entry.key, record_id)
        self._learn_name(entry, record_id)

    def _learn_name(self, entry: ImportEntry, record_id: UUID) -> None:
        if not entry.is_mention:
            self._memory.listed.add(record_id)
        if entry.is_row:
            self._memory.rows.add(record_id)
        if entry.is_new:
            self._met[record_id] = Namesake(record_id, entry.place)
            for place in {(entry.name, entry.place), (entry.name, None)}:
                self._namesakes[place].append(self._met[record_id])
        if entry.place:
            self._memory.names.add(hash((entry.name, entry.place)))
        if known := self._met.get(record_id):
            known.addresses += entry.addresses
            known.systems.append(entry.system)
            known.profile = known.profile or entry.profile

    def _learn_traits(self, entry: ImportEntry, candidate: MatchCandidate) -> None:
        held, stated = candidate.traits, entry.traits
        if held.covers(stated):
            return
        if stated.names and held.names and (name := stated.names[0]) != held.names[0]:
            is_short = self._kind is RecordKind.CONTACT and is_shortened(name, held.names[0])
            entry.is_name_weak = name in candidate.merged_names or is_short
        candidate.traits = held.joined(stated, keeps_name=entry.is_name_weak or entry.is_mention)

    def _keep_source(self, entry: ImportEntry, key: UUID, record_id: UUID) -> None:
        ids = self._by_key.setdefault(key, [])
        if len(ids) + (record_id not in ids) > 1 and not entry.is_doubtful:
            self._memory.numbered[key] = record_id
        if record_id not in ids and (entry.record.source_id or not ids):
            row_id, variant_of = (derived_id(key, record_id), key) if ids else (key, None)
            owner = self._kind.id_column
            self._sources.append(
                {"id": row_id, owner: record_id, "system": entry.system, "variant_of": variant_of}
            )
            ids.append(record_id)

    def _is_worth_keeping(self, entry: ImportEntry) -> bool:
        if entry.system == MENTION:  # a company is found by its old name after it is renamed
            return entry.is_new or self._kind is RecordKind.COMPANY
        return entry.own_id not in self._by_id


def _shared_addresses(people: Sequence[ImportEntry]) -> set[str]:
    """Those that the batch itself gives to different people."""
    first: dict[str, str] = {}
    shared = set()
    for entry in people:
        for address in entry.addresses if entry.name else ():
            name = entry.values["name"]
            other = first.setdefault(address, name)
            if other != name and address not in shared and names_differ(name, other, address):
                shared.add(address)
    return shared

"""The contacts that are one person beyond doubt. SQL finds who shares a clue, to be judged."""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import combinations
from uuid import UUID

from sqlalchemy import Connection, text

from crm_desktop.db.bulk import array_text
from crm_desktop.domain.addresses import is_role_address
from crm_desktop.domain.ownership import Actor, stamp_of
from crm_desktop.domain.twins import (
    MOST_BEARERS,
    Person,
    are_told_apart,
    is_one_at,
    is_one_by_phone,
    is_one_by_profile,
)
from crm_desktop.services.people.name_keys import full_names, spelt_by_address
from crm_desktop.services.people.removed_addresses import former_owners
from crm_desktop.services.people.twin_scope import WORKPLACES, Scope
from crm_desktop.services.records.elements import EMAILS

_CLUES = f"""
    WITH people AS MATERIALIZED (SELECT *, {{news}} AS is_news FROM {{people}} AS person),
    names (id, name) AS MATERIALIZED (
        SELECT id, name FROM {full_names("people")} AS names UNION ALL {spelt_by_address("people")}
    ), bearers AS MATERIALIZED (
        SELECT id, company_id, linkedin_url, is_news, name, count FROM names JOIN (
            SELECT name, count(*) FROM names GROUP BY name HAVING count(*) > 1
        ) AS shared USING (name) JOIN people USING (id)
    )
    SELECT 'profile' AS clue, array_agg(id) AS ids, CAST(NULL AS uuid) AS company_id, 0 AS bearers
    FROM people WHERE linkedin_url IS NOT NULL
    GROUP BY linkedin_url HAVING count(*) BETWEEN 2 AND {MOST_BEARERS} AND bool_or(is_news)
    UNION ALL
    SELECT 'phone', array_agg(people.id), NULL, 0
    FROM people JOIN contact_phones ON contact_id = people.id
    GROUP BY translate(value, '()-./ ', '') HAVING count(*) BETWEEN 2 AND {MOST_BEARERS}
    AND bool_or(is_news)
    AND (min(family) = max(family) OR bool_or(octet_length(folded) > length(folded)))
    UNION ALL
    SELECT 'company', array_agg(id), company_id, max(count) FROM (
        SELECT name, place.company_id, id, count, is_news, linkedin_url, bool_or(has_address)
        FROM bearers JOIN {WORKPLACES.format(people="bearers")} AS place USING (id)
        GROUP BY 1, 2, 3, 4, 5, 6
    ) AS staff (name, company_id, id, count, is_news, linkedin_url, has_address)
    GROUP BY name, company_id HAVING count(*) = 2 AND bool_or(is_news)
    AND NOT bool_and(has_address) AND count(linkedin_url) < 2
"""
_PEOPLE = text("""
    SELECT contacts.*, coalesce(group_id, created_in) AS made_in, ARRAY(
        SELECT system FROM contact_sources WHERE contact_id = contacts.id AND system <> 'mention'
    ) AS systems
    FROM contacts LEFT JOIN change_sets ON change_sets.id = created_in
    WHERE contacts.id = ANY(CAST(:ids AS uuid[]))
""")
_ADDRESSES = text("""
    SELECT contact_id, own.value, mail.name, owner.company_id,
           greatest(last_received_at, last_sent_at) AS used_at
    FROM contact_emails AS own LEFT JOIN correspondents AS mail ON address = own.value
    LEFT JOIN company_domains AS owner ON owner.value = split_part(own.value, '@', 2)
    WHERE contact_id = ANY(CAST(:ids AS uuid[]))
    ORDER BY used_at NULLS FIRST, own.position DESC
""")

Pair = tuple[UUID, UUID]


def twin_people(connection: Connection, scope: Scope) -> list[Pair]:
    if scope.around is not None and len(scope.around) < 2:
        return []
    query = _CLUES.format(people=scope.people, news=scope.is_news("person"))
    if not (groups := scope.rows(connection, query)):
        return []
    people = _load(connection, {each for group in groups for each in group.ids})
    found: dict[Pair, None] = {}
    for group in groups:
        if people.keys() >= set(group.ids):
            sharing = [people[each] for each in sorted(set(group.ids))]
            found |= dict.fromkeys(_judged(group.clue, sharing, group.company_id, group.bearers))
    return _without_rivals(people, list(found))


def _judged(clue: str, sharing: list[Person], company_id: UUID, bearers: int) -> Iterator[Pair]:
    """A number that anyone else has too is a switchboard's."""
    pairs = list(combinations(sharing, 2))
    if clue == "profile":
        pairs = [pair for pair in pairs if is_one_by_profile(*pair)]
    elif clue == "company":
        pairs = [pair for pair in pairs if is_one_at(company_id, *pair, bearers)]
    elif not all(is_one_by_phone(*pair) for pair in pairs):
        return
    yield from ((one.id, other.id) for one, other in pairs if not are_told_apart(one, other))


def _without_rivals(people: dict[UUID, Person], pairs: list[Pair]) -> list[Pair]:
    """Whoever could be either of two different people is left for the founder."""
    counts = Counter(each for pair in pairs for each in pair)
    torn = set()
    for one in (each for each, count in counts.items() if count > 1):
        partners = [people[b if a == one else a] for a, b in pairs if one in (a, b)]
        if any(are_told_apart(*rivals) for rivals in combinations(partners, 2)):
            torn.add(one)
    return [pair for pair in pairs if torn.isdisjoint(pair)]


def _load(connection: Connection, ids: Collection[UUID]) -> dict[UUID, Person]:
    """Leaves out those with an address that is shared, or that the founder took off someone."""
    wanted, people = {"ids": array_text(ids)}, {}
    for row in connection.execute(_PEOPLE, wanted).mappings():
        dates = stamp_of(row, "company_id").as_of, row["last_contact_at"]
        people[row["id"]] = Person(
            row["id"],
            row["name"],
            row["title"],
            row["linkedin_url"],
            systems=frozenset(row["systems"]),
            listed_in=row["made_in"] if row["origin"] == Actor.IMPORT else None,
            known_at=max(filter(None, dates), default=None),
            present_companies={row["company_id"]} - {None},
        )
    addresses = connection.execute(_ADDRESSES, wanted).all()
    for contact_id, address, name, *_ in addresses:
        people[contact_id].addresses.append(address)
        people[contact_id].names_on_mail += filter(None, [name])
    for last in {row.contact_id: row for row in addresses if row.company_id}.values():
        if (person := people[last.contact_id]).known_at in (None, last.used_at):
            person.present_companies.add(last.company_id)  # whatever an older file has said
    values = [row.value for row in addresses]
    shared = (value for value, ids in EMAILS.holders(connection, values).items() if len(ids) > 1)
    doubtful = {*former_owners(connection, values), *filter(is_role_address, values), *shared}
    return {i: person for i, person in people.items() if doubtful.isdisjoint(person.addresses)}

"""The companies without a domain that are another, beyond doubt."""

from collections import Counter
from collections.abc import Iterator
from uuid import UUID

from sqlalchemy import Connection, Row, text

from crm_desktop.domain.addresses import company_name_from_domain
from crm_desktop.domain.employers import is_same_employer, matches_domain, spells_domain
from crm_desktop.domain.evidence import Kind
from crm_desktop.services.people.name_keys import named_people
from crm_desktop.services.people.twin_scope import Scope

_AT_ONE_DOMAIN = """
    SELECT DISTINCT bare.id, owner.company_id, false
    FROM companies AS bare JOIN contacts ON contacts.company_id = bare.id
    JOIN company_domains AS owner ON owner.value = split_part(email, '@', 2)
    WHERE bare.domain IS NULL AND {scope.contacts}
      AND NOT EXISTS (SELECT FROM company_domains WHERE value = owner.value AND id <> owner.id)
"""
_WITH_ONE_PERSON = f"""
    WITH alike AS MATERIALIZED (
        SELECT unnest(array_agg(id)) AS id FROM {{scope.companies}} AS firms
        GROUP BY split_part(name_key, ' ', 1) HAVING count(*) > 1 AND count(domain) < count(*)
    ), staff AS MATERIALIZED (
        SELECT company_id, email, domain, given, family, split_part(name_key, ' ', 1) AS word
        FROM {named_people("company_id IN (TABLE alike) AND {scope.contacts}")} AS people
        JOIN companies ON companies.id = company_id
        WHERE family <> ''
    )
    SELECT DISTINCT bare.company_id, other.company_id, false
    FROM staff AS bare JOIN staff AS other USING (word, given, family)
    WHERE bare.domain IS NULL AND bare.company_id <> other.company_id
      AND (bare.email IS NULL OR other.email IS NULL)
"""
# One name begins the other. A short name that begins two longer ones could be either.
_BY_ANOTHER_NAME = f"""
    WITH firms AS MATERIALIZED (
        SELECT id, name_key, domain FROM {{scope.companies}} AS firms WHERE archived_at IS NULL
    ), begun AS MATERIALIZED (
        SELECT short.id AS short_id, long.id AS long_id, long.name_key,
               short.domain IS NULL AS is_short_bare, long.domain IS NULL AS is_long_bare
        FROM firms AS long, string_to_array(long.name_key, ' ') AS words,
             generate_series(1, least(cardinality(words), 3)) AS length, firms AS short
        WHERE short.name_key = array_to_string(words[1 : length], ' ') AND short.id <> long.id
    ), pairs (bare_id, owner_id) AS (
        SELECT short_id, unnest(array_agg(long_id) FILTER (WHERE NOT is_long_bare)) FROM begun
        WHERE is_short_bare GROUP BY short_id HAVING count(DISTINCT name_key) = 1
        UNION SELECT long_id, short_id FROM begun WHERE is_long_bare AND NOT is_short_bare
    )
    SELECT bare_id, owner_id, EXISTS (
        SELECT FROM contacts JOIN facts ON facts.contact_id = contacts.id
        JOIN evidence ON fact_id = facts.id
        JOIN company_domains AS own ON own.value = split_part(source, '@', 2)
        WHERE contacts.company_id = owner_id AND own.company_id = owner_id AND field = 'employer'
          AND key = (SELECT name_key FROM companies WHERE id = bare_id)
          AND NOT dismissed AND trusted AND kind = '{Kind.SIGNATURE.value}'
    ) FROM pairs
"""
# No other system knows them as two.
_UNSETTLED = """
    SELECT bare.id, bare.name, other.id AS other_id, other.name AS other_name, other.domain,
           is_signed, {news} AS is_news
    FROM ({pairs}) AS pairs (bare_id, other_id, is_signed)
    JOIN companies AS bare ON bare.id = bare_id JOIN companies AS other ON other.id = other_id
    WHERE bare.archived_at IS NULL AND other.archived_at IS NULL AND NOT EXISTS (
        SELECT FROM company_sources AS a JOIN company_sources AS b USING (system)
        WHERE a.company_id = bare.id AND b.company_id = other.id AND system <> 'mention'
      )
"""
_ANY_IS_BARE = text("SELECT EXISTS (SELECT FROM companies WHERE domain IS NULL)")
_ANYONE_WAITS = """
    SELECT FROM contacts WHERE email IS NULL AND company_id IS NOT NULL AND {scope.contacts} LIMIT 1
"""

Pair = Row[tuple[UUID, str, UUID, str, str | None, bool, bool]]


def twin_companies(connection: Connection, scope: Scope) -> list[tuple[UUID, UUID]]:
    """One that could be either of two is left for the founder."""
    if not connection.scalar(_ANY_IS_BARE):
        return []
    found = {(each.id, each.other_id): each for each in _alike(connection, scope)}
    partners = Counter(bare_id for bare_id, _ in found)
    return sorted(ids for ids, pair in found.items() if pair.is_news and partners[pair.id] == 1)


def _alike(connection: Connection, scope: Scope) -> Iterator[Pair]:
    def pairs(query: str) -> list[Pair]:
        news = f"({scope.is_news('bare')} OR {scope.is_news('other')})"
        return scope.rows(connection, _UNSETTLED.format(pairs=query.format(scope=scope), news=news))

    yield from filter(_writes_from_its_domain, pairs(_AT_ONE_DOMAIN))
    yield from filter(_is_its_other_name, pairs(_BY_ANOTHER_NAME))
    if scope.rows(connection, _ANYONE_WAITS.format(scope=scope)):
        yield from (p for p in pairs(_WITH_ONE_PERSON) if is_same_employer(p.name, p.other_name))


def _writes_from_its_domain(pair: Pair) -> bool:
    is_unnamed = pair.other_name == company_name_from_domain(pair.domain)
    is_alike = is_unnamed or is_same_employer(pair.name, pair.other_name)
    return is_alike and matches_domain(pair.name, pair.domain)


def _is_its_other_name(pair: Pair) -> bool:
    """Its domain spells the name, or its people sign with it."""
    return (matches_domain if pair.is_signed else spells_domain)(pair.name, pair.domain)

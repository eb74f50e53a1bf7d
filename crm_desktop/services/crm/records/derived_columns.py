"""Keeps the derived columns of records, which lists sort by, in step with their sources."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from uuid import UUID

from sqlalchemy import Connection, func, select, text

from crm_desktop.db.bulk import among, array_text, batches, patch_rows
from crm_desktop.db.tables.records import companies, contacts
from crm_desktop.domain.addresses import company_name_from_domain
from crm_desktop.domain.employers import employer_key, matches_domain
from crm_desktop.domain.ownership import stamp_of
from crm_desktop.services.core.journal.change import Change

# A call or a meeting counts as contact once it has begun.
_HELD = "place <= clock_timestamp() AND a.kind IN ('call', 'meeting') AND NOT a.cancelled"

_CONTACTS = text(f"""
    UPDATE contacts AS c
    SET (email, phone, last_contact_at, they_wrote_last)
      = (fresh.email, fresh.phone, fresh.last_contact_at, fresh.they_wrote_last)
    FROM (
        SELECT ids.id, email, they_wrote_last, (
            SELECT value FROM contact_phones WHERE contact_id = ids.id ORDER BY position, id LIMIT 1
        ) AS phone, greatest(mail.last_contact_at, (
            SELECT place FROM activity_links JOIN activities AS a ON a.id = activity_id
            WHERE contact_id = ids.id AND {_HELD} ORDER BY place DESC LIMIT 1
        )) AS last_contact_at
        FROM unnest(CAST(:ids AS uuid[])) AS ids (id), LATERAL (
            SELECT (array_agg(e.value ORDER BY e.position, e.id) FILTER (WHERE NOT former))[1]
                       AS email,
                   max(greatest(last_received_at, last_sent_at, (
                       SELECT place FROM activity_guests AS guest
                       JOIN activities AS a ON a.id = activity_id
                       WHERE guest.address = e.value AND answer <> 'declined' AND {_HELD}
                       ORDER BY place DESC LIMIT 1
                   ))) AS last_contact_at,
                   max(last_received_at) > coalesce(max(last_sent_at), '-infinity')
                       AS they_wrote_last
            FROM contact_emails AS e LEFT JOIN correspondents ON address = e.value
            WHERE e.contact_id = ids.id
        ) AS mail
        OFFSET 0  -- else each subquery is run once to compare and once to set
    ) AS fresh
    WHERE c.id = fresh.id
      AND (c.email, c.phone, c.last_contact_at, c.they_wrote_last) IS DISTINCT FROM
          (fresh.email, fresh.phone, fresh.last_contact_at, fresh.they_wrote_last)
    RETURNING c.company_id
""")

_COMPANIES = text("""
    UPDATE companies AS c
    SET (domain, people, last_contact_at) = (fresh.domain, fresh.people, fresh.last_contact_at)
    FROM (
        SELECT ids.id, staff.*, (
            SELECT value FROM company_domains WHERE company_id = ids.id
            ORDER BY position, id LIMIT 1
        ) AS domain
        FROM unnest(CAST(:ids AS uuid[])) AS ids (id), LATERAL (
            SELECT count(*) AS people, max(last_contact_at) AS last_contact_at
            FROM contacts WHERE company_id = ids.id AND archived_at IS NULL
        ) AS staff
        OFFSET 0
    ) AS fresh
    WHERE c.id = fresh.id
      AND (c.domain, c.people, c.last_contact_at) IS DISTINCT FROM
          (fresh.domain, fresh.people, fresh.last_contact_at)
""")

_ADD_PEOPLE = text("""
    UPDATE companies AS c SET people = people + hired.count
    FROM unnest(CAST(:ids AS uuid[]), CAST(:counts AS integer[])) AS hired (id, count)
    WHERE c.id = hired.id
""")


def refresh_derived_columns(change: Change) -> None:
    refresh_contact_columns(change.connection, change.touched[contacts], change.touched[companies])
    for ids in batches(list(change.touched[companies])):
        _name_companies(change, ids)


def refresh_contact_columns(
    connection: Connection, contact_ids: Collection[UUID], company_ids: Collection[UUID] = ()
) -> None:
    affected = set(company_ids)
    if contact_ids:
        affected.update(
            filter(None, connection.scalars(_CONTACTS, {"ids": array_text(contact_ids)}))
        )
    if affected:
        connection.execute(_COMPANIES, {"ids": array_text(affected)})


def count_new_people(connection: Connection, company_ids: Iterable[UUID | None]) -> None:
    """Adds new contacts to their companies' head counts, which is cheaper than recounting."""
    if hired := Counter(filter(None, company_ids)):
        connection.execute(_ADD_PEOPLE, {"ids": array_text(hired), "counts": list(hired.values())})


def _name_companies(change: Change, ids: list[UUID]) -> None:
    """Until a person names it, a company is called what most of its own people call it."""
    rows = change.rows(companies, ids)
    unnamed = {
        r["id"]: r["domain"] for r in rows if r["domain"] and not stamp_of(r, "name").by_person
    }
    stated = _stated_employers(change.connection, unnamed)
    names = {row["id"]: row["name"] for row in rows}
    for company_id, domain in unnamed.items():
        fitting = (name for name in stated[company_id] if matches_domain(name, domain))
        names[company_id] = next(fitting, None) or company_name_from_domain(domain)
    renamed = {r["id"]: {"name": names[r["id"]]} for r in rows if names[r["id"]] != r["name"]}
    change.update(companies, renamed)
    keys = {r["id"]: key for r in rows if (key := employer_key(names[r["id"]])) != r["name_key"]}
    patch_rows(change.connection, companies, {i: {"name_key": key} for i, key in keys.items()})


def _stated_employers(connection: Connection, ids: Collection[UUID]) -> dict[UUID, list[str]]:
    """Per company, its people's employers, the most common first."""
    stated: defaultdict[UUID, list[str]] = defaultdict(list)
    if ids:
        employer = contacts.c.employer
        query = (
            select(contacts.c.company_id, employer)
            .where(among(contacts.c.company_id, ids), employer.is_not(None))
            .group_by(contacts.c.company_id, employer)
            .order_by(func.count().desc(), func.length(employer), employer)
        )
        for company_id, name in connection.execute(query):
            stated[company_id].append(name)
    return stated

"""Uses the dates that files state, so that the newer value wins in any order of import."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import RowMapping

from crm_desktop.db.tables.records import companies
from crm_desktop.domain.employers import matches_domain, may_be_same_employer
from crm_desktop.domain.ownership import Actor, stamp_of
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.crm.records.employers import add_past, remove_past

JOB = "title", "seniority", "employer", "company_id"

EmployerChange = tuple[
    UUID, UUID, UUID
]  # a contact, the company that they left, and the present one


def with_job(row: RowMapping, stated: Mapping[str, Any], old: set[str]) -> set[str]:
    """Adds the job's other fields to the outdated ones, if the company is outdated."""
    if "company_id" in old and stated["company_id"] != row["company_id"]:
        old.update(stated.keys() & JOB)
    return old


def is_confirmed(row: RowMapping, key: str, as_of: datetime | None) -> bool:
    """Whether a value that a file states once more is now known to be more recent."""
    if not as_of:
        return False
    held = stamp_of(row, key)
    return held.owner is Actor.IMPORT and not (held.as_of and held.as_of >= as_of)


def employer_change_of(
    row: RowMapping, company_id: UUID | None, as_of: datetime | None
) -> EmployerChange | None:
    """The change of employer that a row implies, if it is known which company came first."""
    if "employer" not in row:  # a deal
        return None
    if not (as_of and company_id and row["company_id"]) or company_id == row["company_id"]:
        return None
    stamp = stamp_of(row, "company_id")
    if stamp.is_newer_than(as_of):
        return row["id"], company_id, row["company_id"]
    known_at = stamp.as_of if stamp.by_person else row["last_contact_at"]
    return (row["id"], row["company_id"], company_id) if known_at and known_at < as_of else None


def save_employer_changes(change: Change, found: Iterable[EmployerChange | None]) -> None:
    """Saves past employers, except where the two names may be one company."""
    if not (moves := list(filter(None, found))):
        return
    firms = {row["id"]: row for row in change.rows(companies, {i for m in moves for i in m[1:]})}
    remove_past(change, [(who, now) for who, _, now in moves])
    add_past(change, [(who, a) for who, a, b in moves if not _may_be_one(firms[a], firms[b])])


def _may_be_one(one: RowMapping, other: RowMapping) -> bool:
    return may_be_same_employer(one["name"], other["name"]) or any(
        a["domain"] and not b["domain"] and matches_domain(b["name"], a["domain"])
        for a, b in ((one, other), (other, one))
    )

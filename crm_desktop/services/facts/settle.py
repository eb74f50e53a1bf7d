"""Makes touched records agree with their claims. It may apply a value, or withdraw one."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import RowMapping, select, text

from crm_desktop.db.bulk import among, array_text, batches, patch_rows
from crm_desktop.db.tables import companies, contact_emails, contacts, facts
from crm_desktop.domain.claims import (
    COLUMN_FIELDS,
    LIST_FIELDS,
    Claim,
    Status,
    applied_value,
    claim_key,
    settle_field,
)
from crm_desktop.domain.ownership import Stamp, stamp_of
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.titles import seniority
from crm_desktop.services.facts.case_files import CaseFile, load_case_files
from crm_desktop.services.facts.settle_parts import Claims, settle_custom, settle_list
from crm_desktop.services.journal.change import Change
from crm_desktop.services.records.elements import LISTS
from crm_desktop.services.records.kinds import table_of

_WITH_SAME_ADDRESS = text("""
    SELECT contact_id FROM contact_emails AS other
    WHERE value IN (SELECT value FROM contact_emails WHERE contact_id = ANY(CAST(:ids AS uuid[])))
      AND EXISTS (SELECT FROM facts WHERE contact_id = other.contact_id)
""")


def settle(change: Change) -> None:
    if contact_emails.name in change.tables:  # A further holder changes whose words are whose.
        touched = {"ids": array_text(change.touched[contacts])}
        change.touched[contacts].update(change.connection.scalars(_WITH_SAME_ADDRESS, touched))
    for ids in batches(list(change.touched[contacts])):
        _settle(change, RecordKind.CONTACT, ids)
    for ids in batches(list(change.touched[companies])):
        query = select(facts.c.company_id).where(among(facts.c.company_id, ids)).distinct()
        if claimed := change.connection.scalars(query).all():
            _settle(change, RecordKind.COMPANY, claimed)


def _settle(change: Change, kind: RecordKind, ids: Sequence[UUID]) -> None:
    case_files = load_case_files(change.connection, ids, kind)
    claims: Claims = {record_id: case_file.claims() for record_id, case_file in case_files.items()}
    columns = _Columns()
    statuses = settle_custom(change, kind, claims)
    for record_id, case_file in case_files.items():
        statuses |= columns.settle(case_file, claims[record_id])
    columns.write(change, kind)
    for name in LIST_FIELDS[kind]:
        statuses |= settle_list(change, LISTS[kind, name], claims)
    _note_statuses(change, case_files, claims, statuses)


def _note_statuses(
    change: Change, case_files: dict[UUID, CaseFile], claims: Claims, statuses: dict[UUID, Status]
) -> None:
    stored = {fact.id: fact for case_file in case_files.values() for fact in case_file.facts}
    patches = {}
    for claim in (c for fields in claims.values() for some in fields.values() for c in some):
        fact, newest = stored[claim.id], claim.newest if claim.evidence else None
        value, seen_at = (newest.value, newest.at) if newest else (fact.value, None)
        patch = {
            "status": statuses.get(claim.id, Status.HIDDEN),
            "value": value,
            "seen_at": seen_at,
        }
        if patch["status"] != fact.status:
            patches[claim.id] = patch | {"status_at": change.at}
        elif (value, seen_at) != (fact.value, fact.seen_at):
            patches[claim.id] = patch
    patch_rows(change.connection, facts, patches)
    if patches:
        change.tables.add(facts.name)


class _Columns:
    """The fields that are columns of their record."""

    def __init__(self) -> None:
        self._patches: defaultdict[UUID, dict[str, Any]] = defaultdict(dict)
        self._guesses: list[tuple[RowMapping, str, Any, Stamp]] = []

    def settle(self, case_file: CaseFile, claims: dict[str, list[Claim]]) -> dict[UUID, Status]:
        statuses: dict[UUID, Status] = {}
        is_contact, record = case_file.kind is RecordKind.CONTACT, case_file.record
        for name in COLUMN_FIELDS[case_file.kind]:
            if is_contact or name in claims:
                statuses |= self._settle_field(case_file, name, claims.get(name, ()))
        if is_contact:
            title = self._patches[record["id"]].get("title", record["title"])
            self._set(record, "seniority", seniority(title) if title else None)
        return statuses

    def write(self, change: Change, kind: RecordKind) -> None:
        change.overwrite(table_of(kind), self._guesses)
        change.update(table_of(kind), {key: patch for key, patch in self._patches.items() if patch})

    def _settle_field(
        self, case_file: CaseFile, name: str, claims: Sequence[Claim]
    ) -> dict[UUID, Status]:
        stamp, held = stamp_of(case_file.record, name), case_file.record[name]
        statuses = settle_field(claims, stamp, held and claim_key(name, held)) if claims else {}
        if stamp.by_person:
            return statuses
        applied = applied_value(claims, statuses)
        if applied or name != "name":
            self._set(case_file.record, name, applied)
        elif (guess := case_file.guessed_name()) != held:
            self._guesses.append((case_file.record, name, guess, Stamp()))
        return statuses

    def _set(self, record: RowMapping, name: str, value: str | None) -> None:
        if value != record[name] and not stamp_of(record, name).by_person:
            self._patches[record["id"]][name] = value

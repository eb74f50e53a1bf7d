"""Proposes how to read a table, from its headers and from all of its values."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from crm_desktop.domain.fields import FieldType
from crm_desktop.domain.spreadsheet import read_typed_header
from crm_desktop.domain.stage_outcomes import outcome_of_status, says_closed
from crm_desktop.domain.text import fold, one_line
from crm_desktop.importers.tables.cells import DecimalMark
from crm_desktop.importers.tables.dates import DateOrder
from crm_desktop.importers.tables.mapping import custom_target, map_header
from crm_desktop.importers.tables.plan import (
    DATE_TYPES,
    NUMBER_TYPES,
    KnownCustom,
    PlannedColumn,
    TablePlan,
    retyped,
)
from crm_desktop.importers.tables.profile import (
    SAMPLE_SIZE,
    ColumnContent,
    ColumnProfile,
    content_of,
    profile_columns,
    role_beside_addresses,
)
from crm_desktop.importers.tables.row_kinds import kind_of
from crm_desktop.importers.tables.sheet import Sheet
from crm_desktop.importers.tables.systems import ExternalSystem, detect_system
from crm_desktop.importers.tables.targets import (
    CustomTarget,
    DroppedColumn,
    FieldTarget,
    RowKind,
    RowPart,
    Target,
    target_named,
    type_of,
)

_EMAIL = target_named("contacts.email")
_OF_A_PERSON = {_EMAIL, target_named("contacts.phone"), target_named("contacts.linkedin_url")}
_NAMES = {target_named(f"contacts.{key}") for key in ("name", "first_name", "last_name")}
_STAGE, _STATUS = target_named("deals.stage_id"), target_named("deals.status")
_CODES = re.compile(r"(?i).*(?:\bid\b|zip|postal|postcode|plz|code|fax|phone|number|\bno\b|\bnr\b)")
_DATES = re.compile(
    r"(?i).*(?:date\b|datum|birthday|fecha| on$|(?:last|first|next) contact|follow.?up)"
)


def propose_plan(
    sheet: Sheet, kind: str | None = None, known_custom: KnownCustom | None = None
) -> TablePlan:
    system = detect_system(sheet.header)
    found = RowKind(kind) if kind else kind_of(sheet.header, sheet.name, system)
    rows = found or RowKind.CONTACTS
    targets, count, profiles = _map_columns(sheet, rows, system)
    columns = []
    for header, target, profile in zip(sheet.header, targets, profiles, strict=True):
        column = _column(header, target, profile, rows, system)
        if profile.filled:
            chosen = _existing_custom_field(column, known_custom or {}) or _by_values(
                column, profile, targets
            )
            columns.append(replace(column, target=chosen))
        else:
            columns.append(replace(column, target=DroppedColumn.EMPTY))
    is_guess = not found and _OF_A_PERSON.isdisjoint(column.target for column in columns)
    return TablePlan(
        sheet.name, system.name, rows, count, _with_formats(columns, profiles, system), is_guess
    )


def _map_columns(
    sheet: Sheet, rows: RowKind, system: ExternalSystem
) -> tuple[list[Target], int, list[ColumnProfile]]:
    """Maps by the headers first, since that tells which columns need every value tested."""
    targets = map_header(sheet.header, rows, system, [ColumnContent.TEXT] * len(sheet.header))
    tested = _unmapped(targets)
    count, profiles = _profile_columns(sheet, targets, rows, system)
    contents = [content_of(profile.distinct) for profile in profiles]
    targets = map_header(sheet.header, rows, system, contents)
    if rows is RowKind.CONTACTS and _EMAIL in targets and _NAMES.isdisjoint(targets):
        _find_names(sheet, targets)
    if any(profiles[at].filled for at in _unmapped(targets) - tested):
        count, profiles = _profile_columns(sheet, targets, rows, system)
    return targets, count, profiles


def _unmapped(targets: list[Target]) -> set[int]:
    return {at for at, target in enumerate(targets) if isinstance(target, CustomTarget)}


def _profile_columns(
    sheet: Sheet, targets: list[Target], rows: RowKind, system: ExternalSystem
) -> tuple[int, list[ColumnProfile]]:
    unmapped = _unmapped(targets)
    money = {at for at, target in enumerate(targets) if type_of(target) is FieldType.MONEY}
    # A column that has no home yet may be given that of the amount.
    amounts = money | unmapped if rows is RowKind.DEALS else money
    return profile_columns(sheet, unmapped, amounts, system.is_literal)


def _find_names(sheet: Sheet, targets: list[Target]) -> None:
    """Under headers in an unknown language, the addresses show which columns are names."""
    sample = [row.cells for row in islice(sheet.rows(), SAMPLE_SIZE) if not row.fault]
    address = targets.index(_EMAIL)
    for at in sorted(_unmapped(targets)):
        role = role_beside_addresses([(cells[at], cells[address]) for cells in sample])
        if role and (target := FieldTarget(RowPart.CONTACTS, role)) not in targets:
            targets[at] = target


def _column(
    header: str, target: Target, profile: ColumnProfile, kind: RowKind, system: ExternalSystem
) -> PlannedColumn:
    unmapped = (
        target if isinstance(target, CustomTarget) else custom_target(header, kind.part, system)
    )
    choices = tuple(dict.fromkeys(map(one_line, profile.choices)))
    guessed = unmapped.column._replace(type=_custom_type(header, profile, system), choices=choices)
    return PlannedColumn(
        header,
        profile.samples,
        target,
        (system.is_literal and read_typed_header(header)) or guessed,
        doubtful_date=profile.order.ambiguous,
        doubtful_number=profile.mark.ambiguous,
        currency=_only(profile.currencies),
    )


def _custom_type(header: str, profile: ColumnProfile, system: ExternalSystem) -> FieldType:
    """The type for a custom field. Digits can be many things, and the header tells which."""
    found = profile.type
    if found is FieldType.CHECKBOX and all(map(str.isdigit, profile.distinct)):
        found = found if system.has_digits_for_ticks else FieldType.NUMBER
    if found is not FieldType.NUMBER:
        return found
    if _DATES.match(header) and profile.holds_day_counts:
        return FieldType.DATE
    return FieldType.TEXT if _CODES.match(header) else found


def _existing_custom_field(column: PlannedColumn, known_custom: KnownCustom) -> Target | None:
    target = column.target
    if not isinstance(target, CustomTarget) or not (kind := target.part.record_kind):
        return None
    label = fold(target.column.label)
    known = (field for field in known_custom.get(kind, ()) if fold(field.label) == label)
    if not (field := next(known, None)):
        return None
    if field.type is FieldType.SELECT:
        had = set(map(fold, field.choices))
        new = (choice for choice in column.as_custom.choices if fold(choice) not in had)
        field = field._replace(choices=(*field.choices, *new))
    return CustomTarget(target.part, field)


def _by_values(column: PlannedColumn, profile: ColumnProfile, targets: list[Target]) -> Target:
    target, own = column.target, column.as_custom
    outcomes = (outcome_of_status(value) or says_closed(value) for value in profile.distinct)
    if target == _STATUS and _STAGE in targets and not any(outcomes):
        return CustomTarget(RowPart.DEALS, retyped(own, own.type))
    if not isinstance(target, CustomTarget):
        return target
    wanted = own.type if target.part.record_kind else FieldType.LONG_TEXT
    return CustomTarget(target.part, retyped(own, wanted))


def _with_formats(
    columns: list[PlannedColumn], profiles: list[ColumnProfile], system: ExternalSystem
) -> tuple[PlannedColumn, ...]:
    """Sets date orders and decimal marks: by a column's values, the others', or the system."""
    typed = [(type_of(c.target), profile) for c, profile in zip(columns, profiles, strict=True)]
    orders = {o for wanted, p in typed if wanted in DATE_TYPES for o in p.order.proved}
    marks = {m for wanted, p in typed if wanted in NUMBER_TYPES for m in p.mark.proved}
    result = []
    for column, profile in zip(columns, profiles, strict=True):
        order = _only(profile.order.proved, orders, _usual_order(column))
        mark = _only(profile.mark.proved, marks, _usual_mark(column, system))
        result.append(
            replace(
                column,
                date_order=DateOrder(order) if order else None,
                decimal_mark=DecimalMark(mark) if mark else None,
            )
        )
    return tuple(result)


def _usual_order(column: PlannedColumn) -> list[str]:
    """No country writes 01.02.2027 with the month first."""
    ambiguous = column.doubtful_date
    return [DateOrder.DMY] if ambiguous and re.match(r"\d+\.", ambiguous.value) else []


def _usual_mark(column: PlannedColumn, system: ExternalSystem) -> list[str]:
    if system.is_literal and column.doubtful_number:  # this CRM never groups thousands
        return re.findall("[.,]", column.doubtful_number.value)
    return [system.decimal_mark] if system.decimal_mark else []


def _only(*candidates: Sequence[str] | set[str]) -> str | None:
    """The one value of the first collection that is not empty; None if it has several."""
    first = list(next(filter(None, candidates), ()))
    return first[0] if len(first) == 1 else None

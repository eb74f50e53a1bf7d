"""This CRM's JSON export, as the table that its CSV export would be."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from crm_desktop import CrmError
from crm_desktop.domain.fields import BUILT_IN
from crm_desktop.domain.spreadsheet import FORMER_EMAILS, NO_ROLE, guest_text
from crm_desktop.domain.text import storable
from crm_desktop.intake.tables.cells import join_list
from crm_desktop.intake.tables.sheet import Row, Sheet, check_width, distinct
from crm_desktop.intake.tables.systems import CRM_ID

_LABELS = {field.key: field.label for fields in BUILT_IN.values() for field in fields}
_LABELS |= {"emails": "Email", "phones": "Phone", "domains": "Domain"}
_LABELS |= {FORMER_EMAILS.key: FORMER_EMAILS.label}
_LABELS |= {"company_id": f"Company {CRM_ID}", "contact_ids": f"People {CRM_ID}"}
_LABELS |= {
    "companies": "Company",
    "company_ids": f"Company {CRM_ID}",
    "deal_ids": f"Deal {CRM_ID}",
}
_LABELS |= {"status": "Open, won or lost", "ends_at": "Ends", "due_on": "Due"}
_LABELS |= {"introduced_by_id": f"Introduced by {CRM_ID}", "introduced_by": "Introduced by"}
_LABELS |= {"done_at": "Done on", "remind_at": "Reminder"}
_OWN_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def json_sheets(name: str, text: str) -> list[Sheet]:
    try:
        items = json.loads(text, parse_float=str, parse_int=str)
    except (ValueError, RecursionError) as error:
        raise CrmError(f"{name} is not valid JSON: {error}.") from None
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise CrmError(f"{name} is JSON, but not an array of records as this CRM exports them.")
    if not items:
        return []
    keys = list(
        {key: None for item in items for key in item if key not in ("custom", "custom_types")}
    )
    custom = list({label: None for item in items for label in _custom(item)})
    check_width(name, len(keys) + len(custom))
    labels = _LABELS | ({"id": CRM_ID} if _OWN_ID.fullmatch(str(items[0].get("id"))) else {})
    types = stated if isinstance(stated := items[0].get("custom_types"), dict) else {}
    typed = (f"{label} [{types[label]}]" if label in types else label for label in custom)
    header = distinct([*(labels.get(key, key) for key in keys), *typed])
    return [
        Sheet(
            name,
            header,
            partial(_rows, items, keys, custom),
            Row(0, []),
            "record",
            is_guarded=False,
        )
    ]


def _custom(item: dict[str, Any]) -> dict[str, Any]:
    return custom if isinstance(custom := item.get("custom"), dict) else {}


def _rows(items: list[dict[str, Any]], keys: list[str], custom: list[str]) -> Iterator[Row]:
    for number, item in enumerate(items, 1):
        with suppress(KeyError, TypeError):
            item["roles"] = [role or NO_ROLE for role in item["roles"]]
        with suppress(KeyError, TypeError):
            item["guests"] = list(map(guest_text, item["guests"]))
        values = (*map(item.get, keys), *map(_custom(item).get, custom))
        yield Row(number, [storable(_text(value)) for value in values])


def _text(value: object) -> str:
    if isinstance(value, list):
        return join_list([str(item) for item in value if item is not None])
    return "" if value is None else str(value).strip()

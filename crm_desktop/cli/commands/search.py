"""The `search` command."""

import sys
from argparse import Namespace
from typing import Any
from uuid import UUID

from crm_desktop.cli.console import say, show
from crm_desktop.cli.opening import open_store
from crm_desktop.exporters.json_array import write_json
from crm_desktop.services.crm.activities.reading import ActivityHit
from crm_desktop.services.crm.search.mail import MailHit
from crm_desktop.services.crm.search.records import RecordHit
from crm_desktop.services.features.search import find_records, find_text


def run(arguments: Namespace) -> None:
    text = " ".join(arguments.text)
    with open_store(arguments) as store:
        records = find_records(store, text, arguments.limit)
        activities, mail = find_text(store, text, arguments.limit, has_records=bool(records))
    results = [*map(_record, records), *map(_activity, activities), *map(_mail, mail)]
    if arguments.json:
        write_json(results, sys.stdout)
        return
    for result in results:
        parts = *map(result.get, ("name", "address", "detail")), result["archived"] and "(archived)"
        show(f"{result['kind']:8} " + "  ".join(filter(None, parts)))
    if not results:
        say("Nothing matches.")


def _record(hit: RecordHit) -> dict[str, Any]:
    known = {"address": hit.address, "archived": hit.archived}
    return _result(hit.kind.noun, hit.id, hit.name, hit.detail) | known


def _activity(hit: ActivityHit) -> dict[str, Any]:
    about = ", ".join([*(link.name for link in hit.links), str(hit.day)])
    return _result(hit.kind, hit.id, hit.title, f"{about}: {hit.excerpt}".removesuffix(": "))


def _mail(hit: MailHit) -> dict[str, Any]:
    day = hit.at.astimezone().date()
    return _result("email", hit.id, hit.subject, f"{hit.sender}, {day}: {hit.excerpt}")


def _result(kind: str, row_id: UUID, name: str, detail: str) -> dict[str, Any]:
    unknown = {"address": None, "archived": False}
    return {"kind": kind, "id": row_id, "name": name, "detail": detail} | unknown

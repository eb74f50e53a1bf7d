"""The `search` and `search-model` commands."""

import sys
from argparse import Namespace
from typing import Any
from uuid import UUID

from crm_desktop import CrmError
from crm_desktop.cli.console import say, show
from crm_desktop.cli.opening import open_store
from crm_desktop.domain.search_query import SearchOperator, parse_query
from crm_desktop.exporters.json_array import write_json
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.activities.reading import ActivityHit
from crm_desktop.services.crm.mail.strangers import Stranger
from crm_desktop.services.crm.search.records import RecordHit
from crm_desktop.services.features.search import find_records, find_strangers, search_activities
from crm_desktop.services.features.text_search.encoders import choose_encoder_folder, ensure_encoder
from crm_desktop.services.features.text_search.indexing import index_status
from crm_desktop.services.features.text_search.results import HitKind, TextHit, search


def run(arguments: Namespace) -> None:
    text, limit = " ".join(arguments.text), arguments.limit
    with open_store(arguments) as store:
        results = _records(store, text, limit)
        results += map(_activity, search_activities(store, text, limit))
        # A name or a phone number that found a record is neither a typo nor a topic.
        is_unanswered = not results
        found = search(
            store,
            text,
            limit,
            kinds=[HitKind.EMAIL, HitKind.FILE],
            by_meaning=is_unanswered or parse_query(text).is_question,
            forgiving=is_unanswered,
        )
        if found.problem:
            raise CrmError(found.problem)
        results += map(_stranger, find_strangers(store, text, limit))
        results += map(_mail_or_file, found.hits)
        if found.query.is_question and (why := index_status(store).explanation):
            say(why)
    if arguments.json:
        write_json(results, sys.stdout)
        return
    for result in results:
        parts = *map(result.get, ("name", "address", "detail")), result["archived"] and "(archived)"
        show(f"{result['kind']:8} " + "  ".join(filter(None, parts)))
    if not results:
        say("Nothing matches.")


def run_model(arguments: Namespace) -> None:
    with open_store(arguments) as store:
        if arguments.folder or arguments.default:
            choose_encoder_folder(store, arguments.folder)
            ensure_encoder(store, say)
        status = index_status(store)
    show(status.explanation or f"Search by meaning covers all {status.total:,} messages and files.")


def _records(store: Store, text: str, limit: int) -> list[dict[str, Any]]:
    """Operators ask for mail and files, while an address or a quoted name may be a record's."""
    filters = parse_query(text).filters
    if any(
        f.negated or f.operator not in (SearchOperator.PERSON, SearchOperator.PHRASE)
        for f in filters
    ):
        return []
    return [*map(_record, find_records(store, text, limit))]


def _record(hit: RecordHit) -> dict[str, Any]:
    known = {"address": hit.address, "archived": hit.archived}
    return _result(hit.kind.noun, hit.id, hit.name, hit.detail) | known


def _activity(hit: ActivityHit) -> dict[str, Any]:
    about = ", ".join([*(link.name for link in hit.links), str(hit.day)])
    return _result(hit.kind, hit.id, hit.title, f"{about}: {hit.excerpt}".removesuffix(": "))


def _stranger(found: Stranger) -> dict[str, Any]:
    detail = f"Not a contact. Last wrote {found.last_at.astimezone().date()}: {found.subject}"
    return _result("stranger", None, found.name, detail) | {"address": found.address}


def _mail_or_file(hit: TextHit) -> dict[str, Any]:
    about = ", ".join(filter(None, (hit.author, str(hit.at.astimezone().date()))))
    detail = f"{about}: {hit.passage.text}".removesuffix(": ")
    more = {"message": hit.message or None, "by_meaning": hit.by_meaning}
    return _result(hit.kind, hit.id, hit.title, detail) | more


def _result(kind: str, row_id: UUID | None, name: str, detail: str) -> dict[str, Any]:
    unknown = {"address": None, "archived": False}
    return {"kind": kind, "id": row_id, "name": name, "detail": detail} | unknown

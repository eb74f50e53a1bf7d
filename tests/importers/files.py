"""Files to import, and what came of them."""

from pathlib import Path

from crm_desktop.importers.run import run_import
from crm_desktop.services.core.store import Location
from crm_desktop.services.features.importing.report import ImportRequest
from crm_desktop.services.opening import open_store
from tests.support.mail import exported

TABLES = Path(__file__).parent / "tables" / "exports"


def bring(store, *paths, **choices):
    return run_import(store, ImportRequest(paths, **choices))


def write(folder, name, text, encoding="utf-8"):
    (path := folder / name).write_text(text, encoding=encoding)
    return path


def another(new_database, folder):
    return open_store(Location(folder / "data", new_database()))


def named(store, what="contacts"):
    return {item["name"]: item for item in exported(store, what)}


def contents(store, without=("id", "_ids", "created_at", "stage_since", "closed_at", "at")):
    """Records and activities in no order, without what each CRM makes afresh."""

    def plain(item):
        kept = {k: v for k, v in item.items() if not k.endswith(without)}
        return str({k: sorted(v.items()) if isinstance(v, dict) else v for k, v in kept.items()})

    kinds = "contacts", "companies", "deals", "activities"
    return {what: sorted(map(plain, exported(store, what))) for what in kinds}

"""Whatever a released version stored opens whole: a data folder, a backup, an export and a hub."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from crm_desktop.db.embedded import EmbeddedServer
from crm_desktop.exporters.json_array import encode_json
from crm_desktop.importers.run import run_import
from crm_desktop.services.core.hub_link import data_folder_identity, read_link, save_link
from crm_desktop.services.core.store import Location
from crm_desktop.services.features.backups.restore import restore
from crm_desktop.services.features.importing.report import ImportRequest
from crm_desktop.services.features.undo import undo
from crm_desktop.services.opening import open_store
from tests.support.mail import ME, contact, edit, exported
from tests.support.records import mentions
from tests.support.released import load_as_released
from tests.sync.devices import assert_alike, join, settle_down

# What an upgrade is meant to change: international domains are written in Unicode, and a signature
# at a former address counts again.
IMPROVED = {"xn--mller-kva": "müller", '"Dune"': '"Dune Foods"'}


@pytest.fixture(params=sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda path: path.name)
def release(request):
    return request.param


def assert_whole(store, release, only=None):
    """Each exported item has all its values. A later version may add fields, and fill blanks."""
    exports = (release / "exports.json").read_text("utf-8")
    for old, new in IMPROVED.items():
        exports = exports.replace(old, new)
    for what, released in json.loads(exports).items():
        now = json.loads(encode_json(exported(store, what)))
        for item in released:
            keys = item.keys() - {"custom_types"} if only is None else only.get(what, ())
            values = {key: item[key] for key in keys if item[key] not in (None, [])}
            assert not values or any(values.items() <= each.items() for each in now), values
        assert only or what == "facts" or len(now) == len(released), what


def test_a_data_folder_opens_and_its_last_edit_can_be_undone(release, tmp_path):
    server = EmbeddedServer.attach(tmp_path, lambda _: None)
    try:
        device = load_as_released(server.conninfo, release / "laptop.crmbackup")
        (tmp_path / "device-id").write_text(str(device))
        with open_store(Location(tmp_path)) as store:
            assert_whole(store, release)
            assert contact(store, "dee.fox@dune.example")["title"] == "Buyer"  # as she once signed
            assert list(tmp_path.glob("backups*/*upgrade*"))
            undo(store)
            assert contact(store, "cy@cyan.example")["title"] == "Partner"
    finally:
        server.release()


def test_a_backup_restores_and_importing_again_adds_nothing(release, store):
    restore(store, path=release / "laptop.crmbackup")
    assert_whole(store, release)
    for name in "mail.mbox", "people.csv", "deals.csv":
        report = run_import(store, ImportRequest((release / name,), (ME,)))
        assert report.added == report.rows_added == report.contacts == report.companies == 0, name
    assert_whole(store, release)
    assert mentions(store, "gus@gone.example") == []


def test_an_export_imports(release, store):
    run_import(store, ImportRequest((release / "everything.zip",), (ME,)))
    only = {
        "contacts": ("emails", "phones", "tags", "private", "custom"),
        "companies": ("domains", "industry"),
        "deals": ("name", "stage", "status", "amount", "currency", "contacts"),
        "activities": ("kind", "subject", "body", "due_on"),
    }
    assert_whole(store, release, only)


def test_a_hub_and_its_laptop_go_on_syncing(release, store, new_database, tmp_path):
    hub_url, laptop_url = new_database("template0"), new_database("template0")
    load_as_released(hub_url, release / "hub.crmbackup")
    device = load_as_released(laptop_url, release / "laptop.crmbackup")
    with open_store(Location(tmp_path / "laptop", laptop_url)) as laptop:
        laptop.device_id = device
        with laptop.transaction() as connection:
            link = replace(
                read_link(connection), conninfo=hub_url, home=data_folder_identity(laptop)
            )
            save_link(connection, link)
        settle_down(laptop)
        join(store, hub_url)
        assert_whole(store, release)
        edit(store, "title", "Founder")
        settle_down(laptop, store)
        assert contact(laptop)["title"] == "Founder"
        assert_alike(laptop, store)

"""Restores on a linked laptop and on a hub."""

from pathlib import Path

import pytest

from crm_desktop import CrmError
from crm_desktop.cli.main import main
from crm_desktop.domain.activities import Activity, ActivityKind
from crm_desktop.services.core.hub_link import SyncAnswer, SyncState, sync_status
from crm_desktop.services.crm.activities.edits import add_activity
from crm_desktop.services.crm.duplicates.merge import merge
from crm_desktop.services.crm.purge.purge import purge
from crm_desktop.services.crm.records.edits import contact_at
from crm_desktop.services.features.backups.create import back_up
from crm_desktop.services.features.backups.restore import restore
from crm_desktop.services.features.sync_conflicts import list_conflicts
from crm_desktop.sync.hub import SyncHalted
from crm_desktop.sync.linking import sync_now
from tests.support.mail import contact, edit, exchange, exported, import_csv, import_mail
from tests.sync.devices import (
    CONTACT,
    add_contact,
    assert_alike,
    count,
    join,
    make_private,
    names,
    private_names,
    settle_down,
)

ANN, BOB = "ann@acme.example", "bob@bolt.example"


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "saved"


def spoil(store):
    import_csv(store, "Name,Email,Title\nZed Junk,zed@junk.example,Spam\n")
    import_mail(store, exchange("Yan Junk <yan@junk.example>"))
    merge(store, CONTACT, contact_at(store, ANN).id, contact_at(store, BOB).id)


def test_sync_asks_after_a_restore_and_the_restore_can_stand(pair, new_device, hub_url, saved):
    one, two = pair
    back_up(one, path=saved)
    spoil(one)
    edit(two, "title", "CTO")
    settle_down(one, two)
    add_contact(two, "Cy Waits", "cy@late.example")
    assert "asks which side" in restore(one, path=saved)
    for _ in range(2):
        with pytest.raises(SyncHalted, match="You restored a backup"):
            sync_now(one)
        assert names(one) == ["Ann Lee", "Bob Ray"]
    hubs = Path(sync_now(one, agreeing=True).note.partition(" is in ")[2])
    settle_down(one, two)
    assert names(two) == ["Ann Lee", "Bob Ray", "Cy Waits"]
    assert (contact(two)["title"], contact(two)["emails"]) == ("Engineer", [ANN])
    assert count(two, "messages") == 0 and not list_conflicts(two)
    assert_alike(one, two)

    restore(one, path=hubs)
    sync_now(one, keep=SyncAnswer.HERE)
    settle_down(one, two)
    assert names(two) == ["Ann Lee", "Yan Junk", "Zed Junk"]
    assert contact(two)["title"] == "CTO" and count(two, "messages") == 2
    assert_alike(one, two)


def test_the_command_line_asks_and_takes_either_answer(pair, saved, capsys):
    one, two = pair
    where = ["--data-dir", str(one.location.data_dir), "--database-url", one.location.database_url]
    back_up(one, path=saved)
    edit(two, "title", "CTO")
    sync_now(two)
    for side, title in (("hub", "CTO"), ("here", "Engineer")):
        restore(one, path=saved)
        assert main([*where, "sync"]) == 1
        assert "sync --keep hub" in capsys.readouterr().err
        assert main([*where, "sync", "--keep", side]) == 0
        sync_now(two)
        assert contact(one)["title"] == contact(two)["title"] == title
    with pytest.raises(CrmError, match="No restore"):
        sync_now(one, keep=SyncAnswer.HERE)


def test_a_restore_that_takes_nothing_from_the_hub_asks_nothing(pair, saved):
    one, two = pair
    back_up(one, path=saved)
    spoil(one)
    restore(one, path=saved)
    sync_now(one), sync_now(two)
    assert names(two) == ["Ann Lee", "Bob Ray"]


def test_a_standing_restore_keeps_another_laptops_purge_and_private_mark(pair, saved):
    one, two = pair
    back_up(one, path=saved)
    purge(two, CONTACT, [contact_at(two, BOB).id])
    make_private(two, ANN)
    sync_now(two)
    restore(one, path=saved)
    sync_now(one, keep=SyncAnswer.HERE)
    settle_down(one, two)
    assert names(one) == private_names(one) == ["Ann Lee"]
    assert_alike(one, two)


def test_a_backup_from_before_linking_says_that_the_link_is_gone(new_device, hub_url, saved):
    add_contact(one := new_device(), "Ann Lee", ANN)
    back_up(one, path=saved)
    join(one, hub_url)
    assert "is gone" in restore(one, path=saved)
    status = sync_status(one)
    assert status.state is SyncState.UNLINKED and "is gone" in status.detail


def test_a_hubs_backup_makes_a_laptop(pair, new_device, hub_url, wire, saved):
    one, two = pair
    hub = new_device(hub_url)
    import_mail(one, exchange())
    sync_now(one)
    back_up(hub, path=saved)
    restore(three := new_device(), path=saved)
    assert contact(three) == contact(one)
    join(three, wire.url)
    restore(two, path=saved)
    edit(two, "title", "CTO")
    settle_down(two, one, three)
    assert contact(three)["title"] == "CTO"
    assert_alike(one, two, three)


def test_a_laptops_backup_makes_a_new_hub(pair, new_device, new_database, saved):
    one, two = pair
    back_up(one, path=saved)
    restore(new_device(url := new_database()), path=saved)
    join(one, url), join(two, url)
    edit(two, "title", "CTO")
    settle_down(two, one)
    assert contact(one)["title"] == "CTO"
    assert_alike(one, two)


def test_a_hub_stays_one_and_its_restore_can_stand(pair, new_device, hub_url, saved):
    one, two = pair
    hub = new_device(hub_url)
    back_up(one, path=saved)
    restore(hub, path=saved)
    sync_now(one), sync_now(two)  # Nothing was lost, so no one is asked.
    spoil(one)
    sync_now(one), sync_now(two)
    restore(hub, path=saved)
    for laptop in pair:
        with pytest.raises(SyncHalted, match="The hub was restored"):
            sync_now(laptop)
        sync_now(laptop, keep=SyncAnswer.HUB)
    settle_down(one, two)
    assert names(one) == ["Ann Lee", "Bob Ray"]
    assert_alike(one, two)
    restore(two, path=two.backup_folder.backups()[0].path)
    assert "Zed Junk" in names(two)


def test_someone_purged_and_added_again_survives_restores_back_and_forth(store, tmp_path):
    first, purged, again = (tmp_path / name for name in ("first", "purged", "again"))
    ann = add_contact(store, "Ann Lee", ANN, title="Old")
    back_up(store, path=first)
    purge(store, CONTACT, [ann.id])
    back_up(store, path=purged)
    ann = add_contact(store, "Ann Lee", ANN, title="New")
    add_activity(store, Activity(ActivityKind.NOTE, body="She is back"), [ann])
    back_up(store, path=again)
    for detour in ([purged], [purged, first], [first, purged]):
        for path in detour:
            restore(store, path=path)
            assert names(store) == []
        restore(store, path=again)
        assert contact(store)["title"] == "New" and len(exported(store, "activities")) == 1
    purge(store, CONTACT, [ann.id])
    restore(store, path=again)
    assert names(store) == []

from crm_desktop.services.features.backups.create import back_up
from crm_desktop.services.features.backups.restore import restore
from crm_desktop.sync.linking import sync_now
from tests.support.mail import contact, edit
from tests.sync.devices import add_contact, join
from tests.ui.conftest import open_window  # noqa: F401


def test_link_work_offline_and_settle_a_conflict(open_window, store, new_device, wire, hub_url):  # noqa: F811
    other = new_device()
    add_contact(other, "Ann Lee", "ann@acme.example")
    add_contact(store, "Bob Ray", "bob@bolt.example")
    join(other, hub_url)
    app = open_window()
    app.space.show_page("settings", "sync")
    url = app.page.current.form.url
    app.until(url.isVisible)
    app.fill(url, "nonsense")
    app.press("Return")
    app.sees("A database URL looks like")
    app.fill(url, wire.url)
    app.press("Return")
    app.sees("Whoever runs that server can read all of it")
    app.click("Merge")
    app.sees("Synced")
    assert contact(store)["name"] == "Ann Lee"

    wire.is_down = True
    edit(store, "title", "<b>CEO</b>")
    edit(other, "title", "CTO")
    sync_now(other)
    app.sees("Offline, 1 change waiting")
    wire.is_down = False
    app.click("Sync now")
    app.sees("Ann Lee · Title")
    app.click("Sync: Conflicts to settle")
    app.click("Use this instead: <b>CEO</b>")
    app.click("Run here instead")
    app.sees("On this computer")
    app.until(lambda: sync_now(other) and contact(other)["title"] == "<b>CEO</b>")

    app.click("Unlink…")
    app.click("Unlink")
    app.until(url.isVisible)


def test_a_restore_asks_which_side_stands(open_window, store, new_device, hub_url, tmp_path):  # noqa: F811
    other, unlinked, linked = new_device(), tmp_path / "unlinked", tmp_path / "linked"
    add_contact(store, "Ann Lee", "ann@acme.example", title="Engineer")
    back_up(store, path=unlinked)
    join(store, hub_url), join(other, hub_url)
    back_up(store, path=linked)
    edit(other, "title", "CTO")
    sync_now(other)
    app = open_window()
    app.space.show_page("settings", "sync")
    for choice, title in (("Take the hub's", "CTO"), ("Keep the restore", "Engineer")):
        restore(store, path=linked)
        app.sees("You restored a backup")
        app.click(choice)
        app.sees("Synced")
        sync_now(other)
        assert contact(store)["title"] == contact(other)["title"] == title
    restore(store, path=unlinked)
    app.sees("This CRM no longer syncs")

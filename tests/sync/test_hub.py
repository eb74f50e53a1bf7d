"""Linking, and all that can happen to a hub, a line or a data folder."""

import itertools
import shutil
import sys
import threading
from contextlib import closing
from queue import SimpleQueue
from uuid import UUID

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from crm_desktop import CrmError
from crm_desktop.cli.main import main
from crm_desktop.db import migrate
from crm_desktop.db.engine import conninfo_from_url
from crm_desktop.host.background.sync import HubServerJob, SyncJob
from crm_desktop.services.core.agent_control import SERVER, read_agent_placement, run_agents_on
from crm_desktop.services.core.hub_link import SyncAnswer, SyncState, sync_status
from crm_desktop.services.core.store import Location
from crm_desktop.services.crm.records.edits import set_archived
from crm_desktop.services.features.backups.create import back_up
from crm_desktop.services.features.backups.restore import restore
from crm_desktop.services.features.sync_conflicts import list_conflicts
from crm_desktop.services.opening import open_store
from crm_desktop.sync.hub import BEGIN, LOCK, Hub, HubListener, SyncHalted
from crm_desktop.sync.linking import link, preview_link, sync_now, unlink
from crm_desktop.sync.rounds import sync_lock
from crm_desktop.system.paths import bundled
from tests.support.mail import contact, edit, exchange, exported, import_csv, import_mail
from tests.support.records import mentions
from tests.support.servers.imap_accounts import eventually
from tests.sync.devices import CONTACT, PUSH_COMMIT, add_contact, assert_alike, settle_down
from tests.sync.pooler import PASSWORD, pooled

BOB = "bob@bolt.example"


def run_sql(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def command(store, *arguments, url=None):
    where = "--data-dir", str(store.location.data_dir), "--database-url"
    return main([*where, url or store.location.database_url, *arguments])


def give_up_waiting(doing, _):
    if doing.startswith("Waiting"):
        raise InterruptedError(doing)


def people(count):
    return "Name,Email\n" + "".join(f"P {n},p{n}@firm.example\n" for n in range(count))


def test_offline_and_lost_answers_lose_and_repeat_nothing(pair, wire, hub_url):
    one, two = pair
    wire.is_down = True
    edit(one, "title", "CTO")
    with pytest.raises(SyncHalted, match="Your changes are kept here"):
        sync_now(one)
    assert sync_status(one).summary == "Offline, 1 change waiting"
    assert "connection to server at" not in sync_status(one).detail
    wire.is_down = False
    for after in (False, True):
        wire.cut(PUSH_COMMIT, after=after)
        with pytest.raises(SyncHalted, match="connection to the hub was lost"):
            sync_now(one)
    sync_now(two)
    edit(two, "title", "CEO")  # after the edit whose answer was lost, so no conflict
    settle_down(two, one)
    assert (sync_status(one).summary, list_conflicts(one)) == ("Synced", [])
    assert run_sql(hub_url, "SELECT title FROM crm.contacts WHERE email = 'ann@acme.example'") == [
        ("CEO",)
    ]


def test_a_push_that_is_overtaken_pulls_under_the_lock(pair, monkeypatch):
    from crm_desktop.sync import rounds

    one, two = pair
    edit(one, "title", "CTO")
    edit(two, "title", "CEO")
    push = rounds.push

    def overtaken(*arguments):
        monkeypatch.setattr(rounds, "push", push)
        sync_now(two)
        return push(*arguments)

    monkeypatch.setattr(rounds, "push", overtaken)
    assert sync_now(one).received
    sync_now(two)
    assert len(list_conflicts(two)) == 1


def test_a_laptop_that_falls_silent_loses_the_hubs_lock(pair, wire):
    one, two = pair
    edit(one, "title", "CTO")
    with closing(Hub(wire.url)) as asleep:
        asleep.ask(BEGIN + LOCK + "DELETE FROM contacts")
        for limit in ("idle_in_transaction_session_timeout", "tcp_user_timeout"):
            assert asleep.ask(f"SELECT source FROM pg_settings WHERE name = '{limit}'") == [
                ("session",)
            ]
        asleep.ask("SET LOCAL idle_in_transaction_session_timeout = '500ms'")  # only sooner
        assert sync_now(one).sent
        with pytest.raises(psycopg.Error):
            asleep.ask("COMMIT")
    sync_now(two)
    assert contact(two)["title"] == "CTO"


def test_a_command_on_a_hub_without_a_worker_finds_what_was_pushed(pair, hub_url, capsys):
    one, _ = pair
    add_contact(one, "Cy Fox", "cy@acme.example")
    sync_now(one)
    assert command(one, "search", "Fox", url=hub_url) == 0
    assert "Cy Fox" in capsys.readouterr().out


def test_round_trips_do_not_grow_and_a_mass_deletion_asks(pair, wire):
    one, two = pair
    trips = []
    for count in (2, 120):
        import_csv(one, people(count))
        wire.round_trips = 0
        sync_now(one)
        sync_now(two)
        trips.append(wire.round_trips)
    assert trips[0] == trips[1] < 30
    set_archived(
        one, CONTACT, [UUID(each["id"]) for each in exported(one, "contacts")], archived=True
    )
    sync_now(one)
    with pytest.raises(SyncHalted, match="archived 122 of your 122 contacts"):
        sync_now(two)
    assert (sync_status(two).state, len(exported(two, "contacts"))) == (SyncState.DELETION, 122)
    sync_now(two, agreeing=True)
    assert exported(two, "contacts") == []


def test_a_restored_or_emptied_hub_stops_sync_until_it_is_merged_again(
    pair, new_database, hub_url, server
):
    one, two = pair
    name = conninfo_to_dict(hub_url)["dbname"]
    backup = conninfo_to_dict(new_database(template=name))["dbname"]
    edit(one, "title", "CTO")
    settle_down(one, two)
    edit(two, "title", "CEO")
    run_sql(server.conninfo, f"DROP DATABASE {name} WITH (FORCE)")
    run_sql(server.conninfo, f"CREATE DATABASE {name} TEMPLATE {backup}")
    for mishap, said in (
        ("SELECT", "restored"),
        ("TRUNCATE crm.contacts, crm.companies CASCADE", "emptied"),
        ("DROP SCHEMA crm CASCADE", "emptied"),
    ):
        run_sql(hub_url, mishap)
        with pytest.raises(SyncHalted, match=f"The hub was {said}"):
            sync_now(one)
        assert len(exported(one, "contacts")) == 2
        sync_now(one, agreeing=True)
        if "DROP" in mishap:
            with pytest.raises(SyncHalted, match="replaced"):
                sync_now(two)
            sync_now(two, agreeing=True)
        settle_down(two, one)
        assert run_sql(hub_url, "SELECT title FROM crm.contacts ORDER BY name") == [
            ("CEO",),
            (None,),
        ]
    assert list_conflicts(one) == []
    assert_alike(one, two)


def test_a_copied_folder_becomes_another_device(pair, new_database, tmp_path):
    one, _ = pair
    edit(one, "title", "CTO")
    one.close()
    database = new_database(template=conninfo_to_dict(one.location.database_url)["dbname"])
    folder = shutil.copytree(one.location.data_dir, tmp_path / "copy")
    with open_store(one.location) as one, open_store(Location(folder, database)) as copy:
        assert (read_agent_placement(one).is_here, read_agent_placement(copy).is_here) == (
            True,
            False,
        )
        edit(copy, "title", "Buyer", BOB)
        settle_down(copy, one)
        assert copy.device_id != one.device_id
        assert (contact(one, BOB)["title"], list_conflicts(one)) == ("Buyer", [])
        assert_alike(one, copy)


def test_an_older_app_stops_and_keeps_its_edits_through_its_upgrade(
    pair, hub_url, tmp_path, monkeypatch
):
    one, two = pair
    edit(two, "title", "CEO")
    latest = migrate.known_revisions()[-1]
    newer = shutil.copytree(bundled("migrations"), tmp_path / "migrations")
    (newer / "versions" / "9999_later.py").write_text(
        f"from alembic import op\nrevision, down_revision = '9999', '{latest}'\n"
        "def upgrade(): op.execute('ALTER TABLE contacts ADD nickname text')\n"
    )
    with monkeypatch.context() as upgraded:
        upgraded.setattr(migrate, "bundled", lambda _: newer)
        with open_store(one.location) as one:
            edit(one, "employer", "Acme")
            sync_now(one)
    with pytest.raises(SyncHalted, match="newer version of CRM Desktop has upgraded the hub"):
        sync_now(two)
    edit(two, "title", "Buyer", BOB)
    monkeypatch.setattr(migrate, "bundled", lambda _: newer)
    with open_store(two.location) as two:
        assert sync_now(two).sent >= 2
    rows = run_sql(hub_url, "SELECT title, employer FROM crm.contacts ORDER BY name")
    assert rows == [("CEO", "Acme"), ("Buyer", None)]


def test_agents_run_in_one_place(pair, new_device, hub_url):
    one, two = pair
    server = new_device(hub_url)

    def places():
        settle_down(one, two)
        return [read_agent_placement(each).is_here for each in (one, two, server)]

    assert places() == [True, False, False]
    HubServerJob(server).step()
    assert places() == [False, False, True]
    assert read_agent_placement(one).name == "the server" and read_agent_placement(one).seen_at
    run_agents_on(two)
    places()
    HubServerJob(server).step()
    assert places() == [False, True, False]
    run_agents_on(one, SERVER)
    assert places() == [False, False, True]
    unlink(two)
    assert read_agent_placement(two).is_here and len(exported(two, "contacts")) == 2


def test_a_heavy_round_runs_in_a_process_of_its_own(pair, monkeypatch):
    one, two = pair
    monkeypatch.setattr("crm_desktop.host.background.sync._MOST_ROWS_HERE", 0)
    edit(one, "title", "CTO")
    syncer = SyncJob(one)
    with monkeypatch.context() as dying:
        dying.setattr("crm_desktop.system.worker.COMMAND", [sys.executable, "-c", "input()"])
        syncer.step()
    assert sync_status(one).state is SyncState.FAILED  # and so waits before it tries again
    syncer = SyncJob(one)
    syncer.step()
    syncer.rest()
    sync_now(two)
    assert (sync_status(one).summary, contact(two)["title"]) == ("Synced", "CTO")


def test_an_edit_leaves_at_the_next_look_even_if_its_notification_never_comes(pair, monkeypatch):
    one, two = pair
    monkeypatch.setattr("crm_desktop.host.background.sync._HEARTBEAT_SECONDS", 3600)
    monkeypatch.setattr("crm_desktop.host.background.sync.SyncJob.notice", lambda *_: None)
    syncer = SyncJob(one)
    for _ in range(3):  # until it has nothing left to do
        syncer.step()
    edit(one, "title", "CTO")
    syncer.step()
    syncer.rest()
    sync_now(two)
    assert contact(two)["title"] == "CTO"


def test_a_push_rings_the_other_devices(pair, hub_url):
    titles, rung = map("Title {}".format, itertools.count()), threading.Event()

    def push():
        edit(pair[0], "title", next(titles))
        sync_now(pair[0])
        return rung.is_set()

    with closing(HubListener(hub_url, rung.set)):
        eventually(push)


def test_servers_that_cannot_be_hubs_are_refused(store, new_database):
    for url, said in (("http://x", "looks like"), (store.location.database_url, "this very CRM")):
        with pytest.raises(CrmError, match=said):
            preview_link(store, url)
    taken = new_database("template0")
    run_sql(taken, "CREATE SCHEMA crm; CREATE TABLE crm.theirs ()")
    with pytest.raises(CrmError, match="belongs to something else"):
        link(store, taken)
    assert sync_status(store).state is SyncState.UNLINKED
    modes = {
        host: conninfo_to_dict(conninfo_from_url(f"postgresql://me@{host}")).get("sslmode")
        for host in ("localhost/db", "[::1]/db", "hub.example/db", "hub.example/db?sslmode=require")
    }
    assert list(modes.values()) == [None, None, "verify-full", "require"]


def test_an_ordinary_role_behind_pgbouncer_with_tls(
    new_device, new_database, tmp_path, secrets, capsys
):
    one, two, worker = new_device(), new_device(), new_device()
    import_mail(one, exchange())
    (folder := tmp_path / "pool").mkdir()
    with pooled(new_database("template0"), folder) as bare:
        trusted = f"{bare}&sslrootcert={folder / 'authority.pem'}"
        for url, said in ((bare, "own authority"), (f"{trusted}&password=no", "its password")):
            assert command(one, "remote", "link", url) == 1
            assert said in capsys.readouterr().err
        url = f"{trusted}&password={PASSWORD}"
        assert command(one, "remote", "link", url) == command(two, "remote", "link", url) == 0
        assert "uploads 1 contact, 1 company, 2 messages" in capsys.readouterr().err
        assert (list(secrets.values()), mentions(one, PASSWORD)) == ([PASSWORD], [])

        import_mail(two, exchange(subject="More"))
        assert command(two, "sync") == command(worker, "agent", "run", "--until-idle", url=url) == 0
        assert command(one, "sync") == command(one, "remote", "status") == 0

        heard = SimpleQueue()
        server = new_device(url)
        with server.listening(heard.put):
            assert heard.get(timeout=30) is None
            add_contact(one, "Bob Ray", BOB)
            sync_now(one)
            while "contacts" not in heard.get(timeout=30):
                pass
        server.close()
    assert contact(one)["title"] == "VP of Sales"
    assert "Agents run on the server, last seen" in capsys.readouterr().out


def test_a_restored_backup_can_catch_up_with_the_hub(pair, tmp_path):
    one, two = pair
    edit(one, "title", "CTO")  # still waiting, as far as the backup knows
    back_up(one, path=tmp_path / "backup")
    sync_now(one)
    edit(one, "title", "CEO")
    settle_down(one, two)
    with sync_lock(one), pytest.raises(InterruptedError, match="Waiting for other work"):
        restore(one, give_up_waiting, path=tmp_path / "backup")  # as during a round
    restore(one, path=tmp_path / "backup")
    sync_now(one, keep=SyncAnswer.HUB)
    settle_down(one, two)
    assert (contact(one)["title"], list_conflicts(one)) == ("CEO", [])
    assert_alike(one, two)

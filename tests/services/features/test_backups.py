import json
import shutil
import signal
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from zipfile import ZipFile

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from sqlalchemy import text

from crm_desktop import CrmError
from crm_desktop.db.backup_file import reading_dump, writing_dump
from crm_desktop.db.catalog import revision_of
from crm_desktop.db.engine import make_engine
from crm_desktop.db.migrate import known_revisions, upgrade
from crm_desktop.db.tables import metadata
from crm_desktop.db.tables.records import contacts
from crm_desktop.domain.ids import new_id
from crm_desktop.domain.records import RecordKind
from crm_desktop.host.background.maintenance import DailyBackupJob
from crm_desktop.services.core.agent_control import (
    AGENTS_RUN_ON,
    agents_run_here,
    is_paused,
    set_paused,
)
from crm_desktop.services.core.backup_folder import (
    BackupReason,
    SavedBackup,
    expired_backups,
    file_name,
)
from crm_desktop.services.core.hub_link import HubLink, read_link, save_link
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.preferences import set_preference
from crm_desktop.services.core.request_log import list_logged_requests, request_recorder
from crm_desktop.services.core.store import Location
from crm_desktop.services.crm.mail.import_checkpoints import begin_import, unfinished_imports
from crm_desktop.services.crm.privacy.conditions import AddressRuleKind, private_records
from crm_desktop.services.crm.purge.address_rules import add_rules, list_rules
from crm_desktop.services.crm.purge.purge import purge
from crm_desktop.services.crm.records.edits import contact_at, create_record
from crm_desktop.services.features.backups.create import (
    back_up,
    back_up_daily,
    backups_overview,
    choose_backup_folder,
    is_daily_due,
)
from crm_desktop.services.features.backups.restore import restore
from crm_desktop.services.features.mcp_permissions import read_permissions, set_permissions
from crm_desktop.services.features.model_settings import (
    ModelSetup,
    read_setup,
    save_setup,
    turn_off,
)
from crm_desktop.services.features.research.budget import (
    Budget,
    read_budget,
    reserve,
    set_budget,
    spent_so_far,
)
from crm_desktop.services.features.research.leases import claim
from crm_desktop.services.features.sources.settings import (
    GITHUB,
    GRAVATAR,
    set_source_on,
    sources_on,
)
from crm_desktop.services.features.team_agents.agents import archive_agent, list_agents
from crm_desktop.services.features.team_agents.history import recent_runs
from crm_desktop.services.features.team_agents.runs import open_runs
from crm_desktop.services.features.team_agents.triggers import TriggerScanner, run_now
from crm_desktop.services.opening import open_store
from crm_desktop.sync.linking import unlink
from crm_desktop.system.progress import WorkCancelled, ignore_progress
from tests.cli.test_commands import command, output
from tests.host.scripted import eventually
from tests.support.mail import contact, edit, exchange, exported, import_mail, research, write_mbox
from tests.support.records import add_deal, mentions, options_for
from tests.support.team_agents import deploy, old_deals, written
from tests.support.team_agents import work as work_the_runs

BOB = "Bob Ray <bob@beta.example>"

# Runs a use case, and dies at the first report that begins with the given words.
_KILLED = """
import os, pathlib, signal, sys
from crm_desktop.services.features.backups.create import back_up
from crm_desktop.services.features.backups.restore import restore
from crm_desktop.services.opening import open_store
from crm_desktop.services.core.store import Location, Store

data_dir, url, work, path, moment = sys.argv[1:]
die = lambda status, _: status.startswith(moment) and os.kill(os.getpid(), signal.SIGKILL)
globals()[work](open_store(Location(pathlib.Path(data_dir), url)), die, path=pathlib.Path(path))
"""


@pytest.fixture
def crm(store):
    import_mail(store, exchange())
    research(store)
    add_deal(store, "Tab\there \\. ünï\n'); DROP TABLE deals; --", {})
    return store


@pytest.fixture
def saved(crm, tmp_path):
    back_up(crm, path=(path := tmp_path / "saved.crmbackup"))
    return path


def all_rows(store):
    with store.transaction() as connection:
        return {
            name: sorted(connection.scalars(text(f"SELECT t::text FROM {name} AS t")))
            for name in metadata.tables
        }


def scaffolding(store):
    query = """SELECT indexdef FROM pg_indexes WHERE schemaname = 'crm' UNION ALL
        SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint
        WHERE connamespace = 'crm'::regnamespace"""
    with store.transaction() as connection:
        return sorted(connection.scalars(text(query)))


def resealed(source, target, **changes):
    """A backup with a sound checksum, whose members have been through these functions."""
    with ZipFile(source) as old, writing_dump(target, ignore_progress) as writer:
        for name in old.namelist():
            change = changes.get(Path(name).stem, bytes)
            writer._archive.writestr(name, change(old.read(name)))
    return target


def test_a_restore_gives_back_every_row_and_can_itself_be_taken_back(crm, saved):
    before, built, device_id = all_rows(crm), scaffolding(crm), crm.device_id
    assert saved.stat().st_mode & 0o777 == 0o600
    with reading_dump(saved) as backup:
        assert backup.manifest.tables.keys() == metadata.tables.keys()
    edit(crm, "title", "CEO")
    heard = []
    with open_store(crm.location) as window, window.listening(heard.append):
        eventually(lambda: heard)
        restore(crm, path=saved)
        eventually(lambda: heard.count(None) == 2)
        assert (all_rows(window), scaffolding(window)) == (before, built)
        assert window.device_id == crm.device_id != device_id
        edit(window, "tags", "carries on")
    (precaution,) = backups_overview(crm).backups
    restore(crm, path=precaution.path)
    assert contact(crm)["title"] == "CEO"


def test_a_backup_is_of_one_moment_and_a_restore_waits_for_readers(crm, saved, tmp_path):
    before, edits = all_rows(crm), iter(range(1000))
    during = tmp_path / "during"
    back_up(crm, lambda *_: next(edits) < 3 and edit(crm, "title", str(new_id())), path=during)
    waiting = threading.Event()
    report = lambda status, _: status.startswith("Waiting") and waiting.set()  # noqa: E731
    restoring = threading.Thread(target=restore, args=(crm, report), kwargs={"path": during})
    with crm.snapshot() as connection:
        restoring.start()
        assert waiting.wait(30)
        assert connection.scalar(text("SELECT count(*) FROM contacts")) == 1
    restoring.join()
    assert all_rows(crm) == before


def test_the_purged_stay_purged_and_work_in_flight_ends(crm, tmp_path):
    import_mail(crm, exchange(BOB, "Hello from Bob"))
    assert claim(crm, 10)
    begin_import(crm, "half-way", {"paths": ["mail.mbox"]})
    with writing(crm, "Place the agents", step=None) as change:
        set_preference(change, AGENTS_RUN_ON, str(crm.device_id))
    back_up(crm, path=tmp_path / "both")
    ann = contact_at(crm, "ann@acme.example")
    purge(crm, ann.kind, [ann.id])
    restore(crm, path=tmp_path / "both")
    assert [each["name"] for each in exported(crm, "contacts")] == ["Bob Ray"]
    assert not mentions(crm, "ann@acme.example", "Ann Lee")
    assert unfinished_imports(crm) == []
    assert claim(crm, 10)
    with crm.transaction() as connection:
        assert agents_run_here(crm, connection)


def test_a_bad_file_is_refused_with_the_data_untouched(crm, saved, tmp_path):
    edit(crm, "title", "CEO")
    before, device_id, whole = all_rows(crm), crm.device_id, saved.read_bytes()

    def refused(content, cause):
        (path := tmp_path / "bad").write_bytes(content)
        with pytest.raises(CrmError, match=cause):
            restore(crm, path=path)

    def altered(**changes):
        return resealed(saved, tmp_path / "altered", **changes).read_bytes()

    def saying(**said):
        return altered(manifest=lambda old: json.dumps(json.loads(old) | said))

    for at in range(0, len(whole), len(whole) // 100):
        refused(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :], "damaged")
    refused(whole[:-100], "damaged or incomplete")
    refused(b"", "not a backup")
    refused(b"DROP SCHEMA crm CASCADE;", "not a backup")
    refused(saying(revision="9999"), "newer version")
    refused(saying(format=2), "newer version")
    refused(saying(tables={"contacts; DROP TABLE deals": [["id"], 0]}), "does not hold the tables")
    refused(altered(contacts=lambda rows: b"\\.\nDROP TABLE deals;\n"), "damaged|do not fit")
    refused(altered(contacts=lambda rows: b"x" + rows), "do not fit")
    assert (all_rows(crm), crm.device_id) == (before, device_id)


def test_a_kill_or_a_stop_part_way_leaves_everything_whole(crm, saved):
    edit(crm, "title", "CEO")
    before, built, old_file = all_rows(crm), scaffolding(crm), saved.read_bytes()
    there = crm.location.data_dir, crm.location.database_url
    for work, moment in (
        ("back_up", "Backing"),
        ("restore", "Restoring"),
        ("restore", "Finishing"),
    ):
        killed = subprocess.run(
            [sys.executable, "-c", _KILLED, *there, work, saved, moment], check=False
        )
        assert killed.returncode == -signal.SIGKILL
        assert (all_rows(crm), scaffolding(crm), saved.read_bytes()) == (before, built, old_file)

    def stop(status, fraction):
        if status.startswith("Building"):
            raise WorkCancelled

    with pytest.raises(WorkCancelled):
        restore(crm, stop, path=saved)
    assert all_rows(crm) == before


def test_old_data_is_backed_up_then_migrated_and_so_is_an_old_backup(new_database, tmp_path):
    conninfo = new_database("template0")
    with psycopg.connect(conninfo, autocommit=True) as admin:
        admin.execute("CREATE ROLE restorer")
        admin.execute(f"ALTER DATABASE {conninfo_to_dict(conninfo)['dbname']} OWNER TO restorer")
    conninfo = make_conninfo(conninfo, options="-c role=restorer")
    engine = make_engine(conninfo)
    with engine.begin() as connection:
        upgrade(connection, "0001")
        row = "gen_random_uuid(), 'Old Ann', 'human', gen_random_uuid()"
        connection.execute(
            text(f"INSERT INTO contacts (id, name, origin, created_in) VALUES ({row})")
        )
    engine.dispose()
    with open_store(Location(tmp_path, conninfo)) as store:
        (old,) = backups_overview(store).backups
        assert old.occasion is BackupReason.UPGRADE
        import_mail(store, exchange())
        restore(store, path=old.path)
        assert [each["name"] for each in exported(store, "contacts")] == ["Old Ann"]
        with store.transaction() as connection:
            assert revision_of(connection) == known_revisions()[-1]
            assert connection.scalar(text("SELECT count(*) FROM pipelines")) == 2


def test_daily_backups_follow_the_calendar_the_changes_and_the_drive(store, tmp_path):
    def age_them():
        for backup in backups_overview(store).backups:
            name = file_name(backup.occasion, backup.made_at - timedelta(days=2))
            backup.path.rename(backup.path.with_name(name))

    def folders():
        return [backup.path.parent for backup in backups_overview(store).backups]

    assert not is_daily_due(store)
    import_mail(store, exchange())
    DailyBackupJob(store, settling_seconds=0).step()
    assert folders() == [home := store.backup_folder.home]
    age_them()
    assert not is_daily_due(store)
    edit(store, "title", "CEO")
    assert is_daily_due(store)

    (drive := tmp_path / "drive").mkdir()
    choose_backup_folder(store, drive)
    back_up_daily(store)
    edit(store, "title", "Chair")
    assert not is_daily_due(store)
    assert folders() == [chosen := store.backup_folder.chosen, home]

    drive.rename(tmp_path / "unplugged")
    drive.mkdir()
    back_up_daily(store)
    assert backups_overview(store).is_unreachable
    assert (folders(), list(drive.iterdir())) == ([home, home], [])
    (tmp_path / "unplugged").replace(drive)
    assert folders() == [home, chosen, home]


def test_rotation_thins_out_with_age():
    now = datetime(2026, 6, 30, tzinfo=UTC)
    kept = []
    for age in range(200, -1, -1):
        at = now - timedelta(days=age)
        occasions = [BackupReason.DAILY, *[BackupReason.RESTORE] * (age in (150, 4, 3, 2, 1))]
        kept = [*(SavedBackup(at, occasion, Path(), 0) for occasion in occasions), *kept]
        kept = [each for each in kept if each not in expired_backups(kept, at)]
    ages = {o: [(now - b.made_at).days for b in kept if b.occasion is o] for o in BackupReason}
    assert ages[BackupReason.DAILY] == [0, 1, 2, 3, 4, 5, 6, 9, 16, 30, 61]
    assert ages[BackupReason.RESTORE] == [1, 2, 3]


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", disk]
    if (
        not shutil.which("mount")
        or subprocess.run(mount, capture_output=True, check=False).returncode
    ):
        pytest.skip("this account cannot mount a small disk")
    yield disk
    subprocess.run(["umount", disk], check=True)


def test_a_full_disk_is_said_plainly_and_loses_nothing(crm, small_disk):
    back_up(crm, path=(path := small_disk / "saved"))
    old_file = path.read_bytes()
    choose_backup_folder(crm, small_disk)
    (small_disk / "filler").write_bytes(bytes(shutil.disk_usage(small_disk).free - 4096))
    with pytest.raises(CrmError, match="No space left"):
        back_up(crm, path=path)
    back_up_daily(crm)
    overview = backups_overview(crm)
    assert "No space left" in overview.trouble
    assert [backup.path.parent for backup in overview.backups] == [crm.backup_folder.home]
    assert path.read_bytes() == old_file
    assert list(small_disk.rglob("*.part")) == []


def test_the_commands_carry_a_crm_from_a_server_to_a_new_folder(crm, tmp_path):
    there = options_for(crm)
    assert output(*there, "backup", tmp_path / "b").startswith("Backed up 1 contact and 2 messages")
    fresh = "--data-dir", tmp_path / "new laptop"
    refused = command(*fresh, "restore", write_mbox(tmp_path, exchange()))
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert output(*fresh, "restore", tmp_path / "b").startswith("Restored")
    assert json.loads(output(*fresh, "export", "contacts")) == exported(crm, "contacts")


def test_a_restore_takes_back_no_spending_no_request_and_no_refusal(store, tmp_path):
    def look_up(purpose):
        with reserve(store, "Search", Decimal("0.25"), None):
            request_recorder(store, purpose)("search.example")

    for source in (GRAVATAR, GITHUB):
        set_source_on(store, source, True)
    save_setup(store, ModelSetup(model="any", is_on=True))
    look_up("Before")
    back_up(store, path=(path := tmp_path / "backup"))
    look_up("After")
    set_source_on(store, GITHUB, False)
    turn_off(store)
    restore(store, path=path)
    with store.transaction() as connection:
        assert spent_so_far(connection).day == Decimal("0.5")
        assert sources_on(connection) == [GRAVATAR]
    assert [each.purpose for each in list_logged_requests(store)] == ["After", "Before"]
    assert not read_setup(store).is_on


def test_a_restore_lets_nothing_leave_that_was_stopped_since(store, tmp_path):
    ann = create_record(store, RecordKind.CONTACT, "Ann Lee", {})
    agent = deploy(
        store, triggers=[{"type": "MANUAL"}], actions=[{"type": "task", "text": "Call {name}"}]
    )
    set_permissions(store, mail=True)
    with store.transaction() as connection:
        save_link(connection, HubLink("host=old", "old", "hub", "device", 0))
    back_up(store, path=(path := tmp_path / "backup"))
    set_permissions(store, mail=False)
    unlink(store)
    with writing(store, "Make private") as change:
        change.update(contacts, {ann.id: {"private": True}})
    add_rules(store, AddressRuleKind.KEEP_OUT, ["clinic.example"])
    archive_agent(store, agent, archived=True)
    set_budget(store, thrifty := Budget(day=Decimal("0.1")))
    set_paused(store, True)
    restore(store, path=path)
    with store.transaction() as connection:
        assert private_records(connection, ann.kind, [ann.id]) == {ann.id}
        assert read_link(connection) is None
        assert read_budget(connection) == thrifty and is_paused(connection)
    assert not read_permissions(store).mail
    assert [each.value for each in list_rules(store)] == ["clinic.example"]
    assert [each.paused for each in list_agents(store)] == [True]


def test_a_restore_repeats_no_team_run(store, tmp_path):
    old_deals(store, "Ours")
    hourly = {"type": "SCHEDULE", "cron": "0 * * * *"}
    agent = deploy(store, triggers=[hourly], actions=[{"type": "task", "text": "Call {name}"}])
    later = datetime.now(UTC) + timedelta(hours=1)
    run_now(store, agent)
    back_up(store, path=(path := tmp_path / "backup"))
    restore(store, path=path)
    assert len(open_runs(store)) == 1
    TriggerScanner(store).look(later), work_the_runs(store)
    assert len(written(store)) == 2
    restore(store, path=path)
    TriggerScanner(store).look(later)
    assert open_runs(store) == [] == written(store)
    assert [run.state for run in recent_runs(store, agent)] == ["cancelled"] * 2

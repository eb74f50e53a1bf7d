"""A data folder on a small disk of its own, which fills up or turns read-only."""

import shutil
import subprocess
from contextlib import closing, contextmanager, suppress

import psycopg
import pytest

from crm_desktop.services.core import store as store_module
from crm_desktop.services.core.store import Location
from crm_desktop.services.opening import open_store
from tests.crashes.jobs import ADDRESS, ANN
from tests.crashes.rig import Rig
from tests.db.embedded_support import answers, run
from tests.support.mail import contact, exchange, import_mail
from tests.ui.conftest import open_window  # noqa: F401


@pytest.fixture
def rig(tmp_path):
    with closing(Rig(tmp_path)) as rig:
        if not shutil.which("mount") or not _mount(rig, "size=160m"):
            pytest.skip("this account cannot mount a small disk")
        yield rig
        subprocess.run(["umount", "--lazy", rig.home], check=True)


@pytest.fixture
def store(rig, monkeypatch):
    monkeypatch.setattr(store_module, "_RESTART_SECONDS", 0.5)
    with open_store(Location(rig.data)) as store:
        yield store


def _mount(rig, options):
    command = ["mount", "-t", "tmpfs", "-o", options, "tmpfs", rig.home]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


@contextmanager
def full(rig, but=0):
    filler = rig.home / "filler"
    with suppress(OSError):
        filler.write_bytes(bytes(shutil.disk_usage(rig.home).free - but))
    yield
    filler.unlink()


def use_up_the_write_ahead_log(conninfo):
    with suppress(psycopg.OperationalError):
        for _ in range(20):
            run(conninfo, "SELECT pg_logical_emit_message(true, 'filler', ''), pg_switch_wal()")
        pytest.fail("Postgres never ran out of room.")


def refusal(rig, *command):
    puppet = rig.start(*command)
    assert (puppet.wait(), puppet.said) == (1, "")
    return puppet.complained.splitlines()[-1]


def test_commands_say_that_the_disk_is_full_or_read_only_and_work_again_afterwards(rig):
    people = [f"Pat {n},pat{n}@acme.example" for n in range(300)]
    for name, rows in (("ann", [f"{ANN},{ADDRESS}"]), ("people", people)):
        (rig.folder / f"{name}.csv").write_text("\n".join(["Name,Email", *rows]))
    edit = "set", "contact", ADDRESS, "title", "Chair"
    for room in (0, 18 << 20):  # for not even the log, and for a part of the first run
        with full(rig, but=room):
            assert "is full" in refusal(rig, "import", "ann.csv")
        assert rig.leftovers() == []
    rig.start("import", "ann.csv").succeed()

    with rig.inspection() as oracle:
        before = oracle.content()
        with full(rig):
            assert "disk is full" in refusal(rig, "import", "people.csv")
            assert "No space left" in refusal(rig, "backup", "home/saved.crmbackup")
            use_up_the_write_ahead_log(rig.conninfo)
            assert "is full" in refusal(rig, *edit)
    with rig.inspection() as oracle:
        assert (oracle.content()["contacts"], oracle.faults()) == (before["contacts"], {})
        rig.start("import", "people.csv").succeed()
        assert oracle.column("SELECT count(*) FROM contacts") == [301]
    rig.await_quiet()
    assert rig.leftovers() == []

    assert _mount(rig, "remount,ro")
    assert "read-only" in refusal(rig, *edit)
    window = rig.start(script=("edit", ANN, ["Clerk"]))
    assert (window.wait(), window.complained) == (1, "")
    assert "read-only" in window.said
    assert _mount(rig, "remount,rw")
    rig.start(*edit).succeed()


def test_the_window_keeps_what_was_typed_and_saves_it_once_there_is_room(rig, store, open_window):  # noqa: F811
    import_mail(store, exchange())
    app = open_window()
    app.space.show_page("contacts")
    app.open_row("Ann Lee")
    with full(rig):
        use_up_the_write_ahead_log(rig.conninfo)
        app.fill(app.line("title").edit, "Chair")
        app.press("Return")
        app.sees("The disk is full, so that was not saved", app.panel)
        assert app.line("title").edit.text() == "Chair"
    app.until(lambda: answers(rig.conninfo))
    app.press("Return")
    app.sees("“Chair”", app.panel)
    assert contact(store)["title"] == "Chair"

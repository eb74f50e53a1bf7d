"""The embedded server's life: shared, stopped when unused, and back after any crash."""

import os
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from crm_desktop import CrmError
from tests.db.embedded_support import (
    answers,
    attached,
    client_process,
    conninfo_of,
    is_running,
    kill,
    postmaster_pid,
    run,
    supervisor_pid,
    wait_until,
)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    """One cluster for all these tests, each of which leaves it stopped."""
    folder = tmp_path_factory.mktemp("embedded")
    with attached(folder) as server:
        run(server.conninfo, "CREATE TABLE kept AS SELECT 42 AS answer")
    return folder


def test_a_later_start_is_silent_and_release_leaves_no_process(data_dir):
    messages = []
    with attached(data_dir, messages.append) as server:
        assert run(server.conninfo, "SELECT answer FROM kept") == 42
        processes = postmaster_pid(data_dir), supervisor_pid(data_dir)
    assert messages == []
    assert not any(map(is_running, processes))
    server.release()


def test_only_this_account_can_reach_it(data_dir):
    with attached(data_dir) as server:
        assert run(server.conninfo, "SHOW listen_addresses") == ""
        socket_dir = run(server.conninfo, "SHOW unix_socket_directories")
        assert data_dir.joinpath(socket_dir).stat().st_mode & 0o777 == 0o700
    assert data_dir.stat().st_mode & 0o777 == 0o700


def test_every_script_is_sorted_and_searched_as_letters(data_dir):
    with attached(data_dir) as server:
        run(server.conninfo, "CREATE EXTENSION pg_trgm")
        assert run(server.conninfo, "SELECT similarity('Жуков', 'жукова')") > 0.5
        assert run(server.conninfo, "SELECT cardinality(show_trgm('田中太郎'))") > 0
        assert run(server.conninfo, "SELECT 'Émile' < 'fred' AND 'fred' < 'Zoe'")


def test_the_users_postgres_variables_are_ignored(data_dir, monkeypatch):
    monkeypatch.setenv("PGSERVICE", "missing")
    monkeypatch.setenv("PGTZ", "Asia/Tokyo")
    monkeypatch.setenv("PGOPTIONS", "-c synchronous_commit=off")
    with attached(data_dir) as server:
        assert run(server.conninfo, "SHOW timezone") == "UTC"
        assert run(server.conninfo, "SHOW synchronous_commit") == "on"


def test_its_log_holds_no_statement_or_value(data_dir):
    with attached(data_dir) as server, pytest.raises(psycopg.DataError):
        run(server.conninfo, "SELECT 'confidential'::int")
    log = (data_dir / "logs" / "postgres.log").read_text()
    assert "ready to accept connections" in log
    assert "confidential" not in log


def test_the_first_client_leaves_without_it_and_frees_its_pipes(data_dir):
    with client_process(data_dir) as first:
        conninfo = conninfo_of(first)
        postmaster = postmaster_pid(data_dir)
        with attached(data_dir):
            assert first.communicate(timeout=30) == ("", "")
            assert answers(conninfo)
            assert postmaster_pid(data_dir) == postmaster
    assert not is_running(postmaster)


def test_ctrl_c_in_one_terminal_spares_the_others(data_dir):
    with client_process(data_dir) as first:
        conninfo_of(first)
        with attached(data_dir) as server, psycopg.connect(server.conninfo) as connection:
            os.killpg(first.pid, signal.SIGINT)
            first.communicate(timeout=30)
            connection.execute("SELECT 1")


def test_clients_may_come_and_go_at_any_moment(data_dir):
    def visit(_):
        with attached(data_dir) as server:
            return run(server.conninfo, "SELECT answer FROM kept")

    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(visit, range(18))) == {42}
    assert not (data_dir / "postgres" / "postmaster.pid").exists()


def test_it_stops_when_the_last_client_is_killed(data_dir):
    with client_process(data_dir) as client:
        conninfo_of(client)
        processes = postmaster_pid(data_dir), supervisor_pid(data_dir)
        client.kill()
    wait_until(lambda: not any(map(is_running, processes)))


def test_a_client_may_arrive_while_it_stops(data_dir):
    with client_process(data_dir) as client:
        conninfo_of(client)
        client.kill()
    with attached(data_dir) as server:
        assert answers(server.conninfo)


@pytest.mark.parametrize("victim", [postmaster_pid, supervisor_pid])
def test_a_running_client_gets_it_back_after_a_kill(data_dir, victim):
    with attached(data_dir) as server:
        run(server.conninfo, f"CREATE TABLE {victim.__name__} AS SELECT 1")
        postmaster = postmaster_pid(data_dir)
        kill(victim(data_dir))
        wait_until(lambda: not is_running(postmaster) and answers(server.conninfo))
        assert run(server.conninfo, f"TABLE {victim.__name__}") == 1


def test_it_recovers_after_a_reboot_gave_its_pid_away(data_dir):
    with client_process(data_dir) as client:
        run(conninfo_of(client), "CREATE TABLE before_reboot AS SELECT 1")
        kill(postmaster_pid(data_dir), supervisor_pid(data_dir), client.pid)
    pid_file = data_dir / "postgres" / "postmaster.pid"
    pid_file.write_text(f"{os.getpid()}\n" + pid_file.read_text().partition("\n")[2])
    with attached(data_dir) as server:
        assert run(server.conninfo, "TABLE before_reboot") == 1


def test_a_copy_of_a_running_folder_is_a_server_of_its_own(data_dir, tmp_path):
    with attached(data_dir) as original:
        shutil.copytree(data_dir, tmp_path / "copy", ignore=shutil.ignore_patterns("*.5432"))
        (tmp_path / "copy" / "postgres").chmod(0o755)
        with attached(tmp_path / "copy") as copy:
            run(copy.conninfo, "UPDATE kept SET answer = 0")
        assert run(original.conninfo, "SELECT answer FROM kept") == 42


def test_a_server_that_cannot_start_says_why(tmp_path):
    (tmp_path / "postgres").mkdir()
    (tmp_path / "postgres" / "postgresql.conf").touch()
    (tmp_path / "postgres" / "PG_VERSION").write_text("99\n")
    with pytest.raises(CrmError, match=r"could not start: .* incompatible"), attached(tmp_path):
        pass

"""The first run, in awkward places and under awkward accounts."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import platformdirs
import pytest

from crm_desktop import CrmError
from crm_desktop.db.embedded.cluster import Cluster
from crm_desktop.db.embedded.posix.programs import NOBODY
from crm_desktop.system.paths import PACKAGE_DIR
from tests.db.embedded_support import (
    answers,
    attached,
    client_process,
    conninfo_of,
    kill,
    postmaster_pid,
    process_status,
    run,
    wait_until,
)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def test_two_first_launches_in_an_odd_folder_share_one_server(tmp_path):
    data_dir = tmp_path / ("long " * 30) / """Zoë's "CRM", $HOME\\2"""
    elsewhere = os.environ | {"TMPDIR": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    with client_process(data_dir) as first, client_process(data_dir, env=elsewhere) as second:
        run(conninfo_of(first), "CREATE TABLE shared AS SELECT 1")
        assert run(conninfo_of(second), "TABLE shared") == 1
    assert not Cluster(data_dir).address.folder.exists()


def test_a_first_run_killed_half_way_is_started_afresh(tmp_path):
    with client_process(tmp_path) as client:
        wait_until((tmp_path / "postgres.new" / "global" / "pg_control").exists)
        children = Path(f"/proc/{client.pid}/task/{client.pid}/children").read_text()
        kill(client.pid, *map(int, children.split()))
    messages = []
    with attached(tmp_path, messages.append) as server:
        assert answers(server.conninfo)
    assert messages == ["Creating your database…"]


def test_a_socket_folder_that_others_can_enter_is_refused(tmp_path):
    data_dir = tmp_path / "a,b"
    socket_dir = Cluster(data_dir).address.folder
    socket_dir.mkdir()
    socket_dir.chmod(0o777)
    with pytest.raises(CrmError, match="only you can open"), attached(data_dir):
        pass
    socket_dir.rmdir()


def test_a_file_in_place_of_the_folder_is_explained(tmp_path):
    (tmp_path / "data").touch()
    with pytest.raises(CrmError, match="there is a file"), attached(tmp_path / "data"):
        pass


def test_being_offline_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    # A proxy address that is not a listener stands in for having no network.
    with socket.socket() as unplugged:
        unplugged.bind(("127.0.0.1", 0))
        for name in ("https_proxy", "HTTPS_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{unplugged.getsockname()[1]}")
        with pytest.raises(CrmError, match="needs the internet"), attached(tmp_path / "data"):
            pass


@as_root
def test_root_runs_a_cluster_as_the_account_that_owns_it(tmp_path):
    with attached(tmp_path):
        pass
    subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", tmp_path / "postgres"], check=True)
    with attached(tmp_path) as server:
        assert process_status(postmaster_pid(tmp_path), "Uid") == str(NOBODY)
        run(server.conninfo, "CREATE EXTENSION pg_trgm")


@pytest.fixture
def ordinary_user():
    """A home with its own copy of the code, and the options to run a client as its owner."""
    python = shutil.which(f"python3.{sys.version_info.minor}", path=os.defpath)
    if python is None:
        pytest.skip("needs a Python that every account can run")
    with tempfile.TemporaryDirectory(prefix="home of Zoë ", dir="/tmp") as name:
        home = Path(name)
        for package in (PACKAGE_DIR, Path(platformdirs.__file__).parent):
            shutil.copytree(package, home / package.name)
        fetch = "from crm_desktop.db.embedded.binaries import *; ensure_binaries(print)"
        cache = {"XDG_CACHE_HOME": str(home / ".cache")}
        subprocess.run([sys.executable, "-c", fetch], env=os.environ | cache, check=True)
        subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", home], check=True)
        account = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        yield home, {"python": python, "cwd": home, "env": {"HOME": name}, **account}


@as_root
def test_an_ordinary_user_gets_a_server_or_a_plain_refusal(ordinary_user):
    home, as_user = ordinary_user
    with client_process(home / "data", **as_user) as client:
        assert answers(conninfo_of(client))
    (home / "data").chmod(0o500)
    with client_process(home / "data", **as_user) as client:
        assert client.stderr.read().endswith("it is read-only.\n")

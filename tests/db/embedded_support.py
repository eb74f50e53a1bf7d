"""Real client processes, and ways to look at the processes behind a data folder."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psycopg

from crm_desktop.db.embedded import EmbeddedServer

CLIENT = """
import sys
from pathlib import Path
from crm_desktop import CrmError
from crm_desktop.db.embedded import EmbeddedServer
try:
    server = EmbeddedServer.attach(Path(sys.argv[1]), lambda message: None)
except CrmError as error:
    sys.exit(str(error))
print(server.conninfo, flush=True)
sys.stdin.read()
server.release()
"""


@contextlib.contextmanager
def attached(data_dir, progress=lambda message: None):
    server = EmbeddedServer.attach(data_dir, progress)
    try:
        yield server
    finally:
        server.release()


@contextlib.contextmanager
def client_process(data_dir, *, python=sys.executable, **options):
    """A client that prints its conninfo, and stays attached until its stdin closes."""
    with subprocess.Popen(
        [python, "-c", CLIENT, data_dir],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **options,
    ) as client:
        yield client


def conninfo_of(client):
    conninfo = client.stdout.readline().strip()
    assert conninfo, client.stderr.read()
    return conninfo


def run(conninfo, statement):
    with psycopg.connect(conninfo, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchone()[0] if cursor.description else None


def answers(conninfo):
    try:
        return run(conninfo, "SELECT true")
    except psycopg.OperationalError:
        return False


def postmaster_pid(data_dir):
    return int((data_dir / "postgres" / "postmaster.pid").read_text().split()[0])


def process_status(pid, field):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(line.split()[1] for line in lines if line.startswith(f"{field}:"))


def supervisor_pid(data_dir):
    return int(process_status(postmaster_pid(data_dir), "PPid"))


def is_running(pid):
    try:
        return process_status(pid, "State") not in "ZX"
    except OSError:
        return False


def kill(*pids):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not any(map(is_running, pids)))


def wait_until(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)

"""The server's files and locks in a data folder, its address, and whether it is up."""

import os
import re
import secrets
import socket
import stat
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from crm_desktop import CrmError
from crm_desktop.system.atomic_files import is_disk_full
from crm_desktop.system.logs import LOG_FOLDER
from crm_desktop.system.paths import APP_NAME, OWNER_ONLY, private_subfolder

_TIMEOUT_SECONDS = 5
_LOOPBACK = "127.0.0.1"
# Below the ports that any system hands out to outgoing connections.
_PORTS = range(20_000, 32_000)
_PASSWORD_FILE = "client-password"

_SOCKET_NUMBER = 5432  # Only names the socket file.
# A socket's path has room for 103 bytes on macOS, and both Postgres and libpq read meaning into
# commas and quotes.
_FIT_FOR_SOCKET = re.compile(r"[\w ./@+-]{1,84}", re.ASCII)

# Making another takes single-user mode, which Windows denies to an administrator.
INITIAL_DATABASE = "postgres"
DATABASE = INITIAL_DATABASE if sys.platform == "win32" else "crm"
ROLE = "crm"

_PROTOCOL_3 = 3 << 16
_CANNOT_CONNECT_NOW = b"C57P03\0"  # The SQLSTATE while starting, stopping or recovering.
_TERMINATE = b"X\0\0\0\4"
_LOGGED_FAILURE = re.compile(r"(?:FATAL|PANIC):\s+(.+)")


class LoopbackAddress:
    """A TCP address. Any account can reach a port, so it needs a password from the data folder."""

    def __init__(self, run_dir: Path, pgdata: Path) -> None:
        self._run_dir, self._pgdata = run_dir, pgdata
        self._port_file = run_dir / "port"

    @property
    def conninfo(self) -> str:
        # Whoever else might listen there must prove the password, and is never sent it.
        password = (self._pgdata / _PASSWORD_FILE).read_text()
        return f"host={_LOOPBACK} port={self._port} password={password} require_auth=scram-sha-256"

    @property
    def settings(self) -> dict[str, str]:
        port = str(self._port)
        return {"listen_addresses": _LOOPBACK, "port": port, "unix_socket_directories": ""}

    def choose(self) -> None:
        """Picks a port while no server runs. Clients may hold the last, so it is kept if free."""
        port = 0
        with suppress(OSError, ValueError):
            port = self._port
        while port not in _PORTS or not _is_free(port):
            port = secrets.choice(_PORTS)
        self._port_file.write_text(str(port))

    @contextmanager
    def authentication(self, draft: Path) -> Iterator[list[str]]:
        """The options for initdb, which must find its folder empty."""
        password = self._run_dir / _PASSWORD_FILE
        password.touch(0o600)
        with password.open("w") as file:
            file.write(secrets.token_hex(32))
            file.flush()
            os.fsync(file.fileno())
        yield ["--auth=scram-sha-256", f"--pwfile={password}"]
        password.replace(draft / _PASSWORD_FILE)

    def connect(self) -> socket.socket:
        return socket.create_connection((_LOOPBACK, self._port), _TIMEOUT_SECONDS)

    def prepare(self) -> None:
        """A port needs no folder."""

    def clear_leftovers(self) -> None:
        """A port leaves nothing behind."""

    def remove(self) -> None:
        """The port is remembered for the next start."""

    @property
    def _port(self) -> int:
        return int(self._port_file.read_text())


def _is_free(port: int) -> bool:
    try:
        socket.create_server((_LOOPBACK, port)).close()
    except OSError:
        return False
    return True


if sys.platform == "win32":  # Its Python has no Unix sockets.
    Address = LoopbackAddress
else:

    class Address:
        """The server trusts whoever reaches its socket, so the folder is the access control."""

        def __init__(self, run_dir: Path, pgdata: Path) -> None:
            self._data_dir = pgdata.parent
            fits = _FIT_FOR_SOCKET.fullmatch(str(run_dir))
            self.folder = run_dir if fits else _short_socket_folder(run_dir)
            self._socket = self.folder / f".s.PGSQL.{_SOCKET_NUMBER}"
            self.conninfo = f"host='{self.folder}' port={_SOCKET_NUMBER}"
            self.settings = {
                "listen_addresses": "",
                "port": str(_SOCKET_NUMBER),
                "unix_socket_directories": str(self.folder),
                "unix_socket_permissions": "0700",
            }

        def choose(self) -> None:
            """It follows from the data folder."""

        @contextmanager
        def authentication(self, draft: Path) -> Iterator[list[str]]:
            yield ["--auth-local=trust", "--auth-host=reject"]

        @contextmanager
        def connect(self) -> Iterator[socket.socket]:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.settimeout(_TIMEOUT_SECONDS)
                connection.connect(str(self._socket))
                yield connection

        def prepare(self) -> None:
            self.folder.mkdir(OWNER_ONLY, exist_ok=True)
            found = self.folder.lstat()
            is_ours = found.st_uid in (os.geteuid(), self._data_dir.stat().st_uid)
            if not is_ours or not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o077:
                raise CrmError(
                    f"The database needs {self.folder} to be a folder that only you can open. "
                    "Remove it and try again."
                )

        def clear_leftovers(self) -> None:
            Path(f"{self._socket}.lock").unlink(missing_ok=True)

        def remove(self) -> None:
            with suppress(OSError):
                self.folder.rmdir()  # Succeeds only for a folder in /tmp, which is empty by now.


def _short_socket_folder(folder: Path) -> Path:
    """A short folder for the socket, which every client derives alike, whatever its TMPDIR."""
    identity = folder.stat()
    return Path(f"/tmp/{APP_NAME}-{identity.st_uid}-{identity.st_dev:x}-{identity.st_ino:x}")


class Cluster:
    def __init__(self, data_dir: Path) -> None:
        self.data_dir = data_dir
        self.pgdata = data_dir / "postgres"
        self.pid_file = self.pgdata / "postmaster.pid"
        self.log = data_dir / LOG_FOLDER / "postgres.log"

        run_dir = private_subfolder(data_dir, "run")
        # Held by a client while it attaches or detaches, so that those happen one at a time.
        self.attach_lock = run_dir / "door.lock"
        # Shared by all clients; the supervisor gets it when the last has gone.
        self.clients_lock = run_dir / "clients.lock"
        # Held by the supervisor for its whole life.
        self.supervisor_lock = run_dir / "keeper.lock"  # as released versions name it
        # Inherited by every Postgres process, so it is free only when none is left.
        self.postgres_lock = run_dir / "postgres.lock"

        self.address = Address(run_dir, self.pgdata)

    @property
    def conninfo(self) -> str:
        """Once the server is up."""
        return f"{self.address.conninfo} user={ROLE} dbname={DATABASE}"

    def exists(self) -> bool:
        return self.pgdata.exists()


def is_up(cluster: Cluster) -> bool:
    try:
        # Asking the pid file first, as pg_ctl does, keeps refused connections out of the log.
        return cluster.pid_file.read_bytes().rstrip().endswith(b"ready") and _accepts_connections(
            cluster
        )
    except OSError:
        return False


def _accepts_connections(cluster: Cluster) -> bool:
    """Begin a session and end it again. The pid file alone may describe a server that is dead."""
    parameters = f"user\0{ROLE}\0database\0{DATABASE}\0\0".encode()
    startup = struct.pack("!ii", 8 + len(parameters), _PROTOCOL_3) + parameters
    with cluster.address.connect() as connection:
        connection.sendall(startup + _TERMINATE)
        with connection.makefile("rb") as replies:
            reply = replies.read()
    # Waiting would not cure any other refusal, and the caller's own connection will report it.
    return bool(reply) and _CANNOT_CONNECT_NOW not in reply


def log_size(cluster: Cluster) -> int:
    return cluster.log.stat().st_size if cluster.log.exists() else 0


def start_failure(cluster: Cluster, log_start: int) -> CrmError:
    if is_disk_full(cluster.data_dir):  # The log had no room to say so.
        return CrmError(
            f"The database could not start: the disk that holds {cluster.data_dir} is full. "
            "Nothing is lost. Free some space and try again."
        )
    logged = cluster.log.read_bytes()[log_start:] if cluster.log.exists() else b""
    reasons = _LOGGED_FAILURE.findall(logged.decode(errors="replace"))
    because = f": {reasons[-1].rstrip('.')}" if reasons else ""
    return CrmError(f"The database could not start{because}. Its log is {cluster.log}.")

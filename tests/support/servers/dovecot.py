"""A real Dovecot on loopback, with TLS from a test CA. Any user name is a mailbox."""

import grp
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from urllib.parse import quote

import trustme
from imapclient import IMAPClient

PASSWORD = "correct-horse"
PROGRAM = shutil.which("dovecot", path=f"{os.environ.get('PATH', '')}:/usr/sbin")

_CONFIG = """
base_dir = {root}/run
state_dir = {root}/state
log_path = {root}/log
protocols = imap
listen = 127.0.0.1
ssl = yes
ssl_cert = <{root}/server.pem
ssl_key = <{root}/server.pem
auth_failure_delay = 0
mail_fsync = never
mail_max_userip_connections = 100
mail_location = maildir:~
first_valid_uid = 1
first_valid_gid = 1
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={uid} gid={gid} home={root}/mail/%u
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
namespace inbox {{
  inbox = yes
  separator = /
  mailbox Sent {{
    special_use = \\Sent
    auto = subscribe
  }}
  mailbox Unwanted {{
    special_use = \\Junk
  }}
}}
"""
_AS_ORDINARY_USER = """
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
"""


def why_unavailable():
    helpers = Path("/usr/lib/dovecot")
    if not PROGRAM or (helpers.is_dir() and not (helpers / "imap").exists()):
        return "Dovecot is not installed (dovecot-imapd on Debian)."
    version = subprocess.run([PROGRAM, "--version"], capture_output=True, text=True).stdout
    return None if version.startswith("2.3") else "These settings are for Dovecot 2.3."


@contextmanager
def running_dovecot(extra_config=""):
    with tempfile.TemporaryDirectory(prefix="dovecot-") as folder:
        server = Dovecot(Path(folder), extra_config)
        with subprocess.Popen([PROGRAM, "-F", "-c", server.config]) as process:
            try:
                _await_greeting(server, process)
                yield server
            finally:
                process.terminate()


class Dovecot:
    def __init__(self, root, extra_config):
        self.root, self.config, self.ca_file = root, root / "dovecot.conf", root / "ca.pem"
        self.port, self.tls_port = _free_ports()
        is_root = os.geteuid() == 0
        self.owner = pwd.getpwnam("nobody") if is_root else pwd.getpwuid(os.geteuid())
        root.chmod(0o755)
        (root / "mail").mkdir()
        self.give(root / "mail")
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca_file)
        certificate = authority.issue_cert("localhost")
        certificate.private_key_and_cert_chain_pem.write_to_path(root / "server.pem")
        uid, gid = self.owner.pw_uid, self.owner.pw_gid
        config = _CONFIG.format(**vars(self), password=PASSWORD, uid=uid, gid=gid)
        if not is_root:
            group = grp.getgrgid(gid).gr_name
            config += _AS_ORDINARY_USER.format(user=self.owner.pw_name, group=group)
        self.config.write_text(config + extra_config)

    def give(self, folder):
        for path in (folder, *folder.rglob("*")):
            os.chown(path, self.owner.pw_uid, self.owner.pw_gid)

    def mailbox(self, user):
        return Mailbox(self, user)


class Mailbox:
    """As the founder's mail program sees it."""

    def __init__(self, server, user):
        self.server, self.user, self.home = server, user, server.root / "mail" / user
        self.url = self.url_at(server.port)

    def url_at(self, port, scheme="imap", host="127.0.0.1"):
        return f"{scheme}://{quote(self.user)}@{host}:{port}"

    def client(self):
        client = IMAPClient("127.0.0.1", self.server.port, ssl=False)
        client.login(self.user, PASSWORD)
        return client

    def add(self, folder, *messages, flags=()):
        with self.client() as client:
            if not client.folder_exists(folder):
                client.create_folder(folder)
            dated = ({"msg": bytes(m), "flags": flags, "date": _date(m)} for m in messages)
            client.multiappend(folder, list(dated))

    def flags(self, folder):
        with self.client() as client:
            client.select_folder(folder, readonly=True)
            return {flag for some in client.get_flags(client.search()).values() for flag in some}

    def renumber(self, folder):
        doveadm = ["doveadm", "-c", self.server.config, "mailbox", "update", "-u", self.user]
        subprocess.run([*doveadm, "--uid-validity", "42", folder], check=True)

    def file_with(self, text):
        files = (path for path in self.home.rglob("*,S=*"))
        return next(path for path in files if text.encode() in path.read_bytes())


def _date(message):
    return parsedate_to_datetime(message["Date"])


def _free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return a.getsockname()[1], b.getsockname()[1]


def _await_greeting(server, process):
    while process.poll() is None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", server.port), 30) as link:
            if link.recv(100):
                return
            raise RuntimeError((server.root / "log").read_text())
        time.sleep(0.02)
    raise RuntimeError("Dovecot did not start.")

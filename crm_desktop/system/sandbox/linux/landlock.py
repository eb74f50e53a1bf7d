"""Landlock: which files a process may open. The numbers are those of linux/landlock.h."""

import os
import stat
import struct
import sys

from crm_desktop.system.sandbox.linux.syscalls import syscall
from crm_desktop.system.sandbox.policy import SandboxPolicy

assert sys.platform == "linux"

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = 1
_RULE_PATH_BENEATH = 1

_EXECUTE = 1 << 0
_WRITE_FILE = 1 << 1
_READ_FILE = 1 << 2
_READ_DIR = 1 << 3
_REMOVE_DIR = 1 << 4
_REMOVE_FILE = 1 << 5
_MAKE_DIR = 1 << 7
_MAKE_FILE = 1 << 8
_MOVE = 1 << 13
_TRUNCATE = 1 << 14

_READ = _READ_FILE | _READ_DIR
# No links, pipes or devices: the host must be able to walk a workspace without surprises.
_WRITE = _WRITE_FILE | _TRUNCATE | _MAKE_FILE | _MAKE_DIR | _REMOVE_FILE | _REMOVE_DIR | _MOVE
_RIGHTS_OF_A_FILE = _EXECUTE | _READ_FILE | _WRITE_FILE | _TRUNCATE

# How many file rights, network rights and scopes there are, from each ABI version on.
_KNOWN_BITS = {
    1: (13, 0, 0),
    2: (14, 0, 0),  # moving between folders
    3: (15, 0, 0),  # truncating
    4: (15, 2, 0),  # TCP
    5: (16, 2, 0),  # device ioctls
    6: (16, 2, 2),  # abstract sockets and signals
    9: (17, 2, 2),  # named sockets
    11: (17, 4, 2),  # UDP
}


def abi_version() -> int:
    return syscall(_CREATE_RULESET, None, 0, _ASK_VERSION)


def apply(policy: SandboxPolicy) -> None:
    """Deny all that this kernel's Landlock can deny, except what the policy grants."""
    available = abi_version()
    bits = _KNOWN_BITS[max(version for version in _KNOWN_BITS if version <= available)]
    file_rights, network_rights, scopes = ((1 << count) - 1 for count in bits)
    handled = struct.pack("QQQ", file_rights, network_rights, scopes)
    ruleset = syscall(_CREATE_RULESET, handled, len(handled), 0)
    try:
        for paths, rights in (
            (policy.listable, _READ_DIR),
            (policy.readable, _READ),
            (policy.runnable, _READ | _EXECUTE),
            (policy.writable, _READ | _WRITE),
        ):
            for path in paths:
                _grant(ruleset, path, rights & file_rights)
        syscall(_RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _grant(ruleset: int, path: str, rights: int) -> None:
    try:
        target = os.open(path, os.O_PATH)
    except (FileNotFoundError, PermissionError):
        return
    try:
        if not stat.S_ISDIR(os.fstat(target).st_mode):
            rights &= _RIGHTS_OF_A_FILE
        syscall(_ADD_RULE, ruleset, _RULE_PATH_BENEATH, struct.pack("=Qi", rights, target), 0)
    finally:
        os.close(target)

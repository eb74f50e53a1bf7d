"""Passwords and keys. They live in the system's keyring, or on a server in the environment."""

import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

from crm_desktop import CrmError
from crm_desktop.system.paths import APP_NAME
from crm_desktop.system.threads import in_background

T = TypeVar("T")

# A command has nothing else to do meanwhile. In the window, other work is queued behind the call.
COMMAND_SECONDS, BACKGROUND_SECONDS = 120.0, 3.0

# Windows keeps no more in one entry, and a Microsoft token can be longer. So a long secret is kept
# in pieces, and its own entry names them.
_LONGEST_ENTRY = 1280
_IN_PIECES = re.compile(r"in (\d+) pieces ([0-9a-f]{32})")

_unsaved: dict[str, str] = {}


class KeyringLocked(CrmError):
    def __init__(self, *, is_asking: bool) -> None:
        super().__init__("Your keyring is locked. Unlock it, and then try again.")
        self.is_asking = is_asking  # so that trying again brings up no second prompt


class _KeyringQueue:
    """Runs keyring calls one at a time, with a timeout, and none while one is overdue."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._overdue: tuple[object, Future[Any]] | None = None

    def ask(self, call: Callable[[], T], question: object = None) -> T:
        """A late answer is given to the next call with the same `question`, to spare a prompt."""
        is_command = threading.current_thread() is threading.main_thread()
        with self._lock:
            answer: Future[T] = self._late_answer(question) or _start(call)
            if not wait([answer], COMMAND_SECONDS if is_command else BACKGROUND_SECONDS).done:
                self._overdue = question, answer
                raise KeyringLocked(is_asking=True)
        return answer.result()

    def _late_answer(self, question: object) -> Future[Any] | None:
        if not self._overdue:
            return None
        asked, answer = self._overdue
        if not answer.done():
            raise KeyringLocked(is_asking=True)
        self._overdue = None
        return answer if question and question == asked and not answer.exception() else None


def _start(call: Callable[[], T]) -> Future[T]:
    from keyring import errors

    def run() -> T:
        try:
            return call()
        except errors.KeyringLocked:
            raise KeyringLocked(is_asking=False) from None

    return in_background(run, "keyring")


ask_keyring = _KeyringQueue().ask


class NoKeyring(CrmError):
    def __init__(self, name: str) -> None:
        super().__init__(
            "There is no keyring to keep the secret in, and it is never written to a "
            f"file. Install one, such as GNOME Keyring, or set {variable_for(name)}."
        )


def variable_for(name: str) -> str:
    """The environment variable that stands in for a secret: "slack" is CRM_SECRET_SLACK."""
    return f"CRM_SECRET_{re.sub('[^A-Z0-9]+', '_', name.upper())}"


def read_secret(name: str) -> str | None:
    """It may wait a while and raise `KeyringLocked`, so never call it on the UI thread."""
    if given := os.environ.get(variable_for(name)):
        return given
    if renewed := _unsaved.get(name):
        renew_secret(name, renewed)
        return renewed
    import keyring

    with suppress(keyring.errors.KeyringError):
        entry = _get(name)
        pieces = [_get(piece) or "" for piece in _pieces(name, entry)]
        return ("".join(pieces) or entry) if all(pieces) else None
    return None


def has_keyring() -> bool:
    """The backends that write plain files rank themselves below 1, and do not count."""
    import keyring

    return bool(keyring.get_keyring().priority >= 1)


def store_secret(name: str, secret: str) -> None:
    import keyring

    def put(entry_name: str, text: str) -> None:
        ask_keyring(partial(keyring.set_password, APP_NAME, entry_name, text))

    if not has_keyring():
        raise NoKeyring(name)
    try:
        before, entry = _get(name), secret
        if len(secret) > _LONGEST_ENTRY:
            starts = range(0, len(secret), _LONGEST_ENTRY)
            entry = f"in {len(starts)} pieces {uuid4().hex}"
            for piece, start in zip(_pieces(name, entry), starts, strict=True):
                put(piece, secret[start : start + _LONGEST_ENTRY])
        put(name, entry)  # Until now, the old secret was whole.
    except keyring.errors.KeyringError as error:
        raise NoKeyring(name) from error
    _unsaved.pop(name, None)
    for piece in _pieces(name, before):
        forget_secret(piece)


def renew_secret(name: str, secret: str) -> None:
    """Stores a rotated token. While the keyring is locked, it is held in memory."""
    try:
        store_secret(name, secret)
    except KeyringLocked:
        _unsaved[name] = secret


def forget_secret(name: str) -> None:
    import keyring

    _unsaved.pop(name, None)
    with suppress(keyring.errors.KeyringError):
        for piece in _pieces(name, _get(name)):
            forget_secret(piece)
        ask_keyring(partial(keyring.delete_password, APP_NAME, name))


def _pieces(name: str, entry: str | None) -> list[str]:
    found = _IN_PIECES.fullmatch(entry or "")
    return [f"{name} {found[2]} {number}" for number in range(int(found[1]))] if found else []


def _get(name: str) -> str | None:
    import keyring

    keyring.get_keyring()  # Finding it is slow, and no sign of a lock.
    return ask_keyring(partial(keyring.get_password, APP_NAME, name), question=name)

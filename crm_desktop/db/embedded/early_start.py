"""Starts the server while the rest of the app is still loading."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from crm_desktop import CrmError
from crm_desktop.db.embedded.server import EmbeddedServer

_HOLD_SECONDS = 10  # By then the app has a hold of its own.


@contextmanager
def head_start(data_dir: Path) -> Iterator[None]:
    over = threading.Event()

    def hold() -> None:
        with suppress(CrmError):  # The app meets the same error, and explains it.
            server = EmbeddedServer.attach(data_dir, lambda _: None)
            over.wait(_HOLD_SECONDS)
            server.release()

    holder = threading.Thread(target=hold, name="postgres-head-start")
    holder.start()
    try:
        yield
    finally:
        over.set()
        holder.join()

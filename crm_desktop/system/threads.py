"""Daemon threads for calls that cannot be interrupted, and interpreter tuning for bulk work."""

import gc
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")

LONGEST_SLEEP_SECONDS = 0.5


def in_background(call: Callable[[], T], name: str) -> Future[T]:
    """Unlike an executor's thread, this one does not keep the app from quitting."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name=name, daemon=True).start()
    return outcome


def tune_for_bulk_work() -> None:
    # Batches are many small objects without cycles, which the collector would walk again and again.
    gc.freeze()
    gc.set_threshold(500_000)
    # The thread that feeds Postgres needs the interpreter often, and only for a moment.
    sys.setswitchinterval(0.0005)

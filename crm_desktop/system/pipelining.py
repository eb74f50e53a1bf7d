"""Reads one batch while the last is stored.

Threads share the interpreter. Left to themselves, both would compute at the start of a batch, and
both then wait for the database. So reading goes on only while the storing thread is waiting.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Generic, Self, TypeVar

T = TypeVar("T")
Batch = TypeVar("Batch")

_this_thread = threading.local()


class Overlap(Generic[Batch]):
    """Batches are stored in order, and none after one that failed. Leaving awaits the last."""

    def __init__(self, store: Callable[[Batch], None]) -> None:
        self._store = store
        self._writer = ThreadPoolExecutor(1)
        self._stored: Future[None] | None = None
        self._may_read = threading.Event()
        self._may_read.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._writer:
            self.catch_up()

    def in_spare_time(self, items: Iterable[T]) -> Iterator[T]:
        for item in items:
            yield item
            if not self._may_read.is_set():
                self._may_read.wait()

    def catch_up(self) -> None:
        """Returns once all is stored, or raises why it is not."""
        if self._stored:
            self._stored.result()

    def submit(self, batch: Batch) -> None:
        self.catch_up()
        self._stored = self._writer.submit(self._run, batch)

    def _run(self, batch: Batch) -> None:
        _this_thread.may_read = self._may_read
        self._may_read.clear()
        try:
            self._store(batch)
        finally:
            self._may_read.set()


@contextmanager
def giving_way() -> Iterator[None]:
    """Marks a wait. If this thread is storing a batch, the next is read meanwhile."""
    if not (may_read := getattr(_this_thread, "may_read", None)):
        yield
        return
    may_read.set()
    try:
        yield
    finally:
        may_read.clear()

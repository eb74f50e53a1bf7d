"""Pipelining for imports: reads the next batch while a second thread stores the last.

The threads share the GIL. Unmanaged, both would compute at the start of a batch, and both then wait
for the database. So reading runs only while the storing thread is waiting.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Generic, Self, TypeVar

T = TypeVar("T")
Batch = TypeVar("Batch")

_this_thread = threading.local()


class BatchPipeline(Generic[Batch]):
    """Stores batches in order, and none after a failure. On exit it waits for the last."""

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
        """Yields the items, pausing whenever the storing thread needs the interpreter."""
        for item in items:
            yield item
            if not self._may_read.is_set():
                self._may_read.wait()

    def catch_up(self) -> None:
        """Waits until every batch is stored, or raises the error that stopped one."""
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
    """Wraps a wait for the database. If this thread is storing a batch, reading may go on."""
    if not (may_read := getattr(_this_thread, "may_read", None)):
        yield
        return
    may_read.set()
    try:
        yield
    finally:
        may_read.clear()

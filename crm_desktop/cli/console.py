"""Terminal output, progress and Ctrl+C.

Results go to stdout and progress to stderr. Control characters, which mail may hold, are replaced.
"""

import io
import re
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from crm_desktop import CrmError
from crm_desktop.system.progress import ProgressCallback, WorkCancelled
from crm_desktop.system.threads import tune_for_bulk_work

# A supervisor signals both the process and its group, which is one request.
_SAME_REQUEST_SECONDS = 1
_CONTROL = re.compile(r"(?!\r\n)[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class _TerminalOutput(io.TextIOWrapper):
    def write(self, text: str, /) -> int:
        return super().write(_without_control_characters(text))


def prepare_stdout() -> None:
    """Files and pipes get results as they are. A terminal gets no control characters."""
    if not isinstance(sys.stdout, io.TextIOWrapper):
        return
    if sys.stdout.isatty():
        sys.stdout = _TerminalOutput(sys.stdout.detach(), line_buffering=True)
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")


def show(text: str) -> None:
    print(_without_control_characters(text))


def say(text: str) -> None:
    print(_without_control_characters(text), file=sys.stderr, flush=True)


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """One line that is rewritten on a terminal, and a line every few seconds elsewhere."""
    on_terminal, shown_at = sys.stderr.isatty(), time.monotonic()

    def update(text: str) -> None:
        nonlocal shown_at
        if on_terminal:
            print(
                f"\r\x1b[K{_without_control_characters(text)}", end="", file=sys.stderr, flush=True
            )
        elif time.monotonic() - shown_at > 2:
            shown_at = time.monotonic()
            say(text)

    try:
        yield update
    finally:
        if on_terminal:
            update("")


@contextmanager
def on_interrupt(stop: Callable[[], None]) -> Iterator[None]:
    """Ctrl+C or SIGTERM asks for a clean stop. Asked again a while later, it ends at once."""
    signals = signal.SIGINT, signal.SIGTERM
    asked_at: list[float] = []

    def handle(number: int, _frame: object) -> None:
        asked_at.append(time.monotonic())
        if len(asked_at) == 1:
            # On a thread, since the interrupted code may hold a lock that stopping needs.
            threading.Thread(target=stop).start()
        elif asked_at[-1] - asked_at[0] > _SAME_REQUEST_SECONDS:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    before = [signal.signal(number, handle) for number in signals]
    try:
        yield
    finally:
        for number, handler in zip(signals, before, strict=True):
            signal.signal(number, handler)


def _without_control_characters(text: str) -> str:
    return _CONTROL.sub("�", text)


@contextmanager
def reporting() -> Iterator[ProgressCallback]:
    """Yields a progress callback, which raises after Ctrl+C or SIGTERM to stop the work."""
    tune_for_bulk_work()
    stop = threading.Event()
    with on_interrupt(stop.set), progress_line() as update:

        def report(status: str, fraction: float) -> None:
            if stop.is_set():
                raise WorkCancelled
            update(f"{fraction:4.0%} {status}")

        try:
            yield report
        except WorkCancelled:
            raise CrmError("Stopped. Nothing was changed.") from None

"""A bounded log that is safe to attach to a bug report.

An exception's message may quote mail or SQL parameters, so only its type and frames are kept.
The same goes for whatever a library logs: only the file and line of the call are kept.
"""

import contextlib
import logging
import os
import time
import traceback
from collections.abc import Iterator
from pathlib import Path

from crm_desktop.system.paths import private_subfolder

LOG_FOLDER = "logs"
MAX_LOG_BYTES = 1_000_000
OWN_LOGGER = "crm_desktop"


def start_logging(data_dir: Path) -> None:
    """Send this process's log to the data folder, in place of any earlier one."""
    handler = _SharedFileHandler(private_subfolder(data_dir, LOG_FOLDER) / "crm-desktop.log")
    root = logging.getLogger()
    for earlier in [each for each in root.handlers if isinstance(each, _SharedFileHandler)]:
        root.removeHandler(earlier)
    root.addHandler(handler)
    logging.getLogger(OWN_LOGGER).setLevel(logging.INFO)


def append_to_log(path: Path, text: str) -> None:
    """Add to a log that other processes write too, keeping one older generation.

    Opening the file for each entry lets any process rotate it without telling the others.
    """
    with contextlib.suppress(OSError):
        with path.open("ab", buffering=0) as log:
            log.write(text.encode(errors="backslashreplace"))
            written = os.fstat(log.fileno())
        # Closed first, since Windows does not rename an open file.
        if written.st_size > MAX_LOG_BYTES and os.path.samestat(written, path.stat()):
            path.replace(f"{path}.1")


class _SharedFileHandler(logging.Handler):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path.absolute()

    def emit(self, record: logging.LogRecord) -> None:
        when = time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(record.created))
        lines = [f"{when} [{record.process}] {record.levelname} {record.name}: {_message(record)}"]
        if record.exc_info:
            lines.extend(_describe_failure(record.exc_info[1]))
        append_to_log(self._path, "\n".join(lines) + "\n")


def _message(record: logging.LogRecord) -> str:
    place = f"at {record.filename}:{record.lineno}"
    if record.name.partition(".")[0] != OWN_LOGGER:
        return place
    template = str(_without_message(record.msg))
    if not record.args:
        return template
    try:
        return template % tuple(map(_without_message, record.args))
    except (TypeError, ValueError):
        return f"{template} {place}"


def _without_message(value: object) -> object:
    return type(value).__name__ if isinstance(value, BaseException) else value


def _describe_failure(error: BaseException | None) -> Iterator[str]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        kind = f"{type(error).__module__}.{type(error).__qualname__}"
        yield f"  {kind}" if len(seen) == 1 else f"  caused by {kind}"
        for frame, line in traceback.walk_tb(error.__traceback__):
            yield f"    {frame.f_globals.get('__name__')}:{line} in {frame.f_code.co_name}"
        error = error.__cause__ or error.__context__

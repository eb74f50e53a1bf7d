"""The model's file tools. The sandbox confines them; the checks here only give clearer errors."""

import re
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from crm_desktop.protocol import model as api

_LONGEST_RESULT = 16_000
_LONGEST_MATCH = 300
_MOST_SECONDS = 3


class FileToolError(Exception):
    """A failed tool call. The message is shown to the model."""


def use(name: str, arguments: dict[str, Any]) -> str:
    try:
        with _deadline():
            return _execute(api.FILE_TOOLS[name].model_validate(arguments))
    except ValidationError as error:
        fault = error.errors()[0]
        raise FileToolError(f"{fault['loc'][0]}: {fault['msg']}") from None
    except OSError as error:
        raise FileToolError(f"{error.strerror}.") from None
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        raise FileToolError(f"{error}.") from None


def _execute(request: object) -> str:
    match request:
        case api.ReadFile():
            lines = _read(_workspace_path(request.path)).splitlines()
            return _truncated(lines[request.from_line - 1 :]) or "Nothing is there."
        case api.WriteFile():
            return _write(_workspace_path(request.path), request.text)
        case api.EditFile():
            text = _read(path := _workspace_path(request.path))
            if (count := text.count(request.old)) != 1:
                raise FileToolError(f"That text occurs {count} times, and must occur once.")
            return _write(path, text.replace(request.old, request.new))
        case api.Glob():
            return _truncated(map(str, _files(request.pattern))) or "No file matches."
        case api.Grep():
            return _truncated(_matches(request)) or "No line matches."
    raise TypeError(type(request))


def _workspace_path(name: str) -> Path:
    if (path := Path(name)).is_absolute() or ".." in path.parts:
        raise FileToolError("Give a path inside the workspace, such as dossier.md.")
    return path


def _read(path: Path) -> str:
    return path.read_text(errors="replace")


def _write(path: Path, text: str) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return "Saved."


def _files(pattern: str) -> list[Path]:
    """A folder, such as ".", stands for all that is in it."""
    named = _workspace_path(pattern)
    found = named.rglob("*") if named.is_dir() else Path().glob(str(named))
    return sorted(path for path in found if path.is_file())


def _matches(request: api.Grep) -> Iterator[str]:
    pattern = re.compile(request.pattern, re.IGNORECASE)
    for path in _files(request.files):
        for number, line in enumerate(_read(path).splitlines(), 1):
            if pattern.search(line):
                yield f"{path}:{number}: {line[:_LONGEST_MATCH]}"


def _truncated(lines: Iterable[str]) -> str:
    text = ""
    for count, line in enumerate(lines):
        text += f"{line}\n"
        if len(text) > _LONGEST_RESULT:
            return f"{text[:_LONGEST_RESULT]}\n[Cut short after {count} whole lines.]"
    return text


@contextmanager
def _deadline() -> Iterator[None]:
    """A timeout, since a regular expression can run for ever."""

    def give_up(*_: object) -> None:
        raise FileToolError("That took too long. Try a simpler pattern.")

    if sys.platform == "win32":  # It has no alarm, so the host's timeout must do.
        yield
    else:
        signal.signal(signal.SIGALRM, give_up)
        signal.alarm(_MOST_SECONDS)
        try:
            yield
        finally:
            signal.alarm(0)

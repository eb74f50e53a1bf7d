"""Has the sandboxed child read and draw files. A file that ends the child costs only itself."""

import time
from base64 import b64decode, b64encode
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from crm_desktop import CrmError
from crm_desktop.domain.files import MAX_TEXT_LENGTH, FileFormat, FileProblem, FileText
from crm_desktop.domain.text import storable
from crm_desktop.host.child import Child, ChildFailure
from crm_desktop.protocol.files import FilePicture, FileRequest, FileTextReply
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.research.workspaces import workspace_of

MAX_SECONDS = 30
_PIECE_BYTES = 3 << 20


class ReaderUnavailable(CrmError):
    """No file can be read now, through no fault of the file."""


class PagePicture(NamedTuple):
    jpeg: bytes
    pages: int


class FileReader:
    """It starts a child when it needs one, and keeps it until `close`."""

    def __init__(
        self, store: Store, seconds: float = MAX_SECONDS, program: Path | None = None
    ) -> None:
        self._workspace, self._seconds = workspace_of(store) / "file-reader", seconds
        self._program = program
        self._child: Child | None = None
        self._is_interrupted = False

    def read_text(self, kind: FileFormat, content: bytes) -> FileText:
        """A file is blamed only if a new child can read an empty one, and then fails on it too."""
        began = time.monotonic()
        with suppress(ChildFailure):
            return self._read_text(kind, content)
        has_timed_out = time.monotonic() - began >= self._seconds
        self.close()
        try:
            self._read_text(kind, b"")
        except ChildFailure as failure:
            raise ReaderUnavailable(f"Files cannot be read now. {failure}") from failure
        try:
            if not has_timed_out:
                return self._read_text(kind, content)
        except ChildFailure as failure:
            if self._is_interrupted or (self._child and self._child.alive):
                raise ReaderUnavailable(f"Files cannot be read now. {failure}") from failure
        return FileText(problem=FileProblem.TOO_LARGE)

    def draw(self, kind: FileFormat, content: bytes, page: int = 0) -> PagePicture | None:
        """None if the file cannot be drawn."""
        request = FileRequest(format=kind, page=page)
        try:
            drawn = FilePicture.model_validate(self._call("draw_page", request, content))
            return PagePicture(b64decode(drawn.jpeg), drawn.pages)
        except (ChildFailure, ValueError):
            return None

    def interrupt(self) -> None:
        """From any thread, and for good."""
        self._is_interrupted = True
        self.close()

    def close(self) -> None:
        if self._child:
            self._child.stop()

    def _read_text(self, kind: FileFormat, content: bytes) -> FileText:
        reply = self._call("read_text", FileRequest(format=kind), content)
        try:
            found = FileTextReply.model_validate(reply)
            problem = FileProblem(found.problem) if found.problem else None
        except ValueError:
            return FileText(problem=FileProblem.DAMAGED)
        return FileText(storable(found.text[:MAX_TEXT_LENGTH]), problem)

    def _call(self, method: str, request: FileRequest, content: bytes) -> Any:
        starts = range(0, len(content), _PIECE_BYTES)
        pieces = (b64encode(content[at : at + _PIECE_BYTES]).decode() for at in starts)
        params = request.model_dump(mode="json")
        return self._confined_child().call(
            method, params, lambda *_: next(pieces, ""), self._seconds
        )

    def _confined_child(self) -> Child:
        if self._child is None or not self._child.alive:
            self.close()
            try:
                self._child = Child.start(self._workspace, program=self._program)
            except ChildFailure as failure:
                raise ReaderUnavailable(str(failure)) from failure
        if self._is_interrupted or not self._child.confinement.proved:
            self.close()
            raise ReaderUnavailable(
                f"Files are read only in the sandbox. {self._child.confinement.detail}"
            )
        return self._child

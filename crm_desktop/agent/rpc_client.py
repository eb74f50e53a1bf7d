"""The child's side of the JSON-RPC link: it answers the host's requests and calls its tools."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count
from typing import Any, BinaryIO

from crm_desktop.protocol import rpc
from crm_desktop.protocol.rpc import (
    CHUNK_SIZE,
    MAX_LINE_TO_CHILD,
    MAX_LINE_TO_HOST,
    MessageReader,
    frame,
)

_STDIN, _STDOUT, _STDERR = 0, 1, 2


class HostClient:
    """The only way out of the sandbox."""

    def __init__(self, reader: MessageReader, output: BinaryIO) -> None:
        self._reader = reader
        self._output = output
        self._ids = count(1)

    def call(self, method: str, params: dict[str, Any]) -> Any:
        """Call one of the host's tools. Raises RpcError if the call is refused."""
        request = rpc.request(next(self._ids), method, params)
        try:
            self._send(frame(request, MAX_LINE_TO_HOST))
        except rpc.ProtocolError as fault:
            raise rpc.RpcError(rpc.INVALID_PARAMS, f"The call would be {fault}.") from None
        match self._reader.next_message():
            case rpc.RpcSuccess(id=request.id, result=result):
                return result
            case rpc.RpcFailure(id=request.id, error=error):
                raise rpc.RpcError(error.code, error.message)
        raise rpc.ProtocolError("a message out of turn")

    def _serve_one(self, handlers: Mapping[str, "Handler"]) -> None:
        request = self._reader.next_message()
        if not isinstance(request, rpc.RpcRequest):
            raise rpc.ProtocolError("a message out of turn")
        self._send(self._answer(request, handlers.get(request.method)))

    def _answer(self, request: rpc.RpcRequest, handler: "Handler | None") -> bytes:
        if handler is None:
            code, message = rpc.METHOD_NOT_FOUND, "No such method."
        else:
            try:
                result = handler(self, request.params)
                return frame(rpc.success(request.id, result), MAX_LINE_TO_HOST)
            except Exception as error:
                # An exception's text may quote mail, so only its type leaves the sandbox.
                code, message = rpc.INTERNAL_ERROR, type(error).__name__
        return frame(rpc.failure(request.id, code, message), MAX_LINE_TO_HOST)

    def _send(self, line: bytes) -> None:
        self._output.write(line)
        self._output.flush()


Handler = Callable[[HostClient, dict[str, Any]], Any]


def serve(handlers: Mapping[str, Handler]) -> None:
    """Answer the host's requests until it closes the link."""
    reader = MessageReader(lambda: os.read(_STDIN, CHUNK_SIZE), MAX_LINE_TO_CHILD)
    with suppress(EOFError, BrokenPipeError), _take_stdout() as output:
        host = HostClient(reader, output)
        while True:
            host._serve_one(handlers)


def _take_stdout() -> BinaryIO:
    """Keep the real stdout for the link, and send any stray print to stderr."""
    output = os.fdopen(os.dup(_STDOUT), "wb")
    os.dup2(_STDERR, _STDOUT)
    return output

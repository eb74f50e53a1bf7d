"""JSON-RPC 2.0 messages, as the host and the child exchange them.

Either side may send a request, and each request gets exactly one reply. There are no batches and
no notifications, ids are integers and parameters go by name.
"""

from array import array
from collections.abc import Callable
from itertools import accumulate
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from pydantic_core import from_json, to_json

METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
REFUSED = -32000

MAX_LINE_TO_HOST = 1 << 20
MAX_LINE_TO_CHILD = 16 << 20
MAX_DEPTH = 32
CHUNK_SIZE = 1 << 16

# Read as signed bytes, an opening bracket becomes +1 and a closing one -1.
_DEPTH_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_STRUCTURE = bytes(byte for byte in range(256) if byte not in b'[{]}"')


class RpcError(Exception):
    """An error reply to one request. The link stays usable."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class ProtocolError(Exception):
    """A message that breaks the rules. The text names the fault and never quotes the message."""


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, extra="forbid")


class _Envelope(_Strict):
    jsonrpc: Literal["2.0"]
    id: int


class RpcRequest(_Envelope):
    method: str = Field(max_length=100)
    params: dict[str, Any] = Field(default_factory=dict)


class RpcSuccess(_Envelope):
    result: Any


class ErrorDetail(_Strict):
    code: int
    message: str


class RpcFailure(_Envelope):
    error: ErrorDetail


RpcMessage = RpcRequest | RpcSuccess | RpcFailure
_MESSAGE: TypeAdapter[RpcMessage] = TypeAdapter(RpcMessage)


def request(request_id: int, method: str, params: dict[str, Any]) -> RpcRequest:
    return RpcRequest(jsonrpc="2.0", id=request_id, method=method, params=params)


def success(request_id: int, result: Any) -> RpcSuccess:
    return RpcSuccess(jsonrpc="2.0", id=request_id, result=result)


def failure(request_id: int, code: int, message: str) -> RpcFailure:
    return RpcFailure(jsonrpc="2.0", id=request_id, error=ErrorDetail(code=code, message=message))


def encode(message: RpcMessage) -> bytes:
    """One line of JSON, without its newline."""
    return to_json(message, inf_nan_mode="null")


def decode(line: bytes) -> RpcMessage:
    # The causes are dropped because they quote the input, which may be mail.
    try:
        value = from_json(line, allow_inf_nan=False)
    except ValueError:
        raise ProtocolError("a malformed message (not JSON)") from None
    try:
        return _MESSAGE.validate_python(value)
    except ValueError:
        raise ProtocolError("a malformed message (not JSON-RPC)") from None


class _LineBuffer:
    """Buffers one line, and enforces the size and depth limits as each piece arrives."""

    def __init__(self, max_size: int) -> None:
        self.content = bytearray()
        self._max_size = max_size
        self._depth = 0
        self._in_string = False
        self._open_escape = b""

    def extend(self, piece: bytes) -> None:
        if len(self.content) + len(piece) > self._max_size:
            raise ProtocolError("a message that is too large")
        depths = list(accumulate(self._depth_steps(piece), initial=self._depth))
        if max(depths) > MAX_DEPTH:
            raise ProtocolError("a message that is nested too deeply")
        self._depth = depths[-1]
        self.content += piece

    def _depth_steps(self, piece: bytes) -> "array[int]":
        """The brackets outside strings, found without a Python loop over the bytes."""
        text = (self._open_escape + piece).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._open_escape = b"\\" if text.endswith(b"\\") else b""
        between_quotes = text.translate(_DEPTH_STEPS, _NOT_STRUCTURE).split(b'"')
        outside_strings = between_quotes[self._in_string :: 2]
        self._in_string ^= len(between_quotes) % 2 == 0
        return array("b", b"".join(outside_strings))


def frame(message: RpcMessage, max_size: int) -> bytes:
    """The bytes to send. Raises ProtocolError for a message that the reader would refuse."""
    line = encode(message)
    _LineBuffer(max_size).extend(line)
    return line + b"\n"


class MessageReader:
    """Reads messages from a stream. `read` returns the next bytes, or none at the end."""

    def __init__(self, read: Callable[[], bytes], max_size: int) -> None:
        self._read = read
        self._max_size = max_size
        self._unread = b""

    def next_message(self) -> RpcMessage:
        """Raises EOFError at the end of the stream, even if that falls inside a line."""
        line = _LineBuffer(self._max_size)
        while True:
            chunk = self._unread or self._read()
            if not chunk:
                raise EOFError
            piece, newline, self._unread = chunk.partition(b"\n")
            line.extend(piece)
            if newline:
                return decode(bytes(line.content))

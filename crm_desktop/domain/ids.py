"""UUIDs, made on the device: random for what a person makes, derived for what can recur."""

import os
import re
import time
from hashlib import blake2b
from uuid import UUID

_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def new_id() -> UUID:
    """A version 7 UUID. It starts with the time, so new rows land together in an index."""
    return UUID(_marked(f"{time.time_ns() // 1_000_000:012x}{os.urandom(10).hex()}", version=7))


def derived_id(*parts: object) -> UUID:
    """The same id for the same parts, so that a second import or device converges."""
    return UUID(derived_hex(*parts))


def derived_hex(*parts: object) -> str:
    """`derived_id(*parts).hex`, for bulk work that need not pay for the object."""
    name = "\0".join(map(str, parts)).encode(errors="replace")
    return _marked(blake2b(name, digest_size=16).hexdigest(), version=8)


def ids_in(text: str) -> set[UUID]:
    return set(map(UUID, _ID.findall(text)))


def _marked(digits: str, version: int) -> str:
    return f"{digits[:12]}{version}{digits[13:16]}8{digits[17:]}"

"""Finds which tables a piece of work reads, so that a screen can follow exactly those."""

import re
from collections.abc import Callable
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, TypeVar

from sqlalchemy import Engine, event

from crm_desktop.db.tables import metadata

T = TypeVar("T")

_WORD = re.compile(r"\w+")
_read: ContextVar[set[str] | None] = ContextVar("tables_read", default=None)


def with_tables_read(work: Callable[..., T], *arguments: object) -> tuple[T, frozenset[str]]:
    tables: set[str] = set()
    token = _read.set(tables)
    try:
        return work(*arguments), frozenset(tables)
    finally:
        _read.reset(token)


@event.listens_for(Engine, "before_cursor_execute", named=True)
def _note(statement: str, **_: Any) -> None:
    if (tables := _read.get()) is not None:
        tables |= _named_in(statement)


@lru_cache(maxsize=1000)
def _named_in(statement: str) -> frozenset[str]:
    """A column that is called like a table costs a needless refresh at worst."""
    return frozenset(metadata.tables.keys() & _WORD.findall(statement))

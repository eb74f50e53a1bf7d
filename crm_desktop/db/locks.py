"""Advisory locks. Each lasts until its transaction ends, so a process that dies lets go of it.

They are taken without parameters: a query with any keeps its snapshot until the next statement,
and a transaction that only holds a lock would then keep every replaced row from being vacuumed.
"""

from enum import IntEnum

from sqlalchemy import Connection

_NAMESPACE = int.from_bytes(b"CRMd")


class AdvisoryLock(IntEnum):
    """Whoever needs several takes them in this order."""

    SYNC = 0  # a round with the hub is under way
    MIGRATION = 1
    MAIL = 2  # messages are being added or removed
    WRITE = 3  # a change set is open, or many tasks are being locked


MAIL_AND_WRITE = AdvisoryLock.MAIL, AdvisoryLock.WRITE


def lock_statements(*locks: AdvisoryLock) -> str:
    """SQL that takes these locks, to send along with other statements."""
    return "".join(f"SELECT pg_advisory_xact_lock({_NAMESPACE}, {lock:d});" for lock in locks)


def hold_until_commit(connection: Connection, *locks: AdvisoryLock) -> None:
    if locks:
        connection.exec_driver_sql(lock_statements(*locks))

"""Mail threads: joins them, whichever message arrives first, and reads one for display.

A message starts in the thread of the root that it names. When that root turns out to be a reply
itself (a client sent only In-Reply-To, or cut References short), its subthread moves into the
thread above.
"""

from collections.abc import Sequence

from sqlalchemy import Connection, text

from crm_desktop.db.bulk import uuid_array
from crm_desktop.services.crm.mail.rows import MessageRow

_KNOWN_PARENTS = text("""
    SELECT subthread_id, thread_id FROM messages WHERE subthread_id = ANY(CAST(:ids AS uuid[]))
""")
_MOVE = text("""
    UPDATE messages SET thread_id = move.new
    FROM unnest(CAST(:old AS uuid[]), CAST(:new AS uuid[])) AS move (old, new)
    WHERE thread_id = move.old
""")


def join_threads(connection: Connection, rows: Sequence[MessageRow]) -> list[MessageRow]:
    """Returns the new messages in their final threads, and moves stored ones to match."""
    above = {row.subthread_id: row.thread_id for row in rows if row.subthread_id}
    new_subthreads = list(above)
    named = uuid_array({row.thread_id for row in rows})
    for subthread, thread in connection.execute(_KNOWN_PARENTS, {"ids": named}):
        above[subthread.hex] = thread.hex
    moves = {old: new for old in new_subthreads if (new := _top(old, above)) != old}
    connection.execute(_MOVE, {"old": uuid_array(moves), "new": uuid_array(moves.values())})
    return [
        row._replace(thread_id=_top(row.thread_id, above)) if row.thread_id in above else row
        for row in rows
    ]


def _top(thread: str, above: dict[str, str]) -> str:
    """Follows the chain up, and shortens it. Messages that name each other agree on one thread."""
    chain: dict[str, None] = {}
    while thread in above and thread not in chain:
        chain[thread] = None
        thread = above[thread]
    for link in chain:
        above[link] = thread
    return thread

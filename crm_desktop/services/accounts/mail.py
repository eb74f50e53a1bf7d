"""Live mail: what need not be downloaded, and storing the rest as an import does."""

from collections.abc import Sequence

from sqlalchemy import Connection

from crm_desktop.services.accounts.familiar import MOST_MESSAGES, spare_the_agent
from crm_desktop.services.accounts.turns import Superseded
from crm_desktop.services.accounts.values import Counts
from crm_desktop.services.journal.change import Change
from crm_desktop.services.mail.comparing import may_lack_text
from crm_desktop.services.mail.matching import stored_copies
from crm_desktop.services.mail.rows import MessageRow, PreparedMail
from crm_desktop.services.mail.storing import add_messages
from crm_desktop.services.people.screening import screen_mail
from crm_desktop.services.store import Store


def worth_downloading(store: Store, heads: Sequence[PreparedMail]) -> set[str]:
    """The ids of those that are not kept out, and not stored or stored without their text."""
    with store.transaction() as connection:
        copies = _copies_of(connection, heads)
    return {head.message.id for head, copy in copies if copy is None or may_lack_text(copy)}


def store_mail(
    change: Change, whole: Sequence[PreparedMail], heads: Sequence[PreparedMail]
) -> Counts:
    """`heads` were not worth downloading. They are counted, and noted as this account's too."""
    if any(copy is None for _, copy in _copies_of(change.connection, heads)):
        raise Superseded("Mail that was passed over is now wanted.")
    added, skipped = add_messages(change, [*whole, *heads])
    if 0 < added <= MOST_MESSAGES:
        spare_the_agent(change)
    known = len(whole) + len(heads) - added - skipped.total()
    return Counts(added=added, known=known, skipped=dict(skipped))


def _copies_of(
    connection: Connection, heads: Sequence[PreparedMail]
) -> list[tuple[PreparedMail, MessageRow | None]]:
    if not heads:
        return []
    admitted = screen_mail(connection, heads)[0]
    return list(zip(admitted, stored_copies(connection, admitted), strict=True))

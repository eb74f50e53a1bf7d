"""Counts each address's direct mail, from which connection strength is scored.

An address keeps sets of days, so a batch is added without reading older mail, and the result is
the same in any order.
"""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, delete, text

from crm_desktop.db.bulk import among, uuid_array
from crm_desktop.db.tables.records import direct_mail
from crm_desktop.domain.strength import COUNTED_DAYS
from crm_desktop.services.crm.mail.rows import MOST_PERSONAL_RECIPIENTS, PartyRole, PartyRow
from crm_desktop.services.crm.records.strength_sql import day_sql

_COUNTED_ROLES = PartyRole.SENDER, PartyRole.WRITTEN_TO


def _latest(days: str) -> str:
    return f"ARRAY(SELECT DISTINCT unnest({days}) ORDER BY 1 DESC LIMIT {COUNTED_DAYS})"


def _add_sql(parties: str) -> str:
    """Mail is direct if it names the other side in To, and has few recipients."""
    return f"""
        INSERT INTO direct_mail AS known
        SELECT address, min(sent_at),
               count(*) FILTER (WHERE is_direct AND NOT is_sent),
               count(*) FILTER (WHERE is_direct AND is_sent),
               coalesce((array_agg(DISTINCT day ORDER BY day DESC)
                         FILTER (WHERE is_direct AND NOT is_sent))[1\\:{COUNTED_DAYS}], '{{}}'),
               coalesce((array_agg(DISTINCT day ORDER BY day DESC)
                         FILTER (WHERE is_direct AND is_sent))[1\\:{COUNTED_DAYS}], '{{}}')
        FROM ({parties}) AS party (address, message_id, is_sent), LATERAL (
            SELECT sent_at, {day_sql("sent_at")} AS day, CASE
                WHEN is_sent THEN recipients -> 0 @> jsonb_build_array(jsonb_build_array(address))
                WHEN jsonb_array_length(recipients -> 0) + jsonb_array_length(recipients -> 1)
                     > {MOST_PERSONAL_RECIPIENTS} THEN false
                ELSE EXISTS (
                    SELECT FROM jsonb_array_elements(recipients -> 0) AS named
                    WHERE ARRAY[named ->> 0, regexp_replace(named ->> 0, '[+][^@]*@', '@')]
                          && ARRAY(SELECT value FROM own_addresses)
                )
            END AS is_direct
            FROM messages WHERE id = party.message_id OFFSET 0
        ) AS message
        GROUP BY address
        ON CONFLICT (address) DO UPDATE SET
            first_at = least(known.first_at, excluded.first_at),
            received = known.received + excluded.received,
            sent = known.sent + excluded.sent,
            received_days = {_latest("known.received_days || excluded.received_days")},
            sent_days = {_latest("known.sent_days || excluded.sent_days")}
    """


_ADD_NEW = text(
    _add_sql("""
        SELECT * FROM unnest(
            CAST(:addresses AS text[]), CAST(:ids AS uuid[]), CAST(:sent AS boolean[])
        )
    """)
)
_ADD_STORED = text(
    _add_sql(f"""
        SELECT address, message_id, role = '{PartyRole.WRITTEN_TO}' FROM message_parties
        WHERE address = ANY(CAST(:addresses AS text[]))
          AND role IN ('{PartyRole.SENDER}', '{PartyRole.WRITTEN_TO}')
    """)
)


def count_direct_mail(connection: Connection, parties: Sequence[PartyRow]) -> None:
    """Adds messages that have just been stored."""
    counted = [party for party in parties if party.role in _COUNTED_ROLES]
    values = {
        "addresses": [party.address for party in counted],
        "ids": uuid_array(party.message_id for party in counted),
        "sent": [party.role == PartyRole.WRITTEN_TO for party in counted],
    }
    connection.execute(_ADD_NEW, values)


def recount_direct_mail(connection: Connection, addresses: Collection[str]) -> None:
    connection.execute(delete(direct_mail).where(among(direct_mail.c.address, addresses)))
    connection.execute(_ADD_STORED, {"addresses": list(addresses)})

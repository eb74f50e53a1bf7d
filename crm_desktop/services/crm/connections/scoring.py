"""The SQL that scores a contact's connection, and the counts of direct mail that it reads.

An address keeps only sets of days, so a batch of mail is added without reading older mail, and
the result is the same in any order.
"""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, delete, text

from crm_desktop.db.bulk import among, uuid_array
from crm_desktop.db.tables.records import direct_mail
from crm_desktop.domain import strength
from crm_desktop.domain.strength import COUNTED_DAYS, EPOCH, HALF_LIFE
from crm_desktop.services.crm.mail.rows import MOST_PERSONAL_RECIPIENTS, PartyRole, PartyRow

# A call or a meeting counts as contact once it has begun.
HELD = "place <= clock_timestamp()"
COMING = "place > clock_timestamp()"
# A webinar or an all-hands says nothing of a connection.
HELD_AND_PERSONAL = f"""{HELD} AND (
    SELECT true FROM activity_guests AS crowd WHERE crowd.activity_id = a.id
    OFFSET {MOST_PERSONAL_RECIPIENTS} LIMIT 1
) IS NULL"""

_COUNTED_ROLES = PartyRole.SENDER, PartyRole.WRITTEN_TO


def _day(instant: str) -> str:
    return f"CAST({instant} AT TIME ZONE 'UTC' AS date) - DATE '{EPOCH}'"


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
            SELECT sent_at, {_day("sent_at")} AS day, CASE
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


def meetings_sql(contact_id: str, condition: str, order: str = "place") -> str:
    """A contact's calls and meetings, as a subquery. A limit in `order` holds for each address."""
    wanted = f"a.kind IN ('call', 'meeting') AND NOT a.cancelled AND {condition} ORDER BY {order}"
    return f"""(
        (SELECT a.id, place FROM activity_links JOIN activities AS a ON a.id = activity_id
         WHERE contact_id = {contact_id} AND {wanted})
        UNION
        SELECT invited.* FROM contact_emails AS theirs, LATERAL (
            SELECT a.id, place FROM activity_guests JOIN activities AS a ON a.id = activity_id
            WHERE address = theirs.value AND answer <> 'declined' AND {wanted}
        ) AS invited
        WHERE theirs.contact_id = {contact_id}
    ) AS meetings"""


def meeting_days_sql(contact_id: str) -> str:
    meetings = meetings_sql(contact_id, HELD_AND_PERSONAL, f"place DESC LIMIT {COUNTED_DAYS}")
    return f"ARRAY(SELECT {_day('place')} FROM {meetings})"


def score_sql(contact_id: str, meeting_days: str) -> str:
    """Selects `strength`, `usual_gap` and `last_exchange_on`.

    Mail in the busier direction counts up to twice that in the other, so one-way mail adds little.
    """
    return f"""
        SELECT CAST(last_day + {HALF_LIFE} * ln(weight) / ln(2) AS integer) AS strength,
               CASE WHEN is_close THEN span / (days - 1) END AS usual_gap,
               CASE WHEN is_close THEN DATE '{EPOCH}' + last_day END AS last_exchange_on
        FROM (
            SELECT max(day) AS last_day,
                   coalesce(sum(faded) FILTER (WHERE kinds & 1 > 0), 0) AS received,
                   coalesce(sum(faded) FILTER (WHERE kinds & 2 > 0), 0) AS sent,
                   coalesce(sum(faded) FILTER (WHERE kinds & 4 > 0), 0) AS met,
                   count(*) FILTER (WHERE age <= 365) AS days,
                   max(age) FILTER (WHERE age <= 365) AS span
            FROM (
                SELECT day, bit_or(kind) AS kinds, max(day) OVER () - day AS age
                FROM (
                    SELECT unnest(received_days || sent_days), unnest(
                        array_fill(1, ARRAY[cardinality(received_days)])
                        || array_fill(2, ARRAY[cardinality(sent_days)])
                    )
                    FROM contact_emails JOIN direct_mail ON address = value
                    WHERE contact_id = {contact_id}
                    UNION ALL
                    SELECT unnest({meeting_days}), 4
                ) AS touches (day, kind)
                GROUP BY day
            ) AS days,  -- Postgres refuses a power too small to hold.
            LATERAL (SELECT 0.5::float8 ^ least(age / {HALF_LIFE}::float8, 100) AS faded) AS fading
        ) AS sums, LATERAL (
            SELECT least(received + sent, 3 * least(received, sent))
                   + {strength.MEETING_WEIGHT} * met + {strength.ONE_WAY_WEIGHT} AS weight
        ) AS total, LATERAL (
            SELECT weight >= {strength.CLOSE_WEIGHT} AND days >= {strength.CLOSE_DAYS}
                   AND span >= {strength.CLOSE_SPAN} AS is_close
        ) AS closeness
    """

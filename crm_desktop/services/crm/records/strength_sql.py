"""The SQL that scores a contact's connection from direct mail and meetings."""

from crm_desktop.domain import strength
from crm_desktop.domain.strength import COUNTED_DAYS, EPOCH, HALF_LIFE

# A call or a meeting counts as contact once it has begun.
HELD = "place <= clock_timestamp()"
COMING = "place > clock_timestamp()"
# A webinar or an all-hands says nothing of a connection.
HELD_AND_PERSONAL = f"""{HELD} AND (
    SELECT true FROM activity_guests AS crowd WHERE crowd.activity_id = a.id
    OFFSET {strength.MOST_GUESTS} LIMIT 1
) IS NULL"""


def day_sql(instant: str) -> str:
    return f"CAST({instant} AT TIME ZONE 'UTC' AS date) - DATE '{EPOCH}'"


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
    return f"ARRAY(SELECT {day_sql('place')} FROM {meetings})"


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

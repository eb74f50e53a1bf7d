"""Follow-ups on Today: mail that awaits an answer, and deals and people that have gone quiet."""

from datetime import timedelta

from sqlalchemy import Connection, text

from crm_desktop.domain.records import Link, RecordKind, Ref
from crm_desktop.services.crm.timeline.scope import DAWN
from crm_desktop.services.features.today.rows import Day, Item, Section, Topic, awake

QUIET_DAYS = 14
_LATELY = timedelta(days=7)  # Among many deals, enough fell quiet in this time to fill the page.

# Open tasks and coming meetings are placed in the future: a deal with a next step is not quiet.
# Only touches after :floor are read, so `at` may be too early for a deal that has had none.
_DEALS = text(f"""
    WITH open AS MATERIALIZED (
        SELECT id, stage_since, company_id FROM deals
        WHERE archived_at IS NULL AND stage_since < :before AND stage_id = ANY(ARRAY(
            SELECT s.id FROM stages AS s JOIN pipelines AS p ON p.id = pipeline_id
            WHERE outcome = 'open' AND p.archived_at IS NULL
        ))
    ), snoozed AS (
        SELECT subject_id AS id FROM snoozes
        WHERE topic = '{Topic.QUIET_DEAL}' AND (until IS NULL OR until > :today)
    ), in_touch AS (
        SELECT id, last_contact_at FROM contacts
        WHERE archived_at IS NULL AND last_contact_at > :floor
        UNION ALL
        SELECT id, last_contact_at FROM contacts WHERE archived_at IS NOT NULL
    ), touches (id, at) AS (
        SELECT deal_id, last_contact_at FROM deal_people JOIN in_touch ON in_touch.id = contact_id
        UNION ALL
        SELECT deal_id, place FROM activity_links WHERE deal_id IS NOT NULL AND place > :floor
        UNION ALL
        SELECT deal_id, (SELECT max(sent_at) FROM messages WHERE thread_id = chosen.thread_id)
        FROM deal_threads AS chosen WHERE attached
        UNION ALL  -- With no one on it, a deal is as quiet as its company.
        SELECT id, (SELECT last_contact_at FROM companies WHERE id = company_id) FROM open
        WHERE NOT EXISTS (SELECT FROM deal_people WHERE deal_id = open.id)
          AND NOT EXISTS (SELECT FROM deal_threads WHERE deal_id = open.id AND attached)
        UNION ALL  -- A touch of any age may have ended a snooze.
        SELECT id, greatest((SELECT max(place) FROM activity_links WHERE deal_id = snoozed.id), (
            SELECT max(last_contact_at) FROM deal_people JOIN contacts AS c ON c.id = contact_id
            WHERE deal_id = snoozed.id
        )) FROM snoozed
    ), quiet AS MATERIALIZED (
        SELECT * FROM (
            SELECT id, greatest(stage_since, at) AS at FROM open
            LEFT JOIN (SELECT id, max(at) AS at FROM touches GROUP BY id) AS last USING (id)
        ) AS d
        WHERE at < :before AND {awake(Topic.QUIET_DEAL, "d.id", "d.at")}
    )
    SELECT id, name, at, (SELECT count(*) FROM quiet) AS total,
           (SELECT name FROM stages WHERE id = stage_id) AS stage,
           (SELECT name FROM companies WHERE id = deals.company_id) AS company, ARRAY(
               SELECT email FROM deal_people JOIN contacts AS c ON c.id = contact_id
               WHERE deal_id = deals.id AND email IS NOT NULL AND archived_at IS NULL
               ORDER BY last_contact_at DESC NULLS LAST LIMIT 1
           ) AS addresses
    FROM (SELECT * FROM quiet ORDER BY at DESC, id LIMIT :limit) AS page JOIN deals USING (id)
    ORDER BY at DESC, id
""")
_PEOPLE = text(f"""
    SELECT id, name, title, email, days, at, count(*) OVER () AS total FROM (
        SELECT id, name, title, email, keep_in_touch_days AS days,
               coalesce(last_contact_at, created_at) AS at
        FROM contacts WHERE keep_in_touch_days IS NOT NULL AND archived_at IS NULL
    ) AS c
    WHERE at + days * interval '1 day' < :end
      AND {awake(Topic.KEEP_IN_TOUCH, "c.id", "c.at")}
    ORDER BY at + days * interval '1 day' DESC, id LIMIT :limit
""")


def quiet_deals(connection: Connection, day: Day, limit: int) -> Section:
    """Those that fell quiet last come first: they are the easiest to revive."""
    before = day.midnight(1) - timedelta(QUIET_DAYS)
    values = {"before": before, "today": day.today, "limit": limit}
    for floor in (before - _LATELY, DAWN):
        rows = connection.execute(_DEALS, values | {"floor": floor}).all()
        if all(row.at > floor for row in rows):
            break
    items = tuple(
        Item(
            Topic.QUIET_DEAL,
            row.id,
            row.at,
            row.name,
            " · ".join(filter(None, (row.stage, row.company))),
            Link(Ref(RecordKind.DEAL, row.id), row.name),
            tuple(row.addresses),
            rests_for=QUIET_DAYS,
        )
        for row in rows
    )
    return Section(items, rows[0].total if rows else 0)


def people_to_keep_up_with(connection: Connection, day: Day, limit: int) -> Section:
    values = {"end": day.midnight(1), "today": day.today, "limit": limit}
    rows = connection.execute(_PEOPLE, values).all()
    items = tuple(
        Item(
            Topic.KEEP_IN_TOUCH,
            row.id,
            row.at,
            row.name,
            row.title or "",
            Link(Ref(RecordKind.CONTACT, row.id), row.name),
            (row.email,) if row.email else (),
            rests_for=row.days,
        )
        for row in rows
    )
    return Section(items, rows[0].total if rows else 0)

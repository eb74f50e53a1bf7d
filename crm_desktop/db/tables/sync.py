"""Sync's tables: conflicts, arrived rows that await their derived columns, and devices seen."""

from sqlalchemy import Column, Text, Uuid
from sqlalchemy.dialects.postgresql import JSONB

from crm_desktop.db.tables.base import Instant, Key, declare, journalled, part_of
from crm_desktop.db.tables.behaviour import Storage

# A person's edit that gave way to another person's. It follows its record into a merge or a purge.
conflicts = journalled(
    "conflicts",
    part_of("contact_id", "contacts", nullable=True),
    part_of("company_id", "companies", nullable=True),
    part_of("deal_id", "deals", nullable=True),
    part_of("activity_id", "activities", nullable=True),
    part_of("field_id", "custom_fields", nullable=True),
    Column("table_name", Text, nullable=False),
    Column("row_id", Uuid, nullable=False),
    Column("other", JSONB, nullable=False),  # by column
    Column("other_version", Uuid, nullable=False),
    Column("other_at", Instant, nullable=False),
)

# What came by sync, and whose derived values this database has yet to work out.
arrivals = declare(
    "arrivals",
    Storage.DERIVED,
    Column("topic", Key, primary_key=True),
    Column("key", Key, primary_key=True),
)

# Each device notes itself on the hub, and keeps a copy of the hub's list.
sightings = declare(
    "sightings",
    Storage.LOCAL,
    Column("device_id", Uuid, primary_key=True),
    Column("name", Text, nullable=False),
    Column("seen_at", Instant, nullable=False),
)

"""Past companies, address rules, distinct pairs, tombstones and merge redirects."""

from sqlalchemy import Column, Text, Uuid

from crm_desktop.db.tables.base import Key, journalled, part_of
from crm_desktop.db.tables.behaviour import TABLE_NAME, Behaviour

past_companies = journalled(
    "past_companies",
    part_of("contact_id", "contacts"),
    part_of("company_id", "companies"),
    behaviour=Behaviour(id_from=("contact_id", "company_id")),
)

address_rules = journalled(
    "address_rules",
    Column("value", Key, nullable=False, index=True),  # an address or a domain
    Column("rule", Text, nullable=False),  # keep out, private or ignored
)

# Addresses that were never a contact's, as a person said, and that no import may put back.
removed_addresses = journalled(
    "removed_addresses",
    part_of("contact_id", "contacts"),
    Column("value", Key, nullable=False, index=True),
    behaviour=Behaviour(
        id_from=("contact_id", TABLE_NAME, "value"),
        always_derive_id=True,
        address_columns=("value",),
    ),
)

# Two records that a person said are not duplicates.
distinct_pairs = journalled(
    "distinct_pairs",
    Column("one_id", Uuid, nullable=False),
    Column("other_id", Uuid, nullable=False),
)

# What was purged. The row's id is a hash of an address, a name or a record's id.
tombstones = journalled("tombstones")

# What a merged record became. The row's id is that record's.
redirects = journalled("redirects", Column("target_id", Uuid, nullable=False, index=True))

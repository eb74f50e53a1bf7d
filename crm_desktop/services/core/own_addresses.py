"""Reads the founder's own addresses. `crm.mail.own_address_edits` changes them."""

from sqlalchemy import Connection, select

from crm_desktop.db.tables.mail import own_addresses


def own_addresses_in(connection: Connection) -> frozenset[str]:
    return frozenset(connection.scalars(select(own_addresses.c.value)))

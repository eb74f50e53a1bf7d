"""What the first release stored of a removed address comes through the upgrade."""

import psycopg
from sqlalchemy import create_engine, text

from crm_desktop.db.migrate import SCHEMA, upgrade
from crm_desktop.db.tables.people import removed_addresses
from crm_desktop.db.tables.records import contact_emails
from crm_desktop.domain.ids import new_id
from crm_desktop.services.core.store import Location
from crm_desktop.services.crm.records.elements import EMAILS
from crm_desktop.services.opening import open_store
from tests.support.records import rows_of

FREE, TAKEN = "ann@acme.example", "bo@acme.example"


def test_a_removed_address_becomes_a_former_one_unless_someone_has_it(new_database, tmp_path):
    conninfo, ann, bo = new_database("template0"), new_id(), new_id()
    engine = create_engine("postgresql+psycopg://", creator=lambda: psycopg.connect(conninfo))
    with engine.begin() as connection:
        connection.execute(text(f"SET search_path = {SCHEMA}"))
        upgrade(connection, "0002")

        def insert(table, **row):
            row = {"id": new_id(), "origin": "human", "created_in": new_id()} | row
            values = ", ".join(f":{name}" for name in row)
            connection.execute(
                text(f"INSERT INTO {table} ({','.join(row)}) VALUES ({values})"), row
            )

        insert("contacts", id=ann, name="Ann")
        insert("contacts", id=bo, name="Bo")
        insert("contact_emails", contact_id=bo, value=TAKEN)
        for owner, address in ((ann, FREE), (bo, FREE), (ann, TAKEN)):
            insert("removed_addresses", contact_id=owner, value=address)
    engine.dispose()

    with open_store(Location(tmp_path, conninfo)) as store:
        rows = rows_of(store, contact_emails)
        assert [(r.contact_id, r.value) for r in rows_of(store, removed_addresses)] == [
            (ann, TAKEN)
        ]
    held = {(row.contact_id, row.value, row.former) for row in rows}
    assert held == {(ann, FREE, True), (bo, FREE, True), (bo, TAKEN, False)}
    assert EMAILS.row(ann, FREE)["id"] in {row.id for row in rows}

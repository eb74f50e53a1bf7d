"""Declares two tables that the app has never heard of, and takes them through its features."""

import sys
from contextlib import ExitStack
from pathlib import Path

from sqlalchemy import Column, Text, Uuid, insert, select

from crm_desktop.db import migrate
from crm_desktop.db.tables.base import declare, journalled, part_of
from crm_desktop.db.tables.behaviour import TABLE_NAME, Behaviour, Storage, with_id

remarks = journalled(
    "remarks",
    part_of("contact_id", "contacts"),
    Column("topic", Text, nullable=False),
    Column("quote", Text),
    Column("heard_from", Text),
    behaviour=Behaviour(
        id_from=(TABLE_NAME, "contact_id", "topic"),
        address_columns=("heard_from",),
        text_columns=("quote",),
    ),
)
excerpts = declare(
    "excerpts",
    Storage.LOCAL,
    Column("id", Uuid, primary_key=True),
    Column("quote", Text),
    behaviour=Behaviour(text_columns=("quote",)),
)


def create_tables(connection):
    remarks.create(connection)
    excerpts.create(connection)


def run_scripts(connection, after, up_to, run=migrate.run_scripts):
    """Stands in for the migration that real tables come with. An import stages its rows so."""
    run(connection, after, up_to)
    create_tables(connection)


def remark(contact_id, topic, quote=None, heard_from=None):
    row = {"contact_id": contact_id, "topic": topic, "quote": quote, "heard_from": heard_from}
    return with_id(remarks, row)


def ids(rows):
    return {row["id"] for row in rows}


def held(store, table=remarks):
    with store.transaction() as connection:
        return set(connection.scalars(select(table.c.id)))


def check(folder, urls, opened):
    # The services load only now, as they do after the app's own tables.
    from crm_desktop.domain.ids import new_id
    from crm_desktop.exporters.everything import export_everything
    from crm_desktop.services.core.journal.writing import writing
    from crm_desktop.services.core.store import Location
    from crm_desktop.services.crm.duplicates.merge import merge
    from crm_desktop.services.crm.purge.purge import purge
    from crm_desktop.services.crm.records.edits import contact_at
    from crm_desktop.services.features.undo import redo, undo
    from crm_desktop.services.opening import open_store
    from tests.support.mail import ImportRequest, run_import
    from tests.support.records import mentions
    from tests.sync.devices import CONTACT, add_contact, join, settle_down

    one, two, other, _ = stores = [
        opened.enter_context(open_store(Location(folder / str(n), url)))
        for n, url in enumerate(urls)
    ]
    for store in stores:
        with store.transaction() as connection:
            create_tables(connection)

    def add(store, name, address):
        add_contact(store, name, address)
        return contact_at(store, address).id

    ann, twin = add(one, "Ann Lee", "ann@acme.example"), add(one, "A. Lee", "al@home.example")
    bob = add(one, "Bob Ray", "bob@bolt.example")
    join(one, urls[-1])
    join(two, urls[-1])

    anns = [remark(ann, "golf"), remark(ann, "wine")]
    twins = [remark(twin, "golf"), remark(twin, "chess")]
    telling = [
        remark(bob, "boss", quote="I report to Ann Lee now"),
        remark(bob, "move", heard_from="ann@acme.example"),
    ]
    harmless = remark(bob, "tea", quote="No sugar")
    rows = [*anns, *twins, *telling, harmless]
    with writing(one, "Add remarks") as change:
        change.create(remarks, rows)
    undo(one)
    assert held(one) == set()
    redo(one)
    assert held(one) == ids(rows)

    with one.transaction() as connection:
        connection.execute(insert(excerpts).values(id=new_id(), quote="Ask Ann Lee"))
    settle_down(one, two)
    assert (held(two), held(two, excerpts)) == (ids(rows), set())

    merged = ids([*anns, remark(ann, "chess"), *telling, harmless])
    merge(one, CONTACT, ann, twin)
    assert held(one) == merged
    undo(one)
    assert held(one) == ids(rows)
    redo(one)
    settle_down(one, two)
    assert held(two) == merged

    # Another CRM knows Bob by another id, so his remarks get the ids that they would have there.
    their_bob = add(other, "Bob Ray", "bob@bolt.example")
    export_everything(one, path=(path := folder / "all.zip"))
    run_import(other, ImportRequest((path,)))
    bobs = [remark(their_bob, topic) for topic in ("boss", "move", "tea")]
    assert held(other) == ids([*anns, remark(ann, "chess"), *bobs])
    assert held(other, excerpts) == set()

    purge(one, CONTACT, [ann])
    settle_down(one, two)
    for store in (one, two):
        assert (held(store), held(store, excerpts)) == ({harmless["id"]}, set())
        assert not mentions(store, "Ann Lee", "ann@acme.example")


if __name__ == "__main__":
    migrate.run_scripts = run_scripts
    with ExitStack() as stack:
        check(Path(sys.argv[1]), sys.argv[2:], stack)

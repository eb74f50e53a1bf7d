import itertools
from contextlib import ExitStack, closing
from dataclasses import replace
from uuid import UUID

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from crm_desktop.services.core.hub_link import data_folder_identity, read_link, save_link
from crm_desktop.services.core.store import Location
from crm_desktop.services.opening import open_store
from tests.sync.devices import add_contact, join
from tests.sync.wire import Wire

_LINKED = "linked_hub", "linked_one", "linked_two"


@pytest.fixture
def new_device(new_database, tmp_path):
    """Opens a CRM in a folder of its own: a new one, or the one at a URL."""
    numbers = itertools.count()
    with ExitStack() as opened:
        yield lambda url=None: opened.enter_context(
            open_store(Location(tmp_path / f"device-{next(numbers)}", url or new_database()))
        )


@pytest.fixture
def hub_url(new_database, request):
    """The hub of `pair` in a test that has one, and otherwise an empty one."""
    if "pair" in request.fixturenames:
        return new_database(request.getfixturevalue("linked_templates")[0])
    return new_database()


@pytest.fixture
def wire(hub_url):
    with closing(Wire(hub_url)) as wire:
        yield wire


@pytest.fixture(scope="session")
def linked_templates(server, tmp_path_factory):
    """Copying a linked pair is much cheaper than linking one for each test."""
    with psycopg.connect(server.conninfo, dbname="postgres", autocommit=True) as admin:
        for name in _LINKED:
            admin.execute(f"CREATE DATABASE {name} TEMPLATE crm")
    hub, *urls = (make_conninfo(server.conninfo, dbname=name) for name in _LINKED)
    with ExitStack() as opened:
        one, two = (
            opened.enter_context(open_store(Location(tmp_path_factory.mktemp("device"), url)))
            for url in urls
        )
        add_contact(one, "Ann Lee", "ann@acme.example", title="Engineer")
        add_contact(one, "Bob Ray", "bob@bolt.example")
        join(one, hub)
        join(two, hub)
    return _LINKED


@pytest.fixture
def pair(linked_templates, new_database, new_device, wire):
    """Two linked devices that both know Ann and Bob."""
    devices = tuple(new_device(new_database(name)) for name in linked_templates[1:])
    for store in devices:
        with store.transaction() as connection:
            link = read_link(connection)
            store.device_id = UUID(link.device_id)
            save_link(
                connection, replace(link, conninfo=wire.url, home=data_folder_identity(store))
            )
    return devices

"""The connection breaks just before a write commits, or just after."""

from contextlib import closing

import pytest

from crm_desktop.db.tables.records import contacts
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.store import ConnectionLost, Location
from crm_desktop.services.crm.records.edits import contact_at
from crm_desktop.services.opening import open_store
from tests.support.mail import contact, exchange, import_mail
from tests.sync.wire import Wire


def test_a_write_says_truly_whether_it_was_saved(store, tmp_path):
    def retitle(title, **how):
        with writing(far, "Edit") as change:
            change.update(contacts, {ann.id: {"title": title}})
            wire.cut(b"COMMIT", **how)

    import_mail(store, exchange())
    ann = contact_at(store, "ann@acme.example")
    with (
        closing(Wire(store.location.database_url)) as wire,
        open_store(Location(tmp_path / "far", wire.url)) as far,
    ):
        retitle("Chair", after=True)
        assert (wire.mend(), contact(store)["title"]) == (True, "Chair")
        with pytest.raises(ConnectionLost, match="so that was not saved"):
            retitle("Clerk")
        assert contact(store)["title"] == "Chair"
        with pytest.raises(ConnectionLost, match="check whether that was saved"):
            retitle("Owner", after=True, then=lambda: setattr(wire, "is_down", True))

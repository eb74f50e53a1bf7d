"""What the parsers let through, Postgres takes and gives back."""

from contextlib import suppress
from itertools import islice
from random import Random

import pytest

from crm_desktop import CrmError
from crm_desktop.importers.run import run_import
from crm_desktop.services.features.importing.report import ImportRequest
from crm_desktop.services.features.search import find_records, find_strangers
from crm_desktop.services.features.text_search.results import search
from tests.fuzz.trials import damaged
from tests.support.mail import ME, exported, import_csv, snapshot


def dense(count, first=0x20000):
    """Letters of many bytes each, in an order that does not compress."""
    return "".join(chr(first + n) for n in Random(count).choices(range(9000), k=count))


def store_damaged(store, folder, name, seed, count):
    for data in islice(damaged(name, seed), count):
        (path := folder / name).write_bytes(data)
        request = ImportRequest((path,), (ME,), date_order="dmy", decimal_mark=".")
        with suppress(CrmError):
            run_import(store, request)


def test_damaged_files_are_stored_exported_and_searched(store, tmp_path):
    for name in ("mailbox", "table", "export", "vcard", "calendar"):
        store_damaged(store, tmp_path, name, seed=1, count=4)
    assert all(map(snapshot(store).get, ("contacts", "companies", "activities")))
    for data in islice(damaged("search", seed=1), 20):
        typed = data.decode(errors="surrogateescape")
        for find in (find_records, find_strangers, search):
            find(store, typed, 5)


@pytest.mark.parametrize("first", [0x20000, 0xAC00])
def test_the_longest_values_fit_their_indexes(store, tmp_path, first):
    long = dense(500, first)
    # Each of these letters folds into several.
    swelling = "".join(Random(1).choices([chr(n) for n in range(0x3300, 0x3358)], k=500))
    report = import_csv(
        store,
        "First name,Last name,Email,Job title,Company,Tags,Blog\n"
        f"{long},,a@b.example,{long},{long},{long},https://a.example/{dense(1900, first)}\n"
        f"{swelling},,b@b.example,,{swelling},,https://a.example\n"
        f"{long},{dense(499, first)},c@b.example,,,,\n",
    )
    assert {each["name"] for each in exported(store, "contacts")} == {long, swelling}
    assert "line 4: That is too long" in report.faults[-1]
    places = f"Company name,Domain,City,Country\nAcme,a.example,{long},{dense(499)}\n"
    (path := tmp_path / "companies.csv").write_text(places, encoding="utf-8")
    run_import(store, ImportRequest((path,)))
    assert long in [each["location"] for each in exported(store, "companies")]

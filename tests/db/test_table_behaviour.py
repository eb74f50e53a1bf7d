"""A table that is declared, and named nowhere else, merges, purges, syncs, exports and undoes."""

import subprocess
import sys
from pathlib import Path

import pytest

from crm_desktop.db.tables import metadata
from crm_desktop.db.tables.base import behaviours
from crm_desktop.db.tables.behaviour import TABLE_NAME, Storage, row_id, storage_of
from crm_desktop.db.tables.facts import facts, photos
from crm_desktop.db.tables.records import contacts
from crm_desktop.domain.ids import derived_id, new_id


def test_a_new_table_needs_only_its_declaration(new_database, tmp_path):
    """In a process of its own, since the services read the declarations as they load."""
    urls = [new_database() for _ in range(4)]
    command = [sys.executable, "-m", "tests.db.new_table", str(tmp_path), *urls]
    ran = subprocess.run(
        command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False
    )
    assert ran.returncode == 0, ran.stderr


def test_every_table_says_how_it_is_stored():
    assert {storage_of(table) for table in metadata.tables.values()} == set(Storage)


def test_declarations_name_columns_that_exist():
    for table, its in behaviours():
        named = {*its.id_from, *its.same_by, *its.no_conflict}
        named = named.union(its.address_columns, its.text_columns, *its.column_groups)
        assert named - {TABLE_NAME} <= set(table.c.keys()), table.name


def test_an_id_is_derived_from_the_columns_that_are_filled():
    key = new_id()
    fact = {"contact_id": None, "company_id": key, "field": "industry", "key": "robots"}
    assert row_id(facts, fact) == derived_id(key, "industry", "robots")
    assert row_id(photos, {"contact_id": key}) == derived_id("photos", key)
    with pytest.raises(ValueError, match="contacts derives no id"):
        row_id(contacts, {"name": "Ann Lee"})

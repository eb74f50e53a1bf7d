"""An import that is undone and redone on one laptop."""

import pytest

from crm_desktop import CrmError
from crm_desktop.services.features.undo import redo, undo
from tests.support.mail import exchange, import_csv, import_mail
from tests.sync.devices import assert_alike, settle_down
from tests.sync.test_imports import FEBRUARY, JULY, counts


def test_the_other_laptop_loses_an_import_and_gets_it_back(pair):
    one, two = pair
    before = counts(two)
    import_mail(one, exchange("Gus Hale <gus@hale.example>"))
    import_csv(one, JULY)
    settle_down(one, two)
    imported = counts(two)
    for revert, expected in ((undo, before), (redo, imported), (undo, before)):
        revert(one), revert(one)
        settle_down(one, two)
        for table in ("contacts", "companies", "deals", "messages"):
            assert counts(two)[table] == expected[table]
        assert_alike(one, two)


def test_a_table_is_not_redone_over_another_laptops_import(pair):
    one, two = pair
    import_csv(one, FEBRUARY)
    undo(one)
    import_csv(two, JULY)
    settle_down(one, two)
    with pytest.raises(CrmError, match="nothing to redo"):
        redo(one)

import pytest

from crm_desktop.domain.values import BadValue
from crm_desktop.services.crm.purge.purge import purge
from crm_desktop.services.crm.records.edits import contact_at
from crm_desktop.services.crm.search.saved import (
    delete_search,
    list_saved_searches,
    rename_search,
    save_search,
)
from crm_desktop.services.features.undo import undo
from tests.support.mail import import_csv
from tests.support.records import mentions


def saved(store):
    return [(each.name, each.query) for each in list_saved_searches(store)]


def test_saving_renaming_and_deleting_are_undone(store):
    save_search(store, " Pricing ", "price last quarter")
    [search] = list_saved_searches(store)
    rename_search(store, "Objections", search.id)
    delete_search(store, search.id)
    assert saved(store) == []
    for names in (["Objections"], ["Pricing"], []):
        undo(store)
        assert saved(store) == [(name, "price last quarter") for name in names]


@pytest.mark.parametrize(("name", "query"), [("", "x"), ("New", " "), ("pricing", "cost")])
def test_a_search_needs_words_and_a_name_of_its_own(store, name, query):
    save_search(store, "Pricing", "price")
    with pytest.raises(BadValue):
        save_search(store, name, query)
    assert saved(store) == [("Pricing", "price")]


def test_a_purge_takes_the_searches_that_name_the_person(store):
    import_csv(store, "Name,Email\nAnn Lee,ann@acme.example\n")
    save_search(store, "Ann Lee on price", "price")
    save_search(store, "By address", "from:ann@acme.example")
    save_search(store, "By name", 'with:"Ann Lee"')
    save_search(store, "Pricing", "price")
    ann = contact_at(store, "ann@acme.example")
    purge(store, ann.kind, [ann.id])
    assert saved(store) == [("Pricing", "price")]
    assert not mentions(store, "Ann Lee", "ann@acme.example")


def test_a_purge_reaches_a_search_that_was_deleted_or_renamed(store):
    import_csv(store, "Name,Email\nAnn Lee,ann@acme.example\n")
    save_search(store, "Deleted", "from:ann@acme.example")
    save_search(store, "Once Ann Lee", "price")
    deleted, renamed = list_saved_searches(store)
    delete_search(store, deleted.id)
    rename_search(store, "Pricing", renamed.id)
    ann = contact_at(store, "ann@acme.example")
    purge(store, ann.kind, [ann.id])
    assert not mentions(store, "Ann Lee", "ann@acme.example")

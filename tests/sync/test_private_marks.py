"""A private mark follows the person through restores, and through other laptops' merges."""

from itertools import product

import pytest
from sqlalchemy import select

from crm_desktop.db.tables.mail import messages
from crm_desktop.domain.fields import built_in
from crm_desktop.services.crm.duplicates.merge import merge
from crm_desktop.services.crm.privacy.conditions import message_is_private
from crm_desktop.services.crm.records.edits import contact_at, edit_element
from crm_desktop.services.features.backups.create import back_up
from crm_desktop.services.features.backups.restore import restore
from crm_desktop.services.features.undo import undo
from crm_desktop.sync.linking import sync_now
from tests.support.mail import ME, import_mail, mail
from tests.sync.devices import (
    CONTACT,
    add_contact,
    assert_alike,
    make_private,
    private_names,
    settle_down,
)

ANN, BOB = "ann@acme.example", "bob@bolt.example"


def merge_bob_into_ann(store):
    merge(store, CONTACT, contact_at(store, ANN).id, contact_at(store, BOB).id)


def test_a_restore_marks_those_who_were_merged_into_someone_private(store, tmp_path):
    for name, address in (("Ann Lee", ANN), ("Bob Ray", BOB), ("Cy Open", "cy@open.example")):
        add_contact(store, name, address)
    back_up(store, path=tmp_path / "b")
    merge_bob_into_ann(store)
    make_private(store, ANN)
    restore(store, path=tmp_path / "b")
    assert private_names(store) == ["Ann Lee", "Bob Ray"]


def test_a_restore_marks_the_record_that_someone_private_was_merged_into(store, tmp_path):
    add_contact(store, "Ann Lee", ANN), add_contact(store, "Bob Ray", BOB)
    merge_bob_into_ann(store)
    back_up(store, path=tmp_path / "b")
    undo(store)
    make_private(store, BOB)
    restore(store, path=tmp_path / "b")
    assert private_names(store) == ["Ann Lee"]


def test_a_restore_finds_someone_private_by_a_former_address(store, tmp_path):
    add_contact(store, "Ann Lee", ANN)
    back_up(store, path=tmp_path / "b")
    undo(store)
    ann = add_contact(store, "Ann Lee", ANN)
    edit_element(store, ann, built_in(CONTACT, "email"), ANN, "ann@new.example")
    make_private(store, "ann@new.example")
    restore(store, path=tmp_path / "b")
    assert private_names(store) == ["Ann Lee"]


def test_mail_stays_private_in_a_backup_that_has_no_record_of_its_sender(store, tmp_path):
    import_mail(store, [mail("Dr Who <who@clinic.example>", ME)])
    back_up(store, path=tmp_path / "b")
    add_contact(store, "Dr Who", "who@clinic.example")
    make_private(store, "who@clinic.example")
    restore(store, path=tmp_path / "b")
    with store.transaction() as connection:
        assert connection.scalars(
            select(message_is_private(messages.c.id)).select_from(messages)
        ).all() == [True]


@pytest.mark.parametrize(("merger_first", "sees_the_mark"), list(product((True, False), repeat=2)))
def test_a_mark_survives_another_laptops_merge_and_undo(pair, merger_first, sees_the_mark):
    one, two = pair
    merge_bob_into_ann(two)
    make_private(one, BOB)
    for laptop in (two, one) if merger_first else (one, two):
        sync_now(laptop)
    if sees_the_mark:
        settle_down(one, two)
    undo(two)
    settle_down(one, two)
    assert "Bob Ray" in private_names(one)
    assert_alike(one, two)


@pytest.mark.parametrize("marker_first", [True, False])
def test_marking_a_merged_person_covers_both_when_the_merge_is_undone_elsewhere(pair, marker_first):
    one, two = pair
    merge_bob_into_ann(two)
    settle_down(two, one)
    make_private(one, ANN)
    undo(two)
    settle_down(*(pair if marker_first else reversed(pair)))
    assert private_names(one) == ["Ann Lee", "Bob Ray"]
    assert_alike(one, two)


@pytest.mark.parametrize("marker_first", [True, False])
def test_private_wins_when_two_laptops_disagree(pair, marker_first):
    one, two = pair
    make_private(one, ANN)
    make_private(two, ANN), make_private(two, ANN, private=False)
    settle_down(*(pair if marker_first else reversed(pair)))
    assert private_names(one) == private_names(two) == ["Ann Lee"]

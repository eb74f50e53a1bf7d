"""Findings on two laptops."""

import pytest

from crm_desktop.db.tables.findings import commitments
from crm_desktop.host import findings
from crm_desktop.services.core.agent_control import run_agents_on
from crm_desktop.services.crm.findings.promises import dismiss_promise
from crm_desktop.services.features.findings.unread import another_device_is_reading
from crm_desktop.system.encoder_files import installed_encoder
from tests.support.findings import delivery, found, mailbox, promise, read, statuses
from tests.support.records import rows_of
from tests.sync.devices import assert_alike, settle_down


def test_what_one_laptop_has_read_the_other_does_not_read_again(pair):
    one, two = pair
    run_agents_on(one)
    read(one, *mailbox())
    settle_down(one, two)
    assert found(two) == found(one) and all(found(two).values())
    assert read(two).done == 0
    assert another_device_is_reading(two) and not another_device_is_reading(one)


def test_two_laptops_that_read_the_same_mail_converge_and_a_dismissal_holds(pair):
    one, two = pair
    mails = mailbox()
    read(one, *mails)
    read(two, *mails)
    dismiss_promise(two, rows_of(two, commitments)[0].id)
    settle_down(one, two)
    assert statuses(one) == ["dismissed"]
    assert_alike(one, two)


def test_a_promise_read_on_one_laptop_is_delivered_by_mail_read_on_the_other(pair):
    one, two = pair
    read(two, delivery())
    read(one, promise())
    settle_down(one, two)
    read(one), read(two)
    settle_down(one, two)
    assert statuses(one) == statuses(two) == ["done"]
    assert read(one).done == read(two).done == 0


def test_rereading_ends_when_only_one_laptop_has_the_encoder(pair, monkeypatch):
    folder = installed_encoder() or pytest.skip("There is no encoder.")
    one, two = pair

    def batches(store, encoder, *mails):
        monkeypatch.setattr(findings, "installed_encoder", lambda: encoder)
        done = read(store, *mails).done
        settle_down(one, two)
        return done

    batches(one, None, promise())
    dismiss_promise(two, rows_of(two, commitments)[0].id)
    batches(two, None, delivery())
    assert batches(one, folder)
    assert batches(two, None) == batches(one, folder) == 0
    assert statuses(one) == statuses(two) == ["dismissed"]

"""Shortcuts through the real connecting and fetching of an IMAP account."""

import time

from crm_desktop.accounts.fetching import fetch_once
from crm_desktop.accounts.providers import read_url
from crm_desktop.accounts.sign_in import new_sign_in_context, sign_in
from crm_desktop.services.features.accounts.account import account_statuses
from crm_desktop.services.features.accounts.connecting import connect
from tests.support.mail import ME, exported
from tests.support.servers.dovecot import PASSWORD


def add_account(store, url, choices=None, password=PASSWORD, variable=None):
    provider, answers = read_url(url)
    login, _ = sign_in(
        store, provider, {**answers, "password": password}, new_sign_in_context(store)
    )
    return connect(store, provider.key, login, choices, [ME], variable)


def sync(store):
    """Returns the counts of the first account's run."""
    first, *_ = (fetch_once(store, each.account) for each in account_statuses(store))
    return first.counts


def status(store):
    return account_statuses(store)[0]


def subjects(store):
    return sorted(each["subject"] for each in exported(store, "activities"))


def eventually(condition):
    """The patience is less than the time between two polls, so that only IDLE can meet it."""
    deadline = time.monotonic() + 50
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)

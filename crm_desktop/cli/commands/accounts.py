"""Commands for live mail and calendar accounts."""

import getpass
import os
import sys
import threading
from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from crm_desktop import CrmError
from crm_desktop.cli.commands import loading
from crm_desktop.cli.console import on_interrupt, progress_line, say, show
from crm_desktop.cli.opening import open_store
from crm_desktop.domain.values import parse_address
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.accounts.account import (
    Account,
    AccountChoices,
    AccountStatus,
    account_statuses,
    find_account,
    list_accounts,
)
from crm_desktop.services.features.accounts.connecting import (
    connect,
    disconnect,
    require_keyring,
    secret_variable_of,
)
from crm_desktop.services.features.accounts.fetch_lock import AccountBusy
from crm_desktop.system.threads import tune_for_bulk_work

if TYPE_CHECKING:
    from crm_desktop.accounts.fetching import FetchResult
    from crm_desktop.accounts.provider import AccountOptions, SignInField


def run_add(arguments: Namespace) -> None:
    with loading():
        from crm_desktop.accounts.providers import read_url
        from crm_desktop.accounts.sign_in import new_sign_in_context, sign_in
        from crm_desktop.services.crm.mail.own_address_edits import my_addresses

    provider, given = read_url(arguments.url)
    own = [parse_address(text) for text in ",".join(arguments.me).split(",") if text.strip()]
    variable = arguments.password_env
    if not variable:
        require_keyring("Or name a variable that holds it, with --password-env NAME.")
    unanswered = [q for q in provider.questions if q.secret and q.key not in given]
    answers = {**given, **{question.key: _secret(question, variable) for question in unanswered}}
    with open_store(arguments) as store:
        login, offer = sign_in(store, provider, answers, new_sign_in_context(store))
        own = own or list(offer.addresses)
        if not own and not my_addresses(store):
            raise CrmError("Say which address is yours with --me ADDRESS.")
        without = frozenset(_part(offer, name) for name in arguments.without)
        choices = AccountChoices(without, arguments.since) if without or arguments.since else None
        account = connect(store, provider.key, login, choices, own, variable)
    yours = f" Your addresses include {', '.join(own)}." if own else ""
    show(f"Connected {account.name}.{yours} Fetch it with `crm-desktop account sync`.")


def _secret(question: "SignInField", variable: str | None) -> str:
    if variable:
        if not os.environ.get(variable):
            # The name is not repeated, since it may be the password by mistake.
            raise CrmError("The variable named by --password-env is not set.")
        return os.environ[variable]
    if sys.stdin.isatty():
        return getpass.getpass(f"{question.caption}: ")
    return sys.stdin.readline().rstrip("\r\n")


def _part(offer: "AccountOptions", name: str) -> str:
    for part in offer.parts:
        if part.name.lower() == name.lower():
            return part.key
    there = ", ".join(part.name for part in offer.parts) or "none"
    raise CrmError(f"The account has no “{name}” to leave out. It has: {there}.")


def run_list(arguments: Namespace) -> None:
    with open_store(arguments) as store:
        everyone = account_statuses(store)
    for status in everyone:
        show("\n  ".join(_lines(status)))
    if not everyone:
        show("No account is connected.")


def _lines(status: AccountStatus) -> Iterator[str]:
    with loading():
        from crm_desktop.accounts.providers import noun_of

    account, at = status.account, status.succeeded_at
    yield f"{account.name} ({account.short_id})"
    yield f"Last success: {at.astimezone():%Y-%m-%d %H:%M}" if at else "Not yet fetched in full"
    yield status.counts.summary(noun_of(account.provider))
    if status.remaining:
        yield f"{status.remaining:,} to go"
    yield f"Variable for its secret: {secret_variable_of(account)}"
    if status.trouble:
        yield status.trouble


def run_remove(arguments: Namespace) -> None:
    with open_store(arguments) as store:
        account = find_account(store, arguments.name)
        show(disconnect(store, account, remove_what_came=arguments.with_data))


def run_sync(arguments: Namespace) -> int:
    tune_for_bulk_work()
    stop = threading.Event()
    with open_store(arguments) as store, on_interrupt(stop.set):
        accounts = list_accounts(store)
        if not accounts:
            show("No account is connected. Add one with `crm-desktop account add URL`.")
        succeeded = [_sync(store, account, stop) for account in accounts if not stop.is_set()]
    if stop.is_set():
        raise CrmError("Stopped part-way. Run the same command to go on.")
    return 0 if all(succeeded) else 1


def _sync(store: Store, account: Account, stop: threading.Event) -> bool:
    """One account's failure does not hold up the others."""
    with loading():
        from crm_desktop.accounts.providers import noun_of

    try:
        counts = _fetch_when_unlocked(store, account, stop).counts
    except CrmError as error:
        say(f"crm-desktop: {account.name}: {error}")
        return False
    news = counts.summary(noun_of(account.provider)) if counts.total else "Nothing new"
    show(f"{account.name}: {news}.")
    return True


def _fetch_when_unlocked(store: Store, account: Account, stop: threading.Event) -> "FetchResult":
    with loading():
        from crm_desktop.accounts.fetching import fetch_once

    with progress_line() as progress:

        def goes_on(so_far: "FetchResult") -> bool:
            progress(f"{account.name}: {so_far.counts.total:,} done, {so_far.remaining:,} to go")
            return not stop.is_set()

        while True:
            try:
                return fetch_once(store, account, goes_on)
            except AccountBusy as busy:
                progress(f"{busy} Waiting for it…")
                if stop.wait(0.5):
                    raise

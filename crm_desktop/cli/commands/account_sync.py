import threading
from argparse import Namespace

from crm_desktop import CrmError
from crm_desktop.accounts.fetching import Fetched, fetch_once
from crm_desktop.accounts.providers import noun_of
from crm_desktop.cli.console import on_interrupt, progress_line, say, show
from crm_desktop.cli.opening import open_store
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.accounts.account import Account, list_accounts
from crm_desktop.services.features.accounts.fetch_lock import Busy
from crm_desktop.system.threads import tune_for_bulk_work


def run(arguments: Namespace) -> int:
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
    try:
        counts = _fetch_in_turn(store, account, stop).counts
    except CrmError as error:
        say(f"crm-desktop: {account.name}: {error}")
        return False
    news = counts.summary(noun_of(account.provider)) if counts.total else "Nothing new"
    show(f"{account.name}: {news}.")
    return True


def _fetch_in_turn(store: Store, account: Account, stop: threading.Event) -> Fetched:
    with progress_line() as progress:

        def goes_on(so_far: Fetched) -> bool:
            progress(f"{account.name}: {so_far.counts.total:,} done, {so_far.remaining:,} to go")
            return not stop.is_set()

        while True:
            try:
                return fetch_once(store, account, goes_on)
            except Busy as busy:
                progress(f"{busy} Waiting for it…")
                if stop.wait(0.5):
                    raise

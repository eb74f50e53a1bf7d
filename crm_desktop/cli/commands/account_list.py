from argparse import Namespace
from collections.abc import Iterator

from crm_desktop.accounts.providers import noun_of
from crm_desktop.cli.console import show
from crm_desktop.cli.opening import open_store
from crm_desktop.services.features.accounts.account import Status, statuses
from crm_desktop.services.features.accounts.connecting import variable_of


def run(arguments: Namespace) -> None:
    with open_store(arguments) as store:
        everyone = statuses(store)
    for status in everyone:
        show("\n  ".join(_lines(status)))
    if not everyone:
        show("No account is connected.")


def _lines(status: Status) -> Iterator[str]:
    account, at = status.account, status.succeeded_at
    yield f"{account.name} ({account.short_id})"
    yield f"Last success: {at.astimezone():%Y-%m-%d %H:%M}" if at else "Not yet fetched in full"
    yield status.counts.summary(noun_of(account.provider))
    if status.remaining:
        yield f"{status.remaining:,} to go"
    yield f"Variable for its secret: {variable_of(account)}"
    if status.trouble:
        yield status.trouble

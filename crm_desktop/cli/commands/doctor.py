"""Checks the set-up. Only what stops the CRM from working is a failure; the rest is a note."""

import platform
from argparse import Namespace

from crm_desktop import CrmError, __version__
from crm_desktop.cli.console import show
from crm_desktop.cli.opening import open_store
from crm_desktop.domain.text import counted
from crm_desktop.host.child import Child, built_in_workspace
from crm_desktop.services.core.database_health import read_database_counts
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.mail.import_checkpoints import unfinished_imports
from crm_desktop.services.crm.mail.own_address_edits import my_addresses
from crm_desktop.services.features.research.overview import queue_overview
from crm_desktop.system.qt_libraries import missing_libraries_advice


def run(arguments: Namespace) -> None:
    _line("App", f"{__version__} on Python {platform.python_version()}, {platform.system()}")
    _line("Data folder", str(arguments.data_dir))
    advice = missing_libraries_advice()
    _line("Window", advice or "Qt's system libraries are present", fine=not advice)
    with open_store(arguments) as store:
        _check_database(store)
        _check_agent(store)


def _check_database(store: Store) -> None:
    found = read_database_counts(store)
    where = "the given server" if store.location.database_url else "embedded"
    _line("Database", f"PostgreSQL {found.server_version}, {where}")
    companies = counted(found.companies, "company", "companies")
    _line(
        "Records",
        f"{counted(found.contacts, 'contact')}, {companies}, {counted(found.messages, 'message')}",
    )
    _line("Your addresses", ", ".join(sorted(my_addresses(store))) or "none yet")
    if unfinished := unfinished_imports(store):
        _line(
            "Imports", f"{len(unfinished)} unfinished; import the same files to go on", fine=False
        )


def _check_agent(store: Store) -> None:
    try:
        child = Child.start(built_in_workspace(store))
    except CrmError as error:
        raise CrmError(f"The agent cannot start: {error}") from error
    child.stop()
    _line("Sandbox", child.confinement.detail, fine=child.confinement.proved)
    queue = queue_overview(store)
    if queue.paused:
        _line("Agent", "paused; resume it in the window, or with `agent run --resume`", fine=False)
    failed = queue.failed.count
    _line("Queue", f"{queue.due.count:,} due, {failed:,} failed", fine=not failed)


def _line(subject: str, result: str, *, fine: bool = True) -> None:
    show(f"{'ok' if fine else 'note':5} {subject + ':':16}{result}")

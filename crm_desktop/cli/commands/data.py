"""Commands that export, back up and restore."""

import io
import sys
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import TextIO

from crm_desktop import CrmError
from crm_desktop.cli.commands import loading
from crm_desktop.cli.console import reporting, say, show
from crm_desktop.cli.opening import open_store
from crm_desktop.system.threads import tune_for_bulk_work


def run_export(arguments: Namespace) -> None:
    with loading():
        from crm_desktop.exporters.formats import (
            ExportRequest,
            export_to_file,
            format_of,
            write_export,
        )

    if arguments.what == "everything":
        _everything(arguments)
        return
    path = arguments.output
    request = ExportRequest(arguments.what, arguments.format or format_of(path) or "json")
    with open_store(arguments) as store:
        if path:
            with reporting() as report:
                said = export_to_file(store, report, request=request, path=path)
            say(said)
        else:
            tune_for_bulk_work()
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(newline="")
            _to_stdout(partial(write_export, store, request))


def _to_stdout(write: Callable[[TextIO], object]) -> None:
    try:
        write(sys.stdout)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CrmError(f"Cannot write the export: {error.strerror}.") from error


def _everything(arguments: Namespace) -> None:
    from crm_desktop.exporters.everything import export_everything

    if arguments.format or not arguments.output:
        raise CrmError("Everything goes into one zip. Name it with -o FILE, without --format.")
    with open_store(arguments) as store, reporting() as report:
        said = export_everything(store, report, path=arguments.output)
    say(said)


def run_backup(arguments: Namespace) -> None:
    with loading():
        from crm_desktop.services.features.backups.create import back_up

    with open_store(arguments) as store, reporting() as report:
        said = back_up(store, report, path=arguments.file)
    show(said)


def run_restore(arguments: Namespace) -> None:
    with loading():
        from crm_desktop.services.features.backups.restore import date_of_backup, restore

    date_of_backup(arguments.file)  # The wrong file is refused before a server is started for it.
    with open_store(arguments) as store, reporting() as report:
        said = restore(store, report, path=arguments.file)
    show(said)

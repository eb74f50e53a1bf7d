import io
import sys
from argparse import Namespace

from crm_desktop import CrmError
from crm_desktop.cli.console import reporting, say
from crm_desktop.cli.opening import open_store
from crm_desktop.exporters.formats import Request, export_to_file, format_of, write_export
from crm_desktop.services.core.store import Store
from crm_desktop.system.threads import tune_for_bulk_work


def run(arguments: Namespace) -> None:
    if arguments.what == "everything":
        _everything(arguments)
        return
    path = arguments.output
    request = Request(arguments.what, arguments.format or format_of(path) or "json")
    with open_store(arguments) as store:
        if path:
            with reporting() as report:
                said = export_to_file(store, report, request=request, path=path)
            say(said)
        else:
            tune_for_bulk_work()
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(newline="")
            _to_stdout(store, request)


def _to_stdout(store: Store, request: Request) -> None:
    try:
        write_export(store, request, sys.stdout)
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

"""The entry point: runs one command, and turns its failure into one plain message."""

import gc
import importlib
import logging
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from types import ModuleType

from crm_desktop import CrmError
from crm_desktop.cli.arguments import parse_arguments
from crm_desktop.cli.console import prepare_stdout, say
from crm_desktop.system.logs import LOG_FOLDER, start_logging

# These open the CRM at once, and are done with it in a moment.
_QUICK = frozenset({"search", "set_field", "merge", "undo"})

log = logging.getLogger(__name__)

_INTERRUPTED = 130


def load_command(name: str) -> ModuleType:
    """Loading makes no garbage, so the collector looks at none of it: not now, nor at the exit."""
    gc.disable()
    try:
        return importlib.import_module(f"crm_desktop.cli.commands.{name}")
    finally:
        gc.freeze()
        gc.enable()


def server_starting(arguments: Namespace) -> AbstractContextManager[None]:
    """Has Postgres start while a quick command loads. A first run is left to explain itself."""
    if arguments.module not in _QUICK or arguments.database_url:
        return nullcontext()
    from crm_desktop.db.embedded.cluster import Cluster
    from crm_desktop.db.embedded.early_start import head_start

    return head_start(arguments.data_dir) if Cluster(arguments.data_dir).exists() else nullcontext()


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse_arguments(argv)
    prepare_stdout()
    try:
        # The window says for itself what is wrong with the folder, where a person can see it.
        with suppress(CrmError) if arguments.module == "window" else nullcontext():
            start_logging(arguments.data_dir)
        with server_starting(arguments):
            status: int | None = load_command(arguments.module).run(arguments)
            sys.stdout.flush()
    except CrmError as error:
        say(f"crm-desktop: {error}")
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as error:
        log.exception("A command failed")
        logs = arguments.data_dir / LOG_FOLDER
        say(f"crm-desktop: Something went wrong ({type(error).__name__}). The log is in {logs}.")
        return 1
    return status or 0

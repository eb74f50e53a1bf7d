"""The entry point: declares the commands, runs one, and turns a failure into a plain message."""

import importlib
import logging
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress

from crm_desktop import CrmError
from crm_desktop.cli.arguments import WINDOW, parse_arguments
from crm_desktop.cli.commands import loading
from crm_desktop.cli.console import prepare_stdout, say
from crm_desktop.system.logs import LOG_FOLDER, start_logging

log = logging.getLogger(__name__)

_INTERRUPTED = 130


def load_command(handler: str) -> Callable[[Namespace], int | None]:
    module, function = handler.split(".")
    with loading():
        subject = importlib.import_module(f"crm_desktop.cli.commands.{module}")
    run: Callable[[Namespace], int | None] = getattr(subject, function)
    return run


def server_starting(arguments: Namespace) -> AbstractContextManager[None]:
    """Starts Postgres while a quick command loads, except on a first run, which shows progress."""
    if not arguments.is_quick or arguments.database_url:
        return nullcontext()
    from crm_desktop.db.embedded.cluster import Cluster
    from crm_desktop.db.embedded.early_start import head_start

    return head_start(arguments.data_dir) if Cluster(arguments.data_dir).exists() else nullcontext()


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse_arguments(argv)
    prepare_stdout()
    try:
        # The window says for itself what is wrong with the folder, where a person can see it.
        with suppress(CrmError) if arguments.handler == WINDOW else nullcontext():
            start_logging(arguments.data_dir)
        with server_starting(arguments):
            status = load_command(arguments.handler)(arguments)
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

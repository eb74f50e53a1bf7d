"""Opens the window: the `open` command, which is also the default."""

import gc
import os
import sys
from argparse import Namespace
from contextlib import nullcontext

from crm_desktop import CrmError
from crm_desktop.db.embedded.server import start_server_early
from crm_desktop.system.qt_libraries import missing_libraries_advice

_SCREEN_VARIABLES = "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"


def run(arguments: Namespace) -> int:
    if sys.platform == "linux" and not any(map(os.environ.get, _SCREEN_VARIABLES)):
        raise CrmError("There is no screen to open the window on. For commands, see --help.")
    gc.disable()  # Loading makes no garbage, and after it the window collects at its own times.
    with nullcontext() if arguments.database_url else start_server_early(arguments.data_dir):
        return _run_window(arguments)


def _run_window(arguments: Namespace) -> int:
    if advice := missing_libraries_advice():
        raise CrmError(advice)
    from crm_desktop.ui.shell.app import run_app

    return run_app(
        arguments.own_dir,
        arguments.database_url,
        arguments.demo_dir,
        demo=arguments.demo,
        hidden=arguments.hidden,
        files=[path.absolute() for path in arguments.files],
    )

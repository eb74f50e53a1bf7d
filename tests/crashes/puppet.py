"""The product in a process of its own. Each is forked with the imports done, to save a second."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

import psutil

from crm_desktop.cli.main import main
from tests.crashes.tap import Tap

PATIENCE_SECONDS = 180

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(
    [__name__, "alembic.command", "crm_desktop.host.background.scheduler", "tests.crashes.window"]
    + [f"crm_desktop.cli.commands.{name}" for name in ("import_files", "sync", "data")]
    + ["crm_desktop.host.background.scheduler", "crm_desktop.services.features.backups.restore"]
)


class Puppet:
    def __init__(self, folder, arguments, *, script=None, moment=0):
        """Runs a command, or with `script` the window. Its output lands in `notes`."""
        self.notes = Path(tempfile.mkdtemp(dir=folder, prefix="notes-"))
        for name in ("out", "err"):
            (self.notes / name).touch()
        arguments = ["--data-dir", str(folder / "home" / "data"), *map(str, arguments)]
        self._fork = _forks.Process(target=_run, args=(self.notes, arguments, script, moment))
        self._fork.start()
        self.process = psutil.Process(self._fork.pid)

    @property
    def said(self):
        return (self.notes / "out").read_text()

    @property
    def complained(self):
        return (self.notes / "err").read_text()

    def is_running(self):
        return self._fork.is_alive()

    def wait(self):
        self._fork.join(PATIENCE_SECONDS)
        assert not self.is_running(), f"It hangs: {self.said}{self.complained}"
        return self._fork.exitcode

    def succeed(self):
        assert self.wait() == 0, self.complained


def _run(notes, arguments, script, moment):
    os.chdir(folder := notes.parent)
    os.environ.update(
        TMPDIR=str(folder / "tmp"),
        QT_QPA_PLATFORM="offscreen",
        PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring",
        PYTHONPATH=str(Path(__file__).parents[2]),
    )
    tempfile.tempdir = None
    for name, fd in (("out", 1), ("err", 2)):
        os.dup2(os.open(notes / name, os.O_WRONLY | os.O_APPEND), fd)
    if script:
        from tests.crashes.window import take_over

        take_over(script, notes, moment)
        sys.exit(main(arguments))
    tap = Tap(notes, moment)
    if not (folder / "home" / "data" / "postgres").exists():
        tap.count_waiting_for_initdb()
    status = main(arguments)
    tap.save()
    sys.exit(status)

"""The real program on an X server of its own, with a window manager and a tray."""

import os
import shutil
import subprocess
import time
from contextlib import ExitStack

import psutil
import pytest

from crm_desktop.system.helper_programs import app_command
from crm_desktop.system.paths import cache_dir

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ("Xvfb", "openbox", "trayer", "xdotool"))),
    reason="it needs Xvfb, openbox, trayer and xdotool",
)


class Desktop:
    def __init__(self, running, home):
        self._running = running
        self.variables = os.environ | {"QT_QPA_PLATFORM": "xcb", "HOME": str(home)}
        self.variables |= {"XDG_CACHE_HOME": str(cache_dir().parent)}
        self.variables |= {"DBUS_SESSION_BUS_ADDRESS": "disabled:"}
        screen = self.start("Xvfb", "-displayfd", "1", "-noreset", stdout=subprocess.PIPE)
        self.variables["DISPLAY"] = f":{screen.stdout.readline().decode().strip()}"
        self.start("openbox")
        until(lambda: self.do("get_num_desktops"))
        self.start("trayer")
        until(lambda: self.do("search", "--onlyvisible", "--class", "trayer"))

    def start(self, *command, **options):
        process = subprocess.Popen(command, env=self.variables, **options)
        self._running.enter_context(process)
        self._running.callback(process.terminate)
        return process

    def do(self, *arguments):
        done = subprocess.run(["xdotool", *arguments], env=self.variables, capture_output=True)
        return done.stdout.decode().strip()

    def shows_the_app(self):
        return self.do("getwindowfocus", "getwindowname") == "CRM Desktop"


def until(condition):
    for _ in range(1200):
        if found := condition():
            return found
        time.sleep(0.05)
    pytest.fail("it never happened")


def test_it_goes_on_in_the_tray_and_quitting_leaves_no_process(tmp_path):
    command = app_command("--data-dir", tmp_path / "crm")
    with ExitStack() as running:
        desktop = Desktop(running, tmp_path)
        app = desktop.start(*command, "--hidden")
        family = psutil.Process(app.pid).children
        until(lambda: desktop.do("search", "--onlyvisible", "--pid", str(app.pid)))  # its icon
        assert not desktop.shows_the_app()

        for keys in "alt+F4", "ctrl+q":
            assert desktop.start(*command).wait() == 0
            until(desktop.shows_the_app)
            started = family(recursive=True)
            desktop.do("key", keys)
            until(lambda: not desktop.shows_the_app())

        assert app.wait(60) == 0
        assert len(started) > 2  # the keeper, and Postgres's own
        assert not [each for each in started if each.is_running()]

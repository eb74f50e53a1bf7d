import os
import subprocess
import sys

import pytest

from tests.support.mail import ANN, ME, import_mail, mail
from tests.support.records import options_for

pty = pytest.importorskip("pty")


@pytest.mark.parametrize("form", ["csv", "json"])
def test_a_senders_escape_sequences_reach_a_pipe_but_no_terminal(store, form):
    import_mail(store, [mail(ME, ANN, "one\x1b]0;title\x07 two\x9b2J three")])
    command = [sys.executable, "-m", "crm_desktop", *options_for(store)]
    command += ["export", "activities", "--format", form]
    screen, terminal = pty.openpty()
    subprocess.run(command, stdout=terminal, check=True)
    os.close(terminal)
    shown = os.read(screen, 1 << 16).decode()
    os.close(screen)
    assert "three" in shown
    assert not set(shown) & set("\x1b\x07\x9b")
    assert "\x9b" in subprocess.check_output(command).decode()

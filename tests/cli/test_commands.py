"""The commands, as processes with no screen."""

import json
import re
import subprocess
import sys

import pytest

from crm_desktop.services.core.database_health import read_database_counts
from crm_desktop.services.crm.mail.import_checkpoints import unfinished_imports
from tests.host.scripted import eventually
from tests.support.mail import ANN, ME, exchange, import_mail, mail, write_mbox
from tests.support.records import options_for

PROGRAM = sys.executable, "-m", "crm_desktop"


def command(*arguments):
    return subprocess.run(
        [*PROGRAM, *arguments], input="", capture_output=True, text=True, check=False
    )


def output(*arguments):
    done = command(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def there(store):
    return options_for(store)


def test_from_a_mailbox_to_an_export_in_an_awkward_folder(tmp_path):
    there = "--data-dir", tmp_path / "Mes données d'été 100%" / ("long " * 20).strip()
    imported = command(*there, "import", write_mbox(tmp_path, exchange()), "--me", ME)
    assert imported.stdout.startswith("2 messages: 2 added")
    assert "Preparing" in imported.stderr
    assert output(*there, "agent", "run", "--until-idle").startswith("1 task done, 0 failed")
    (ann,) = json.loads(output(*there, "export", "contacts"))
    assert ann["title"] == "VP of Sales"


def test_set_search_undo_and_doctor(store, there, tmp_path):
    import_mail(store, exchange())
    output(*there, "set", "contact", "ANN@acme.example", "title", "Président")
    assert [hit["name"] for hit in json.loads(output(*there, "search", "president", "--json"))] == [
        "Ann Lee"
    ]
    assert output(*there, "undo") == "Undone: Edit title of Ann Lee\n"
    assert output(*there, "export", "contacts", "-o", tmp_path / "out.json") == ""
    assert json.loads((tmp_path / "out.json").read_text())[0]["title"] is None
    assert "1 contact, 1 company, 2 messages" in output(*there, "doctor")


def test_search_gives_days_on_the_users_calendar(store, there, monkeypatch):
    import_mail(store, [mail(ME, ANN, subject="Pricing", Date="Mon, 3 Mar 2025 02:00:00 +0000")])
    monkeypatch.setenv("TZ", "PST8")
    assert "2025-03-02" in output(*there, "search", "pricing")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["undo"], "nothing to undo"),
        (["import", "absent.mbox"], "absent.mbox"),
        (["set", "contact", "no@one.example", "title", "CEO"], "No contact has"),
        (["set", "contact", "no@one.example", "shoe", "9"], "no field"),
        (["export", "contacts", "-o", "absent/out.json"], "absent"),
        (["--database-url", "user:secret@nowhere", "doctor"], "looks like"),
    ],
)
def test_a_failure_is_one_plain_line(there, arguments, message):
    failed = command(*there, *arguments)
    (line,) = failed.stderr.splitlines()
    assert (failed.returncode, message in line, "secret" in line) == (1, True, False)


def test_a_killed_import_resumes(store, there, tmp_path):
    template = bytes(mail(ME, ANN, Message_ID="<N@x>"))
    mailbox = write_mbox(tmp_path, [template.replace(b"<N@", b"<%d@" % n) for n in range(20_000)])
    arguments = *there, "import", mailbox, "--me", ME
    with subprocess.Popen([*PROGRAM, *arguments]) as importing:
        eventually(lambda: read_database_counts(store).messages)
        importing.kill()
    assert unfinished_imports(store)
    assert output(*arguments).startswith("20,000 messages: 20,000 added, 0 known")
    assert read_database_counts(store).messages == 20_000


def test_accuracy_on_the_public_signatures(there, shared):
    folder = shared / "signatures"
    output(*there, "import", *folder.glob("*.mbox"))
    output(*there, "agent", "run", "--until-idle")
    scored = subprocess.check_output(
        [sys.executable, folder / "score", *folder.glob("*.labels.jsonl")],
        input=output(*there, "export", "contacts"),
        text=True,
    )
    figures = map(float, re.findall(r"([\d.]+)%", scored.splitlines()[-1]))
    assert all(got >= floor for got, floor in zip(figures, (98, 85, 75, 90), strict=True)), scored

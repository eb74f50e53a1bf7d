import subprocess
import sys
import threading
from contextlib import contextmanager

from crm_desktop.accounts.provider import AccountFetcher
from crm_desktop.cli.main import main
from crm_desktop.host.background.accounts import AccountFetchJob
from crm_desktop.services.features.accounts.account import FetchCounts
from crm_desktop.services.features.today.rows import TodayTopic
from crm_desktop.services.features.today.sections import read_today
from tests.support.mail import ANN, ME, mail
from tests.support.records import options_for
from tests.support.servers.dovecot import PASSWORD
from tests.support.servers.imap_accounts import add_account, eventually, status, subjects, sync

pytest_plugins = ["tests.support.servers.imap_fixtures"]


@contextmanager
def keeping(store):
    keeper = AccountFetchJob(store)
    thread = threading.Thread(target=keeper.run_forever)
    with store.listening(keeper.notice):
        thread.start()
        try:
            yield
        finally:
            keeper.stop()
            thread.join()


def test_mail_arrives_by_itself_and_after_the_network_returns(store, mailbox, relay):
    def to_answer():
        return read_today(store, 5)[TodayTopic.TO_ANSWER].total

    mailbox.add("INBOX", mail(ME, ANN, subject="history"))
    with keeping(store):
        add_account(store, mailbox.url_at(relay.port))
        eventually(lambda: relay.answered.count(b"+ idling") >= 2)
        assert subjects(store) == ["history"]
        mailbox.add("INBOX", asked := mail(ANN, ME, "Can you send a quote?", days_ago=3))
        eventually(lambda: to_answer() == 1)
        mailbox.add("Sent", mail(ME, ANN, days_ago=0, References=asked["Message-ID"]))
        eventually(lambda: to_answer() == 0)

        relay.cut()
        eventually(lambda: status(store).trouble)
        mailbox.add("INBOX", mail(ANN, ME, subject="meanwhile"))
        relay.is_down = False
        eventually(lambda: "meanwhile" in subjects(store) and not status(store).trouble)


def test_a_server_without_idle_is_polled(store, mailbox, relay, monkeypatch):
    monkeypatch.setattr(AccountFetcher, "poll_seconds", 0.2)
    relay.on_answer = lambda data: data.replace(b" IDLE", b"")
    add_account(store, mailbox.url_at(relay.port))
    sync(store)
    with keeping(store):
        for subject in ("first", "second"):
            mailbox.add("Made later", mail(ANN, ME, subject=subject))
            eventually(lambda subject=subject: subject in subjects(store))
    assert b"IDLE" not in relay.asked


def test_commands_need_no_keyring_and_outlive_a_kill(
    store, mailbox, relay, monkeypatch, capsys, secrets
):
    where = [*options_for(store), "account"]
    program = [sys.executable, "-m", "crm_desktop", *where]
    url = mailbox.url_at(relay.port)
    mailbox.add("INBOX", *(mail(ANN, ME, f"Body {n}.", days_ago=n) for n in range(1, 121)))
    refused = subprocess.run([*program, "add", url], capture_output=True, text=True, input="")
    assert refused.returncode == 1
    assert "never written to a file" in refused.stderr

    monkeypatch.setenv("MAIL_PASSWORD", PASSWORD)
    assert main([*where, "add", url, "--me", ME, "--password-env", "MAIL_PASSWORD"]) == 0
    with subprocess.Popen([*program, "sync"]) as fetching:
        relay.on_answer = lambda data: (fetching.kill(), data)[1] if b"Body 90." in data else data
    assert (fetching.returncode, len(subjects(store))) == (-9, 50)
    assert main([*where, "sync"]) == main([*where, "list"]) == 0
    assert status(store).counts == FetchCounts(added=120)
    assert "120 messages: 120 added, 0 known" in capsys.readouterr().out
    assert not secrets

    monkeypatch.delenv("MAIL_PASSWORD")
    assert main([*where, "sync"]) == 1
    assert "reads it from MAIL_PASSWORD" in capsys.readouterr().err
    assert main([*where, "remove", mailbox.user, "--with-data"]) == 0
    assert subjects(store) == []

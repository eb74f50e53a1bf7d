"""A keyring that is locked: it refuses at once, or waits for a person who is away."""

import threading

import keyring
import pytest
from psycopg.conninfo import make_conninfo

from crm_desktop.cli.main import main
from crm_desktop.domain.service_errors import TemporaryError
from crm_desktop.host.sources.lookups import try_source
from crm_desktop.services.core.hub_link import HubLink
from crm_desktop.services.features.accounts.connecting import disconnect, secret_of
from crm_desktop.services.features.sources.settings import (
    SOURCES,
    set_key,
    set_source_on,
    source_state,
)
from crm_desktop.sync.linking import linked_conninfo
from crm_desktop.system import secrets as keyring_calls
from crm_desktop.system.secrets import KeyringLocked, read_secret, renew_secret
from tests.support.mail import ANN, ME, contact, exchange, import_mail, mail
from tests.support.servers.dovecot import PASSWORD
from tests.support.servers.imap_accounts import add_account, status, subjects
from tests.ui.conftest import open_window  # noqa: F401

pytest_plugins = ["tests.support.servers.imap_fixtures"]


class Lock:
    def __init__(self, monkeypatch):
        self.is_open, self.prompts = threading.Event(), False
        self.is_open.set()
        backend = keyring.get_keyring()
        for name in ("get_password", "set_password", "delete_password"):
            monkeypatch.setattr(backend, name, self._guarding(getattr(backend, name)))

    def _guarding(self, call):
        def guarded(*arguments):
            if not self.is_open.wait(None if self.prompts else 0):
                raise keyring.errors.KeyringLocked
            return call(*arguments)

        return guarded


@pytest.fixture
def lock(secrets, monkeypatch):
    lock = Lock(monkeypatch)
    yield lock
    lock.is_open.set()


def test_nothing_is_called_without_its_secret_and_none_is_dropped(
    store, mailbox, lock, secrets, capsys
):
    def command(*words):
        place = "--data-dir", str(store.location.data_dir), "--database-url", url
        return main([*place, *words]), "".join(capsys.readouterr())

    url, source = store.location.database_url, next(s for s in SOURCES if s.key == "perplexity")
    mailbox.add("INBOX", mail(ME, ANN, subject="First"))
    account = add_account(store, mailbox.url_at(mailbox.server.port))
    set_source_on(store, source, True)
    set_key(store, source, "the-key")
    kept = dict(secrets)

    lock.is_open.clear()
    for words in (("account", "sync"), ("account", "remove", account.name)):
        ending, said = command(*words)
        assert (ending, "Your keyring is locked" in said) == (1, True)
    assert "keyring is locked" in source_state(store, source).health.trouble
    with pytest.raises(TemporaryError, match="keyring is locked"):
        try_source(store, source)
    for key in ("another-key", ""):
        with pytest.raises(KeyringLocked):
            set_key(store, source, key)
    assert linked_conninfo(HubLink(url, "one that needs no password", "", "", 0))
    with pytest.raises(KeyringLocked):
        linked_conninfo(HubLink(make_conninfo(url, user="stranger"), "one that does", "", "", 0))
    renew_secret(source.secret_name, "a-fresh-token")
    assert (read_secret(source.secret_name), secrets) == ("a-fresh-token", kept)

    lock.is_open.set()
    assert read_secret(source.secret_name) == secrets[source.secret_name] == "a-fresh-token"
    assert command("account", "sync")[0] == 0
    assert (subjects(store), status(store).trouble, secret_of(account)) == (
        ["First"],
        None,
        PASSWORD,
    )
    files = [path for path in store.location.data_dir.rglob("*") if path.is_file()]
    assert not any(PASSWORD in (text := f.read_text()) or "token" in text for f in files)
    disconnect(store, account)
    assert PASSWORD not in secrets.values()


def test_the_window_goes_on_while_the_keyring_waits_for_a_person(
    store,
    mailbox,
    lock,
    open_window,  # noqa: F811
    monkeypatch,
):
    import_mail(store, exchange())
    mailbox.add("INBOX", mail(ME, ANN, subject="Meanwhile"))
    add_account(store, mailbox.url_at(mailbox.server.port))
    monkeypatch.setattr(keyring_calls, "BACKGROUND_SECONDS", 0.2)
    lock.prompts = True
    lock.is_open.clear()
    app = open_window()
    session, said = app.space.session, []
    session.toast_wanted.connect(said.append)
    session.page_wanted.emit("settings", "accounts")
    app.sees("Your keyring is locked")
    session.write(lambda store: set_key(store, SOURCES[-1], "a-key"))
    app.space.show_page("contacts")
    app.open_row("Ann Lee")
    app.fill(app.line("title").edit, "Chair")
    app.press("Return")
    app.until(lambda: contact(store)["title"] == "Chair")
    app.until(lambda: any("keyring is locked" in each for each in said))

    lock.is_open.set()
    app.until(lambda: "Meanwhile" in subjects(store))

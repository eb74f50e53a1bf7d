import random
import re
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from crm_desktop import CrmError
from crm_desktop.accounts.fetching import fetch_once
from crm_desktop.accounts.imap.backlog import FolderCursor
from crm_desktop.accounts.imap.fetcher import MailboxLayout
from crm_desktop.accounts.provider import AccountFetcher, FetchIncomplete
from crm_desktop.accounts.providers import read_url
from crm_desktop.connectors.imap.server import ImapServer
from crm_desktop.connectors.imap.session import FolderStatus, ImapFolder, ImapSession
from crm_desktop.domain.service_errors import NeedsUserAction, Unreachable
from crm_desktop.services.core.store import Location
from crm_desktop.services.crm.privacy.conditions import AddressRuleKind
from crm_desktop.services.crm.purge.address_rules import add_rules, list_rules, remove_rules
from crm_desktop.services.features.accounts.account import AccountChoices, FetchCounts
from crm_desktop.services.features.accounts.connecting import disconnect, set_account_choices
from crm_desktop.services.features.accounts.fetch_lock import (
    AccountBusy,
    FetchSuperseded,
    lock_account,
)
from crm_desktop.services.features.undo import undo, undo_state
from crm_desktop.services.opening import open_store
from tests.support.mail import (
    ANN,
    ME,
    SIGNED,
    edit,
    exchange,
    exported,
    import_mail,
    mail,
    research,
    snapshot,
)
from tests.support.servers.dovecot import PASSWORD
from tests.support.servers.imap_accounts import add_account, status, subjects, sync

pytest_plugins = ["tests.support.servers.imap_fixtures"]

BOB = "Bob Ray <bob@bolt.example>"


def stored(store, columns):
    with store.transaction() as connection:
        return connection.exec_driver_sql(f"SELECT {columns} FROM messages ORDER BY id").all()


def test_a_mailbox_gives_what_its_export_would_and_is_left_untouched(
    store, mailbox, relay, new_database, tmp_path
):
    sent, reply = exchange()
    deck = mail(ANN, ME, "Die Folien für morgen.", subject="Deck")
    deck.add_alternative("<p>Die Folien für morgen.</p>", subtype="html")
    deck.add_attachment(bytes(2_000_000), "application", "pdf", filename="Präsentation.pdf")
    deck.add_attachment("line\n" * 100_000, filename="log.txt")
    long, nameless = mail(ANN, ME, "word\n" * 20_000), mail(BOB, ME, Message_ID=None)
    known = mail(ANN, ME, "ALREADY HERE")
    wanted = [sent, reply, deck, long, nameless, known]
    mailbox.add("Sent", sent)
    mailbox.add("INBOX", reply, deck, long, nameless, known)
    mailbox.add("INBOX", mail("news@paper.example", ME, "BULK BODY", List_Id="<news>"))
    mailbox.add("INBOX", mail("doc@clinic.example", ME, "PRIVATE BODY"))
    mailbox.add("INBOX", mail(ME, BOB, "DRAFT BODY"), flags=["\\Draft"])
    mailbox.add("Kunden/Zürich", reply)
    for folder in ("Unwanted", "Trash", "Trash/Old", "Entwürfe"):
        mailbox.add(folder, mail(BOB, ME, subject="THROWN AWAY"))
    import_mail(store, [known])
    add_rules(store, AddressRuleKind.KEEP_OUT, ["clinic.example"])
    before = undo_state(store)
    add_account(store, mailbox.url_at(relay.port))

    skipped = {"bulk mail": 1, "kept out": 1, "draft": 1}
    assert sync(store) == status(store).counts == FetchCounts(added=5, known=2, skipped=skipped)
    assert sync(store) == FetchCounts()
    assert undo_state(store) == before
    assert not re.search(rb"ALREADY HERE|(BULK|PRIVATE|DRAFT) BODY|THROWN AWAY", relay.answered)
    assert len(relay.answered) < 200_000
    assert not re.search(rb" (SELECT|STORE|CLOSE|EXPUNGE)\b|BODY\[", relay.asked)
    assert b"\\Seen" not in mailbox.flags("INBOX")
    with open_store(Location(tmp_path / "other", new_database())) as other:
        import_mail(other, wanted)
        columns = "id, thread_id, sent_at, body, attachments, recipients"
        assert stored(store, columns) == stored(other, columns)
        assert snapshot(store) == snapshot(other)


def test_newest_comes_first_and_a_cut_loses_nothing(store, mailbox, relay, monkeypatch):
    monkeypatch.setattr("crm_desktop.accounts.imap.backlog._LARGE", 20)
    ages = list(range(1, 161))
    random.Random(1).shuffle(ages)
    for folder, some in (("INBOX", ages[:80]), ("Archive", ages[80:])):
        mailbox.add(
            folder, *(mail(ANN, ME, f"Body {n}.", subject=f"{n:03}", days_ago=n) for n in some)
        )
    account = add_account(store, mailbox.url_at(relay.port))
    relay.on_answer = lambda data: (relay.cut(), data)[1] if b"Body 55." in data else data

    with pytest.raises(Unreachable):
        fetch_once(store, account)
    assert subjects(store) == [f"{n:03}" for n in range(1, 51)]
    assert "Check your network" in status(store).trouble

    relay.on_answer, relay.is_down = bytes, False
    assert sync(store) == FetchCounts(added=110)
    assert (status(store).trouble, status(store).counts) == (None, FetchCounts(added=160))
    mailbox.renumber("INBOX")
    assert sync(store) == FetchCounts(known=80)
    assert len(subjects(store)) == status(store).counts.total == 160


def test_a_message_that_fails_holds_up_no_other_and_is_retried(store, mailbox):
    mailbox.add("INBOX", *(mail(ANN, ME, f"Body {n}.", subject=str(n)) for n in range(6)))
    add_account(store, mailbox.url)
    damaged = mailbox.file_with("Body 2.")
    damaged.chmod(0)
    with pytest.raises(FetchIncomplete, match="1 message"):
        sync(store)
    assert subjects(store) == list("01345")
    damaged.chmod(0o600)
    assert sync(store) == FetchCounts(added=1)


def test_wider_choices_bring_in_what_was_passed_over(store, mailbox):
    mailbox.add("INBOX", mail(ANN, ME, subject="new"), mail(ANN, ME, subject="old", days_ago=400))
    mailbox.add("INBOX", mail(BOB, ME, subject="bob"))
    mailbox.add("Home/Health", mail(ANN, ME, subject="home"))
    add_rules(store, AddressRuleKind.KEEP_OUT, ["bolt.example"])
    since = datetime.now(UTC).date() - timedelta(days=100)
    add_account(store, mailbox.url, AccountChoices(frozenset({"Home"}), since))
    sync(store)
    assert subjects(store) == ["new"]
    remove_rules(store, list_rules(store))
    sync(store)
    assert subjects(store) == ["bob", "new"]
    set_account_choices(store, status(store).account, AccountChoices())
    sync(store)
    assert subjects(store) == ["bob", "home", "new", "old"]


def test_disconnecting_removes_what_came_through_that_account_alone(
    store, mailbox, dovecot, secrets
):
    both, filed = mail(ME, BOB, subject="both"), mail(ANN, ME, subject="filed")
    alone = [mail(ME, f"{name}@{name}.example", subject=name) for name in ("cy", "di")]
    other = dovecot.mailbox(f"other-{mailbox.user}")
    mailbox.add("INBOX", both, filed, *alone)
    other.add("INBOX", both)
    import_mail(store, [filed])
    first, second = add_account(store, mailbox.url), add_account(store, other.url)
    sync(store)
    undo(store)
    assert subjects(store) == ["both", "cy", "di", "filed"]
    import_mail(store, [filed])
    edit(store, "title", "Chair", "di@di.example")

    disconnect(store, first, remove_what_came=True)
    assert subjects(store) == ["both", "filed"]
    assert sorted(c["emails"][0][:2] for c in exported(store, "contacts")) == ["bo", "di"]
    assert list(secrets) == [second.secret_name]
    disconnect(store, second)
    assert (subjects(store), secrets) == (["both", "filed"], {})


def test_the_agent_wakes_only_for_a_new_signature(store, mailbox):
    def last_seen():
        with store.transaction() as connection:
            return connection.exec_driver_sql("SELECT min(seen_at) FROM facts").scalar()

    mailbox.add("INBOX", *exchange(days_ago=300))
    add_account(store, mailbox.url)
    sync(store)
    assert research(store).done == 1
    mailbox.add("INBOX", mail(ANN, ME, SIGNED, days_ago=2), mail(ANN, ME, "Ok!", days_ago=1))
    assert sync(store).added == 2
    assert research(store).done == 0
    assert (datetime.now(UTC) - last_seen()).days == 2
    mailbox.add("INBOX", mail(ANN, ME, SIGNED.replace("VP of Sales", "CEO"), days_ago=0))
    sync(store)
    assert research(store).done == 1
    assert "CEO" in {fact["value"] for fact in exported(store, "facts")}


def test_one_process_fetches_at_a_time(store, mailbox):
    account = add_account(store, mailbox.url)
    with lock_account(store, account) as turn:
        with pytest.raises(AccountBusy):
            sync(store)
        disconnect(store, account)
        with pytest.raises(FetchSuperseded):
            turn.commit(None, {"folders": {}}, 0, AccountFetcher.actor)


def test_the_password_goes_only_to_a_verified_server(store, mailbox, dovecot, monkeypatch):
    url = mailbox.url_at(dovecot.tls_port, "imaps", "localhost")
    with pytest.raises(NeedsUserAction, match="certificate"):
        add_account(store, url)
    monkeypatch.setenv("SSL_CERT_FILE", str(dovecot.ca_file))
    with pytest.raises(NeedsUserAction, match="certificate"):
        add_account(store, mailbox.url_at(dovecot.tls_port, "imaps", "127.0.0.1"))
    with pytest.raises(NeedsUserAction, match="does not use TLS"):
        add_account(store, mailbox.url_at(dovecot.port, "imaps", "localhost"))
    with pytest.raises(NeedsUserAction, match="app password"):
        add_account(store, url, password="wröng")
    mailbox.add("INBOX", mail(ANN, ME))
    add_account(store, url)
    assert sync(store).added == 1


def test_starttls_comes_before_the_password(mailbox, dovecot, relay, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(dovecot.ca_file))
    server = ImapServer("localhost", relay.port, mailbox.user, ImapServer.at("a:143", "u").security)
    with closing(ImapSession(server, PASSWORD, lambda _: None)) as session:
        assert "INBOX" in [folder.name for folder in session.folders()]
    assert PASSWORD.encode() not in relay.asked


def test_gmail_is_read_through_all_mail_and_its_labels(store, mailbox, relay):
    """The relay adds Gmail's extensions to Dovecot, and keywords stand in for its labels."""

    def as_gmail(data):
        data = data.replace(b"IMAP4rev1", b"IMAP4rev1 X-GM-EXT-1")
        data = re.sub(rb'\([^()]*\) "/" Alle', rb'(\\All) "/" Alle', data)
        return re.sub(rb"FLAGS (\([^()]*\)) RFC822", rb"X-GM-LABELS \1 FLAGS () RFC822", data)

    relay.on_answer, relay.on_request = as_gmail, lambda data: data.replace(b" X-GM-LABELS", b"")
    mailbox.add("Alle", mail(ANN, ME, subject="work"))
    for label in ("Family", "Draft"):
        mailbox.add("Alle", mail(ANN, ME), flags=[label])
    mailbox.add("Clients", mail(ANN, ME, subject="a label's own folder is not read"))
    add_account(store, mailbox.url_at(relay.port), AccountChoices(frozenset({"Family"})))
    assert sync(store) == FetchCounts(added=1, skipped={"label left out": 1, "draft": 1})
    assert subjects(store) == ["work"]


def test_folders_inside_the_inbox_are_chosen_apart_from_it():
    names = ("INBOX", "INBOX.Sent Items", "INBOX.Spam", "INBOX.Clients")
    layout = MailboxLayout(
        [ImapFolder(n, n.replace(".", "/"), frozenset()) for n in names], is_gmail=False
    )
    assert [part.name for part in layout.parts()] == ["Inbox", "Sent Items", "Clients"]
    assert layout.to_read(frozenset({"Inbox"})) == ["INBOX.Sent Items", "INBOX.Clients"]
    assert layout.to_watch(frozenset()) == ["INBOX", "INBOX.Sent Items"]


def test_a_folder_cursor_holds_exactly_what_was_not_stored_across_restarts():
    rng = random.Random(1)
    present = sorted(rng.sample(range(1, 2000), 300))
    cursor, owed = FolderCursor(1), set(present)
    cursor.extend(present, FolderStatus(1, 2000))
    assert len(cursor.owed) == 1
    while owed:
        done = rng.sample(sorted(owed), min(len(owed), 17))
        cursor.mark_stored(done)
        owed -= set(done)
        cursor = FolderCursor.from_json(cursor.to_json())
        cursor.recall(present)
        assert set(cursor.uids) == owed
    assert cursor.extend(present[-1:], FolderStatus(1, 2000)) == cursor.owed == []


@pytest.mark.parametrize("user", ["sam@a.example", "sam%40a.example"])
def test_a_user_name_may_hold_an_at_sign(user):
    assert read_url(f"imaps://{user}@mail.example:993")[1]["user"] == "sam@a.example"


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("imaps://sam:hunter2@mail.example", "Leave the password out"),
        ("imaps://sam@a.example:hunter2@mail.example", "Leave the password out"),
        ("imap://sam@mail.example", "only for a server on this computer"),
        ("imap://sam@127.0.0.1.example", "only for a server on this computer"),
        ("imaps://mail.example", "needs a user name"),
        ("imaps://sam@mail.example:hunter2", "must be a name"),
        ("imaps://sam%0d%0a@mail.example", "line break"),
        ("pop3://sam@mail.example", "must start with"),
    ],
)
def test_a_bad_url_is_refused_before_any_connection(url, cause):
    with pytest.raises(CrmError, match=cause) as refusal:
        read_url(url)
    assert "hunter2" not in str(refusal.value)

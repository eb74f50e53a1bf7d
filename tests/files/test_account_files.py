"""Attachments that an account's fetch left out are downloaded later, or on a click."""

import pytest

from crm_desktop import CrmError
from crm_desktop.accounts.attachments import file_content, find_original, url_of
from crm_desktop.accounts.providers import GOOGLE_MAIL, MICROSOFT_MAIL
from crm_desktop.services.features.files import pending
from crm_desktop.services.features.files.contents import set_cache_cap
from tests.support.files import on_disk, pdf, read_files, stored_files, with_files
from tests.support.mail import import_mail
from tests.support.servers.imap_accounts import add_account, sync

pytest_plugins = ["tests.support.servers.imap_fixtures", "tests.support.servers.cloud.fixtures"]

DECK, VIDEO = pdf("Why now") + b"%" * 100_000, bytes(100_000)


@pytest.fixture(params=["imap", "google", "microsoft"])
def connect(request, store):
    """Connects an account that has these messages, and fetches it."""

    def connect(*messages):
        if request.param == "imap":
            (mailbox := request.getfixturevalue("mailbox")).add("Kunden/Zürich", *messages)
            add_account(store, mailbox.url)
        else:
            cloud = request.getfixturevalue(request.param)
            for message in messages:
                cloud.add(message)
            cloud.add_account(store, GOOGLE_MAIL if request.param == "google" else MICROSOFT_MAIL)
        sync(store)

    connect.kind = request.param
    return connect


def test_text_is_read_in_the_background_and_bytes_come_on_a_click(store, connect):
    large = with_files({"Deck.pdf": DECK}, Message_ID="<o'neil+1@acme.example>")
    connect(large, with_files({"Small.txt": b"Hello"}), with_files({"Demo.mp4": VIDEO}))
    read_files(store)
    assert stored_files(store) == {"Deck.pdf": "Why now", "Small.txt": "Hello", "Demo.mp4": ""}
    assert on_disk(store) == {DECK, b"Hello"}
    set_cache_cap(store, 1)
    ids = stored_files(store, "id")
    assert [file_content(store, ids[name]) for name in ("Deck.pdf", "Demo.mp4")] == [DECK, VIDEO]


def test_of_two_messages_with_one_id_each_gets_its_own_file(store, connect):
    other = pdf("Other") + b"%" * 100_000
    connect(
        with_files({"a.pdf": DECK}, Message_ID="<1@x>", subject="One", days_ago=50),
        with_files({"b.pdf": other}, Message_ID="<1@x>", subject="Two"),
    )
    read_files(store)
    assert stored_files(store) == {"a.pdf": "Why now", "b.pdf": "Other"}


def test_a_days_downloads_are_limited_and_the_newest_come_first(store, connect, monkeypatch):
    monkeypatch.setattr(pending, "DAILY_BYTES", 1000)
    connect(with_files({"new.pdf": DECK}, days_ago=1), with_files({"old.pdf": DECK}, days_ago=9))
    read_files(store)
    assert stored_files(store) == {"new.pdf": "Why now", "old.pdf": None}


def test_the_link_to_the_original(store, connect):
    connect(with_files({"a.txt": b"A"}))
    original = find_original(store, stored_files(store, "message_id")["a.txt"], ())
    start = {"google": "https://mail.google.com/", "microsoft": "https://outlook.office365.com/"}
    if connect.kind in start:
        assert url_of(store, original).startswith(start[connect.kind])
    else:
        assert original is None


def test_a_server_hears_only_of_its_own_mail_and_is_asked_once(store, google):
    import_mail(store, [with_files({"Elsewhere.pdf": b""})])
    key = google.add(with_files({"Deck.pdf": DECK}, Message_ID="<deck@x>"))
    google.add_account(store, GOOGLE_MAIL)
    sync(store)
    del google.messages[key]
    read_files(store)
    read_files(store)
    searches = [each.query["q"] for each in google.server.requests if "q" in each.query]
    assert searches == ["rfc822msgid:deck@x"]
    with pytest.raises(CrmError, match="no longer has"):
        file_content(store, stored_files(store, "id")["Deck.pdf"])


def test_a_message_that_the_service_refuses_holds_up_no_other(store, google):
    bad = google.add(with_files({"bad.pdf": DECK}, days_ago=1))
    google.add(with_files({"good.pdf": DECK}, days_ago=2))
    google.add_account(store, GOOGLE_MAIL)
    sync(store)
    usual = google.api
    google.api = lambda asked: google.error(403, "denied") if bad in asked.path else usual(asked)
    read_files(store)
    assert stored_files(store) == {"bad.pdf": None, "good.pdf": "Why now"}

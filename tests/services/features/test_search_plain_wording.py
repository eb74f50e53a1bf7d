import pytest

from crm_desktop.services.features.text_search.results import search
from tests.support.files import with_files
from tests.support.mail import ANN, ME, import_mail, mail

ZOE = "Zoë Hart <z.h@far.example>"


@pytest.fixture
def mailbox(store):
    import_mail(
        store,
        [
            with_files({"Lease.pdf": b"a"}, ANN, subject="Ours", days_ago=1),
            with_files({"Lease_signed.pdf": b"b"}, ZOE, subject="Theirs", days_ago=2),
            mail(ANN, ME, "The files are lost.", subject="Loss", days_ago=3),
            mail("I. Roth <roth@far.example>", ME, "Hello.", subject="Hello", days_ago=4),
        ],
    )
    return store


def found(store, typed):
    results = search(store, typed, 20, by_meaning=False)
    return sorted(hit.title for hit in results.hits), [f.label for f in results.query.filters]


def test_a_first_name_that_is_used_as_one_is_a_filter(mailbox):
    assert found(mailbox, "Ann's lease") == (["Lease.pdf"], ["Ann"])
    assert found(mailbox, "Zoe’s lease") == (["Lease_signed.pdf"], ["Zoe"])
    assert found(mailbox, "what did Zoë send?") == (["Lease_signed.pdf", "Theirs"], ["Zoë"])
    for typed in (
        "Ann",
        "Ann's",
        "ann's lease",
        "Tom's lease",
        "lease from Hart",
        "what did I lease",
    ):
        assert found(mailbox, typed)[1] == []


def test_asking_for_files_finds_files(mailbox):
    expected = ["Lease.pdf", "Ours"], ["Ann Lee", "Has attachment"]
    assert found(mailbox, "files from Ann Lee") == expected
    assert len(found(mailbox, "all attachments in the last 30 days")[0]) == 4
    assert found(mailbox, "files")[0] == found(mailbox, "lost files from:ann")[0] == ["Loss"]

import io
import os
import tracemalloc
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crm_desktop import CrmError
from crm_desktop.importers.mail import mbox
from crm_desktop.importers.mail.filters import MailFilter
from crm_desktop.importers.mail.mailboxes import open_mailbox
from crm_desktop.importers.mail.parse import read_message
from tests.support.generators.mailbox import write_mailbox

SEPARATOR = b"From 123@xxx Mon May 26 20:15:03 +0000 2025\n"
MESSAGE = b"From: ann@acme.example\nSubject: Hello\n\nHi\n"
ENTRY = SEPARATOR + MESSAGE + b"\n"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def messages(path):
    return [raw.data for raw in open_mailbox(path).read()]


def outcomes(path):
    results = (
        (raw, read_message(raw, MailFilter(frozenset()))) for raw in open_mailbox(path).read()
    )
    return {
        raw.where.partition("/")[2]: getattr(result, "reason", type(result).__name__)
        for raw, result in results
    }


body_lines = st.sampled_from([b"", b"text", b"From me", b">From me", SEPARATOR[:-1], b"To: x"])


@settings(derandomize=True, deadline=None)
@given(
    bodies=st.lists(st.lists(body_lines, max_size=6), min_size=1, max_size=5),
    newline=st.sampled_from([b"\n", b"\r\n", b"\r"]),
    window=st.integers(1, 200),
)
def test_splitting_round_trips_and_resumes_at_any_window_size(bodies, newline, window):
    sent = [MESSAGE + b"".join(line + b"\n" for line in body) for body in bodies]
    escaped = (m.replace(b"\n>From ", b"\n>>From ").replace(b"\nFrom ", b"\n>From ") for m in sent)
    content = b"".join(SEPARATOR + m + b"\n" for m in escaped).replace(b"\n", newline)

    def split(start):
        return list(mbox.split_mbox(io.BytesIO(content), start, len(content), 1 << 20))

    with mock.patch.object(mbox, "WINDOW", window):
        entries = split(0)
        kept = newline if b"\n" in newline else b"\n"
        assert [entry.data for entry in entries] == [m.replace(b"\n", kept) for m in sent]
        assert all(split(entry.end) == entries[at + 1 :] for at, entry in enumerate(entries))


@pytest.mark.parametrize(
    "separator",
    [
        b"From - Mon Jan  5 10:00:00 2015\n",
        b"From ann@acme.example Mon Jan 05 10:00:00 PST 2015\n",
        b"From MAILER-DAEMON Mon, 5 Jan 2015 10:00:00 +0100\n",
        b"From ann@acme.example\n",
        b"From \n",
    ],
)
def test_each_programs_separator(tmp_path, separator):
    content = b"\xef\xbb\xbf" + (separator + MESSAGE + b"\n") * 3
    assert messages(write(tmp_path / "Inbox", content)) == [MESSAGE] * 3


@pytest.mark.parametrize(
    "prose",
    [
        b"From here on, all is well.\nNote: really\n",
        b"From Mon Jan 5 10:00 until noon\nAgenda: none\n",
        b"From " + b"a" * 40 + b" Mon Sep 17 00:00:00 2001\nFrom: git@acme.example\n",
    ],
)
def test_an_unescaped_from_does_not_split_a_message(tmp_path, prose):
    assert messages(write(tmp_path / "a.mbox", ENTRY + prose)) == [MESSAGE + b"\n" + prose]


@pytest.mark.parametrize("newline", [b"\n", b"\r"])
def test_a_damaged_message_is_found_by_its_line(tmp_path, newline):
    content = ENTRY + SEPARATOR + b"\xff\0 junk\n\n" + ENTRY
    write(tmp_path / "a.mbox", content.replace(b"\n", newline))
    assert outcomes(tmp_path) == {
        "a.mbox, line 1": "Mail",
        "a.mbox, line 7": "UnreadableMessage",
        "a.mbox, line 10": "Mail",
    }


def test_a_huge_message_is_cut_off_in_constant_memory(tmp_path):
    path = write(tmp_path / "a.mbox", ENTRY + b"x" * 20_000_000 + b"\n\n" + ENTRY)
    tracemalloc.start()
    sizes = [len(raw.data) for raw in open_mailbox(path).read(limit=1000)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sizes == [1000, len(MESSAGE)]
    assert peak < 2_000_000


def test_content_decides_what_is_mail(tmp_path):
    assert open_mailbox(write(tmp_path / "a.csv", b"From date,Name\n1,Ann\n")) is None
    assert open_mailbox(write(tmp_path / "a.mbox", b"Name,Email\nAnn,a@x.com\n")) is None
    assert open_mailbox(write(tmp_path / "a.vcf", b"BEGIN:VCARD\nEMAIL:a@x.com\n")) is None
    assert open_mailbox(tmp_path) is None
    assert messages(write(tmp_path / "b.txt", MESSAGE)) == [MESSAGE]
    assert messages(write(tmp_path / "cr.eml", MESSAGE.replace(b"\n", b"\r"))) == [MESSAGE]
    assert messages(write(tmp_path / "empty.mbox", b"")) == []
    with pytest.raises(CrmError, match="No such file"):
        open_mailbox(tmp_path / "missing.mbox")


@pytest.fixture
def tree(tmp_path):
    emlx = b"%d   \n%s<plist><key>flags</key><integer>%%d</integer>" % (len(MESSAGE), MESSAGE)
    files = {
        "All mail Including Spam and Trash.mbox": ENTRY * 2,
        "Apple/Junk.mbox/mbox": ENTRY,
        "Apple/Junk.mbox/table_of_contents": b"\0\1",
        "Apple/Work.mbox/Data/Messages/1.emlx": emlx % 1,
        "Apple/Work.mbox/Data/Messages/2.emlx": emlx % 2,
        "Apple/Work.mbox/Data/Attachments/1/forwarded.eml": MESSAGE,
        "Bird/Inbox": SEPARATOR + b"X-Mozilla-Status: 0009\n" + MESSAGE,
        "Bird/Inbox.msf": b"// <!-- <mdb:mork",
        "Bird/Trash.sbd/Old": ENTRY,
        "Maildir/.Entw&APw-rfe/cur/1": MESSAGE,
        "Maildir/cur/2!2,S": MESSAGE,
        "Maildir/cur/3!2,ST": MESSAGE,
        "Maildir/new/4": b"",
        "Maildir/tmp/5": MESSAGE,
        "draft.eml": MESSAGE,
        "photo.jpg": b"\xff\xd8\xff",
    }
    for name, content in files.items():
        write(tmp_path / name, content)
    return tmp_path


def test_folders_and_flags_act_as_labels(tree):
    assert outcomes(tree) == {
        "All mail Including Spam and Trash.mbox, line 1": "Mail",
        "All mail Including Spam and Trash.mbox, line 7": "Mail",
        "Apple/Junk.mbox/mbox, line 1": "spam",
        "Apple/Work.mbox/Data/Messages/1.emlx": "Mail",
        "Apple/Work.mbox/Data/Messages/2.emlx": "trash",
        "Bird/Inbox, line 1": "trash",
        "Bird/Trash.sbd/Old, line 1": "trash",
        "Maildir/.Entw&APw-rfe/cur/1": "draft",
        "Maildir/cur/2!2,S": "Mail",
        "Maildir/cur/3!2,ST": "trash",
        "Maildir/new/4": "UnreadableMessage",
        "draft.eml": "Mail",
    }


def test_a_folder_resumes_after_any_message(tree):
    mailbox = open_mailbox(tree)
    read = [(raw.where, raw.end) for raw in mailbox.read()]
    assert read[-1][1] <= mailbox.size
    for at, (_, end) in enumerate(read):
        assert [(raw.where, raw.end) for raw in mailbox.read(end)] == read[at + 1 :]


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links and pipes")
def test_odd_files_in_a_folder_do_not_stop_it(tmp_path):
    (tmp_path / "gone.eml").symlink_to(tmp_path / "nowhere")
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    write(tmp_path / "z.eml", MESSAGE)
    assert outcomes(tmp_path) == {"gone.eml": "UnreadableMessage", "z.eml": "Mail"}


def test_the_benchmark_writes_the_same_mail_as_mbox_and_maildir(tmp_path):
    write_mailbox(tmp_path / "a.mbox", messages=60, people=25, seed=1)
    write_mailbox(tmp_path / "dir", messages=60, people=25, seed=1, maildir=True)
    assert messages(tmp_path / "a.mbox") == messages(tmp_path / "dir")
    mail = [
        read_message(raw, MailFilter(frozenset())) for raw in open_mailbox(tmp_path / "dir").read()
    ]
    assert len(mail) == 60
    assert len({m.sender for m in mail if getattr(m, "root_id", "")}) >= 25

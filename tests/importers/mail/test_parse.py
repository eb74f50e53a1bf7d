from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crm_desktop.domain.mail import Mail, MailParty
from crm_desktop.importers.mail.body import MAX_BODY
from crm_desktop.importers.mail.filters import MailFilter
from crm_desktop.importers.mail.mailboxes import open_mailbox
from crm_desktop.importers.mail.parse import SkippedMessage, UnreadableMessage, read_message
from crm_desktop.importers.mail.raw import RawMessage

ME = "me@startup.example"
RULES = MailFilter(frozenset({ME}))
SAMPLES = Path(__file__).parents[4] / "shared/samples/mail"
PLAIN = b"Content-Type: text/plain\n\n"
HTML = b"Content-Type: text/html\n\n"
PDF = b'Content-Type: application/pdf; name="deck.pdf"\nContent-Transfer-Encoding: base64\n\n!'


def read(headers="", body=b"Hi", rules=RULES, filed_at=""):
    """The given headers come first, and so override the usual ones."""
    usual = f"From: Ann <ann@acme.example>\nTo: {ME}\nDate: Mon, 3 Mar 2025 10:00:00 +0100\n\n"
    head = headers if isinstance(headers, bytes) else headers.encode()
    data = (head + b"\n" + usual.encode()).lstrip() + body
    return read_message(RawMessage(data, filed_at=filed_at), rules)


def read_parts(subtype, *parts):
    body = b"".join(b"--b\n%s\n" % part for part in parts) + b"--b--\n"
    return read(f"Content-Type: multipart/{subtype}; boundary=b", body)


def test_a_plain_reply():
    mail = read("Message-Id: <3@x>\nReferences: <1@x>\n <2@x>\nSUBJECT: =?utf-8?q?Caf=C3=A9?=")
    assert mail == Mail(
        "3@x",
        "1@x",
        datetime(2025, 3, 3, 9, tzinfo=UTC),
        MailParty("ann@acme.example", "Ann"),
        (MailParty(ME, ""),),
        (),
        (),
        "Café",
        "Hi",
        utc_offset=60,
    )


@pytest.mark.parametrize(
    ("headers", "reason"),
    [
        ("X-Gmail-Labels: Inbox,Spam", "spam"),
        ("X-Gmail-Labels: Ouvert,\n Corbeille", "trash"),
        ("X-Gmail-Labels: =?UTF-8?Q?Wichtig,Entw=C3=BCrfe?=", "draft"),
        ("X-Gmail-Labels: Chat\nFrom: nobody", "chat"),
        ("List-Unsubscribe: <https://x.example>", "bulk mail"),
        ("Precedence: Bulk", "bulk mail"),
        ("List-Id: <l.x>\nIn-Reply-To: <1@x>\nTo: list@x.example", "bulk mail"),
        (
            f"List-Id: <l.x>\nIn-Reply-To: <1@x>\nFrom: notifications@x.example\nCc: {ME}",
            "bulk mail",
        ),
        ("From: no-reply@acme.example", "automatic mail"),
        ("From: MAILER-DAEMON", "automatic mail"),
        ("Auto-Submitted: auto-generated", "automatic mail"),
        ("Content-Type: multipart/report; boundary=b", "automatic mail"),
    ],
)
def test_what_is_skipped(headers, reason):
    assert read(headers) == SkippedMessage(reason)


@pytest.mark.parametrize(
    "headers",
    [
        'X-Gmail-Labels: Spam reports,"Clients,Trash",Ideas/Drafts',
        f"From: {ME}\nList-Unsubscribe: <https://x.example>",
        "List-Unsubscribe: <https://x.example>\nIn-Reply-To: <1@x>",
        "Auto-Submitted: no",
        "Subject: Out of office next week",
        "Subject: badly\nfolded",
    ],
)
def test_what_is_kept(headers):
    assert read(headers).auto_reply is False


@pytest.mark.parametrize(
    "headers",
    [
        "Auto-Submitted: auto-replied\nPrecedence: bulk",
        "Auto-Submitted: auto-generated\nSubject: Automatic reply: Pricing",
    ],
)
def test_out_of_office_replies_are_kept_and_marked(headers):
    assert read(headers).auto_reply


def test_labels_and_dates_left_out():
    rules = MailFilter(
        frozenset({ME}), without_labels=frozenset({"personal"}), since=date(2025, 3, 3)
    )
    assert read("X-Gmail-Labels: Personal/Health", rules=rules) == SkippedMessage("label left out")
    assert read("Date: 2 Mar 2025 10:00 GMT", rules=rules) == SkippedMessage(
        "before the start date"
    )
    assert isinstance(read("X-Gmail-Labels: Personality", rules=rules), Mail)


def test_domains_left_out():
    rules = MailFilter(frozenset({ME}), without_domains=frozenset({"law.example"}))
    assert read("From: a@eu.law.example", rules=rules) == SkippedMessage("domain left out")
    assert read(f"From: {ME}\nTo: a@law.example", rules=rules) == SkippedMessage("domain left out")
    mail = read(f"From: {ME}\nTo: a@law.example, b@outlaw.example", rules=rules)
    assert mail.to == (MailParty("b@outlaw.example", ""),)


@pytest.mark.parametrize(
    ("header", "people"),
    [
        ('"Lee, Ann" <A@x.com>, b@x.com (Bo)', [("a@x.com", "Lee, Ann"), ("b@x.com", "Bo")]),
        ("=?utf-8?q?Lee=2C_Ann?= <a@x.com>; b@x.com", [("a@x.com", "Lee, Ann"), ("b@x.com", "")]),
        ("Team: a@x.com, Bo <b@x.com>;, a@x.com", [("a@x.com", ""), ("b@x.com", "Bo")]),
        ("\"Re: 'Ann' <z@x.com>\" <a@x.com>", [("a@x.com", "Re: 'Ann' <z@x.com>")]),
        ("undisclosed-recipients:;", []),
    ],
)
def test_recipients(header, people):
    assert list(read(f"To: {header}").to) == people


def test_a_display_name_cannot_pose_as_the_sender():
    mail = read("From: =?utf-8?q?Boss_=3Cceo=40acme.example=3E=2C?= <eve@evil.example>")
    assert mail.sender.address == "eve@evil.example"


@pytest.mark.parametrize(
    ("headers", "filed_at", "instant"),
    [
        ("Received: by x; Sun, 2 Mar 2025 08:00:00 -0100 (X)", "", "2025-03-02T09:00"),
        ("Date: 3 Mar 25 10:00 CEST", "", "2025-03-03T08:00"),
        ("Date: 2025-03-03T10:00:00Z", "", "2025-03-03T10:00"),
        ("Date: soon", "Mon May 26 20:15:00 +0200 2025", "2025-05-26T18:15"),
        ("Date: 31 Feb 2025 10:00:00 +0000", "1700000040", "2023-11-14T22:14"),
        ("Date: 1 Jan 2999 10:00:00 +0000", "Mon May 26 20:15:00 2025", "2025-05-26T20:15"),
        ("Date:", "", "1970-01-01T00:00"),
    ],
)
def test_dates(headers, filed_at, instant):
    assert read(headers, filed_at=filed_at).sent_at == datetime.fromisoformat(f"{instant}Z")


def test_mail_is_never_from_the_future():
    assert read("Date: 1 Jan 2999 10:00:00 +0000").sent_at <= datetime.now(UTC)


def test_only_the_topmost_dmarc_result_counts():
    failed, passed = (f"Authentication-Results: mx; dmarc={x}" for x in ("fail", "pass"))
    assert read(f"{failed}\n{passed}").dmarc_failed
    assert not read(f"{passed} (was; dmarc=fail)\n{failed}").dmarc_failed


@pytest.mark.parametrize(
    ("stated", "actual", "text"),
    [
        ("", "utf-8", "Grüße"),
        ("iso-8859-1", "utf-8", "Grüße"),
        ("iso-8859-1", "cp1252", "“Grüße”"),
        ("", "cp1252", "Viele Grüße aus München"),
        ("", "cp1250", "Dziękuję za wiadomość"),
        ("", "cp1251", "Привет, как дела?"),
        ("", "cp1253", "Γιώργος Παπαδόπουλος"),
        ("", "cp932", "お世話になっております"),
        ("punycode", "utf-8", "Hello-there"),
        ("us-ascii", "cp1252", "Très bien, à bientôt"),
        ("no-such", "utf-8", "Hello"),
        ("koi8-r", "koi8-r", "Привет"),
    ],
)
def test_charsets_in_raw_headers_and_bodies(stated, actual, text):
    headers = f"Subject: {text}\nContent-Type: text/plain; charset={stated}"
    mail = read(headers.encode(actual), text.encode(actual))
    assert (mail.subject, mail.body) == (text, text)


@pytest.mark.parametrize(
    ("headers", "body", "text"),
    [
        ("Content-Type: text/plain; charset=utf-8", b"Gr\xc3\xbc\xc3\x9fe \xc3", "Grüße \ufffd"),
        ("Content-Transfer-Encoding: quoted-printable", b"Gr\xc3\xbc=C3=9Fe", "Grüße"),
        ("Content-Transfer-Encoding: base64", b"SGVsbG8=\n--\n", "Hello"),
        ("Content-Type: multipart/mixed; boundary=lost", b"Hello", "Hello"),
        ("Content-Type: text/plain; charset=utf-7", b"a\0+2AA-", "a?"),
        (
            "Content-Type: text/plain; format=flowed",
            b"a \r\nb\n> c \n> d \n-- \nE",
            "a b\n> c d \n-- \nE",
        ),
        ("Content-Type: text/plain; format=flowed; delsp=yes", b"to \ngether", "together"),
    ],
)
def test_awkward_bodies(headers, body, text):
    assert read(headers, body).body == text


def test_plain_text_is_preferred_unless_it_is_a_stub():
    assert read_parts("alternative", HTML + b"<p>Rich", PLAIN + b"Plain").body == "Plain"
    assert read_parts("alternative", PLAIN + b"Please enable HTML", HTML + b"Rich").body == "Rich"
    assert read_parts("alternative", PLAIN, HTML + b"<p>Rich").body == "Rich"


def test_inline_parts_are_joined_but_attached_messages_are_not():
    attached = b"Content-Type: message/rfc822\n\nFrom: bo@x.example\n\nBo's words"
    logo = b"Content-Type: image/png; name=logo.png\nContent-ID: <1>\n\nx"
    mail = read_parts("mixed", PLAIN + b"One", PDF, logo, PLAIN + b"Two", attached)
    assert (mail.body, mail.attachments) == ("One\n\nTwo", ("deck.pdf", "Attached message.eml"))


def test_everything_is_bounded():
    crowd = ",".join(f"p{n}@x.example" for n in range(2000))
    mail = read(f"Subject: {'s' * 5000}\nTo: {crowd}", b"x" * 2 * MAX_BODY)
    assert (len(mail.subject), len(mail.to), len(mail.body)) == (1000, 500, MAX_BODY)


def test_an_unreadable_message_names_its_cause_without_its_text():
    assert read("From: secret") == UnreadableMessage("it has no sender address")
    assert read_message(RawMessage(b"\n"), RULES) == UnreadableMessage("it is empty")


noise = st.lists(
    st.sampled_from([b"\0", b"\xff", b"\n", b"<", b'"', b"=?utf-7?q?+2AA-?=", b"=?utf-8?q?=00?="])
    | st.binary(max_size=4)
).map(b"".join)
fields = st.sampled_from(
    [b"From: a@x.com ", b"To: ", b"Subject: ", b"Date: ", b"Message-ID: ", b"References: ",
     b"Content-Type: text/html; charset=", b"Content-Type: multipart/mixed; boundary=",
     b"Content-Disposition: attachment; filename=", b"Content-Transfer-Encoding: base64"]
)  # fmt: skip


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.tuples(fields, noise).map(b"".join), max_size=4), noise)
def test_any_bytes_give_a_result_that_postgres_can_store(headers, body):
    mail = read(b"\n".join(headers), body)
    if isinstance(mail, Mail):
        people = [text for party in (mail.sender, *mail.to) for text in party]
        texts = [mail.message_id, mail.root_id, mail.subject, mail.body, *mail.attachments, *people]
        assert b"\0" not in "".join(texts).encode()


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the shared samples are absent")
def test_every_shared_sample_is_read():
    results = {raw.where: read_message(raw, RULES) for raw in open_mailbox(SAMPLES).read()}
    assert not any(isinstance(result, UnreadableMessage) for result in results.values())
    assert (
        sum(isinstance(result, SkippedMessage) for result in results.values()) == 3
    )  # the bounces
    assert results["mail/mikel-japanese_iso_2022.eml"].body == "すみません。"
    assert results["mail/mikel-ks_c_5601-1987.eml"].body == "스티해"
    assert results["mail/mikel-utf8_headers.eml"].sender.name == "Jöhn Doe"


def test_a_flood_of_parts_is_cut_off():
    mail = read_parts("mixed", *[PLAIN + b"x"] * 50_000)
    assert mail.body.count("x") == 2001


def test_text_after_a_large_embedded_picture_is_kept():
    html = b'<img src="data:image/png;base64,%s"><p>Hello' % (b"A" * 2_000_000)
    assert read("Content-Type: text/html", html).body == "Hello"

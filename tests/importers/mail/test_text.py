"""Mail as real mail programs write it."""

import base64
import random
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from itertools import pairwise

import pytest
import time_machine

from crm_desktop.domain.addresses import (
    ascii_spelling,
    company_domain,
    company_name_from_domain,
    normalise_address,
    normalise_domain,
)
from crm_desktop.domain.names import personal_name
from crm_desktop.domain.quoting import own_text
from crm_desktop.domain.text import distinct_search_words, search_words
from crm_desktop.importers.mail.filters import MailFilter
from crm_desktop.importers.mail.mailboxes import open_mailbox
from crm_desktop.importers.mail.parse import SkippedMessage, read_message
from crm_desktop.importers.mail.raw import RawMessage
from tests.support.mail import ANN, ME, mail, signed, write_mbox

RULES = MailFilter(frozenset({ME}))
X500 = '"Sam Hill" </O=FOUNDER/OU=FIRST ADMINISTRATIVE GROUP (FYD)/CN=RECIPIENTS/CN=SHILL>'
TEXTS = {
    "utf-8": "Sutartis įsigalioja 🎉 契約 ąčę",
    "shift_jis": "契約書の件について",
    "iso-2022-jp": "契約書の件について",
    "euc-kr": "계약서 검토",
    "gb2312": "合同已经签署",
    "big5": "合約已經簽署",
}


def read(headers, body=b"Hi", **place):
    usual = f"\nFrom: {ANN}\nTo: {ME}\n\n".encode()
    head = headers if isinstance(headers, bytes) else headers.encode()
    return read_message(RawMessage(head + usual + body, **place), RULES)


def word(charset, piece, how="b"):
    quoted = "".join(f"={byte:02X}" for byte in piece)
    return f"=?{charset}?{how}?{base64.b64encode(piece).decode() if how == 'b' else quoted}?="


@pytest.mark.parametrize("charset", TEXTS)
def test_encoded_words_may_be_cut_anywhere(charset):
    chance, data = random.Random(charset), TEXTS[charset].encode(charset)
    for _ in range(60):
        cuts = [0, *sorted(chance.sample(range(1, len(data)), 3)), len(data)]
        pieces = (data[start:end] for start, end in pairwise(cuts))
        header = "\r\n ".join(word(charset, piece, chance.choice("bq")) for piece in pieces)
        found = read(f"Subject: Re: {header} (2)\nFrom: {header} <ann@acme.example>")
        assert found.subject == f"Re: {TEXTS[charset]} (2)"
        assert found.sender == ("ann@acme.example", TEXTS[charset])


def test_a_file_name_may_be_cut_inside_a_character():
    name = f"{word('utf-8', b'caf' + bytes([0xC3]))} {word('utf-8', bytes([0xA9]) + b'.pdf')}"
    part = f'--b\nContent-Type: application/pdf; name="{name}"\n\nx\n--b--\n'
    found = read("Content-Type: multipart/mixed; boundary=b", part.encode())
    assert found.attachments == ("café.pdf",)


@pytest.mark.parametrize(
    ("charset", "data", "text"),
    [
        ("ISO-2022-JP", b"\x1b$B-!-j|b66\x1b(B", "①㈱髙橋"),
        ("cp50221", b"\x1b$B-!\x1b(I1\x1b(B", "①ｱ"),
        ("us-ascii", b"\x1b$B7@Ls\x1b(B", "契約"),
        ("Shift-JIS", "①㈱髙".encode("cp932"), "①㈱髙"),
        ("cp932", "①㈱髙".encode("cp932"), "①㈱髙"),
        ("EUC-JP", b"\xad\xa1\xad\xea\xb6\xb6", "①㈱橋"),
        ("x-gbk", "朱镕基".encode("gbk"), "朱镕基"),
        ("gb2312", "朱镕基".encode("gbk") + b"\x80", "朱镕基€"),
        ("big5", "恒€".encode("cp950") + "嘅".encode("big5hkscs"), "恒€嘅"),
        ("ks_c_5601-1987", "똠방".encode("cp949"), "똠방"),
        ("latin1", b"\x93a\x94", "“a”"),
    ],
)
def test_windows_extends_the_encodings_that_it_names(charset, data, text):
    found = read(
        f"Subject: {word(charset, data)}\nContent-Type: text/plain; charset={charset}", data
    )
    assert (found.subject, found.body) == (text, text)


def test_a_message_that_is_forwarded_as_a_file_is_quoted_text():
    message = mail(ANN, ME, "See below.")
    message.add_attachment(mail("al@else.example", ANN, "It needs a gasket.", subject="Größe"))
    body = read_message(RawMessage(bytes(message)), RULES).body
    assert body.endswith("Subject: Größe\n\nIt needs a gasket.")
    assert own_text(body) == "See below."


def test_distinct_words_are_the_same_words():
    chance = random.Random(1)
    for _ in range(300):
        text = "".join(chance.choices("aB1 _-é\u0301ß’契約ｱأَحشךָ\n", k=chance.randrange(30)))
        assert distinct_search_words(text) == set(search_words(text))


def test_an_opaque_signature_is_opened():
    inner = EmailMessage()
    inner.set_content("Wir nehmen das Angebot für März an.")
    inner.add_attachment(b"%PDF", "application", "pdf", filename="terms.pdf")
    found = read_message(RawMessage(bytes(signed(mail(ANN, ME), inner))), RULES)
    assert (found.body, found.attachments) == (inner.get_body().get_content()[:-1], ("terms.pdf",))


def test_a_damaged_signature_loses_no_message():
    inner, chance = EmailMessage(), random.Random(1)
    inner.set_content("Yes.")
    data = signed(mail(ANN, ME), inner).get_content()
    head = "Content-Type: application/pkcs7-mime; name=smime.p7m\nContent-Transfer-Encoding: base64"
    for _ in range(200):
        damaged = bytearray(data[: chance.choice([len(data), chance.randrange(len(data))]) + 1])
        damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        assert read(head, base64.encodebytes(damaged)).sender.name == "Ann Lee"


@pytest.mark.parametrize(
    "written",
    [
        "Tue, 4 Mar 2025 2:30:00 PM +0100",
        "Tue, 04 Mar 2025 14:30:00 +01:00",
        "Tue, 4 Mar 2025 14:30:00 GMT+0100",
        "Tue, 4 Mar 2025 14:30 UTC+1",
        "Tue Mar 04 2025 14:30:00 GMT+0100 (Central European Standard Time)",
        "Tuesday, March 4, 2025 1:30 PM",
        "Tue, 4 Mar 2025 08:30:00 EST",
        "Di, 4 Mär 2025 14:30:00 +0100",
        "mar., 4 mars 2025 14:30:00 +0100",
        "martes, 4 de marzo de 2025 14:30 +0100",
        "04.03.2025 14:30:00 MEZ",
        "3/4/2025 1:30:00 PM",
        "2025/03/04 22:30:00 JST",
        "2025年3月4日 22:30:00 +0900",
        "2025-03-04 14:30:00 +0100",
        "04-Mar-2025 14:30:00 +0100",
        "Tue, 4 Mar 2025 14.30.00 +0100",
        "Tue,4 Mar 25 13:30 UT",
        "Tue, 4 Mar 2025 13:30:00 Z",
    ],
)
def test_loose_dates(written):
    assert read(f"Date: {written}").sent_at == datetime(2025, 3, 4, 13, 30, tzinfo=UTC)


@pytest.mark.parametrize("year", [2026, 2040])
def test_a_clock_that_is_behind_changes_no_date(year):
    date, sent = f"5 May {year} 10:00:00 +0000", datetime(year, 5, 5, 10, tzinfo=UTC)
    with time_machine.travel(sent - timedelta(days=730)):
        assert read(f"Date: {date}\nReceived: by mx; {date}").sent_at == sent
        assert read(f"Date: {date}", filed_at=date).sent_at == sent
        assert read(f"Date: {date}\nFrom: {ME}").sent_at == sent


def test_a_forged_date_does_not_stand():
    now = datetime(2030, 1, 1, tzinfo=UTC)
    forged, far = "Date: 1 Jan 2031 10:00:00 +0000", "1 Jan 2099 10:00:00 +0000"
    with time_machine.travel(now, tick=False):
        assert read(f"{forged}\nReceived: by mx; 5 May 2029 10:00:00 +0000").sent_at.year == 2029
        assert read(forged).sent_at == now
        assert read(f"Date: {far}\nReceived: by mx; {far}", filed_at=far).sent_at == now


@pytest.mark.parametrize("sender", [X500, '"Sam Hill" <MAILER-DAEMON>', "MAILER-DAEMON"])
def test_sent_mail_out_of_a_pst_file_is_the_founders(sender):
    assert read(f"From: {sender}\nTo: {ANN}").sender.address == ME
    assert read(f"From: {sender}\nCc: {ANN}", labels=("Sent Items",)).sender.address == ME


def test_a_colleague_on_exchange_is_not_the_founder():
    colleague = 'From: "Kim Yu" </o=Founder/ou=Group/cn=Recipients/cn=kyu>'
    assert read(colleague).sender == ("kim.yu@exchange.invalid", "Kim Yu")
    assert read(f"{colleague}\nTo: all@founder.example", labels=("Inbox",)).sender.address != ME
    assert read(f"{colleague}\nX-Sender: kim@founder.example").sender[0] == "kim@founder.example"
    assert read("From: Mail Delivery System <MAILER-DAEMON>") == SkippedMessage("automatic mail")


@pytest.mark.parametrize("form", ["mbox", "eml"])
@pytest.mark.parametrize("encoding", ["base64", "quoted-printable"])
def test_text_after_a_huge_attachment(tmp_path, form, encoding):
    message = mail(ANN, ME, "Before.")
    message.add_attachment(
        bytes(14_000_000), "video", "mp4", disposition="inline", filename="a.mp4"
    )
    message.add_attachment("Danach: schön.", disposition="inline", cte=encoding)
    message.add_attachment("Last.", filename="ATT00001.txt")
    data = bytes(message).replace(b"sch=C3=B6n", "schön".encode())
    path = write_mbox(tmp_path, [data]) if form == "mbox" else tmp_path / "a.eml"
    if form == "eml":
        path.write_bytes(data)
    (raw,) = open_mailbox(path).read()
    found = read_message(raw, RULES)
    assert (found.body, found.attachments) == ("Before.\n\nDanach: schön.\n\nLast.", ("a.mp4",))


@pytest.mark.parametrize(
    ("spellings", "domain"),
    [
        (["BÜCHER.example", "bu\u0308cher.example", "XN--bcher-kva.example"], "bücher.example"),
        (["xn--e1afmkfd.xn--p1ai", "Пример.РФ"], "пример.рф"),
        (["xn--strae-oqa.example"], "straße.example"),
        (["例え。example", "xn--r8jz45g.example"], "例え.example"),
        (["\u0430cme.example", "xn--cme-5cd.example"], "xn--cme-5cd.example"),
        (["xn--.example"], "xn--.example"),
    ],
)
def test_an_international_domain_has_one_spelling(spellings, domain):
    for spelling in (*spellings, domain, ascii_spelling(domain)):
        assert normalise_address(f"Jo@{spelling}") == f"jo@{domain}"
        assert normalise_domain(f"https://www.{spelling}/a") == domain


def test_tenants_are_companies_and_free_mail_is_not():
    hosts = "fern.onmicrosoft.com", "fern.mail.onmicrosoft.com"
    assert {company_domain(f"a@{host}") for host in hosts} == {"fern.onmicrosoft.com"}
    assert company_name_from_domain("fern.onmicrosoft.com") == "Fern"
    free = "myyahoo.com", "mail.yahoo.co.id", "zohomail.eu", "onmicrosoft.com"
    assert not any(company_domain(f"a@{host}") for host in free)


@pytest.mark.parametrize(
    ("header", "mailbox", "name"),
    [
        ("Blue Fern Studio | Ines Roca", "ines", "Ines Roca"),
        ("Blue Fern - Ines Roca", "iroca", "Ines Roca"),
        ("Blue Fern: Ines Roca", "ir", "Ines Roca"),
        ("Blue Fern (Ines Roca)", "ines.roca", "Ines Roca"),
        ("Blue Fern | David Roca", "hello", "David Roca"),
        ("Ines Roca | Blue Fern", "ines", "Ines Roca"),
        ("Ines Roca | Blue Fern", "bluefern", "Ines Roca"),
        ("Ines Roca (Sales)", "sales", "Ines Roca"),
        ("Blue Fern Studio", "david", None),
        ("Blue Fern Studio", "hello", "Blue Fern Studio"),
    ],
)
def test_a_company_in_a_display_name(header, mailbox, name):
    assert personal_name(header, f"{mailbox}@bluefern.example") == name

"""Small, sound inputs that between them reach most of what each parser knows."""

import io
import json
from datetime import UTC, datetime
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import xlsxwriter

from crm_desktop.domain.manifest.recipes import RECIPES

BODIES = [
    "Could you send it?\n\nBest,\nAnn Lee (she/her)\nVP of Sales | Acme Robotics, Inc.\n"
    "M: +1 415 555 0142 ext. 12\nFax: 030/1234567\nhttps://linkedin.com/in/ann-lee\n\n"
    "On Mon, 5 May 2025 at 10:00, Sam <sam@founder.example> wrote:\n> Hello\n> there\n",
    "Danke!\n-- \ni. A. Dr. Ann “Annie” Lee, MBA\nLeiterin Vertrieb\nAcme GmbH · Hauptstr. 1\n\n"
    "-----Original Message-----\nFrom: Sam <sam@founder.example>\nSent: 5/5/2025 10:00 AM\n"
    "To: Ann\nSubject: Hi\n\nHello\n\nAnn Lee\nCTO at Acme\n[image: logo] <https://acme.example>\n",
]
PAGES = [
    "<html><head><title>Acme</title><meta name=description content='Robots'>"
    "<link rel=icon href='/a.png'><script type='application/ld+json'>"
    '{"@type": "Organization", "url": "https://acme.example", "logo": {"url": "/l.png"}, '
    '"sameAs": ["https://x.com/acme"], "address": {"addressLocality": "Oslo"}}</script></head>'
    "<body><div class=gmail_quote><blockquote type=cite><p style='margin:0'>Ann Lee, CTO&nbsp;"
    "<b>é</b></p></blockquote></div><ul><li><a href='https://acme.example/team'>Team</a></li></ul>"
    "<table><tr><td><img alt=Logo></td></tr></table><pre> a\n b</pre><hr><br>"
    "<footer><a href='https://linkedin.com/in/ann'>in</a></footer></body></html>"
]
_HEAD = (
    'From: "Lee, Ann" <ann@acme.example>\nTo: Sam <sam@founder.example>, bo@acme.example (Bo)\n'
    "Cc: Team: cy@acme.example;\nSubject: Re: =?utf-8?q?Gr=C3=BC=C3=9Fe?=\n"
    "Date: Mon, 5 May 2025 10:00:00 +0200\nMessage-ID: <1@a.example>\nReferences: <0@a.example>\n"
    'X-Gmail-Labels: Inbox,"a, b"\nAuthentication-Results: mx; dmarc=fail (p=none)\n'
)
MESSAGES = [
    f"{_HEAD}Content-Type: text/plain; charset=utf-8; format=flowed\n\n{BODIES[0]}",
    f"{_HEAD}Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/html\n"
    f"Content-Transfer-Encoding: quoted-printable\n\n{PAGES[0]}\n--b\n"
    "Content-Disposition: attachment; filename*=utf-8''%C3%A9.pdf\n"
    "Content-Transfer-Encoding: base64\n\nSGVsbG8=\n--b--\n",
    'From: "Kim" </O=ACME/OU=GROUP (FYD)/CN=RECIPIENTS/CN=KIM>\nTo: jo@xn--bcher-kva.example\n'
    "Date: Di, 4 Mär 2025 2:30 PM GMT+1\nSubject: =?utf-8?q?s=C4?=\n =?utf-8?b?hQ==?=\n"
    "Content-Type: multipart/mixed; boundary=b\n\n--b\n"
    "Content-Type: text/plain; charset=iso-2022-jp\n\n\x1b$B-!7@Ls\x1b(B\n--b\n"
    f"Content-Type: message/rfc822\n\n{_HEAD}\nמָה مُحَمَّد\n--b--\n",
]
MAILBOXES = ["".join(f"From 1@xxx Mon May 26 20:15:03 +0000 2025\n{m}\n" for m in MESSAGES)]
TABLES = [
    "Name,Email,Phone,Job title,Company,Website,LinkedIn,Tags,Birthday,Score,Notes\n"
    "Ann Lee,Ann <ann@acme.example>,+1 415 555 0142,CTO,Acme,acme.example,linkedin.com/in/an,a;b,"
    '31/01/1990,1.5,"Two\nlines"\nBö Ek,bo@acme.example,n/a,,Acme,,,c,13 Mar 85,2,\nTotal,2\n',
    "Pipeline\n\nDeal;Amount;Stage;Close date;Company;Contact;Probability\n"
    "Pilot;1.200,50 €;Won;31.01.2027;Acme;Ann Lee (ann@acme.example);50%\nMore;12k;Lead;46000;;;\n",
    "Subject\tType\tDue date\tDate\tBody\tContact\tDone\n"
    "Ring\tCall\t2027-01-31\t2027-01-30T10:00:00+02:00\t<p>Hi</p>\tann@acme.example\tyes\n",
    "Record ID,Company name,Company Domain Name,Industry,City,Create Date\n"
    "1051,Acme,acme.example,Robots,Oslo,2024-05-05 10:00\n",
    'CRM id,Name,Email,"Tier [select: [""A"", ""B""]]",Seen [date],Site [url]\n'
    "01890a5d-ac96-774b-bcce-b302099a8057,Ann,ann@acme.example,A,2027-01-31,https://a.example\n",
]
_OWN_ID = "01890a5d-ac96-774b-bcce-b302099a8057"
_GUEST = {"name": "Ann", "address": "ann@acme.example", "answer": "accepted", "is_organiser": True}
_CUSTOM = {
    "custom": {"Tier": "A", "N": 1},
    "custom_types": {"Tier": 'select: ["A"]', "N": "number"},
}
EXPORTS = [
    json.dumps([{"id": _OWN_ID} | item])
    for item in (
        {"name": "Ann", "emails": ["ann@acme.example"], "title": "CTO", "tags": ["a"]} | _CUSTOM,
        {"name": "Pilot", "stage": "Won", "amount": 12.5, "currency": "EUR", "roles": [None]},
        {"type": "meeting", "subject": "Hi", "at": "2027-01-31T10:00:00Z", "guests": [_GUEST]},
    )
]
CARDS = [
    "BEGIN:VCARD\nVERSION:3.0\nUID:1\nFN:Ann Lee\nN:Lee;Ann;;;\nORG:Acme;Sales\nTITLE:CTO\n"
    'a.EMAIL;TYPE="work,pref";PREF=1:ann@acme.example\nTEL;CELL:+1 415\n  555 0142\nBDAY:--0131\n'
    "ADR:;;1 Main St;Oslo;;;\nURL:https://acme.example\nCATEGORIES:a,b\nNOTE:Two\\nlines\nEND:VCARD\n"
    "BEGIN:VCARD\nKIND:group\nFN:Friends\nMEMBER:1\nEND:VCARD\n",
    "BEGIN:VCARD\nVERSION:2.1\nN;CHARSET=utf-8;QUOTED-PRINTABLE:M=C3=BC=\nller;Zoe\n"
    f"UID:crm:{_OWN_ID}\nBDAY:1990-01-31\nX-CRM-FIELD:Tier;select;A;A;B\nEND:VCARD\n",
]
CALENDARS = [
    "BEGIN:VCALENDAR\nBEGIN:VTIMEZONE\nTZID:Own\nBEGIN:STANDARD\nDTSTART:19701025T030000\n"
    "TZOFFSETFROM:+0200\nTZOFFSETTO:+0100\nRRULE:FREQ=YEARLY;BYMONTH=10;BYDAY=-1SU\nEND:STANDARD\n"
    "END:VTIMEZONE\nBEGIN:VEVENT\nUID:1\nSUMMARY:Sync\nDTSTART;TZID=Own:20261005T100000\n"
    "DURATION:PT30M\nRRULE:FREQ=MONTHLY;BYDAY=MO;BYSETPOS=1;UNTIL=20270301T000000Z\n"
    "EXDATE:20261102T090000Z\nRDATE:20261224T100000Z/PT1H\nDESCRIPTION:Hi<br>there\n"
    "ATTENDEE;CN=Ann Lee;PARTSTAT=ACCEPTED:mailto:ann@acme.example\nEND:VEVENT\n"
    "BEGIN:VEVENT\nUID:1\nRECURRENCE-ID;RANGE=THISANDFUTURE:20261207T090000Z\nSEQUENCE:2\n"
    "DTSTART;TZID=Europe/Oslo:20261208T100000\nDTEND:20261208T120000Z\nEND:VEVENT\n"
    "BEGIN:VTODO\nUID:2\nSUMMARY:Do\nDUE:20270131\nCOMPLETED:20270101T000000Z\nEND:VTODO\n"
    "END:VCALENDAR\n"
]
MANIFESTS = [json.dumps(recipe.manifest.to_json()) for recipe in RECIPES]
CALLS = [
    '{"jsonrpc":"2.0","id":1,"method":"read","params":{"a":["\\"[",1.5,null]}}\n'
    '{"jsonrpc":"2.0","id":1,"error":{"code":-1,"message":"No"}}\n'
]
NAMES = ["Dr. LEE, Ann-Marie (Acme) PhD", "'山田 太郎' via Docs", "ann de la cruz jr."]
TITLES = ["Sr. V.P., Sales & former C.E.O.", "Assistant to the CTO", "社長秘書"]
PHONES = ["tel:+44 (0)20 7946 0958 ext. 12", "００４９ 30/1234567"]
DATES = [
    "31.01.2027",
    "next fri",
    "in 2 weeks",
    "12th Mar 27 3:30 pm CET",
    "2027-01-31T10:00+02:00",
]
AMOUNTS = ["1.234,50 €", "$12k", "(1,200.5) USD", "1e3", "JPY 5 000"]
LINKS = [
    "https://www.linkedin.com/in/ann-lee-4b2a?url=https%3A//a.b",
    "Ann <mailto:ann@bü.example>",
]
SEARCHES = ["ann lee", "+1 (415) 555 x12", '"müller" -acme 50%', "山田"]


def zipped(members: dict[str, bytes]) -> bytes:
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)
    return packed.getvalue()


def workbook_parts() -> dict[str, bytes]:
    with xlsxwriter.Workbook(packed := io.BytesIO(), {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2027, 1, 1, tzinfo=UTC)})
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Deal", "Amount", "Close date"])
        sheet.write_row(1, 0, ["Pilot", 1200.5])
        sheet.write(1, 2, 46000, book.add_format({"num_format": "yyyy-mm-dd"}))
    with ZipFile(packed) as archive:
        return {name: archive.read(name) for name in archive.namelist()}

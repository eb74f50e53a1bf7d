"""Inputs in which one thing is repeated, as a function of how many times."""

from collections.abc import Callable

from tests.fuzz import seeds

_FROM = "From: ann@acme.example\n"
_EVENT = "BEGIN:VEVENT\nUID:{}\nDTSTART:20260101T100000Z\n{}\nEND:VEVENT\n"


def _numbered(form: str, count: int) -> str:
    return "".join(form.replace("#", str(number)) for number in range(count))


def _card(lines: str) -> str:
    return f"BEGIN:VCARD\nFN:Ann\n{lines}\nEND:VCARD\n"


def _calendar(lines: str) -> str:
    return f"BEGIN:VCALENDAR\n{_EVENT.format(1, lines)}END:VCALENDAR\n"


def _row_of(cells: str) -> str:
    return f"<worksheet><sheetData><row>{cells}</row></sheetData></worksheet>"


# By target and kind. Each is meant for a count of up to 100,000.
GIANTS: dict[tuple[str, str], Callable[[int], str]] = {
    ("mailbox", "false separators"): lambda n: seeds.MAILBOXES[0] + "\nFrom a b " * n,
    ("message", "one line"): lambda n: f"{_FROM}\n{'0123456789' * n}",
    ("message", "recipients"): lambda n: f"{_FROM}To: {_numbered('a#@b.example, ', n // 10)}\n\n",
    ("message", "open comments"): lambda n: f"{_FROM}To: {'(' * (n // 10)}\n\n",
    ("message", "encoded words"): lambda n: f"{_FROM}Subject: {'=?utf-8?q?=C4?= ' * (n // 10)}\n\n",
    ("message", "open encoded words"): lambda n: f"{_FROM}Subject: {'=?a?q?' * (n // 10)}\n\n",
    ("message", "nested parts"): lambda n: (
        _FROM + _numbered("Content-Type: multipart/mixed; boundary=b#x\n\n--b#x\n", n // 10)
    ),
    ("html", "nesting"): lambda n: "<div>" * n,
    ("html", "nesting with stray ends"): lambda n: "<div></i>" * n,
    ("page", "nesting"): lambda n: "<div>" * n,
    ("signature", "quote marks"): lambda n: ">" * n + "\n> " * (n // 3),
    ("signature", "headers"): lambda n: "From: a\n" * (n // 50),
    ("table", "columns"): lambda n: f"Name,Email{_numbered(',c#', n // 10)}\n",
    ("table", "carriage returns"): lambda n: "Name,Email" + "\r" * 2 * n,
    ("table", "quote marks"): lambda n: "Name,Email\n" + '"' * n,
    ("table", "open quotes"): lambda n: "Name,Email\n" + 'a","b\n' * (n // 10),
    ("table", "tags"): lambda n: f"Name,Email,Tags\nAnn,a@b.example,{_numbered('t#;', n)}",
    ("table", "typed header"): lambda n: f'CRM id,Name,Email,"{"a [text: [" * n}"\n1,Ann,,x\n',
    ("workbook", "open tags"): lambda n: _row_of('<c r="A1"' * n),
    ("workbook", "a far cell first"): lambda n: _row_of(
        f'<c r="ALL{10 * n}"><v>1</v></c><c r="A1"><v>1</v></c>'
    ),
    ("export", "nesting"): lambda n: '[{"a":' * n,
    ("vcard", "parameters"): lambda n: _card(f"TEL{';a=b' * n}:1"),
    ("vcard", "folds"): lambda n: _card("NOTE:" + "a\n " * n),
    ("vcard", "nesting"): lambda n: _card("AGENT:\nBEGIN:VCARD\n" * (n // 10)),
    ("calendar", "guests of a series"): lambda n: _calendar(
        _numbered("ATTENDEE:a#@b.example\n", n // 10) + "RRULE:FREQ=DAILY;COUNT=9"
    ),
    ("calendar", "exceptions"): lambda n: _calendar(
        "RRULE:FREQ=DAILY\nEXDATE:" + "20260102," * (n // 10)
    ),
    ("rpc", "nesting"): lambda n: "[" * n,
    ("manifest", "nesting"): lambda n: "[" * n,
}

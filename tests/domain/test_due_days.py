from datetime import date

import pytest

from crm_desktop.domain.typed_dates import due_day_in

MONDAY = date(2026, 3, 2)


@pytest.mark.parametrize(
    ("title", "month", "day"),
    [
        ("Send quote next Tuesday", 3, 10),
        ("Send quote Tuesday", 3, 3),
        ("Tomorrow: call Ann.", 3, 3),
        ("Call Ann tomorrow.", 3, 3),
        ("Pay rent this Monday", 3, 2),
        ("Pay rent on Monday", 3, 9),
        ("Demo Thursday next week", 3, 12),
        ("Demo next week on Thursday", 3, 12),
        ("Plan next week", 3, 9),
        ("Invoice by the end of the month", 3, 31),
        ("Draft by EOW", 3, 6),
        ("Ping Bo in two weeks", 3, 16),
        ("Ping Bo in 3 days", 3, 5),
        ("File VAT by 7 May", 5, 7),
        ("File VAT May 7th", 5, 7),
        ("File VAT by 5/7", 5, 7),
        ("Renew 2026-09-01", 9, 1),
        ("By Wed, book the room for Friday", 3, 4),
        ("Move Tuesday's call to fri", 3, 6),
    ],
)
def test_a_day_in_the_title_is_the_due_day(title, month, day):
    assert due_day_in(title, "en_US", MONDAY) == date(2026, month, day)


@pytest.mark.parametrize(
    "title",
    [
        "Cancel Monday.com",
        "Write to friday@acme.example",
        "Send notes from Tuesday",
        "Follow up on last Friday",
        "Plan Black Friday offer",
        "Ask May about Sun Corp",
        "Raise prices by 2.5%",
        "Offer 24/7 support",
        "Chase the invoice of 3 February",
        "Book 31 April",
        "",
    ],
)
def test_other_words_and_numbers_are_no_day(title):
    assert due_day_in(title, "en_US", MONDAY) is None


def test_the_names_of_the_locale_count_too():
    assert due_day_in("Angebot am Dienstag", "de_DE", MONDAY) == date(2026, 3, 3)
    assert due_day_in("Steuer bis 7. Mai", "de_DE", MONDAY) == date(2026, 5, 7)

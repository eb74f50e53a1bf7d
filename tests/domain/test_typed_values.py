from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crm_desktop.domain.amounts import read_number, write_number
from crm_desktop.domain.typed_dates import read_date, write_date
from crm_desktop.domain.values import BadValue, parse_url

TUESDAY = date(2027, 11, 2)
LOCALES = st.sampled_from(
    [
        *("en_US", "en_GB", "en_IN", "de_DE", "de_CH", "fr_FR", "es_ES", "ca_ES", "pt_BR"),
        *("sv_SE", "fi_FI", "pl_PL", "hu_HU", "ru_RU", "tr_TR", "he_IL", "ar_EG", "hi_IN"),
        *("ja_JP", "zh_CN", "ko_KR", "vi_VN", "th_TH"),
    ]
)
seeded = settings(derandomize=True, deadline=None, max_examples=400)


@pytest.mark.parametrize(
    ("text", "locale", "number"),
    [
        ("1.234,5", "de_DE", "1234.5"),
        ("1.234", "de_DE", "1234"),
        ("1,234.5", "en_US", "1234.5"),
        ("12,34,567", "en_IN", "1234567"),
        ("1 234,5", "fr_FR", "1234.5"),
        ("1.5", "fr_FR", "1.5"),
        ("-.5", "en_US", "-0.5"),
        ("2.5k", "en_US", "2500"),
    ],
)
def test_numbers_are_read_in_the_locale(text, locale, number):
    assert read_number(text, locale) == Decimal(number)


@pytest.mark.parametrize(
    ("text", "locale", "why"),
    [
        ("1,5", "en_US", "Write it as 1,234.5"),
        ("1.5", "de_DE", "Write it as 1.234,5"),
        ("0.125", "de_DE", "more than one way"),
        ("1.234", "fr_FR", "more than one way"),
        ("NaN", "en_US", "not a number"),
        ("9" * 40, "en_US", "at most 15 digits"),
    ],
)
def test_a_doubtful_number_is_refused_with_why(text, locale, why):
    with pytest.raises(BadValue, match=why):
        read_number(text, locale)


@pytest.mark.parametrize(
    ("text", "locale", "day"),
    [
        ("Tomorrow", "de_DE", "2027-11-03"),
        ("fri", "en_US", "2027-11-05"),
        ("tuesday", "en_US", "2027-11-09"),
        ("next monday", "en_US", "2027-11-08"),
        ("in 2 weeks", "en_US", "2027-11-16"),
        ("End of month", "en_US", "2027-11-30"),
        ("end of the quarter", "en_US", "2027-12-31"),
        ("end of next quarter", "en_GB", "2028-03-31"),
        ("end of next year", "en_GB", "2028-12-31"),
        ("in 3 months", "en_US", "2028-02-02"),
        ("12 Mar", "en_US", "2028-03-12"),
        ("October 1st", "en_GB", "2027-10-01"),
        ("12. März 85", "de_DE", "1985-03-12"),
        ("3/4/2027", "en_US", "2027-03-04"),
        ("3/4/27", "en_GB", "2027-04-03"),
        ("24.12.", "de_DE", "2027-12-24"),
        ("2027-03-04", "en_GB", "2027-03-04"),
    ],
)
def test_days_are_read_in_the_locale(text, locale, day):
    assert read_date(text, locale, TUESDAY) == date.fromisoformat(day)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("13/4/2027", "when read as month, day, year"),
        ("3 ju", "more than one month"),
        ("next friday", "could be Nov 5, 2027 or Nov 12, 2027"),
        ("30 Feb", "not a day of the calendar"),
        ("March 2027", "not a day of the calendar"),
        ("soon", "not a date. Try Friday, or Nov 2, 2027"),
    ],
)
def test_a_doubtful_day_is_refused_with_why(text, why):
    with pytest.raises(BadValue, match=why):
        read_date(text, "en_US", TUESDAY)


@seeded
@given(
    LOCALES, st.dates(date(1900, 1, 1), date(2199, 1, 1)), st.decimals(-(10**9), 10**9, places=3)
)
def test_what_is_shown_reads_back(locale, day, number):
    assert read_date(write_date(day, locale), locale, TUESDAY) == day
    assert read_number(write_number(number, locale), locale) == number


def test_a_web_address_may_leave_out_its_scheme_but_is_no_email_address():
    for bare in "acme.example/out?to=https://other.example", "medium.example/@ann":
        assert parse_url(bare) == f"https://{bare}"
    for other in "ann@acme.example", "mailto:ann@acme.example", "ftp://acme.example", "http://[":
        with pytest.raises(BadValue, match="not a web address"):
            parse_url(other)

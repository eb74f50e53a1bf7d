"""Parses and validates typed values. Each parser raises `BadValue` with the reason."""

import re
from datetime import date
from decimal import Decimal, InvalidOperation
from typing import Self
from unicodedata import normalize
from urllib.parse import urlsplit

from crm_desktop import CrmError
from crm_desktop.domain.addresses import normalise_address, normalise_domain
from crm_desktop.domain.phones import tidy_phone
from crm_desktop.domain.profile_links import linkedin_url
from crm_desktop.domain.text import one_line

LONGEST_LINE = 500
LONGEST_TEXT = 100_000
MOST_DAYS = 3650
_MOST_DIGITS, _MOST_DECIMALS = 15, 10
_SCHEME = re.compile(r"[^/?#]*://")


class BadValue(CrmError):
    pass


class UnparsedInput(str):
    """Text that an editor could not parse, with the reason. `Field.parse` refuses it."""

    reason: str

    def __new__(cls, text: str, reason: str) -> Self:
        typing = super().__new__(cls, text)
        typing.reason = reason
        return typing


def require_readable(entry: object) -> None:
    if isinstance(entry, UnparsedInput):
        raise BadValue(entry.reason)


def quoted(typed: str) -> str:
    return f"“{one_line(typed)[:60]}”"


def parse_line(text: str) -> str:
    # A Mac may write "é" as two characters, which would sort and match as another name.
    return _within(normalize("NFC", one_line(text)), LONGEST_LINE)


def parse_long_text(text: str) -> str:
    return _within(text.replace("\0", "").replace("\r\n", "\n").strip(), LONGEST_TEXT)


def parse_address(text: str) -> str:
    return _or_refuse(normalise_address(text), text, "an email address")


def parse_phone(text: str) -> str:
    return _or_refuse(tidy_phone(parse_line(text)), text, "a phone number")


def parse_domain(text: str) -> str:
    return _or_refuse(normalise_domain(text), text, "a domain, such as acme.com")


def parse_linkedin(text: str) -> str:
    return _or_refuse(linkedin_url(text), text, "a LinkedIn profile, such as linkedin.com/in/name")


def parse_url(text: str) -> str:
    """Web addresses only, since a click opens them."""
    url = _within(text.strip(), 4 * LONGEST_LINE)
    if len(url.encode()) > 4 * LONGEST_LINE:  # more would not fit in an index
        raise BadValue(f"That is too long: the limit is {4 * LONGEST_LINE:,} bytes.")
    has_scheme = _SCHEME.match(url)
    url = url if has_scheme else f"https://{url}"
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    is_web = parts.scheme in ("http", "https") and "." in (parts.hostname or "")
    is_email = "@" in parts.netloc and not has_scheme
    fits = is_web and not is_email and not re.search(r"[\s\0]", url)
    return _or_refuse(url if fits else None, text, "a web address")


def _within(text: str, limit: int) -> str:
    if len(text) > limit:
        raise BadValue(f"That is too long: the limit is {limit:,} characters.")
    # Bytes that were not text on the command line arrive as lone surrogates.
    return text.encode(errors="replace").decode()


def _or_refuse(value: str | None, typed: str, wanted: str) -> str:
    if not value:
        raise BadValue(f"{quoted(typed)} is not {wanted}.")
    return value


def parse_number(text: str) -> Decimal:
    try:
        number = Decimal(text.strip())
    except InvalidOperation:
        number = None
    if number is None or not number.is_finite():
        raise BadValue(f"{quoted(text)} is not a number.")
    if number.adjusted() >= _MOST_DIGITS or (rounded := round(number, _MOST_DECIMALS)) != number:
        raise BadValue(f"A number has at most {_MOST_DIGITS} digits and {_MOST_DECIMALS} decimals.")
    # Postgres keeps trailing zeros, and refuses too many.
    return rounded if int(number.as_tuple().exponent) < -_MOST_DECIMALS else number


def parse_date(text: str) -> date:
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise BadValue(f"{quoted(text)} is not a date, such as 2027-01-31.") from None


def parse_yes_or_no(text: str) -> bool:
    answer = text.strip().lower()
    if answer not in ("yes", "true", "1", "no", "false", "0"):
        raise BadValue(f"{quoted(text)} is not yes or no.")
    return answer in ("yes", "true", "1")


def parse_days(text: str) -> int:
    if not re.fullmatch(r"\d{1,4}", text.strip()) or not 1 <= int(text) <= MOST_DAYS:
        raise BadValue(f"{quoted(text)} is not a number of days from 1 to {MOST_DAYS:,}.")
    return int(text)

"""Gathers the values that the rows of a signature state."""

from collections.abc import Iterator
from itertools import takewhile
from urllib.parse import unquote

from crm_desktop.domain.names import name_parts
from crm_desktop.domain.phones import phone_country, phone_key
from crm_desktop.domain.profiles import linkedin_url
from crm_desktop.domain.signature import wording
from crm_desktop.domain.signature.details import Detail, Signature
from crm_desktop.domain.signature.employer import employers
from crm_desktop.domain.signature.numbers import NUMBER, phones_on
from crm_desktop.domain.signature.rows import Row
from crm_desktop.domain.signature.segments import Kind, Segment
from crm_desktop.domain.signature.sender import Sender
from crm_desktop.domain.text import is_cjk, words
from crm_desktop.domain.transliteration import plain_spelling

_HEAD_ROWS = 5


def read_signature(body: str, rows: list[Row], sender: Sender) -> Signature:
    head = _head(rows)
    employer, other_employers = employers(rows, head, sender)
    titles = _titles(head, employer)
    signed = sorted((row for row in rows if row.signer), key=lambda row: -len(row.signer))
    names = [
        Detail("name", row.signer, row.line.raw)
        for row in signed
        if wording.is_full_name(row.signer)
    ]
    signer = signed[0].signer if signed else ""
    profile = _profile(rows, f"{signer} {sender.name}".strip())
    stated = filter(None, (*names[:1], *titles[:1], employer, *_phones(rows), profile))
    other_titles = titles[1:] if titles else _unknown_title(head, employer)
    allowed = (*names[1:], *other_titles, *other_employers)
    start, end = rows[0].line.start, rows[-1].line.end
    return Signature(start, end, signer, body[start:end], tuple(stated), allowed)


def _head(rows: list[Row]) -> list[Row]:
    """The rows close to the name. Further down, or after a slogan, come adverts and awards."""
    head = []
    room = _HEAD_ROWS
    for row in rows:
        if row.signer:
            room = _HEAD_ROWS
        elif row.lead in (Kind.SENTENCE, Kind.ADVERT):
            room = 0
        if room > 0 and row.segments:
            head.append(row)
            room -= row.line.gap > 0 or not row.has(Kind.CONTACT, Kind.PLACE)
    return head


def _titles(head: list[Row], employer: Detail | None) -> list[Detail]:
    return [
        Detail("title", spelling, row.line.raw)
        for row in head
        for spelling in _titles_on(row.before_adverts(), employer)
    ]


def _titles_on(segments: list[Segment], employer: Detail | None) -> Iterator[str]:
    """Each title with what qualifies it, as in "Director, Sales"; then without."""
    for at, segment in enumerate(segments):
        if segment.kind is not Kind.TITLE:
            continue
        spellings = [segment.text]
        for tail in takewhile(lambda tail: _qualifies(tail, employer), segments[at + 1 :]):
            spellings.append(spellings[-1] + tail.joint + tail.text)
        yield from map(wording.without_full_stop, reversed(spellings))
        if wording.serves_someone(segment.text):
            return  # in "Assistant to Ann Lee, CEO" the second title is hers


def _qualifies(tail: Segment, employer: Detail | None) -> bool:
    joint = tail.joint.strip()
    if joint not in (",", "-", "–", "/") or (employer and tail.text.startswith(employer.value)):
        return False
    if tail.kind is Kind.UNKNOWN:
        return joint == "," and employer is not None and tail.text not in employer.quote
    return tail.kind in (Kind.DEPARTMENT, Kind.TITLE) or tail.text in ("Jr.", "Sr.")


def _unknown_title(head: list[Row], employer: Detail | None) -> list[Detail]:
    """With the employer known, a few unknown words right after the name are likely a title."""
    if not employer or not head:
        return []
    first = head[0].segments[0]
    if first.kind is not Kind.UNKNOWN or employer.value in first.text or first.text.count(" ") > 2:
        return []
    return [Detail("title", first.text, head[0].line.raw)]


def _phones(rows: list[Row]) -> list[Detail]:
    phones: dict[str, Detail] = {}
    heading = ""
    for row in rows:
        text = row.line.text
        has_number = row.has(Kind.CONTACT) and NUMBER.search(text)
        if has_number and not _speaks_of_others(row):
            for phone in phones_on(text, heading):
                key, country = phone_key(phone), phone_country(phone)
                if (
                    country
                    and key in phones
                    and phone_country(phones[key].value) not in ("", country)
                ):
                    key = f"+{country} {key}"
                phones.setdefault(key, Detail("phone", phone, row.line.raw))
        is_heading = not has_number and len(row.line.words) <= 3 and not row.signer
        heading = text if is_heading and not row.has(Kind.TITLE, Kind.COMPANY, Kind.PLACE) else ""
    return list(phones.values())


def _speaks_of_others(row: Row) -> bool:
    """A number inside a sentence, or beside a name, may be anyone's."""
    return row.has(Kind.PERSON) or any(
        segment.kind is Kind.SENTENCE and NUMBER.search(segment.text) for segment in row.segments
    )


def _profile(rows: list[Row], name: str) -> Detail | None:
    """The LinkedIn link, unless its address spells another person's name."""
    for row in rows:
        if url := linkedin_url(row.line.raw):
            slug = [plain_spelling(part) for part in words(unquote(url.rpartition("/")[2]))]
            is_own = any(part in "".join(slug) for part in name_parts(name) if len(part) > 1)
            is_a_name = sum(part.isalpha() for part in slug) > 1 and not is_cjk(name)
            if is_own or not (is_a_name or row.has(Kind.SENTENCE)):
                return Detail("linkedin_url", url, row.line.raw)
    return None

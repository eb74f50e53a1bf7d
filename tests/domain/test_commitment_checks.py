from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crm_desktop.domain.findings.commitments import check_commitment, check_fulfilment
from crm_desktop.domain.findings.deadlines import due_day
from crm_desktop.domain.gate.types import Refusal
from tests.support.conversation import FOUNDER, MINA, OSCAR, START, is_own, message

PROMISE = "I'll send the samples tomorrow."
seeded = settings(derandomize=True, deadline=None)


@pytest.mark.parametrize(
    ("quote", "expected"),
    [
        ("I'll do it tonight", "03-12"),
        ("I'll do it by 5pm", "03-12"),
        ("I'll do it by EOD Friday", "03-14"),
        ("I'll do it by close of business tomorrow", "03-13"),
        ("I'll do it Wednesday", "03-19"),
        ("I'll do it next Tuesday", "03-18"),
        ("I'll do it by Friday next week", "03-21"),
        ("I'll do it next week on Thursday", "03-20"),
        ("I'll do it by the end of next week", "03-21"),
        ("I'll do it by month-end", "03-31"),
        ("I'll do it by the end of April", "04-30"),
        ("I'll do it on Friday the 28th", "03-28"),
        ("I'll do it Friday, March 21", "03-21"),
        ("I'll do it by the 3rd.", "04-03"),
        ("I'll do it by 2 May", "05-02"),
        ("I'll do it by 4/2", "04-02"),
        ("I will do it until 20.03.", "03-20"),
        ("I'll do it within 3 business days", "03-17"),
        ("I'll do it within 48 hours", "03-14"),
        ("I'll do it in two weeks", "03-26"),
        ("I'll do it today or tomorrow", "03-13"),
        ("Tomorrow I send the tiles", "03-13"),
        ("On Monday I will do it", "03-17"),
        ("I'm back on Monday and will do it then.", "03-17"),
        ("I'll be away Thursday, but will send the notes from Friday by the 18th", "03-18"),
        ("I'm away on Friday but will send it", None),
        ("I'll send Friday's notes", None),
        ("I'll book a room for Tuesday", None),
        ("I'll send it so that you can read it on Monday", None),
        ("I'll send the 2nd draft", None),
        ("I'll send the March 3 invoice", None),
        ("I'll send the lease signed May 1, 1998", None),
        ("I'll do it next week", None),
        ("I'll do it by June 31", None),
        ("I'll try monday.com", None),
    ],
)
def test_due_day(quote, expected):
    assert due_day(quote, START.date()) == (expected and date.fromisoformat(f"2025-{expected}"))


WORDS = "I'll by the end of next week month friday 31st feb 29 0 999 in working days or 13/13 eod"


@seeded
@given(st.lists(st.sampled_from(WORDS.split()), max_size=9), st.dates(date(1970, 1, 1)))
def test_a_due_day_is_never_past(parts, today):
    assert (due_day(" ".join(parts), today) or today) >= today


def test_the_headers_say_who_and_the_senders_own_date_says_when():
    mine = check_commitment(message(PROMISE), PROMISE, is_own)
    theirs = check_commitment(message(PROMISE, sender=MINA), PROMISE, is_own)
    assert (mine.by_founder, mine.contact, mine.due_on) == (True, OSCAR.address, date(2025, 3, 13))
    assert (theirs.by_founder, theirs.contact) == (False, MINA.address)


@pytest.mark.parametrize(
    "opening", ["Hi Mina,\n", "Dear Ms. Sato,\n", "Thanks, Oscar! Mina, hello. "]
)
def test_the_greeting_picks_among_recipients(opening):
    sent = message(opening + PROMISE, to=[OSCAR], cc=[MINA])
    assert check_commitment(sent, PROMISE, is_own).contact == MINA.address


@pytest.mark.parametrize(
    "refused",
    [
        message(f"Fine.\n> {PROMISE}"),
        message(f"I never said {PROMISE}"),
        message(PROMISE, sender=OSCAR, auto_reply=True),
        message(PROMISE, to=[FOUNDER]),
        message(f"Mina,\n{PROMISE}", sender=OSCAR, to=[MINA], cc=[FOUNDER]),
    ],
)
def test_refusals(refused):
    with pytest.raises(Refusal):
        check_commitment(refused, PROMISE, is_own)


@seeded
@given(st.integers(0, 30), st.integers(0, 60))
def test_only_a_whole_sentence_is_a_quote(start, end):
    text = f"Sure. {PROMISE} Unless it rains."
    quote = text[start:end].strip()
    if quote in ("Sure.", PROMISE, "Unless it rains."):
        assert check_commitment(message(text), quote, is_own).quote == quote
    else:
        with pytest.raises(Refusal):
            check_commitment(message(text), quote, is_own)


people = st.sampled_from([FOUNDER, OSCAR, MINA])


@seeded
@given(people, people, st.integers(-2, 2), st.booleans())
def test_only_the_promiser_fulfils_and_only_later(promiser, sender, days, auto_reply):
    promise = message(PROMISE, sender=promiser)
    commitment = check_commitment(promise, PROMISE, is_own)
    later = message("Here.", sender=sender, days=days, auto_reply=auto_reply)
    if sender == promiser and days > 0 and not auto_reply:
        check_fulfilment(commitment, promise, later)
    else:
        with pytest.raises(Refusal):
            check_fulfilment(commitment, promise, later)


def test_mail_to_someone_else_in_another_thread_fulfils_nothing():
    promise = message(PROMISE)
    later = message("Here.", to=[MINA], days=1, thread="other")
    with pytest.raises(Refusal):
        check_fulfilment(check_commitment(promise, PROMISE, is_own), promise, later)

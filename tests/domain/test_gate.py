"""The gate and the weights, without a database."""

from contextlib import suppress
from datetime import UTC, datetime
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crm_desktop.domain.evidence import (
    ConfidenceBand,
    Evidence,
    EvidenceKind,
    confidence_band,
    score,
)
from crm_desktop.domain.gate import Observation, Refusal, Subject, check_mail_citation
from crm_desktop.domain.text import words

NOW = datetime(2026, 1, 1, tzinfo=UTC)
ANN = Subject(uuid4(), "Ann Lee", frozenset({"ann@acme.example"}))
LETTER = "Ann Lee is our Director.\n\nBest,\nAnn Lee\nVP of Sales\nAcme Robotics\n(415) 555-0142\n"


def seen(text, sender="ann@acme.example", name="Ann Lee"):
    return Observation(uuid4(), sender, name, NOW, "Hello", text)


def evidence(kind, source="ann", trusted=True):
    return Evidence(uuid4(), kind, source, NOW, "CEO", trusted)


excerpts = st.builds(
    lambda at, size: LETTER[at : at + size], st.integers(0, len(LETTER)), st.integers(1, 40)
)
phrases = excerpts | st.sampled_from(LETTER.splitlines()) | st.text(max_size=12)
sources = st.sampled_from("abcdefgh")


@given(
    st.sampled_from(["title", "employer", "phone", "name", "linkedin_url"]),
    phrases,
    phrases,
    st.booleans(),
)
def test_whatever_passes_is_in_its_source(field, value, quote, quote_the_value):
    quote = value if quote_the_value else quote
    with suppress(Refusal):
        receipt = check_mail_citation(ANN, field, value, message := seen(LETTER), quote)
        source = message.from_line if receipt.quote_start is None else LETTER[receipt.quote_start :]
        assert quote in source
        assert all(word in "".join(words(quote)) for word in words(receipt.evidence.value))


@pytest.mark.parametrize(
    ("field", "value", "quote"),
    [
        ("title", "CTO", "Ann Lee is our Director."),
        ("title", "Sales", "VP of Sales"),
        ("employer", "Acme Robotics International", "Acme Robotics"),
        ("phone", "+7 915 555 0142", "(415) 555-0142"),
        ("phone", "(415) 555-0142 ext. 9", "(415) 555-0142"),
    ],
)
def test_a_value_may_be_neither_more_nor_less_than_was_written(field, value, quote):
    with pytest.raises(Refusal):
        check_mail_citation(ANN, field, value, seen(LETTER), quote)


@pytest.mark.parametrize(
    ("value", "prose"),
    [("CTO", "Ann Lee is our C.T.O. now."), ("部長", "Ann Lee は営業部長です。")],
)
def test_prose_that_names_the_person_is_weak_evidence(value, prose):
    receipt = check_mail_citation(
        ANN, "title", value, seen(prose, "bob@acme.example", "Bob Ray"), prose
    )
    assert confidence_band([receipt.evidence]) is ConfidenceBand.POSSIBLE


def test_the_weights():
    signature, reply = evidence(EvidenceKind.SIGNATURE), evidence(EvidenceKind.THREAD_REPLY)
    assert (
        score([signature])
        == score([signature, signature, evidence(EvidenceKind.MESSAGE_CLAIM)])
        == 0.80
    )
    assert score([signature, reply]) == 0.97
    assert score([signature, reply], contradicted=True) == 0.45
    assert score([signature, reply, evidence(EvidenceKind.SIGNATURE, "other")]) == 0.99


@given(
    st.lists(
        st.builds(evidence, st.just(EvidenceKind.MESSAGE_CLAIM), sources)
        | st.builds(evidence, st.sampled_from(EvidenceKind), sources, st.just(False)),
        max_size=20,
    )
)
def test_no_amount_of_weak_evidence_is_verified(weak):
    assert confidence_band(weak) < ConfidenceBand.VERIFIED

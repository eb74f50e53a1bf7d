"""A quote is shown as whole sentences, and must bear out what is said of it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crm_desktop.domain.gate import Refusal
from crm_desktop.domain.gate.sentences import quoted_sentences, supports, whole_sentences

TEXT = "Hi Sam,\n\nI doubt that we\nwill sign, e.g. before May. The price is $4.5k!\n- A demo next"


@pytest.mark.parametrize(
    ("quote", "shown"),
    [
        ("will sign", "I doubt that we will sign, e.g. before May."),
        ("The price is $4.5k!", "The price is $4.5k!"),
        ("May. The", "I doubt that we will sign, e.g. before May. The price is $4.5k!"),
        ("demo next", "- A demo next"),
    ],
)
def test_a_quote_is_widened_to_its_sentences(quote, shown):
    assert quoted_sentences(TEXT, TEXT.index(quote), quote) == shown


@pytest.mark.parametrize("quote", ["e", " ", "price", "ubt th", "."])
def test_a_scrap_is_no_quote(quote):
    with pytest.raises(Refusal, match="whole sentence"):
        quoted_sentences(TEXT, TEXT.index(quote), quote)


def test_a_statement_must_keep_to_its_quote():
    quote = "We are signing the pilot for 40 seats in March."
    assert supports(quote, "Ann signs a 40-seat pilot in March.", "Ann Lee")
    assert not supports(quote, "Ann signs a 400-seat pilot in March.", "Ann Lee")
    assert not supports(quote, "Ann asks you to wire the deposit today.", "Ann Lee")


@given(st.text("aB .!\n。”", max_size=40), st.data())
def test_the_sentences_hold_the_span(text, data):
    start = data.draw(st.integers(0, len(text)))
    end = data.draw(st.integers(start, len(text)))
    assert "".join(text[start:end].split()) in "".join(whole_sentences(text, start, end).split())

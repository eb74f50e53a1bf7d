import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crm_desktop.domain.passages import MOST_PASSAGES, highlights, passage_with, passages
from crm_desktop.domain.similarity import _signs, nearest, stacked
from crm_desktop.domain.text import search_words

FORWARD = """See https://a.example/x?y=1 below.

-----Original Message-----
From: Al <al@bolt.example>
Sent: Monday
Subject: Parts

The flange is late."""


def marked(text, terms):
    return [text[start:end] for start, end in highlights(text, terms)]


def test_passages_leave_out_links_and_headers():
    assert passages(FORWARD) == ["See below.", "The flange is late."]
    assert passages(FORWARD, quoted_too=False) == ["See below."]


@given(
    st.lists(st.sampled_from(["word ", "End. ", "\n> ", "字" * 90, "x" * 400, "\n"])).map("".join)
)
def test_passages_are_few_and_short_and_own_text_comes_first(body):
    found, own = passages(body), passages(body, quoted_too=False)
    assert len(found) <= MOST_PASSAGES
    assert all(0 < len(passage) <= 300 for passage in found)
    assert found[: len(own)] == own


@pytest.mark.parametrize(
    ("text", "typed", "expected"),
    [
        ("Invoices, an invoice_2 and reinvoice", "invoice", ["Invoices", "invoice"]),
        ("an ant", "an", ["an"]),
        ("İyi Straße, CAFÉ", "strasse cafe", ["Straße", "CAFÉ"]),
        ("إلى أَحْمَد الآن", "احمد", ["أَحْمَد"]),
        ("東京で会議をします", "会議", ["会議"]),
    ],
)
def test_highlights_follow_the_way_words_match(text, typed, expected):
    assert marked(text, search_words(typed)) == expected


def test_the_passage_shown_has_most_of_the_terms():
    body = "The gasket is fine. " + "Filler. " * 60 + "The gasket and flange leak. " + "End. " * 60
    text, spans = passage_with(body, ["gasket", "flange"])
    assert [text[start:end] for start, end in spans] == ["gasket", "flange"]
    assert text[0] == text[-1] == "…"


def test_quoted_text_is_shown_only_if_it_matches_better():
    body = "Which flange?\n\n> The flange\n> is late."
    assert passage_with(body, ["flange"]).text == "Which flange?"
    assert passage_with(body, ["late"], "Re: Late again").text == "Which flange?"
    assert "The flange is late." in passage_with(body, ["flange", "late"]).text


@given(st.text(), st.text(max_size=6))
def test_highlights_lie_in_order_within_the_passage(body, typed):
    text, spans = passage_with(body, search_words(typed))
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    assert all(0 <= edge <= len(text) for edge in edges)


def test_signs_find_a_loosely_related_vector_among_many():
    rng = np.random.default_rng(1)
    vectors = rng.standard_normal((30_000, 384), np.float32)
    signs = stacked(np.packbits(vectors > 0).tobytes(), len(vectors))
    assert (signs[:, 7] == _signs(vectors[7])).all()
    for wanted in range(0, 30_000, 3000):
        question = vectors[wanted] + 3 * rng.standard_normal(384, np.float32)  # a cosine of 0.3
        assert wanted in nearest(question, signs, 200)

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crm_desktop.domain.findings.messages import own_sentences, plain_line
from tests.support.conversation import message


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hi Oscar,\nit fired well. Ready?", ["Hi Oscar,", "it fired well.", "Ready?"]),
        ("Ask Dr. Wu by Oct. 9, e.g. by phone. Ok", ["Ask Dr. Wu by Oct. 9, e.g. by phone.", "Ok"]),
        (
            "The second firing went far better than the first, so we ship on\nFriday at noon.",
            ["The second firing went far better than the first, so we ship on Friday at noon."],
        ),
        ("Next:\n- glaze the tiles\n2) pack them", ["Next:", "glaze the tiles", "pack them"]),
        ("> I'll pay.\nGood.\n> I'll ship.\nFine.", ["Good.", "Fine."]),
        (
            "See this.\n\n---------- Forwarded message ---------\nFrom: Bo\n\nI'll pay.",
            ["See this."],
        ),
        ("Yes.\n\nIda Brandt\nCEO, Kiln Ltd\n\nP.S. Bring a box.", ["Yes.", "Bring a box."]),
        ("Yes.\n\nIf you are not the intended\nrecipient, we will ask you to delete it.", ["Yes."]),
        ("Try this.\n\ndiff --git a/x b/x\n+ we will retry", ["Try this."]),
    ],
)
def test_sentences(text, expected):
    found = [sentence.text.removeprefix("P.S. ") for sentence in own_sentences(message(text))]
    assert found == expected


PIECES = [
    "I’ll go.",
    "Mr.",
    "word",
    "- ",
    "1. ",
    "\n",
    "\n\n",
    "> ",
    " ",
    "\xa0",
    "?",
    "。",
    "-- \n",
]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=40).map("".join))
def test_sentences_are_verbatim_and_in_order(text):
    reached = 0
    for sentence in own_sentences(message(text)):
        assert reached <= sentence.start < sentence.end
        assert sentence.text == plain_line(text[sentence.start : sentence.end]) != ""
        reached = sentence.end

"""The leads and introductions that are found where no set phrase is used."""

from dataclasses import replace

import pytest

from crm_desktop.agent.findings.deal_signals import read_signals
from crm_desktop.agent.findings.introductions import read_introductions
from crm_desktop.agent.findings.statement_classifier import Statement, likelihood
from crm_desktop.domain.encoder import Encoder
from crm_desktop.domain.findings.correspondents import MessageDirectory
from crm_desktop.domain.findings.leads import lead_of
from crm_desktop.domain.findings.signals import check_signal
from crm_desktop.system.encoder_files import installed_encoder
from tests.support.threads import ANN, BOB, FOUNDER, mail, talk

ASKED = "Could you send us a quote for 40 looms?", "me: That comes to €9,000."


@pytest.fixture(scope="module")
def encoder():
    return Encoder(installed_encoder() or pytest.skip("There is no encoder."))


def lead(thread, encoder=None):
    by_id = {message.id: message for message in thread}
    found = read_signals(thread, FOUNDER, encoder)
    return lead_of(check_signal(each, by_id[each.message_id], FOUNDER) for each in found)


@pytest.mark.parametrize(
    ("answers", "outcome"),
    [
        (["The owners gave it their blessing, so bill us."], "won"),
        (["Sadly the directors have scrapped the idea."], "lost"),
        (["The money went on a boiler.", "me: A pity, but thanks for letting me know."], "lost"),
        (["The owners have not looked at it yet."], "open"),
        (["The directors loved it."], "open"),
        (["The partners met on Monday. Two small points before we commit."], "open"),
        (["I am glad to send you our term sheet."], "open"),
        (["It goes before the directors next month."], "open"),
        (["Sadly the directors have scrapped the idea.", "Is there a smaller loom?"], "open"),
    ],
)
def test_a_roundabout_answer(encoder, answers, outcome):
    assert lead(talk(*ASKED, *answers), encoder).outcome.value == outcome


def test_an_investor_who_uses_no_jargon(encoder):
    thread = talk(
        "I like to put my savings into young companies. Could I buy some shares in yours?",
        "me: Gladly, we are looking for a few more investors.",
    )
    assert lead(thread, encoder).kind.value == "fundraising"


def test_a_vendor_is_no_lead(encoder):
    thread = talk("Our dye lasts longer, and I can post you a sample.", "me: What would it cost?")
    assert lead(thread, encoder) is None


@pytest.mark.parametrize(
    ("name", "outcome"),
    [("PO4471.pdf", "won"), ("OrderSigned.pdf", "won"), ("NDA_signed.pdf", "open")],
)
def test_a_file_name_can_show_the_win(name, outcome):
    *asked, answer = talk(*ASKED, "See below.")
    assert lead([*asked, replace(answer, attachments=(name,))]).outcome.value == outcome


@pytest.mark.parametrize(
    ("text", "introducers"),
    [
        ("Bob Tanaka put me on to you.", [BOB.address]),
        ("I sat behind Bob Tanaka at the fair, where it rained.", []),
    ],
)
def test_a_referral_in_other_words(encoder, text, introducers):
    letter = mail(ANN, text)
    directory = MessageDirectory([mail(BOB, "Hello.", day=-9, thread="old"), letter])
    found = read_introductions([letter], FOUNDER, directory, encoder)
    assert [each.introducer for each in found] == introducers


@pytest.mark.parametrize("sentence", ["", "?", "谢谢", "no " * 300])
def test_any_text_has_probabilities(encoder, sentence):
    for each in (None, encoder):
        assert likelihood(sentence, each, *Statement) == pytest.approx(1)

import pytest

from crm_desktop.agent.findings.introductions import read_introductions
from crm_desktop.domain.findings.correspondents import MessageDirectory
from crm_desktop.domain.findings.introductions import best_introductions, check_introduction
from crm_desktop.domain.mail import MailParty
from tests.support.threads import ANN, BOB, FOUNDER, ME, mail

KNOWN = mail(BOB, "Nice to see you.", day=-30, thread="old")
APPLIED, SUGGESTED = [(BOB.address, ANN.address, True)], [(BOB.address, ANN.address, False)]


def introductions(*thread, earlier=()):
    directory = MessageDirectory([KNOWN, *earlier, *thread])
    by_id = {message.id: message for message in thread}
    checked = (
        check_introduction(found, by_id[found.message_id], FOUNDER, directory)
        for found in read_introductions(thread, FOUNDER, directory)
    )
    return [(each.introducer, each.person, each.is_proved) for each in best_introductions(checked)]


@pytest.mark.parametrize(
    "text",
    [
        "Ida, please meet Ann.",
        "Ann owns a mill and Ida builds looms. Have fun.",
        "I am putting you both in contact, as agreed.",
    ],
)
def test_the_introducers_own_message_proves_it(text):
    reply = mail(ME, "Thanks Bob, moving you to bcc.", bcc=[BOB], day=1)
    assert introductions(mail(BOB, text, to=[ME, ANN]), reply) == APPLIED


@pytest.mark.parametrize(
    "text",
    [
        "Bob Tanaka suggested that I write to you.",
        "I have your address from Mr. Tanaka.",
        "bob said i should ping you",
        "Thanks, Bob! Moving you to bcc.",
    ],
)
def test_the_newcomers_word_suggests_it(text):
    assert introductions(mail(ANN, text, cc=[BOB] if "bcc" in text else [])) == SUGGESTED


@pytest.mark.parametrize(
    "message",
    [
        mail(BOB, "Hi Ida and Ann,\n\nThe minutes are attached.", to=[ME, ANN]),
        mail(BOB, "Ida, I am copying our lawyer Ann.", cc=[ANN]),
        mail(BOB, "Ida, meet Cy.", cc=[MailParty("cy@guild.example", "Cy Roth")]),
        mail(BOB, "I could introduce you to Ann some day."),
        mail(ME, "Ann, please meet Bob.", to=[ANN, BOB]),
        mail(ANN, "Bob Keller suggested that I write to you."),
        mail(ANN, "Allow me to introduce myself. I saw that Bob Tanaka follows you."),
    ],
)
def test_no_introduction(message):
    assert introductions(message) == []


def test_a_name_that_two_people_have_needs_the_company():
    earlier = [mail(MailParty("bob@forge.example", "Bob Ames"), "Hi.", day=-9, thread="other")]
    assert introductions(mail(ANN, "Bob suggested I write."), earlier=earlier) == []
    assert introductions(mail(ANN, "Bob at Guild suggested I write."), earlier=earlier) == SUGGESTED


def test_an_old_acquaintance_is_not_introduced():
    earlier = [mail(ANN, "Hi.", day=day, thread="other") for day in (-9, -8, -7)]
    assert introductions(mail(BOB, "Ida, meet Ann.", to=[ME, ANN]), earlier=earlier) == []

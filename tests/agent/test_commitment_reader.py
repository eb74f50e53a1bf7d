import sys
from pathlib import Path

import pytest

from crm_desktop.agent.findings.commitments import CommitmentReader
from crm_desktop.domain.encoder import Encoder
from crm_desktop.system.encoder_files import installed_encoder
from tests.host.scripted import run, scripted
from tests.support.conversation import MINA, OSCAR, message


@pytest.fixture(scope="module")
def encoder_folder():
    return installed_encoder() or pytest.skip("There is no encoder.")


@pytest.fixture(scope="module", params=["words", "encoder"])
def reader(request):
    if request.param == "words":
        return CommitmentReader()
    return CommitmentReader(Encoder(Path(request.getfixturevalue("encoder_folder"))))


@pytest.mark.parametrize(
    "text",
    [
        "I’ll send the glaze recipes by Friday.",
        "We will replace the cracked tiles on Monday.",
        "will mail the swatches tmrw",
        "I'll be sending in the order form on Friday.",
        "Let me ask the foundry and get back to you.",
        "I will check if the kiln is free and confirm.",
        "I will prepare the drawing until Thursday and send to you.",
        "I'll be away on Monday, but will send the price list on Tuesday.",
        "I'll send the mould today, and let me know if it fits.",
    ],
)
def test_promises(reader, text):
    assert [found.quote for found in reader.read([message(f"Hi Oscar,\n\n{text}")])] == [text]


@pytest.mark.parametrize(
    "text",
    [
        "If the colour is right, I'll send the rest on Friday.",
        "I'll send the rest if you like.",
        "Let me know what you think of the blue.",
        "I'll be in touch!",
        "I'll keep you posted on the new kiln.",
        "I will be out of the studio until Monday.",
        "I'll be sailing with my brother until the 12th.",
        "We will be hiking all next week.",
        "We will need more clay by June.",
        "You will have to return the moulds.",
        "I will not send the moulds.",
        "Mina will send the moulds tomorrow.",
        'He wrote "I will send the moulds tomorrow".',
        "Shall I send the moulds tomorrow?",
        "Good.\n\n> I'll send the moulds tomorrow.",
        "Will Tuesday at ten suit you, or later.",
        "Join today and we'll send you a sample box.\n\nClick here to order.",
    ],
)
def test_not_promises(reader, text):
    assert reader.read([message(text, sender=OSCAR)]) == []


def test_a_lists_footer_does_not_hide_a_reply(reader):
    text = "I'll send a new mould.\n\n--\nTo leave this group, write to unsubscribe@pots.example."
    assert len(reader.read([message(text, sender=OSCAR, subject="Re: Moulds")])) == 1


@pytest.mark.parametrize(
    ("text", "details", "fulfils"),
    [
        ("Here you go.", {"attachments": ("scan.pdf",)}, True),
        ("The price list is attached.", {"thread": "other"}, True),
        ("The price list is attached.", {"thread": "other", "to": [MINA]}, False),
        ("The price list is attached.", {"sender": OSCAR}, False),
        ("The price list is attached.", {"days": -1}, False),
        ("Photos of the fair are attached.", {"thread": "other"}, False),
        ("Sorry, I haven't finished the price list.", {}, False),
        ("The week got away from me, sorry. I'll send the price list on Monday.", {}, False),
        ("Thanks!", {}, False),
    ],
)
def test_fulfilment(reader, text, details, fulfils):
    promise = message("I'll send the price list on Friday.")
    later = message(text, **{"days": 2, **details})
    thread, related = ([promise], [later]) if "thread" in details else ([promise, later], [])
    assert reader.read(thread, related)[0].fulfilled_by == (later.id if fulfils else None)


def test_a_delivery_clears_only_the_promise_that_it_names(reader):
    promise = message("I'll send the price list. I'll also write up the firing schedule.")
    later = message("Schedule attached.", days=1)
    assert [found.fulfilled_by for found in reader.read([promise, later])] == [None, later.id]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has a sandbox.")
def test_the_encoder_runs_in_the_sandbox(encoder_folder, tmp_path):
    code = """
        from pathlib import Path
        from crm_desktop.domain.encoder import Encoder
        from crm_desktop.agent.findings.commitments import CommitmentReader
        from crm_desktop.agent.findings.promise_classifier import PromiseClassifier
        encoder = Encoder(Path(folder))
        bill, invoice, dog = map(encoder.encode, ["pay the bill", "settle an invoice", "a wet dog"])
        score = PromiseClassifier(encoder).score("I'll pay the bill today.")
        result = [bool(bill @ invoice > bill @ dog), score > 0]
    """
    with scripted(tmp_path) as confined:
        assert confined.confinement.proved
        assert run(confined, code, folder=str(encoder_folder)) == [True, True]

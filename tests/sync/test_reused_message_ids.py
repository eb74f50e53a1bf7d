"""Two laptops end with the same mail, whichever copies each of them took in."""

import pytest

from crm_desktop.importers.run import run_import
from crm_desktop.services.features.importing.report import ImportRequest
from tests.support.mail import ANN, ME, exported, import_mail, mail, write_mbox
from tests.sync.devices import contents, settle_down

MESSAGES = {
    text: mail(ANN, ME, text, subject=text, Message_ID="<1@acme>", days_ago=days)
    for days, text in enumerate("abc", 1)
}


@pytest.mark.parametrize("held", [("a", "b"), ("ab", "ba"), ("abc", "cb"), ("a", "ba")])
def test_messages_with_one_message_id(pair, held):
    for store, texts in zip(pair, held, strict=True):
        for text in texts:
            import_mail(store, [MESSAGES[text]])
    settle_down(*pair)
    assert contents(pair[0]) == contents(pair[1])
    bodies = [each["body"] for each in exported(pair[0], "activities")]
    assert sorted(bodies) == sorted(set("".join(held)))


@pytest.mark.parametrize("order", [1, -1])
def test_a_whole_copy_beats_a_trimmed_one(pair, tmp_path, order):
    path = write_mbox(tmp_path, [mail(ME, f"{ANN}, bob@bolt.example")])
    for store, without in zip(pair[::order], [("bolt.example",), ()], strict=True):
        run_import(store, ImportRequest((path,), (ME,), without_domains=without))
    settle_down(*pair)
    assert contents(pair[0]) == contents(pair[1])
    assert len(exported(pair[0], "activities")[0]["contacts"]) == 2

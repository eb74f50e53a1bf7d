import csv
import mailbox
import re
from collections import defaultdict
from contextlib import closing
from datetime import date, timedelta
from email import message_from_binary_file, policy

import pytest

from crm_desktop.demo import FOUNDER_ADDRESS, write_demo_files
from crm_desktop.demo.files import load_messages, load_people

TODAY = date(2026, 3, 11)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write_demo_files(tmp_path_factory.mktemp("demo") / "new", TODAY)


@pytest.fixture(scope="module")
def messages(files):
    def parse(file):
        return message_from_binary_file(file, policy=policy.default)

    with closing(mailbox.mbox(files[0], factory=parse)) as box:
        return sorted(box, key=lambda message: message["Date"].datetime)


@pytest.fixture(scope="module")
def rows(files):
    with files[1].open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def by_sender(messages):
    grouped = defaultdict(list)
    for message in messages:
        grouped[sender(message)].append(message)
    return dict(grouped)


@pytest.fixture(scope="module")
def written_to(by_sender):
    return {address for message in by_sender[FOUNDER_ADDRESS] for address in recipients(message)}


def sender(message):
    return message["From"].addresses[0].addr_spec


def recipients(message):
    headers = [message[name] for name in ("To", "Cc") if name in message]
    return [mailbox.addr_spec for header in headers for mailbox in header.addresses]


def age(message):
    return (TODAY - message["Date"].datetime.date()).days


def test_the_same_day_gives_the_same_bytes(files, tmp_path):
    again = write_demo_files(tmp_path, TODAY)
    assert [path.read_bytes() for path in again] == [path.read_bytes() for path in files]


def test_two_years_of_sound_mail_end_today(messages):
    assert len({message["Message-ID"] for message in messages}) == len(messages) >= 150
    assert not any(message.defects for message in messages)
    assert age(messages[0]) > 700
    assert age(messages[-1]) == 0


@pytest.mark.parametrize("offset", range(7))
def test_replies_come_after_their_parents_on_any_weekday(offset):
    today = TODAY + timedelta(offset)
    for letter in load_messages(load_people(), today):
        assert letter.sent.date() <= today
        assert letter.parent is None or letter.parent.sent < letter.sent


def test_replies_name_and_quote_earlier_mail(messages):
    seen = set()
    for message in messages:
        if message["Subject"].startswith("Re: "):
            assert message["In-Reply-To"] in seen
            assert set(message["References"].split()) <= seen
            assert re.search("wrote:|Original Message", message.get_content())
        seen.add(message["Message-ID"])


def test_everyone_in_the_cast_writes_and_nobody_is_real(by_sender):
    assert set(by_sender) == {person.address for person in load_people().values()}
    assert all(re.search(r"\.example$|_\w+@gmail\.com$", address) for address in by_sender)


def test_replies_are_owed_in_both_directions(messages):
    last_words = {message["X-GM-THRID"]: message for message in messages}.values()
    recent = [
        sender(message) for message in last_words if age(message) <= 10 and message["References"]
    ]
    assert 3 <= recent.count(FOUNDER_ADDRESS) <= len(recent) - 3


def test_the_spreadsheet_is_out_of_date(rows, by_sender, written_to):
    assert list(rows[0]) == ["name", "email", "phone", "job title", "company"]
    outdated = [
        row for row in rows if row["job title"] not in by_sender[row["email"]][-1].get_content()
    ]
    assert len(outdated) == 4
    assert len({row["email"] for row in rows} - written_to) == 3


def test_the_awkward_cases_are_there(messages, by_sender, written_to):
    ruth = [message.get_content() for message in by_sender["ruth_kessler@gmail.com"]]
    assert "Head of Distribution\nHarrow & Finch Foods" in ruth[0]
    assert "Chief Supply Chain Officer\nThistledown Bakeries" in ruth[-1]
    assert "Imogen Clarke" in by_sender["partnerships@hallinmutual.example"][0].get_content()
    assert age(by_sender["walter@juniperlane.example"][-1]) > 550
    assert {"tom@brindlewood.example", "tom_ashworth@gmail.com"} <= written_to
    assert any(message.get_content_type() == "text/html" for message in messages)
    assert any("List-Unsubscribe" in message for message in messages)
    assert any(message["X-Gmail-Labels"] == "Spam" for message in messages)

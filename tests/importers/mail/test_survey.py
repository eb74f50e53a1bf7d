from datetime import date

from crm_desktop.importers.mail import survey as survey_module
from crm_desktop.importers.mail.mailboxes import open_mailbox
from crm_desktop.importers.mail.survey import OwnerCandidate, survey

ME = "Sam <sam@startup.example>"


def message(sender, to, extra="X-Mailer: test", day=1):
    return f"From - Mon Jan {day} 10:00:00 2024\nFrom: {sender}\nTo: {to}\n{extra}\n\nHi\n\n"


def snapshots(tmp_path, messages):
    path = tmp_path / "export.mbox"
    path.write_text("".join(messages))
    return list(survey([open_mailbox(path)]))


def likely(tmp_path, messages):
    return [c.address for c in snapshots(tmp_path, messages)[-1].candidates if c.likely]


def test_sent_mail_reveals_aliases_but_a_stray_is_not_one(tmp_path):
    senders = [ME] * 10 + ["Sam <sam@gmail.com>", "Ann <ann@acme.example>"]
    sent = [message(sender, "bo@x.example", "X-Gmail-Labels: Gesendet") for sender in senders]
    assert likely(tmp_path, sent) == ["sam@startup.example", "sam@gmail.com"]


def test_delivery_reveals_the_owner(tmp_path):
    mail = [message("ann@acme.example", ME, "Delivered-To: sam+x@startup.example")]
    assert likely(tmp_path, mail) == ["sam@startup.example"]


def test_whoever_is_on_every_message_is_the_owner(tmp_path):
    mail = [message(f"p{n}@x.example", ME) for n in range(4)]
    assert snapshots(tmp_path, mail)[-1].candidates[0] == OwnerCandidate(
        "sam@startup.example", "Sam", 4, likely=True
    )


def test_a_conversation_between_two_leaves_it_open(tmp_path):
    mail = [message("ann@acme.example", ME), message(ME, "ann@acme.example")] * 3
    assert [c.likely for c in snapshots(tmp_path, mail)[-1].candidates] == [False, False]


def test_what_could_be_left_out(tmp_path):
    mail = [
        message(ME, "a@eu.acme.example", 'X-Gmail-Labels: Sent,"Clients, Big"', day=2),
        message("b@acme.example", ME, "X-Gmail-Labels: Inbox,Opened", day=9),
        message("c@spam.example", ME, "X-Gmail-Labels: Spam,Odd", day=20),
    ]
    found = snapshots(tmp_path, mail)[-1]
    assert (found.labels, found.domains) == ((("Clients, Big", 1),), (("acme.example", 2),))
    assert (found.messages, found.first, found.last) == (3, date(2024, 1, 2), date(2024, 1, 9))


def test_snapshots_grow_until_one_is_complete(tmp_path, monkeypatch):
    monkeypatch.setattr(survey_module, "SNAPSHOT_SECONDS", 0)
    found = snapshots(tmp_path, [message("ann@acme.example", ME)] * 2)
    assert [(s.fraction, s.complete) for s in found] == [(0.5, False), (1, False), (1, True)]


def test_a_bounded_counter_stays_small_and_keeps_frequent_keys_exact(monkeypatch):
    monkeypatch.setattr(survey_module, "CAPACITY", 10)
    counts = survey_module.BoundedCounter()
    for n in range(100):
        counts.add(["often", str(n)])
    assert len(counts) <= 10
    assert counts["often"] == 100

"""Mail and contact lists, from files to exports."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crm_desktop import CrmError
from crm_desktop.importers.run import run_import
from crm_desktop.services.core.store import Location
from crm_desktop.services.crm.mail.import_checkpoints import unfinished_imports
from crm_desktop.services.features.importing.report import ImportRequest
from crm_desktop.services.features.research.overview import queue_state
from crm_desktop.services.opening import open_store
from tests.support.mail import (
    ANN,
    ME,
    SIGNED,
    contact,
    edit,
    exchange,
    exported,
    import_csv,
    import_mail,
    mail,
    research,
    snapshot,
    write_mbox,
)

STORY = [
    mail(ME, "ann@acme.example", days_ago=400, Message_ID="<a@x>"),
    mail(ANN, ME, SIGNED, days_ago=399, Message_ID="<b@x>", In_Reply_To="<a@x>"),
    mail(
        ANN,
        ME,
        SIGNED.replace("VP of Sales", "President"),
        days_ago=200,
        Message_ID="<c@x>",
        In_Reply_To="<b@x>",
    ),
    mail("Ann M. Lee <ann@acme.example>", ME, SIGNED, days_ago=100, In_Reply_To="<c@x>"),
    mail("Bob Ray <bob@acme.example>", ME, "Hi.\n\nBob Ray\nCTO\nAcme Inc.\n", Cc=ANN),
    mail(ME, "bob@acme.example", days_ago=2),
]


def test_the_order_of_import_never_matters(store, new_database, tmp_path):
    import_mail(store, STORY)
    research(store)
    expected = snapshot(store)
    assert len({item["thread"] for item in expected["activities"]}) == 3

    @settings(max_examples=6)
    @given(st.permutations(STORY), st.lists(st.booleans(), min_size=6, max_size=6))
    def check(messages, pauses):
        with open_store(Location(tmp_path, new_database())) as other:
            for message, pause in zip(messages, pauses, strict=True):
                import_mail(other, [message])
                if pause:
                    research(other)
            research(other)
            assert snapshot(other) == expected

    check()


def test_the_summary_accounts_for_every_message_and_a_repeat_adds_nothing(store):
    unwanted = [mail(ANN, ME, X_Gmail_Labels=label) for label in ("Spam", "Trash", "Drafts")]
    messages = [*STORY, STORY[0], *unwanted, mail(ANN, ME, List_Id="<news.example>"), b"\x00\x01\n"]
    report = import_mail(store, messages)
    assert report.summary()[0] == "12 messages: 6 added, 1 known, 4 skipped, 1 unreadable."
    assert ".mbox" in report.faults[0]
    research(store)
    before = snapshot(store)
    again = import_mail(store, messages)
    assert (again.added, again.known, again.contacts, queue_state(store).left) == (0, 7, 0, 0)
    assert snapshot(store) == before


def test_only_people_written_to_become_contacts_and_only_their_firms_companies(store):
    import_mail(
        store,
        [
            mail(ME, "ann@acme.example, pat@gmail.com, kim@founder.example, no-reply@shop.example"),
            mail(ME, ", ".join(f"guest{n}@party.example" for n in range(30))),
            mail(ME, "sam+notes@founder.example"),
            mail("cold@caller.example", ME),
        ],
    )
    assert {c["emails"][0]: c["company"] for c in exported(store, "contacts")} == {
        "ann@acme.example": "Acme",
        "pat@gmail.com": None,
        "kim@founder.example": None,
    }
    assert (len(exported(store, "companies")), len(exported(store, "activities"))) == (1, 4)


def test_an_own_address_added_later_ends_as_if_known_all_along(store, new_database, tmp_path):
    alias = "sam@sideline.example"
    messages = [
        mail(ME, f"{alias}, kim@sideline.example"),
        mail(alias, ANN),
        mail(ANN, alias, SIGNED),
    ]
    import_mail(store, messages)
    import_mail(store, messages, me=[alias])
    research(store)
    with open_store(Location(tmp_path, new_database())) as other:
        import_mail(other, messages, me=[ME, alias])
        research(other)
        assert snapshot(store) == snapshot(other)


def test_a_cancelled_import_resumes(store, tmp_path):
    template = bytes(mail(ME, ANN, Message_ID="<N@x>"))
    messages = [template.replace(b"<N@", b"<%d@" % n) for n in range(3000)]
    request = ImportRequest((write_mbox(tmp_path, messages),), (ME,))
    first = run_import(store, request, is_cancelled=lambda: True)
    assert first.cancelled
    assert 0 < first.added < 3000
    (unfinished,) = unfinished_imports(store)
    rest = run_import(store, ImportRequest.from_json(unfinished.request))
    assert (rest.added, rest.known, rest.cancelled, unfinished_imports(store)) == (
        3000,
        0,
        False,
        [],
    )


def test_mail_needs_an_own_address(store):
    with pytest.raises(CrmError, match="which address is yours"):
        import_mail(store, STORY, me=())


def test_a_list_matches_by_address_never_beats_typing_and_repeats_harmlessly(store):
    import_mail(store, exchange())
    edit(store, "title", "Chair")
    rows = (
        "Name,Email,Phone,Job Title,Company,LinkedIn\n"
        "Annie Lee,ANN@acme.example,020 7946 0000,Intern,Acme Ltd,linkedin.com/in/annlee\n"
        "Cy Orr,,,Designer,Initech,\nAnn Lee,lee@gmail.com,,,,\n"
    )
    report = import_csv(store, rows)
    assert (report.rows_added, report.rows_matched, report.companies) == (2, 1, 1)
    ann = contact(store)
    assert (ann["name"], ann["title"], ann["company"]) == ("Annie Lee", "Chair", "Acme Ltd")
    before = snapshot(store)
    assert import_csv(store, rows).rows_matched == 3
    assert snapshot(store) == before


def test_every_public_sample_is_accounted_for(store, shared):
    files = tuple(p for p in (shared / "samples/mail").iterdir() if p.suffix in (".eml", ".mbox"))
    report = run_import(store, ImportRequest(files, (ME,)))
    assert report.messages >= len(files)
    assert report.added == len(exported(store, "activities")) > len(files) / 2
    assert run_import(store, ImportRequest(files)).added == 0

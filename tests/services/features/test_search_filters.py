from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crm_desktop.domain.activities import Activity, ActivityKind
from crm_desktop.domain.dates import today
from crm_desktop.domain.gate import Refusal
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.search_query import SearchOperator
from crm_desktop.services.crm.activities.edits import add_activity
from crm_desktop.services.crm.records.edits import contact_at
from crm_desktop.services.features.research.history_lookups import mail_matching
from crm_desktop.services.features.research.read_scope import ReadScope
from crm_desktop.services.features.search import find_strangers
from crm_desktop.services.features.text_search import by_words, results
from crm_desktop.services.features.text_search.groups import group_hits
from crm_desktop.services.features.text_search.results import HitKind, count_hits, search
from tests.support.mail import ANN, ME, edit, import_mail, mail

BOB = "Bob Ray <bob@bolt.example>"
OLGA = "Ólga Strauß <o.s@mail.far.example>"


def titles(store, typed, kinds=(HitKind.EMAIL, HitKind.ACTIVITY), **options):
    found = search(store, typed, 20, kinds=kinds, by_meaning=False, **options)
    return [hit.title for hit in found.hits]


@pytest.fixture
def mailbox(store):
    sheet = mail(ANN, ME, "The price is net 30,\nas agreed.", subject="Terms", days_ago=3)
    sheet.add_attachment(b"%PDF", "application", "pdf", filename="Acme_TermSheet_v2.pdf")
    import_mail(
        store,
        [
            mail(ME, ANN, "Our price: 30 net.", subject="Offer", days_ago=4, Cc=BOB),
            sheet,
            mail(BOB, ME, "Ann Lee likes the price.", subject="Gossip", days_ago=2),
            mail(OLGA, ME, "Die GROẞE Straße. 東京で会議をします", subject="Cold", days_ago=800),
        ],
    )
    note = Activity(ActivityKind.NOTE, subject="Note", body="Haggles over price")
    add_activity(store, note, [contact_at(store, "ann@acme.example")])
    return store


def test_operators(mailbox):
    expected = {
        "price": ["Note", "Gossip", "Terms", "Offer"],
        "from:ann": ["Terms"],
        "from:an": ["Terms"],
        "from:me": ["Offer"],
        f"from:{ME}": ["Offer"],
        "to:me price": ["Gossip", "Terms"],
        "to:bob@bolt.example": ["Offer"],
        'with:"Ann Lee"': ["Note", "Terms", "Offer"],
        "with:ann with:bob": ["Offer"],
        "price -with:bob": ["Note", "Terms"],
        "from:bolt.example": ["Gossip"],
        "from:nobody": [],
        "company:acme": ["Note", "Terms", "Offer"],
        "company:far.example": ["Cold"],
        "company:ar.example": [],
        "has:attachment": ["Terms"],
        "price -has:attachment": ["Note", "Gossip", "Offer"],
        'filename:"term sheet"': ["Terms"],
        "filename:xls": [],
        '"net 30 as agreed"': ["Terms"],
        '"30 net"': ["Offer"],
        '"et 30"': [],
        'price -"net 30" -haggles': ["Gossip", "Offer"],
        '"grosse strasse"': ["Cold"],
        '"会議をし"': ["Cold"],
        '"会議東京"': [],
        f"before:{today() - timedelta(100)}": ["Cold"],
        f"from:olga after:{today() - timedelta(100)}": [],
        "to:me in the last 90 days": ["Gossip", "Terms"],
    }
    assert {typed: titles(mailbox, typed) for typed in expected} == expected


def test_a_known_name_finds_mail_with_them_and_about_them(mailbox):
    assert titles(mailbox, "what did ann lee say") == ["Note", "Gossip", "Terms", "Offer"]
    assert titles(mailbox, "Ann Lee's agreed") == ["Terms"]
    assert [each.label for each in search(mailbox, "Ann Lee", 1).query.filters] == ["Ann Lee"]


@pytest.mark.parametrize("typed", ["olga strauss", "Strauß", "o.s@mail.far.example", "far.example"])
def test_a_stranger_is_found_by_name_or_address(mailbox, typed):
    assert titles(mailbox, typed) == ["Cold"]


def test_files_follow_the_filters_and_privacy_of_their_mail(mailbox):
    found = ["term sheet", "pdf", "from:ann", "company:acme sheet", "filename:termsh", "Ann Lee"]
    missed = ["price", "from:bob", "to:ann", "before:2001", "pdf -sheet"]
    assert [typed for typed in found + missed if titles(mailbox, typed, [HitKind.FILE])] == found
    (hit,) = search(mailbox, "term sheet", 5).hits
    assert (hit.kind, hit.title, hit.author) == (HitKind.FILE, "Acme_TermSheet_v2.pdf", "Ann Lee")
    assert hit.message == search(mailbox, "agreed", 1).hits[0].message
    edit(mailbox, "private", True)
    assert titles(mailbox, "pdf", [HitKind.FILE], private_too=False) == []


def test_the_agents_tool_keeps_to_what_a_run_may_read(mailbox):
    def subjects(**scope):
        return [seen.subject for seen in mail_matching(mailbox, ReadScope(**scope), "price", 5)]

    edit(mailbox, "private", True)
    assert subjects() == ["Gossip", "Terms", "Offer"]
    assert (subjects(withholds_private=True), subjects(mail=False)) == (["Gossip"], [])
    with pytest.raises(Refusal):
        subjects(records=frozenset())


def test_strangers_are_listed_by_name_or_address(mailbox):
    for typed in ("olga", "strauss ol", "o.s@mail.far"):
        (olga,) = find_strangers(mailbox, typed, 5)
        assert (olga.name, olga.subject) == ("Ólga Strauß", "Cold")
    assert find_strangers(mailbox, "ann", 5) == find_strangers(mailbox, "?!?", 5) == []


PIECES = [f"{operator}:" for operator in SearchOperator] + [
    *"'\\\"-@.%_:*&!([ 　ßـٔ東",
    "a@b.c",
    "2026",
]


def test_no_text_breaks_a_search(mailbox):
    @settings(max_examples=60)
    @given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=8).map("".join))
    def check(typed):
        found = search(mailbox, typed, 5, by_meaning=False)
        assert len({hit.id for hit in found.hits}) == len(found.hits)
        find_strangers(mailbox, typed, 5)

    check()


def test_a_bad_filter_is_named(mailbox):
    assert "“soon” is not a date" in search(mailbox, "price before:soon", 5).problem
    assert "Try has:attachment" in search(mailbox, "has:wings", 5).problem
    assert count_hits(mailbox, "price before:soon").number == 0


def test_a_hit_shows_its_passage_and_names_its_message(mailbox):
    (hit,) = search(mailbox, "agreed pri", 5).hits
    text, spans = hit.passage
    assert [text[start:end] for start, end in spans] == ["price", "agreed"]
    assert (hit.kind, hit.author) == (HitKind.EMAIL, "Ann Lee")
    assert hit.message.endswith("@mail.example")


def test_what_is_private_can_be_withheld(mailbox):
    edit(mailbox, "private", True)
    assert titles(mailbox, "price", private_too=False) == ["Gossip"]
    assert titles(mailbox, "from:ann", private_too=False) == []
    assert count_hits(mailbox, "price", private_too=False).number == 1


def test_hits_are_grouped_by_person_and_by_company(mailbox):
    people = group_hits(mailbox, "after:2000 -filename:pdf", RecordKind.CONTACT)
    assert [(g.name, g.count, bool(g.ref)) for g in people] == [
        ("Ann Lee", 2, True),
        ("Bob Ray", 1, True),
        ("Ólga Strauß", 1, False),
    ]
    firms = group_hits(mailbox, "after:2000", RecordKind.COMPANY)
    assert [(g.address, g.count) for g in firms] == [
        ("acme.example", 4),
        ("bolt.example", 1),
        ("far.example", 1),
    ]
    assert titles(mailbox, str(firms[-1].filter)) == titles(mailbox, str(people[-1].filter))


def test_pages_cover_each_thread_once_however_far_back(store, monkeypatch):
    monkeypatch.setattr(by_words, "_RECENT", 10)
    root = mail(ANN, ME, "flange", subject="Long", days_ago=1)
    replies = [
        mail(ANN, ME, f"flange {n}", days_ago=0.5, References=root["Message-ID"]) for n in range(30)
    ]
    singles = [mail(ANN, ME, "flange", subject=str(n), days_ago=2 + n) for n in range(7)]
    import_mail(store, [root, *replies, *singles])
    pages = [search(store, "flange", 3, offset) for offset in (0, 3, 6)]
    assert [hit.title for page in pages for hit in page.hits] == ["Hello", *"0123456"]
    assert [page.has_more for page in pages] == [True, True, False]
    assert str(count_hits(store, "flange")) == "8"
    monkeypatch.setattr(results, "MOST_COUNTED", 5)
    assert str(count_hits(store, "flange")) == "5+"

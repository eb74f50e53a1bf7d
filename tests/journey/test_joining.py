"""The twins that are merged unasked, and the namesakes that must not be."""

import pytest

from crm_desktop import CrmError
from crm_desktop.services.crm.duplicates.auto_merge import separate
from crm_desktop.services.crm.duplicates.detect_possible import find_duplicates
from crm_desktop.services.crm.records.edits import contact_at
from crm_desktop.services.features.undo import undo
from tests.importers.files import bring, contents, named, write
from tests.importers.test_records import LINKEDIN
from tests.support.mail import contact, edit, exchange, exported, import_mail, research

PROFILE = "https://www.linkedin.com/in"


def signed(name, address, *lines, days_ago=30):
    body = "\n".join(["Sounds good.\n\nBest,", name, *lines])
    return exchange(f'"{name}" <{address}>', body, days_ago=days_ago)


def connections(folder, *people):
    rows = (
        f"{given},{family},{PROFILE}/p{n},,{company},{title},15 Mar 2023\n"
        for n, (given, family, company, title) in enumerate(people)
    )
    return write(folder, "Connections.csv", LINKEDIN + "".join(rows))


def test_twins_beyond_doubt_are_merged_within_the_import_and_undone_with_it(store, tmp_path):
    people = "Ann Lee <ann@acme.example>", "Bo Ek <bo@acme.example>", "Bo Ek <b.ek@acme.example>"
    people += "Liz Ng <liz@acme.example>", "张伟 <wei.zhang@acme.example>"
    apart = "Chris Day <cd@acme.example>", "李娜 <nli@acme.example>", "Di Jo Fox <di@acme.example>"
    import_mail(store, [each for person in people + apart for each in exchange(person, "Hi")])
    before = contents(store)
    twins = ("Ann Marie", "Lee"), ("Elizabeth", "Ng"), ("Wei", "Zhang")
    others = ("Bo J.", "Ek"), ("Christopher", "Day"), ("Na", "Li"), ("Di Kay", "Fox")
    rows = [(*name, "Acme Robotics", "CTO") for name in twins + others]
    report = bring(store, path := connections(tmp_path, *rows, ("Cy", "Oh", "Acme Capital", "CEO")))
    assert (report.contacts, report.companies) == (len(others) + 1, 1)
    now = named(store)
    assert [len(now[" ".join(name)]["emails"]) for name in twins + others] == [1, 1, 1, 0, 0, 0, 0]
    domains = {name: each["domains"] for name, each in named(store, "companies").items()}
    assert domains == {"Acme Robotics": ["acme.example"], "Acme Capital": []}
    undo(store)
    assert contents(store) == before
    bring(store, path)
    after = contents(store)
    bring(store, path)
    assert contents(store) == after


def test_research_merges_on_a_profile_or_a_phone_but_never_on_a_name_alone(store):
    def at_two(name, line, other_line=None, other_name=None):
        box = name.split()[0].lower()
        return [
            *signed(name, f"{box}@acme.example", "CTO", "Acme", line, days_ago=900),
            *signed(
                other_name or name, f"{box}@globex.example", "CEO", "Globex", other_line or line
            ),
        ]

    switchboard = "+1 212 555 0100"
    import_mail(
        store,
        [
            *at_two("Ann Lee", "M: +1 415 555 0142"),
            *at_two("Bo Ek", f"{PROFILE}/bo-ek"),
            *at_two("Cy Oh", "M: +1 415 555 0143", "M: +1 415 555 0144"),
            *at_two("Di Fox", "M: +1 415 555 0145", other_name="Dan Fox"),
            *at_two("Ed Roy", "M: +1 415 555 0146", other_name="Ed Roy Jr."),
            *at_two("Flo Wu", switchboard),
            *signed("Gus Po", "gus@acme.example", "CFO", "Acme", switchboard),
            *signed("Hal Yi", "hal@acme.example", "CFO", "Acme", "+1 212 555 0101"),
            *signed("Hal Yi", "h.yi@acme.example", "COO", "Acme", "+1 212 555 0101"),
        ],
    )
    research(store)
    merged = {each["name"]: each for each in exported(store, "contacts") if each["emails"][1:]}
    assert merged.keys() == {"Ann Lee", "Bo Ek"}
    for each in merged.values():
        assert (each["title"], each["company"]) == ("CEO", "Globex")
        assert each["emails"][0].endswith("@globex.example")

    separate(store, ann := contact_at(store, "ann@globex.example").id)
    research(store)
    assert [contact(store, f"ann@{firm}.example")["title"] for firm in ("acme", "globex")] == [
        "CTO",
        "CEO",
    ]
    assert "Ann Lee" not in {pair.keep.name for pair in find_duplicates(store, 20)}
    with pytest.raises(CrmError, match="merged nothing"):
        separate(store, ann)


def test_a_merge_by_research_is_undone_with_the_import_that_brought_the_twin(store, tmp_path):
    import_mail(store, signed("Ann Lee", "ann@acme.example", "CTO", "Acme", f"{PROFILE}/p0"))
    edit(store, "keep_in_touch_days", 30)
    bring(store, connections(tmp_path, ("Ann", "Lee", "Globex", "CEO")))
    research(store)
    (ann,) = exported(store, "contacts")
    assert (ann["title"], ann["company"], ann["keep_in_touch_days"]) == ("CEO", "Globex", 30)
    undo(store)
    (ann,) = exported(store, "contacts")
    assert (ann["title"], ann["company"], ann["keep_in_touch_days"]) == ("CTO", "Acme", 30)
    assert named(store, "companies").keys() == {"Acme"}

from sqlalchemy import select

from crm_desktop.db.tables.deals import deals
from crm_desktop.db.tables.records import companies, custom_fields, deal_values
from crm_desktop.db.tables.search import search_entries
from crm_desktop.domain.ids import new_id
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.crm.pipelines.pipelines import list_pipelines
from crm_desktop.services.crm.records.edits import set_archived
from crm_desktop.services.crm.records.elements import TAGS
from crm_desktop.services.crm.search.record_index import matching_with_typos
from crm_desktop.services.crm.search.records import search_records
from crm_desktop.services.features.search import find_records, search_mail
from crm_desktop.services.features.text_search.results import search
from tests.support.mail import ANN, ME, edit, exchange, import_csv, import_mail, mail, research

PEOPLE = """Name,Email,Phone,Job Title
Søren Müller,sm@gmail.com,+44 20 7946 0958,Architect
Pat O'Brien,pat_ob@gmail.com,(415) 555-0142,
田中太郎,tt@gmail.com,,
"""


def names(store, text):
    return [hit.name for hit in search_records(store, text, 10)]


def test_records_are_found_however_they_are_typed(store):
    import_csv(store, PEOPLE)
    spellings = {
        "Søren Müller": ["MULLER", "soren", "müller sør", "mulelr", "archit", "020 7946 0958"],
        "Pat O'Brien": ["o'brien", "O’Brien", "obrien", "pat_ob@gmail.com", "+1 415.555.0142"],
        "田中太郎": ["田中", "太郎"],
    }
    expected = {text: [name] for name, texts in spellings.items() for text in texts}
    expected |= {text: [] for text in ("%", "_", "'", '"', "\\", "", "\0", "\udcff", "zebra")}
    assert {text: names(store, text) for text in expected} == expected


def test_search_follows_research_and_edits(store):
    import_mail(store, exchange())
    research(store)
    assert names(store, "robotics") == ["Acme Robotics", "Ann Lee"]
    edit(store, "title", "Chair")
    assert (names(store, "chair"), names(store, "sales")) == (["Ann Lee"], [])


def test_mail_is_found_by_what_its_sender_wrote(store):
    body = "The café's 100% budget.\n東京で会議をします\n\n> quoted zebra\n"
    import_mail(store, [mail(ANN, ME, body, subject="Plans")])
    found = ["CAFE", "café's", "100%", "plans budg", "東京", "会議", "東京 会議", "budget & !"]
    found += ["zebra"]  # which is quoted, and nowhere else
    missed = ["京都", "%", "':*", "\\"]
    assert [text for text in found + missed if search_mail(store, text, 5)] == found


def test_a_phone_is_found_whole_or_in_part_with_or_without_its_country(store):
    import_csv(store, PEOPLE + "Uwe Lang,uwe@gmail.com,030 1234567,\n")
    spellings = {
        "Søren Müller": [
            "+442079460958",
            "0044 20 7946 0958",
            "+44 (0)20 7946",
            "020 7946",
            "0958",
        ],
        "Pat O'Brien": ["4155550142", "1-415-555-0142", "(415) 555", "555-01", "tel:+14155550142"],
        "Uwe Lang": ["+49 30 1234567", "+49 30 123", "030/123 45 67 ext. 12"],
    }
    expected = {text: [name] for name, texts in spellings.items() for text in texts}
    expected |= {"+44 20 7946 0959": [], "000": [], "+999": [], "٣٣٣": []}
    assert {text: names(store, text) for text in expected} == expected


def test_one_typo_is_forgiven_in_any_word_and_in_lists(store):
    import_csv(store, PEOPLE + "Ольга Черных,olga@gmail.com,,\nPam Miller,pm@gmail.com,,\n")
    expected = {
        "arhcitect": ["Søren Müller"],
        "arhcit": ["Søren Müller"],
        "чреных": ["Ольга Черных"],
        "pat brein": ["Pat O'Brien"],
        "miller": ["Pam Miller"],
        "soren miller": ["Søren Müller"],
        "arhcitetc": [],
    }
    assert {text: names(store, text) for text in expected} == expected
    with store.transaction() as connection:
        match = matching_with_typos(connection, "mulelr", RecordKind.CONTACT)
        assert connection.scalars(select(search_entries.c.name).where(match)).all() == [
            "soren muller"
        ]


def test_the_closest_lead_among_hundreds_and_the_archived_come_last(store):
    crowd = "".join(f"Ann A{n},a{n}@gmail.com\n" for n in range(300))
    import_csv(store, f"Name,Email\n{crowd}Zed Annan,zed@gmail.com\nAnnan Old,old@gmail.com\n")
    import_mail(store, [mail(ME, "zed@gmail.com", f"Hello {n}") for n in range(3)])
    assert names(store, "ann")[0] == "Zed Annan"
    assert names(store, "ann a17")[0] == "Ann A17"

    [zed] = search_records(store, "zed", 1)
    set_archived(store, zed.kind, [zed.id], archived=True)
    assert names(store, "annan") == ["Annan Old"]
    found = [(hit.name, hit.archived) for hit in find_records(store, "annan", 5)]
    assert found == [("Annan Old", False), ("Zed Annan", True)]


def test_tags_custom_values_and_deals_follow_their_sources(store):
    company, field, deal = new_id(), new_id(), new_id()
    stage = list_pipelines(store)[0].stages[0]
    with writing(store, "Set up") as change:
        change.create(companies, [{"id": company, "name": "Acme"}])
        row = {"name": "Pilot", "currency": "USD", "stage_id": stage.id, "stage_since": change.at}
        change.create(deals, [row | {"id": deal, "company_id": company}])
        TAGS[RecordKind.DEAL].add(change, [(deal, "Urgent")])
        row = {"kind": "deals", "label": "Desk", "type": "phone", "choices": [], "position": 0}
        change.create(custom_fields, [row | {"id": field}])
        row = {"id": new_id(), "deal_id": deal, "field_id": field, "text": "020 7946 0111"}
        change.create(deal_values, [row])
    assert names(store, "urgent") == names(store, "+44 20 7946 0111") == ["Pilot"]
    assert search_records(store, "pilot", 1)[0].detail == f"Acme · {stage.name}"

    with writing(store, "Rename and archive") as change:
        change.update(companies, {company: {"name": "Globex"}})
        change.update(custom_fields, {field: {"archived_at": change.at}})
    assert names(store, "globex") == ["Globex", "Pilot"]
    assert names(store, "acme") == names(store, "7946 0111") == []


def test_mail_forgives_a_typo_only_when_nothing_else_is_found(store):
    import_mail(store, [mail(ANN, ME, "Some words. " * 20 + "The quarterly invoice is late.")])
    [hit] = search(store, "late invocie", 5).hits
    assert "invoice" in hit.passage.text
    assert search(store, "invocie", 5, forgiving=False).hits == ()
    assert search(store, "x" * 40, 5).hits == ()

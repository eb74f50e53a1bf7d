"""What the window reads: lists, a record and its timeline."""

import pytest

from crm_desktop.domain.fields import BUILT_IN
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.crm.mail.threads import read_thread
from crm_desktop.services.crm.records.detail import read_record
from crm_desktop.services.crm.records.edits import contact_at
from crm_desktop.services.crm.records.listing import ListQuery, all_ids, first_ids, list_rows
from crm_desktop.services.crm.timeline.timeline import read_timeline
from tests.support.mail import edit, exchange, import_csv, import_mail, research


@pytest.fixture
def ann(store):
    import_mail(store, exchange(days_ago=600))
    research(store)
    return contact_at(store, "ann@acme.example")


def test_a_list_has_one_order_however_it_is_read_and_blanks_come_last(store):
    import_csv(
        store, "Name,Email,Job Title\nAl,a@a.example,\nBo,b@b.example,CEO\nCy,c@gmail.com,VP\n"
    )
    for kind, fields in BUILT_IN.items():
        for query in (ListQuery(kind, "", f.key, down) for f in fields for down in (False, True)):
            assert first_ids(store, query, 10) == all_ids(store, query), query
    ids = all_ids(store, ListQuery(RecordKind.CONTACT, sort="title", descending=True))
    rows = list_rows(store, RecordKind.CONTACT, ids)
    assert [rows[each].values["name"] for each in ids] == ["Cy", "Bo", "Al"]


def test_only_the_agents_values_carry_a_mark(store, ann):
    edit(store, "linkedin_url", "linkedin.com/in/annlee")
    record = read_record(store, ann)
    marks = {key: value.mark for key, some in record.values.items() for value in some if value.mark}
    assert marks.keys() == {"title", "seniority", "employer", "phone"}
    assert marks["title"].looks_old
    assert read_record(store, record.first("company_id").ref).values["name"][0].mark


def test_a_timeline_shows_edits_and_threads_newest_first(store, ann):
    edit(store, "title", "Chair")
    typed, *_, conversation = read_timeline(store, ann, 20).entries
    assert (typed.old, typed.new) == ("VP of Sales", "Chair")
    assert [m.from_me for m in read_thread(store, conversation.id).messages] == [True, False]
    assert read_timeline(store, ann, 1).has_more

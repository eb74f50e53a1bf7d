"""Filters, saved views, and work on many records."""

import json
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest
from sqlalchemy import literal, select

from crm_desktop import CrmError
from crm_desktop.domain.fields import BUILT_IN, CUSTOM_TYPES, FieldType, built_in
from crm_desktop.domain.filters import (
    FilterCondition,
    FilterGroup,
    IdFilter,
    Operator,
    Period,
    from_json,
    to_json,
)
from crm_desktop.domain.money import Money
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import fold
from crm_desktop.services.crm.deals.edits import create_deal
from crm_desktop.services.crm.pipelines.pipelines import list_pipelines
from crm_desktop.services.crm.records import bulk, views
from crm_desktop.services.crm.records.custom_fields import add_field, set_field_archived
from crm_desktop.services.crm.records.edits import contact_at, create_record, set_field
from crm_desktop.services.crm.records.listing import (
    ListQuery,
    all_ids,
    count_each,
    folded,
    list_rows,
)
from crm_desktop.services.crm.records.schema import list_fields
from crm_desktop.services.features.undo import redo, undo
from tests.support.mail import edit, import_csv

CONTACT, DEAL = RecordKind.CONTACT, RecordKind.DEAL
Op = Operator
TODAY = datetime.now().astimezone().date()
PEOPLE = """name,email,title,phone
Al,al@acme.example,Geschäftsführer,+44 20 7946 0958
Bo,bo@acme.example,100% Sales,
Cy,cy@nord.example,,
"""


@pytest.fixture
def people(store):
    import_csv(store, PEOPLE)
    return list(all_ids(store, ListQuery(CONTACT)))


def names(store, *filters, kind=CONTACT, **query):
    ids = all_ids(store, ListQuery(kind, filters=filters, **query))
    rows = list_rows(store, kind, ids)
    return " ".join(rows[each].values["name"] for each in ids)


def test_each_operator_lets_the_right_people_through(store, people):
    al, bo, _ = people
    edit(store, "tags", "Investor, Café", "al@acme.example")
    edit(store, "tags", "investor", "bo@acme.example")
    seats = add_field(store, CONTACT, "Seats", FieldType.NUMBER)
    renews = add_field(store, CONTACT, "Renews", FieldType.DATE)
    for who, number, days in ((al, "5", -30), (bo, "10.5", 3)):
        set_field(store, CONTACT, [who], seats, number)
        set_field(store, CONTACT, [who], renews, TODAY + timedelta(days))
    set_field(store, CONTACT, [bo], built_in(CONTACT, "private"), True)
    acme = list_rows(store, CONTACT, [al])[al].values["company_id"].ref.id
    expected = {
        ("title", Op.CONTAINS, "SCHAFTSFU"): "Al",
        ("title", Op.CONTAINS, "%"): "Bo",
        ("title", Op.CONTAINS, "_"): "",
        ("title", Op.ENDS_WITH, "\\"): "",
        ("title", Op.NOT_CONTAINS, "sales"): "Al Cy",
        ("title", Op.IS, "sales"): "",
        ("title", Op.IS_NOT, "100% sales"): "Al Cy",
        ("title", Op.EMPTY, None): "Cy",
        ("name", Op.STARTS_WITH, "c"): "Cy",
        ("email", Op.ENDS_WITH, "@ACME.example"): "Al Bo",
        ("phone", Op.CONTAINS, "7946-09"): "Al",
        ("tags", Op.ANY_OF, ("INVESTOR",)): "Al Bo",
        ("tags", Op.ALL_OF, ("investor", "cafe")): "Al",
        ("tags", Op.NONE_OF, ("Café",)): "Bo Cy",
        ("company_id", Op.NONE_OF, (acme,)): "Cy",
        ("company_id", Op.CONTAINS, "cm"): "Al Bo",
        ("private", Op.UNTICKED, None): "Al Cy",
        ("created_at", Op.WITHIN, "today"): "Al Bo Cy",
        ("created_at", Op.BELOW, TODAY): "",
        ("last_contact_at", Op.NOT_IN_LAST, 30): "Al Bo Cy",
        (seats.key, Op.ABOVE, Decimal(5)): "Bo",
        (seats.key, Op.AT_MOST, Decimal(5)): "Al",
        (renews.key, Op.IN_LAST, 30): "Al",
        (renews.key, Op.OLDER_THAN, 30): "",
        (renews.key, Op.OLDER_THAN, 29): "Al",
        (renews.key, Op.IN_NEXT, 3): "Bo",
        (renews.key, Op.AT_LEAST, TODAY + timedelta(3)): "Bo",
    }
    assert {parts: names(store, FilterCondition(*parts)) for parts in expected} == expected
    conditions = [FilterCondition(*parts) for parts in expected]
    counts = count_each(store, ListQuery(CONTACT), conditions)
    assert counts == [len(found.split()) for found in expected.values()]
    either = FilterGroup((conditions[0], FilterCondition("title", Op.EMPTY)), any=True)
    nested = FilterGroup((either, FilterCondition("email", Op.CONTAINS, "nord")))
    assert (names(store, either), names(store, nested)) == ("Al Cy", "Cy")
    assert names(store, IdFilter("Two", (bo, al))) == "Al Bo"
    whole = FilterGroup(
        (nested, *conditions, FilterCondition("amount", Op.IS, Money(Decimal(1), "EUR")))
    )
    assert from_json(json.loads(json.dumps(to_json(whole)))) == whole


def test_every_field_sorts_and_is_either_empty_or_not(store, people):
    for each in CUSTOM_TYPES:
        add_field(store, CONTACT, f"My {each}", each, ["One"])
    create_deal(store, "Pilot", list_pipelines(store)[0].stages[0].id)
    for kind in BUILT_IN:
        total = len(all_ids(store, ListQuery(kind)))
        for field in list_fields(store, kind):
            both = [FilterCondition(field.key, Op.EMPTY), FilterCondition(field.key, Op.FILLED)]
            assert sum(count_each(store, ListQuery(kind), both)) == total, field
            assert len(all_ids(store, ListQuery(kind, sort=field.key))) == total, field


def test_amounts_are_compared_within_a_currency(store):
    first, second, *_ = list_pipelines(store)[0].stages
    create_deal(store, "Euros", first.id, amount="900 EUR")
    create_deal(store, "Yen", second.id, amount="90000 JPY")
    large = FilterCondition("amount", Op.AT_LEAST, Money(Decimal(500), "EUR"))
    assert names(store, large, kind=DEAL) == "Euros"
    assert names(store, FilterCondition("stage_id", Op.ANY_OF, (second.id,)), kind=DEAL) == "Yen"


def test_the_database_folds_text_as_python_does(store):
    texts = (
        "MÜLLER",
        "Straße",
        "Łódź Ørsted",
        "ÆON œuf Þór",
        "İstanbul ısı",
        "ΟΔΌΣ",
        "Ёж",
        "한글 が",
    )
    with store.transaction() as connection:
        assert [connection.scalar(select(folded(literal(t)))) for t in texts] == [*map(fold, texts)]


def test_periods_cross_the_new_year():
    assert Period.LAST_QUARTER.days(date(2027, 2, 9)) == (date(2026, 10, 1), date(2026, 12, 31))
    assert Period.NEXT_MONTH.days(date(2026, 12, 31)) == (date(2027, 1, 1), date(2027, 1, 31))
    assert Period.THIS_WEEK.days(date(2027, 1, 1)) == (date(2026, 12, 28), date(2027, 1, 3))


def test_a_search_that_finds_nothing_forgives_a_typo(store, people):
    assert names(store, search="slaes") == "Bo"


def test_a_view_is_journalled_and_outlasts_an_archived_field(store, people):
    tier = add_field(store, CONTACT, "Tier", FieldType.TEXT)
    set_field(store, CONTACT, people[:1], tier, "Gold")
    layout = views.ViewLayout(
        ("name", tier.key), tier.key, filter=FilterGroup((FilterCondition(tier.key, Op.FILLED),))
    )
    view_id = views.create_view(store, CONTACT, "Tiered", layout)
    with pytest.raises(CrmError, match="already a view"):
        views.create_view(store, CONTACT, "tiered", layout)
    for archived, shown in ((True, "Al Bo Cy"), (False, "Al")):
        set_field_archived(store, tier.custom_id, archived=archived)
        assert names(store, layout.filter, sort=layout.sort) == shown
    views.update_view(store, view_id, views.ViewLayout(("name",)))
    views.rename_view(store, view_id, "Plain")
    views.delete_view(store, view_id)
    for _ in range(3):
        undo(store)
    assert views.read_setup(store, CONTACT).views == (views.SavedView(view_id, "Tiered", layout),)


def test_an_edit_in_batches_is_one_step_and_all_or_nothing(store, people, monkeypatch):
    monkeypatch.setattr(bulk, "BATCH", 2)
    tagged = FilterCondition("tags", Op.FILLED)
    stopped = bulk.add_tags(store, CONTACT, people, "Lead")
    next(stopped)
    stopped.close()
    assert names(store, tagged) == ""
    assert list(bulk.add_tags(store, CONTACT, people, "Lead"))[-1] == "Add Lead to 3 contacts"
    list(bulk.remove_tags(store, CONTACT, people[:1], "lead"))
    assert names(store, tagged) == names(store, search="lead") == "Bo Cy"
    undo(store)
    undo(store)
    assert names(store, tagged) == ""
    redo(store)
    assert names(store, tagged) == "Al Bo Cy"
    introducer = built_in(CONTACT, "introduced_by_id")
    with pytest.raises(CrmError, match="someone else"):
        list(bulk.edit_field(store, CONTACT, people, introducer, people[-1]))
    assert names(store, FilterCondition(introducer.key, Op.FILLED)) == ""


def test_a_spreadsheet_gets_real_values_and_no_formula(store, people):
    al = contact_at(store, "al@acme.example").id
    edit(store, "title", '=HYPERLINK("x")', "al@acme.example")
    owed = add_field(store, CONTACT, "@Owed", FieldType.NUMBER)
    set_field(store, CONTACT, [al], owed, "-1234.5")
    fields = [
        *(built_in(CONTACT, key) for key in ("title", "phone", "private", "created_at")),
        owed,
    ]
    head, line = "".join(bulk.spreadsheet_text(store, CONTACT, [al], fields, ",")).splitlines()
    assert head == "Title\tPhone\tPrivate\tAdded\t'@Owed"
    title, phone, private, added, number = line.split("\t")
    assert (title, phone[:4], private) == ('"\'=HYPERLINK(""x"")"', "'+44", "FALSE")
    assert (added[:10], number) == (str(TODAY), "-1234,5")


def test_a_bulk_edit_passes_over_records_that_have_gone(store):
    field = add_field(store, CONTACT, "Motto", FieldType.TEXT)
    ids = [create_record(store, CONTACT, name, {}).id for name in ("Al", "Bo")]
    undo(store)
    list(bulk.edit_field(store, CONTACT, ids, field, "Onwards"))
    rows = list_rows(store, CONTACT, ids)
    assert [row.values[field.key] for row in rows.values()] == ["Onwards"]

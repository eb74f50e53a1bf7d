import pytest

from crm_desktop.domain.fields import built_in
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.crm.deals.edits import create_deal
from crm_desktop.services.crm.deals.people import likely_pipeline
from crm_desktop.services.crm.pipelines.pipelines import list_pipelines
from crm_desktop.services.crm.records.edits import create_record
from tests.support.mail import import_csv


def person(store, name, **fields):
    kind = RecordKind.CONTACT
    return create_record(store, kind, name, {built_in(kind, k): v for k, v in fields.items()})


def test_a_new_deal_starts_where_theirs_are_or_an_investors_would_be(store):
    likely = {
        "Fundraising": [
            person(store, "Al", title="Angel Investor"),
            person(store, "Bo", title="Partner", company_id="Northgate Ventures"),
            person(store, "Cy", tags="investor"),
        ],
        "Sales": [person(store, "Di", title="Head of Investor Relations"), None],
    }
    for name, refs in likely.items():
        assert {likely_pipeline(store, ref).name for ref in refs} == {name}
    sales = list_pipelines(store)[0]
    create_deal(store, "Licence", sales.stages[0].id, company="Northgate Ventures")
    assert likely_pipeline(store, likely["Fundraising"][1]) == sales


@pytest.mark.parametrize(
    ("name", "is_revenue", "private"),
    [("Enterprise", True, False), ("Recruiting 2027", False, False), ("Series A", False, True)],
)
def test_an_imported_pipeline_is_revenue_only_if_it_is_of_sales(store, name, is_revenue, private):
    import_csv(store, f"Deal Name,Pipeline,Stage,Amount\nKim,{name},Talking,90000\n")
    made = list_pipelines(store)[-1]
    assert (made.name, made.is_revenue, made.private) == (name, is_revenue, private)

"""A file that still lists both of two records, imported again after they were merged."""

from uuid import UUID

import pytest

from crm_desktop.domain.records import RecordKind
from crm_desktop.services.crm.duplicates.merge import merge
from crm_desktop.services.features.undo import undo
from tests.support.mail import exported, import_csv

DEALS = """Record ID,Deal Name,Deal Stage,Amount,Close Date,Associated Company
71,Pilot,Closed Won,5000,2026-03-02,Tern Labs
72,Tern trial,Scoping,4000,2026-04-01,Tern Labs
"""
PEOPLE = """Record ID,First Name,Last Name,Associated Company
81,Robert,Vale,Tern Labs
82,Bob,Vale,Tern Labs
"""


def merge_all(store, kind):
    by_name = sorted(exported(store, kind), key=lambda each: each["name"])
    merge(store, kind, *(UUID(each["id"]) for each in by_name))


@pytest.mark.parametrize("has_ids", [True, False])
def test_the_deal_counts_once_and_stays_won(store, has_ids):
    file = DEALS if has_ids else "\n".join(row.partition(",")[2] for row in DEALS.splitlines())
    import_csv(store, file)
    merge_all(store, RecordKind.DEAL)
    import_csv(store, file)
    report = import_csv(store, file.replace("4000", "4500"))
    (deal,) = exported(store, "deals")
    assert (deal["name"], deal["status"], float(deal["amount"])) == ("Pilot", "won", 5000)
    assert "merged into another deal" in " ".join(report.summary() + report.details())


def test_a_person_answers_to_both_ids_until_the_merge_is_undone(store):
    import_csv(store, PEOPLE)
    merge_all(store, RecordKind.CONTACT)
    undo(store)
    import_csv(store, PEOPLE)
    assert len(exported(store, "contacts")) == 2
    merge_all(store, RecordKind.CONTACT)
    import_csv(store, PEOPLE)
    assert len(exported(store, "contacts")) == 1

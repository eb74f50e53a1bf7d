"""What is exported comes back the same, in another CRM and in this one."""

import csv
import random
from uuid import UUID

import pytest

from crm_desktop.domain.records import RecordKind
from crm_desktop.exporters.everything import export_everything
from crm_desktop.exporters.formats import ExportRequest, export_to_file
from crm_desktop.services.crm.records.edits import set_archived
from tests.importers.files import TABLES, another, bring, contents, write
from tests.importers.test_calendars import ANN, event, load
from tests.support.mail import exported

TEXTS = "Ann Lee", "=SUM(A1)", 'Zoë "Z" O\'Neil', "张伟", "a;b, c", "+plus", "back\\slash"


def invent(store, folder, seed):
    rng = random.Random(seed)
    with (path := folder / "people.csv").open("w", encoding="utf-8", newline="") as out:
        out.write("Name,Email,Phone,Job Title,Company,Tags,Motto,Score,Met on\n")
        for n in range(30):
            name, title, company, motto = rng.choices(TEXTS, k=4)
            more = f"+44 20 7946 0{n:03}", title, company, "vip", motto, f"{n}.5", "2026-03-15"
            cells = (cell * (rng.random() > 0.3) for cell in more)
            csv.writer(out).writerow([name, f"p{n}@gmail.com", *cells])
    assert bring(store, path).contacts == 30


@pytest.mark.parametrize(("form", "seed"), [("csv", 1), ("json", 2), ("vcf", 3)])
def test_contacts_with_custom_fields(store, new_database, tmp_path, form, seed):
    invent(store, tmp_path, seed)
    export_to_file(store, request=ExportRequest("contacts", form), path=(path := tmp_path / "out"))
    before = contents(store)
    with another(new_database, tmp_path) as other:
        bring(other, path)
        assert contents(other)["contacts"] == before["contacts"]
    assert bring(store, path).summary()[0] == "30 rows: 0 added, 30 unchanged."
    assert contents(store) == before


@pytest.mark.parametrize("form", ["zip", "json"])
def test_everything_with_its_ids_links_and_dates(store, new_database, tmp_path, form):
    names = "Account", "Contact", "Opportunity", "OpportunityContactRole", "Task", "pipedrive-deals"
    bring(store, *(TABLES / f"{name}.csv" for name in names))
    bring(
        store,
        write(tmp_path, "a.csv", "Name,Introduced by\nCy Orr,Di Fox\nDi Fox,\n"),
        kind="contacts",
    )
    load(store, event("Lunch", ANN, "LOCATION:Soho"), event("Off", "STATUS:CANCELLED"))
    (folder := tmp_path / "out").mkdir()
    if form == "zip":
        export_everything(store, path=folder / "all.zip")
    for what in ("contacts", "companies", "deals", "activities") if form == "json" else ():
        export_to_file(store, request=ExportRequest(what, form), path=folder / f"{what}.json")
    with another(new_database, tmp_path) as other:
        assert bring(other, folder).faults == []
        for what in ("contacts", "companies", "deals", "activities"):
            assert exported(other, what) == exported(store, what)


def test_everything_includes_what_is_archived(store, new_database, tmp_path):
    names = "Account", "Contact", "Opportunity", "OpportunityContactRole", "Task"
    bring(store, *(TABLES / f"{name}.csv" for name in names))
    whole = {what: exported(store, what) for what in (*RecordKind, "activities")}
    gone = {kind: [UUID(each["id"]) for each in whole[kind][::2]] for kind in RecordKind}
    for kind, ids in gone.items():
        set_archived(store, kind, ids, archived=True)
    export_everything(store, path=(path := tmp_path / "all.zip"))
    with another(new_database, tmp_path) as other:
        assert bring(other, path).faults == []
        for what in whole:
            assert exported(other, what) == exported(store, what)
        for kind, ids in gone.items():
            set_archived(other, kind, ids, archived=False)
        assert {what: exported(other, what) for what in whole} == whole

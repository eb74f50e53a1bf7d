from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import pytest

from crm_desktop import CrmError
from crm_desktop.importers import archives
from crm_desktop.importers.archives import is_archive, open_archive
from crm_desktop.importers.tables import open_tables, propose_plan, read_table

SAMPLES = Path(__file__).parent / "tables" / "exports"


@pytest.fixture
def pack(tmp_path):
    def pack(members, method=ZIP_DEFLATED):
        with ZipFile(path := tmp_path / "export.zip", "w", method) as file:
            for name, content in members.items():
                file.writestr(name, content)
        return path

    return pack


def test_a_salesforce_export(pack):
    members = {name: (SAMPLES / name).read_bytes() for name in ("Account.csv", "Contact.csv")}
    archive = open_archive(pack(members | {"User.csv": "Id,LastName,Email\n"}))
    assert [one.name for one in archive.passed_over] == ["export.zip/User.csv"]
    (sheet,) = open_tables(archive.members[0])
    (fern,) = read_table(sheet, propose_plan(sheet))
    assert fern.where == "export.zip/Account.csv, line 2"
    assert fern.values["location"] == "Lyon, France"


def test_a_takeout(pack):
    wanted = ["Mail/All.mbox", "Kontakte/a.csv", "Contacts/a.vcf", "Calendar/a.ics"]
    others = ["archive_browser.html", "Contacts/Ann.jpg", "Mail/User Settings/Filters.json"]
    path = pack({f"Takeout/{name}": name for name in [*wanted, *others, ".DS_Store"]})
    members, passed_over = open_archive(path)
    assert is_archive(path)
    assert [one.name.removeprefix("export.zip/Takeout/") for one in members] == wanted
    assert [one.name.removeprefix("export.zip/Takeout/") for one in passed_over] == others
    with members[0].open() as stream:
        assert stream.read() == b"Mail/All.mbox"


def test_names_stay_inside(pack):
    (member,) = open_archive(pack({"/../..\\a\x1b.csv": "Name\n"})).members
    assert member.name == "export.zip/a.csv"


def test_an_entry_without_a_name_stops_nothing(pack):
    path = pack({"lost.csv": "Name\n", "a.csv": "Name\n"})
    path.write_bytes(path.read_bytes().replace(b"lost.csv", bytes(8)))
    assert [one.name for one in open_archive(path).members] == ["export.zip/a.csv"]


def test_a_workbook_is_no_archive(pack):
    assert not is_archive(pack({"[Content_Types].xml": ""}))


def test_limits(pack, monkeypatch):
    with pytest.raises(CrmError, match="200 times its size"):
        open_archive(pack({"a.csv": bytes(17 << 20)}))
    monkeypatch.setattr(archives, "MAX_MEMBERS", 1)
    with pytest.raises(CrmError, match="limit of 1 files"):
        open_archive(pack({"a.csv": "", "b.csv": ""}))
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 3)
    with pytest.raises(CrmError, match="unpacks to more than"):
        open_archive(pack({"a.csv": "Name"}))


def test_damage(pack):
    path = pack({"a.csv": "Name,Email\nAnn,a@x.example\n"}, ZIP_STORED)
    path.write_bytes(path.read_bytes().replace(b"Ann", b"Bob"))
    with pytest.raises(CrmError, match=r"a\.csv is damaged"):
        open_tables(open_archive(path).members[0])
    path.write_bytes(path.read_bytes()[:50])
    assert is_archive(path)
    with pytest.raises(CrmError, match="damaged or incomplete"):
        open_archive(path)

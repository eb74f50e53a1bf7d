"""Several files at once."""

import pytest

from crm_desktop import CrmError
from crm_desktop.importers.detection import detect_inputs
from crm_desktop.importers.worker_jobs import preview_import
from crm_desktop.services.features.importing.report import ImportRequest
from tests.importers.files import bring, named, write


@pytest.fixture
def folders(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
    return tmp_path / "a", tmp_path / "b"


def test_a_correction_stays_with_its_table_when_another_has_the_same_name(store, folders):
    write(folders[0], "export.csv", "Name,Email\nAnn Lee,ann@acme.example\n")
    write(folders[1], "export.csv", "Company,Website\nBolt,bolt.example\n")
    companies, _ = preview_import(store, ImportRequest(folders)).plans
    bring(store, *folders, plans=(companies.to_json(),))
    assert list(named(store)) == ["Ann Lee"]
    assert "Ann Lee" not in named(store, "companies")


def test_an_empty_folder_is_not_blamed_on_a_file_of_another(folders):
    write(folders[0], "people.csv", "Name,Email\nAnn Lee,ann@acme.example\n")
    write(folders[0], "photo.jpg", "")
    with pytest.raises(CrmError, match=r"list of records in .*b\.$"):
        detect_inputs(folders)

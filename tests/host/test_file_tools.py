import pytest

from crm_desktop.agent import file_tools


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file_tools.use("write_file", {"path": "notes/dossier.md", "text": "CTO"})


@pytest.mark.parametrize("folder", [".", "./", "notes"])
def test_a_folder_stands_for_its_files(folder):
    assert "dossier.md" in file_tools.use("glob", {"pattern": folder})
    assert "dossier.md:1: CTO" in file_tools.use("grep", {"pattern": "cto", "files": folder})


def test_a_pattern_that_cannot_be_compiled_is_refused():
    with pytest.raises(file_tools.FileToolError, match="too large"):
        file_tools.use("grep", {"pattern": "a{99999999999999999999}"})

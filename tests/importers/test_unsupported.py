import gzip
import io
import tarfile
from zipfile import ZipFile

import pytest

from crm_desktop import CrmError
from crm_desktop.importers.detection import detect_inputs

PEOPLE = b"Name,Email\nIda,ida@roos.example\n"


def zipped(members):
    with ZipFile(data := io.BytesIO(), "w") as file:
        for name, content in members.items():
            file.writestr(name, content)
    return data.getvalue()


def compound(stream):
    return b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(1016) + stream.encode("utf-16-le")


def tar():
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as file:
        file.addfile(tarfile.TarInfo("people.csv"))
    return data.getvalue()


WITH_RECORDS = {
    "Outlook data file": b"!BDN" + bytes(60),
    "Outlook for Mac": zipped({"Accounts/Ida/com.microsoft.__Messages/Inbox/message_1.xml": ""}),
    "Outlook item": compound("__substg1.0_0037001F"),
    "with a password": compound("EncryptedPackage"),
    "Numbers": zipped({"Index/Document.iwa": ""}),
    "binary Excel": zipped({"[Content_Types].xml": "", "xl/workbook.bin": ""}),
    "7-Zip": b"7z\xbc\xaf\x27\x1c\0",
    "RAR": b"Rar!\x1a\x07\0",
    ".tgz": gzip.compress(tar()),
    "tar archive": tar(),
    "SQLite": b"SQLite format 3\0",
}
DOCUMENTS = {
    "PDF": b"%PDF-1.7",
    "Word": zipped({"[Content_Types].xml": "", "word/document.xml": ""}),
    "picture": b"\x89PNG\r\n",
}
ALL = WITH_RECORDS | DOCUMENTS


@pytest.mark.parametrize("noun", ALL)
def test_a_format_is_named_by_its_content(tmp_path, noun):
    (path := tmp_path / "contacts.csv").write_bytes(ALL[noun])
    with pytest.raises(CrmError, match=rf"{noun}.*, which cannot be imported\. \w+"):
        detect_inputs([path])


@pytest.mark.parametrize("is_zipped", [False, True])
@pytest.mark.parametrize("noun", ALL)
def test_it_is_named_beside_other_files(tmp_path, noun, is_zipped):
    files = {"people.csv": PEOPLE, "other.bin": ALL[noun]}
    for name, content in ({"all.zip": zipped(files)} if is_zipped else files).items():
        (tmp_path / name).write_bytes(content)
    sources = detect_inputs([tmp_path])
    ((_, reason),) = sources.passed_over
    assert noun in reason
    assert (len(sources.sheets), bool(sources.unread)) == (1, noun in WITH_RECORDS)


def test_a_mac_bundle_is_named_once(tmp_path):
    (bundle := tmp_path / "Contacts.abbu" / "Metadata").mkdir(parents=True)
    for name in ("a.abcdp", "b.abcdp"):
        (bundle / name).write_bytes(b"bplist00")
    for path in (bundle.parent, tmp_path):
        with pytest.raises(CrmError, match="Export vCard") as refusal:
            detect_inputs([path])
        assert str(refusal.value).count("Export vCard") == 1

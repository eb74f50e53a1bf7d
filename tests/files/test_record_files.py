"""Files that the founder attaches to a record are data, bytes and all."""

from base64 import b64encode
from zipfile import ZipFile

import pytest
from sqlalchemy import select

from crm_desktop import CrmError
from crm_desktop.accounts.attachments import file_content
from crm_desktop.db.tables.files import files
from crm_desktop.domain.files import MAX_FILE_BYTES
from crm_desktop.exporters.everything import export_everything
from crm_desktop.services.core.store import Location
from crm_desktop.services.crm.duplicates.merge import merge
from crm_desktop.services.crm.privacy.conditions import file_is_private
from crm_desktop.services.crm.purge.purge import purge
from crm_desktop.services.crm.records.edits import contact_at
from crm_desktop.services.crm.timeline.timeline import read_timeline
from crm_desktop.services.features.backups.create import back_up
from crm_desktop.services.features.backups.restore import restore
from crm_desktop.services.features.files.attaching import attach_files, remove_file
from crm_desktop.services.features.files.listing import files_of_record
from crm_desktop.services.features.undo import redo, undo
from crm_desktop.services.opening import open_store
from tests.support.files import named, pdf, read_files, stored_files
from tests.support.mail import ImportRequest, run_import
from tests.support.records import mentions
from tests.sync.devices import CONTACT, add_contact, join, make_private, settle_down

NDA = pdf("Mutual confidentiality")


def person(store, name, address):
    add_contact(store, name, address)
    return contact_at(store, address)


def held(store, ref):
    return {f.name: file_content(store, f.id) for f in files_of_record(store, ref, 10).files}


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "NDA.pdf").write_bytes(NDA)
    return path


@pytest.fixture
def ann(store, path):
    ann = person(store, "Ann Lee", "ann@acme.example")
    assert attach_files(store, ann, [path]) == "Attach NDA.pdf to Ann Lee"
    read_files(store)
    return ann


@pytest.fixture
def other(new_database, tmp_path):
    with open_store(Location(tmp_path / "other", new_database())) as other:
        yield other


def test_undo_and_redo_of_attaching_and_removing(store, ann):
    undo(store)
    assert held(store, ann) == {}
    redo(store)
    remove_file(store, stored_files(store, "id")["NDA.pdf"])
    assert held(store, ann) == {} and read_timeline(store, ann, 20).entries
    undo(store)
    assert (held(store, ann), named(store, "confidentiality")) == ({"NDA.pdf": NDA}, ["NDA.pdf"])


def test_what_cannot_be_attached_leaves_nothing_behind(store, ann, path, tmp_path):
    (fine := tmp_path / "fine.txt").write_text("Fine")
    (large := tmp_path / "large.bin").write_bytes(bytes(MAX_FILE_BYTES + 1))
    for bad, why in ((large, "over 25 MB"), (tmp_path, "zip it"), (tmp_path / "no", "Cannot read")):
        with pytest.raises(CrmError, match=why):
            attach_files(store, ann, [fine, bad])
    with pytest.raises(CrmError, match="already"):
        attach_files(store, ann, [path])
    assert list(held(store, ann)) == ["NDA.pdf"]


def test_a_merge_joins_the_lists_and_its_undo_parts_them(store, ann, path, tmp_path):
    twin = person(store, "A. Lee", "al@home.example")
    (notes := tmp_path / "Notes.txt").write_text("Golf")
    attach_files(store, twin, [path, notes])
    both = {"NDA.pdf": NDA, "Notes.txt": b"Golf"}
    merge(store, CONTACT, ann.id, twin.id)
    assert held(store, ann) == both
    undo(store)
    assert (held(store, ann), held(store, twin)) == ({"NDA.pdf": NDA}, both)


@pytest.mark.parametrize("was_removed", [False, True])
def test_a_purge_leaves_no_name_text_or_bytes_anywhere(
    store, ann, other, new_database, was_removed
):
    join(store, hub := new_database())
    join(other, hub)
    if was_removed:
        remove_file(store, stored_files(store, "id")["NDA.pdf"])
    settle_down(store, other)
    purge(store, CONTACT, [ann.id])
    settle_down(store, other)
    for each in (store, other):
        assert not mentions(each, "NDA.pdf", "confidentiality", b64encode(NDA).decode()[:60])


def test_it_is_as_private_as_its_record(store, ann):
    query = select(file_is_private(files.c.id)).select_from(files)
    with store.transaction() as connection:
        assert connection.scalar(query) is False
        make_private(store, "ann@acme.example")
        assert connection.scalar(query) is True


def test_it_syncs(store, other, new_database, path):
    join(store, hub := new_database())
    join(other, hub)
    attach_files(store, ann := person(store, "Ann Lee", "ann@acme.example"), [path])
    settle_down(store, other)
    for each in (store, other):
        read_files(each)
    settle_down(store, other)
    assert (held(other, ann), named(other, "mutual")) == ({"NDA.pdf": NDA}, ["NDA.pdf"])


def test_it_is_backed_up(store, ann, tmp_path):
    back_up(store, path=(backup := tmp_path / "crm.backup"))
    undo(store)
    restore(store, path=backup)
    assert held(store, ann) == {"NDA.pdf": NDA}


def test_it_is_exported_as_a_plain_file_and_comes_back(store, ann, other, tmp_path):
    export_everything(store, path=(path := tmp_path / "all.zip"))
    with ZipFile(path) as archive:
        assert archive.read("files/Ann Lee/NDA.pdf") == NDA
    theirs = person(other, "Ann Lee", "ann@acme.example")
    run_import(other, ImportRequest((path,)))
    assert (held(other, theirs), named(other, "mutual")) == ({"NDA.pdf": NDA}, ["NDA.pdf"])

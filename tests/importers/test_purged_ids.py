"""A purged person is known by their id in another system, in a file that says no more of them."""

from uuid import UUID

import pytest

from crm_desktop.domain.records import RecordKind
from crm_desktop.services.crm.purge.purge import purge
from tests.importers.files import bring, named, write
from tests.support.mail import exported

IDA, JON = "4876876000000000021", "4876876000000000022"
FILES = {
    "zoho": (
        "Record Id,Contact Owner.id,First Name,Last Name\n",
        "Record Id,Note Content,Parent ID.id\n",
    ),
    "hubspot": (
        "Record ID,Contact owner,First Name,Last Name\n",
        "Record ID,Note body,Associated Contact IDs\n",
    ),
}


@pytest.mark.parametrize("system", FILES)
def test_later_notes_on_someone_purged_stay_out(store, tmp_path, system):
    people, notes = FILES[system]
    bring(store, write(tmp_path, "a.csv", f"{people}{IDA},9,Ida,Roos\n{JON},9,Jon,Aas\n"))
    purge(store, RecordKind.CONTACT, [UUID(named(store)["Ida Roos"]["id"])])
    bring(store, write(tmp_path, "b.csv", f"{notes}41,Was ill,{IDA}\n42,Sails,{JON}\n"))
    assert [each["body"] for each in exported(store, "activities")] == ["Sails"]

"""A purge that reaches a laptop, or a backup, which knows the purged address differently."""

import pytest

from crm_desktop.domain.fields import built_in
from crm_desktop.domain.records import RecordKind
from crm_desktop.importers.run import run_import
from crm_desktop.services.crm.purge.purge import purge
from crm_desktop.services.crm.records.edits import contact_at, create_record
from crm_desktop.services.features.backups.create import back_up
from crm_desktop.services.features.backups.restore import restore
from crm_desktop.services.features.importing.report import ImportRequest
from tests.support.mail import ME, contact, exported, import_mail, mail
from tests.support.records import mentions
from tests.sync.devices import CONTACT, add_contact, assert_alike, names, settle_down

HOME = "home@vale.example"


def subjects(store):
    return sorted(each["subject"] for each in exported(store, "activities"))


@pytest.mark.parametrize("order", [1, -1], ids=["purge first", "purge second"])
def test_someone_else_at_the_address_stays_with_their_mail(pair, new_device, hub_url, order):
    one, two = pair
    purge(one, CONTACT, [add_contact(one, "Roberta Vale", HOME).id])
    add_contact(two, "Kenji Vale", HOME, title="Chef")
    letters = [mail(f"{who} Vale <{HOME}>", ME, subject=who) for who in ("Kenji", "Roberta")]
    import_mail(two, letters)
    settle_down(*pair[::order])
    import_mail(one, [*letters, mail(f"R. Vale <{HOME}>", ME, subject="Later")])
    settle_down(one, two)
    for store in (*pair, new_device(hub_url)):
        assert contact(store, HOME)["title"] == "Chef"
        assert subjects(store) == ["Kenji"]
        assert mentions(store, "roberta") == []
    assert_alike(one, two)


def test_the_purged_person_goes_under_any_form_of_their_name(pair):
    one, two = pair
    forms = (
        "Bob Vale",
        "R. Vale",
        "Vale, Robert",
        "Robert J. Vale",
        "Robert Moss",
        "Rob",
        "Роберт Вейл",
    )
    for at, form in enumerate(forms):
        purge(one, CONTACT, [add_contact(one, "Robert Vale", f"rvale@v{at}.example").id])
        add_contact(two, form, f"rvale@v{at}.example")
    settle_down(one, two)
    assert names(one) == names(two) == ["Ann Lee", "Bob Ray"]


def test_a_restore_brings_back_the_earlier_holder_of_a_purged_address(store, tmp_path):
    back_up(store, path=tmp_path / "empty")
    add_contact(store, "Kenji Vale", HOME)
    back_up(store, path=tmp_path / "kenji")
    restore(store, path=tmp_path / "empty")
    purge(store, CONTACT, [add_contact(store, "Roberta Vale", HOME).id])
    restore(store, path=tmp_path / "kenji")
    assert names(store) == ["Kenji Vale"]


def test_a_purged_name_leaves_an_imports_label_everywhere(pair, new_device, hub_url, tmp_path):
    one, two = pair
    card = tmp_path / "Zelda Quill.vcf"
    card.write_text("BEGIN:VCARD\nVERSION:3.0\nFN:Zelda Quill\nEMAIL:z@q.example\nEND:VCARD\n")
    run_import(one, ImportRequest((card,)))
    settle_down(one, two)
    hub = new_device(hub_url)
    assert mentions(hub, "zelda quill.vcf")
    purge(two, CONTACT, [contact_at(two, "z@q.example").id])
    settle_down(two, one)
    back_up(one, path=tmp_path / "after")
    restore(restored := new_device(), path=tmp_path / "after")
    for store in (one, two, hub, restored):
        assert mentions(store, "zelda", "quill") == []


@pytest.mark.parametrize("order", [1, -1])
def test_another_business_at_a_purged_domain_stays(pair, order):
    one, two = pair
    kind = RecordKind.COMPANY

    def add(store, name, domain):
        return create_record(store, kind, name, {built_in(kind, "domain"): domain}).id

    purge(one, kind, [add(one, "Pier Cafe", "harbour.example"), add(one, "Quill", "quill.example")])
    add(two, "Tide Books", "harbour.example"), add(two, "Quill Press Ltd", "quill.example")
    settle_down(*pair[::order])
    for store in pair:
        left = {each["name"]: each["domains"] for each in exported(store, "companies")}
        assert left["Tide Books"] == ["harbour.example"]
        assert left.keys().isdisjoint({"Pier Cafe", "Quill", "Quill Press Ltd"})

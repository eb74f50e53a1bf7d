"""Former addresses, and addresses and domains that several records share."""

import pytest

from crm_desktop import CrmError
from crm_desktop.db.tables.mail import messages
from crm_desktop.db.tables.records import contact_emails
from crm_desktop.domain.fields import built_in
from crm_desktop.domain.records import RecordKind
from crm_desktop.importers.run import run_import
from crm_desktop.services.crm.duplicates.detect_possible import find_duplicates
from crm_desktop.services.crm.duplicates.merge import merge
from crm_desktop.services.crm.privacy.conditions import private_messages
from crm_desktop.services.crm.privacy.tombstones import all_marks
from crm_desktop.services.crm.purge.purge import preview_purge, purge, reapply_purges
from crm_desktop.services.crm.records.addresses import add_address, disown_address, retire_address
from crm_desktop.services.crm.records.detail import read_record
from crm_desktop.services.crm.records.edits import contact_at, create_record, set_field
from crm_desktop.services.crm.search.records import search_records
from crm_desktop.services.crm.timeline.timeline import read_timeline
from crm_desktop.services.features.importing.report import ImportRequest
from crm_desktop.services.features.undo import undo
from tests.support.mail import ANN, ME, edit, exchange, import_csv, import_mail, mail, research
from tests.support.records import company_of, mentions, rows_of

CONTACT, COMPANY, _ = RecordKind
OLD, NEW, HOME = "ann@acme.example", "a.l@acme.example", "tolands@post.example"
NORA, PIET = f"Nora Toland <{HOME}>", f"Piet Toland <{HOME}>"
NORA_SIGNS = "Yes.\n\nBest,\nNora Toland\nHead of Falconry\nAcme Robotics\n+1 415 555 0199\n"


def add(store, kind, name, **values):
    return create_record(store, kind, name, {built_in(kind, k): v for k, v in values.items()})


def held(store, ref, key):
    return [each.value for each in read_record(store, ref).values[key]]


def threads(store, ref):
    return len(read_timeline(store, ref, 50).entries)


@pytest.fixture
def ann(store):
    import_mail(store, exchange())
    research(store)
    return contact_at(store, OLD)


@pytest.fixture
def couple(store):
    both = [add(store, CONTACT, name, email=HOME) for name in ("Nora Toland", "Piet Toland")]
    import_mail(
        store,
        [
            *exchange(NORA, NORA_SIGNS, subject="Birds"),
            *exchange(PIET, "Fine.", subject="Boats"),
            mail(ME, f"{ANN}, {NORA}", subject="Lunch"),
        ],
    )
    research(store)
    return both


@pytest.mark.parametrize("replacement", [NEW, ""])
def test_a_replaced_address_is_a_former_one_and_nothing_else_changes(store, ann, replacement):
    before, entries = read_record(store, ann), threads(store, ann)
    edit(store, "email", replacement)
    after = read_record(store, ann)
    assert held(store, ann, "email") == [replacement] * bool(replacement)
    assert after.former_addresses == (OLD,)
    assert {**after.values, "email": ()} == {**before.values, "email": ()}
    assert after.first("title") == "VP of Sales" and threads(store, ann) >= entries
    undo(store)
    assert read_record(store, ann) == before


def test_mail_and_files_at_a_former_address_find_the_contact_and_leave_it_former(store, ann):
    edit(store, "email", NEW)
    import_mail(store, exchange(days_ago=2))
    import_csv(store, f"Name,Email,Tags\nAnn Lee,{OLD},friend\n")
    assert contact_at(store, OLD) == ann
    assert (held(store, ann, "email"), held(store, ann, "tags")) == ([NEW], ["friend"])
    add_address(store, ann.id, OLD)
    assert held(store, ann, "email") == [NEW, OLD]


def test_an_address_that_was_never_theirs_takes_its_facts_along(store, ann):
    edit(store, "email", NEW)
    disown_address(store, ann.id, OLD)
    record = read_record(store, ann)
    assert (record.first("title"), record.former_addresses) == (None, ())
    undo(store)
    assert held(store, ann, "title") == ["VP of Sales"]


def test_privacy_and_a_purge_reach_former_addresses_and_the_names_of_files(store, ann):
    for at, name in enumerate(("Ann Lee.vcf", "lee_ann-2.vcf", "AnnLee2024.vcf", "Annual.vcf")):
        path = store.location.data_dir / name
        path.write_text(
            f"BEGIN:VCARD\nVERSION:3.0\nFN:Ann Lee\nEMAIL:{OLD}\nCATEGORIES:t{at}\nEND:VCARD\n"
        )
        run_import(store, ImportRequest((path,)))
    edit(store, "email", NEW)
    edit(store, "private", True, NEW)
    ids = {row.id for row in rows_of(store, messages)}
    with store.transaction() as connection:
        assert private_messages(connection, ids) == ids
    purge(store, CONTACT, [ann.id])
    assert mentions(store, OLD, NEW, "ann lee", "lee_ann", "annlee") == []
    assert mentions(store, "annual.vcf")
    assert import_mail(store, exchange()).added == 0


def test_a_signature_from_a_shared_address_fills_only_its_signer(store, couple):
    nora, piet = (read_record(store, ref) for ref in couple)
    assert (nora.first("title"), nora.first("phone")) == ("Head of Falconry", "+1 415-555-0199")
    assert (piet.first("title"), piet.first("phone"), piet.suggestions) == (None, None, ())
    assert nora.first("last_contact_at") == piet.first("last_contact_at") is not None
    assert find_duplicates(store, 10) == []


def test_two_at_one_address_who_sign_alike_both_keep_the_value(store, couple):
    signed = "Yes.\n\nBest,\nPiet Toland\nChief Engineer\nAcme Robotics\n"
    import_mail(store, exchange(PIET, signed, days_ago=2))
    research(store)
    assert [held(store, ref, "employer") for ref in couple] == [["Acme Robotics"]] * 2
    assert [held(store, ref, "title") for ref in couple] == [
        ["Head of Falconry"],
        ["Chief Engineer"],
    ]


def test_a_signature_moves_to_its_signer_when_they_are_added_later(store):
    piet = add(store, CONTACT, "Piet Toland", email=HOME)
    import_mail(store, exchange(NORA, NORA_SIGNS))
    research(store)
    nora = add(store, CONTACT, "Nora Toland", email=HOME)
    research(store)
    assert [held(store, ref, "title") for ref in (nora, piet)] == [["Head of Falconry"], []]


def test_a_shared_address_names_no_one_contact(store, couple):
    with pytest.raises(CrmError, match=f"(?s)2 records.*{couple[0].id}  Nora.*Piet"):
        contact_at(store, HOME)
    assert contact_at(store, str(couple[1].id)) == contact_at(store, "piet toland") == couple[1]
    retire_address(store, couple[0].id, HOME)
    assert contact_at(store, HOME) == couple[1]


def test_purging_one_of_two_at_an_address_leaves_the_other_whole(store, couple):
    nora, piet = couple
    assert preview_purge(store, CONTACT, [nora.id]).shared_addresses == (HOME,)
    assert HOME in purge(store, CONTACT, [nora.id])
    reapply_purges(store, marks(store))
    assert mentions(store, "nora", "falconry") == []
    assert held(store, piet, "email") == [HOME]
    assert sorted(m.subject for m in rows_of(store, messages)) == ["Boats", "Lunch", "Re: Boats"]
    again = [*exchange(NORA, NORA_SIGNS), *exchange(PIET), mail(ME, f"{ANN}, {NORA}")]
    assert import_mail(store, again).added == 3
    assert mentions(store, "nora") == []
    purge(store, CONTACT, [piet.id])
    assert mentions(store, HOME, "piet") == []


def marks(store):
    with store.transaction() as connection:
        return all_marks(connection)


def test_merging_two_at_one_address_keeps_it_once_and_current(store):
    one, other = (add(store, CONTACT, name, email=HOME) for name in ("Nora Toland", "N. Toland"))
    assert len(find_duplicates(store, 10)) == 1
    retire_address(store, one.id, HOME)
    merge(store, CONTACT, one.id, other.id)
    assert [(row.value, row.former) for row in rows_of(store, contact_emails)] == [(HOME, False)]
    undo(store)
    assert (held(store, one, "email"), held(store, other, "email")) == ([], [HOME])


def test_mail_goes_to_the_company_that_a_shared_domain_is_named_after_or_to_none(store):
    for name in ("Harbour Foods", "Veldt", "Veldt Logistics"):
        add(store, COMPANY, name, domain="veldt.example; group.example")
    import_mail(store, [mail(ME, "Bo Ek <bo@veldt.example>, Cy Oh <cy@group.example>")])
    assert read_record(store, company_of(store, "bo@veldt.example")).name == "Veldt"
    assert read_record(store, contact_at(store, "cy@group.example")).first("company_id") is None


def test_purging_one_of_two_companies_at_a_domain_leaves_the_other(store):
    one, other = (add(store, COMPANY, n, domain="veldt.example") for n in ("Harbour", "Veldt"))
    purge(store, COMPANY, [one.id])
    reapply_purges(store, marks(store))
    import_mail(store, [mail(ME, "Bo Ek <bo@veldt.example>")])
    assert company_of(store, "bo@veldt.example") == other


def test_the_agent_keeps_two_numbers_that_differ_only_in_country(store):
    swiss, austrian = "+41 44 668 18 00", "+43 44 668 18 00"
    signed = f"Yes.\n\nBest,\nAnn Lee\nVP of Sales\nTel: {swiss}\nMobile: {austrian}\n"
    import_mail(store, exchange(body=signed))
    research(store)
    ann = contact_at(store, OLD)
    phones = sorted(held(store, ann, "phone"))
    assert [phone[:3] for phone in phones] == ["+41", "+43"]
    set_field(store, CONTACT, [ann.id], built_in(CONTACT, "phone"), phones[0])
    import_mail(store, exchange(body=signed, days_ago=1))
    research(store)
    assert held(store, ann, "phone") == phones[:1]


def test_a_file_brings_back_neither_one_purged_from_a_shared_address_nor_their_values(store):
    rows = f"Name,Email,Phone\nNora Toland,{HOME},415 555 0199\nPiet Toland,{HOME},415 555 0142\n"
    import_csv(store, rows)
    purge(store, CONTACT, [contact_at(store, "Nora Toland").id])
    import_csv(store, rows + f"Saskia Toland,{HOME},\n")
    assert mentions(store, "nora", "555 0199") == []
    assert len(rows_of(store, contact_emails)) == 2


def test_a_search_with_many_matches_copes_with_a_shared_address(store, couple):
    import_csv(store, "Name,Email\n" + "".join(f"Kim Toland,k{n}@k.example\n" for n in range(120)))
    assert set(couple) <= {hit.ref for hit in search_records(store, "toland", limit=10)}

import random

import phonenumbers
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crm_desktop.domain.phones import phone_key, tidy_phone
from crm_desktop.services.crm.duplicates.merge import merge
from crm_desktop.services.crm.records.edits import contact_at
from tests.support.mail import ANN, contact, edit, exchange, import_csv, import_mail, research


@pytest.mark.parametrize(
    ("text", "tidy"),
    [
        ("+1 (415) 555.0123", "+1 415-555-0123"),
        ("+44 (0)20 7946 0000", "+44 20 7946 0000"),
        ("0044 20 7946 0000", "+44 20 7946 0000"),
        ("tel:+14155550123", "+1 415-555-0123"),
        ("020  7946 0000", "020 7946 0000"),
        ("(415) 555‑0123 x12", "(415) 555-0123 ext. 12"),
        ("０３－５５５０－１２３４", "03-5550-1234"),
        ("+999 123 456 789", "+999 123 456 789"),
        ("12345", None),
        ("2026-05-04", None),
        ("call 415 555 0123", None),
        ("4111 1111 1111 1111", None),
    ],
)
def test_tidy_phone(text, tidy):
    assert tidy_phone(text) == tidy


def test_every_country_is_laid_out_as_the_library_does():
    rng = random.Random(1)
    for region in sorted(phonenumbers.SUPPORTED_REGIONS):
        code = phonenumbers.country_code_for_region(region)
        for _ in range(20):
            typed = f"00{code}{rng.randrange(10**6, 10 ** rng.randint(7, 11))}"
            parsed = phonenumbers.parse(f"+{typed[2:]}")
            wanted = phonenumbers.format_number(
                parsed, phonenumbers.PhoneNumberFormat.INTERNATIONAL
            )
            assert tidy_phone(typed) == wanted


def test_the_key_ignores_country_and_extension():
    assert phone_key("+44 20 7946 0000") == phone_key("020 7946 0000 ext. 12")
    assert phone_key("020 7946 0000") != phone_key("020 7946 0001")


def test_numbers_that_only_end_alike_are_two(store):
    assert phone_key("442079460000") == phone_key("020 7946 0000")
    assert phone_key("1 415 555 0123") == phone_key("(415) 555-0123")
    phones = ["+1 415-555-0123", "+1 615-555-0123", "030 7946 0000", "040 7946 0000"]
    import_csv(store, f"Email,Phone\nann@acme.example,{';'.join(phones)}\n")
    assert contact(store)["phones"] == phones


def test_one_national_number_in_several_countries_is_several(store):
    swiss, french, polish = "+41 44 668 18 00", "+33 4 46 68 18 00", "+48 44 668 18 00"
    import_mail(store, exchange(ANN, f"Yes.\n\nBest,\nAnn Lee\nAcme Robotics\n{swiss}\n"))
    research(store)
    import_csv(store, f"Email,Phone\nann@acme.example,{french}\nal@b.example,{swiss};{polish}\n")
    assert contact(store)["phones"] in ([swiss, french], [french, swiss])
    ann, al = (contact_at(store, each) for each in ("ann@acme.example", "al@b.example"))
    merge(store, ann.kind, ann.id, al.id)
    assert sorted(contact(store)["phones"]) == [french, swiss, polish]
    edit(store, "phone", f"{polish}; {french}")
    assert contact(store)["phones"] == [polish, french]


def test_a_number_has_one_key_as_its_own_country_writes_it_and_as_others_do():
    forms = phonenumbers.PhoneNumberFormat.NATIONAL, phonenumbers.PhoneNumberFormat.INTERNATIONAL
    for region in sorted(phonenumbers.SUPPORTED_REGIONS):
        for kind in (phonenumbers.PhoneNumberType.FIXED_LINE, phonenumbers.PhoneNumberType.MOBILE):
            if number := phonenumbers.example_number_for_type(region, kind):
                at_home, abroad = (phonenumbers.format_number(number, form) for form in forms)
                assert phone_key(at_home) == phone_key(abroad), region


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.from_regex(r"\+?[0-9 ().-]{5,18}( x[0-9]{1,3})?", fullmatch=True))
def test_what_is_tidy_is_still_a_phone(text):
    if tidy := tidy_phone(text):
        assert tidy_phone(tidy)


def test_a_file_does_not_take_the_country_off_a_number(store):
    import_mail(store, exchange(ANN, "Yes.\n\nBest,\nAnn Lee\nAcme Robotics\n+46 8 123 456\n"))
    research(store)
    import_csv(store, "Email,Phone\nann@acme.example,08-123 456\n")
    assert contact(store)["phones"] == ["+46 8 12 34 56"]

"""The SQL match keys agree with their Python forms."""

import random

import phonenumbers
from sqlalchemy import text

from crm_desktop.domain import phones
from crm_desktop.domain.names import is_full_name
from crm_desktop.domain.text import words
from crm_desktop.services.crm.matching import match_keys


def in_sql(store, key, values):
    query = text(f"SELECT value, {key('value')} FROM unnest(CAST(:values AS text[])) AS value")
    with store.transaction() as connection:
        return dict(connection.execute(query, {"values": list(values)}).all())


def spellings():
    forms = phonenumbers.PhoneNumberFormat
    for region in sorted(phonenumbers.SUPPORTED_REGIONS):
        number = phonenumbers.example_number(region)
        if number and len(str(number.national_number)) >= 8:
            for form in (forms.NATIONAL, forms.INTERNATIONAL, forms.E164):
                if tidy := phones.tidy_phone(phonenumbers.format_number(number, form)):
                    yield tidy


def test_phone_tails_agree(store):
    tails = in_sql(store, match_keys.phone_tail, spellings())
    assert len(tails) > 200
    assert tails == {phone: phones.phone_tail(phone) for phone in tails}


def test_phones_spelt_alike_are_one_number(store):
    keys = {}
    for phone, spelling in in_sql(store, match_keys.phone_spelling, spellings()).items():
        assert keys.setdefault(spelling, phones.phone_key(phone)) == phones.phone_key(phone)


def test_no_full_name_is_missed(store):
    parts, dice = ["Ann", "Lee", "J.", "Müller", "Ольга", "山田", "김민수", "Jr."], random.Random(1)
    names = {" ".join(dice.sample(parts, dice.randint(1, 3))) for _ in range(300)}
    full = [" ".join(words(name)) for name in names if is_full_name(name)]
    assert set(in_sql(store, match_keys.may_be_full_name, full).values()) == {True}
    assert not any(in_sql(store, match_keys.may_be_full_name, ["ann", "ольга"]).values())

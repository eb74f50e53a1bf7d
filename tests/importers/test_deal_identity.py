"""Each company and deal is one record, whatever the order and overlap of the files."""

import random

import pytest

from tests.support.mail import exported, import_csv

FIRMS = "Fjord Boats", "Lund Tea", "Harbour Mill", "Vale Print", "Østby Glass", "Reed Hats"


def import_shuffled(store, chance, header, line_of, things):
    files = [chance.sample(things, len(things) // 2) for _ in range(3)] + [things]
    texts = ["\n".join([header, *map(line_of, some)]) for some in files]
    for text in chance.sample(texts * 2, len(texts) * 2):
        import_csv(store, text)


@pytest.mark.parametrize("seed", range(3))
def test_companies_that_share_sites(store, seed):
    chance = random.Random(seed)
    sites = "group.example", "https://www.facebook.com/{}", "{}.example"
    firms = [(name, chance.choice(sites).format(f"firm{n}")) for n, name in enumerate(FIRMS)]

    def line_of(firm):
        name, site = firm
        return f"{chance.choice((name, name.upper(), f'{name} Ltd'))},{site},Trade of {name}"

    import_shuffled(store, chance, "Company,Website,Industry", line_of, firms)
    found = sorted(each["industry"] for each in exported(store, "companies"))
    assert found == sorted(f"Trade of {name}" for name in FIRMS)


@pytest.mark.parametrize("seed", range(3))
def test_deals_that_share_names(store, seed):
    chance = random.Random(seed)
    every = [(n, f, y) for n in ("Renewal", "Pilot") for f in FIRMS[:2] for y in (2021, 2023, 2025)]
    deals = [
        (name, firm, chance.choice(("Won", "Lost")), str(100 + n), f"{year}-03-01")
        for n, (name, firm, year) in enumerate(chance.sample(every, 8))
    ]
    import_shuffled(store, chance, "Deal,Company,Stage,Amount,Close date", ",".join, deals)
    keys = "name", "company", "stage", "amount", "close_date"
    assert sorted(tuple(map(each.get, keys)) for each in exported(store, "deals")) == sorted(deals)

"""Companies and contacts, with their lists."""

from collections import Counter
from typing import Any, NamedTuple
from uuid import UUID

from crm_desktop.db.tables.records import companies, contacts
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.titles import seniority
from crm_desktop.services.crm.records.elements import DOMAINS, EMAILS, PHONES
from tests.support.generators.large_crm.fields import add_tags_and_fields
from tests.support.generators.large_crm.maker import Maker
from tests.support.generators.large_crm.names import Names, zipf

CONTACTS, COMPANIES, LARGEST_COMPANY = 100_000, 20_000, 5_000

_TITLES = """Software Engineer, Account Executive, Product Manager, CEO, CTO, VP of Sales, Partner,
    Head of Product, Director of Marketing, Operations Manager, Chief Financial Officer, Founder,
    Data Scientist, General Counsel, Procurement Lead, Geschäftsführer, Solutions Architect"""
_INDUSTRIES = ("Software", "Finance", "Health", "Logistics", "Retail", "Energy", "Education")
_PLACES = ("San Francisco", "London", "Berlin", "São Paulo", "Zürich", "東京", "Lagos", "Kraków")
_PHONES = ("+1 415 {:03} {:04}", "(212) {:03}-{:04}", "+44 20 7{:03} {:04}", "030 {:03}{:04}")


class Company(NamedTuple):
    id: UUID
    name: str
    domain: str


class Contact(NamedTuple):
    id: UUID
    name: str
    address: str
    company: Company | None


def make_companies(maker: Maker) -> list[Company]:
    names, taken, made = Names(maker.rng), Counter[str](), []
    for _ in range(maker.scaled(COMPANIES)):
        name, handle = names.company()
        made.append(Company(maker.new_id(), name, _unique(handle, ".example", taken)))
    rows = [
        {
            "id": company.id,
            "name": company.name,
            "industry": maker.rng.choice(_INDUSTRIES),
            "location": maker.rng.choice(_PLACES),
            "created_at": maker.moment(),
        }
        for company in made
    ]
    maker.change.create(companies, rows)
    maker.change.create(DOMAINS.table, [DOMAINS.row(c.id, c.domain) for c in made])
    add_tags_and_fields(maker, RecordKind.COMPANY, [company.id for company in made])
    return made


def make_contacts(maker: Maker, employers: list[Company]) -> list[Contact]:
    """The first of the companies is by far the largest."""
    rng, names, taken = maker.rng, Names(maker.rng), Counter[str]()
    largest = maker.scaled(LARGEST_COMPANY)
    others = employers[1:] or employers
    drawn = rng.choices(others, cum_weights=zipf(len(others), 0.5), k=maker.scaled(CONTACTS))
    jobs = [employers[0]] * largest + [c if maker.chance(0.9) else None for c in drawn[largest:]]
    rng.shuffle(jobs)
    made = []
    for company in jobs:
        name, handle = names.person()
        domain = company.domain if company else "mail.example"
        made.append(Contact(maker.new_id(), name, _unique(handle, f"@{domain}", taken), company))
    titles = [(title.strip(), seniority(title.strip())) for title in _TITLES.split(",")]
    maker.change.create(contacts, [_contact_row(maker, c, *rng.choice(titles)) for c in made])
    maker.change.create(EMAILS.table, [EMAILS.row(c.id, c.address) for c in made])
    phones = [PHONES.row(contact.id, _phone(maker)) for contact in made if maker.chance(0.5)]
    maker.change.create(PHONES.table, phones)
    add_tags_and_fields(maker, RecordKind.CONTACT, [contact.id for contact in made])
    return made


def _contact_row(maker: Maker, contact: Contact, title: str, level: str | None) -> dict[str, Any]:
    has_title = maker.chance(0.75)
    return {
        "id": contact.id,
        "name": contact.name,
        "title": title if has_title else None,
        "seniority": level if has_title else None,
        "company_id": contact.company and contact.company.id,
        "keep_in_touch_days": maker.rng.choice((30, 90)) if maker.chance(0.003) else None,
        "archived_at": maker.moment() if maker.chance(0.01) else None,
        "created_at": maker.moment(),
    }


def _phone(maker: Maker) -> str:
    rng = maker.rng
    return rng.choice(_PHONES).format(rng.randrange(200, 1000), rng.randrange(10_000))


def _unique(start: str, ending: str, taken: Counter[str]) -> str:
    taken[start + ending] += 1
    return f"{start}{taken[start + ending] - 1 or ''}{ending}"

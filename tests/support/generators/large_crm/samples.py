"""What to ask of an invented CRM: the usual, and the cases that are hardest to answer."""

import random
from typing import Any

from sqlalchemy import text

from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.core.store import Store

_USUAL = 12
_BUSIEST = "correspondents JOIN contact_emails ON value = address"
_HARDEST = {
    RecordKind.CONTACT: f"SELECT contact_id FROM {_BUSIEST} ORDER BY sent DESC LIMIT 1",
    RecordKind.COMPANY: "SELECT id FROM companies ORDER BY people DESC LIMIT 1",
    RecordKind.DEAL: f"""
        SELECT deal_id FROM {_BUSIEST} JOIN deal_people USING (contact_id)
        ORDER BY sent DESC, deal_id LIMIT 1
    """,
}


def records(store: Store) -> list[Ref]:
    return [ref for kind in RecordKind for ref in (*usual(store, kind), hardest(store, kind))]


def usual(store: Store, kind: RecordKind) -> list[Ref]:
    return [Ref(kind, record_id) for record_id in _values(store, "id", kind)]


def hardest(store: Store, kind: RecordKind) -> Ref:
    with store.transaction() as connection:
        return Ref(kind, connection.execute(text(_HARDEST[kind])).scalar_one())


def addresses(store: Store) -> list[str]:
    return _values(store, "value", "contact_emails")


def record_searches(store: Store) -> dict[str, list[str]]:
    rng = random.Random(0)
    names = _values(store, "name", "contacts")
    surnames = [name.split()[-1] for name in names]
    firms = [name.split()[0] for name in _values(store, "name", "companies")]
    return {
        "names": [*names, *surnames, *firms, *(name[:4] for name in names), "maria", "smith"],
        "addresses and phones": [
            *addresses(store),
            *_values(store, "value", "contact_phones"),
        ],
        "titles and tags": ["engineer", "vp sales", "ceo robotics", "investor", "example"],
        "one or two letters": ["a", "m", "x", "ma", "jo", "zq", "a b"],
        "not Latin": ["田", "田中", "太郎", "김", "ив", "Ольга Черных", "محمد", "Ελένη", "чреных"],
        "typos": [*(_mistyped(rng, name) for name in names), "enigneer", "qqqqqq", "mraia smtih"],
    }


def mail_searches(store: Store) -> dict[str, list[str]]:
    bodies = _values(store, "body", "messages")
    longest = [max(body.replace(".", "").split(), key=len) for body in bodies]
    return {
        "common words": ["the", "a", "pricing", "contract review", "next week cal", "inv"],
        "rarer words": [*longest, *(f"{word} the" for word in longest[:3]), "東京", "привет", "ba"],
        "typos": [
            "invocie",
            "contrcat review",
            "qqqqqq",
            *(f"{w[:3]}q{w[3:]}" for w in longest[:4]),
        ],
    }


def _values(store: Store, column: str, table: str) -> list[Any]:
    """Ids are random, so the lowest are a fair sample."""
    with store.transaction() as connection:
        query = text(f"SELECT {column} FROM {table} ORDER BY id LIMIT {_USUAL}")
        return list(connection.scalars(query))


def _mistyped(rng: random.Random, name: str) -> str:
    at = rng.randrange(len(name) - 1)
    return name[:at] + name[at + 1] + name[at] + name[at + 2 :]

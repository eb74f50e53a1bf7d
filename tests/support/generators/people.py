"""Invented people and prose for the benchmark mailbox."""

import random
from itertools import accumulate
from typing import NamedTuple

from crm_desktop.domain.text import fold

VOCABULARY = 50_000

_FIRST_NAMES = """Ann Ben Carla David Elena Farid Grace Hiro Ines Jonas Kate Liam Maya Noah Olga
    Priya Quinn Rosa Stefan Tara Umar Vera Will Ximena Yusuf Zoë José Søren Amélie Łukasz"""
_TITLES = """Chief Executive Officer, CTO, VP of Sales, Head of Product, Partner, Product Manager,
    Senior Software Engineer, Director of Marketing, Account Executive, Operations Manager"""
_COMMON_WORDS = """the to and a of we you in for is on that it with this be our can are have will
    at as your if next week call team meeting thanks let know time would about from deck pricing
    contract plan update product round customers pilot review budget launch invoice"""
_FOREIGN_WORDS = "café Zürich naïve München résumé São mañana 東京 привет"
_SYLLABLES = [
    start + end for start in "bcdfghklmnprstvz" for end in ("a", "e", "i", "o", "u", "ar")
]


class Person(NamedTuple):
    name: str
    address: str
    title: str
    company: str
    phone: str

    @property
    def first_name(self) -> str:
        return self.name.partition(" ")[0]

    @property
    def domain(self) -> str:
        return self.address.partition("@")[2]

    @property
    def signature(self) -> str:
        return f"Best,\n{self.name}\n{self.title} | {self.company}\n{self.phone}"


def invent_people(rng: random.Random, count: int) -> list[Person]:
    """People with distinct names, about four to a company."""
    surnames = _distinct_words(rng, count, syllables=(3, 4))
    companies = _distinct_words(rng, count // 4 + 1, syllables=(3, 4))
    return [_person(rng, surname, rng.choice(companies)) for surname in surnames]


class Prose:
    """Text whose words follow Zipf's law, as real words do."""

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        words = _COMMON_WORDS.split() + _distinct_words(rng, VOCABULARY, syllables=(2, 3, 4))
        words[300:300] = _FOREIGN_WORDS.split()
        weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
        # Drawing each word by weight is slow; a uniform draw from a weighted pool is not.
        self._pool = rng.choices(words, cum_weights=weights, k=10 * VOCABULARY)

    def subject(self) -> str:
        return self._sentence(3, 7)

    def paragraphs(self, fewest: int, most: int) -> str:
        return "\n\n".join(self._paragraph() for _ in range(self._rng.randint(fewest, most)))

    def _paragraph(self) -> str:
        return "\n".join(f"{self._sentence(7, 13)}." for _ in range(self._rng.randint(1, 5)))

    def _sentence(self, fewest: int, most: int) -> str:
        text = " ".join(self._rng.choices(self._pool, k=self._rng.randint(fewest, most)))
        return text[0].upper() + text[1:]


def _person(rng: random.Random, surname: str, company: str) -> Person:
    first_name = rng.choice(_FIRST_NAMES.split())
    return Person(
        name=f"{first_name} {surname.title()}",
        address=f"{fold(first_name)}.{surname}@{company}.example",
        title=rng.choice(_TITLES.split(",")).strip(),
        company=f"{company.title()}{('', ' Labs', ' Inc.', ' Capital')[len(company) % 4]}",
        phone=f"+1 {rng.choice((212, 312, 415, 617))} 555 {rng.randrange(10_000):04}",
    )


def _distinct_words(rng: random.Random, count: int, syllables: tuple[int, ...]) -> list[str]:
    words: dict[str, None] = {}
    while len(words) < count:
        words["".join(rng.choices(_SYLLABLES, k=rng.choice(syllables)))] = None
    return list(words)

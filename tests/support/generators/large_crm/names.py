"""Names of people and companies: a few very common, most rare, and not all in Latin letters."""

import random
from itertools import accumulate
from typing import NamedTuple

from crm_desktop.domain.text import in_latin_letters, words

_GIVEN = """James Maria David Anna Michael Sarah John Laura Daniel Emma José Priya Wei Sofia Thomas
    Olivia Ahmed Elena Chris Hannah Raj Chloé Mark Fatima Peter Julia Andrés Mei Paul Nina Søren
    Aisha Ben Zoë Łukasz Grace Omar Inês Jonas Kate François Maya Noah Olga Björn Rosa Stefan Tara
    Yusuf Amélie Kenji Ngozi Mateo Ingrid Çağla Tomáš Siobhán Kwame Leila Dmitri Ann Đức Xavier"""
_FAMILY = """Smith García Müller Chen Johnson Kim Patel Nguyễn Brown Silva Rossi Lee Martin Kowalski
    Williams Singh López Andersson Cohen O'Brien Tanaka Dubois Novák Yılmaz Okafor Schmidt Wang
    Hernández Jørgensen Taylor Khan Papadopoulos Ivanov Fernández Wilson Sato Haddad Lindqvist"""
_STEMS = """Ash Bel Berg Black Brad Cal Carl Castel Dal Dun East Eken Fair Fal Gold Gran Hal Hart
    Holm Jan Kar Kings Lang Lind Mar Mont Nor Oak Pem Quin Rad Rosen Sand Stein Thorn Val Wes Win"""
_JOINTS = ("", "", "a", "e", "en", "er", "i", "in", "o", "el", "ar", "is")
_ENDINGS = """berg by dal dez elli escu ett ford gaard ham holt ić ini land ley mann more nen ov
    quist ridge sen ski son stad stein ström ton vik well wick wood worth"""
# Given names, family names, and how a full name is written.
_OTHER_SCRIPTS = (
    ("Иван Ольга Дмитрий Анна Сергей Юлия", "Коваленко Шевченко Черных Бондарь Мельник", "{} {}"),
    ("太郎 花子 健一 美咲 翔太 陽子", "田中 佐藤 鈴木 高橋 渡辺 伊藤", "{1}{0}"),
    ("伟 芳 秀英 建国 静 志强", "王 李 张 刘 陈 杨", "{1}{0}"),
    ("민준 서연 지훈 하은", "김 이 박 최", "{1}{0}"),
    ("محمد فاطمة أحمد ليلى", "الحسن منصور الخطيب", "{} {}"),
    ("Γιώργος Ελένη Νίκος Μαρία", "Οικονόμου Γεωργίου Νικολάου", "{} {}"),
)
_TRADES = """Labs Capital Systems Robotics Health Logistics Ventures Energy Foods Analytics Bank
    Studio GmbH Partners Software Media"""


class Name(NamedTuple):
    written: str
    handle: str  # for an address or a domain


class Names:
    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._given, self._family = _GIVEN.split(), _FAMILY.split()
        self._given_weights = zipf(len(self._given), 0.7)
        self._family_weights = zipf(len(self._family), 0.7)
        self._parts = _STEMS.split(), _JOINTS, _ENDINGS.split()

    def person(self) -> Name:
        rng = self._rng
        if rng.random() < 0.06:
            givens, families, form = rng.choice(_OTHER_SCRIPTS)
            return _named(form.format(rng.choice(givens.split()), rng.choice(families.split())))
        [given] = rng.choices(self._given, cum_weights=self._given_weights)
        [common] = rng.choices(self._family, cum_weights=self._family_weights)
        return _named(f"{given} {common if rng.random() < 0.2 else self._coined()}")

    def company(self) -> Name:
        return _named(f"{self._coined()} {self._rng.choice(_TRADES.split())}", joint="-")

    def _coined(self) -> str:
        return "".join(map(self._rng.choice, self._parts))


def zipf(count: int, steepness: float = 1) -> list[float]:
    """Cumulative weights under which the first few of so many get most of the draws."""
    return list(accumulate(rank**-steepness for rank in range(1, count + 1)))


def _named(written: str, joint: str = ".") -> Name:
    handle = joint.join(map(in_latin_letters, words(written)))
    return Name(written, handle if handle.isascii() else "user")

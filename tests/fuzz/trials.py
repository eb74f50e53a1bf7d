"""Runs a parser on one input, and says what is wrong with the outcome."""

import signal
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from datetime import UTC, datetime
from decimal import Decimal
from itertools import islice
from random import Random
from typing import NamedTuple

from crm_desktop import CrmError
from crm_desktop.domain.incoming import RejectedRow
from tests.fuzz.mutations import mutated, pumped
from tests.fuzz.targets import TARGETS

CPU_SECONDS = 20  # for one input: a guard against hangs, far above what any takes


class Fault(NamedTuple):
    what: str
    data: bytes

    def __repr__(self) -> str:
        return f"{self.what}, on {len(self.data):,} bytes: {self.data[:2000]!r}"


class _Hang(BaseException):
    """No `except Exception` in a parser may swallow it."""


def damaged(name: str, seed: int) -> Iterator[bytes]:
    random, seeds = Random(f"{name} {seed}"), TARGETS[name].seeds
    while True:
        yield mutated(random, random.choice(seeds))


def swollen(name: str, seed: int) -> Iterator[bytes]:
    """Seeds with one piece repeated up to the largest size that can reach the parser."""
    random, target = Random(f"{name} {seed}"), TARGETS[name]
    while True:
        yield pumped(random, random.choice(target.seeds), target.largest)


def faults_in(name: str, inputs: Iterator[bytes], count: int) -> list[Fault]:
    """Each kind of fault once."""
    found = {what: data for data in islice(inputs, count) if (what := fault_of(name, data))}
    return [Fault(*each) for each in found.items()]


def fault_of(name: str, data: bytes, seconds: float = CPU_SECONDS) -> str | None:
    try:
        with capped(seconds):
            return next(_unstorable(TARGETS[name].parse(data)), None)
    except CrmError:
        return None
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a panic in a Rust library is no Exception
        frames = traceback.extract_tb(error.__traceback__)
        place = [frame for frame in frames if "crm_desktop" in frame.filename][-1:] or frames[-1:]
        return f"{type(error).__name__} at {place[0].filename}:{place[0].lineno}"


@contextmanager
def capped(seconds: float) -> Iterator[None]:
    """By CPU time, so that a busy machine changes nothing. Windows has no such timer."""
    if not hasattr(signal, "setitimer"):
        yield
        return
    before = signal.signal(signal.SIGVTALRM, _interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def _interrupt(*_: object) -> None:
    raise _Hang


def _unstorable(value: object) -> Iterator[str]:
    """What Postgres would refuse, or Python could not read back."""
    match value:
        case RejectedRow():  # shown, and not stored
            pass
        case str() if "\0" in value or value.encode(errors="replace").decode() != value:
            yield "Text with a NUL or a lone surrogate"
        case Decimal() if not value.is_finite() or abs(value.as_tuple().exponent) > 1000:
            yield "A number out of range"
        case datetime() if value.tzinfo is None or not 1 < value.astimezone(UTC).year < 9999:
            yield "A time that some zone cannot show"
        case Mapping():
            yield from _unstorable(list(value.items()))
        case list() | tuple() | set() | frozenset():
            for each in value:
                yield from _unstorable(each)
        case _ if is_dataclass(value):
            yield from _unstorable([getattr(value, field.name) for field in fields(value)])

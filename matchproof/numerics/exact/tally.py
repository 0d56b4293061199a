"""Counts the terms that symbols make. They can multiply without bound within one step of an evaluation."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from matchproof.numerics.exact.field import Undecided


@dataclass
class Tally:
    limit: int
    terms: int = 0


_TALLY = ContextVar[Tally | None]("tally", default=None)


@contextmanager
def tallied(limit: int) -> Iterator[Tally]:
    """A context in which making more terms than the limit is undecided."""
    token = _TALLY.set(tally := Tally(limit))
    try:
        yield tally
    finally:
        _TALLY.reset(token)


def allow_at_most(terms: int) -> None:
    """Lowers the limit of the tally, if there is one, to this many more terms."""
    if tally := _TALLY.get():
        tally.limit = min(tally.limit, tally.terms + terms)


def count_term() -> None:
    if tally := _TALLY.get():
        tally.terms += 1
        if tally.terms > tally.limit:
            raise Undecided("irrational values have too many terms")

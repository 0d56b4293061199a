"""Bounds the work on one file by counting steps, so that what is refused does not depend on the machine.

A short check can be vast: each of a table's cells may meet a sum over all of them.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from matchproof.theory.language.spelling import ExpressionError

CHECK_STEPS, FILE_STEPS = 200_000, 2_000_000


@dataclass
class _Budget:
    left: int
    refusal: str


_OPEN: ContextVar[tuple[_Budget, ...]] = ContextVar("budgets", default=())


@contextmanager
def _limited(steps: int, refusal: str) -> Iterator[None]:
    token = _OPEN.set((*_OPEN.get(), _Budget(steps, refusal)))
    try:
        yield
    finally:
        _OPEN.reset(token)


def one_check() -> AbstractContextManager[None]:
    return _limited(CHECK_STEPS, f"this takes over {CHECK_STEPS:,} steps of arithmetic; check fewer cells at a time")


def one_file() -> AbstractContextManager[None]:
    return _limited(FILE_STEPS, f"not checked, because the file takes over {FILE_STEPS:,} steps; split it")


def spend(steps: int = 1) -> None:
    """Takes steps from every open budget, and raises if one runs out. A step is about one operation on two figures."""
    for budget in reversed(_OPEN.get()):
        budget.left -= steps
        if budget.left < 0:
            raise ExpressionError(budget.refusal)

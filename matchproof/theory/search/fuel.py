"""The budget of a search. It is in work and not in seconds, so that a proof is found on every machine or on none."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class OutOfFuel(Exception):
    """The search has done as much work as it may."""


class Fuel:
    def __init__(self, amount: int) -> None:
        self.left, self.burnt, self.ran_out = amount, 0, False

    def burn(self, amount: int) -> None:
        """Counts work done. Raises OutOfFuel once it is more than was left."""
        self.left -= amount
        self.burnt += amount
        if self.left < 0:
            self.ran_out = True
            raise OutOfFuel

    def try_with_half(self, method: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T | None:
        """The method's result, or None if it needs over half of the fuel left. The rest is kept for those after it."""
        return self.try_with(self.left - self.left // 2, method, *arguments, **keywords)

    def try_with(self, amount: int, method: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T | None:
        """The method's result, or None if it needs more than this amount of fuel."""
        kept = max(self.left - amount, 0)
        self.left -= kept
        try:
            return method(*arguments, **keywords)
        except OutOfFuel:
            return None
        finally:
            self.left = max(self.left, 0) + kept

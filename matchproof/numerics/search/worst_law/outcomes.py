"""The outcomes of finite laws and of their copies, in floats. Axis 0 runs over the outcomes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement, product
from math import comb, prod

import numpy as np

from matchproof.numerics.exact.field import Undecided
from matchproof.theory.operators.stacks import Stack

MAX_OUTCOMES = 520


@dataclass(frozen=True)
class Outcomes:
    """In outcome o, the atoms at `chosen[o]` stand above each other. `counts[o]` says how often each is taken."""

    weights: Stack
    atoms: Stack
    chosen: Stack
    counts: Stack

    @staticmethod
    def of(weights: Stack, atoms: Stack, n: int = 1, *, in_any_order: bool = False) -> "Outcomes":
        """Those of n copies of a law. `in_any_order` lets one order stand for all, with their weight."""
        chosen, counts, orders = _choices(len(atoms), n, in_any_order)
        powers = (weight ** lifted(count) for weight, count in zip(weights, counts.T, strict=True))
        return Outcomes(weights if n == 1 else prod(powers, start=lifted(orders)), atoms, chosen, counts)

    @cached_property
    def values(self) -> Stack:
        rows = np.moveaxis(self.atoms[self.chosen], 1, -3)
        return rows.reshape(*rows.shape[:-3], -1, rows.shape[-1])


def lifted(numbers: Stack) -> Stack:
    """One scalar for each outcome."""
    return numbers.reshape(-1, 1, 1, 1, 1)


def jointly(laws: list[Outcomes]) -> Iterator[Outcomes]:
    """The same outcomes, repeated so that together they run through all combinations."""
    lengths = [len(law.chosen) for law in laws]
    _require_few(prod(lengths))
    for law, order in zip(laws, np.indices(lengths), strict=True):
        order = order.ravel()
        yield Outcomes(law.weights[order], law.atoms, law.chosen[order], law.counts[order]) if laws[1:] else law


def _require_few(count: int) -> None:
    if count > MAX_OUTCOMES:
        raise Undecided("a mean has too many outcomes")


@lru_cache(maxsize=64)
def _choices(k: int, n: int, in_any_order: bool) -> tuple[Stack, Stack, Stack]:
    """The ways to take n of k atoms, how often each takes each atom, and how many orders each stands for."""
    _require_few(comb(n + k - 1, n) if in_any_order else k**n)
    chosen = np.array([*(combinations_with_replacement(range(k), n) if in_any_order else product(range(k), repeat=n))])
    counts = (chosen[..., None] == np.arange(k)).sum(axis=1)
    logs = np.cumsum(np.log([1, *range(1, n + 1)]))
    return chosen, counts, np.exp((logs[n] - logs[counts].sum(axis=1)) * in_any_order)

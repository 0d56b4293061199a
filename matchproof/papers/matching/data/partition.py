"""Cuts rows into disjoint parts, the same way at every call."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

T = TypeVar("T")
Key = Callable[[T], Hashable]
THREE_WAYS = (0.7, 0.15, 0.15)
TWO_WAYS = (0.85, 0.15)


def shuffled(rows: Sequence[T]) -> list[T]:
    # Unlike Generator's, the stream of RandomState is the same in every version of NumPy.
    return [rows[at] for at in np.random.RandomState(0).permutation(len(rows))]


def contiguous(rows: Sequence[T], shares: Sequence[float]) -> list[list[T]]:
    """Runs of neighbouring rows, with these shares of them."""
    cuts = np.rint(np.cumsum(shares)[:-1] * len(rows)).astype(int)
    return [list(rows[start:stop]) for start, stop in pairwise([0, *cuts, len(rows)])]


def stratified(
    rows: Sequence[T],
    shares: Sequence[float],
    stratum: Key[T] = lambda _: 0,
    *,
    group: Key[T] | None = None,
    in_order: bool = False,
) -> list[list[T]]:
    """Shuffled parts, each with its share of every stratum. The rows of a group stay together, as neighbours.

    With `in_order` a stratum is cut where it lies, for rows that resemble their neighbours but name no group.
    """
    units = _gathered(rows, group) if group else [[row] for row in rows]
    parts: list[list[list[T]]] = [[] for _ in shares]
    for alike in _gathered(units if in_order else shuffled(units), lambda unit: stratum(unit[0])):
        cuts = [0, *_cuts([len(unit) for unit in alike], shares), len(alike)]
        for part, (start, stop) in zip(parts, pairwise(cuts), strict=True):
            part += alike[start:stop]
    return [[row for unit in shuffled(part) for row in unit] for part in parts]


def _gathered(rows: Sequence[T], key: Key[T]) -> list[list[T]]:
    found = defaultdict(list)
    for row in rows:
        found[key(row)].append(row)
    return list(found.values())


def _cuts(sizes: list[int], shares: Sequence[float]) -> list[int]:
    """After how many units each part ends. Where there are enough units, no part is empty."""
    middles = (np.cumsum(sizes) - np.array(sizes) / 2) / sum(sizes)
    cuts: list[int] = np.searchsorted(middles, np.cumsum(shares)[:-1]).tolist()
    if len(sizes) >= len(shares):
        for at in range(len(cuts)):
            cuts[at] = min(max(cuts[at], cuts[at - 1] + 1 if at else 1), len(sizes) - len(cuts) + at)
    return cuts

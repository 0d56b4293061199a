"""Cuts rows into disjoint parts, the same way at every call."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.int64]
THREE_WAYS = (0.7, 0.15, 0.15)
TWO_WAYS = (0.85, 0.15)


def shuffled(count: int) -> Rows:
    # Unlike Generator's, the stream of RandomState is the same in every version of NumPy.
    return np.random.RandomState(0).permutation(count).astype(np.int64)


def contiguous(count: int, shares: Sequence[float]) -> list[Rows]:
    return np.split(np.arange(count, dtype=np.int64), np.rint(np.cumsum(shares)[:-1] * count).astype(int))


def drawn(
    strata: Sequence[Hashable],
    shares: Sequence[float],
    groups: Sequence[Hashable] | None = None,
    *,
    in_order: bool = False,
) -> list[Rows]:
    """Each part gets its share of every stratum, and is shuffled. The rows of a group stay together, as neighbours.

    With `in_order` a stratum is cut where it lies, for rows that resemble their neighbours but name no group.
    """
    members: dict[Hashable, list[int]] = defaultdict(list)
    for row, group in enumerate(range(len(strata)) if groups is None else groups):
        members[group].append(row)
    units = list(members.values())
    by_stratum: dict[Hashable, list[list[int]]] = defaultdict(list)
    for unit in units if in_order else [units[at] for at in shuffled(len(units))]:
        by_stratum[strata[unit[0]]].append(unit)
    parts: list[list[list[int]]] = [[] for _ in shares]
    for stratum in by_stratum.values():
        cuts = [0, *_cuts([len(unit) for unit in stratum], shares), len(stratum)]
        for part, start, stop in zip(parts, cuts, cuts[1:], strict=False):
            part += stratum[start:stop]
    return [np.array([row for at in shuffled(len(part)) for row in part[at]], np.int64) for part in parts]


def _cuts(sizes: list[int], shares: Sequence[float]) -> list[int]:
    """After how many units each part ends. Where there are enough units, no part is empty."""
    middles = (np.cumsum(sizes) - np.array(sizes) / 2) / sum(sizes)
    cuts: list[int] = np.searchsorted(middles, np.cumsum(shares)[:-1]).tolist()
    if len(sizes) >= len(shares):
        for at in range(len(cuts)):
            cuts[at] = min(max(cuts[at], cuts[at - 1] + 1 if at else 1), len(sizes) - len(cuts) + at)
    return cuts

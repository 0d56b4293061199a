"""The spread within groups of embeddings over the distance between their centroids, with jackknife errors."""

import hashlib
import math
from collections.abc import Hashable, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from matchproof.deep.diagnostics.moments import relative
from matchproof.numerics.arrays import Floats
from matchproof.numerics.statistics import Interval

# Centroids closer than this, on the unit sphere, differ by rounding alone.
_COLLAPSED = 1e-7


class Sample:
    """A uniform sample of a stream: at most `groups` groups, and at most `members` rows of each."""

    def __init__(self, members: int, groups: float, seed: int) -> None:
        self.members, self.most, self.seed, self.rng = members, groups, seed, np.random.default_rng(seed)
        self.rows: dict[Hashable, list[Floats]] = {}
        self.seen: dict[Hashable, int] = {}
        self.ranks: dict[Hashable, bytes] = {}

    def add(self, label: Hashable, row: Floats) -> None:
        if label not in self.rows:
            self.rows[label], self.seen[label] = [], 0
            self.ranks[label] = hashlib.sha256(f"{self.seed} {label!r}".encode()).digest()
        kept, self.seen[label] = self.rows[label], self.seen[label] + 1
        if len(kept) < self.members:
            kept.append(row.copy())
        elif (place := self.rng.integers(self.seen[label])) < self.members:
            kept[place] = row.copy()
        if len(self.rows) > self.most:
            # The groups of lowest rank stay, so one that has left can never return with part of its rows.
            last = max(self.ranks, key=self.ranks.__getitem__)
            del self.rows[last], self.seen[last], self.ranks[last]


def _distance_sums(rows: Floats) -> Floats:
    """Each row's summed distance to the others."""
    return np.concatenate([cdist(part, rows).sum(axis=1) for part in np.array_split(rows, len(rows) // 256 + 1)])


def _parts(groups: Sequence[Floats]) -> tuple[Floats, Floats, Floats]:
    """Each group's mean pairwise distance, its centroid, and that centroid's summed distance to the others."""
    spreads = np.array([_distance_sums(rows).mean() / (len(rows) - 1) for rows in groups])
    centroids = np.stack([rows.mean(axis=0) for rows in groups])
    return spreads, centroids, _distance_sums(centroids)


def _without_distance(within: float) -> Interval:
    """The ratio where the centroids coincide: infinite, or undefined if the groups have no spread either."""
    return relative(math.inf if within > _COLLAPSED else math.nan, 0, 0)


def over_members(groups: Sequence[Floats]) -> Interval:
    """The ratio, with its interval if the groups are fixed and their members are drawn, as with classes."""
    spreads, centroids, apart = _parts(groups)
    count = len(groups)
    within, between = float(spreads.mean()), float(apart.mean()) / (count - 1)
    if between < _COLLAPSED:
        return _without_distance(within)
    if min(map(len, groups)) < 3:
        return relative(within / between, 0, 0)
    variance = bias = 0.0
    for k, rows in enumerate(groups):
        # The index's relative change, to first order, without each row in turn.
        n, sums = len(rows), _distance_sums(rows)
        inside = within + ((sums.sum() - 2 * sums) / ((n - 1) * (n - 2)) - spreads[k]) / count
        moved = cdist((n * centroids[k] - rows) / (n - 1), np.delete(centroids, k, axis=0)).sum(axis=1)
        outside = between + 2 * (moved - apart[k]) / (count * (count - 1))
        change = inside / max(within, _COLLAPSED) - outside / between
        variance += (n - 1) * change.var()
        # A spread is a U-statistic, so unbiased. A centroid's own error adds to its distances.
        bias += (n - 1) * (outside.mean() / between - 1)
    found = relative(within / between, within / between * math.sqrt(variance), sum(map(len, groups)) - count + 1)
    # That error makes up 2·bias of the squared distance seen, so it comes off the least that the interval allows.
    least = (found.low / found.mean) ** 2 - 2 * bias if within else 1
    return Interval(found.mean, found.low, found.mean / math.sqrt(least) if least > 0 else math.inf)


def over_groups(groups: Sequence[Floats]) -> Interval:
    """The ratio, with its interval if whole groups are drawn, as with prompts and their rewrites."""
    spreads, _, apart = _parts(groups)
    count = len(groups)
    within, between = float(spreads.mean()), float(apart.mean()) / (count - 1)
    if between < _COLLAPSED:
        return _without_distance(within)
    if count < 3:
        return relative(within / between, 0, 0)
    inside = (spreads.sum() - spreads) / (count - 1)
    outside = (apart.sum() - 2 * apart) / ((count - 1) * (count - 2))
    change = inside / between - outside * within / between**2
    return relative(within / between, math.sqrt((count - 1) * change.var()), count)

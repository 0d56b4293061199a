"""What a nuisance remembers of the clean inputs that it was estimated on: their columns' names and units."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from matchproof.numerics.arrays import Floats

# Of wider data, only this many columns are looked at closely.
WATCHED = 1024
# The levels of the quantiles kept: the middles of equal shares.
LEVELS = (np.arange(18) + 0.5) / 18


@lru_cache(maxsize=8)
def watched(d: int) -> NDArray[np.int64]:
    """The columns that are looked at closely. They depend only on d, so that workers agree."""
    return np.sort(np.random.default_rng(0).permutation(d)[:WATCHED])


@dataclass(frozen=True, eq=False)
class Statistics:
    """Of `count` clean rows, for each column. `shifts` is the root mean square of what the shift added.

    `quantiles` has a row for each of LEVELS, and a column for each of `watched`.
    """

    count: int
    means: Floats
    scales: Floats
    lows: Floats
    highs: Floats
    shifts: Floats
    watched: NDArray[np.int64]
    quantiles: Floats

    def rescaled(self, centres: Floats, scales: Floats) -> Statistics:
        """The statistics of (x − centres) / scales."""
        means, lows, highs = ((part - centres) / scales for part in (self.means, self.lows, self.highs))
        quantiles = (self.quantiles - centres[self.watched]) / scales[self.watched]
        spreads, shifts = self.scales / scales, self.shifts / scales
        return Statistics(self.count, means, spreads, lows, highs, shifts, self.watched, quantiles)

    def taken(self, order: Sequence[int] | NDArray[np.int64]) -> Statistics:
        """The statistics of x[:, order]."""
        order = np.asarray(order)
        slots = np.full(len(self.means), -1)
        slots[self.watched] = range(len(self.watched))
        kept = np.flatnonzero(slots[order] >= 0)
        parts = {name: getattr(self, name)[order] for name in PER_COLUMN}
        return Statistics(self.count, **parts, watched=kept, quantiles=self.quantiles[:, slots[order[kept]]])


PER_COLUMN = tuple(field.name for field in fields(Statistics))[1:6]


@dataclass(frozen=True, eq=False)
class Columns:
    """Either part may be unknown. `settled` means that the user has stated the units, so they are never inferred."""

    names: tuple[str, ...] | None = None
    statistics: Statistics | None = None
    settled: bool = False

    @property
    def means(self) -> Floats | None:
        return self.statistics.means if self.statistics else None

    @property
    def scales(self) -> Floats | None:
        """Standard deviations, as scikit-learn's StandardScaler finds them, except that a constant column has 0."""
        return self.statistics.scales if self.statistics else None

    def taken(self, order: Sequence[int]) -> Columns:
        names = self.names and tuple(self.names[k] for k in order)
        return replace(self, names=names, statistics=self.statistics and self.statistics.taken(order))

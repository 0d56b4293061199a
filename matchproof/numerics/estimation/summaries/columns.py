"""What a nuisance remembers of the clean inputs that it was estimated on: their columns' names and units."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from matchproof.numerics.arrays import Floats, or_one

# Of wider data, only this many columns are looked at closely.
WATCHED = 1024
# The levels of the quantiles kept: the middles of equal shares.
LEVELS = (np.arange(18) + 0.5) / 18
# Columns whose deviations are within this factor cannot crowd each other out of a rank.
UNLIKE = 4


@lru_cache(maxsize=8)
def watched(d: int) -> NDArray[np.int64]:
    """The columns that are looked at closely. They depend only on d, so that workers agree."""
    return np.sort(np.random.default_rng(0).permutation(d)[:WATCHED])


@dataclass(frozen=True, eq=False)
class Statistics:
    """The statistics of each column of `count` clean rows. `shifts` is the root mean square of what a shift added.

    `quantiles` has a row for each of LEVELS, and a column for each of `watched`. `correlations` are those of the
    columns' ranks, and are empty for wide data.
    """

    count: int
    means: Floats
    scales: Floats
    lows: Floats
    highs: Floats
    shifts: Floats
    watched: NDArray[np.int64]
    quantiles: Floats
    correlations: Floats

    def rescaled(self, centres: Floats, scales: Floats) -> Statistics:
        """The statistics of (x − centres) / scales."""
        means, lows, highs = ((part - centres) / scales for part in (self.means, self.lows, self.highs))
        quantiles = (self.quantiles - centres[self.watched]) / scales[self.watched]
        spreads, shifts = self.scales / scales, self.shifts / scales
        return Statistics(self.count, means, spreads, lows, highs, shifts, self.watched, quantiles, self.correlations)

    def at_columns(self, order: Sequence[int] | NDArray[np.int64]) -> Statistics:
        """The statistics of x[:, order]."""
        order = np.asarray(order)
        slots = np.full(len(self.means), -1)
        slots[self.watched] = range(len(self.watched))
        kept = np.flatnonzero(slots[order] >= 0)
        parts = {name: getattr(self, name)[order] for name in PER_COLUMN}
        parts["quantiles"] = self.quantiles[:, slots[order[kept]]]
        parts["correlations"] = self.correlations[np.ix_(order, order)] if self.correlations.size else self.correlations
        return Statistics(self.count, watched=kept, **parts)


PER_COLUMN = ("means", "scales", "lows", "highs", "shifts")


@dataclass(frozen=True, eq=False)
class Columns:
    """The names and the statistics of the columns, where known. If `units_stated`, the units are never inferred.

    `missed` is a factor of the directions that the cut to a rank dropped only because their columns are narrow.
    """

    names: tuple[str, ...] | None = None
    statistics: Statistics | None = None
    units_stated: bool = False
    missed: Floats | None = None

    @classmethod
    def of(
        cls,
        names: tuple[str, ...] | None,
        statistics: Statistics | None,
        root: Floats | None = None,
        kept: Floats | None = None,
    ) -> Columns | None:
        """The record, or None if nothing is known. Σ = rootᵀroot is the whole estimate, and `kept` its factor."""
        missed = None if root is None or kept is None else missed_by(statistics, root, kept)
        return cls(names, statistics, missed=missed) if names or statistics else None

    @property
    def means(self) -> Floats | None:
        return self.statistics.means if self.statistics else None

    @property
    def scales(self) -> Floats | None:
        """Standard deviations, as scikit-learn's StandardScaler finds them, except that a constant column has 0."""
        return self.statistics.scales if self.statistics else None

    def at_columns(self, order: Sequence[int]) -> Columns:
        names = self.names and tuple(self.names[k] for k in order)
        missed = None if self.missed is None else self.missed[list(order)]
        return Columns(names, self.statistics and self.statistics.at_columns(order), self.units_stated, missed)


def missed_by(statistics: Statistics | None, root: Floats, kept: Floats) -> Floats | None:
    """A factor of the directions of rootᵀroot that lead once the columns are standardised, and that `kept` lacks.

    In a table of unlike units, the noise of one wide column can take their place.
    """
    scales = statistics.scales if statistics else np.zeros(0)
    varying, rank = scales[scales > 0], kept.shape[1]
    if not varying.size or varying.max() < UNLIKE * varying.min() or len(scales) > WATCHED or rank >= min(root.shape):
        return None
    scales = or_one(scales)
    root = np.asarray(np.linalg.qr(root, mode="r")) if len(root) > root.shape[1] else root
    leading = np.linalg.qr(root @ kept)[0]
    whole = np.linalg.svd(root / scales, compute_uv=False)
    _, rest, directions = np.linalg.svd((root - leading @ (leading.T @ root)) / scales, full_matrices=False)
    # Those that stand well above what a cut in standard units would drop.
    count = int((rest[:rank] > max(1.5 * whole[rank], 0.03 * whole[0])).sum())
    return (directions[:count] * rest[:count, None] * scales).T if count else None

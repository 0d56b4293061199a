"""Statistics of each column of a stream of rows, in memory that does not grow with the stream."""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from matchproof.numerics import arrays
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.summaries import columns
from matchproof.numerics.estimation.summaries.columns import Statistics
from matchproof.numerics.estimation.summaries.ranks import rank_correlations

# Quantiles come from a uniform sample of this many rows. Correlations are kept up to this many columns.
SAMPLE, NARROW = 256, 128


@dataclass(frozen=True, eq=False)
class RunningStatistics:
    """Counts, means, ranges and sums of squares about the mean (`scatter`). Those of two streams add.

    Each row draws a random key, and `sample` has the rows with the least `keys`.
    """

    count: int
    means: Floats
    scatter: Floats
    lows: Floats
    highs: Floats
    sample: Floats
    keys: Floats

    @classmethod
    def of(cls, table: Any, name: str) -> RunningStatistics:
        """The statistics of a batch, which is read a span at a time."""
        return sum((cls.of_rows(rows, name) for rows in arrays.chunks(table, name)), NO_ROWS)

    @classmethod
    def of_rows(cls, rows: Floats, name: str) -> RunningStatistics:
        lows, highs, means = rows.min(axis=0), rows.max(axis=0), rows.mean(axis=0)
        means = np.where(lows == highs, lows, means)
        watched = columns.watched(rows.shape[1])
        # Seeded by the data, so that a result can be repeated and yet workers draw different keys.
        keys = np.random.default_rng(zlib.crc32(means[watched].tobytes())).random(len(rows))
        kept = np.argsort(keys)[:SAMPLE]
        return cls(
            len(rows), means, arrays.squares(rows - means, name), lows, highs, rows[np.ix_(kept, watched)], keys[kept]
        )

    def __add__(self, other: RunningStatistics) -> RunningStatistics:
        if not (self.count and other.count):
            return self if self.count else other
        count, gap = self.count + other.count, other.means - self.means
        sample, keys = self.sample, self.keys
        if (entering := other.keys < (keys[-1] if len(keys) == SAMPLE else 1)).any():
            keys = np.concatenate([keys, other.keys[entering]])
            kept = np.argsort(keys)[:SAMPLE]
            sample, keys = np.vstack([sample, other.sample[entering]])[kept], keys[kept]
        return RunningStatistics(
            count,
            self.means + gap * (other.count / count),
            self.scatter + other.scatter + np.square(gap) * (self.count * other.count / count),
            np.minimum(self.lows, other.lows),
            np.maximum(self.highs, other.highs),
            sample,
            keys,
        )

    def at_columns(self, order: list[int]) -> RunningStatistics:
        """Those of x[:, order]. Of wide data, the sampled rows lack some columns, and are dropped."""
        if not self.count:
            return self
        means, scatter, lows, highs = (part[order] for part in (self.means, self.scatter, self.lows, self.highs))
        sample = self.sample[:, order] if len(order) <= columns.WATCHED else self.sample[:0]
        return RunningStatistics(self.count, means, scatter, lows, highs, sample, self.keys[: len(sample)])

    def statistics(self, power: Floats) -> Statistics | None:
        """What a nuisance keeps of these, or None if there are no rows. `power` is the shift's mean square."""
        if not self.count:
            return None
        return Statistics(
            self.count,
            self.means,
            np.sqrt(self.scatter / self.count),
            self.lows,
            self.highs,
            np.sqrt(power),
            columns.watched(len(self.means)),
            np.quantile(self.sample, columns.LEVELS, axis=0),
            rank_correlations(self.sample) if len(self.means) <= NARROW else np.zeros((0, 0)),
        )


NO_ROWS = RunningStatistics(0, *[np.zeros(0)] * 6)

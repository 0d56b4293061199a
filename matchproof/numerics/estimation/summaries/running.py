"""Gathers the statistics of clean rows from a stream, in memory that does not grow with it."""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from functools import reduce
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
    """`scatter` is each column's sum of squares about its mean. `sample` has the rows that drew the least `lots`."""

    count: int
    means: Floats
    scatter: Floats
    lows: Floats
    highs: Floats
    sample: Floats
    lots: Floats

    @classmethod
    def of(cls, table: Any, name: str) -> RunningStatistics:
        """Of a batch that has at least one row."""
        return reduce(cls.__add__, (cls.of_rows(arrays.rows(table, name, span), name) for span in arrays.spans(table)))

    @classmethod
    def of_rows(cls, rows: Floats, name: str) -> RunningStatistics:
        lows, highs, means = rows.min(axis=0), rows.max(axis=0), rows.mean(axis=0)
        means = np.where(lows == highs, lows, means)
        watched = columns.watched(rows.shape[1])
        # Seeded by the data, so that a result can be repeated and yet workers draw different lots.
        lots = np.random.default_rng(zlib.crc32(means[watched].tobytes())).random(len(rows))
        kept = np.argsort(lots)[:SAMPLE]
        return cls(
            len(rows), means, arrays.squares(rows - means, name), lows, highs, rows[np.ix_(kept, watched)], lots[kept]
        )

    def __add__(self, other: RunningStatistics) -> RunningStatistics:
        count, gap = self.count + other.count, other.means - self.means
        sample, lots = self.sample, self.lots
        if (entering := other.lots < (lots[-1] if len(lots) == SAMPLE else 1)).any():
            lots = np.concatenate([lots, other.lots[entering]])
            kept = np.argsort(lots)[:SAMPLE]
            sample, lots = np.vstack([sample, other.sample[entering]])[kept], lots[kept]
        return RunningStatistics(
            count,
            self.means + gap * (other.count / count),
            self.scatter + other.scatter + np.square(gap) * (self.count * other.count / count),
            np.minimum(self.lows, other.lows),
            np.maximum(self.highs, other.highs),
            sample,
            lots,
        )

    def taken(self, order: list[int]) -> RunningStatistics:
        """The tally of x[:, order]. Of wide data, the sampled rows lack some columns, and are dropped."""
        means, scatter, lows, highs = (part[order] for part in (self.means, self.scatter, self.lows, self.highs))
        sample = self.sample[:, order] if len(order) <= columns.WATCHED else self.sample[:0]
        return RunningStatistics(self.count, means, scatter, lows, highs, sample, self.lots[: len(sample)])

    def statistics(self, power: Floats) -> Statistics:
        """`power` is the shift's mean square in each column."""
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

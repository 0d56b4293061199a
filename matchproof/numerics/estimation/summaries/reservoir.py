"""A uniform sample of a stream of rows, in memory that does not grow with the stream."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.summaries.running import NO_ROWS, RunningStatistics


class Reservoir:
    """Holds every row until there are `size` of them, and from then on each with the same probability.

    Which rows stay depends on their places in the stream and the seed, and never on their values or the batches.
    `tags` has a label for each row that is held. `totals` and `variance` are those of the whole stream.
    """

    def __init__(self, dimension: int, size: int, seed: int = 0) -> None:
        self.size, self.count, self.totals = size, 0, NO_ROWS
        self._rows, self._tags = np.empty((0, dimension)), np.empty(0, dtype=object)
        self._rng = np.random.default_rng(seed)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_rows": self.rows, "_tags": self.tags}

    @property
    def rows(self) -> Floats:
        return self._rows[: self.count]

    @property
    def tags(self) -> NDArray[Any]:
        return self._tags[: self.count]

    @property
    def variance(self) -> Floats:
        return self.totals.scatter / max(self.count - 1, 1)

    def add(self, rows: Floats, tags: NDArray[Any] | None = None) -> None:
        if len(rows):
            self.totals += RunningStatistics.of_rows(rows, "the batch")
            self._draw(rows, tags)

    def _draw(self, rows: Floats, tags: NDArray[Any] | None) -> None:
        # Algorithm R (Vitter, 1985): row i draws one of i + 1 places, and stays if that place exists.
        seen = self.count + np.arange(len(rows))
        places = np.where(seen < self.size, seen, self._rng.random(len(rows)) * (seen + 1)).astype(np.int64)
        # Of the rows that draw one place, the last keeps it.
        taken, last = np.unique(places[::-1], return_index=True)
        chosen = len(rows) - 1 - last[taken < self.size]
        self._reserve(self.count + len(rows))
        self._rows[places[chosen]] = rows[chosen]
        self._tags[places[chosen]] = None if tags is None else tags[chosen]
        self.count += len(rows)

    def merge(self, other: "Reservoir") -> None:
        self.totals += other.totals
        if other.count <= self.size:
            self._draw(other.rows, other.tags)
            return
        # A uniform sample of both streams takes a hypergeometric number of rows from each.
        total = self.count + other.count
        ours = int((self._rng.choice(total, self.size, replace=False) < self.count).sum())
        kept = self._rng.permutation(len(self.rows))[:ours]
        taken = self._rng.permutation(self.size)[ours:]
        self._rows = np.concatenate([self.rows[kept], other.rows[taken]])
        self._tags = np.concatenate([self.tags[kept], other.tags[taken]])
        self.count = total

    def _reserve(self, count: int) -> None:
        """Makes room for this many rows, up to `size`, by doubling."""
        if len(self._rows) < min(count, self.size):
            rows, tags, room = self.rows, self.tags, min(max(count, 2 * len(self._rows)), self.size)
            self._rows, self._tags = np.empty((room, rows.shape[1])), np.empty(room, dtype=object)
            self._rows[: len(rows)], self._tags[: len(rows)] = rows, tags

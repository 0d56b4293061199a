"""A uniform sample of a stream of rows, in memory that does not grow with the stream."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from matchproof.numerics.arrays import Floats


class Reservoir:
    """Holds every row until there are `size` of them, and from then on each with the same probability.

    Which rows stay depends on their places in the stream and the seed, and never on their values or the batches.
    `tags` has a label for each row that is held. `mean` and `variance` are those of the whole stream.
    """

    def __init__(self, dimension: int, size: int, seed: int = 0) -> None:
        self.size, self.count = size, 0
        self.mean, self._scatter = np.zeros(dimension), np.zeros(dimension)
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
        return self._scatter / max(self.count - 1, 1)

    def add(self, rows: Floats, tags: NDArray[Any] | None = None) -> None:
        if not len(rows):
            return
        # Algorithm R (Vitter, 1985): row i draws one of i + 1 places, and stays if that place exists.
        seen = self.count + np.arange(len(rows))
        places = np.where(seen < self.size, seen, self._rng.random(len(rows)) * (seen + 1)).astype(np.int64)
        # Of the rows that draw one place, the last keeps it.
        taken, last = np.unique(places[::-1], return_index=True)
        chosen = len(rows) - 1 - last[taken < self.size]
        self._reserve(self.count + len(rows))
        self._rows[places[chosen]] = rows[chosen]
        self._tags[places[chosen]] = None if tags is None else tags[chosen]
        # Measured from the first row, so that a constant column has exactly no variance.
        offsets = rows - rows[0]
        centre = offsets.mean(axis=0)
        self._count_in(len(rows), rows[0] + centre, np.square(offsets - centre).sum(axis=0))

    def merge(self, other: "Reservoir") -> None:
        if other.count <= self.size:
            self.add(other.rows, other.tags)
            return
        # A uniform sample of both streams takes a hypergeometric number of rows from each.
        total = self.count + other.count
        ours = int((self._rng.choice(total, self.size, replace=False) < self.count).sum())
        kept = self._rng.permutation(len(self.rows))[:ours]
        taken = self._rng.permutation(self.size)[ours:]
        self._rows = np.concatenate([self.rows[kept], other.rows[taken]])
        self._tags = np.concatenate([self.tags[kept], other.tags[taken]])
        self._count_in(other.count, other.mean, other._scatter)

    def _reserve(self, count: int) -> None:
        if len(self._rows) < min(count, self.size):
            rows, tags, room = self.rows, self.tags, min(max(count, 2 * len(self._rows)), self.size)
            self._rows, self._tags = np.empty((room, len(self.mean))), np.empty(room, dtype=object)
            self._rows[: len(rows)], self._tags[: len(rows)] = rows, tags

    def _count_in(self, count: int, mean: Floats, scatter: Floats) -> None:
        step, share = mean - self.mean, count / (self.count + count)
        self._scatter = self._scatter + scatter + step**2 * (self.count * share)
        self.mean = self.mean + step * share
        self.count += count

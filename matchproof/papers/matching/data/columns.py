"""The columns of a split, which may be decoded only when their rows are asked for."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

KEPT_BYTES = 1 << 30
ROWS_PER_THREAD = 16


class Columns:
    """The base of a split's dataclass, whose first field has one entry for each row."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))


class LazyArray:
    """Rows of one shape that `decode(row)` makes when they are asked for, in several threads. A small set is kept."""

    def __init__(self, decode: Callable[[int], NDArray[Any]], shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self.shape, self.dtype, self._decode = shape, np.dtype(dtype), decode
        # The system backs an empty array with memory only as its rows are written.
        self._kept = np.empty(shape, dtype) if math.prod(shape) * self.dtype.itemsize <= KEPT_BYTES else None
        self._is_kept = np.zeros(shape[0], bool)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> NDArray[Any]:
        """A fresh array of these rows."""
        chosen = np.arange(len(self))[rows]
        if self._kept is None:
            return self._decoded(chosen.ravel()).reshape(*chosen.shape, *self.shape[1:])
        new = np.unique(chosen[~self._is_kept[chosen]])
        self._kept[new] = self._decoded(new)
        self._is_kept[new] = True
        return self._kept.take(chosen, axis=0)

    def _decoded(self, rows: NDArray[Any]) -> NDArray[Any]:
        decoded = np.empty((len(rows), *self.shape[1:]), self.dtype)
        threads = max(1, min(8, os.cpu_count() or 1, len(rows) // ROWS_PER_THREAD))

        def fill(first: int) -> None:
            for place in range(first, len(rows), threads):
                decoded[place] = self._decode(int(rows[place]))

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(fill, range(threads)) if threads > 1 else map(fill, [0]))
        return decoded


Array = NDArray[Any] | LazyArray

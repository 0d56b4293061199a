"""Rows of equal shape that are decoded only when asked for."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

KEPT_BYTES = 1 << 30
ROWS_PER_THREAD = 16


class Stack:
    """`Stack(array)` wraps rows that are in memory, and `Stack.lazy` decodes them. `stack[rows]` is a fresh array."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.shape: tuple[int, ...] = array.shape
        self.dtype = array.dtype
        self._kept: NDArray[Any] | None = array
        self._is_kept = np.ones(len(array), bool)
        self._decode: Callable[[int], NDArray[Any]] = array.__getitem__

    @classmethod
    def lazy(cls, decode: Callable[[int], NDArray[Any]], shape: tuple[int, ...], dtype: DTypeLike) -> "Stack":
        """`decode(row)` is called from several threads. `shape` starts with the number of rows."""
        stack = cls(np.empty(0, dtype))
        stack.shape, stack._decode, stack._is_kept = shape, decode, np.zeros(shape[0], bool)
        # The system backs an empty array with memory only as its rows are written.
        stack._kept = np.empty(shape, dtype) if math.prod(shape) * stack.dtype.itemsize <= KEPT_BYTES else None
        return stack

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: ArrayLike | slice) -> NDArray[Any]:
        if not isinstance(rows, slice):
            rows = np.asarray(rows) if np.size(rows) else np.empty(0, np.int64)
        chosen = np.arange(len(self))[rows]
        if self._kept is None:
            decoded = np.empty((chosen.size, *self.shape[1:]), self.dtype)
            self._fill(decoded, np.arange(chosen.size), chosen.ravel())
            return decoded.reshape(*chosen.shape, *self.shape[1:])
        new = np.unique(chosen[~self._is_kept[chosen]])
        self._fill(self._kept, new, new)
        self._is_kept[new] = True
        return np.ascontiguousarray(self._kept[np.atleast_1d(chosen)]).reshape(*chosen.shape, *self.shape[1:])

    def _fill(self, into: NDArray[Any], places: NDArray[Any], rows: NDArray[Any]) -> None:
        threads = max(1, min(8, os.cpu_count() or 1, len(rows) // ROWS_PER_THREAD))

        def fill(first: int) -> None:
            for place, row in zip(places[first::threads], rows[first::threads], strict=True):
                into[place] = self._decode(int(row))

        if threads == 1:
            fill(0)
            return
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(fill, range(threads)))

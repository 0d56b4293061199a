"""Refuses two tables where the data show that their rows are not pairs. In doubt, they pass."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from matchproof.errors import InputError
from matchproof.numerics import arrays
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.pairing import column_order, row_order
from matchproof.numerics.estimation.summaries.columns import WATCHED, watched

# About the most entries in one test, and the most rows that wait for one.
ENTRIES, WAITING = 2**20, 32
# Tested rows are kept for the next test: about this many entries, within these numbers of rows.
KEPT, KEPT_ROWS = 2**14, (48, 256)

Names = tuple[str, str]
NAMES = ("clean", "shifted")

_MEANT = "If this is the shift that you mean, give shifted - clean to matchproof.estimators.Deltas"
_DOMAINS = "For unpaired samples, use matchproof.estimators.Domains, or matchproof estimate --unpaired"


def require_pairs(clean: Any, shifted: Any, *, names: Names = NAMES, first: int = 0) -> None:
    """Raises InputError if the rows are unrelated or out of step, or the columns exchanged or transposed.

    Both hold one sample along the first axis. Messages call them by `names`, and count rows and columns from `first`.
    """
    recent = RecentPairs(tuple(clean.shape[1:]), names, first)
    for before, after in paired_chunks(clean, shifted, names):
        recent = recent.with_rows(before, after)
    recent.tested()


def paired_chunks(clean: Any, shifted: Any, names: Names) -> Iterator[tuple[Floats, Floats]]:
    """The same rows of both batches, flattened, one span at a time."""
    require_same_shape(clean, shifted, names)
    return zip(arrays.chunks(clean, names[0]), arrays.chunks(shifted, names[1]), strict=True)


def require_same_shape(clean: Any, shifted: Any, names: Names) -> None:
    ours, theirs = tuple(clean.shape), tuple(shifted.shape)
    if ours != theirs:
        turned = "One of them is transposed; give both one sample a row"
        remedy = turned if ours == theirs[::-1] else f"{_DOMAINS}; with labels, ClassMeans"
        raise InputError(
            f"{names[0]} and {names[1]} must be paired rows of one shape, not {ours} and {theirs}. {remedy}"
        )


@dataclass(frozen=True, eq=False)
class RecentPairs:
    """The latest of `count` pairs of the given `shape`. The last `pending` of them have not been tested.

    `rows[i, side]` holds the watched columns of a sample, and then the sum and the length of all of it.
    """

    shape: tuple[int, ...]
    names: Names = NAMES
    first: int = 0
    rows: Floats | None = None
    count: int = 0
    pending: int = 0

    def with_rows(self, clean: Floats, shifted: Floats) -> RecentPairs:
        """These pairs and the flattened rows given. They are tested only if too many are waiting."""
        sides = [
            np.column_stack([side[:, watched(side.shape[1])], side.sum(axis=1), np.sqrt(arrays.squares(side.T, name))])
            for side, name in zip((clean, shifted), self.names, strict=True)
        ]
        return self + replace(self, rows=np.stack(sides, axis=1), count=len(clean), pending=len(clean))

    def __add__(self, other: RecentPairs) -> RecentPairs:
        if other.rows is None:
            return self
        rows = other.rows if self.rows is None else np.concatenate([self.rows, other.rows])
        both = replace(self, rows=rows, count=self.count + other.count, pending=self.pending + other.pending)
        return both.tested() if rows[:, 0].size > ENTRIES else both

    def merged(self, other: RecentPairs) -> RecentPairs:
        """These pairs and another worker's, which passed alone but may have been too few to show anything."""
        return (self + replace(other, pending=0 if other.rows is None else len(other.rows))).tested_if_due()

    def tested_if_due(self) -> RecentPairs:
        """These pairs, tested if they are the first or if enough new ones have come to change the answer."""
        due = 1 if self.pending == self.count else min(max(self.count // 3, 8), WAITING)
        return self.tested() if self.pending >= due else self

    def tested(self) -> RecentPairs:
        """The latest of these pairs, once all have passed. It raises InputError if they fail."""
        if self.rows is None or not self.pending:
            return self
        # Rows that are plainly alike, late in a stream, get the whole test only each time that the count doubles.
        is_routine = (self.count - self.pending).bit_length() == self.count.bit_length() > 6
        with np.errstate(under="ignore"):
            if not (is_routine and row_order.plainly_alike(*self.rows[-self.pending - 8 :, :, :-2].transpose(1, 0, 2))):
                self._test(self.rows)
        return replace(self, rows=self.rows[-np.clip(KEPT // self.rows.shape[2], *KEPT_ROWS) :].copy(), pending=0)

    def at_columns(self, order: list[int]) -> RecentPairs:
        """These pairs with their columns in this order. Of wide data, the rows lack some, and are dropped."""
        if self.rows is None or len(order) > WATCHED:
            return replace(self, rows=None, pending=0)
        return replace(self, rows=self.rows[:, :, [*order, -2, -1]])

    def _test(self, rows: Floats) -> None:
        (clean, shifted), start = self.names, self.count - len(rows) + self.first
        # One unit for both keeps fourth powers within range.
        unit = np.abs(rows[:, :, :-2]).max() or 1.0
        x, y, totals = rows[:, 0, :-2] / unit, rows[:, 1, :-2] / unit, rows[:, :, -2:]
        if len(self.shape) == 1 and column_order.is_transpose(x, y):
            raise InputError(f"{shifted} is the transpose of a table like {clean}; give both one sample a row")
        if len(self.shape) == 1 and column_order.has_features_in_rows(x):
            raise InputError(
                f"{clean} looks transposed: each of its {len(x)} rows has a level and a spread of its own, as a "
                f"feature has, and its {self.shape[0]} columns are alike. Give one sample a row. {_MEANT}"
            )
        self._test_columns(x, y)
        slip, stretch = row_order.odd_stretches(x, y)
        if slip:
            raise InputError(
                f"the rows are not pairs from about row {start + slip.start} to row {start + slip.stop}: there row i "
                f"of {shifted} matches row i {'+' if slip.lag > 0 else '-'} {abs(slip.lag)} of {clean}. Look for a "
                f"missing or extra row at both ends of that stretch. {_DOMAINS}"
            )
        places = {"": slice(None)}
        if stretch:
            self._test_columns(x[stretch], y[stretch])
            places[f" from about row {start + stretch.start} to row {start + stretch.stop - 1}"] = stretch
        for place, part in places.items():
            if not _same_totals(totals[part]) and row_order.independent(x[part], y[part]):
                raise InputError(
                    f"the rows are not pairs{place}: a row of {shifted} is no more like its own row of {clean} than "
                    "like the next one, so their differences are the data's own spread and not a shift. Put the same "
                    f"samples in the same order. {_DOMAINS}"
                )

    def _test_columns(self, x: Floats, y: Floats) -> None:
        """Raises InputError if columns have changed places. A real shift may move the entries of a picture."""
        if len(self.shape) == 1 and (moved := column_order.moved_columns(x, y, x.shape[1] / self.shape[0])):
            j, k = (int(watched(self.shape[0])[place]) + self.first for place in next(iter(moved.items())))
            raise InputError(
                f"the columns are not in one order: column {j} of {self.names[1]} follows column {k} of "
                f"{self.names[0]}. Put them in the same order, or name them in both. {_MEANT}"
            )


def _same_totals(totals: Floats) -> bool:
    """Whether the rows keep their sums or their lengths, as under a shift that only moves entries about."""
    a, b = np.diff(totals, axis=0).transpose(1, 0, 2)
    return len(a) > 0 and bool((np.median(np.abs(a - b), axis=0) < 0.2 * np.median(np.abs(a), axis=0)).any())

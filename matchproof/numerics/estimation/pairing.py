"""Refuses two tables where the data show that their rows are not pairs. In doubt, they pass."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from matchproof.errors import InputError
from matchproof.numerics import arrays
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation import column_order, row_order

# The most columns that are read, and the most entries in one test.
COLUMNS, ENTRIES = 1024, 2**20
# A stream keeps this many of its latest rows.
WINDOW = 256

_MEANT = "If this is the shift that you mean, give shifted - clean to matchproof.estimators.Deltas"


def require_pairs(clean: Any, shifted: Any, *, names: tuple[str, str] = ("clean", "shifted"), first: int = 0) -> None:
    """Raises InputError if the rows are unrelated or out of step, or the columns exchanged or transposed.

    Both hold one sample along the first axis. Messages call them by `names`, and count rows and columns from `first`.
    """
    require_same_shape(clean, shifted, names)
    if len(clean):
        Excerpt.of(clean, shifted, names).check(names, first)


def require_same_shape(clean: Any, shifted: Any, names: tuple[str, str]) -> None:
    ours, theirs = tuple(clean.shape), tuple(shifted.shape)
    if ours != theirs:
        remedy = (
            "one of them is transposed, so give both one sample a row"
            if ours == theirs[::-1]
            else "for unpaired samples, use matchproof.estimators.Domains, or ClassMeans if they have labels"
        )
        raise InputError(
            f"{names[0]} and {names[1]} must be paired rows of one shape, not {ours} and {theirs}; {remedy}"
        )


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Rows of two tables, cut to a fixed sample of their columns.

    `totals` has the sum and the length of each whole row, on both sides. `shape` is that of one sample.
    """

    x: Floats
    y: Floats
    totals: Floats
    shape: tuple[int, ...]

    @classmethod
    def of(cls, clean: Any, shifted: Any, names: tuple[str, str]) -> "Excerpt":
        shape = tuple(clean.shape[1:])
        chosen = _chosen(math.prod(shape))
        sides, totals = [], []
        for side, name in zip((clean, shifted), names, strict=True):
            parts, sums = [], []
            for span in arrays.spans(side):
                rows = arrays.rows(side, name, span)
                parts.append(rows[:, chosen])
                sums.append(np.column_stack([rows.sum(axis=1), np.sqrt(arrays.squares(rows.T, name))]))
            sides.append(np.vstack(parts))
            totals.append(np.vstack(sums))
        return cls(sides[0], sides[1], np.stack(totals, axis=1), shape)

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: slice) -> "Excerpt":
        return Excerpt(self.x[rows].copy(), self.y[rows].copy(), self.totals[rows].copy(), self.shape)

    def __add__(self, other: "Excerpt") -> "Excerpt":
        x, y, totals = (np.concatenate([getattr(self, k), getattr(other, k)]) for k in ("x", "y", "totals"))
        return Excerpt(x, y, totals, other.shape)

    def check(self, names: tuple[str, str], first: int = 0, start: int = 0) -> None:
        """`start` is the number of rows that came before these."""
        length = ENTRIES // self.x.shape[1]
        pieces = -(-len(self) // length)
        for k in range(pieces):
            low, high = (len(self) * j // pieces for j in (k, k + 1))
            with np.errstate(under="ignore"):
                self[low:high]._check(names, first, start + low + first)

    def _check(self, names: tuple[str, str], first: int, start: int) -> None:
        (clean, shifted), d = names, math.prod(self.shape)
        # One unit for both keeps fourth powers within range.
        unit = max(np.abs(self.x).max(), np.abs(self.y).max()) or 1.0
        x, y = self.x / unit, self.y / unit
        # A sample with several axes is a picture or a sequence, whose entries a real shift may move.
        if len(self.shape) == 1:
            if column_order.is_transpose(x, y):
                raise InputError(f"{shifted} is the transpose of a table like {clean}; give both one sample a row")
            if column_order.has_features_in_rows(x):
                raise InputError(
                    f"{clean} looks transposed: each of its {len(x)} rows has a level and a spread of its own, as a "
                    f"feature has, and its {d} columns are alike. Give one sample a row. {_MEANT}"
                )
            if moved := column_order.moved_columns(x, y, whole=d <= COLUMNS):
                j, k = (int(_chosen(d)[place]) + first for place in next(iter(moved.items())))
                raise InputError(
                    f"the columns are not in one order: column {j} of {shifted} follows column {k} of {clean}. Put "
                    f"them in the same order, or name them in both. {_MEANT}"
                )
        if slip := row_order.slip(x, y):
            raise InputError(
                f"the rows are not pairs from about row {start + slip.start} to row {start + slip.stop}: there row i "
                f"of {shifted} matches row i {'+' if slip.lag > 0 else '-'} {abs(slip.lag)} of {clean}. Look for a "
                "missing or extra row at both ends of that stretch. For rows that were never paired, use "
                "matchproof.estimators.Domains"
            )
        if not self._same_totals() and row_order.independent(x, y):
            raise InputError(
                f"the rows are not pairs: a row of {shifted} is no more like its own row of {clean} than like the "
                "next one, so their differences are the data's own spread and not a shift. Put the same samples in "
                "the same order. For unpaired samples, use matchproof.estimators.Domains, or matchproof estimate "
                "--unpaired"
            )

    def _same_totals(self) -> bool:
        """A shift that only moves entries about keeps these, which a sample of the columns would not show."""
        a, b = np.diff(self.totals, axis=0).transpose(1, 0, 2)
        return len(a) > 0 and bool((np.median(np.abs(a - b), axis=0) < 0.2 * np.median(np.abs(a), axis=0)).any())


@lru_cache(maxsize=8)
def _chosen(d: int) -> NDArray[np.intp]:
    """The same columns for every worker."""
    return np.sort(np.random.default_rng(0).permutation(d)[:COLUMNS])

"""What every estimator shares: it takes batches, merges with its like, and ends in a `Nuisance`."""

import math
from collections.abc import Callable, Hashable, Iterable
from itertools import islice
from typing import Any, Self, TypedDict

import numpy as np

from matchproof.errors import InputError
from matchproof.numerics import arrays
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.numerics.estimation.pairing.checks import paired_chunks
from matchproof.numerics.estimation.streaming.summary import Settings, Summary
from matchproof.numerics.estimation.summaries.columns import WATCHED, Columns
from matchproof.numerics.estimation.summaries.running import RunningStatistics

Names = tuple[str, ...] | None
Tags = list[Hashable] | None


class Options(TypedDict, total=False):
    """The keywords of `Estimator`, for subclasses that pass them on."""

    rank: int | None
    centre: bool
    shrinkage: float
    half_life: float | None
    sketch: int | None


class Estimator:
    """The second moment of a stream of deltas, or with `centre` their covariance, cut to `rank` directions.

    Memory is 2·`sketch` rows, however long the stream. The result is exact while the deltas span at most `sketch`
    directions, and within `error` otherwise. `shrinkage` moves that share of Σ to a multiple of I. With `half_life`,
    a delta's weight halves after that many more, so that the estimate follows a drifting stream.
    """

    def __init__(
        self,
        *,
        rank: int | None = None,
        centre: bool = False,
        shrinkage: float = 0.0,
        half_life: float | None = None,
        sketch: int | None = None,
    ) -> None:
        self.rank = None if rank is None else arrays.whole_number(rank, "the rank")
        self.shrinkage = arrays.real_number(shrinkage, "shrinkage", 0, 1)
        size = max(2 * (self.rank or 0), 64) if sketch is None else arrays.whole_number(sketch, "sketch", rank or 1)
        half_life = None if half_life is None else arrays.real_number(half_life, "half_life", 1)
        unshrunk = min(self.rank or size, size // 2)
        self.summary = Summary(Settings(type(self).__name__, size, unshrunk, bool(centre), half_life))

    @property
    def samples(self) -> int:
        return self.summary.samples

    @property
    def error(self) -> float:
        """The most variance that sketching has taken from any direction. It adds none, so 0 means exact."""
        return self.summary.sketch.error and self.summary.sketch.error / self.summary.freedom

    def merge(self, other: "Estimator | Summary") -> Self:
        """Adds what another worker's estimator has seen. Its `.summary` will do, and can always be pickled."""
        ours, theirs = self.summary, summary_to_merge(self.summary, other, "an estimator")
        if theirs.samples:
            self._check_width(theirs.dimension, ours.dimension)
            order = ours.names and theirs.names and arrays.column_order(theirs.names, ours.names, "the other estimator")
            if order and ours.settings.coordinates:
                raise InputError("these blocks saw their columns in different orders, so their coordinates differ")
            ours.merge(theirs.at_columns(order) if order else theirs)
        return self

    def nuisance(self) -> Nuisance:
        """The estimate so far. The stream may go on afterwards."""
        return self._estimate(self.rank, strict=True)

    def _estimate(self, rank: int | None, *, strict: bool) -> Nuisance:
        """The nuisance of this rank. Unless `strict`, the rank is only a ceiling."""
        freedom, sketch = self._freedom(), self.summary.sketch
        values, factor = sketch.leading(rank or sketch.size)
        if strict and rank and len(values) < rank:
            raise InputError(
                f"the rank is {rank}, but the {self.samples:,} deltas so far span only {len(values)}; "
                "ask for at most that, or give more varied samples"
            )
        factor *= math.sqrt((1 - self.shrinkage) / freedom)
        floor = self.shrinkage * self.summary.power.mean() / freedom
        # Only narrow data are looked at for missed directions, so the copy is small.
        root = sketch.rows * math.sqrt((1 - self.shrinkage) / freedom) if len(factor) <= WATCHED else None
        diagonal = np.full(len(factor), floor) if self.shrinkage else None
        return Nuisance(factor, diagonal, self._columns(root=root, kept=factor))

    def _columns(
        self, power: Floats | None = None, root: Floats | None = None, kept: Floats | None = None
    ) -> Columns | None:
        """What is known of the columns. `power` is the shift's mean square in each: by default, the deltas'."""
        summary = self.summary
        power = summary.power / summary.weight if power is None else power
        return Columns.of(summary.names, summary.clean.statistics(power), root, kept)

    def _aligned(self, tables: dict[str, Any]) -> tuple[Names, list[Any]]:
        """The columns' names, and each table as a batch in their order: that of the first named table ever seen."""
        names = self.summary.names
        for k, found in enumerate(map(arrays.column_names, tables.values())):
            # Once a table has been taken by position, columns that are only numbered go back to their numbers.
            if found and not names and not ((k or self.samples) and all(name.isdigit() for name in found)):
                names = found
        return names, [arrays.batch(arrays.in_order(table, names, what), what) for what, table in tables.items()]

    def _freedom(self) -> float:
        """The degrees of freedom. It raises InputError if there is nothing to estimate."""
        summary = self.summary
        if summary.samples < 2:
            seen = f"{summary.samples} sample{'s' * (summary.samples != 1)}"
            raise InputError(f"a nuisance cannot be estimated from {seen}; pass at least 2 to update")
        if summary.freedom <= 1e-9 * summary.weight:
            raise InputError("no content occurs twice, so nothing varies around it; give several samples of each")
        # Centring equal rows leaves only rounding.
        means = sum(group.weight * float(group.mean @ group.mean) for group in summary.groups.values())
        if summary.power.sum() <= 1e-28 * means:
            cause = "the samples do not vary about their mean" if summary.settings.centre else "every delta is zero"
            raise InputError(f"{cause}, so there is nothing to estimate; check that the data differ")
        return summary.freedom

    def _add_batch(
        self, chunks: Callable[[], Iterable[Floats]], names: Names = None, clean: Any = None, tags: Tags = None
    ) -> Self:
        """Adds a batch whole, or not at all: a long one is read once to check it, and once more to add it.

        `clean` has the batch's inputs before the shift, if they are known, and `tags` the group of each row.
        """
        count, last, dimension = 0, [], self.summary.dimension
        for rows in chunks():
            dimension = self._check_width(rows.shape[1], dimension)
            arrays.squares(rows, "the batch")
            count, last = count + 1, [rows]
        if clean is not None:
            self.summary.clean += RunningStatistics.of(clean, "the batch")
        return self._add_checked(chunks() if count > 1 else last, dimension, names, tags)

    def _add_checked(self, chunks: Iterable[Floats], dimension: int, names: Names, tags: Tags = None) -> Self:
        self.summary.names = self.summary.names or names
        chosen, groups = self.summary.settings.coordinates, iter(tags or ())
        for rows in chunks:
            self.summary.start(dimension)
            if len(rows):
                self.summary.add(rows if chosen is None else rows[:, chosen], tags and list(islice(groups, len(rows))))
        return self

    def _check_width(self, width: int, before: int) -> int:
        """The width of new samples, once it is known to fit the rank and the width `before`."""
        if before and width != before:
            raise InputError(f"these samples have {width} features, but earlier ones had {before}; keep one shape")
        if self.rank and self.rank > width:
            raise InputError(f"the rank is {self.rank}, but a sample has only {width} features; ask for at most that")
        return width


def summary_to_merge(ours: Any, other: Any, expected: str) -> Any:
    """The summary of `other`, or `other` itself, once it is known to have been made as ours was."""
    theirs = getattr(other, "summary", other)
    if not isinstance(theirs, type(ours)):
        raise InputError(f"merge takes {expected} or its summary, not a {type(other).__name__}")
    if theirs is ours:
        raise InputError("an estimator cannot be merged with itself; give each worker its own")
    if theirs.settings != ours.settings:
        raise InputError(f"only estimators made alike can be merged, not {ours.settings} and {theirs.settings}")
    return theirs


def differences(before: Any, after: Any, names: tuple[str, str]) -> Iterable[Floats]:
    return (np.subtract(b, a, out=b) for a, b in paired_chunks(before, after, names))

"""`Domains`: takes batches of a source and of a target, merges with its like, and ends in a `Nuisance`."""

import copy
import math
import warnings
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from matchproof.errors import InputError
from matchproof.numerics import arrays
from matchproof.numerics.estimation.domains.labels import Labeller
from matchproof.numerics.estimation.domains.preflight import DomainPreflight, compare
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.numerics.estimation.streaming.estimator import summary_to_merge
from matchproof.numerics.estimation.summaries.columns import Columns
from matchproof.numerics.estimation.summaries.reservoir import Reservoir

# By default each domain keeps rows of this many numbers in all, but from 128 to 8,192 rows.
ENTRIES, KEPT = 2**22, (128, 8192)
# Fewer rows of a domain than this have too few shuffles to test.
FEWEST = 8
SIDES = ("source", "target")


@dataclass(eq=False)
class DomainSummary:
    """All that `Domains` remembers of its stream. It holds no model, so it can be sent between workers.

    `like` is an empty batch in the form of the first that was given. `samples` holds a reservoir for each domain.
    """

    keep: int | None
    like: Any = None
    samples: dict[str, Reservoir] = field(default_factory=dict)

    @property
    def settings(self) -> str:
        return f"keep={self.keep}"

    @property
    def dimension(self) -> int:
        return arrays.row_size(self.like) if self.samples else 0

    @property
    def is_labelled(self) -> bool | None:
        """Whether the source has labels. None until it has a row."""
        source = self.samples.get("source")
        return source.tags[0] is not None if source and source.count else None

    def start(self, like: Any) -> None:
        if not self.samples:
            d = arrays.row_size(like)
            size = self.keep or int(np.clip(ENTRIES // d, *KEPT))
            self.like, self.samples = like, {side: Reservoir(d, size, seed) for seed, side in enumerate(SIDES)}


class Domains:
    """The nuisance that a target has beyond a source, from rows that are neither paired nor labelled.

    `model` is a classifier with `predict`, or a function of a batch, whose guesses serve as labels. `rank` is a
    ceiling. `keep` is how many rows of each domain are held. Two samples of one source pass with probability at most
    `level`.
    """

    def __init__(
        self, model: Any = None, *, rank: int | None = None, keep: int | None = None, level: float = 0.01, seed: int = 0
    ) -> None:
        self._predict = getattr(model, "predict", model)
        if model is not None and (isinstance(model, type) or not callable(self._predict)):
            raise InputError(f"model must be a fitted classifier or a function of a batch, not {model!r:.60}")
        self.rank = None if rank is None else arrays.whole_number(rank, "the rank")
        self.level, self.seed = arrays.real_number(level, "level", 1e-4, 0.5), arrays.whole_number(seed, "the seed", 0)
        self.summary = DomainSummary(None if keep is None else arrays.whole_number(keep, "keep", FEWEST))

    @property
    def samples(self) -> int:
        """The rows seen, of both domains together."""
        return sum(sample.count for sample in self.summary.samples.values())

    @property
    def error(self) -> float:
        """The standard error that dropping rows has added to a variance, as a share of it. 0 means none was dropped."""
        samples = [sample for sample in self.summary.samples.values() if sample.count]
        return math.sqrt(sum(2 / len(sample.rows) - 2 / sample.count for sample in samples))

    def update(self, source: Any = None, target: Any = None, *, source_labels: Any = None) -> Self:
        """Adds a batch of each domain. They may differ in length, and either may be empty or left out."""
        given = {side: x for side, x in zip(SIDES, (source, target), strict=True) if x is not None}
        if not given or (source is None and source_labels is not None):
            raise InputError("update takes rows of the source, with any labels, or rows of the target, or both")
        like = self.summary.like if self.summary.samples else _emptied(*next(iter(given.items())))
        names = arrays.column_names(like)
        batches = {side: _checked(arrays.in_order(x, names, f"the {side}"), side, like) for side, x in given.items()}
        tags = None if source_labels is None else arrays.tags(source_labels, len(batches["source"]), "source_labels")
        if len(batches.get("source", ())):
            self._check_labels(tags is not None)
        if self._predict is not None and not self.samples:
            for side, x in batches.items():
                if len(x):
                    Labeller(self._predict, like)(arrays.rows(x, side, slice(0, 2)))
        self.summary.start(like)
        for side, x in batches.items():
            for span in arrays.spans(x):
                own = tags[span] if side == "source" and tags is not None else None
                self.summary.samples[side].add(arrays.rows(x, side, span), own)
        return self

    def merge(self, other: "Domains | DomainSummary") -> Self:
        """Adds what another worker's estimator has seen. Its `.summary` will do, and can always be pickled."""
        ours, theirs = self.summary, summary_to_merge(self.summary, other, "another Domains")
        if not theirs.samples:
            return self
        if ours.samples and theirs.dimension != ours.dimension:
            raise InputError(f"these samples have {theirs.dimension} features, but earlier ones had {ours.dimension}")
        names = [arrays.column_names(each.like) for each in (theirs, ours)]
        if names[0] and names[1] and arrays.column_order(names[0], names[1], "the other estimator") is not None:
            raise InputError("the other estimator has these columns in another order; give every worker one order")
        if theirs.is_labelled is not None:
            self._check_labels(theirs.is_labelled)
        ours.start(theirs.like)
        for side, sample in theirs.samples.items():
            ours.samples[side].merge(sample)
        return self

    def preflight(self) -> DomainPreflight:
        """Whether the target has something added, and the estimate. The stream may go on afterwards."""
        for side in SIDES:
            if (count := self.summary.samples[side].count if self.summary.samples else 0) < FEWEST:
                raise InputError(
                    f"two domains cannot be compared from {count} rows of the {side}; give {FEWEST} or more"
                )
        guess = None if self._predict is None else Labeller(self._predict, self.summary.like)
        source, target = (self.summary.samples[side] for side in SIDES)
        found = compare(source, target, guess, self.rank, self.level, self.seed)
        nuisance = found.nuisance
        power = np.square(nuisance.factor).sum(axis=1) + (0 if nuisance.diagonal is None else nuisance.diagonal)
        columns = Columns(arrays.column_names(self.summary.like), source.totals.statistics(power))
        return replace(found, nuisance=replace(nuisance, columns=columns))

    def nuisance(self) -> Nuisance:
        """The estimate so far. If the pre-flight does not pass it is zero, and a warning says why."""
        if not (found := self.preflight()):
            warnings.warn(f"the nuisance is zero. {found.reason}", stacklevel=2)
        return found.nuisance

    def _check_labels(self, is_labelled: bool) -> None:
        if self.summary.is_labelled not in (None, is_labelled):
            raise InputError("some batches of the source have source_labels and some do not; label all or none")


def _emptied(side: str, x: Any) -> Any:
    """A batch in the form of x with no rows, which holds none of its memory."""
    batch = arrays.batch(x, side)
    if hasattr(x, "columns"):
        return copy.deepcopy(x[:0])
    if arrays.is_torch_array(batch):
        return batch.new_empty((0, *batch.shape[1:]))
    return np.empty((0, *batch.shape[1:]), batch.dtype if batch.dtype.kind in "biuf" else float)


def _checked(x: Any, side: str, like: Any) -> Any:
    """The batch, once every row of it has been read, so that one that is refused changes nothing."""
    x = arrays.batch(x, f"the {side}")
    width, expected = arrays.row_size(x), arrays.row_size(like)
    if width != expected or (x.ndim == len(like.shape) and tuple(x.shape[1:]) != tuple(like.shape[1:])):
        raise InputError(
            f"a row of the {side} has shape {tuple(x.shape[1:])}, but earlier rows had {tuple(like.shape[1:])}; give "
            "both domains the same features"
        )
    for rows in arrays.chunks(x, f"the {side}"):
        arrays.squares(rows, f"the {side}")
    return x

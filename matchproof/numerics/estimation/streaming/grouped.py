"""Estimators that find the nuisance in what changes within a group: a class, a content or a sequence."""

import math
import warnings
from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import chain
from typing import Any, Self

import numpy as np

from matchproof.errors import InputError
from matchproof.numerics import arrays
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.numerics.estimation.streaming.estimator import Estimator
from matchproof.numerics.estimation.summaries.sketch import Sketch


class ClassMeans(Estimator):
    """D1 without pairs: the second moment of each class's mean shift. It keeps two means a class, and is exact."""

    def __init__(self, *, rank: int | None = None, half_life: float | None = None) -> None:
        super().__init__(rank=rank, centre=True, half_life=half_life)
        self.summary.settings = replace(self.summary.settings, size=0, unshrunk=0)

    def update(self, source: Any, source_labels: Any, target: Any, target_labels: Any) -> Self:
        """Adds a batch of each domain. They may differ in length, and either may be empty."""
        names, (source, target) = self._aligned({"source": source, "target": target})
        tags: list[Hashable] = []
        for side, x, labels in (("source", source, source_labels), ("target", target, target_labels)):
            tags += [(side, tag) for tag in arrays.tags(labels, len(x), f"{side}_labels").tolist()]
        return self._add_batch(
            lambda: chain(arrays.chunks(source, "source"), arrays.chunks(target, "target")), names, source, tags
        )

    def _estimate(self, rank: int | None, *, strict: bool) -> Nuisance:
        means: dict[str, dict[Any, Any]] = {"source": {}, "target": {}}
        for key, group in self.summary.groups.items():
            assert isinstance(key, tuple)
            means[key[0]][key[1]] = group.mean
        source, target = means.values()
        if not (shared := [tag for tag in source if tag in target]):
            raise InputError(
                f"no class occurs in both the source {list(source)[:5]} and the target {list(target)[:5]}; "
                "label both in the same way"
            )
        if lone := [tag for tag in {**source, **target} if (tag in source) != (tag in target)]:
            warnings.warn(f"left out {len(lone)} classes seen in only one domain, such as {lone[0]!r}", stacklevel=3)
        sketch = Sketch(self.summary.dimension, len(shared), 0)
        shifts = np.array([target[tag] - source[tag] for tag in shared]) / math.sqrt(len(shared))
        sketch.add(shifts)
        values, factor = sketch.leading(rank or len(shared))
        if strict and len(values) < (rank or 1):
            raise InputError(
                f"the mean shifts of {len(shared)} classes span {len(values)} directions, fewer than {rank or 1}; "
                "lower the rank, or use Pairs"
            )
        return Nuisance(factor, None, self._columns(np.square(shifts).sum(axis=0)))


class Residuals(Estimator):
    """D6: the pooled covariance of features about the mean of their content, such as a word or an activity."""

    def __init__(
        self,
        *,
        rank: int | None = None,
        shrinkage: float = 0.0,
        half_life: float | None = None,
        sketch: int | None = None,
    ) -> None:
        super().__init__(rank=rank, centre=True, shrinkage=shrinkage, half_life=half_life, sketch=sketch)

    def update(self, features: Any, contents: Any) -> Self:
        names, (features,) = self._aligned({"features": features})
        tags = arrays.tags(contents, len(features), "contents").tolist()
        return self._add_batch(lambda: arrays.chunks(features, "features"), names, features, tags)


class Increments(Estimator):
    """D6: the steps hₜ − hₜ₋₁ along sequences."""

    def update(self, sequences: Any, *, lengths: Any = None, labels: Any = None) -> Self:
        """Adds `sequences` of shape (sequences, time, features), or a list of (time, features) of any lengths.

        `lengths` cuts off padding. With `labels` for each time, a step at which the label changes is left out.
        """
        if not isinstance(sequences, list | tuple):
            sequences = arrays.batch(sequences, "sequences")
            if sequences.ndim < 3:
                raise InputError(
                    f"sequences must have shape (sequences, time, features), not {tuple(sequences.shape)}; "
                    "use h[None] for one sequence, and embeddings in place of tokens"
                )
            if lengths is None and labels is None:
                return self._add_batch(lambda: _steps(sequences))
        names, each = self._aligned({f"sequence {k}": h for k, h in enumerate(sequences)})
        ends = [len(h) for h in each] if lengths is None else arrays.tags(lengths, len(each), "lengths").tolist()
        if labels is not None and (not hasattr(labels, "__len__") or len(labels) != len(each)):
            raise InputError(
                f"labels must have a row for each of the {len(each)} sequences, with a label for each time"
            )
        for k, (h, end) in enumerate(zip(each, ends, strict=True)):
            if end not in range(len(h) + 1):
                raise InputError(f"lengths[{k}] is {end}, but must be a whole number up to the {len(h)} steps given")

        def chunks() -> Iterable[Floats]:
            for k, (h, end) in enumerate(zip(each, map(int, ends), strict=True)):
                steps = np.diff(arrays.rows(h, f"sequence {k}", slice(0, end)), axis=0)
                if labels is not None:
                    tags = arrays.tags(labels[k][:end] if np.ndim(labels[k]) else labels[k], end, f"labels[{k}]")
                    steps = steps[tags[1:] == tags[:-1]]
                yield steps

        return self._add_batch(chunks, names)


def _steps(sequences: Any) -> Iterable[Floats]:
    for span in arrays.spans(sequences):
        values = arrays.floats(sequences[span], "sequences", first_row=span.start)
        yield np.diff(values, axis=1).reshape(-1, math.prod(values.shape[2:]))

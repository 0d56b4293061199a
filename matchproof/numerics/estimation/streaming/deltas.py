"""Estimators that are given samples of the nuisance, or the same inputs with and without it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain
from typing import Any, Self, Unpack

import numpy as np

from matchproof.errors import InputError
from matchproof.numerics import arrays
from matchproof.numerics.arrays import Floats, is_torch_array
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.numerics.estimation.pairing.checks import NAMES, RecentPairs, paired_chunks, require_same_shape
from matchproof.numerics.estimation.streaming.estimator import Estimator, Options, differences
from matchproof.numerics.estimation.summaries.running import RunningStatistics


class Deltas(Estimator):
    """Samples of the nuisance itself, such as a table of modes (D3) or stored attacks (D7)."""

    def update(self, deltas: Any) -> Self:
        names, (deltas,) = self._aligned({"deltas": deltas})
        return self._add_batch(lambda: arrays.chunks(deltas, "deltas"), names)


class Pairs(Estimator):
    """D1: each sample before and after the shift. With `centre`, this is D4 on one layer's stored features.

    Rows that are plainly not pairs are refused, on the evidence of this batch and of those just before it.
    """

    def update(self, clean: Any, shifted: Any) -> Self:
        names, (clean, shifted) = self._aligned({"clean": clean, "shifted": shifted})
        require_same_shape(clean, shifted, NAMES)
        if not len(clean):
            return self
        dimension = self._check_width(arrays.row_size(clean), self.summary.dimension)
        pairs, totals = self.summary.pairs or RecentPairs(tuple(clean.shape[1:])), self.summary.clean
        for before, after in paired_chunks(clean, shifted, NAMES):
            pairs, totals = pairs.with_rows(before, after), totals + RunningStatistics.of_rows(before, "clean")
        self.summary.pairs, self.summary.clean = pairs.tested_if_due(), totals
        # The last part is still at hand, so only the others are read again.
        earlier = differences(clean[: -len(after)], shifted[: -len(after)], NAMES)
        return self._add_checked(chain(earlier, [np.subtract(after, before, out=after)]), dimension, names)

    def nuisance(self) -> Nuisance:
        """The estimate so far. The last few rows are tested now, if they were too few to test when they came."""
        self.summary.pairs = self.summary.pairs and self.summary.pairs.tested()
        return super().nuisance()


class Isotropic(Deltas):
    """D2: σ̂²I, with σ̂² the deltas' mean square. With `per_feature`, each feature has a variance of its own."""

    def __init__(self, *, per_feature: bool = False, centre: bool = False, half_life: float | None = None) -> None:
        super().__init__(centre=centre, half_life=half_life)
        self.per_feature = per_feature
        self.summary.settings = replace(self.summary.settings, size=0, unshrunk=0)

    def nuisance(self) -> Nuisance:
        power = self.summary.power / self._freedom()
        diagonal = power if self.per_feature else np.full(len(power), power.mean())
        return Nuisance(np.zeros((len(power), 0)), diagonal, self._columns())


class Augmentations(Estimator):
    """D3: transform(x) − x, over functions that each take a batch and keep its shape."""

    def __init__(
        self, transforms: Callable[[Any], Any] | Iterable[Callable[[Any], Any]], **options: Unpack[Options]
    ) -> None:
        super().__init__(**options)
        self.transforms = (
            [transforms] if callable(transforms) or not isinstance(transforms, Iterable) else [*transforms]
        )
        if not self.transforms or not all(map(callable, self.transforms)):
            raise InputError("transforms must be a function of a batch, or a list of them; for fixed modes use Deltas")

    def update(self, x: Any) -> Self:
        names, (x,) = self._aligned({"x": x})
        # Each gets a copy, since many transforms work in place.
        views = {
            f"transform {k}'s output": transform(x.detach().clone() if is_torch_array(x) else np.array(x))
            for k, transform in enumerate(self.transforms)
        }
        return self._add_batch(lambda: _deltas_of_views(x, "x", views), names, x)


class Styles(Estimator):
    """D7: embeddings of texts and of their rewrites. Its default shrinkage is 0.1."""

    def __init__(self, **options: Unpack[Options]) -> None:
        options.setdefault("shrinkage", 0.1)
        super().__init__(**options)

    def update(self, originals: Any, rewrites: Any) -> Self:
        """Adds a batch. `rewrites` has the shape of `originals`, or (texts, styles, ...) for several of each."""
        names, (originals, rewrites) = self._aligned({"originals": originals, "rewrites": rewrites})
        for name, values in (("originals", originals), ("rewrites", rewrites)):
            if "int" in str(values.dtype):
                raise InputError(f"{name} holds integers, as token ids are; pass the texts' embeddings")
        views = {"rewrites": rewrites}
        if rewrites.ndim > originals.ndim:
            views = {f"rewrites[:, {k}]": rewrites[:, k] for k in range(rewrites.shape[1])}
        return self._add_batch(lambda: _deltas_of_views(originals, "originals", views), names, originals)


def _deltas_of_views(x: Any, name: str, views: dict[str, Any]) -> Iterable[Floats]:
    return chain.from_iterable(differences(x, arrays.batch(view, key), (name, key)) for key, view in views.items())


class Block(Deltas):
    """D5: the covariance of the named coordinates of a flattened sample, and zero elsewhere.

    `coordinates` are indices, or a mask of one sample's shape. Give it deltas, or the inputs themselves if those
    coordinates hold nothing but nuisance.
    """

    def __init__(self, coordinates: Any, **options: Unpack[Options]) -> None:
        options.setdefault("centre", True)
        given = np.asarray(coordinates.cpu() if is_torch_array(coordinates) else coordinates)
        self._mask_size = given.size if given.dtype == bool else None
        chosen = np.flatnonzero(given) if given.dtype == bool else given
        if chosen.ndim != 1 or chosen.dtype.kind not in "iu" or not chosen.size or chosen.min() < 0:
            raise InputError("coordinates must be a list of indices from 0, or a boolean mask, and name at least one")
        if len(np.unique(chosen)) < len(chosen):
            raise InputError("coordinates names an index twice; list each once, and give a mask as booleans")
        if options.get("rank") is None and options.get("sketch") is None:
            options["sketch"] = min(max(len(chosen), 64), 512)
        super().__init__(**options)
        self._chosen = np.sort(chosen)
        if self.rank and self.rank > len(chosen):
            raise InputError(
                f"the rank is {self.rank}, but the block has {len(chosen)} coordinates; ask for at most that"
            )
        self.summary.settings = replace(self.summary.settings, coordinates=tuple(self._chosen.tolist()))

    def nuisance(self) -> Nuisance:
        inner, d = super().nuisance(), self.summary.dimension
        factor, diagonal = np.zeros((d, inner.factor.shape[1])), np.zeros(d)
        factor[self._chosen] = inner.factor
        if inner.diagonal is None:
            return Nuisance(factor, None, inner.columns)
        diagonal[self._chosen] = inner.diagonal
        return Nuisance(factor, diagonal, inner.columns)

    def _check_width(self, width: int, before: int) -> int:
        if self._mask_size not in (None, width):
            raise InputError(f"the mask has {self._mask_size} entries, but a sample has {width}; give one for each")
        if self._chosen[-1] >= width:
            raise InputError(f"there is no coordinate {self._chosen[-1]} among {width} features; count them from 0")
        return super()._check_width(width, before)

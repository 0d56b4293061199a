"""Target minus source, within each class, as weights on the pooled rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from matchproof.numerics.arrays import Floats


@dataclass(frozen=True, eq=False)
class Contrast:
    """The domain and the class of the rows at the places `used`. A class has two or more rows in each domain."""

    used: NDArray[Any]
    is_target: NDArray[np.bool_]
    classes: NDArray[Any]

    @classmethod
    def of(cls, is_target: NDArray[np.bool_], classes: NDArray[Any] | None = None) -> Contrast:
        """The contrast within these classes, or within one if there are none or the shared ones hold too few rows."""
        if classes is not None:
            counts = [np.bincount(classes[side], minlength=classes.max() + 1) for side in (~is_target, is_target)]
            used = np.flatnonzero((np.minimum(*counts) >= 2)[classes])
            if 2 * is_target[used].sum() >= is_target.sum():
                return cls(used, is_target[used], np.unique(classes[used], return_inverse=True)[1])
        return cls(np.arange(len(is_target)), is_target, np.zeros(len(is_target), dtype=int))

    def shuffled(self, rng: np.random.Generator) -> Contrast:
        """The same rows, assigned to the domains at random within each class."""
        is_target = np.empty_like(self.is_target)
        assigned = np.lexsort((rng.random(len(self.classes)), self.classes))
        is_target[np.argsort(self.classes, kind="stable")] = self.is_target[assigned]
        return replace(self, is_target=is_target)

    @cached_property
    def counts(self) -> NDArray[Any]:
        """Each class's rows in the source, and in the target."""
        return np.array([np.bincount(self.classes[side]) for side in (~self.is_target, self.is_target)])

    @cached_property
    def shares(self) -> Floats:
        """Each class's weight, which is inverse to the variance of its gap."""
        precisions = 1 / (1 / self.counts).sum(axis=0)
        return precisions / precisions.sum()

    @property
    def turnover(self) -> float:
        """The share of the target's rows that would have to change class for the domains to have the same shares."""
        return float(np.abs(np.diff(self.counts / self.counts.sum(axis=1, keepdims=True), axis=0)).sum() / 2)

    @cached_property
    def weights(self) -> Floats:
        """The w for which w @ values is the target's mean less the source's, with like shares of classes in both."""
        return self.shares[self.classes] * self._signed

    @property
    def offset(self) -> Floats:
        """The `weights` with the classes in the source's shares, as far as the target has the rows for that.

        A shift that also weakens the signal draws each class towards the source's mean. In these shares, that cancels.
        """
        shares = np.minimum(self.counts[0] / self.counts[0].sum(), 4 * self.shares)
        return (shares / shares.sum())[self.classes] * self._signed

    @cached_property
    def _signed(self) -> Floats:
        return np.where(self.is_target, 1, -1) / self.counts[self.is_target.astype(int), self.classes]

    def gaps(self, values: Floats) -> Floats:
        """A row for each class: its mean in the target, less its mean in the source."""
        return _sums(values, self.classes, self._signed)

    def centred(self, values: Floats, *, by_domain: bool) -> Floats:
        """The values less the mean of their class, in their own domain or in both."""
        groups = 2 * self.classes + self.is_target if by_domain else self.classes
        return values - _sums(values, groups, 1 / np.bincount(groups)[groups])[groups]

    def excess(self, values: Floats) -> Floats:
        """The target's second moment less the source's."""
        return (values.T * self.weights) @ values


def _sums(values: Floats, groups: NDArray[Any], weights: Floats) -> Floats:
    """The weighted sum of the rows of each group."""
    return sparse.csr_array((weights, (groups, np.arange(len(groups))))) @ values

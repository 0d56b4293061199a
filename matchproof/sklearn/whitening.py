"""A square root of (I + bΣ)⁻¹, held in O(dr) numbers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.nuisance import Nuisance


@dataclass(frozen=True, eq=False)
class Whitening:
    """L = diag(scale)·(I + U·diag(gains − 1)·Uᵀ), with LLᵀ = (I + bΣ)⁻¹.

    Putting w = Lu turns the penalty wᵀ(I + bΣ)w into ‖u‖², on the features XL.
    """

    scale: Floats
    directions: Floats
    gains: Floats

    @classmethod
    def of(cls, nuisance: Nuisance, b: float) -> Whitening:
        # I + bΣ = D^½ (I + GGᵀ) D^½, where D is its diagonal part and G = √b·D^-½·W = U·diag(s)·Vᵀ.
        diagonal = np.zeros(nuisance.dimension) if nuisance.diagonal is None else nuisance.diagonal
        scale = (1 + b * diagonal) ** -0.5
        directions, s, _ = np.linalg.svd(b**0.5 * scale[:, None] * nuisance.factor, full_matrices=False)
        return cls(scale, directions, 1 / np.hypot(1, s))

    def _stretched(self, rows: Floats, gains: Floats) -> Floats:
        return rows + ((rows @ self.directions) * (gains - 1)) @ self.directions.T

    def features(self, x: Floats) -> Floats:
        """The features XL."""
        return self._stretched(x * self.scale, self.gains)

    def originals(self, z: Floats) -> Floats:
        """The rows ZL⁻¹ that have these features."""
        return self._stretched(z, 1 / self.gains) / self.scale

    def coefficients(self, u: Floats) -> Floats:
        """The weights Lu, for each row u."""
        return self._stretched(u, self.gains) * self.scale

"""A square root of (aI + bΣ)⁻¹, held in O(dr) numbers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.nuisance import Nuisance


@dataclass(frozen=True, eq=False)
class Whitening:
    """L = diag(scale)·(I + U·diag(gains − 1)·Uᵀ), with LLᵀ = (aI + bΣ)⁻¹.

    Putting w = Lu turns the penalty wᵀ(aI + bΣ)w into ‖u‖², on the features XL.
    """

    scale: Floats
    directions: Floats
    gains: Floats

    @classmethod
    def of(cls, nuisance: Nuisance, a: float, b: float) -> Whitening:
        # aI + bΣ = D^½ (I + GGᵀ) D^½, where D is its diagonal part and G = √b·D^-½·W = U·diag(s)·Vᵀ.
        diagonal = np.zeros(nuisance.dimension) if nuisance.diagonal is None else nuisance.diagonal
        scale = (a + b * diagonal) ** -0.5
        directions, s, _ = np.linalg.svd(b**0.5 * scale[:, None] * nuisance.factor, full_matrices=False)
        return cls(scale, directions, 1 / np.hypot(1, s))

    def _stretched(self, rows: Floats, gains: Floats) -> Floats:
        return rows + ((rows @ self.directions) * (gains - 1)) @ self.directions.T

    def features(self, x: Floats) -> Floats:
        """XL."""
        return self._stretched(x * self.scale, self.gains)

    def originals(self, z: Floats) -> Floats:
        """ZL⁻¹."""
        return self._stretched(z, 1 / self.gains) / self.scale

    def coefficients(self, u: Floats) -> Floats:
        """Lu, for each row u."""
        return self._stretched(u, self.gains) * self.scale

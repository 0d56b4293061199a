"""A square root of (I + bΣ)⁻¹, held in O(dr) numbers."""

import numpy as np

from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.nuisance import Nuisance


class Whitening:
    """L = diag(scale)·(I + U·diag(gains − 1)·Uᵀ), with LLᵀ = (I + bΣ)⁻¹.

    Putting w = Lu turns the penalty wᵀ(I + bΣ)w into ‖u‖², on the features XL.
    """

    def __init__(self, nuisance: Nuisance, b: float) -> None:
        # I + bΣ = D^½ (I + GGᵀ) D^½, where D is its diagonal part and G = √b·D^-½·W = U·diag(s)·Vᵀ.
        diagonal = np.zeros(nuisance.dimension) if nuisance.diagonal is None else nuisance.diagonal
        self.scale = (1 + b * diagonal) ** -0.5
        self.directions, s, _ = np.linalg.svd(b**0.5 * self.scale[:, None] * nuisance.factor, full_matrices=False)
        self.gains = 1 / np.hypot(1, s)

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

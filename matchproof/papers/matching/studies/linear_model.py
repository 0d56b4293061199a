"""The linear-Gaussian model, simulated. Nothing here knows a closed form: it draws data, fits, and measures."""

from dataclasses import dataclass

import numpy as np

from matchproof.numerics.arrays import Floats

NOISE_VARIANCE = 0.1


@dataclass(frozen=True)
class Sample:
    """Training data, compressed by QR so that ‖triangle·w − target‖² is the mean squared error, up to a constant."""

    triangle: Floats
    target: Floats

    @staticmethod
    def draw(v: Floats, count: int, rng: np.random.Generator) -> "Sample":
        x, y = observe(v, count, rng)
        reduced = np.asarray(np.linalg.qr(np.column_stack([x, y]) / np.sqrt(count), mode="r"))
        return Sample(reduced[:, :-1], reduced[:, -1])

    def fit(self, penalty: Floats, lam: float) -> Floats:
        """The w that minimises ½·mean (w·x − y)² + λ‖penaltyᵀw‖², which is Eq. 4 for Σ′ = penalty·penaltyᵀ."""
        rows = np.vstack([np.sqrt(0.5) * self.triangle, np.sqrt(lam) * penalty.T])
        targets = np.concatenate([np.sqrt(0.5) * self.target, np.zeros(penalty.shape[1])])
        return np.linalg.lstsq(rows, targets)[0]


def observe(v: Floats, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    x = rng.standard_normal((count, len(v)))
    return x, x @ v + np.sqrt(NOISE_VARIANCE) * rng.standard_normal(count)


@dataclass(frozen=True)
class Deployment:
    """Fresh inputs, before and after the nuisance moves them. The label belongs to the clean input."""

    clean: Floats
    shifted: Floats
    labels: Floats

    @staticmethod
    def draw(v: Floats, nuisance: Floats, count: int, rng: np.random.Generator) -> "Deployment":
        x, y = observe(v, count, rng)
        return Deployment(x, x + rng.standard_normal((count, nuisance.shape[1])) @ nuisance.T, y)

    def drift(self, w: Floats, other: Floats) -> float:
        """The mean product of how far two predictors move.

        For two independent fits it estimates the population's drift. Squaring one fit would add its sampling
        variance, a floor of order 1/N that hides any smaller drift.
        """
        return float(np.mean((self.shifted @ w - self.clean @ w) * (self.shifted @ other - self.clean @ other)))

    def error(self, w: Floats, strength: float) -> float:
        """The mean squared error when the nuisance is `strength` times as large."""
        before = self.clean @ w
        return float(np.mean((before + strength * (self.shifted @ w - before) - self.labels) ** 2))

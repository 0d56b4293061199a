"""The Wiener filter x ↦ μ + C(C + Σ)⁻¹(x − μ): the best linear guess at a clean row from a shifted one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from matchproof.errors import InputError
from matchproof.numerics import arrays
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.numerics.estimation.summaries.reservoir import Reservoir
from matchproof.numerics.estimation.wiener.shrinkage import shrunk_correlation

# The clean correlations come from a sample of at most this many numbers, but never of fewer than this many rows.
ENTRIES, FEWEST_ROWS = 2**25, 128
# No feature is trusted to show the nuisance more than 1/SLACK times as clearly as the typical one does.
SLACK = 0.1


def clean_sample(dimension: int) -> Reservoir:
    """An empty sample, of the size that `Wiener.of` should be given."""
    return Reservoir(dimension, max(ENTRIES // dimension, FEWEST_ROWS))


@dataclass(frozen=True, eq=False)
class Wiener:
    """The filter that takes scale·(damping·y + y·readout·patternsᵀ) away from x, with y = (x − mean)/scale.

    The last two have one column for each direction of Σ and, if Σ has a diagonal, one for each of C.
    """

    mean: Floats
    scale: Floats
    damping: Floats
    readout: Floats
    patterns: Floats

    @classmethod
    def of(cls, nuisance: Nuisance, clean: Reservoir) -> Wiener:
        """The filter for these clean rows. It is the same in any units of the columns."""
        if clean.count < 2:
            raise InputError(f"the clean covariance needs at least 2 rows, and there is {clean.count} sample")
        if not clean.variance.any():
            raise InputError("every clean row is the same, so the filter would return that row; give varied rows")
        mean, spread = clean.totals.means, np.sqrt(clean.variance)
        noise = np.zeros(nuisance.dimension) if nuisance.diagonal is None else nuisance.diagonal
        factor = _without_rounding(nuisance.factor, spread)
        power = np.square(factor).sum(axis=1)
        noise = noise + _unseen_noise(clean.variance + noise, power)
        scale = np.sqrt(clean.variance + power + noise)
        is_constant = scale == 0
        scale[is_constant] = 1
        unit = np.where(spread > 0, spread, np.inf)
        signal, alpha, beta, gamma = shrunk_correlation((clean.rows - mean) / unit, factor / unit[:, None])
        signal *= (spread / scale)[:, None]
        # Σ(γC + βΣ + Σ)⁻¹ is 1/(1 + β) times Σ′(C + Σ′)⁻¹, for Σ′ = Σ·(1 + β)/γ.
        factor *= np.sqrt((1 + beta) / gamma) / scale[:, None]
        # y = Lz + Wn + e, where z and n are white and e has independent entries. The last two are partly signal.
        both, shift = np.hstack([signal, factor]), slice(signal.shape[1], None)
        del signal
        independent = (alpha * clean.variance + noise) / scale**2 + is_constant
        damping = noise / scale**2 / independent
        # With U = [L W] and E = Cov e, the mean of (z, n) given y is (I + UᵀE⁻¹U)⁻¹UᵀE⁻¹y.
        both /= np.sqrt(independent)[:, None]
        identity = np.eye(both.shape[1])
        used = slice(None) if noise.any() else shift
        readout = both @ np.linalg.solve(identity + both.T @ both, identity[:, used])
        readout /= np.sqrt(independent)[:, None]
        # What is taken away is Wn/(1 + β) + damping·(y − Lz − Wn).
        patterns = both[:, used] * (-damping * np.sqrt(independent))[:, None]
        patterns[:, patterns.shape[1] - factor.shape[1] :] += factor / (1 + beta)
        return cls(mean, scale, damping, readout, patterns)

    @classmethod
    def of_rows(cls, nuisance: Nuisance, clean: Any) -> Wiener:
        """The filter for a batch of clean rows that is in memory."""
        sample = clean_sample(nuisance.dimension)
        for rows in arrays.chunks(clean, "the clean rows"):
            sample.add(rows)
        return cls.of(nuisance, sample)

    def removed(self, x: Any) -> Any:
        """The filter's guess at the nuisance in each row. The fields and x may all be tensors instead."""
        y = (x - self.mean) / self.scale
        return (self.damping * y + (y @ self.readout) @ self.patterns.T) * self.scale


def _without_rounding(factor: Floats, spread: Floats) -> Floats:
    """The factor, with zeros for the dead features in which it holds only the rounding of an SVD."""
    sizes = np.abs(factor).max(axis=1, initial=0)
    return factor * (np.maximum(sizes, spread) > 1e-14 * sizes.max())[:, None]


def _unseen_noise(rest: Floats, power: Floats) -> Floats:
    """The variance to add to features that have next to none but the factor's `power`.

    Such a feature, like an image's blank corner, would pass for an exact reading of the nuisance. But a Σ that was cut
    to a rank has lost its small noise, and the filter would spread that over every other feature.
    """
    if not power.any():
        return power
    shares = np.divide(power, rest + power, out=np.zeros_like(power), where=power > 0)
    typical = np.clip(shares @ (1 - shares) / (shares @ shares), 1e-6, 1)
    return np.maximum(SLACK * typical * power - rest, 0)

"""A covariance that can be inverted however few the rows are, held as a diagonal plus a factor."""

import numpy as np

from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.summaries.spectrum import FLOOR, principal_axes

# The values that are tried for α, and for β/γ.
_SHRINKAGES, _SHARES = np.geomspace(1e-4, 1, 41), np.append(0, np.geomspace(1e-4, 100, 61))


def shrunk_correlation(rows: Floats, directions: Floats) -> tuple[Floats, float, float, float]:
    """L, α, β and γ, for the estimate S = LLᵀ + αI, where LLᵀ is 1 − α times these rows' correlation.

    The rows are centred and standardised, but for columns of zeros. α is the value under which a row that is left out
    is most likely. Few rows still miss variance along the `directions` W: there, such a row looks as if from γS + βWWᵀ.
    """
    count, width = len(rows), int(rows.any(axis=0).sum())
    values, axes = principal_axes(rows)
    if count < 3 or not width:
        return axes[:, :0], 1.0, 0.0, 1.0
    # Leaving out row x takes stretch·xxᵀ from the scatter, and puts x at stretch·x from the others' mean.
    stretch, scores = count / (count - 1), rows @ axes
    squares = np.square(scores)

    def left_out(alpha: float) -> tuple[float, Floats, Floats]:
        """The loss, the eigenvalues of the estimate S, and for each row the c with (S without x)⁻¹x = c·S⁻¹x."""
        weight = (1 - alpha) / (count - 2)
        spectrum = weight * values + alpha
        distances = squares @ (1 / spectrum)
        # Sherman and Morrison's formula, and the matrix determinant lemma.
        left = np.maximum(1 - weight * stretch * distances, 1e-100)
        volume = np.log(spectrum).sum() + (width - len(values)) * np.log(alpha)
        return volume + np.mean(np.log(left) + stretch**2 * distances / left), spectrum, stretch / left

    alpha = float(min(_SHRINKAGES, key=lambda alpha: left_out(alpha)[0]))
    _, spectrum, growth = left_out(alpha)
    along = axes.T @ directions
    readings = (scores / spectrum) @ along * growth[:, None]
    information = directions.T @ directions / alpha + (along.T * (1 / spectrum - 1 / alpha)) @ along
    variances = (1 - alpha) * values / (count - 1)
    # A direction that adds next to nothing to α would only take up room.
    kept = int((variances > 0.01 * alpha).sum())
    axes = axes[:, :kept]
    axes *= np.sqrt(variances[:kept])
    return axes, alpha, *_missed_variance(readings, information)


def _missed_variance(readings: Floats, information: Floats) -> tuple[float, float]:
    """The likeliest β and γ, if each row of WᵀS⁻¹x has the covariance γK + βK², with K = WᵀS⁻¹W."""
    values, vectors = np.linalg.eigh(information)
    kept = values > FLOOR * values.max(initial=0)
    if not kept.any():
        return 0.0, 1.0
    values, seen = values[kept], np.square(readings @ vectors[:, kept]).mean(axis=0) / values[kept]
    # For a given β/γ, the likeliest γ is a mean.
    shapes = 1 + _SHARES[:, None] * values
    gammas = np.maximum((seen / shapes).mean(axis=1), 1)
    best = (np.log(gammas[:, None] * shapes) + seen / (gammas[:, None] * shapes)).sum(axis=1).argmin()
    return float(_SHARES[best] * gammas[best]), float(gammas[best])

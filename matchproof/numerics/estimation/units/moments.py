"""Changes of unit that the means and spreads of many columns show together, though no one column would."""

import math

import numpy as np

from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.summaries.columns import Statistics

# The fewest columns and rows that are judged, and the least factor that no augmentation is taken to explain.
COLUMNS, ROWS, FACTOR = 16, 6, 2.5


def common_factor(stored: Statistics, rows: Floats) -> float | None:
    """The one number that plainly multiplies every column, or None. It moves the means as it moves the spreads."""
    varying = stored.scales > 0
    if varying.sum() < COLUMNS or len(rows) < ROWS:
        return None
    # A column that is nearly always 0 must not rule.
    unit = np.maximum(stored.scales, np.median(stored.scales[varying]))
    before, after = stored.means / unit, rows.mean(axis=0) / unit
    spread = math.sqrt(float(np.mean(rows.var(axis=0, ddof=1) / unit**2) / np.mean((stored.scales / unit) ** 2)))
    if not 0 < spread < math.inf or not (size := float(np.linalg.norm(before))):
        return None
    # The standard error of the slope, as a share of it.
    error = math.sqrt(1 / len(rows) + 1 / stored.count)
    slope = float(before @ after) / size**2
    misfit = np.mean(np.square(after / spread - before))
    fits = error / size < 0.25 and 1 / 1.5 < slope / spread < 1.5 and misfit < 3 * error**2 + 0.01 * np.mean(before**2)
    return spread if fits and not 1 / FACTOR < spread < FACTOR else None


def were_standardised(stored: Statistics, rows: Floats) -> bool:
    """Whether the rows are centred and of unit size, while the stored ones were far smaller, even when shifted."""
    if rows.shape[1] < COLUMNS or len(rows) < ROWS:
        return False
    before = np.mean(np.square([stored.means, stored.scales, stored.shifts]).sum(axis=0))
    # A rare value is huge once standardised.
    size, centre = np.mean(np.square(rows.clip(-8, 8))), np.mean(np.square(rows.mean(axis=0).clip(-3, 3)))
    return bool(
        0.4 < size < 1.5 and centre < 3 * size / len(rows) and before * FACTOR < size and _means_are_lost(stored, rows)
    )


def _means_are_lost(stored: Statistics, rows: Floats) -> bool:
    """Whether the stored means are gone, or too small to tell. Added noise would have kept them."""
    size = float(np.linalg.norm(stored.means))
    return size * math.sqrt(len(rows)) < 6 or float(stored.means @ rows.mean(axis=0)) < size**2 / 2

"""Which of the usual scalers, if any, has been applied to some rows whose columns' statistics are known.

Each scaler predicts a density for every column. The rows are scored under each, both as they would come and under
common augmentations, and a scaler must beat "none" by a clear margin.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from matchproof.numerics.arrays import Floats, or_one, stride
from matchproof.numerics.estimation.summaries.columns import LEVELS, Statistics

# The most rows and columns that are scored.
ROWS, COLUMNS = 48, 96
# Minus the log of the prior odds: of standardising against no scaler, of a rarer scaler, and of an augmentation.
STANDARD, RARER, AUGMENTED = 6.0, 8.0, 2.0
# The distance between the quartiles of a normal distribution, in deviations.
NORMAL_IQR = 1.35


@dataclass(frozen=True, eq=False)
class Scaler:
    """The map x ↦ (x − centres) / scales. `cost` is minus the log of its prior odds against no scaler."""

    name: str
    centres: Floats
    scales: Floats
    cost: float = RARER


def standard(stored: Statistics) -> Scaler:
    return Scaler("standardised", stored.means, or_one(stored.scales), STANDARD)


def likeliest(stored: Statistics, rows: Floats, shape: tuple[int, ...]) -> Scaler | None:
    """The scaler that plainly made these rows, or None. `rows` has the watched columns, and `shape` is a sample's."""
    varying = np.flatnonzero(stored.scales[stored.watched] > 0)
    if not varying.size:
        return None
    # Columns far from unit scale tell the most, so both extremes are always among those scored.
    varying = varying[np.argsort(stored.scales[stored.watched[varying]])]
    slots = varying[np.unique(np.linspace(0, len(varying) - 1, COLUMNS).round().astype(int))]
    whole, chosen, rows = rows, stored.watched[slots], rows[:: stride(len(rows), ROWS), slots]
    part = stored.at_columns(chosen)
    # No scaler leaves whole numbers whole.
    if (
        not any((values % 1).any() for values in (rows, part.lows, part.highs))
        and 1 < np.abs(rows).max() < 4 * np.abs([part.lows, part.highs]).max()
    ):
        return None
    found, best = None, _score(part, rows, None)
    for scaler in _candidates(stored, shape):
        score = _score(part, rows, replace(scaler, centres=scaler.centres[chosen], scales=scaler.scales[chosen]))
        if score > best:
            found, best = scaler, score
    # Near copies of one sample are no more evidence than that sample.
    if found and len(rows) > 1 and np.median(rows.std(axis=0) * found.scales[chosen] / part.scales) < 0.15:
        return likeliest(stored, whole[:1], shape)
    return found


def looks_standardised(stored: Statistics) -> bool:
    """Whether the stored rows could be part of a standardised table, such as one class of it."""
    first, middle, third = quartiles(stored)
    size = np.mean(np.minimum(np.square(stored.means) + np.square(stored.scales), 10))
    narrow = (third > first) & (stored.scales[stored.watched] < 0.03)
    central = np.abs(middle).max() < 3 and (third - first).max() < 4 and stored.scales.max() < 12
    return bool(central and not narrow.any() and 0.3 < size < 3 and np.median(stored.lows) < 0)


def looks_bounded(stored: Statistics) -> bool:
    """Whether the stored rows could be part of a table that was scaled into [0, 1] or [−1, 1]."""
    inside = stored.lows.min() > -1.3 and stored.highs.max() < 1.3
    return bool(inside and np.median(np.maximum(stored.highs, -stored.lows)) > 0.35)


def quartiles(stored: Statistics) -> tuple[Floats, Floats, Floats]:
    q, half = stored.quantiles, len(LEVELS) // 2
    return q[half // 2], (q[half - 1] + q[half]) / 2, q[-1 - half // 2]


def _candidates(stored: Statistics, shape: tuple[int, ...]) -> Iterator[Scaler]:
    """The usual scalers, fitted to the stored rows, but for those that these may have been through already."""
    zeros, ones = np.zeros_like(stored.means), np.ones_like(stored.means)
    yield Scaler("centred", stored.means, ones)
    for factor in (255, 1 / 255):
        yield Scaler("divided by one number", zeros, factor * ones)
    groups = {"as a whole": tuple(range(len(shape)))}
    if len(shape) > 1:
        channel = int(np.argmin([shape[0], shape[-1]])) * (len(shape) - 1)
        groups["by channel"] = tuple(axis for axis in range(len(shape)) if axis != channel)
    if not looks_standardised(stored):
        yield standard(stored)
        yield Scaler("divided by their deviations", zeros, or_one(stored.scales))
        if len(stored.watched) == len(stored.means):
            first, middle, third = quartiles(stored)
            yield Scaler("scaled by their quartiles", middle, or_one(third - first), RARER + 2)
        for name, axes in groups.items():
            means = _pooled(stored.means, shape, axes)
            variances = _pooled(np.square(stored.scales) + np.square(stored.means - means), shape, axes)
            yield Scaler(f"standardised {name}", means, or_one(np.sqrt(variances)))
    whole = stored.lows.min() * ones, stored.highs.max() * ones
    for lows, highs in (whole, (stored.lows, stored.highs)):
        if not looks_bounded(stored):
            yield Scaler("scaled to [0, 1]", lows, or_one(highs - lows), STANDARD + 1)
        if not looks_bounded(stored) and not looks_standardised(stored):
            yield Scaler("scaled by their largest size", zeros, or_one(np.maximum(highs, -lows)))
        if not (looks_bounded(stored) and whole[0][0] < -0.3) and not looks_standardised(stored):
            yield Scaler("scaled to [−1, 1]", (lows + highs) / 2, or_one(highs - lows) / 2)


def _score(stored: Statistics, rows: Floats, scaler: Scaler | None) -> float:
    """The weighted log likelihood of the rows and the scaler, under the augmentation that suits them best."""
    predicted = stored if scaler is None else stored.rescaled(scaler.centres, scaler.scales)
    first, middle, third = quartiles(predicted)
    bulk = np.where(third > first, np.minimum((third - first) / NORMAL_IQR, predicted.scales), predicted.scales)
    # A kernel at each quantile, as wide as the gaps beside it, and a light one at each end.
    points = np.vstack([predicted.lows, predicted.quantiles, predicted.highs])
    masses = np.array([0.25, *np.ones(len(LEVELS)), 0.25])[:, None] * np.ones_like(points)
    gaps = np.pad(np.diff(points, axis=0), ((1, 1), (0, 0)), mode="edge")
    gaps = np.minimum(gaps[1:], gaps[:-1])
    widths = np.hypot(gaps, bulk * np.where((gaps > 0) | (third > first), max(0.2, stored.count**-0.5), 0.02))
    if scaler and scaler.centres.any():
        # The user's scaler was fitted on other rows than the stored ones.
        unit = predicted.scales if np.abs(predicted.means).max() < 1e-9 else 0.3 * bulk
        widths = np.hypot(widths, math.sqrt(1 / stored.count + 0.003) * np.hypot(unit, points))
    # An exact zero says only whether the column has zeros, or could have been masked. The rest are scored as nonzero.
    real, has_zeros = rows != 0, (points == 0).any(axis=0)
    zeros = (~real).sum(axis=0)
    strays = -3.0 * zeros[~has_zeros].sum() if scaler else 0.0
    nonzero = np.where(points == 0, 1e-3, masses)
    # Neither the rows of a batch nor its columns are independent, so each further one counts for less.
    per_column = 1 / (1 + rows.shape[1] / 24)
    weight = len(rows) ** -0.55 * per_column

    def likelihood(centres: Floats, spreads: Floats, noisy: bool = False) -> float:
        shares = masses if noisy or not zeros.any() else nonzero
        # Student's t with 3 degrees, so that no outlier decides.
        kernels = 1 / (1 + np.square((rows[:, None] - centres) / spreads) / 3)
        density = np.einsum("iqj,qj->ij", np.square(kernels), shares / shares.sum(axis=0) / spreads)
        filled = -2.0 * zeros[third == first].sum() * noisy
        return weight * (float(np.log(np.maximum(density[real], 1e-300)).sum()) + strays + filled)

    common, offset = math.sqrt(np.mean(np.square(bulk))), float(np.median(rows - middle))
    noises = [predicted.shifts, *(size * unit for size in (0.1, 0.5, 1.5) for unit in (bulk, common))]
    augmented = [likelihood(points * gain, widths * gain) for gain in (0.6, 1.7)]
    augmented += [likelihood(middle + (points - middle) * gain, widths * gain) for gain in (0.5, 1.7)]
    # An offset is fitted to the rows, so it costs more.
    augmented.append(likelihood(points + offset, widths, True) - AUGMENTED - math.log1p(abs(offset) / common))
    if scaler is None:
        # The stored units have the benefit of every doubt.
        noises += [4 * bulk, 4 * common, 10 * bulk, predicted.scales, float(predicted.scales.mean())]
        augmented.append(likelihood(0.35 * points, 0.35 * widths))
        if len(rows) >= 6:
            offsets = np.median(rows, axis=0) - middle
            cost = per_column * float((1.5 + np.log1p(np.abs(offsets) / bulk)).sum())
            augmented.append(likelihood(points + offsets, widths, True) - cost)
    augmented += [likelihood(points, np.hypot(widths, noise), True) for noise in noises]
    return max(likelihood(points, widths), max(augmented) - AUGMENTED) - (scaler.cost if scaler else 0)


def _pooled(values: Floats, shape: tuple[int, ...], axes: tuple[int, ...]) -> Floats:
    """For each entry of a sample of this shape, the mean of the values over these axes."""
    return np.broadcast_to(values.reshape(shape).mean(axis=axes, keepdims=True), shape).ravel()

"""Finds how the units of a model's inputs differ from those that a nuisance was estimated in."""

import math
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from matchproof.errors import InputError
from matchproof.numerics import arrays
from matchproof.numerics.arrays import Floats, is_torch_array, stride
from matchproof.numerics.estimation.summaries.columns import Columns, Statistics
from matchproof.numerics.estimation.summaries.ranks import rank_correlations
from matchproof.numerics.estimation.summaries.running import SAMPLE
from matchproof.numerics.estimation.units import moments, scalers
from matchproof.numerics.estimation.units.scalers import Scaler

Mask = NDArray[np.bool_]

# The most entries that are read, and the fewest rows whose spread is believed.
ENTRIES, ENOUGH = 2**21, 6
# A column is far from its stored range if it lies this many deviations beyond it.
FAR = 3
# A spread that differs by the first factor beyond chance has changed. Noise or a choice of rows may explain that, but
# not one that is wider by the second, narrower by the third, or either by the fourth with its middle moved too.
DIFFERS, FAR_WIDER, FAR_NARROWER, RESCALED = 1.3, 12, 30, 15


def scaler_of(stored: Statistics, inputs: Any) -> Scaler | None:
    """The map from the stored units to those of `inputs`, or None if they are the same.

    Raises InputError if the inputs are plainly in other units, and do not determine which.
    """
    rows, shape = _sampled_rows(inputs, len(stored.means))
    if not len(rows) or stored.count < 4:
        return None
    seen = rows[:, stored.watched]
    with np.errstate(over="ignore", under="ignore"):
        part = stored.at_columns(stored.watched)
        if len(stored.watched) == len(stored.means):
            _refuse_other_order(part, seen)
            _refuse_components(stored, rows)
        exact, measured = _exactly_standardised(stored, rows), None
        found = exact or scalers.likeliest(stored, seen, shape)
        if not exact and (found is None or found.centres.any() or np.ptp(found.scales)):
            if factor := moments.common_factor(stored, rows):
                return Scaler("multiplied by one number", 0 * stored.means, np.full(len(stored.means), 1 / factor))
            if found is None and moments.were_standardised(stored, rows):
                return scalers.standard(stored)
        predicted = stored.rescaled(found.centres, found.scales).at_columns(stored.watched) if found else part
        if (
            found is None
            or _changed_columns(predicted, seen)[0].any()
            or (_outside(predicted, seen) > FAR).mean() > 0.3
        ):
            measured = _measured_scaler(stored, rows)
        if exact or measured:
            _refuse_other_features(stored, rows)
        found = measured or found
    return None if found is None or (found.scales == 1).all() else found


def columns_of_sum(ours: Columns | None, theirs: Columns | None) -> Columns | None:
    """The columns of the sum of two nuisances. Raises InputError if one is plainly in other units than the other."""
    if ours is None or theirs is None:
        return ours or theirs
    a, b, stated = ours.statistics, theirs.statistics, ours.units_stated or theirs.units_stated
    if a and b:
        comparable = min(a.count, b.count) >= ENOUGH and np.array_equal(a.watched, b.watched)
        # One's quantiles stand in for its rows.
        for one, other in ((a, b), (b, a)) if comparable and not (ours.units_stated and theirs.units_stated) else ():
            scaler = scalers.likeliest(one, other.quantiles, (len(one.means),))
            if scaler and (scaler.scales != 1).any():
                raise InputError(
                    f"these nuisances cannot be added, since only one was estimated on inputs {scaler.name}; bring "
                    "both to your model's units first, with .for_inputs(x)"
                )
        a = replace(a if a.count >= b.count else b, shifts=np.hypot(a.shifts, b.shifts))
    missed = [part.missed for part in (ours, theirs) if part.missed is not None]
    return Columns(ours.names or theirs.names, a or b, stated, np.hstack(missed) if missed else None)


def _sampled_rows(inputs: Any, d: int) -> tuple[Floats, tuple[int, ...]]:
    """Some finite rows of d features that are not padding, and the shape of a sample."""
    arrays.require_dense(inputs, "the inputs")
    x = inputs if is_torch_array(inputs) or isinstance(inputs, np.ndarray) else arrays.real_copy(inputs, "the inputs")
    shape = tuple(x.shape[1:])
    if math.prod(x.shape) == d and math.prod(shape) != d:
        x, shape = x[None], tuple(x.shape)
    # A nuisance may act at each position of a sequence, or on each pixel's channels.
    axis = None if math.prod(shape) == d else -1 if shape[-1:] == (d,) else 1
    if not shape or (axis and x.shape[axis] != d):
        raise InputError(
            f"the nuisance has {d} features, but the inputs have shape {tuple(x.shape)}; give rows of the features "
            "that it was estimated on"
        )
    x = arrays.real_copy(x[:: max(stride(math.prod(x.shape), ENTRIES), 1)] if len(x) > 32 else x, "the inputs")
    rows = (np.moveaxis(x, axis, -1) if axis else x).reshape(-1, d)
    return rows[(np.abs(rows) < 1e140).all(axis=1) & rows.any(axis=1)], (d,) if axis else shape


def _exactly_standardised(stored: Statistics, rows: Floats) -> Scaler | None:
    """The standard scaler if these are the rows it was fitted on, which have mean 0 and deviation 1. Else None."""
    spreads = rows.std(axis=0)
    spreads = spreads[spreads > 1e-6]
    exact = len(rows) > 2 and spreads.size and np.abs(rows.mean(axis=0)).max() < 1e-5
    if exact and np.abs(spreads - 1).max() < 1 / len(rows) and not scalers.looks_standardised(stored):
        return scalers.standard(stored)
    return None


def _or_nan(values: Floats) -> Floats:
    return np.where(values > 0, values, np.nan)


def _spread_ratios(stored: Statistics, rows: Floats) -> Floats:
    """The rows' spread over the stored one, between quartiles. NaN where ties hide either."""
    first, _, third = scalers.quartiles(stored)
    low, high = np.quantile(rows, [0.25, 0.75], axis=0, method="median_unbiased")
    distinct = (np.diff(np.sort(rows, axis=0), axis=0) > 0).sum(axis=0) + 1
    known = (third > first) & (high > low) & (distinct >= min(len(rows) / 2, 5)) & ((rows == 0).mean(axis=0) < 0.15)
    return np.where(known, (high - low) / np.where(known, third - first, 1), np.nan)


def _outside(stored: Statistics, rows: Floats) -> Floats:
    """How far three quarters of the rows lie beyond the stored range, in deviations of a shifted sample."""
    low, high = np.quantile(rows, [0.25, 0.75], axis=0)
    spreads = np.hypot(stored.scales, stored.shifts)
    return np.maximum(low - stored.highs, stored.lows - high) / np.where(spreads > 0, spreads, np.inf)


def _light_tailed(stored: Statistics) -> Mask:
    """The columns whose stored range is a fair guide to further rows."""
    first, _, third = scalers.quartiles(stored)
    return stored.scales < 1.5 * (third - first)


def _changed_columns(stored: Statistics, rows: Floats) -> tuple[Mask, Mask]:
    """The columns that only a change of unit explains, and all those that differ from the stored ones."""
    if len(rows) < ENOUGH:
        return np.zeros(rows.shape[1], dtype=bool), np.zeros(rows.shape[1], dtype=bool)
    gains, outside, middle = _spread_ratios(stored, rows), _outside(stored, rows), np.median(rows, axis=0)
    # Among many columns, some spreads are off by this factor by chance.
    chance = math.exp(math.sqrt(2 * math.log(2 * rows.shape[1]) * (1.4 / len(rows) + 1.4 / stored.count)))
    first, stored_middle, third = scalers.quartiles(stored)
    width = _or_nan(third - first)
    wider, narrower = gains / (np.hypot(1, scalers.NORMAL_IQR * stored.shifts / width) * chance), 1 / (gains * chance)
    differs = np.isfinite(gains) & ((wider > DIFFERS) | (narrower > DIFFERS) | (outside > 0))
    # A factor moves the middle as it moves the spread. An offset moves only the one, and noise only the other.
    ends = np.array([stored_middle * chance, stored_middle / chance])
    factor = (ends.min(axis=0) - width < middle / gains) & (middle / gains < ends.max(axis=0) + width)
    ratio = middle / np.where(np.abs(stored_middle) > width, stored_middle, np.nan)
    scaled = (outside > 0.5) & (((ratio > 4) & (gains > 2)) | ((ratio > 0) & (ratio < 1 / 4) & (gains < 1 / 2)))
    # Noise in one unit for all columns makes the narrow ones as wide as itself, but hardly wider than the widest.
    huge = (wider > FAR_WIDER) & (gains * width > FAR_WIDER * np.hypot(stored.scales, stored.shifts).max())
    by_factor = factor & (scaled | huge | (narrower > FAR_NARROWER))
    # Where the other columns differ in other ways, these rows are another class, or near copies of one sample.
    by_factor &= (factor & differs).sum() > 0.8 * differs.sum()
    away = (outside > FAR) & (np.abs(middle - stored_middle) > 0.4 * chance * gains * width)
    spreads = np.nan_to_num(gains * width, nan=np.inf)
    away &= (spreads > 8 * spreads.min()) | (np.abs(middle - stored_middle) > 3 * spreads)
    by_scaler = away & ((wider > RESCALED) | ((narrower > RESCALED) & (2 * away.sum() >= differs.sum())))
    # A logarithm squeezes the wide columns and leaves the narrow ones. Near copies of one sample squeeze them all.
    squeezed = (narrower > FAR_NARROWER) & (outside > 0)
    squeezed &= squeezed.sum() > 1 and 3 * (gains > 0.15).sum() > np.isfinite(gains).sum()
    return by_factor | by_scaler | squeezed, differs


def _measured_scaler(stored: Statistics, rows: Floats) -> Scaler | None:
    """A scale for each column, from the spread of the rows themselves. None if no column has plainly changed."""
    part, seen = stored.at_columns(stored.watched), rows[:, stored.watched]
    if len(rows) < ENOUGH:
        outside, sizes = np.maximum(_outside(part, seen), 0) * _light_tailed(part), np.abs(seen).max(axis=0)
        scaled = scalers.looks_standardised(stored) or scalers.looks_bounded(stored)
        shrunk = ((sizes > 0) & (10 * sizes < part.lows) & (outside > 0)).any()
        # An offset or an outlier would move the columns more evenly.
        uneven = outside.max() > max(10 * np.median(outside), 100)
        if uneven and (shrunk or (scaled and (outside > 10).sum() > 1)):
            _refuse(part, seen, int(outside.argmax()), stored, f"{len(rows)} are too few rows to measure their units")
        return None
    (changed, differs), known = _changed_columns(part, seen), np.isfinite(_spread_ratios(part, seen))
    # In wide data, a lone column is more likely to be chance.
    if changed.sum() < 1 + known.sum() // 100:
        return None
    everywhere = 3 * differs.sum() > known.sum() + 1 or changed.sum() == known.sum()
    gains = rows.std(axis=0, ddof=1) / _or_nan(stored.scales)
    robust = np.full(len(gains), np.nan)
    robust[stored.watched] = _spread_ratios(part, seen)
    # Deviations are the more exact, unless outliers rule them.
    gains = np.where(np.abs(np.log(_or_nan(gains) / robust)) > 0.9, robust, gains)
    gains = _or_nan(gains)
    # A ratio of means is more exact still, where it agrees.
    ratios = rows.mean(axis=0) / np.where(np.abs(stored.means) > stored.scales, stored.means, np.nan)
    error = math.sqrt(0.7 / len(rows) + 0.7 / stored.count)
    agrees = np.abs(np.log(_or_nan(ratios) / gains)) < 3 * error
    if agrees.sum() > 0.8 * np.isfinite(ratios * gains).sum():
        gains = np.where(agrees, ratios, gains)
    logs = np.log(gains[np.isfinite(gains)])
    if not logs.size:
        _refuse(part, seen, int(changed.argmax()), stored, "its spread is too small to measure")
    if everywhere and np.median(np.abs(logs - np.median(logs))) < error > np.abs(logs - np.median(logs)).mean() / 1.5:
        gains = np.full(len(gains), math.exp(np.median(logs)))
    elif not everywhere:
        gains[np.setdiff1d(range(len(gains)), stored.watched[changed])] = 1
    elif (lost := np.flatnonzero(np.isnan(gains[stored.watched]) & (_outside(part, seen) > FAR))).size:
        _refuse(part, seen, int(lost[0]), stored, "it does not vary in these rows, so its unit cannot be measured")
    scales = 1 / np.where(np.isnan(gains), 1, gains)
    centres = np.where(scales == 1, 0, stored.means - scales * rows.mean(axis=0))
    return Scaler("rescaled column by column", centres, scales)


def _refuse_other_order(stored: Statistics, rows: Floats) -> None:
    """Refuses rows in which columns that are far from their own range have changed places with each other."""
    outside = _outside(stored, rows)
    if not 2 <= (outside > 0).sum() <= 256 or not (outside[_light_tailed(stored)] > 8).any():
        return
    from scipy.optimize import linear_sum_assignment

    spreads = np.hypot(stored.scales, stored.shifts)
    spreads = np.where(spreads > 0, spreads, 1e-9 * spreads.max() + 1e-300)
    distances = np.abs(np.median(rows, axis=0)[:, None] - stored.means) / spreads
    _, order = linear_sum_assignment(np.minimum(distances, 1e6) ** 2 + np.log(spreads) - np.eye(len(spreads)))
    moved = stored.at_columns(order)
    inside = (moved.lows - spreads[order] <= rows) & (rows <= moved.highs + spreads[order])
    if inside.mean(axis=0)[order != np.arange(len(order))].min(initial=1) > 0.8 and _outside(moved, rows).max() < 1:
        j = int(outside.argmax())
        raise InputError(
            f"the inputs' columns are not in the nuisance's order: column {j} has the values of its column {order[j]}. "
            "Put them in the order of the data that it was estimated on, or give a DataFrame. If the order is right, "
            "use nuisance.as_is()"
        )


def _refuse_other_features(stored: Statistics, rows: Floats) -> None:
    """Refuses rows whose ranks are not correlated as the stored ones were. No change of units alters that."""
    if not stored.correlations.size or min(len(rows), stored.count) < 24:
        return
    above = np.triu_indices(len(stored.means), 1)
    ours, theirs = stored.correlations[above], rank_correlations(rows[:: stride(len(rows), 1000)])[above]
    strength = ours @ ours - 1.5 * len(ours) / min(stored.count, SAMPLE)
    if strength * len(rows) > 150 and ours @ theirs < 0.3 * strength:
        raise InputError(
            "the inputs are not in the nuisance's units, and their columns are not correlated as its own were, so "
            "they are other features or in another order. Estimate it from pairs that went through the same steps as "
            "the inputs. If the features are right, use nuisance.rescaled(scales) or nuisance.as_is()"
        )


def _refuse_components(stored: Statistics, rows: Floats) -> None:
    """Refuses the rows that a PCA was fitted on, which are centred and exactly uncorrelated, unless it came first."""
    count, d = rows.shape
    # A factorial design is uncorrelated too, but has few levels.
    if not 1 < d < count - 8 or len(np.unique(rows[:, 0])) < count / 2 or not (spreads := rows.std(axis=0)).all():
        return
    z = rows / spreads
    if np.abs(z.T @ z / count - np.eye(d)).max() > 1e-5:
        return
    if (np.abs(stored.means) > 4 * spreads).any() or np.median(stored.scales / spreads) > 4:
        raise InputError(
            "the inputs are principal components, each a mixture of the columns that the nuisance was estimated on; "
            "pass the pairs through the same PCA, and estimate it from those"
        )


def _refuse(part: Statistics, seen: Floats, slot: int, stored: Statistics, cause: str) -> NoReturn:
    """Raises InputError for the watched column at `slot`."""
    raise InputError(
        f"the inputs are not in the nuisance's units: column {stored.watched[slot]} is about "
        f"{np.median(seen[:, slot]):.3g}, and was {part.means[slot]:.3g} ± {part.scales[slot]:.3g} when it was "
        f"estimated; {cause}. Call nuisance.for_inputs(x) on more rows, or nuisance.rescaled(scales) with what each "
        "column was divided by. If the units are right, use nuisance.as_is()"
    )

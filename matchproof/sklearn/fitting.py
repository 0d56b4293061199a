"""What the estimators read at the start of `fit`: their settings, the rows' weights and the nuisance."""

import math
import warnings
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_array

from matchproof.errors import InputError
from matchproof.numerics import arrays
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.nuisance import Nuisance, second_moment
from matchproof.numerics.estimation.pairing.checks import require_pairs


def number(name: str, value: Any, *, positive: bool = False) -> float:
    """The setting as a float. Unlike `arrays.real_number` it refuses text, as scikit-learn does."""
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf or (positive and value == 0):
        raise InputError(f"{name} must be a finite number {'above 0' if positive else 'from 0'}, not {value!r}")
    return float(value)


def row_weights(sample_weight: Any, count: int) -> Floats:
    if sample_weight is None or isinstance(sample_weight, Real):
        sample_weight = np.full(count, 1 if sample_weight is None else sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (count,):
        raise InputError(f"sample_weight must have shape ({count},), one weight for each row, not {weights.shape}")
    if (weights < 0).any() or not weights.any():
        raise InputError("sample_weight must hold no negative weight, and not every weight may be zero")
    return weights


def nuisance_of(estimator: Any, x: Floats, shifted: Any, weights: Floats) -> Nuisance:
    """The estimator's `nuisance` in the units and the column order of x, or else the second moment of shifted − x."""
    given, d = estimator.nuisance, x.shape[1]
    names = tuple(getattr(estimator, "feature_names_in_", ())) or None
    if shifted is not None:
        if given is not None:
            raise InputError("both nuisance and X_shifted were given; leave one out")
        return _from_pairs(estimator, x, names, shifted, weights)
    if estimator.rank is not None:
        raise InputError("rank applies only to a nuisance that is estimated from X_shifted, which fit was not given")
    if given is None:
        name = type(estimator).__name__
        warnings.warn(f"{name} was given neither a nuisance nor X_shifted, so it is matched to nothing", stacklevel=3)
        return Nuisance.from_factor(np.zeros((d, 0)))
    if isinstance(given, Real):
        return Nuisance.isotropic(d, variance=number("the nuisance's variance", given))
    if not isinstance(given, Nuisance):
        # A bare array could be Σ or its factor, and the two give different models.
        raise InputError(
            f"nuisance must be a Nuisance or a variance, not {type(given).__name__}; use Nuisance.from_factor(W)"
        )
    if given.dimension != d:
        raise InputError(
            f"the nuisance has dimension {given.dimension}, but X has {d} features. "
            "In a Pipeline, it must describe the features that reach this step"
        )
    return given.in_column_order(names, "X").for_inputs(x)


def _from_pairs(estimator: Any, x: Floats, names: tuple[str, ...] | None, shifted: Any, weights: Floats) -> Nuisance:
    arrays.require_dense(shifted, "X_shifted")
    shifted = arrays.in_order(shifted, names, "X_shifted") if names else shifted
    after, rank = check_array(shifted, dtype=np.float64, input_name="X_shifted"), estimator.rank
    if after.shape != x.shape:
        raise InputError(f"X_shifted must pair with X row by row, but has shape {after.shape} against {x.shape}")
    if rank is not None and not (isinstance(rank, Integral) and 1 <= int(rank) <= min(x.shape)):
        raise InputError(f"rank must be None or an integer from 1 to {min(x.shape)} for these pairs, not {rank!r}")
    require_pairs(x, after, names=("X", "X_shifted"))
    found = second_moment((after - x) * np.sqrt(weights / weights.mean())[:, None], estimator.rank, x, names)
    # Directions beyond the deltas' own rank hold only rounding.
    spread = np.linalg.norm(found.factor, axis=0)
    return replace(found, factor=found.factor[:, spread > 1e-12 * spread[0]])

"""The best diagonal penalty for a trace budget."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from matchproof.errors import InputError


def water_fill(weights: ArrayLike, *, budget: float, lam: float) -> NDArray[np.float64]:
    """The μ ≥ 0 with Σμ = budget that minimises Σ weightsᵢ / (1 + 2·lam·μᵢ)², in O(r log r).

    For a linear model's drift, a direction's weight is its variance times its signal energy. `lam=math.inf` gives the
    cube-root rule. If every weight is zero, all allocations tie and the uniform one is returned.
    """
    try:
        w, budget, lam = np.asarray(weights, dtype=float), float(budget), float(lam)
    except (TypeError, ValueError) as error:
        raise InputError(f"weights, budget and lam must be real numbers: {error}") from None
    if w.ndim != 1 or w.size == 0:
        raise InputError(f"weights must be a non-empty vector, but has shape {w.shape}")
    if (bad := np.flatnonzero(~np.isfinite(w) | (w < 0))).size:
        raise InputError(f"weights must be finite and non-negative, but weights[{bad[0]}] is {w[bad[0]]}")
    if not 0 <= budget < math.inf:
        raise InputError(f"budget must be finite and non-negative, but is {budget}")
    if not lam > 0:
        raise InputError(f"lam must be positive, but is {lam}")
    if budget == 0 or not w.any():
        return np.full(w.size, budget / w.size)
    # 1 + tμᵢ = max(1, κaᵢ), with t = 2λ and a the cube roots, scaled so that the largest is 1.
    a, t = np.cbrt(w) / np.cbrt(w.max()), 2 * lam
    order = np.argsort(-a, kind="stable")[: np.count_nonzero(a)]
    top = a[order]
    # Direction k enters once the budget exceeds Σⱼ₍ⱼ<ₖ₎ (aⱼ − aₖ) / (t aₖ). Summing gaps avoids cancellation.
    lead = np.concatenate(([0.0], np.cumsum(np.arange(1, top.size) * -np.diff(top))))
    active = max(int(np.count_nonzero(lead < budget * t * top)), 1)
    top, last = top[:active], top[active - 1]
    mu = np.zeros(w.size)
    mu[order[:active]] = (top - last) / (t * last) + (budget - lead[active - 1] / (t * last)) * top / top.sum()
    return mu

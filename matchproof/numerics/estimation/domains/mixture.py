"""The target's classes with no model: it is taken for the source's classes in new shares, all moved by one nuisance."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, logsumexp

from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.domains.contrast import Contrast
from matchproof.numerics.estimation.domains.excess import SHUFFLES, grown_directions
from matchproof.numerics.estimation.domains.pooled import Pooled, clipped, whitened

# The most clusters that stand in for classes, the fewest rows for each, and the steps of k-means and of EM.
CLUSTERS, ROWS_PER_CLUSTER, STEPS = 32, 10, 30
# New shares must explain each target row better by this many nats, beyond what fitting them gains by chance.
GAIN = 0.05
# This share of the pooled variance is added within each class, so that a rare feature cannot rule the likelihood.
RIDGE = 0.05


@dataclass(frozen=True, eq=False)
class _Fit:
    likelihood: float
    classes: NDArray[Any]


def classes_of(pooled: Pooled, known: NDArray[Any] | None, rng: np.random.Generator) -> NDArray[Any] | None:
    """A class for each pooled row, given those `known` for the source's.

    If none are known, clusters of the source stand in. They are used only if the target holds them in other shares,
    and otherwise this returns None.
    """
    is_target, white = pooled.is_target, clipped(whitened(pooled.leading), 1.5)
    source, target = white[~is_target], white[is_target]
    gap = target.mean(axis=0) - source.mean(axis=0)
    # New shares move the mean. In random shuffles this is about χ², with a degree of freedom for each axis.
    has_moved = gap @ gap / (1 / len(source) + 1 / len(target)) > chdtri(len(gap), 0.01)
    if known is None and not has_moved:
        return None
    ours = np.unique(_clusters(pooled.leading[~is_target], rng) if known is None else known, return_inverse=True)[1]
    counts = np.bincount(ours)
    if not 1 < len(counts) <= len(ours) // 2:
        return None
    means = np.array([source[ours == k].mean(axis=0) for k in range(len(counts))])
    residuals = source - means[ours]
    within = residuals.T @ residuals / (len(ours) - len(counts)) + RIDGE * np.eye(white.shape[1])
    whole = Contrast.of(is_target)
    shuffles = [whole.shuffled(rng) for _ in range(SHUFFLES)]
    grown = grown_directions(whole, shuffles, whole.centred(white, by_domain=True))[1] @ white
    shares, widened = counts / counts.sum(), within + grown.T @ grown
    same = _fitted(target, means, widened, shares, gap, free=False)
    # The gap and the growth may each be the nuisance's, or come of the shares.
    fits = [_fitted(target, means, c, shares, start, free=True) for c in (within, widened) for start in (gap, 0 * gap)]
    best = max(fits, key=lambda fit: fit.likelihood)
    have_changed = has_moved and best.likelihood - same.likelihood > GAIN + len(counts) / len(target)
    if known is None and not have_changed:
        return None
    classes = np.empty(len(white), dtype=int)
    classes[~is_target], classes[is_target] = ours, (best if have_changed else same).classes
    return classes


def _fitted(rows: Floats, means: Floats, covariance: Floats, shares: Floats, gap: Floats, *, free: bool) -> _Fit:
    """The mixture of N(mean + gap, covariance), with the gap and any `free` shares fitted by EM."""
    root = np.linalg.cholesky(covariance)
    rows, means, gap = (np.linalg.solve(root, x.T).T for x in (rows, means, gap))
    products = rows @ means.T - np.square(means).sum(axis=1) / 2
    for _ in range(STEPS):
        joint = products - means @ gap + np.log(shares + 1e-12)
        totals = logsumexp(joint, axis=1)
        likelihood = totals.mean() - np.square(rows - gap).sum(axis=1).mean() / 2 - np.log(root.diagonal()).sum()
        seen = np.exp(joint - totals[:, None]).mean(axis=0)
        shares, gap = seen if free else shares, rows.mean(axis=0) - seen @ means
    return _Fit(float(likelihood), joint.argmax(axis=1))


def _clusters(rows: Floats, rng: np.random.Generator) -> NDArray[Any]:
    """Each row's cluster by Lloyd's k-means, from centres that are random rows."""
    centres = rows[rng.permutation(len(rows))[: np.clip(len(rows) // ROWS_PER_CLUSTER, 1, CLUSTERS)]]
    for _ in range(STEPS):
        nearest = (np.square(centres).sum(axis=1) - 2 * rows @ centres.T).round(9).argmin(axis=1)
        centres = np.array([rows[nearest == k].mean(axis=0) for k in np.unique(nearest)])
    return nearest

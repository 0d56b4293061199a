"""What the target has beyond the source, with only those parts that stand above sampling noise.

If x′ = x + δ, then E δδᵀ is the gap of the means times itself, plus the target's covariance less the source's. On wide
rows that difference is mostly noise, so each part is kept only as far as it exceeds the same part in random shuffles.
"""

import numpy as np

from matchproof.numerics.arrays import CHUNK, Floats
from matchproof.numerics.estimation.domains.contrast import Contrast
from matchproof.numerics.estimation.domains.pooled import Pooled, clipped, nested, whitened
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.numerics.estimation.summaries.ranks import ranks
from matchproof.numerics.estimation.summaries.spectrum import principal_axes, principal_scores

# A part must exceed that of this many random shuffles. Noise in each feature must be this many standard errors clear.
SHUFFLES, CLEAR = 40, 3.5
# A direction whose variance has grown by more than this factor is never put down to variance lost elsewhere.
CLEAR_GROWTH = 4.0
# Past this change in the classes' shares, rows of a common class that were put in a rare one look like growth, up to
# this factor.
TURNOVER, TURNOVER_GROWTH = 0.2, 16.0


def excess(pooled: Pooled, contrast: Contrast, rng: np.random.Generator, gap: Floats | None = None) -> Nuisance:
    """The nuisance, in the units of the pooled rows. `gap` is the gap of the means, if more rows have given it."""
    shuffles = [contrast.shuffled(rng) for _ in range(SHUFFLES)]
    rows = pooled.rows if len(contrast.used) == len(pooled.rows) else pooled.rows[contrast.used]
    soft = pooled.softened[contrast.used]
    means = [_class_gaps(contrast, shuffles, soft, rows)]
    if share := _shared_gap(contrast, shuffles, [soft, pooled.scores[contrast.used]]):
        means.append((np.sqrt(share) * contrast.offset @ rows if gap is None else gap)[None])
    leading = contrast.centred(pooled.leading[contrast.used], by_domain=True)
    readings, mixing = grown_directions(contrast, shuffles, leading)
    explained = np.hstack([readings, leading[:, : pooled.strong]])
    diagonal = _grown_features(contrast, shuffles, rows, explained)
    return Nuisance(np.vstack([*means, mixing @ rows]).T, diagonal)


def _shared_gap(contrast: Contrast, shuffles: list[Contrast], frames: list[Floats]) -> float:
    """The share of the gap's square that is not noise, in the frame where that is most, or 0 if it may all be."""
    shares = [0.0]
    for frame in frames:
        size, *noise = (np.square(shuffle.offset @ frame).sum() for shuffle in (contrast, *shuffles))
        shares += [1 - np.mean(noise) / size] if size > max(noise) else []
    return float(max(shares))


def _class_gaps(contrast: Contrast, shuffles: list[Contrast], soft: Floats, rows: Floats) -> Floats:
    """Rows of the factor: the directions in which the classes have moved apart from their shared gap."""

    def apart(shuffle: Contrast, values: Floats) -> Floats:
        gaps = shuffle.gaps(values)
        return (gaps - shuffle.shares @ gaps) * np.sqrt(shuffle.shares)[:, None]

    if len(contrast.shares) == 1:
        return rows[:0]
    edge = max(principal_axes(apart(shuffle, soft))[0].max(initial=0) for shuffle in shuffles)
    values, mixing = principal_axes(apart(contrast, soft).T)
    kept = values > edge
    return (mixing[:, kept] * np.sqrt(1 - edge / values[kept])).T @ apart(contrast, rows)


def grown_directions(contrast: Contrast, shuffles: list[Contrast], leading: Floats) -> tuple[Floats, Floats]:
    """Each row's reading along the directions whose variance has grown, and M such that M·rows is their factor.

    `leading` must be centred in each class of each domain.
    """
    readings, added = max(
        (_grown_within(contrast, shuffles, frame) for frame in nested(leading)), key=lambda f: f[1].sum()
    )
    # The target's regression on a reading gives the direction in all the features.
    return readings, readings.T * np.maximum(contrast.weights, 0) * np.sqrt(added)[:, None]


def _grown_within(contrast: Contrast, shuffles: list[Contrast], frame: Floats) -> tuple[Floats, Floats]:
    """The readings within these axes, and the share of each one's variance in the target that was added."""
    white = whitened(frame)
    if not white.size:
        return white, np.zeros(0)
    robust = clipped(white)
    edge = max(np.linalg.eigvalsh(shuffle.excess(robust))[-1] for shuffle in shuffles)
    values, vectors = np.linalg.eigh(contrast.excess(robust))
    target, source = np.maximum(contrast.weights, 0), np.maximum(-contrast.weights, 0)
    # Readings with unit variance in the target, and uncorrelated in both domains.
    readings = white @ vectors[:, values > edge]
    variances, axes = principal_axes(readings * np.sqrt(target)[:, None])
    readings = readings @ (axes / np.sqrt(variances))
    before, axes = np.linalg.eigh((readings.T * source) @ readings)
    readings, before = readings @ axes, np.clip(before, 1e-12, 1)
    # The two variances along a whitened direction average to 1, so their difference gives their ratio.
    share = contrast.is_target.mean()
    chance, loss = (max(1 + v * (1 - share), 1e-3) / max(1 - v * share, 1e-3) for v in (edge, values[0]))
    # An added nuisance lowers no variance. If some has fallen, signal has been moved about, and as much growth may be
    # signal too.
    doubt = max(chance, TURNOVER_GROWTH if contrast.turnover > TURNOVER else min(1 / loss, CLEAR_GROWTH))
    kept = before * doubt < 1
    readings, before = readings[:, kept], before[kept]
    # Breiman's garrote leaves a strong direction whole, and takes one at the edge of doubt to nothing.
    return readings, (1 - before) * (1 - np.square((doubt - 1) / (1 / before - 1)))


def _grown_features(contrast: Contrast, shuffles: list[Contrast], rows: Floats, explained: Floats) -> Floats | None:
    """The variance of noise that is independent between features, or None. It shows in what is not `explained`."""
    basis = principal_scores(explained)
    basis /= np.linalg.norm(basis, axis=0)
    energies, gains, errors = np.zeros(len(rows)), [], []
    step = max(CHUNK // len(rows), 1)
    for start in range(0, rows.shape[1], step):
        rest = contrast.centred(rows[:, start : start + step], by_domain=True)
        squares = np.square(rest - basis @ (basis.T @ rest))
        energies += squares.sum(axis=1)
        gains.append(contrast.weights @ squares)
        errors.append(contrast.weights**2 @ np.square(contrast.centred(squares, by_domain=True)))
    # Centring takes more from a small group of rows than from a large one.
    energies /= 1 - 1 / contrast.counts[contrast.is_target.astype(int), contrast.classes]
    places, live = ranks(energies.round(9)[:, None])[:, 0], rows.any(axis=0)
    if contrast.weights @ places <= CLEAR * np.std([shuffle.weights @ places for shuffle in shuffles]) + 1e-9:
        return None
    gain, error = np.concatenate(gains)[live], np.concatenate(errors)[live]
    # Each feature is drawn towards the mean of all, as far as their differences are noise.
    spread = max(gain.var() - error.mean(), 0)
    gain = gain.mean() + (gain - gain.mean()) * spread / np.maximum(spread + error, 1e-300)
    diagonal = np.zeros(rows.shape[1])
    # The explained directions took their share of the noise with them.
    diagonal[live] = np.maximum(gain, 0) / max(1 - basis.shape[1] / live.sum(), 0.5)
    return diagonal if diagonal.any() else None

"""Evidence that the columns of two tables are not the same features in the same order."""

import math

import numpy as np
from numpy.typing import NDArray

from matchproof.numerics.arrays import Floats, or_one, stride
from matchproof.numerics.estimation.summaries.ranks import ranks

# The most rows that are read, and the most columns whose source is looked for.
ROWS, SUSPECTS = 1000, 256
# A column with noise added keeps a slope near 1 on its source. Outside these limits it may be a mixture.
LOW_SLOPE, HIGH_SLOPE = 0.7, 1.4


def moved_columns(x: Floats, y: Floats, share: float = 1) -> dict[int, int]:
    """For each column of y that is plainly another column of x, that column. Empty unless they have changed places.

    The tables hold this `share` of the columns. Below 1, the other half of an exchange may be out of sight.
    """
    at = np.arange(0, len(x) - 1, stride(len(x), ROWS))
    if len(at) < 5:
        return {}
    # Steps between rows lose a constant offset, and a trend that would make any two columns look related.
    a, b = x[at + 1] - x[at], y[at + 1] - y[at]
    if moved := _sources(a, b, share):
        return moved
    # A large shift of low rank drowns each column, so look again at what its scores leave.
    scores = _strong_scores(a, b)
    if not scores.size:
        return {}
    return _sources(a - scores @ (scores.T @ a), b - scores @ (scores.T @ b), share, mixed=True)


def _strong_scores(a: Floats, b: Floats) -> Floats:
    """The left singular vectors of the few directions in which b spreads further than a does in any."""
    if min(b.shape) < 12 or np.vdot(b, b) < 2 * np.vdot(a, a):
        return b[:, :0]
    some = slice(None, None, stride(b.shape[1], 128))
    left, spreads, _ = np.linalg.svd(b[:, some], full_matrices=False)
    count = int((spreads > 1.5 * np.linalg.norm(a[:, some], 2)).sum())
    return left[:, : count if 4 * count <= len(spreads) else 0]


def _sources(a: Floats, b: Floats, share: float, *, mixed: bool = False) -> dict[int, int]:
    """For each column of the steps b that copies another column of a, that column.

    With `mixed`, each column of b holds a little of the others. So a copy is judged loosely, and many are needed.
    """
    ours, theirs, own = (np.einsum("ij,ij->j", *sides) for sides in ((a, a), (b, b), (a, b)))
    # What is left of each column of y by its own column, with either sign, or by none.
    left = np.minimum(ours + theirs - 2 * np.abs(own), theirs)
    shares = np.divide(left, theirs, out=np.zeros_like(left), where=theirs > 0)
    suspects = np.sort(np.argsort(-shares, kind="stable")[: min(SUSPECTS, int((shares > 1e-9).sum()))])
    if not suspects.size:
        return {}
    others = np.maximum(ours + theirs[suspects, None] - 2 * b[:, suspects].T @ a, 1e-12 * theirs[suspects, None])
    # A log likelihood ratio. Steps that share a row count for less than independent ones.
    gains = (len(a) - 2) / 3 * np.log(left[suspects] / others.min(axis=1))
    all_seen = share == 1 and len(suspects) < SUSPECTS
    # The more columns there are to choose from, the better the best fits by chance.
    enough = (5 if all_seen else 10) + 2 * math.log(a.shape[1])
    moved = {
        j: k
        for j, k, gain in zip(suspects.tolist(), others.argmin(axis=1).tolist(), gains, strict=True)
        if j != k and gain > enough and _is_copy(b[:, j], a, k, j, mixed)
    }
    # One column that repeats another is cross-talk. In an exchange, the source has left its own place too.
    moved = {j: k for j, k in moved.items() if k in moved or not theirs[k] or (not all_seen and shares[k] > 0.8)}
    # Where many columns have lost their partner, a few will resemble another by way of the class that they mark.
    fewest = max(5 if mixed else 1 if all_seen else 2, share * (shares[suspects] > 0.6).sum() / 8)
    return {} if len(set(moved.values())) < fewest or _is_motion(a, b, moved, shares > 0.3) else moved


def _is_copy(column: Floats, a: Floats, k: int, own: int, mixed: bool) -> bool:
    """Whether this is column k of a plus noise: not its own column rescaled, a mixture, or the echo of one outlier."""
    source = a[:, k]
    slope = column @ source / (source @ source)
    rest = column - slope * source
    signs = np.sign(column) * np.sign(source)
    # One outlier can make a slope, but not many signs that agree.
    if signs.sum() < min(max(1.5 * math.sqrt(np.abs(signs).sum()), 7), 0.55 * len(a)):
        return False
    if (column @ a[:, own]) ** 2 > slope * (column @ source) * (a[:, own] @ a[:, own]):
        return False
    if mixed:
        return bool(slope < HIGH_SLOPE)
    if not LOW_SLOPE < slope < HIGH_SLOPE and rest @ rest > 0.2 * (column @ column):
        return False
    # What the copy leaves must follow no other column, alone or together.
    (count, d), small = a.shape, 0.03 * (column @ column)
    sizes = np.maximum(np.linalg.norm(a, axis=0), 1e-150)
    if np.square(rest @ a / sizes).max() > max(small, (rest @ rest) * (3 * math.log(d) + 9) / count):
        return False
    if rest @ rest < small or d > min(count - 4, 64):
        return True
    unexplained = np.square(rest - a / sizes @ np.linalg.lstsq(a / sizes, rest)[0]).sum()
    return bool(unexplained > 0.2 * (1 - d / count) * (rest @ rest))


def _is_motion(a: Floats, b: Floats, moved: dict[int, int], changed: NDArray[np.bool_]) -> bool:
    """Whether the columns are samples of a signal or picture, which was slid, mirrored or turned as a whole."""
    d = a.shape[1]
    if d < 16 or changed.sum() < min(d / 4, 8) or all(j + k == d - 1 for j, k in moved.items()):
        return False
    # Neighbours stay alike under a motion, and not under a shuffle. Only the places that have changed can show that.
    places = np.flatnonzero(changed[:-1] | changed[1:])
    likeness = []
    for z in (_standardised(a), _standardised(b)):
        near, *far = (float((z[:, places] * z[:, (places + gap) % d]).mean()) for gap in (1, d // 3, d // 2))
        likeness.append(near - max(sum(far) / 2, 0))
    return likeness[0] > 0.1 and likeness[1] > likeness[0] / 2


def is_transpose(x: Floats, y: Floats) -> bool:
    """Whether the square table y is far more like x when it is transposed."""
    if x.shape != y.T.shape or len(x) < 5:
        return False
    straight, turned = (float((side - x).var(axis=0).sum()) for side in (y, y.T))
    return turned < (0.1 if len(x) < 12 else 0.5) * min(straight, float((y + x).var(axis=0).sum()))


def has_features_in_rows(x: Floats) -> bool:
    """Whether each row has a level and a spread of its own, as a feature does, while the many columns are alike."""
    count, d = x.shape
    if count < 3 or d < max(2 * count, 30):
        return False
    spreads, z = x.std(axis=1), _standardised(x.T).T
    if (spreads > 0).sum() < 3 or spreads.max() < 3 * spreads.min():
        return False
    # Real samples share a profile over their features, or are signals, most alike at some short distance.
    likeness = [(z[:, gap:] * z[:, :-gap]).mean() for gap in range(1, 7)]
    decay = (0.2 if spreads.max() > 300 * spreads.min() > 0 else 0.08) + 3 / math.sqrt(x.size)
    if z.mean(axis=0).var() > 0.75 or max(likeness) > 0.9 or np.ptp(likeness) > decay:
        return False
    # Kendall's concordance: 1 if every column puts the rows in the same order.
    places = ranks(x)
    concordance = places.mean(axis=1).var() / places.var()
    return bool(concordance > (0.45 if count >= 16 and not spreads.all() and max(likeness) < 0.1 else 0.9))


def _standardised(x: Floats) -> Floats:
    return (x - x.mean(axis=0)) / or_one(x.std(axis=0))

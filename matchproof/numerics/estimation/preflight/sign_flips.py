"""How many directions stand above noise, by comparing the deltas with copies whose signs are flipped at random.

The null: given their sizes, the signs of all entries are independent fair coins. That covers symmetric noise that is
independent between columns, with any scale for each column and each row, and any tails. Under it the data and the
copies are exchangeable, so the first test is exact at every sample size. The count after that is an estimate.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import lapack
from scipy.special import bdtr

from matchproof.numerics import arrays
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.summaries.sketch import ROUNDING, descending

# The test reads at most this many entries, with the shorter side at most this long.
ENTRIES, SIDE = 2**20, 512
# How many copies may beat the data before the first test stops early.
ENOUGH = 10
# Pairs of columns get this share of the level. They are sought among this many, and add at most this many directions.
PAIR_SHARE, PAIR_COLUMNS, MOST_PAIRS = 0.01, 2048, 8
# Shares this close are a tie, which counts against the data. A spectrum that falls by this factor has a cliff.
TIE, CLIFF = 1e-9, 1e-3
# A later test draws up to this many copies, within about this many multiplications, and never fewer than the last.
LATER_DRAWS, LATER_WORK, FEWEST_DRAWS = 39, 2**29, 4
# A later pair of columns has no share of the level, so its chance must be negligible.
LATER_PAIR_LEVEL = 1e-4
# The most steps, and roughly the most multiplications, for finding the noise's power in each column.
UNMIXING, UNMIXING_WORK = 500, 2**27


def column_sizes(deltas: Any, power: Floats) -> Floats:
    """The typical size of each column's nonzero entries, given its mean square.

    Dividing by the root mean square would shrink the columns that hold an outlier, and so give skewed noise a mean.
    """
    roots, counts = np.zeros_like(power), np.zeros_like(power)
    for rows in map(np.abs, arrays.chunks(deltas, "deltas")):
        roots, counts = roots + np.sqrt(np.sqrt(rows)).sum(axis=0), counts + (rows > 0).sum(axis=0)
    return np.maximum((roots / np.maximum(counts, 1)) ** 4, np.sqrt(power) / 6)


def directions(deltas: Any, sizes: Floats, level: float, rng: np.random.Generator) -> tuple[int, float]:
    """The number of directions found, and the p-value of the first.

    Each column is divided by its size, so that its unit does not matter, or left out if that is 0. Sizes do not
    depend on the signs, so the null still holds.
    """
    x = _reduced(deltas, np.divide(1, sizes, out=np.zeros_like(sizes), where=sizes > 0), rng)
    x = x[x.any(axis=1)][:, x.any(axis=0)]
    if min(x.shape) < 2:
        return 0, 1.0
    values, left = _spectrum(x)
    # Centring ties the samples together, so the copies of centred deltas are centred too.
    centred = len(x) > 2 and np.abs(x.mean(axis=0)).max() < 1e-6 * x.std() and len(np.unique(np.abs(x[:, 0]))) > 2
    mean = np.full((len(x), int(centred)), len(x) ** -0.5)
    p, highest = _first_test(x, values, mean, (1 - PAIR_SHARE) * level, rng)
    if (p := min(p / (1 - PAIR_SHARE), 1.0)) <= level:
        found = max(int((values > highest * values.sum()).sum()), _exact_rank(x, left, _cliff(values, x.shape)), 1)
        return _count_directions(x, left, found, mean, rng), p
    pair, chance = _closest_pair(x)
    if chance > PAIR_SHARE * level:
        return 0, p
    x = _amplified(x, pair, x, values[0])
    return _count_directions(x, _spectrum(x)[1], 1, mean, rng), chance / PAIR_SHARE


def _closest_pair(x: Floats) -> tuple[list[int], float]:
    """The two columns whose signs agree or differ the most, and a bound on the chance of that among all pairs.

    A shift of a few columns hardly shows in the spectrum of many.
    """
    signs = np.sign(x[:, :PAIR_COLUMNS]).astype(np.float32)
    if signs.shape[1] < 2:
        return [], 1.0
    agreement = signs.T @ signs
    counts = agreement.diagonal().copy()
    np.fill_diagonal(agreement, 0)
    j, k = (int(place) for place in np.unravel_index(np.abs(agreement, out=agreement).argmax(), agreement.shape))
    both, surplus = int(np.count_nonzero(signs[:, j] * signs[:, k])), int(agreement[j, k])
    # Skewed noise has a slight surplus too.
    if 2 * surplus < max(counts[j], counts[k], 1):
        return [], 1.0
    return [j, k], float(bdtr((both - surplus) // 2, both, 0.5)) * len(counts) * (len(counts) - 1)


def _amplified(x: Floats, columns: list[int], rest: Floats, value: float) -> Floats:
    """x with these columns scaled so that what is left of them in `rest` stands well above this eigenvalue."""
    scales = np.ones(x.shape[1])
    scales[columns] = 10 * math.sqrt(value) / np.linalg.norm(rest[:, columns], axis=0)
    return x * scales


def _exact_rank(x: Floats, left: Floats, cliff: int) -> int:
    """The rank up to a cliff, less one for each column that the others do not predict: that one is noise."""
    return cliff and cliff - int((_prediction_errors(x, left[:, :cliff]) > 0.5 * np.linalg.norm(x, axis=0)).sum())


def _first_test(x: Floats, values: Floats, mean: Floats, level: float, rng: np.random.Generator) -> tuple[float, float]:
    """Besag and Clifford's sequential p-value, and the largest share of the trace in one direction of any copy.

    Spectra are ranked first by whether they have a cliff, and then by that share.
    """
    observed = _cliff(values, x.shape) > 0, values[0] / values.sum() * (1 - TIE)
    draws, beaten, highest = max(math.ceil(1 / level), 100) - 1, 0, 0.0
    # Single precision is enough to dismiss most copies of a large table, without finding their eigenvalues.
    rough = x.astype(np.float32) if min(x.shape) > 48 else None
    for drawn in range(1, draws + 1):
        signs = _signs(x.shape, rng)
        if rough is not None and _is_flat(rough * signs, mean, min(highest, observed[1])):
            continue
        shares = _eigenvalue_shares(x * signs, mean, x[:0])
        beaten += (_cliff(shares, x.shape) > 0, shares[0]) >= observed
        highest = max(highest, shares[0])
        if beaten == ENOUGH:
            return ENOUGH / drawn, highest
    return (int(beaten) + 1) / (draws + 1), highest


def _is_flat(copy: Any, mean: Floats, bound: float) -> bool:
    """Whether the copy surely has no cliff, and no direction with this share of its trace."""
    copy = copy - copy.mean(axis=0) if mean.size else copy
    gram = _gram(copy)
    top, identity = bound * np.trace(gram), np.eye(len(gram), dtype=gram.dtype)
    # A cliff counts only among the first values, which are no smaller than those of a corner of the matrix.
    corner = slice(_last_cliff(copy.shape) + 1)
    tests = (
        np.float32(0.9999 * top) * identity - gram,
        (gram - np.float32(1.1 * CLIFF * top) * identity)[corner, corner],
    )
    return all(lapack.spotrf(matrix.T, clean=False, overwrite_a=True)[1] == 0 for matrix in tests)


def _count_directions(x: Floats, left: Floats, found: int, mean: Floats, rng: np.random.Generator) -> int:
    """The number of directions. A strong one hides weaker ones, so those found are taken out and the rest tested."""
    draws = min(max(LATER_WORK // (x.size * min(x.shape)), FEWEST_DRAWS), LATER_DRAWS)
    most = min(left.shape[1], min(x.shape) - 1)
    pairs = 0
    while found < most:
        # Few columns have much leverage, and then their noise is found only by repeating this.
        for _ in range(3 if draws == LATER_DRAWS else 1):
            x = x / _noise_scales(x, left[:, :found])
            values, left = _spectrum(x)
        if found >= (most := min(most, left.shape[1])):
            break
        highest = _noise_edge(x, left[:, :found], mean, draws, rng)
        if not (more := int((values[found:] > highest * (1 + TIE) * values[found:].sum()).sum())):
            # Taking directions out ties together the columns that carry much of them, so those are left out.
            rest = (x - left[:, :found] @ (left[:, :found].T @ x)) * (_leverage(x, left[:, :found]) < 0.1)
            pair, chance = _closest_pair(rest)
            if chance > LATER_PAIR_LEVEL or pairs == MOST_PAIRS:
                break
            x, found, pairs = _amplified(x, pair, rest, values[found]), found + 1, pairs + 1
            left = _spectrum(x)[1]
            continue
        # A spectrum that falls slowly would take many rounds, so leap to where it is expected to meet the noise.
        leap = _expected_end(values, x.shape, found, highest) if draws < LATER_DRAWS else 0
        found += more
        if 50 * more < found:
            break
        while leap > found + 1:
            if values[leap - 1] > _noise_edge(x, left[:, : leap - 1], mean, 2, rng) * values[leap - 1 :].sum():
                found = leap
            leap = (found + leap) // 2
    return min(found, left.shape[1])


def _expected_end(values: Floats, shape: tuple[int, ...], found: int, highest: float) -> int:
    """Where the spectrum would stop standing out, if the copies' largest share grew as that of white noise does."""
    taken = np.arange(found, min(shape) - 1)
    edges = np.square((shape[0] - taken) ** -0.5 + (shape[1] - taken) ** -0.5)
    above = values[taken] > 1.03 * highest * edges / edges[0] * np.cumsum(values[::-1])[::-1][taken]
    return found + int(np.argmin(np.append(above & (values[taken] > ROUNDING * values[0]), False)))


def _noise_edge(x: Floats, left: Floats, mean: Floats, draws: int, rng: np.random.Generator) -> float:
    """The largest share in one direction that noise would reach, once these left singular vectors are taken out."""
    loadings = left.T @ x
    rows = loadings / np.linalg.norm(loadings, axis=1, keepdims=True)
    rest, taken = _before_projection(x - left @ loadings, rows), np.hstack([mean, left])
    if draws == LATER_DRAWS:
        return max(_eigenvalue_shares(rest * _signs(x.shape, rng), taken, rows)[0] for _ in range(draws))
    rough: list[Any] = [part.astype(np.float32) for part in (rest / np.abs(rest).max(), taken, rows)]
    highest = max(_eigenvalue_shares(rough[0] * _signs(x.shape, rng), rough[1], rough[2])[0] for _ in range(draws))
    # In a large table that share hardly varies. Tracy and Widom's scale makes up for the copies that were not drawn.
    n, d = (max(side - len(rows), 1) for side in x.shape)
    return float(highest) * (1 + 2.5 * (n**-0.5 + d**-0.5) ** (1 / 3) / (n**0.5 + d**0.5))


def _noise_scales(x: Floats, left: Floats) -> Floats:
    """Each column's noise, as far as these directions show it, over the median column's."""
    # No column may outweigh its noise by so much that the rest are lost in rounding.
    errors = np.linalg.norm(x, axis=0) * np.clip(_prediction_errors(x, left) / np.linalg.norm(x, axis=0), 1e-4, 10)
    return errors / np.median(errors)


def _prediction_errors(x: Floats, left: Floats) -> Floats:
    """Each column's error when it is predicted from the others through these left singular vectors."""
    slack = 1 - _leverage(x, left)
    return np.where(
        slack > ROUNDING, np.linalg.norm(x - left @ (left.T @ x), axis=0) / np.maximum(slack, ROUNDING), np.inf
    )


def _leverage(x: Floats, left: Floats) -> Floats:
    """Each column's share in the directions of these left singular vectors."""
    loadings = left.T @ x
    return np.square(loadings / np.linalg.norm(loadings, axis=1, keepdims=True)).sum(axis=0)


def _spectrum(x: Floats) -> tuple[Floats, Floats]:
    """The squared singular values, and the left singular vectors of those that are not rounding."""
    values, vectors = descending(_gram(x))
    values = np.maximum(values, 0)
    real = values > ROUNDING * values[0]
    return values, x @ vectors[:, real] / np.sqrt(values[real]) if len(x) > x.shape[1] else vectors[:, real]


def _gram(x: Floats) -> Floats:
    return x.T @ x if len(x) > x.shape[1] else x @ x.T


def _cliff(values: Floats, shape: tuple[int, ...]) -> int:
    """The rank after which the spectrum first falls a thousandfold, or 0. Deltas with next to no noise have one."""
    last = _last_cliff(shape)
    falls = values[1 : last + 1] < CLIFF * values[:last]
    return int(falls.argmax()) + 1 if falls.any() else 0


def _last_cliff(shape: tuple[int, ...]) -> int:
    """The last rank at which a cliff counts. A later one shows only a constraint, as LayerNorm's, or a repeat."""
    count, d = shape
    return max((2 * min(shape) - 1) // 3, min(d - 1, max(15, 9 * d // 10), count // 3))


def _eigenvalue_shares(copy: Floats, columns: Floats, rows: Floats) -> Floats:
    """The copy's eigenvalues over their sum, once it is confined as the data are: off these columns and rows."""
    if rows.size:
        copy -= (copy @ rows.T) @ rows
    if columns.size:
        copy -= columns @ (columns.T @ copy)
    values = np.linalg.eigvalsh(_gram(copy))[::-1]
    return values / max(values.sum(), np.finfo(values.dtype).tiny)


def _before_projection(rest: Floats, rows: Floats) -> Floats:
    """`rest`, with the power in each column that independent noise had before these rows were projected out.

    The projector P turns powers s into (P∘P)s, which is more even. Copies made from that would be whiter than the data,
    and noise of unequal scales, such as a file's rounding, would pass for directions.
    """
    seen, leverage = np.square(rest).sum(axis=0), np.square(rows).sum(axis=0)

    def confined(power: Floats) -> Floats:
        mixed = (((rows * power) @ rows.T @ rows) * rows).sum(axis=0)
        return np.maximum(power * (1 - 2 * leverage) + mixed, ROUNDING * power.max())

    # Richardson and Lucy's iteration, which keeps the powers positive.
    power, weight = seen, confined(np.ones_like(seen))
    for _ in range(min(UNMIXING, 1 + UNMIXING_WORK // (len(rows) * rows.size))):
        ratios = seen / confined(power)
        if np.abs(ratios[seen > 0] - 1).max(initial=0) < 0.01:
            break
        power = power * confined(ratios) / weight
    return rest * np.sqrt(np.divide(power, seen, out=np.zeros_like(seen), where=seen > 0))


def _signs(shape: tuple[int, ...], rng: np.random.Generator) -> NDArray[np.int8]:
    size = math.prod(shape)
    coins = np.unpackbits(np.frombuffer(rng.bytes(math.ceil(size / 8)), np.uint8), count=size)
    return (1 - 2 * coins.view(np.int8)).reshape(shape)


def _reduced(deltas: Any, weights: Floats, rng: np.random.Generator) -> Floats:
    """Some of the rows, with the columns summed in random groups under random signs. Both steps keep the null true."""
    count, d = len(deltas), arrays.row_size(deltas)
    width = min(d, SIDE if count > SIDE else ENTRIES // count)
    chosen = np.zeros(count, dtype=bool)
    chosen[rng.permutation(count)[: ENTRIES // width]] = True
    parts = (arrays.rows(deltas, "deltas", span)[chosen[span]] * weights for span in arrays.spans(deltas))
    if width == d:
        return np.vstack(list(parts))
    groups = sparse.csr_array((rng.choice([-1.0, 1.0], d), (np.arange(d), rng.permutation(d) % width)), (d, width))
    return np.vstack([part @ groups for part in parts])

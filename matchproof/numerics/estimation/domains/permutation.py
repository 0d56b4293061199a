"""Whether two domains differ, by a permutation test.

If the rows of both come from one source, the real split is one more random shuffle. So the test is exact at every size,
whatever the tails, the correlations or the units.
"""

import math

import numpy as np

from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.domains.contrast import Contrast
from matchproof.numerics.estimation.domains.pooled import Pooled, clipped, nested, whitened
from matchproof.numerics.estimation.summaries.ranks import ranks

# Scores this close are a tie, which counts against the data.
_TIE = 1e-9
# The test ends after this many shuffles if the real split is plainly ordinary.
_FIRST = 25


def p_value(pooled: Pooled, contrast: Contrast, level: float, rng: np.random.Generator) -> float:
    """The share of shuffles in which the means, one direction's variance, or the variance left over differ as much."""
    soft, leading = (contrast.centred(x[contrast.used], by_domain=False) for x in (pooled.softened, pooled.leading))
    rest = contrast.centred(pooled.scores[contrast.used, pooled.strong :], by_domain=False)
    rest = ranks(np.square(rest).sum(axis=1, keepdims=True).round(9))[:, 0]
    soft, frames = clipped(soft), [clipped(whitened(frame)) for frame in nested(leading)]

    def statistics(shuffle: Contrast) -> Floats:
        gaps = shuffle.gaps(soft)
        return np.array(
            [
                np.linalg.norm(shuffle.shares @ gaps),
                np.sqrt(shuffle.shares @ np.square(gaps).sum(axis=1)),
                *(np.linalg.eigvalsh(shuffle.excess(frame)).max(initial=0) for frame in frames),
                shuffle.weights @ rest / len(rest),
            ]
        )

    table = [statistics(contrast)]
    for count in (_FIRST, max(math.ceil(2 / level), 100)):
        table += [statistics(contrast.shuffled(rng)) for _ in range(count - len(table))]
        # Each is scaled over the real split and the shuffles alike, so that taking the largest keeps the test exact.
        scores = ((table - np.mean(table, axis=0)) / np.maximum(np.std(table, axis=0), 1e-6)).max(axis=1)
        if (p := float(np.mean(scores >= scores[0] - _TIE))) > level + 0.25:
            break
    return p

"""How often the recipe's intervals miss the truth, on simulated scores whose true mean is known.

Usage: python benchmarks/intervals.py [TEST_SETS]
"""

import sys
from functools import partial

import numpy as np
from scipy.special import ndtr

from matchproof.deep.runner import judging
from matchproof.deep.runner.results import Prediction

SEEDS, ROWS = 5, (12, 54, 500)
# An arm's interval may miss this often. A difference is one of 12 that share that chance.
ARM, DIFFERENCE = 0.05, 0.05 / 12


def accuracies(rng, count, *, skills, shared=0.9, seeds=0.0):
    """Two arms' scores by seed and row, and their true means. `shared` of a row's difficulty is common to both."""
    common, scores = rng.standard_normal(count) * shared**0.5, []
    for skill in skills:
        own = rng.standard_normal(count) + 0.3 * rng.standard_normal((SEEDS, count))
        noise = common + own * ((1 - shared) / 1.09) ** 0.5
        scores.append((noise < skill + seeds * rng.standard_normal((SEEDS, 1))).astype(float))
    return "accuracy", scores, ndtr(np.array(skills) / np.hypot(1, seeds))


def r_squared(rng, count, *, errors, freedom=1e9):
    """The same for regression on a target of variance 1. Rows are scored as the recipe scores them."""
    y, scores = rng.standard_normal(count), []
    spreads, common = np.square(y - y.mean()), rng.standard_t(freedom, count) * (1 - 2 / freedom) ** 0.5
    for error in errors:
        squares = error * np.square(0.9 * common + 0.19**0.5 * rng.standard_normal(count))
        left = squares.mean() / spreads.mean()
        scores.append(1 - left - (squares - left * spreads) / spreads.mean() + 0.01 * rng.standard_normal((SEEDS, 1)))
    return "r2", scores, 1 - np.array(errors)


CASES = {
    "98% and 96%, nearly always agreeing": partial(accuracies, skills=(2.05, 1.75), shared=0.999),
    "99.5% and 90%": partial(accuracies, skills=(2.58, 1.28)),
    "80% and 80%, wrong on other rows": partial(accuracies, skills=(0.84, 0.84), shared=0.0),
    "85% and 70%, seeds far apart": partial(accuracies, skills=(1.1, 0.55), seeds=0.3),
    "R² 0.7 and 0.4": partial(r_squared, errors=(0.3, 0.6)),
    "R² 0.7 and 0.4, errors of Student's t, 5 degrees": partial(r_squared, errors=(0.3, 0.6), freedom=5),
}


def grid(metric, arms):
    """The runs of arms whose scores are by seed and row."""
    return {
        arm: {seed: {"scores": {metric: [row.mean()]}, "rows": {metric: row}} for seed, row in enumerate(scores)}
        for arm, scores in arms.items()
    }


def misses(draw, count, sets, rng):
    """The share of test sets in which the first arm's interval misses, and that in which the difference's does."""
    missed = []
    for _ in range(sets):
        metric, scores, truth = draw(rng, count)
        runs = grid(metric, dict(zip("ab", scores, strict=True)))
        gap = judging.difference(runs, Prediction("", "", "", metric, "a", "b"), DIFFERENCE)
        missed.append([truth[0] not in judging.mean_score(runs, "a", metric), truth[0] - truth[1] not in gap])
    return np.mean(missed, axis=0)


def main(sets: int) -> None:
    rng = np.random.default_rng(0)
    print(f"Misses in {sets:,} test sets: an arm's interval (allowed {ARM:.0%}) / a difference's ({DIFFERENCE:.2%})")
    print(f"{'':50}" + "".join(f"{f'{count} rows':>16}" for count in ROWS))
    for name, draw in CASES.items():
        cells = ["{:.1%} / {:.2%}".format(*misses(draw, count, sets, rng)) for count in ROWS]
        print(f"{name:50}" + "".join(f"{cell:>16}" for cell in cells), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)

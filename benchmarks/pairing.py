"""How often the check of pairs refuses true pairs, and how often it refuses tables that are not pairs.

Usage: python benchmarks/pairing.py [TRIALS]. Each cell is one kind of data, at one number of rows, under one shift.
"""

import sys
from collections import Counter

import numpy as np
from sklearn import datasets

from matchproof import InputError
from matchproof.estimators import Pairs
from matchproof.numerics.estimation.pairing.checks import require_pairs

COUNTS = (10, 30, 85, 400)


def real(load):
    x, y = load(return_X_y=True)
    return lambda rng, n: (x[rows := rng.permutation(len(x))[:n]], y[rows])


def blobs(rng, n):
    labels = rng.integers(4, size=n)
    return 3 * rng.normal(size=(4, 20))[labels] + rng.normal(size=(n, 20)), labels


def drawn(draw):
    return lambda rng, n: (draw(rng, n), np.zeros(n))


DATA = {
    "d = 1": drawn(lambda rng, n: rng.normal(size=(n, 1))),
    "d = 2": drawn(lambda rng, n: rng.normal(size=(n, 2))),
    "d = 10": drawn(lambda rng, n: rng.normal(size=(n, 10))),
    "d = 300": drawn(lambda rng, n: rng.normal(size=(n, 300))),
    "Cauchy": drawn(lambda rng, n: rng.standard_cauchy((n, 8))),
    "sparse": drawn(lambda rng, n: (rng.random((n, 60)) < 0.05) * 1.0),
    "blobs": blobs,
    "wine": real(datasets.load_wine),
    "cancer": real(datasets.load_breast_cancer),
    "digits": real(datasets.load_digits),
}
# Their rows depend on each other, so they are used only as true pairs.
SERIES = {
    "walk": drawn(lambda rng, n: rng.normal(size=(n, 3)).cumsum(axis=0)),
    "waves": drawn(lambda rng, n: np.sin(np.arange(n)[:, None] * rng.uniform(0.02, 0.5, 2) + rng.normal(size=2))),
    "repeats": drawn(lambda rng, n: np.repeat(rng.normal(size=(n, 6)), 5, axis=0)[:n]),
}


def noise(rng, x, size):
    return size * x.std(axis=0) * rng.normal(size=x.shape)


def low_rank(rng, x, size):
    rank = min(3, -(-x.shape[1] // 2))
    return size * x.std(axis=0) * (rng.normal(size=(len(x), rank)) @ rng.normal(size=(rank, x.shape[1])))


SHIFTS = {
    "noise × 0.1": lambda rng, x: x + noise(rng, x, 0.1),
    "noise × 1": lambda rng, x: x + noise(rng, x, 1),
    "noise × 3": lambda rng, x: x + noise(rng, x, 3),
    "noise × 100": lambda rng, x: x + noise(rng, x, 100),
    "noise in one unit": lambda rng, x: x + 3 * x.std() * rng.normal(size=x.shape),
    "Cauchy noise": lambda rng, x: x + x.std(axis=0) * rng.standard_cauchy(x.shape),
    "low rank × 3": lambda rng, x: x + low_rank(rng, x, 3) + noise(rng, x, 0.1),
    "low rank × 1,000": lambda rng, x: x + low_rank(rng, x, 1000),
    "some columns × 1,000": lambda rng, x: x + noise(rng, x, 1000) * (rng.random(x.shape[1]) < 0.7),
    "offset": lambda rng, x: x + 1e4 * rng.normal(size=x.shape[1]),
    "drift": lambda rng, x: x + noise(rng, x, 0.3).cumsum(axis=0),
    "gains": lambda rng, x: x * rng.lognormal(size=x.shape[1]),
    "gains by row": lambda rng, x: x * rng.lognormal(size=(len(x), 1)),
    "negated": lambda rng, x: -x + noise(rng, x, 0.1),
    "signs by column": lambda rng, x: x * rng.choice([-1, 1], x.shape[1]),
    "signs by row": lambda rng, x: x * rng.choice([-1, 1], (len(x), 1)),
    "signs by entry": lambda rng, x: x * rng.choice([-1, 1], x.shape),
    "80% set to zero": lambda rng, x: x * (rng.random(x.shape) < 0.2),
    "rotated": lambda rng, x: x @ np.linalg.qr(rng.normal(size=(x.shape[1],) * 2))[0],
}


def two_samples(rng, make, n, shift, by_class=False):
    x, labels = make(rng, 2 * n)
    n = len(x) // 2
    halves = [x[part][np.argsort(labels[part] * by_class, kind="stable")] for part in (slice(n), slice(n, 2 * n))]
    return halves[0], SHIFTS[shift](rng, halves[1])


def slipped(rng, make, n, shift):
    x = make(rng, n + 1)[0]
    start = rng.integers(len(x) // 2)
    return np.delete(x, start, axis=0), np.delete(SHIFTS[shift](rng, x), start + len(x) // 4, axis=0)


def exchanged(rng, make, n, shift, count=None):
    x = make(rng, n)[0]
    y, columns = SHIFTS[shift](rng, x), rng.permutation(x.shape[1])[:count]
    y[:, columns] = y[:, np.roll(columns, 1)]
    return x, y


FAULTS = {
    "two samples": lambda *args: two_samples(*args, "noise × 0.1"),
    "two samples, one shifted": lambda *args: two_samples(*args, "low rank × 3"),
    "two samples, sorted by class": lambda *args: two_samples(*args, "noise × 0.1", by_class=True),
    "a quarter off by one": lambda *args: slipped(*args, "noise × 0.1"),
    "the same, under a large shift": lambda *args: slipped(*args, "low rank × 3"),
    "columns permuted": lambda *args: exchanged(*args, "noise × 0.1"),
    "the same, under a large shift ": lambda *args: exchanged(*args, "low rank × 3"),
    "two columns exchanged": lambda *args: exchanged(*args, "noise × 0.1", 2),
}


def refusal(clean, shifted):
    try:
        require_pairs(clean, shifted)
    except InputError as error:
        return str(error)[:28]
    return None


def stream_refusal(clean, shifted, size):
    estimator = Pairs()
    try:
        for start in range(0, len(clean), size):
            estimator.update(clean[start : start + size], shifted[start : start + size])
        estimator.nuisance()
    except InputError as error:
        return None if "every delta is zero" in str(error) else str(error)[:28]
    return None


def main(trials):
    rng, wrong, total = np.random.default_rng(0), Counter(), 0
    for name, make in (DATA | SERIES).items():
        for n in COUNTS:
            for kind, shift in SHIFTS.items():
                for _ in range(trials):
                    x, total = make(rng, n)[0], total + 1
                    if cause := refusal(x, shift(rng, x)):
                        wrong[name, n, kind, cause] += 1
    print(f"True pairs refused: {wrong.total()} of {total:,}")
    before, total = wrong.total(), 0
    for name, make in (DATA | SERIES).items():
        for kind, shift in SHIFTS.items():
            for size in rng.choice([4, 16, 32], max(trials // 5, 1)):
                x, total = make(rng, COUNTS[-1])[0], total + 1
                if cause := stream_refusal(x, shift(rng, x), size):
                    wrong[name, f"batches of {size}", kind, cause] += 1
    print(f"Streams of true pairs refused: {wrong.total() - before} of {total:,}")
    for cell, count in wrong.items():
        print(" ", count, *cell, sep="  ")
    print(f"\nFaults refused, in % at {COUNTS} rows\n{'':30}" + "".join(f"{name:>17}" for name in DATA))
    for kind, fault in FAULTS.items():
        cells = [
            [np.mean([bool(refusal(*fault(rng, make, n))) for _ in range(trials)]) for n in COUNTS]
            for make in DATA.values()
        ]
        print(f"{kind:30}" + "".join(f"{'/'.join(f'{100 * p:.0f}' for p in cell):>17}" for cell in cells), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20)

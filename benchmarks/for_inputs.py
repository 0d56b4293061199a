"""How often `Nuisance.for_inputs` disturbs rows that are in the stored units, and how well it follows a scaler.

Usage: python benchmarks/for_inputs.py [TRIALS]. The nuisance and the batch come from different rows.
"""

import sys
from collections import Counter

import numpy as np
from sklearn import datasets, preprocessing

from matchproof import InputError, Nuisance

COUNTS = (1, 8, 32, 64)


def real(load):
    x, y = load(return_X_y=True)
    return lambda rng: (x, y if len(set(y)) < 20 else y > np.median(y))


def drawn(draw):
    return lambda rng: (x := draw(rng), x[:, 0] > np.median(x[:, 0]))


def blobs(rng, d):
    labels = rng.integers(4, size=400)
    return 8 * rng.normal(size=(4, d))[labels] + rng.normal(size=(400, d)), labels


def patches(rng, photo=datasets.load_sample_image("china.jpg")[::4, ::4]):  # noqa: B008
    corners = rng.integers([photo.shape[0] - 12, photo.shape[1] - 12], size=(400, 2))
    return np.array([photo[i : i + 12, j : j + 12].ravel() for i, j in corners], dtype=float), corners[:, 0] < 30


def scaled(make, scaler):
    return lambda rng: (scaler((found := make(rng))[0]), found[1])


DATA = {
    "wine": real(datasets.load_wine),
    "cancer": real(datasets.load_breast_cancer),
    "iris": real(datasets.load_iris),
    "diabetes": real(datasets.load_diabetes),
    "digits": real(datasets.load_digits),
    "pixels": patches,
    "zero mean": drawn(lambda rng: rng.normal(size=(400, 6)) * np.geomspace(0.05, 50, 6)),
    "log-normal": drawn(lambda rng: rng.lognormal(0, 2, (400, 8))),
    "counts": drawn(lambda rng: rng.poisson(20, (400, 40)) * (rng.random((400, 40)) < 0.1) * 1.0),
    "blobs": lambda rng: blobs(rng, 10),
}
# These are used only in their stored units.
MORE = {
    "blobs, d = 2": lambda rng: blobs(rng, 2),
    "Cauchy": drawn(lambda rng: rng.standard_cauchy((400, 8))),
    "t by row": drawn(lambda rng: rng.normal(size=(400, 20)) * rng.standard_t(2, (400, 1))),
    "normal": drawn(lambda rng: rng.normal(size=(400, 5))),
    "ReLU": drawn(lambda rng: np.maximum(rng.normal(size=(400, 8)) @ rng.normal(size=(8, 300)) / 3, 0)),
    "pixels / 255": scaled(patches, lambda x: x / 255),
    "digits / 16": scaled(DATA["digits"], lambda x: x / 16),
    "standard wine": scaled(DATA["wine"], preprocessing.scale),
    "standard digits": scaled(DATA["digits"], preprocessing.scale),
    "min-max cancer": scaled(DATA["cancer"], preprocessing.minmax_scale),
}
BATCHES = {
    "plain": lambda rng, x, spreads: x,
    "noise": lambda rng, x, spreads: x + rng.choice([0.3, 1, 3]) * spreads * rng.normal(size=x.shape),
    "noise in one unit": lambda rng, x, spreads: x + spreads.mean() * rng.normal(size=x.shape),
    "outliers": lambda rng, x, spreads: x + 0.3 * spreads * rng.standard_t(2, x.shape),
    "offset": lambda rng, x, spreads: x + 3 * spreads * rng.normal(size=x.shape[1]),
    "gain": lambda rng, x, spreads: x * rng.uniform(0.6, 1.4),
    "masked": lambda rng, x, spreads: x * (rng.random(x.shape) < 0.5),
    "views of one row": lambda rng, x, spreads: x[:1] + 0.02 * spreads * rng.normal(size=x.shape),
}
SCALERS = {
    "standard": lambda rng, x: preprocessing.StandardScaler().fit(x).transform,
    "min-max": lambda rng, x: preprocessing.MinMaxScaler().fit(x).transform,
    "robust": lambda rng, x: preprocessing.RobustScaler().fit(x).transform,
    "x / deviation": lambda rng, x: preprocessing.StandardScaler(with_mean=False).fit(x).transform,
    "x / 255": lambda rng, x: lambda rows: rows / 255,
    "a factor a column": lambda rng, x: (10 ** rng.uniform(-3, 3, x.shape[1])).__rmul__,
}


def estimated(rng, x):
    deltas = 0.5 * x.std(axis=0) * (rng.normal(size=(len(x), 1)) * rng.normal(size=x.shape[1]))
    return Nuisance.from_pairs(x, x + deltas, rank=1)


def halves(rng, make):
    x, labels = make(rng)
    ours, theirs = np.array_split(rng.permutation(len(x))[:400], 2)
    return x[ours], labels[ours], x[theirs], labels[theirs]


def outcome(nuisance, batch, factor):
    """Right means that the direction is within 25 degrees, and its length within a factor of 2."""
    try:
        found = nuisance.for_inputs(batch)
    except InputError:
        return "refused"
    if factor is None:
        return "right" if found is nuisance else "changed"
    ours, theirs = np.linalg.norm(found.factor), np.linalg.norm(factor)
    return "right" if np.vdot(found.factor, factor) > 0.9 * ours * theirs and 0.5 < ours / theirs < 2 else "wrong"


def main(trials):
    rng, wrong, total = np.random.default_rng(0), Counter(), 0
    for name, make in (DATA | MORE).items():
        for _ in range(trials):
            x, labels, rest, others = halves(rng, make)
            nuisance, one = estimated(rng, x), rng.choice(labels)
            cases = [(kind, nuisance, change(rng, rest, x.std(axis=0))) for kind, change in BATCHES.items()]
            cases += [("one class", nuisance, rest[others == one])]
            cases += [("pairs of one class", estimated(rng, x[labels == one]), rest)]
            for kind, stored, rows in cases:
                for n in COUNTS:
                    total += 1
                    if (found := outcome(stored, rows[:n], None)) != "right":
                        wrong[name, kind, n, found] += 1
    print(f"Batches in the stored units that were changed or refused: {wrong.total()} of {total:,}")
    for cell, count in wrong.items():
        print(" ", count, *cell, sep="  ")
    print(f"\nScalers followed, in % at {COUNTS} rows\n{'':18}" + "".join(f"{name:>17}" for name in DATA))
    for kind, fit in SCALERS.items():
        cells = []
        for make in DATA.values():
            right = np.zeros(len(COUNTS))
            for _ in range(trials):
                x, _, rest, _ = halves(rng, make)
                nuisance, transform = estimated(rng, x), fit(rng, np.vstack([x, rest]))
                factor = (transform(nuisance.factor.T) - transform(0 * nuisance.factor.T)).T
                right += [outcome(nuisance, transform(rest[:n]), factor) == "right" for n in COUNTS]
            cells.append("/".join(f"{100 * share:.0f}" for share in right / trials))
        print(f"{kind:18}" + "".join(f"{cell:>17}" for cell in cells), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5)

"""How often the pre-flight of `Domains` passes two halves of one source, and how often it finds a planted shift.

Usage: python benchmarks/domains.py [DATA_SETS]
"""

import sys

import numpy as np

from matchproof.estimators import Domains

# Rows of the source, rows of the target, and features.
SHAPES = ((20, 12, 5), (150, 60, 20), (60, 60, 500))


def correlated(rng, count, d):
    return rng.standard_normal((count, 4)) @ rng.standard_normal((4, d)) + 0.3 * rng.standard_normal((count, d))


def clustered(rng, count, d):
    return 3 * rng.standard_normal((6, d))[rng.geometric(0.5, count) % 6] + rng.standard_normal((count, d))


SOURCES = {
    "Gaussian": lambda rng, count, d: rng.standard_normal((count, d)),
    "units from 0.001 to 1,000": lambda rng, count, d: rng.standard_normal((count, d)) * np.geomspace(1e-3, 1e3, d),
    "Student's t, 2 degrees": lambda rng, count, d: rng.standard_t(2, (count, d)),
    "log-normal": lambda rng, count, d: rng.lognormal(size=(count, d)),
    "sparse, 0 or 1": lambda rng, count, d: (rng.random((count, d)) < 0.1).astype(float),
    "correlated": correlated,
    "clusters of unequal size": clustered,
}
# Each gives what is added to standardised rows. `size` is its root mean square in one feature.
SHIFTS = {
    "a constant offset": lambda rng, count, d: np.ones((count, 1)) * rng.standard_normal(d),
    "drift along two directions": lambda rng, count, d: rng.normal(size=(count, 2)) @ rng.normal(0, 0.5**0.5, (2, d)),
    "noise in each feature": lambda rng, count, d: rng.standard_normal((count, d)),
}
SIZES = (0.3, 1.0)


def passed(source, shape, sets, rng, shift=None, size=0.0):
    """The shares of data sets that pass, and whose p-value is at most the default level."""
    (first, second, d), found = shape, []
    for seed in range(sets):
        rows = source(rng, first + second, d)
        if shift:
            rows[first:] += size * rows.std(axis=0) * shift(rng, second, d)
        found.append(Domains(seed=seed).update(rows[:first], rows[first:]).preflight())
    return np.mean([(each.passed, each.p_value <= 0.01) for each in found], axis=0)


def main(sets: int) -> None:
    rng, head = np.random.default_rng(0), f"{'':44}" + "".join(f"{f'{n} and {m}, d={d}':>20}" for n, m, d in SHAPES)
    print(f"Two halves of one source, {sets} data sets: pass / p ≤ 0.01\n{head}")
    for name, source in SOURCES.items():
        cells = ["{:.1%} / {:.1%}".format(*passed(source, shape, sets, rng)) for shape in SHAPES]
        print(f"{name:44}" + "".join(f"{cell:>20}" for cell in cells), flush=True)
    print(f"\nA planted shift, {sets // 10} data sets: pass at {SIZES} deviations in each feature\n{head}")
    for kind in ("Gaussian", "correlated"):
        for name, shift in SHIFTS.items():
            cells = [
                " / ".join(f"{passed(SOURCES[kind], shape, sets // 10, rng, shift, size)[0]:.0%}" for size in SIZES)
                for shape in SHAPES
            ]
            print(f"{f'{kind}, {name}':44}" + "".join(f"{cell:>20}" for cell in cells), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)

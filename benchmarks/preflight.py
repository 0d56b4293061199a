"""How often the pre-flight passes pure noise, beside the eigengap rule, how often it finds a planted rank,
and its time beside one SVD.

Usage: python benchmarks/preflight.py [DATA_SETS]
"""

import sys
import time

import numpy as np

from matchproof import preflight

SHAPES = ((101, 2), (30, 8), (300, 20), (20, 100))
# Each draws an (N, d) array. The last two lie outside the null, since their signs are not fair coins.
NOISES = {
    "Gaussian": lambda rng, size: rng.standard_normal(size),
    "column scales from 1 to 100": lambda rng, size: rng.standard_normal(size) * np.geomspace(1, 100, size[1]),
    "Student's t, 3 degrees": lambda rng, size: rng.standard_t(3, size),
    "Cauchy, unequal columns": lambda rng, size: rng.standard_cauchy(size) * np.geomspace(1, 10, size[1]),
    "unequal rows": lambda rng, size: rng.standard_normal(size) * rng.lognormal(size=(size[0], 1)),
    "sparse, ±1": lambda rng, size: rng.choice([-1, 0, 1], size, p=[0.05, 0.9, 0.05]),
    "skewed: exponential − 1": lambda rng, size: rng.exponential(size=size) - 1,
    "skewed: log-normal less its mean": lambda rng, size: rng.lognormal(size=size) - np.exp(0.5),
}


def planted(rng: np.random.Generator, count: int, d: int, strengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """White noise, plus this much variance along each of some random directions, which are returned too."""
    basis = np.linalg.qr(rng.standard_normal((d, len(strengths))))[0]
    shift = rng.standard_normal((count, len(strengths))) * np.sqrt(strengths) @ basis.T
    return shift + rng.standard_normal((count, d)), basis


def seconds(function, *arguments, **options) -> float:
    """The least processor time of three calls."""
    times = []
    for _ in range(3):
        start = time.process_time()
        function(*arguments, **options)
        times.append(time.process_time() - start)
    return min(times)


def speed(rng: np.random.Generator, count: int = 300, d: int = 2048) -> None:
    """A spectrum that falls slowly, as that of a network's features does, takes the most rounds."""
    latent, weights = rng.standard_normal((2, count, 200)) / np.arange(1, 201) ** 0.5, rng.standard_normal((200, d))
    before, after = (np.maximum(z @ weights, 0) for z in (latent[0], latent[0] + latent[1] / 2))
    cases = {
        "noise": rng.standard_normal((count, d)),
        "six directions": planted(rng, count, d, np.full(6, 100))[0],
        "a power law": planted(rng, count, d, 1e4 / np.arange(1, d + 1) ** 1.2)[0],
        "ReLU features": after - before,
    }
    print(f"Time on {count}×{d:,} deltas. The target is at most 10 times one SVD, or 2 s")
    for name, deltas in cases.items():
        ours, svd = seconds(preflight, deltas), seconds(np.linalg.svd, deltas, full_matrices=False)
        print(f"{name:16}rank {preflight(deltas).rank:3}  {ours:.2f} CPU s, {ours / svd:.1f}× one SVD", flush=True)


def main(sets: int) -> None:
    speed(np.random.default_rng(0))
    rng = np.random.default_rng(0)
    print(f"\nNoise that passes, of {sets} data sets: calibrated test / eigengap rule at rank 1")
    print(f"{'':34}" + "".join(f"{f'N={n}, d={d}':>18}" for n, d in SHAPES))
    for name, draw in NOISES.items():
        cells = []
        for size in SHAPES:
            found = [preflight(draw(rng, size), rank=1, seed=seed) for seed in range(sets)]
            cells.append(
                f"{np.mean([f.passed for f in found]):.1%} / {np.mean([f.eigengap == 'pass' for f in found]):.0%}"
            )
        print(f"{name:34}" + "".join(f"{cell:>18}" for cell in cells), flush=True)
    print(f"\nPlanted in white noise, N=300, d=40, {sets // 10} data sets")
    for strengths in ([1.0], [3, 3, 3], [1000, 30, 2], [5] * 12):
        samples = [planted(rng, 300, 40, np.array(strengths))[0] for _ in range(sets // 10)]
        found = [preflight(deltas) for deltas in samples]
        rescaled = [preflight(deltas * 10 ** rng.uniform(-4, 4, 40)) for deltas in samples]
        same = np.mean([a.rank == b.rank for a, b in zip(found, rescaled, strict=True)])
        right = np.mean([f.rank == len(strengths) for f in found])
        needed = int(np.median([f.samples_needed for f in found if f.passed]))
        shares = []
        for _ in range(sets // 10):
            deltas, basis = planted(rng, needed, 40, np.array(strengths))
            shares.append(np.square(np.linalg.svd(deltas, full_matrices=False)[2][len(strengths) - 1] @ basis).sum())
        print(
            f"variances {strengths}: rank right {right:.0%}, the same in other units {same:.0%}; "
            f"asks for N={needed}, which recovers {np.mean(shares):.2f}"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)

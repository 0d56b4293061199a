"""Lemma 4.12: how much one random frame differs from the isotropic penalty that frames average to."""

import numpy as np

from matchproof.numerics.arrays import Floats
from matchproof.numerics.studies import Study
from matchproof.papers.matching.studies.builder import StudyBuilder
from matchproof.papers.matching.studies.linear_model import Sample

D, RANK, TRAINING, DRAWS = 8, 2, 10_000, (32, 128, 512)
WEIGHTS = tuple(4.0**k for k in range(-2, 4))
_V, _ISOTROPIC = np.ones(D) / np.sqrt(D), np.eye(D) * np.sqrt(RANK / D)


def _frames(count: int, rank: int, rng: np.random.Generator) -> Floats:
    """Orthonormal frames U whose span is uniform. Only the span matters to UUᵀ."""
    return np.linalg.qr(rng.standard_normal((count, D, rank)))[0]


def _variance(m: Floats, rank: float) -> float:
    """Var tr(MUUᵀ), for M = diag(m)."""
    return float(2 * rank * (D - rank) * (m @ m - m.sum() ** 2 / D) / (D * (D - 1) * (D + 2)))


def _fixed_drift(lam: float) -> float:
    """The mean drift under one fixed frame. The share r/d of a unit v lies in it, and only that share shrinks."""
    return 1 - RANK / D + RANK / D / (1 + 2 * lam) ** 2


def _isotropic_drift(lam: float) -> float:
    return 1 / (1 + 2 * lam * RANK / D) ** 2


def _drifts(rng: np.random.Generator) -> Floats:
    """The drift under one frame, and under the isotropic penalty: ‖w‖², as the product of two independent fits."""
    samples = [Sample.draw(_V, TRAINING, rng) for _ in range(2)]
    arms = (_frames(1, RANK, rng)[0], _ISOTROPIC)
    return np.array([[samples[0].fit(a, lam) @ samples[1].fit(a, lam) for lam in WEIGHTS] for a in arms])


def _from_isotropic(rng: np.random.Generator) -> list[float]:
    """How far the fit under redrawn frames, which charge the mean of their penalties, is from the isotropic one."""
    sample = Sample.draw(_V, TRAINING, rng)
    fits = (sample.fit(np.hstack(list(_frames(count, RANK, rng))) / np.sqrt(count), 1) for count in DRAWS)
    return [float(np.linalg.norm(w - sample.fit(_ISOTROPIC, 1))) for w in fits]


def study(seed: int, alarm: float, full: bool) -> Study:
    out, rng, replicates = StudyBuilder(alarm / 4), np.random.default_rng(seed), 400 if full else 60
    m, ranks = np.arange(D, dtype=float), range(1, D)
    energies = [np.square(_frames(replicates * 100, rank, rng)).sum(2) @ m for rank in ranks]
    variances = np.column_stack([energy.reshape(replicates, -1).var(1, ddof=1) for energy in energies])
    fixed, isotropic = np.stack([_drifts(rng) for _ in range(replicates)], 1)
    distances = np.array([_from_isotropic(rng) for _ in range(replicates)])

    text = "The variance of tr(MUUᵀ) over frames"
    out.all_equal(text, out.means(variances), [_variance(m, rank) for rank in ranks], "c-variance")
    text = "The mean drift under one fixed frame"
    out.all_equal(text, out.means(fixed), map(_fixed_drift, WEIGHTS), "wrong-w-fixed", "wrong-w-floor")
    text = f"At λ = {WEIGHTS[-1]:g} a fixed frame leaves more drift than the isotropic penalty. The difference"
    out.within(text, out.mean(fixed[:, -1] - isotropic[:, -1]), "wrong-w-fixed", above=0)
    text = "Redrawn frames do tend to the isotropic fit. Slope of the distance against their number; theory gives −½"
    out.equal(text, out.slope(DRAWS, distances), -0.5, "wrong-w-redrawn")

    plot = out.plot("A fixed frame is not isotropic.", "penalty weight λ", "drift")
    plot.curve("one fixed frame", WEIGHTS, fixed, _fixed_drift)
    plot.curve("isotropic", WEIGHTS, isotropic, _isotropic_drift)
    plot = out.plot("One frame's charge varies.", "rank r", "variance of tr(MUUᵀ)", "")
    plot.curve("sampled frames", ranks, variances, lambda rank: _variance(m, rank))
    method = (
        f"d = {D} and {replicates} replicates. Drifts take r = {RANK}, Σ_task = I, a unit regressor and {TRAINING:,} "
        f"training samples. Redrawing averages the penalty over {DRAWS[0]} to {DRAWS[-1]:,} frames, at λ = 1. "
        f"Variances take 100 frames each, with M = diag(0, …, {D - 1}). Lines are closed forms."
    )
    return out.study("frames", "Random directions", method)

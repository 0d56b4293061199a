"""Theorems 3.1 and 4.9 on trained networks. Training only approaches a global minimum, so the tests are one-sided."""

from functools import partial

import numpy as np

from matchproof.numerics import statistics
from matchproof.numerics.arrays import Floats
from matchproof.numerics.studies import Study
from matchproof.papers.matching.studies.builder import StudyBuilder, shown
from matchproof.papers.matching.studies.linear_model import NOISE_VARIANCE
from matchproof.papers.matching.studies.networks import ensemble

# Seeds and steps, in a plain run and in a full one.
EFFORT = {False: (12, 1000), True: (16, 4000)}
CORRELATIONS = (0.25, 0.5, 1.0, 2.0)
# Two signal coordinates, then two of nuisance.
TASK = np.diag([0.0, 0, 1, 1])
COVERS = np.array([[0.0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 1.25, 0.25], [0, 0, 0.25, 0.75]])
MISSES = np.diag([0.0, 0, 2, 0])


def _regressor(rho: float, along: tuple[float, float] = (0.6, 0.8)) -> Floats:
    return np.array([0.6, 0.8, rho * along[0], rho * along[1]])


def _energy(gram: Floats, sigma: Floats) -> Floats:
    return np.einsum("...ij,ij->...", gram, sigma)


def _trained_how(seeds: int, steps: int) -> str:
    return (
        f"Networks with two tanh layers of width {ensemble.WIDTH} and the identity as decoder, so L = 1. The model is "
        f"Remark A.1's, with two signal and two nuisance coordinates. {seeds} seeds a point, each trained by Adam for "
        f"{steps:,} steps on fresh batches of {ensemble.BATCH}."
    )


def blind_spot(seed: int, alarm: float, full: bool) -> Study:
    """The study of ERM across ρ, and of an isotropic penalty, which leaves the floor only by leaving the minimum."""
    out, (seeds, steps), rho = StudyBuilder(alarm / 4), EFFORT[full], np.array(CORRELATIONS)
    weights = [4.0**k for k in range(-2, 4 if full else 3)]
    regressors = np.array([*map(_regressor, CORRELATIONS), *[_regressor(1)] * len(weights)])
    penalties = np.array([lam * np.eye(4) for lam in [0.0] * len(rho) + weights])
    trained = ensemble.train(regressors, penalties, seeds=seeds, steps=steps, seed=seed)
    whole, excess = _energy(trained.gram, np.eye(4)), trained.excess
    plain, penalised, nuisance = whole[:, : len(rho)], whole[:, len(rho) :], _energy(trained.gram, TASK)[:, : len(rho)]

    text = "ERM's E‖J‖² is above the printed floor ρ²/L² at every ρ. The least ratio"
    out.within(text, out.least(plain / rho**2), "blind-spot", above=1)
    text = "Sensitivity to the nuisance grows faster than ρ. Its slope against ρ, where an exact minimiser has 2"
    out.within(text, out.slope(CORRELATIONS, nuisance), "blind-spot", above=1)
    # By Stein's lemma ‖E∇φ − v‖² ≤ the excess risk, so √E‖J‖² + √excess ≥ ‖v‖ = √(1 + ρ²) for any φ.
    slack = out.least(np.sqrt(plain) + np.sqrt(excess[:, : len(rho)]) - np.sqrt(1 + rho**2))
    # The floor is attained, so better training shrinks this margin to 0. Only a negative one can count against it.
    text = "The sharp floor √(1 + ρ²) is not above √E‖J‖² + √(excess risk) at any ρ. The least margin"
    out.check(text, slack.high >= 0, "blind-spot-sharp", measured=slack)
    text = (
        "The floor binds only at the minimum: under an isotropic penalty E‖J‖² falls faster than 1/λ. Its slope "
        f"from λ = {weights[2]:g} up"
    )
    out.within(text, out.slope(weights[2:], penalised[:, 2:]), "blind-spot", below=-1)

    plot = out.plot("ERM sits on the sharp floor.", "correlation ρ", "Jacobian energy")
    plot.curve("E‖J‖²; the line is 1 + ρ²", CORRELATIONS, plain, lambda r: 1 + r**2)
    plot.curve("its nuisance part; the line is ρ²", CORRELATIONS, nuisance, lambda r: r**2)
    plot = out.plot("A penalty goes below it, at a cost in risk.", "isotropic weight λ, at ρ = 1", "mean square")
    plot.curve("E‖J‖²", weights, penalised, lambda lam: 2 / (1 + 2 * lam) ** 2)
    plot.curve("excess risk", weights, excess[:, len(rho) :], lambda lam: 2 * (lam / (0.5 + lam)) ** 2)
    plot.guide("ERM's floor, ρ²", weights, lambda _: 1)

    out.row("ρ", *(f"{r:g}" for r in rho))
    out.row("ERM's E‖J‖²", *(f"{energy:.3f}" for energy in plain.mean(0)))
    out.row("Sharp floor, 1 + ρ²", *(f"{1 + r**2:.3f}" for r in rho))
    out.row("Printed floor, ρ²", *(f"{r**2:.3f}" for r in rho))
    method = f"{_trained_how(seeds, steps)} Solid lines are the exact minimiser's values."
    return out.study("blind-spot", "The blind spot, in trained networks", method)


def _linear_drift(v: Floats, penalty: Floats, lam: float) -> float:
    w = np.linalg.solve(np.eye(4) + 2 * lam * penalty, v)
    return float(w @ TASK @ w)


def coverage(seed: int, alarm: float, full: bool) -> Study:
    out, (seeds, steps) = StudyBuilder(alarm / 4), EFFORT[full]
    weights = [2.0**k for k in range(7 if full else 5)]
    arms = {
        "covers": (_regressor(1), COVERS),
        "misses a direction that the label uses": (_regressor(1), MISSES),
        "misses one that the label ignores": (_regressor(1, (1, 0)), MISSES),
    }
    regressors = np.array([v for v, _ in arms.values() for _ in weights])
    penalties = np.array([lam * penalty for _, penalty in arms.values() for lam in weights])
    trained = ensemble.train(regressors, penalties, seeds=seeds, steps=steps, seed=seed)
    drifts = _energy(trained.gram, TASK).reshape(seeds, len(arms), -1).swapaxes(0, 1)
    slopes = [out.slope(weights, drift) for drift in drifts]
    # The proof's bound is ‖Σ_task‖C₀/(σ_min λ). C₀ is the loss of the best predictor that ignores the nuisance.
    constant = (1 + NOISE_VARIANCE) / 2 / np.linalg.eigvalsh(COVERS[2:, 2:])[0]
    floor = _regressor(1)[-1] ** 2 / 2

    text = "Under a covering penalty the drift falls faster than 1/λ. Its slope"
    out.within(text, slopes[0], "astar-rate", "rate-deep-limit", below=-1)
    text = "The drift stays under the proof's bound at every λ. The least share of the bound left unused"
    out.within(text, out.least(1 - drifts[0] * weights / constant), "astar-rate", above=0)
    text = (
        f"Missing a direction that the label uses leaves a floor above the paper's ρ_q²/2L² = {floor:.2f}. The "
        f"exact minimiser's is vᵀKSKv = {2 * floor:.2f}. The least drift"
    )
    out.within(text, out.least(drifts[1]), "astar-floor", "astar-floor-corrected", above=floor)
    text = (
        "Missing a direction that the label ignores keeps the drift under that same 1/λ bound. The least share "
        "left unused"
    )
    out.within(text, out.least(1 - drifts[2] * weights / constant), "astar-floor-uncorrelated", above=0)

    plot = out.plot("The floor needs a direction that the label uses.", "penalty weight λ", "drift")
    out.row("Penalty", "Slope against λ", "The exact minimiser's", "The paper's")
    papers = ("−1 or less", "0", "it gives none")
    for (name, arm), drift, found, printed in zip(arms.items(), drifts, slopes, papers, strict=True):
        exact = partial(_linear_drift, *arm)
        plot.curve(name, weights, drift, exact)
        expected = statistics.log_log_slope(weights, list(map(exact, weights)))
        out.row(name, shown(found), f"{expected:.2f}".replace("-", "−"), printed)
    plot.guide("the proof's bound", weights, lambda lam: constant / lam)
    method = (
        f"{_trained_how(seeds, steps)} Solid lines are the exact minimiser's drift, which tends to the slope −2. "
        "Finite training leaves a little noise along any direction that the penalty misses."
    )
    return out.study("deep-coverage", "Covering, in trained networks", method)

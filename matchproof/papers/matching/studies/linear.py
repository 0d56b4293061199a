"""Simulations of the paper's linear model, set against what the claims say.

Theory comes in as a function, evaluated from a claim's own tree. The simulation never sees it.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from matchproof.numerics import statistics
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.water_filling import water_fill
from matchproof.numerics.exact.draws import exact
from matchproof.numerics.exact.field import Matrix
from matchproof.numerics.exact.point import Point, exactly
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.studies import Panel, Study
from matchproof.papers.matching.studies.builder import Plot, Prediction, StudyBuilder, line
from matchproof.papers.matching.studies.linear_model import NOISE_VARIANCE, Deployment, Sample
from matchproof.theory.tree import Expr

REPLICATES, TRAINING, TESTING = 30, 100_000, 10_000
WEIGHTS = tuple(float(lam) for lam in 10 ** np.arange(-1.5, 3.1, 0.5))
# Rates are fitted over the largest weights.
TAIL = 3
_AXES = ("Lines: closed form. Points: Monte Carlo.", "penalty weight λ", "drift")

# The drift, given the factors of S and A, v, and λ.
Theory = Callable[[Floats, Floats, Floats, float], float]


def theory_of(drift: Expr) -> Theory:
    """A function that evaluates this closed form in S, A, v and lam exactly."""

    def squared(factor: Floats) -> Matrix:
        return exact(factor.tolist()) @ exact(factor.tolist()).T

    def theory(nuisance: Floats, penalty: Floats, v: Floats, lam: float) -> float:
        values = {"S": squared(nuisance), "A": squared(penalty), "v": exact(v[:, None].tolist())}
        point = Point({"d": len(v)}, values | {"lam": exact([[Fraction(lam)]])})
        return float(exactly(point, Meter(), lambda at: at.value(drift)[0, 0]))

    return theory


def _simulate(
    v: Floats, nuisance: Floats, arms: Mapping[str, Callable[[float], Floats]], seed: int
) -> dict[str, Floats]:
    """Drift by arm, replicate and weight. Arms share their data, so their differences are paired."""
    drifts = {name: np.empty((REPLICATES, len(WEIGHTS))) for name in arms}
    for k, rng in enumerate(np.random.default_rng(seed).spawn(REPLICATES)):
        samples = [Sample.draw(v, TRAINING, rng) for _ in range(2)]
        deployment = Deployment.draw(v, nuisance, TESTING, rng)
        for name, penalty in arms.items():
            drifts[name][k] = [deployment.drift(*(s.fit(penalty(lam), lam) for s in samples)) for lam in WEIGHTS]
    return drifts


def _curve(
    out: StudyBuilder, plot: Plot, name: str, drifts: Floats, predict: Prediction, *claims: str
) -> list[statistics.Interval]:
    """The drift's interval at each weight. It draws them, and adds the finding that each holds the closed form."""
    measured = [out.mean(column) for column in drifts.T]
    plot.add(name, WEIGHTS, measured, line(WEIGHTS, predict, 46))
    inside = sum(predict(lam) in found for lam, found in zip(WEIGHTS, measured, strict=True))
    text = f"Penalty “{name}”: the closed form lies in the interval at {inside} of {len(WEIGHTS)} values of λ"
    out.check(text, inside == len(WEIGHTS), *claims)
    return measured


def _check_slope(out: StudyBuilder, what: str, values: Floats, predict: Prediction, *claims: str) -> None:
    window = WEIGHTS[-TAIL:]
    slope = out.mean([statistics.log_log_slope(window, row[-TAIL:]) for row in values])
    expected = statistics.log_log_slope(window, [predict(lam) for lam in window])
    text = f"Log-log slope of {what}, λ from {window[0]:g} to {window[-1]:g}; the closed form gives {expected:.5f}"
    out.check(text, expected in slope, *claims, measured=slope)


_SAMPLES = (
    f"Each of {REPLICATES} replicates fits the penalised loss twice, on {TRAINING:,} fresh samples each time, and "
    f"multiplies how far the two fits move on {TESTING:,} perturbed inputs. A single fit would show a further drift "
    "of order 1/N along any direction that the penalty misses."
)


def coverage(theory: Theory, seed: int, alarm: float) -> Study:
    """Drift against λ for penalties that do and do not cover. None commutes with S."""
    v = np.array([1.0, -1, 2, 1])
    nuisance = np.array([[1.0, 0], [1, 1], [0, 1], [0, 0]])
    penalties = {
        "covers": np.array([[2.0, 1, 0], [3, 2, 1], [1, 1, 0], [0, 0, 1]]),
        "misses a direction": np.array([[1.0, 0], [0, 1], [0, 0], [1, 1]]),
        "misses a direction, but holds v": v[:, None] / 2,
    }
    claims = (
        ("model-minimiser", "model-minimiser-compared", "model-drift", "a1-sufficiency", "a1-rate"),
        ("model-minimiser-limit", "model-limit", "a1-every-regressor", "g-necessity", "g-repaired-step", "b1-floor"),
        ("a1-necessity", "a1-corrected", "b1-floor-positive"),
    )
    drifts = _simulate(v, nuisance, {name: lambda _, a=a: a for name, a in penalties.items()}, seed)
    out = StudyBuilder(alarm / (len(penalties) * (len(WEIGHTS) + 1)))
    plot = out.plot(*_AXES)
    for (name, penalty), ids in zip(penalties.items(), claims, strict=True):
        predict = partial(theory, nuisance, penalty, v)
        measured = _curve(out, plot, name, drifts[name], predict, *ids)
        # A slope needs logarithms, so only a drift that stands clear of the sampling noise has one.
        if all(found.low > 0 for found in measured[-TAIL:]) and (drifts[name][:, -TAIL:] > 0).all():
            _check_slope(out, f"the drift under “{name}”", drifts[name], predict, *ids)
    method = f"d = 4, a nuisance of rank 2, and penalties that do not commute with it. {_SAMPLES}"
    return out.study("coverage", "Drift against λ", method)


def _spent(level: Fraction, roots: list[Fraction], t: Fraction) -> Fraction:
    return sum((max(Fraction(0), (level * a - 1) / t) for a in roots), Fraction(0))


def _check_levels(out: StudyBuilder, rng: np.random.Generator, count: int = 200) -> None:
    found = 0
    for _ in range(count):
        roots = sorted(map(Fraction, [1, *rng.integers(0, 9, rng.integers(8)).tolist()]), reverse=True)
        budget, t = (Fraction(*rng.integers(1, 100, 2).tolist()) for _ in range(2))
        # The budget spent is piecewise linear in the level, so each count of active directions gives one candidate.
        levels = ((k + t * budget) / sum(roots[:k]) for k in range(1, len(roots) + 1))
        found += any(_spent(level, roots, t) == budget for level in levels)
    text = f"Some water level spends the budget exactly in {found} of {count} random problems"
    out.check(text, found == count, "a2-level-exists")


def allocation(theory: Theory, seed: int, alarm: float) -> Study:
    """Three ways to share one budget among the directions of a diagonal nuisance."""
    s, v, budget = np.array([4, 2, 1, 0.5, 0.25]), np.array([0.5, 2, 1, 1, 0.5]), 1.0
    rules: dict[str, Callable[[float], Floats]] = {
        "water-filling": lambda lam: water_fill(s * v**2, budget=budget, lam=lam),
        "cube-root rule": lambda lam: water_fill(s * v**2, budget=budget, lam=np.inf),
        "proportional rule": lambda lam: budget * s / s.sum(),
    }
    arms = {name: lambda lam, rule=rule: np.diag(np.sqrt(rule(lam))) for name, rule in rules.items()}
    nuisance = np.diag(np.sqrt(s))
    drifts = _simulate(v, nuisance, arms, seed)
    out = StudyBuilder(alarm / (len(rules) * len(WEIGHTS) + 4))
    plot = out.plot(*_AXES)

    def predict(name: str, lam: float) -> float:
        return theory(nuisance, arms[name](lam), v, lam)

    def excess(lam: float) -> float:
        return predict("proportional rule", lam) - predict("water-filling", lam)

    def check_ratio(name: str, k: int, *claims: str) -> None:
        found = out.mean(drifts[name][:, k] / drifts["water-filling"][:, k] - 1)
        expected = predict(name, WEIGHTS[k]) / predict("water-filling", WEIGHTS[k]) - 1
        text = f"Relative excess of the {name} over water-filling at λ = {WEIGHTS[k]:.4g}"
        out.check(f"{text}; the closed form gives {expected:.3g}", expected in found, *claims, measured=found)

    for name in rules:
        _curve(out, plot, name, drifts[name], partial(predict, name), "a2-water-filling", "a2-diagonal-drift")
    check_ratio("cube-root rule", 2, "a2-cube-root", "a2-water-filling")
    check_ratio("cube-root rule", -3, "a2-cube-root-limit", "a2-kkt-limit")
    check_ratio("proportional rule", -1, "b2-vanishes", "proportional-corrected")
    gap = drifts["proportional rule"] - drifts["water-filling"]
    _check_slope(out, "the proportional rule's excess drift", gap, excess, "b2-vanishes", "b2-quadratic-cost")
    _check_levels(out, np.random.default_rng(seed))
    bars = {f"water-filling, λ = {lam:g}": tuple(rules["water-filling"](lam).tolist()) for lam in (0.3, 1, 10)}
    bars |= {name: tuple(rules[name](1).tolist()) for name in list(rules)[1:]}
    method = f"s = {s.tolist()}, v = {v.tolist()}, and a trace budget of {budget:g}. {_SAMPLES}"
    panel = Panel("Weak directions get nothing until λ is large.", "direction i", "penalty μᵢ", log="")
    return replace(out.study("allocation", "Water-filling", method), bars=bars, bar_panel=panel)


def ridge(seed: int, alarm: float) -> Study:
    """The paper's ridge result (Appendix B.1): test error against the strength of a rank-5 nuisance."""
    d, r, seeds, count, tuned_at, margin = 50, 5, 20, 500, 3.0, 0.05
    strengths, grid = tuple(map(float, range(0, 13, 2))), (10 ** np.arange(-3, 3.1, 0.5)).tolist()
    errors: dict[str, list[list[float]]] = {}
    for rng in np.random.default_rng(seed).spawn(seeds):
        frame, other = (np.linalg.qr(rng.standard_normal((d, d)))[0] for _ in range(2))
        w, v = frame[:, :r], frame[:, r]
        sample = Sample.draw(v, count, rng)
        validation, test = (Deployment.draw(v, w, size, rng) for size in (2_000, TESTING))
        arms = {"plain": w[:, :0], "matched": w, "isotropic": np.eye(d) * np.sqrt(r / d), "wrong-W": other[:, :r]}
        for name, penalty in arms.items():
            best = min((sample.fit(penalty, lam) for lam in grid), key=lambda fit: validation.error(fit, tuned_at))
            errors.setdefault(name, []).append([test.error(best, strength) for strength in strengths])
    out = StudyBuilder(alarm / len(errors))
    plot = out.plot("", "nuisance strength σ at test time", "test mean squared error", log="")
    for name, rows in errors.items():
        table, what = np.array(rows), "relative change in error from σ = 0 to 12"
        plot.curve(name, strengths, table)
        rise = out.mean(table[:, -1] / table[:, 0] - 1)
        if name == "matched":
            text = f"The matched arm is flat, within {margin:.0%}: {what}"
            out.within(text, rise, "a1-sufficiency", above=-margin, below=margin)
        else:
            out.within(f"The {name} arm rises: {what}", rise, "a1-sufficiency", above=0)
    method = (
        f"d = {d}, r = {r} and {seeds} seeds, as in the paper. It gives no more, so the rest is ours: penalties "
        f"of equal trace, {count} training samples, label noise of variance {NOISE_VARIANCE}, a unit regressor "
        f"orthogonal to the nuisance, and each arm's λ chosen from {len(grid)} values on validation data at "
        f"σ = {tuned_at:g}. The shape is comparable with the paper's; the levels are not. Bars are 95% intervals."
    )
    return out.study("ridge", "The paper's ridge result", method)

"""Deployment risk against λ, on sampled data: is 2λΣ′ = Σ_task the best that any penalty can do?"""

from functools import partial

import numpy as np

from matchproof.numerics.arrays import Floats
from matchproof.numerics.studies import Study
from matchproof.papers.matching.studies.builder import StudyBuilder
from matchproof.papers.matching.studies.linear_model import NOISE_VARIANCE, Deployment, Sample

BEST = 0.5
WEIGHTS = tuple(0.5 * 2.0**k for k in range(-6, 9))
TRAINING, TESTING = 50_000, 20_000
V = np.array([1.0, 3, 1, 1]) / np.sqrt(12)
NUISANCE = np.array([[1.5, 0], [0, 0.5], [1, 0], [0, 0.2]])
_SHAPES = {"matched, Σ′ = Σ_task": NUISANCE, "same range, flat": np.linalg.qr(NUISANCE)[0], "isotropic": np.eye(4)}
# Factors of Σ′, all of one trace.
PENALTIES = {name: a * np.linalg.norm(NUISANCE) / np.linalg.norm(a) for name, a in _SHAPES.items()}


def _closed_form(penalty: Floats, lam: float) -> tuple[float, float]:
    """The error on clean inputs above the label noise, and the drift."""
    w = np.linalg.solve(np.eye(len(V)) + 2 * lam * penalty @ penalty.T, V)
    return float(np.square(w - V).sum()), float(np.square(w @ NUISANCE).sum())


def _risk(penalty: Floats, lam: float) -> float:
    return sum(_closed_form(penalty, lam))


def _best_weight(rng: np.random.Generator) -> float:
    """The λ of least measured risk under the matched penalty, for a random regressor and a random nuisance."""
    from scipy.optimize import minimize_scalar

    v, nuisance = rng.standard_normal(4), rng.standard_normal((4, 3))
    sample, deployment = Sample.draw(v, TRAINING, rng), Deployment.draw(v, nuisance, TESTING, rng)
    found = minimize_scalar(
        lambda power: deployment.error(sample.fit(nuisance, 2**power), 1), bounds=(-7, 7), method="bounded"
    )
    return float(2**found.x)


def study(seed: int, alarm: float, full: bool) -> Study:
    out, replicates = StudyBuilder(alarm / 4), 120 if full else 30
    risks, parts = np.empty((replicates, len(PENALTIES), len(WEIGHTS))), np.empty((replicates, 2, len(WEIGHTS)))
    plain, best = np.empty(replicates), []
    for k, rng in enumerate(np.random.default_rng(seed).spawn(replicates)):
        sample, deployment = Sample.draw(V, TRAINING, rng), Deployment.draw(V, NUISANCE, TESTING, rng)
        fits = [[sample.fit(penalty, lam) for lam in WEIGHTS] for penalty in PENALTIES.values()]
        risks[k] = [[deployment.error(w, 1) - NOISE_VARIANCE for w in row] for row in fits]
        parts[k] = np.transpose([(deployment.error(w, 0) - NOISE_VARIANCE, deployment.drift(w, w)) for w in fits[0]])
        plain[k] = deployment.error(sample.fit(NUISANCE, 0), 1) - NOISE_VARIANCE
        best.append(_best_weight(rng))

    at, flat = WEIGHTS.index(BEST), risks.reshape(replicates, -1)
    rivals = np.column_stack([np.delete(flat, at, axis=1), plain]) - flat[:, [at]]
    text = f"2λΣ′ = Σ_task has less risk than each of the other {rivals.shape[1]} fits. Its lead over the closest"
    out.within(text, out.least(rivals), "weight-optimal", above=0)
    text = f"The best λ for Σ′ = Σ_task, over {replicates} random regressors and nuisances; the claim gives {BEST}"
    out.equal(text, out.mean(best), BEST, "weight-optimal")
    text = f"Raising λ from {BEST} to {WEIGHTS[-1]:g} raises the risk. The ratio of the two risks"
    out.within(text, out.mean(risks[:, 0, -1] / risks[:, 0, at]), "weight-optimal", "weight-overshoot", above=1)
    predicted = [_risk(penalty, lam) for penalty in PENALTIES.values() for lam in WEIGHTS]
    out.all_equal("The risk against its closed form", out.means(flat), predicted, "weight-optimal")

    plot = out.plot("The risk is least at 2λΣ′ = Σ_task.", "penalty weight λ", "deployment risk", "x")
    for k, (name, penalty) in enumerate(PENALTIES.items()):
        plot.curve(name, WEIGHTS, risks[:, k], partial(_risk, penalty))
    plot.add("2λ = 1", (), (), [(BEST, 0.0), (BEST, float(risks.mean(0).max()))])
    plot = out.plot("Matched: past that point, less drift is a bad trade.", "penalty weight λ", "squared error", "x")
    plot.curve("risk", WEIGHTS, risks[:, 0], partial(_risk, NUISANCE))
    plot.curve("error on clean inputs", WEIGHTS, parts[:, 0], lambda lam: _closed_form(NUISANCE, lam)[0])
    plot.curve("drift", WEIGHTS, parts[:, 1], lambda lam: _closed_form(NUISANCE, lam)[1])

    out.row("Penalty", "Best λ tried", "Risk there", f"Risk at λ = {WEIGHTS[-1]:g}")
    out.row("none", "0", f"{plain.mean():.3f}", f"{plain.mean():.3f}")
    for name, row in zip(PENALTIES, risks.mean(0), strict=True):
        out.row(name, f"{WEIGHTS[row.argmin()]:g}", f"{row.min():.3f}", f"{row[-1]:.3f}")
    method = (
        f"d = 4, a nuisance of rank 2, and three penalties of equal trace. Each of {replicates} replicates fits the "
        f"penalised loss on {TRAINING:,} clean samples, and takes the squared error on {TESTING:,} perturbed ones, "
        "less the label noise. Lines are closed forms."
    )
    return out.study("weight", "Which λ to take", method)

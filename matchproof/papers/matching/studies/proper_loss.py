"""Corollary 3.2: the best forecast's sensitivity to the nuisance, against the cost Δ of ignoring the nuisance."""

import numpy as np

from matchproof.numerics.arrays import Floats
from matchproof.numerics.studies import Study
from matchproof.papers.matching.studies.builder import StudyBuilder

STEEPNESS, DRAWS = (1.0, 2.0, 4.0, 8.0), 10_000


def _ratios(nuisance: Floats, rng: np.random.Generator) -> list[float]:
    """Sensitivity over Δ at each steepness. Δ is half the mean squared gap between two forecasts at one signal."""
    signal, found = rng.standard_normal(DRAWS), []
    for k in STEEPNESS:
        chance = 1 / (1 + np.exp(-signal - k * nuisance))
        sensitivity = np.mean((k * chance * (1 - chance)) ** 2)
        found.append(float(sensitivity / (np.mean((chance[0] - chance[1]) ** 2) / 2)))
    return found


def study(seed: int, alarm: float, full: bool) -> Study:
    out, rng, replicates = StudyBuilder(alarm / 2), np.random.default_rng(seed), 200 if full else 30
    gaussian = np.array([_ratios(rng.standard_normal((2, DRAWS)), rng) for _ in range(replicates)])
    gapped = np.array([_ratios(rng.choice([-1.0, 1.0], (2, DRAWS)), rng) for _ in range(replicates)])

    text = "With a standard Gaussian nuisance the sensitivity is above Δ at every steepness. The least ratio"
    out.within(text, out.least(gaussian), "proper-floor-poincare", above=1)
    text = f"With a nuisance of ±1 it is below a tenth of Δ at k = {STEEPNESS[-1]:g}. The ratio"
    out.within(text, out.mean(gapped[:, -1]), "proper-floor-positive", below=0.1)

    plot = out.plot("The floor needs a nuisance with no gap.", "steepness k", "sensitivity ÷ Δ")
    plot.curve("Gaussian nuisance", STEEPNESS, gaussian)
    plot.curve("nuisance of ±1", STEEPNESS, gapped)
    plot.guide("the floor", STEEPNESS, lambda _: 1)
    method = (
        "The label is 1 with the chance p = 1/(1 + exp(−s − kn)), where the signal s is standard Gaussian. The encoder "
        "is p, so L = 1, and the loss is the Brier score. Sensitivity is the mean of (∂p/∂n)². "
        f"{replicates} replicates of {DRAWS:,} draws a point."
    )
    return out.study("proper-loss", "The floor under a proper loss", method)

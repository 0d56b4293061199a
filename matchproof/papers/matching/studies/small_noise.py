"""Lemma A.3 and Eq. 6: how the drift and the TDI behave as the noise σ shrinks."""

import numpy as np

from matchproof.numerics.arrays import Floats
from matchproof.numerics.studies import Study
from matchproof.papers.matching.studies.builder import StudyBuilder

SIGMAS = (0.0001, 0.0002, 0.0004, 0.0008, 0.0016)
D, WIDTH, DEPTH, INPUTS, PROBES = 4, 6, 3, 50, 20


def _layers(weights: list[Floats], x: Floats) -> Floats:
    """The representation after each layer of a tanh network."""
    found = [x]
    for weight in weights:
        found.append(np.tanh(found[-1] @ weight))
    return np.stack(found[1:])


def _jacobians(weights: list[Floats], x: Floats) -> Floats:
    """The Jacobian of each layer, as (layer, input, coordinate, feature)."""
    found = [np.eye(D)]
    for weight, z in zip(weights, _layers(weights, x), strict=True):
        found.append(found[-1] @ weight * (1 - z**2)[:, None, :])
    return np.stack(found[1:])


def _kinked(x: Floats) -> Floats:
    """A function whose derivative, 1 − min(|x|, 1), is bounded and 1-Lipschitz, as Lemma A.3 asks."""
    inside = np.clip(x, -1, 1)
    return inside - inside * np.abs(inside) / 2


def _measure(weights: list[Floats], x: Floats, sigma: float, rng: np.random.Generator) -> tuple[float, float, float]:
    """The TDI, and linearised less exact drift for the network and for the kink.

    Both drifts take the same δ, and −δ beside it. That cancels noise of lower order than the difference.
    """
    half = sigma * rng.standard_normal((PROBES // 2, *x.shape))
    delta, clean = np.concatenate([half, -half]), _layers(weights, x)
    moved = np.square(_layers(weights, x + delta) - clean[:, None]).sum(-1).mean((1, 2))
    linear = np.square(np.einsum("pnd,ndw->pnw", delta, _jacobians(weights, x)[-1])).sum(-1).mean()
    tdi = np.mean(moved / np.square(clean).sum(-1).mean(1))
    return float(tdi), float(linear - moved[-1]), float(np.mean(delta**2 - _kinked(delta) ** 2))


def study(seed: int, alarm: float, full: bool) -> Study:
    out, rng, replicates = StudyBuilder(alarm / 6), np.random.default_rng(seed), 200 if full else 40
    weights = [rng.standard_normal((rows, WIDTH)) / np.sqrt(rows) for rows in (D, *[WIDTH] * (DEPTH - 1))]
    x = rng.standard_normal((INPUTS, D))
    rows = np.array([[_measure(weights, x, sigma, rng) for sigma in SIGMAS] for _ in range(replicates)])
    tdi, smooth, kinked = np.moveaxis(np.abs(rows), -1, 0)
    energies = np.square(_jacobians(weights, x)).sum((2, 3)).mean(1)
    constant = float(np.mean(energies / np.square(_layers(weights, x)).sum(-1).mean(1)))
    ratios = np.square(3 * _kinked(rng.standard_normal((replicates, 1000)) / 3)).mean(1)
    bounds = [2 * (sigma**3 + sigma**4) for sigma in SIGMAS]

    text = "Slope of the linearisation error against σ, for a smooth network; the paper gives 4"
    out.equal(text, out.slope(SIGMAS, smooth), 4, "linearisation-smooth")
    text = "The same slope at a kink in the Jacobian, which the lemma allows; its own bound gives 3"
    out.equal(text, out.slope(SIGMAS, kinked), 3, "linearisation-order", "linearisation-cubic")
    text = "At the kink, where M = β = d = 1, the error is within 2(σ³ + σ⁴). The least share of that left unused"
    out.within(text, out.least(1 - kinked / bounds), "linearisation-bound", above=0)
    text = "At the threshold σ = 1/3, the kink's exact drift is over half the linearised one. The ratio"
    out.within(text, out.mean(ratios), "linearisation-half", above=0.5)
    text = "The TDI falls to 0 with σ. Its slope, where Eq. 6 gives 2"
    out.equal(text, out.slope(SIGMAS, tdi), 2, "tdi-limit", "tdi-limit-corrected")
    text = "TDI/σ² is the mean over layers of E‖J‖²/E‖φ‖²"
    out.all_equal(text, out.means(tdi / np.square(SIGMAS)), [constant] * len(SIGMAS), "tdi-expansion")

    plot = out.plot("The error is of order σ⁴ only if φ is smooth.", "noise σ", "|exact − linearised drift|")
    plot.curve("smooth network", SIGMAS, smooth)
    plot.curve("kinked Jacobian", SIGMAS, kinked)
    plot = out.plot("TDI@0 is 0. TDI/σ² has the content.", "noise σ", "TDI")
    plot.curve("TDI; the line is Eq. 6", SIGMAS, tdi, lambda sigma: constant * sigma**2)
    method = (
        f"A random tanh network of {DEPTH} layers, on {INPUTS} fixed inputs with {PROBES} Gaussian probes each; "
        f"{replicates} replicates. The kink is φ(x) = x − x|x|/2 near 0, with the input at 0."
    )
    return out.study("small-noise", "Small noise", method)

"""Stein's identity, on which Theorem 3.1 rests: under Gaussian inputs, the mean slope along q is E[f(x)·qᵀx]."""

import numpy as np

from matchproof.numerics.arrays import Floats
from matchproof.numerics.studies import Study
from matchproof.papers.matching.studies.builder import StudyBuilder

WIDTHS, INPUTS, DRAWS = (1, 4, 16), 6, 4_000
CLAIMS = ("erm-encodes", "blind-spot", "blind-spot-kinks", "direction-encoded", "direction-kinks")


def _sides(weights: Floats, x: Floats) -> tuple[float, float]:
    """Both sides of the identity along the first coordinate, for the mean of ReLU units with these weights."""
    before = x @ weights.T + 0.5
    return float(np.mean((before > 0) * weights[:, 0])), float(np.mean(np.maximum(before, 0) * x[:, :1]))


def study(seed: int, alarm: float, full: bool) -> Study:
    out, rng, replicates = StudyBuilder(alarm), np.random.default_rng(seed), 200 if full else 30
    networks = [np.eye(INPUTS)[0] + rng.standard_normal((width, INPUTS)) / 3 for width in WIDTHS]
    sides = np.array([[_sides(w, rng.standard_normal((DRAWS, INPUTS))) for w in networks] for _ in range(replicates)])
    slopes, correlations = sides[..., 0], sides[..., 1]

    text = "The mean slope of a ReLU network less its correlation with the input is 0"
    out.all_equal(text, out.means(slopes - correlations), [0] * len(WIDTHS), *CLAIMS)

    plot = out.plot("The two sides of Stein's identity agree.", "hidden units", "mean", log="x")
    plot.curve("slope along q", WIDTHS, slopes)
    plot.curve("f(x)·qᵀx", WIDTHS, correlations)
    method = (
        f"f is a random network with one layer of ReLU units, so it has kinks. Its {INPUTS} inputs are standard "
        f"Gaussian, and q is the first coordinate. {replicates} replicates of {DRAWS:,} draws a point."
    )
    return out.study("stein", "Stein's identity", method)

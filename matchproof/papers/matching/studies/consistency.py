"""D2 to D7 (Lemmas A.9 to A.14): error against N and against the eigengap, and the bias of a second moment."""

from collections.abc import Sequence

import numpy as np

from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.streaming.deltas import Deltas
from matchproof.numerics.studies import Study
from matchproof.papers.matching.studies.builder import StudyBuilder, shown
from matchproof.papers.matching.studies.nuisance_laws import LAWS, RANK, Law, estimates_of
from matchproof.papers.matching.studies.subspace import subspace_errors, two_levels

D, GAP, BATCH = 4, 2.0, 20
GAPS = (0.5, 1.0, 2.0, 4.0, 8.0)
SHORTFALLS = (1e-5, 1e-4, 1e-3, 1e-2)
MEAN = np.array([1.0, 0, 0, 0])


def _estimates(
    law: Law, repeats: int, count: int, spectrum: Floats, rng: np.random.Generator, mean: Floats = 0 * MEAN
) -> Floats:
    """The estimates from `repeats` data sets, drawn in batches to keep memory small."""
    return np.concatenate([law((BATCH, count), spectrum, mean, rng) for _ in range(repeats // BATCH)])


def _errors(name: str, estimates: Sequence[Floats], spectrum: Floats) -> Floats:
    """The errors in operator norm, a column for each array of estimates. D3 aims only at the leading part."""
    truth = np.diag(spectrum * (np.arange(D) < RANK) if name == "D3" else spectrum)
    return np.column_stack([np.linalg.norm(estimate - truth, 2, axis=(1, 2)) for estimate in estimates])


def rates(seed: int, alarm: float, full: bool) -> Study:
    repeats, counts = (300, [4**k for k in range(4, 8)]) if full else (100, [4**k for k in range(3, 7)])
    out, fixed = StudyBuilder(alarm / (2 * len(LAWS) - 1)), counts[-1] // 4
    by_count = out.plot("Every estimate converges as 1/√N.", "samples N", "error in operator norm")
    by_gap = out.plot("Its leading subspace needs a gap.", "eigengap γ", "subspace error, Frobenius norm")
    out.row("Estimator", "Slope against N", "The paper's", "Slope of the subspace against γ", "Davis-Kahan's")
    for (name, (law, claim)), rng in zip(LAWS.items(), np.random.default_rng(seed).spawn(len(LAWS)), strict=True):
        # These laws have mean zero, and D7 has a claim of its own for that case.
        about = claim.replace("d7-rate", "d7-centred")
        # Only a truncation needs a gap. The others are measured with none, to show it.
        spectrum = two_levels(D, RANK, GAP if name == "D3" else 0)
        errors = _errors(name, [_estimates(law, repeats, n, spectrum, rng) for n in counts], spectrum)
        found = out.slope(counts, errors)
        source = "the printed bound has no N, and sampling the modes gives" if name == "D3" else "the paper gives"
        out.equal(f"{name}: slope of the error against N; {source} −½", found, -0.5, about)
        by_count.curve(name, counts, errors)
        row = (name, shown(found), "none" if name == "D3" else "−0.5")
        if name == "D2":
            out.row(*row, "it has no subspace", "none")
            continue
        moments = (_estimates(law, repeats, fixed, two_levels(D, RANK, gap), rng) for gap in GAPS)
        angles = np.column_stack([subspace_errors(moment, RANK) for moment in moments])
        found = out.slope(GAPS, angles)
        text = f"{name}: slope of the leading subspace's error against the eigengap; Davis-Kahan gives −1"
        out.equal(text, found, -1, about)
        by_gap.curve(name, GAPS, angles)
        out.row(*row, shown(found), "−1")
    by_count.guide("slope −½", counts, lambda n: 12 / np.sqrt(n))
    by_gap.guide("slope −1", GAPS, lambda gap: 5 / (gap * np.sqrt(fixed)))
    method = (
        f"Each estimator gets a law of its own kind, with d = {D} and r = {RANK}; {repeats} data sets a point. A law "
        f"has mean zero wherever the estimator keeps the mean in. Against N there is no eigengap, but for D3, where "
        f"γ = {GAP:g}. Against γ, N = {fixed:,}."
    )
    return out.study("estimators", "D2 to D7: rates", method)


def _shortfall(eta: float, repeats: int, rng: np.random.Generator) -> Floats:
    """The change in the Gram matrix when each attack falls short by up to `eta`."""
    exact = np.sign(rng.standard_normal((repeats, BATCH, D))) / np.sqrt(D)
    reached = exact * (1 - eta * rng.random((repeats, BATCH, 1)))
    return np.linalg.norm(estimates_of(Deltas, reached) - estimates_of(Deltas, exact), 2, axis=(1, 2))


def bias(seed: int, alarm: float, full: bool) -> Study:
    """The study of the same laws with a mean m, where a second moment tends to the covariance plus mmᵀ."""
    repeats, counts = (200, [4**k for k in range(2, 8)]) if full else (60, [4**k for k in range(2, 7)])
    names = ("D3", "D6", "D7, PGD", "D7, style", "D4", "D5")
    # Rank r, so that D3 truncates nothing.
    spectrum, rng = np.array([2.0, 1, 0, 0]), np.random.default_rng(seed)
    out = StudyBuilder(alarm / (len(names) + 1))
    plot = out.plot("With a mean, a second moment misses the covariance.", "samples N", "error against Cov(n)")
    for name in names:
        law, claim = LAWS[name]
        estimates = [_estimates(law, repeats, n, spectrum, rng, MEAN) for n in counts]
        plot.curve(name, counts, _errors(name, estimates, spectrum))
        found = out.mean(estimates[-1][:, 0, 0] - spectrum[0])
        if name in ("D4", "D5"):
            out.check(f"{name} centres its samples, so its bias along the mean is 0", 0 in found, claim, measured=found)
        else:
            text = f"{name} does not centre, so it exceeds the covariance along the mean by ‖m‖² = 1"
            out.equal(text, found, 1, claim, claim.replace("rate", "covariance"))

    moved = np.column_stack([_shortfall(eta, repeats, rng) for eta in SHORTFALLS])
    text = "D7: slope of the Gram matrix's error against the attack's error η; the paper gives 1"
    out.equal(text, out.slope(SHORTFALLS, moved), 1, "d7-inexact")
    plot = out.plot("An attack that stops short costs in proportion.", "attack's error η", "change in the Gram matrix")
    plot.curve("D7, PGD", SHORTFALLS, moved)
    plot.guide("the bound 2bη", SHORTFALLS, lambda eta: 2 * eta)
    method = (
        f"Each law has rank {RANK} and a mean m of length 1; {repeats} data sets a point. Biases are taken at "
        f"N = {counts[-1]:,}. Section 2 asks for mean zero, so these laws are outside the lemmas. "
        "The attacks have length b = 1, and each falls short by up to η."
    )
    return out.study("bias", "What more data does not cure", method)

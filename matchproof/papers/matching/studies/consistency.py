"""D2 to D7 (Lemmas A.9 to A.14): error against N and against the eigengap, and the bias of a second moment."""

from collections.abc import Sequence

import numpy as np

from matchproof.numerics import statistics
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.streaming.deltas import Deltas
from matchproof.numerics.studies import Finding, Panel, Series, Study
from matchproof.papers.matching.studies import findings as judging
from matchproof.papers.matching.studies.estimates import of_each
from matchproof.papers.matching.studies.nuisance_laws import FAMILIES, RANK, Family
from matchproof.papers.matching.studies.subspace import distance, two_levels

D, GAP, BATCH = 4, 2.0, 20
GAPS = (0.5, 1.0, 2.0, 4.0, 8.0)
SHORTFALLS = (1e-5, 1e-4, 1e-3, 1e-2)
MEAN = np.array([1.0, 0, 0, 0])


def _estimates(
    family: Family, repeats: int, count: int, spectrum: Floats, rng: np.random.Generator, mean: Floats = 0 * MEAN
) -> Floats:
    """In batches, to keep memory small."""
    return np.concatenate([family((BATCH, count), spectrum, mean, rng) for _ in range(repeats // BATCH)])


def _errors(name: str, estimates: Sequence[Floats], spectrum: Floats) -> Floats:
    """In operator norm. D3 aims only at the leading part."""
    truth = np.diag(spectrum * (np.arange(D) < RANK) if name == "D3" else spectrum)
    return np.column_stack([np.linalg.norm(estimate - truth, 2, axis=(1, 2)) for estimate in estimates])


def rates(seed: int, alarm: float, full: bool) -> Study:
    repeats, counts = (300, [4**k for k in range(4, 8)]) if full else (100, [4**k for k in range(3, 7)])
    each, fixed = alarm / (2 * len(FAMILIES) - 1), counts[-1] // 4
    series: list[Series] = []
    findings: list[Finding] = []
    table = [("Estimator", "Slope against N", "The paper's", "Slope of the subspace against γ", "Davis-Kahan's")]
    for (name, (family, claim)), rng in zip(
        FAMILIES.items(), np.random.default_rng(seed).spawn(len(FAMILIES)), strict=True
    ):
        # These laws have mean zero, and D7 has a claim of its own for that case.
        about = claim.replace("d7-rate", "d7-centred")
        # Only a truncation needs a gap. The others are measured with none, to show it.
        spectrum = two_levels(D, RANK, GAP if name == "D3" else 0)
        errors = _errors(name, [_estimates(family, repeats, n, spectrum, rng) for n in counts], spectrum)
        found = judging.slope(counts, errors, each)
        source = "the printed bound has no N, and sampling the modes gives" if name == "D3" else "the paper gives"
        findings.append(judging.rate(f"{name}: slope of the error against N; {source} −½", found, -0.5, about))
        series.append(judging.curve(name, counts, errors))
        row = (name, judging.shown(found), "none" if name == "D3" else "−0.5")
        if name == "D2":
            table.append((*row, "it has no subspace", "none"))
            continue
        moments = (_estimates(family, repeats, fixed, two_levels(D, RANK, gap), rng) for gap in GAPS)
        angles = np.column_stack([distance(moment, RANK) for moment in moments])
        found = judging.slope(GAPS, angles, each)
        text = f"{name}: slope of the leading subspace's error against the eigengap; Davis-Kahan gives −1"
        findings.append(judging.rate(text, found, -1, about))
        series.append(judging.curve(name, GAPS, angles, 1))
        table.append((*row, judging.shown(found), "−1"))
    series.append(judging.guide("slope −½", counts, lambda n: 12 / np.sqrt(n)))
    series.append(judging.guide("slope −1", GAPS, lambda gap: 5 / (gap * np.sqrt(fixed)), 1))
    panels = (
        Panel("Every estimate converges as 1/√N.", "samples N", "error in operator norm"),
        Panel("Its leading subspace needs a gap.", "eigengap γ", "subspace error, Frobenius norm"),
    )
    method = (
        f"Each estimator gets a law of its own kind, with d = {D} and r = {RANK}; {repeats} data sets a point. A law "
        f"has mean zero wherever the estimator keeps the mean in. Against N there is no eigengap, but for D3, where "
        f"γ = {GAP:g}. Against γ, N = {fixed:,}."
    )
    title = "D2 to D7: rates"
    return Study("estimators", title, method, tuple(series), tuple(findings), panels=panels, table=tuple(table))


def _shortfall(eta: float, repeats: int, rng: np.random.Generator) -> Floats:
    exact = np.sign(rng.standard_normal((repeats, BATCH, D))) / np.sqrt(D)
    reached = exact * (1 - eta * rng.random((repeats, BATCH, 1)))
    return np.linalg.norm(of_each(Deltas, reached) - of_each(Deltas, exact), 2, axis=(1, 2))


def bias(seed: int, alarm: float, full: bool) -> Study:
    """The same laws with a mean m. A second moment then tends to the covariance plus mmᵀ."""
    repeats, counts = (200, [4**k for k in range(2, 8)]) if full else (60, [4**k for k in range(2, 7)])
    names = ("D3", "D6", "D7, PGD", "D7, style", "D4", "D5")
    # Rank r, so that D3 truncates nothing.
    spectrum, rng = np.array([2.0, 1, 0, 0]), np.random.default_rng(seed)
    series, findings, each = [], [], alarm / (len(names) + 1)
    for name in names:
        family, claim = FAMILIES[name]
        estimates = [_estimates(family, repeats, n, spectrum, rng, MEAN) for n in counts]
        series.append(judging.curve(name, counts, _errors(name, estimates, spectrum)))
        found = statistics.interval(estimates[-1][:, 0, 0] - spectrum[0], each)
        if name in ("D4", "D5"):
            text = f"{name} centres its samples, so its bias along the mean is 0"
            findings.append(Finding(text, judging.agreement(0 in found), (claim,), found))
        else:
            text = f"{name} does not centre, so it exceeds the covariance along the mean by ‖m‖² = 1"
            findings.append(judging.rate(text, found, 1, claim, claim.replace("rate", "covariance")))
    moved = np.column_stack([_shortfall(eta, repeats, rng) for eta in SHORTFALLS])
    text = "D7: slope of the Gram matrix's error against the attack's error η; the paper gives 1"
    findings.append(judging.rate(text, judging.slope(SHORTFALLS, moved, each), 1, "d7-inexact"))
    series.append(judging.curve("D7, PGD", SHORTFALLS, moved, 1))
    series.append(judging.guide("the bound 2bη", SHORTFALLS, lambda eta: 2 * eta, 1))
    panels = (
        Panel("With a mean, a second moment misses the covariance.", "samples N", "error against Cov(n)"),
        Panel("An attack that stops short costs in proportion.", "attack's error η", "change in the Gram matrix"),
    )
    method = (
        f"Each law has rank {RANK} and a mean m of length 1; {repeats} data sets a point. Biases are taken at "
        f"N = {counts[-1]:,}. Section 2 asks for mean zero, so these laws are outside the lemmas. "
        "The attacks have length b = 1, and each falls short by up to η."
    )
    return Study("bias", "What more data does not cure", method, tuple(series), tuple(findings), panels=panels)

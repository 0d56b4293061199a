"""Section 5.1: the eigengap pre-flight on pure noise, and the sample-size rule."""

import math

import numpy as np

from matchproof.numerics import statistics
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.preflight.paired import PASS_RATIO, gap_ratio
from matchproof.numerics.studies import Study
from matchproof.papers.matching.studies.builder import BAR_ALARM, StudyBuilder, line
from matchproof.papers.matching.studies.gaussian_samples import gaussian_rows, spectra
from matchproof.papers.matching.studies.subspace import d1_errors

COUNTS = (32, 101, 320, 1000, 3200, 10_000)
SHAPES = ((2, 1), (8, 2), (24, 6))
LEVEL, NULL_DRAWS, TRIALS, SPIKE = 0.05, 199, 100, 1.15
RANK, GAP, SIZES, TOLERANCE = 2, 0.25, (4, 8, 16, 32, 64), 0.5


def _ratios(spectrum: Floats, rank: int, count: int, repeats: int, rng: np.random.Generator) -> Floats:
    return gap_ratio(spectra(gaussian_rows(spectrum, count, repeats, rng)), rank)


def null_threshold(d: int, rank: int, count: int, level: float, draws: int, rng: np.random.Generator) -> float:
    """A ratio that white Gaussian noise of this size exceeds with probability at most `level`.

    A fresh ratio is exchangeable with the `draws` simulated ones, so it beats the k-th largest with chance
    k / (draws + 1).
    """
    k = int(level * (draws + 1))
    return float(np.sort(_ratios(np.ones(d), rank, count, draws, rng))[-k]) if k else np.inf


def _exact_in_the_plane(count: float) -> float:
    """The chance that pure noise passes at d = 2."""
    # u = 4λ₁λ₂/(λ₁ + λ₂)² has the distribution function u^((N − 1)/2). At the ratio 6/5, u = 120/121.
    return float((120 / 121) ** ((count - 1) / 2))


def _both_tests(count: int, rng: np.random.Generator) -> list[float]:
    """The pass rates after one calibration: of its test on noise and on a real gap, and of the printed rule there."""
    d, rank = SHAPES[1]
    threshold = null_threshold(d, rank, count, LEVEL, NULL_DRAWS, rng)
    noise, real = (_ratios(np.where(np.arange(d) < rank, top, 1.0), rank, count, TRIALS, rng) for top in (1, SPIKE))
    return [float(np.mean(passed)) for passed in (noise > threshold, real > threshold, real >= PASS_RATIO)]


def eigengap(seed: int, alarm: float, full: bool) -> Study:
    out, rng = StudyBuilder(alarm / 4), np.random.default_rng(seed)
    repeats, calibrations = (20_000, 200) if full else (4000, 40)
    passes = {
        (d, rank): [int((_ratios(np.ones(d), rank, n, repeats, rng) >= PASS_RATIO).sum()) for n in COUNTS]
        for d, rank in SHAPES
    }
    rates = np.array([[_both_tests(n, rng) for n in COUNTS] for _ in range(calibrations)])

    plane = passes[SHAPES[0]]
    text = f"At d = 2 and N = {COUNTS[1]}, pure noise passes more often than not. The share that passes"
    out.within(text, statistics.proportion(plane[1], repeats, out.alarm), "preflight-noise", above=0.5)
    text = "At d = 2, pure noise passes with probability (120/121)^((N − 1)/2)"
    shares = [statistics.proportion(k, repeats, out.alarm / len(COUNTS)) for k in plane]
    out.all_equal(text, shares, map(_exact_in_the_plane, COUNTS), "preflight-noise", "preflight-calibrated")
    text = f"A threshold calibrated on simulated noise passes noise at the rate asked for, {LEVEL}"
    out.equal(text, out.mean(rates[..., 0].mean(1)), LEVEL, "preflight-null")
    text = (
        f"At N = {COUNTS[-1]:,} it detects a true ratio of {SPIKE} more often than the printed rule does. The "
        "share of calibrations where it is ahead"
    )
    out.within(text, out.share(rates[:, -1, 1] > rates[:, -1, 2]), "preflight-null", above=0.5)

    plot = out.plot("The printed rule, on pure noise.", "samples N", "share that passes", "x")
    out.row("Pure noise that passes", *(f"N = {n:,}" for n in COUNTS))
    for (d, rank), row in passes.items():
        name, bars = f"d = {d}, r = {rank}", [statistics.proportion(k, repeats, BAR_ALARM) for k in row]
        plot.add(name, COUNTS, bars, line(COUNTS, _exact_in_the_plane) if d == 2 else ())
        out.row(name, *(f"{k / repeats:.1%}" for k in row))
    plot = out.plot(f"Calibrated to {LEVEL:.0%}, at d = 8 and r = 2.", "samples N", "share that passes", "x")
    for k, name in enumerate(("calibrated, on noise", "calibrated, on a real gap", "printed rule, on a real gap")):
        plot.curve(name, COUNTS, rates[..., k])
    method = (
        f"The printed rule passes if λ_r/λ_(r+1) ≥ {PASS_RATIO}. It is run on {repeats:,} sets of white "
        f"Gaussian noise a point. The calibrated test takes its threshold from {NULL_DRAWS} sets of such noise, of the "
        f"same size. It is calibrated {calibrations} times, and each time run on {TRIALS} fresh sets."
    )
    return out.study("preflight", "The eigengap pre-flight", method)


def _recovered(d: int, count: int, repeats: int, rng: np.random.Generator) -> Floats:
    """tr(Π̂Π)/r, which is 1 for the true subspace and r/d for a guess."""
    deltas = gaussian_rows(np.where(np.arange(d) < RANK, 1 + GAP, 1.0), count, repeats, rng)
    return 1 - d1_errors(deltas, RANK) ** 2 / (2 * RANK)


def sample_size(seed: int, alarm: float, full: bool) -> Study:
    out, rng, repeats = StudyBuilder(alarm / 3), np.random.default_rng(seed), 1000 if full else 100
    sizes, printed = (*SIZES, 128) if full else SIZES, math.ceil(4 * RANK / GAP**2)
    # To first order the share missed is (d − r)λ_rλ_(r+1)/(γ²N). This N makes that a tenth.
    needed = [math.ceil(10 * (d - RANK) * (1 + GAP) / GAP**2) for d in sizes]
    by_rule = np.column_stack([_recovered(d, printed, repeats, rng) for d in sizes])
    by_size = np.column_stack([_recovered(d, n, repeats, rng) for d, n in zip(sizes, needed, strict=True)])
    enough = [math.ceil(8 * ((d + RANK * GAP) / (GAP * TOLERANCE)) ** 2) for d in sizes]
    missed = 1 - np.column_stack([_recovered(d, n, repeats, rng) for d, n in zip(sizes, enough, strict=True)])

    text = f"At d = {sizes[-1]} the rule's N = {printed} finds less than half of the subspace. The share found"
    out.within(text, out.mean(by_rule[:, -1]), "sample-size-dimension", below=0.5)
    text = "N = 10(d − r)λ_rλ_(r+1)/γ² finds more than half at every d. The least share found"
    out.within(text, out.least(by_size), "sample-size-dimension", above=0.5)
    text = (
        f"N = 8(tr C)²/(γε)² keeps the projector's mean square error below ε² at every d, for ε = {TOLERANCE}. The "
        "least share of ε² left unused"
    )
    out.within(text, out.least(1 - 2 * RANK * missed / TOLERANCE**2), "sample-size-corrected", above=0)

    plot = out.plot("The rule leaves out the dimension.", "dimension d", "share of the subspace found", "x")
    plot.curve("N = 4r/γ², as printed", sizes, by_rule)
    plot.curve("N in proportion to d − r", sizes, by_size)
    plot.guide("a random guess", sizes, lambda d: RANK / d)
    method = (
        f"Gaussian deltas with {RANK} eigenvalues at {1 + GAP} and the rest at 1, a ratio that the pre-flight accepts; "
        f"{repeats} data sets a point. γ is read as the difference, {GAP}. Read as the ratio, it asks for only "
        f"{math.ceil(4 * RANK / (1 + GAP) ** 2)} samples."
    )
    return out.study("sample-size", "The sample-size rule", method)

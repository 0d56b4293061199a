"""Section 5.1: the eigengap pre-flight on pure noise, and the sample-size rule."""

import math

import numpy as np

from matchproof.numerics import statistics
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.preflight.paired import PASS_RATIO, gap_ratio
from matchproof.numerics.studies import Panel, Series, Study
from matchproof.papers.matching.studies import findings as judging
from matchproof.papers.matching.studies.estimates import gaussian_rows, spectra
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
    """For d = 2, u = 4λ₁λ₂/(λ₁ + λ₂)² has the distribution function u^((N − 1)/2). At the ratio 6/5, u = 120/121."""
    return float((120 / 121) ** ((count - 1) / 2))


def _both_tests(count: int, rng: np.random.Generator) -> list[float]:
    """One calibration, and pass rates: calibrated on noise, calibrated on a real gap, printed on that gap."""
    d, rank = SHAPES[1]
    threshold = null_threshold(d, rank, count, LEVEL, NULL_DRAWS, rng)
    noise, real = (_ratios(np.where(np.arange(d) < rank, top, 1.0), rank, count, TRIALS, rng) for top in (1, SPIKE))
    return [float(np.mean(passed)) for passed in (noise > threshold, real > threshold, real >= PASS_RATIO)]


def eigengap(seed: int, alarm: float, full: bool) -> Study:
    rng, each, claim = np.random.default_rng(seed), alarm / 4, "preflight-noise"
    repeats, calibrations = (20_000, 200) if full else (4000, 40)
    passes = {
        (d, rank): [int((_ratios(np.ones(d), rank, n, repeats, rng) >= PASS_RATIO).sum()) for n in COUNTS]
        for d, rank in SHAPES
    }
    rates = np.array([[_both_tests(n, rng) for n in COUNTS] for _ in range(calibrations)])
    series = [
        Series(
            f"d = {d}, r = {rank}",
            tuple(map(float, COUNTS)),
            tuple(statistics.proportion(k, repeats, judging.BAR_ALARM) for k in row),
            judging.drawn(COUNTS, _exact_in_the_plane) if d == 2 else (),
        )
        for (d, rank), row in passes.items()
    ]
    names = ("calibrated, on noise", "calibrated, on a real gap", "printed rule, on a real gap")
    series += [judging.curve(name, COUNTS, rates[..., k], 1) for k, name in enumerate(names)]
    plane = passes[SHAPES[0]]
    findings = (
        judging.side(
            f"At d = 2 and N = {COUNTS[1]}, pure noise passes more often than not. The share that passes",
            statistics.proportion(plane[1], repeats, each),
            claim,
            above=0.5,
        ),
        judging.holds(
            "At d = 2, pure noise passes with probability (120/121)^((N − 1)/2)",
            [statistics.proportion(k, repeats, each / len(COUNTS)) for k in plane],
            map(_exact_in_the_plane, COUNTS),
            claim,
            "preflight-calibrated",
        ),
        judging.rate(
            f"A threshold calibrated on simulated noise passes noise at the rate asked for, {LEVEL}",
            statistics.interval(rates[..., 0].mean(1), each),
            LEVEL,
            "preflight-null",
        ),
        judging.side(
            f"At N = {COUNTS[-1]:,} it detects a true ratio of {SPIKE} more often than the printed rule does. The "
            "share of calibrations where it is ahead",
            statistics.proportion(int((rates[:, -1, 1] > rates[:, -1, 2]).sum()), calibrations, each),
            "preflight-null",
            above=0.5,
        ),
    )
    table = [("Pure noise that passes", *(f"N = {n:,}" for n in COUNTS))]
    table += [(f"d = {d}, r = {rank}", *(f"{k / repeats:.1%}" for k in row)) for (d, rank), row in passes.items()]
    panels = (
        Panel("The printed rule, on pure noise.", "samples N", "share that passes", "x"),
        Panel(f"Calibrated to {LEVEL:.0%}, at d = 8 and r = 2.", "samples N", "share that passes", "x"),
    )
    method = (
        f"The printed rule passes if λ_r/λ_(r+1) ≥ {PASS_RATIO}. It is run on {repeats:,} sets of white "
        f"Gaussian noise a point. The calibrated test takes its threshold from {NULL_DRAWS} sets of such noise, of the "
        f"same size. It is calibrated {calibrations} times, and each time run on {TRIALS} fresh sets."
    )
    title = "The eigengap pre-flight"
    return Study("preflight", title, method, tuple(series), findings, panels=panels, table=tuple(table))


def _recovered(d: int, count: int, repeats: int, rng: np.random.Generator) -> Floats:
    """tr(Π̂Π)/r, which is 1 for the true subspace and r/d for a guess."""
    deltas = gaussian_rows(np.where(np.arange(d) < RANK, 1 + GAP, 1.0), count, repeats, rng)
    return 1 - d1_errors(deltas, RANK) ** 2 / (2 * RANK)


def sample_size(seed: int, alarm: float, full: bool) -> Study:
    rng, repeats, claim = np.random.default_rng(seed), 1000 if full else 100, "sample-size-dimension"
    sizes, printed = (*SIZES, 128) if full else SIZES, math.ceil(4 * RANK / GAP**2)
    # To first order the share missed is (d − r)λ_rλ_(r+1)/(γ²N). This N makes that a tenth.
    needed = [math.ceil(10 * (d - RANK) * (1 + GAP) / GAP**2) for d in sizes]
    by_rule = np.column_stack([_recovered(d, printed, repeats, rng) for d in sizes])
    by_size = np.column_stack([_recovered(d, n, repeats, rng) for d, n in zip(sizes, needed, strict=True)])
    enough = [math.ceil(8 * ((d + RANK * GAP) / (GAP * TOLERANCE)) ** 2) for d in sizes]
    missed = 1 - np.column_stack([_recovered(d, n, repeats, rng) for d, n in zip(sizes, enough, strict=True)])
    findings = (
        judging.side(
            f"At d = {sizes[-1]} the rule's N = {printed} finds less than half of the subspace. The share found",
            statistics.interval(by_rule[:, -1], alarm / 3),
            claim,
            below=0.5,
        ),
        judging.side(
            "N = 10(d − r)λ_rλ_(r+1)/γ² finds more than half at every d. The least share found",
            judging.least(by_size, alarm / 3),
            claim,
            above=0.5,
        ),
        judging.side(
            f"N = 8(tr C)²/(γε)² keeps the projector's mean square error below ε² at every d, for ε = {TOLERANCE}. The "
            "least share of ε² left unused",
            judging.least(1 - 2 * RANK * missed / TOLERANCE**2, alarm / 3),
            "sample-size-corrected",
            above=0,
        ),
    )
    series = (
        judging.curve("N = 4r/γ², as printed", sizes, by_rule),
        judging.curve("N in proportion to d − r", sizes, by_size),
        judging.guide("a random guess", sizes, lambda d: RANK / d),
    )
    panels = (Panel("The rule leaves out the dimension.", "dimension d", "share of the subspace found", "x"),)
    method = (
        f"Gaussian deltas with {RANK} eigenvalues at {1 + GAP} and the rest at 1, a ratio that the pre-flight accepts; "
        f"{repeats} data sets a point. γ is read as the difference, {GAP}. Read as the ratio, it asks for only "
        f"{math.ceil(4 * RANK / (1 + GAP) ** 2)} samples."
    )
    return Study("sample-size", "The sample-size rule", method, series, findings, panels=panels)

"""D1 (Lemma A.8): how far the leading subspace of sampled deltas lies from the nuisance's."""

from collections.abc import Sequence

import numpy as np

from matchproof.numerics import statistics
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.streaming.deltas import Deltas
from matchproof.numerics.studies import Finding, Panel, Study
from matchproof.papers.matching.studies import findings as judging
from matchproof.papers.matching.studies.estimates import gaussian_rows

D, RANK, GAP, COUNT = 10, 2, 1.0, 2**20
RANKS = (1, 2, 4, 8, 16, 32, 64)


def two_levels(d: int, rank: int, gap: float) -> Floats:
    """`rank` eigenvalues at a and the rest at 1/a, with a − 1/a = gap.

    The sampling noise between the two levels is √(λ_r λ_(r+1) / N), so this varies the gap and nothing else.
    """
    top = (gap + np.hypot(gap, 2)) / 2
    return np.where(np.arange(d) < rank, top, 1 / top)


def _apart(bases: Floats) -> Floats:
    """‖Π̂ − Π‖_F for orthonormal bases of r columns, where Π projects on the first r coordinates."""
    return np.sqrt(2 * np.square(bases[..., bases.shape[-1] :, :]).sum((-2, -1)))


def distance(moments: Floats, rank: int) -> Floats:
    """The error of each matrix's leading subspace."""
    return _apart(np.linalg.eigh(moments)[1][..., -rank:])


def d1_errors(deltas: Floats, rank: int) -> Floats:
    """The error of D1's subspace on each data set. The factor's columns are orthogonal."""
    factors = np.array([Deltas(rank=rank, sketch=rows.shape[1]).update(rows).nuisance().factor for rows in deltas])
    return _apart(factors / np.linalg.norm(factors, axis=1, keepdims=True))


def _errors(settings: Sequence[tuple[int, float, int]], repeats: int, rng: np.random.Generator) -> Floats:
    sets = (gaussian_rows(two_levels(d, RANK, gap), n, repeats, rng) for d, gap, n in settings)
    return np.column_stack([d1_errors(deltas, RANK) for deltas in sets])


def _first_order(d: float, gap: float, count: float) -> float:
    """The root mean square error, from first-order perturbation theory."""
    return float(np.sqrt(2 * RANK * (d - RANK) / count) / gap)


def _over_printed_bound(rank: int, repeats: int, rng: np.random.Generator) -> Floats:
    gap = GAP / 4
    spectrum = two_levels(2 * rank, rank, gap)
    deltas = gaussian_rows(spectrum, COUNT, repeats, rng)
    noise = np.abs(np.linalg.eigvalsh(deltas.mT @ deltas / (2 * rank) - np.diag(spectrum))).max(-1)
    return d1_errors(deltas, rank) / (2 * noise / gap)


def study(seed: int, alarm: float, full: bool) -> Study:
    rng, repeats, each = np.random.default_rng(seed), 2000 if full else 200, alarm / 4
    counts, gaps = [4**k for k in range(6, 13 if full else 11)], [2.0**k for k in range(-3, 3)]
    others = [4, 8, 16, 32]
    by_count = _errors([(D, GAP, n) for n in counts], repeats, rng)
    by_gap = _errors([(D, gap, COUNT) for gap in gaps], repeats, rng)
    by_size = _errors([(RANK + k, GAP, COUNT) for k in others], repeats, rng)
    ratios = np.column_stack([_over_printed_bound(rank, repeats // 5, rng) for rank in RANKS])
    against_count, against_gap = judging.slope(counts, by_count, each), judging.slope(gaps, by_gap, each)
    kept = ratios <= np.sqrt(2 * np.array(RANKS))
    findings = (
        judging.rate("Slope of the error against N; the paper gives −½", against_count, -0.5, "d1-rate"),
        judging.rate("Slope of the error against the eigengap; the paper gives −1", against_gap, -1, "d1-rate"),
        judging.matches(
            "The mean squared error is 2r(d − r)λ_rλ_(r+1)/(γ²N), so the printed √(r/N) hides a factor √(d − r)",
            by_size**2,
            [_first_order(RANK + k, GAP, COUNT) ** 2 for k in others],
            each,
            "d1-rate",
        ),
        judging.side(
            f"At r = {RANKS[-1]} most samples break the printed bound 2‖Ĉ − C‖/γ. The share that do",
            statistics.proportion(int((ratios[:, -1] > 1).sum()), len(ratios), each),
            "d1-bound",
            "d1-bound-close",
            above=0.5,
        ),
        Finding(
            f"The bound with the constant 2√(2r) holds in {kept.sum()} of {kept.size} samples",
            judging.agreement(bool(kept.all())),
            ("d1-bound-corrected",),
        ),
    )
    series = (
        judging.curve("D1", counts, by_count, 0, lambda n: _first_order(D, GAP, n)),
        judging.curve("D1", gaps, by_gap, 1, lambda gap: _first_order(D, gap, COUNT)),
        judging.curve("D1", others, by_size, 2, lambda k: _first_order(RANK + k, GAP, COUNT)),
        judging.curve("sampled", RANKS, ratios, 3),
        judging.guide("printed bound", RANKS, lambda _: 1, 3),
        judging.guide("corrected bound", RANKS, lambda rank: np.sqrt(2 * rank), 3),
    )
    error = "subspace error, Frobenius norm"
    panels = (
        Panel(f"Slope {judging.shown(against_count)}; the paper has −½.", "samples N", error),
        Panel(f"Slope {judging.shown(against_gap)}; the paper has −1.", "eigengap γ", error),
        Panel("The error grows with the dimension.", "other directions d − r", error),
        Panel("Ordinary samples break the printed bound.", "rank r, with d = 2r", "error ÷ printed bound"),
    )
    method = (
        f"Gaussian deltas with d = {D}, r = {RANK}, γ = {GAP:g} and N = {COUNT:,}, of which one varies at a time; "
        f"{repeats} data sets a point. The two eigenvalues multiply to 1, so that γ changes and the noise between "
        f"them does not. Solid lines are first-order theory. The last panel has γ = {GAP / 4:g} and "
        f"{len(ratios)} data sets a point."
    )
    return Study("subspace", "D1: finding the subspace", method, series, findings, panels=panels)

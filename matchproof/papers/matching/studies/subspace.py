"""D1 (Lemma A.8): how far the leading subspace of sampled deltas lies from the nuisance's."""

from collections.abc import Sequence

import numpy as np

from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.streaming.deltas import Deltas
from matchproof.numerics.studies import Study
from matchproof.papers.matching.studies.builder import StudyBuilder, shown
from matchproof.papers.matching.studies.gaussian_samples import gaussian_rows

D, RANK, GAP, COUNT = 10, 2, 1.0, 2**20
RANKS = (1, 2, 4, 8, 16, 32, 64)


def two_levels(d: int, rank: int, gap: float) -> Floats:
    """`rank` eigenvalues at a and the rest at 1/a, with a − 1/a = gap.

    The sampling noise between the two levels is √(λ_r λ_(r+1) / N), so this varies the gap and nothing else.
    """
    top = (gap + np.hypot(gap, 2)) / 2
    return np.where(np.arange(d) < rank, top, 1 / top)


def _projector_errors(bases: Floats) -> Floats:
    """‖Π̂ − Π‖_F for orthonormal bases of r columns, where Π projects on the first r coordinates."""
    return np.sqrt(2 * np.square(bases[..., bases.shape[-1] :, :]).sum((-2, -1)))


def subspace_errors(moments: Floats, rank: int) -> Floats:
    """The error of each matrix's leading subspace."""
    return _projector_errors(np.linalg.eigh(moments)[1][..., -rank:])


def d1_errors(deltas: Floats, rank: int) -> Floats:
    """The error of D1's subspace on each data set. The factor's columns are orthogonal."""
    factors = np.array([Deltas(rank=rank, sketch=rows.shape[1]).update(rows).nuisance().factor for rows in deltas])
    return _projector_errors(factors / np.linalg.norm(factors, axis=1, keepdims=True))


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
    out, rng, repeats = StudyBuilder(alarm / 4), np.random.default_rng(seed), 2000 if full else 200
    counts, gaps = [4**k for k in range(6, 13 if full else 11)], [2.0**k for k in range(-3, 3)]
    others = [4, 8, 16, 32]
    by_count = _errors([(D, GAP, n) for n in counts], repeats, rng)
    by_gap = _errors([(D, gap, COUNT) for gap in gaps], repeats, rng)
    by_size = _errors([(RANK + k, GAP, COUNT) for k in others], repeats, rng)
    ratios = np.column_stack([_over_printed_bound(rank, repeats // 5, rng) for rank in RANKS])

    against_count, against_gap = out.slope(counts, by_count), out.slope(gaps, by_gap)
    out.equal("Slope of the error against N; the paper gives −½", against_count, -0.5, "d1-rate")
    out.equal("Slope of the error against the eigengap; the paper gives −1", against_gap, -1, "d1-rate")
    text = "The mean squared error is 2r(d − r)λ_rλ_(r+1)/(γ²N), so the printed √(r/N) hides a factor √(d − r)"
    out.all_equal(text, out.means(by_size**2), [_first_order(RANK + k, GAP, COUNT) ** 2 for k in others], "d1-rate")
    text = f"At r = {RANKS[-1]} most samples break the printed bound 2‖Ĉ − C‖/γ. The share that do"
    out.within(text, out.share(ratios[:, -1] > 1), "d1-bound", "d1-bound-close", above=0.5)
    kept = ratios <= np.sqrt(2 * np.array(RANKS))
    text = f"The bound with the constant 2√(2r) holds in {kept.sum()} of {kept.size} samples"
    out.check(text, bool(kept.all()), "d1-bound-corrected")

    error = "subspace error, Frobenius norm"
    plot = out.plot(f"Slope {shown(against_count)}; the paper has −½.", "samples N", error)
    plot.curve("D1", counts, by_count, lambda n: _first_order(D, GAP, n))
    plot = out.plot(f"Slope {shown(against_gap)}; the paper has −1.", "eigengap γ", error)
    plot.curve("D1", gaps, by_gap, lambda gap: _first_order(D, gap, COUNT))
    plot = out.plot("The error grows with the dimension.", "other directions d − r", error)
    plot.curve("D1", others, by_size, lambda k: _first_order(RANK + k, GAP, COUNT))
    plot = out.plot("Ordinary samples break the printed bound.", "rank r, with d = 2r", "error ÷ printed bound")
    plot.curve("sampled", RANKS, ratios)
    plot.guide("printed bound", RANKS, lambda _: 1)
    plot.guide("corrected bound", RANKS, lambda rank: np.sqrt(2 * rank))
    method = (
        f"Gaussian deltas with d = {D}, r = {RANK}, γ = {GAP:g} and N = {COUNT:,}, of which one varies at a time; "
        f"{repeats} data sets a point. The two eigenvalues multiply to 1, so that γ changes and the noise between "
        f"them does not. Solid lines are first-order theory. The last panel has γ = {GAP / 4:g} and "
        f"{len(ratios)} data sets a point."
    )
    return out.study("subspace", "D1: finding the subspace", method)

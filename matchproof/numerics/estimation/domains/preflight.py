"""Before training: does the target differ from the source by something added, and by what?"""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.domains import labels, mixture
from matchproof.numerics.estimation.domains.contrast import Contrast
from matchproof.numerics.estimation.domains.excess import excess
from matchproof.numerics.estimation.domains.permutation import p_value
from matchproof.numerics.estimation.domains.pooled import Pooled
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.numerics.estimation.preflight.finding import Finding
from matchproof.numerics.estimation.summaries.reservoir import Reservoir
from matchproof.numerics.estimation.summaries.spectrum import principal_scores
from matchproof.numerics.estimation.wiener.filter import Wiener

# The model labels the filtered target at most this many times, or until fewer than this share of labels change.
ROUNDS, SETTLED = 3, 0.02

Outcome = Literal["shift", "shares", "nothing-added", "noise"]
_REASONS: dict[Outcome, str] = {
    "shift": "The target differs from the source by more than sampling explains (p ≤ {p:.2g}).",
    "shares": "The target holds the source's classes or clusters in other shares, and each looks as it did. That is "
    "signal, and no nuisance.",
    "nothing-added": "The domains differ (p ≤ {p:.2g}), but no gap or added variance stands above noise. Collect more "
    "rows, or use pairs.",
    "noise": "Nothing sets the target apart from more rows of the source (p = {p:.2g}). If they do differ, collect "
    "more rows.",
}


@dataclass(frozen=True, eq=False)
class DomainPreflight(Finding):
    """What the pre-flight found. True only if the target has something added, and otherwise `nuisance` is zero.

    `counts` are the rows seen of the source and of the target. `classes` is how many were compared one by one.
    """

    outcome: Outcome
    p_value: float
    counts: tuple[int, int]
    classes: int
    nuisance: Nuisance = field(repr=False)

    @property
    def passed(self) -> bool:
        return self.outcome == "shift"

    @property
    def reason(self) -> str:
        return _REASONS[self.outcome].format(p=self.p_value)

    @property
    def rank(self) -> int:
        return int(self.nuisance.factor.shape[1])

    @property
    def samples(self) -> int:
        return sum(self.counts)

    def lines(self) -> list[tuple[str, str]]:
        noise = "" if self.nuisance.diagonal is None else ", and noise in each feature"
        within = f", compared within {self.classes} classes or clusters" if self.classes > 1 else ""
        return [
            ("pre-flight", f"{'pass' if self.passed else 'no'}. {self.reason}"),
            ("rank", f"{self.rank}{noise}"),
            ("samples", f"{self.counts[0]:,} of the source and {self.counts[1]:,} of the target, unpaired{within}"),
        ]


def compare(
    source: Reservoir, target: Reservoir, guess: labels.Labeller | None, rank: int | None, level: float, seed: int
) -> DomainPreflight:
    """The pre-flight's outcome, and the estimate."""
    pooled, rng = Pooled(source.rows, target.rows), np.random.default_rng(seed)
    counts, zero = (source.count, target.count), Nuisance(np.zeros((len(pooled.scale), 0)))
    # Classes may depend on which row is whose, so only this first test is exact. What follows can only fail a pass.
    if (p := p_value(pooled, Contrast.of(pooled.is_target), level, rng) if pooled.scores.size else 1.0) > level:
        return DomainPreflight("noise", p, counts, 1, zero)
    known = None if source.tags[0] is None else labels.classes(source.tags)
    if guess is None:
        ours = None if known is None else known[pooled.order[~pooled.is_target]]
        contrast = Contrast.of(pooled.is_target, mixture.classes_of(pooled, ours, rng))
    else:
        contrast = _self_labelled(pooled, source, target, known, guess, rng)
    classes, gap = len(contrast.shares), None
    if len(contrast.used) < len(pooled.rows) or classes > 1:
        if p_value(pooled, contrast, level, rng) > level:
            return DomainPreflight("shares", p, counts, classes, zero)
    elif sum(counts) > len(pooled.rows):
        gap = (target.totals.means - source.totals.means) / np.where(pooled.scale > 0, pooled.scale, np.inf)
    nuisance = _in_units(excess(pooled, contrast, rng, gap), pooled.scale, rank)
    return DomainPreflight("shift" if nuisance.trace else "nothing-added", p, counts, classes, nuisance)


def _self_labelled(
    pooled: Pooled,
    source: Reservoir,
    target: Reservoir,
    known: NDArray[Any] | None,
    guess: labels.Labeller,
    rng: np.random.Generator,
) -> Contrast:
    """The contrast within the model's classes.

    Under a strong shift its guesses at the target are mostly wrong, and their classes would put signal into the
    estimate. So it is shown the target only through the filter of the estimate so far.
    """
    ours = guess(source.rows)
    first = labels.classes(ours) if known is None else known
    classes = mixture.classes_of(pooled, first[pooled.order[~pooled.is_target]], rng)
    for _ in range(ROUNDS):
        nuisance = _in_units(excess(pooled, Contrast.of(pooled.is_target, classes), rng), pooled.scale, None)
        rows = target.rows
        if nuisance.trace and source.variance.any():
            rows = rows - Wiener.of(nuisance, source).removed(rows)
        guesses = labels.classes(np.concatenate([ours, guess(rows)]))
        before, classes = classes, (guesses if known is None else labels.translated(guesses, known))[pooled.order]
        if before is not None and np.mean((before != classes)[pooled.is_target]) < SETTLED:
            break
    return Contrast.of(pooled.is_target, classes)


def _in_units(standardised: Nuisance, scale: Floats, rank: int | None) -> Nuisance:
    """The nuisance's leading directions in the data's units. They are chosen first, so the units do not matter."""
    factor = principal_scores(standardised.factor)[:, :rank] * scale[:, None]
    return Nuisance(factor, None if standardised.diagonal is None else standardised.diagonal * scale**2)

"""Bounds on the mean of exp(sX) for a bounded X."""

from collections.abc import Callable
from functools import partial

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Poly
from matchproof.theory.library import cumulants, expectation
from matchproof.theory.library.cumulants import Cumulant
from matchproof.theory.library.elementary import ZERO, number
from matchproof.theory.library.expectation import Mean, Space
from matchproof.theory.library.inference import added, multiple, plus_zeros
from matchproof.theory.search.analysis.probability.evaluation import Evaluator
from matchproof.theory.search.analysis.probability.tails.comparing import is_mean_of, shown, tidied
from matchproof.theory.search.analysis.probability.tails.ranges import ceiling
from matchproof.theory.search.analysis.probability.terms import means_in
from matchproof.theory.sizes import SCALAR

# A bound for s·X, from a fixed s and a random X that has no parts to take apart.
Leaf = Callable[[Evaluator, Space, Poly, Poly], Cumulant | None]


def _in_a_range(means: Evaluator, space: Space, x: Poly) -> tuple[Mean, Theorem, Theorem] | None:
    """The mean of x, x − a ≥ 0 and b − x ≥ 0."""
    below = ceiling(means, space, x)
    if not (below and (above := ceiling(means, space, -x))):
        return None
    mean = means.mean(space, x, cumulants.between(space, above, below, x, means.outcome(space).sure).exists)
    return (mean, above, below) if mean else None


def hoeffding(means: Evaluator, space: Space, s: Poly, x: Poly) -> Cumulant | None:
    found = _in_a_range(means, space, x)
    return found and cumulants.by_hoeffding(s, *found, means.outcome(space).sure)


def poisson(means: Evaluator, space: Space, s: Poly, x: Poly) -> Cumulant | None:
    """The bound of the multiplicative form, for a bounded variable that is not negative."""
    if not (found := _in_a_range(means, space, x)) or found[1].poly != x:
        return None
    return cumulants.by_the_chord(s, *found, means.outcome(space).sure)


def _spread(means: Evaluator, square: Mean) -> Theorem:
    """v − E(X²) ≥ 0, for an assumed bound v, or else for that mean itself."""
    for theorem in means.setting.facts("psd", "pd") if means_in(square.value) else ():
        own = means_in(theorem.poly)
        if own and theorem.poly.shape == SCALAR and not any(is_mean_of(a, "exp", "indicator") for a in own):
            gap = means.restated(theorem)
            if not means_in(gap.poly + square.value):
                return gap
    return number(0)


def _bennett(is_centred: bool, means: Evaluator, space: Space, s: Poly, x: Poly) -> Cumulant | None:
    sign = means.setting.prove(f.psd(s)) or means.setting.prove(f.psd(-s))
    x = x if sign and sign.poly == s else -x
    if not (sign and (below := ceiling(means, space, x)) and (mean := means.mean(space, x))):
        return None
    centre, sure = mean.value if is_centred else ZERO, means.outcome(space).sure
    if not (square := means.mean(space, (x - centre) ** 2)):
        return None
    # Where the mean is not known, the width of the range stands for the distance from the mean to its end.
    step = tidied(means, below.poly + x - centre)
    below = plus_zeros(below, [multiple(step, -1)])
    if means_in(below.poly + x - centre) and (above := ceiling(means, space, -x)):
        below = added([below, expectation.monotone(above, mean.mapped((above.poly - x).__add__), sure)])
    b = below.poly + x - centre
    if not (positive := shown(means, f.pd(b)) if b.terms else number(0)):
        return None
    found = cumulants.by_bennett(
        sign, mean.mapped((-centre).__add__), square, below, positive, _spread(means, square), sure
    )
    return found.shifted(sign.poly * centre)


def two_points(means: Evaluator, space: Space, s: Poly, x: Poly) -> Cumulant | None:
    """The generating function of the law on the two ends of the range, which is the least bound for that mean."""
    found = _in_a_range(means, space, x)
    return found and cumulants.by_the_ends(s, *found, means.outcome(space).sure)


def leaves(degree: int) -> list[Leaf]:
    """The bounds for a bounded variable. Those by the variance come first if moments of this degree are in sight."""
    by_range, by_variance = [hoeffding, poisson], [partial(_bennett, True), partial(_bennett, False)]
    return [*by_variance, *by_range] if degree > 1 else [*by_range, *by_variance]

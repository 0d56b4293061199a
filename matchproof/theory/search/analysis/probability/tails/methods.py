"""The methods for upper bounds on probabilities, on means of exponentials, and on means of maxima."""

from collections.abc import Callable, Iterator

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import events as chances
from matchproof.theory.library import inference, termwise
from matchproof.theory.library.elementary import exp
from matchproof.theory.library.inference import added, multiple, plus_zeros, times
from matchproof.theory.search.algebra.monomials import by_power, operators_in
from matchproof.theory.search.analysis.probability.context import has_open_mean
from matchproof.theory.search.analysis.probability.evaluation import Evaluator, means_for
from matchproof.theory.search.analysis.probability.tails import assumed, bounded, chernoff, events, generating
from matchproof.theory.search.analysis.probability.tails.comparing import (
    Found,
    as_exponential,
    body_of,
    by_its_sign,
    cancelled,
    is_mean_of,
    knowing,
    on_its_conditions,
    shown,
)
from matchproof.theory.search.analysis.probability.tails.goals import Tail
from matchproof.theory.search.analysis.probability.tails.ranges import widths
from matchproof.theory.search.analysis.probability.terms import means_in
from matchproof.theory.search.analysis.setting import Effort, Setting, method
from matchproof.theory.search.tactic import first_of
from matchproof.theory.sizes import SCALAR

MAX_TRIED = 2


def _linear_in(setting: Setting, goal: Atom, fits: Callable[[Atom], object]) -> list[tuple[Atom, Poly]]:
    """The atoms that fit and in which an inequality is linear, each with the factor of its negative."""
    if goal.op not in ("psd", "pd") or goal.args[0].shape != SCALAR or not has_open_mean(setting, goal):
        return []
    found = [(atom, by_power(goal.args[0], atom)) for atom in goal.args[0].atoms if fits(atom)]
    return [(atom, -powers[1]) for atom, powers in found if max(powers) == 1]


def _rises(factor: Poly) -> bool:
    return any(c > 0 for c in factor.terms.values())


def _divided(means: Evaluator, goal: Atom, x: Poly, factor: Poly, at_most: Callable[[Evaluator, Poly], Found]) -> Found:
    """The goal r − factor·x ≥ 0, by a proof that x is `at_most` r/factor."""
    rest = goal.args[0] + factor * x

    def positive(inner: Evaluator, sign: Theorem) -> Found:
        step = cancelled(inner, rest * f.inverse(factor))
        if not (found := at_most(inner, rest * f.inverse(factor) - step.poly)):
            return None
        zeros = [multiple(step, factor), multiple(inference.cancelled(sign), -rest)]
        return plus_zeros(times(sign, found), zeros)

    return by_its_sign(means, factor, positive, lambda inner: shown(inner, goal))


def _probabilities(setting: Setting, goal: Atom) -> list[tuple[Atom, Poly]]:
    found = _linear_in(setting, goal, lambda atom: is_mean_of(atom, "indicator"))
    return sorted(found, key=lambda pair: (not _rises(pair[1]), -len(repr(pair[0]))))[:MAX_TRIED]


def _bound_a_probability(means: Evaluator, goal: Atom, atom: Atom, factor: Poly) -> Found:
    space, body = means.opened(atom)
    p, step = body.atoms[0].args[0], None
    if not _rises(factor):
        # A lower bound on a probability is an upper bound on that of the complement.
        step = inference.scaled_equation(chances.complementary(space, p), -factor)
        p, factor, goal = f.negation(p), -factor, inference.restated(goal, goal.args[0] - step.poly)

    def at_most(inner: Evaluator, bound: Poly) -> Found:
        return events.at_most(Tail(inner, space, p, rules.assume(p), bound, goal.op == "pd"))

    found = _divided(means, goal, chances.probability(space, p), factor, at_most)
    return found and (inference.transferred(found, step, 1) if step else found)


@method(Effort.ROUTINE, _probabilities, share=0.75)
def bound_a_tail(setting: Setting, goal: Atom, effort: Effort) -> Found:
    means = means_for(setting, goal)
    means = knowing(means, *widths(means))
    return first_of(_bound_a_probability(means, goal, *pair) for pair in _probabilities(setting, goal))


def _is_generating(atom: Atom) -> bool:
    inner = atom.args[0].lone_atom if atom.op == "log" else atom
    return inner is not None and is_mean_of(inner, "exp")


def _exponentials(setting: Setting, goal: Atom) -> list[tuple[Atom, Poly]]:
    return [pair for pair in _linear_in(setting, goal, _is_generating) if _rises(pair[1])][:1]


@method(Effort.ROUTINE, _exponentials, share=0.6)
def bound_a_generating_function(setting: Setting, goal: Atom, effort: Effort) -> Found:
    """Proves an upper bound on the mean of an exponential, or on its logarithm."""
    ((atom, factor),) = _exponentials(setting, goal)

    def proofs(means: Evaluator, bound: Poly) -> Iterator[Found]:
        for leaf in bounded.leaves(0):
            if not (found := generating.of_a_mean(means, means_in(atom)[0], leaf)):
                continue
            if atom.op == "log":
                gap = shown(means, f.build(goal.op, [bound - found.bound]), Effort.THOROUGH)
                yield gap and on_its_conditions(means, added([gap, found.logarithm]))
            elif len(bound.terms) == 1 and (top := as_exponential(means, bound)):
                gap = shown(means, f.build(goal.op, [top.exponent - found.bound]), Effort.THOROUGH)
                yield gap and on_its_conditions(means, chernoff.concluded(found.below, found.bound, gap, top))
            else:
                gap = shown(means, f.build(goal.op, [bound - exp(found.bound)]), Effort.THOROUGH)
                yield gap and on_its_conditions(means, added([gap, found.below]))

    return _divided(means_for(setting, goal), goal, atom.poly, factor, lambda *pair: first_of(proofs(*pair)))


def _maxima(setting: Setting, goal: Atom) -> list[tuple[Atom, Poly]]:
    """A mean of a maximum in a goal with a logarithm, or any mean if the generating function is bounded."""
    weak = f.psd(goal.args[0]) if goal.op == "zero" and goal.args[0].shape == SCALAR else goal
    found = _linear_in(setting, weak, lambda atom: atom.op == "E") if weak.op == "psd" else []
    is_steep = "log" in operators_in(goal) and goal.op == "psd"
    return [
        (atom, factor)
        for atom, factor in found
        if (is_steep and _rises(factor) and operators_in(atom) & {"max", "max_entry"})
        or (not operators_in(goal) & {"exp", "indicator"} and len(found) == 1 and assumed.at_every_parameter(setting))
    ][:1]


@method(Effort.ROUTINE, _maxima, share=0.7)
def bound_a_maximum(setting: Setting, goal: Atom, effort: Effort) -> Found:
    """Bounds a mean by Jensen's inequality for the exponential."""
    ((atom, factor),), means = _maxima(setting, goal), means_for(setting, goal)

    def from_one_side(k: int) -> Found:
        sign = k if _rises(factor) else -k
        return _divided(
            means,
            f.psd(goal.args[0] * k),
            atom.poly * sign,
            factor * (k * sign),
            lambda inner, bound: first_of(chernoff.mean_at_most(inner, atom, sign, bound)),
        )

    above = from_one_side(1)
    return above if goal.op == "psd" else above and (below := from_one_side(-1)) and termwise.squeezed(above, below)


def _is_of_an_exponential(_: Setting, goal: Atom) -> bool:
    return goal.op == "integrable" and (atom := body_of(goal).lone_atom) is not None and atom.op == "exp"


@method(Effort.EVIDENT, _is_of_an_exponential, share=0.8)
def has_a_generating_function(setting: Setting, goal: Atom, effort: Effort) -> Found:
    means = means_for(setting, goal)
    found = generating.of_a_mean(means, goal, bounded.hoeffding)
    return on_its_conditions(means, found.exists) if found else None

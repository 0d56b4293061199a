"""Markov's inequality for a power or another function of a statistic, and those of Cantelli and Paley-Zygmund."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Poly
from matchproof.theory.library import elementary, events, inference, termwise
from matchproof.theory.library.expectation import Mean
from matchproof.theory.library.inference import added, gram
from matchproof.theory.search.algebra.monomials import by_power, operators_in
from matchproof.theory.search.analysis.probability import certainty, terms
from matchproof.theory.search.analysis.probability.evaluation import Evaluator
from matchproof.theory.search.analysis.probability.tails.comparing import (
    Found,
    by_its_sign,
    is_mean_of,
    shown,
)
from matchproof.theory.search.analysis.probability.tails.goals import Tail
from matchproof.theory.search.analysis.probability.tails.ranges import as_a_square, ceiling
from matchproof.theory.search.analysis.setting import Effort, Setting
from matchproof.theory.search.indexed.positions import is_magnitude
from matchproof.theory.sizes import SCALAR

FOURTH = 4


def _from_a_product(
    tail: Tail,
    a: Poly,
    b: Poly,
    derive: Callable[[Theorem], Theorem],
    otherwise: Callable[[Tail], Found] = Tail.trivially,
) -> Found:
    """The goal, if it follows from b − a·P ≥ 0, which is derived from a > 0."""
    if not (gap := tail.compared(a * tail.bound - b)):
        return None

    def positive(_: Evaluator, sign: Theorem) -> Theorem:
        tail.means.fuel.burn(300)
        return inference.divided(added([derive(sign), gap]), sign, tail.bound - tail.probability)

    return by_its_sign(tail.means, a, positive, lambda means: otherwise(replace(tail, means=means)))


def _by_markov(tail: Tail, mean: Mean, sign: Theorem, above: Theorem) -> Found:
    """The goal, from the mean of g, g ≥ 0, and g − a ≥ 0 on the event. If that is strict then a may be 0."""
    a, sure = mean.body - above.poly, tail.means.outcome(tail.space).sure

    def at_zero(inner: Tail) -> Found:
        if found := inner.trivially():
            return found
        if not (inference.is_strict(above) and (level := shown(inner.means, f.psd(a)))):
            return None
        if not (small := shown(inner.means, f.psd(-mean.value), Effort.THOROUGH)):
            return None
        bound = inner.compared(tail.bound)
        return bound and added([bound, events.never(tail.event, mean, sign, added([above, level]), small, sure)])

    def derive(_: Theorem) -> Theorem:
        return events.by_markov(tail.event, mean, sign, above, sure)

    return _from_a_product(tail, a, mean.value, derive, at_zero)


def _by_a_power(tail: Tail, x: Poly, k: int) -> Found:
    """By the mean of xᵏ, where x is at least a threshold on the event. If k is 1, x is measured from its floor."""
    means, space = tail.means, tail.space
    if k == 1:
        sign = means.outcome(space).sign(x) or ceiling(means, space, -x)
        return _by_markov(tail, mean, sign, tail.holds) if sign and (mean := means.mean(space, sign.poly)) else None
    if not ((level := shown(means, f.psd(x - tail.holds.poly))) and (mean := means.mean(space, x**k))):
        return None
    return _by_markov(tail, mean, gram(x ** (k // 2)), elementary.powers_rise(level, tail.holds, k))


def _by_two_moments(tail: Tail, x: Poly) -> Iterator[Found]:
    """By the inequalities of Cantelli and of Paley and Zygmund."""
    means, level = tail.means, x - tail.holds.poly
    if not ((first := means.mean(tail.space, x)) and (second := means.mean(tail.space, x * x))):
        return
    if not (d := shown(means, f.psd(level - first.value))):
        return
    v, event = second.value - first.value**2, tail.event
    if low := shown(means, f.psd(-level)):
        derive = partial(events.by_paley_zygmund, event, first.mapped(Poly.__neg__), second, tail.holds, low, d)
        yield _from_a_product(tail, second.value, second.value - d.poly**2, derive)
    yield _from_a_product(tail, v + d.poly**2, v, partial(events.by_cantelli, event, first, second, tail.holds, d))


def _at_the_threshold(g: Poly, u: Poly, random: terms.Variables) -> Poly | None:
    """The value of g where u is 0, if u is affine in something random that decides it."""
    atoms = [atom for atom in u.atoms if atom.free & random]
    if len(atoms) != 1 or not (c := by_power(u, atoms[0]).get(1)) or len(c.terms) > 1:
        return None
    value = -terms.fixed_part(u, random) * f.inverse(c)
    if (level := terms.with_value(g, atoms[0], value)).free.isdisjoint(random):
        return level
    return _at_the_threshold(g, atoms[0].args[0] - value, random) if is_magnitude(atoms[0]) else None


def _rises(setting: Setting, g: Poly, level: Poly) -> Found:
    """g − level ≥ 0"""
    a, b = g.lone_atom, level.lone_atom
    if a and b and a.op == b.op == "exp":
        return (found := _rises(setting, a.args[0], b.args[0])) and termwise.exponentiated(b.args[0], found)
    return setting.prove(f.psd(g - level), Effort.ROUTINE) or setting.prove(f.psd(g - level), Effort.THOROUGH)


def by_a_function(tail: Tail) -> Iterator[Found]:
    """By the mean of something in sight that is at least its value at the threshold, on the event."""
    means, outcome, random = tail.means, tail.means.outcome(tail.space), terms.variables(tail.space)
    for atom in (a for a in tail.in_sight() if a.shape == SCALAR and not is_mean_of(a, "indicator")):
        for _, g in certainty.fitted(atom, tail.space):
            is_new = len(g.terms) == 1 and (g.depth > 1 or len(terms.parts(g)[1]) > 2)
            if not is_new or not (level := _at_the_threshold(g, tail.holds.poly, random)):
                continue
            sign = outcome.sign(g) or outcome.setting.prove(f.psd(g), Effort.ROUTINE)
            above = sign and means.fuel.try_with_half(_rises, outcome.setting.knowing(tail.holds), g, level)
            if sign and above and (mean := means.mean(tail.space, g)):
                yield _by_markov(tail, mean, sign, above)


def at_most(tail: Tail) -> Iterator[Found]:
    """Proofs of a bound on the probability that u ≥ 0."""
    means, u, random = tail.means, tail.holds.poly, terms.variables(tail.space)
    x = u - terms.fixed_part(u, random)
    if square := as_a_square(u, random):
        yield _by_a_power(tail, square, 1)
    is_size = bool(square) or any(is_magnitude(a) or a.op == "root" for a in x.atoms if a.free & random)
    mean = None if is_size else means.mean(tail.space, x)
    centred = [x - mean.value] if mean and mean.value.terms else []
    # The first moment of a magnitude is of use only if the claim writes one.
    is_written = mean or any({"max", "root"} & operators_in(atom) for atom in tail.in_sight())
    bases = {2: [square]} if square else {1: [x] if is_written else [], 2: [*centred, x], FOURTH: [*centred, x]}
    for k in [FOURTH, 2, 1] if tail.degree >= FOURTH else [2, 1] if tail.degree > 1 else [1, 2]:
        yield from (_by_a_power(tail, each, k) for each in bases.get(k, []))
    if mean:
        yield from _by_two_moments(tail, x)

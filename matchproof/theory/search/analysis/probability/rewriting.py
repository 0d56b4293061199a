"""Pointwise equations that bring the body of a mean to one form."""

import itertools
from collections.abc import Iterator, Sequence

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.laws import indicator
from matchproof.theory.kernel.means import is_affine
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly, chain, product, total
from matchproof.theory.library import elementary, inference, magnitudes
from matchproof.theory.library.elementary import ONE, Exponential
from matchproof.theory.library.expectation import Space, indicator_value
from matchproof.theory.library.inference import chained, scaled_equation
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import excess, inside, operators_in
from matchproof.theory.search.analysis.probability import terms
from matchproof.theory.search.analysis.probability.context import Means
from matchproof.theory.search.analysis.probability.terms import monomials, parts, replacing
from matchproof.theory.search.indexed.positions import is_magnitude
from matchproof.theory.sizes import SCALAR


def at_truth_value(poly: Poly, p: Atom, truth: int, *premises: Theorem) -> Theorem:
    """poly − other = 0, where the other has 1 or 0 for the indicator of p, as the premises decide."""
    return replacing(poly, indicator(p).atoms[0], indicator_value(p, truth, *premises))


def of_indicator(p: Atom, value: Poly, conditions: Sequence[Atom], *premises: Theorem) -> Theorem:
    """indicator(p) − value = 0, for a polynomial in the indicators of conditions that decide p."""
    cases = []
    for truths in itertools.product((0, 1), repeat=len(conditions)):
        assumed = [q if truth else f.negation(q) for q, truth in zip(conditions, truths, strict=True)]
        known, steps, rest = [*map(rules.assume, assumed), *premises], [], value
        for q, truth in zip(conditions, truths, strict=True):
            steps.append(at_truth_value(rest, q, truth, *known))
            rest -= steps[-1].poly
        whole = chained([indicator_value(p, int(rest == ONE), *known), scaled_equation(chained(steps), -1)])
        cases.append(elementary.discharged(whole, assumed))
    return tautology(f.zero(indicator(p) - value), cases)


def _by_logic(p: Atom) -> Theorem | None:
    """The indicator of a compound condition by those of its parts, and that of x > 0 by that of x ≤ 0."""
    if p.op == "not":
        return of_indicator(p, ONE - indicator(p.args[0]), p.args)
    # A bound on all the entries of a vector stays, whether it is strict or not.
    tops = (
        [c for (s, _), c in p.args[0].terms.items() if s and s[-1].op == "max_entry"] if p.op in ("psd", "pd") else []
    )
    if (tops[0] > 0 if len(tops) == 1 else p.op == "pd") and (opposite := inference.opposite_order(p)):
        return of_indicator(p, ONE - indicator(opposite), [opposite], fact("trichotomy", p.args, []))
    if p.op not in ("and", "or"):
        return None
    pair = p.args[0], f.build(p.op, list(p.args[1:]))
    a, b = map(indicator, pair)
    return of_indicator(p, a * b if p.op == "and" else a + b - a * b, pair)


def _of_exponentials(atoms: Sequence[Atom], random: terms.Variables) -> Theorem:
    """A product of exponentials, with one for what is fixed and one for each group of variables."""
    exponent = total(SCALAR, (atom.args[0] for atom in atoms))
    groups = terms.connected(term.free & random for term in monomials(exponent))
    new = [total(SCALAR, (term for term in monomials(exponent) if term.free & group)) for group in groups]
    new += [each for each in [terms.fixed_part(exponent, random)] if each.terms]
    if new == [atom.args[0] for atom in atoms]:
        return rules.number(exponent * 0)
    before, after = (
        elementary.exp_of_sum([*map(Exponential.itself, each)]) for each in ([a.args[0] for a in atoms], new)
    )
    return chained([after.equation, scaled_equation(before.equation, -1)])


def _of_magnitude(atom: Atom) -> Theorem | None:
    """The magnitude of a product as the product of two."""
    if len(atom.args[0].terms) != 1:
        return None
    c, scalars, _ = parts(atom.args[0])
    if abs(c) != 1:
        sign = magnitudes.magnitude_of_signed(elementary.number(abs(c)))
        whole = magnitudes.magnitude_of_product(ONE * abs(c), product(scalars))
        return chained([whole, scaled_equation(sign, magnitudes.magnitude(product(scalars)))])
    return magnitudes.magnitude_of_product(scalars[0].poly, product(scalars[1:])) if scalars[1:] else None


def _of_scalars(means: Means, space: Space, scalars: Sequence[Atom]) -> Iterator[tuple[Sequence[Atom], Theorem | None]]:
    """Some of the factors, and perhaps an equation that rewrites their product."""
    if exponentials := [atom for atom in scalars if atom.op == "exp"]:
        yield exponentials, _of_exponentials(exponentials, terms.variables(space))
    for atom in dict.fromkeys(scalars):
        times = scalars.count(atom)
        if is_magnitude(atom):
            yield (
                ([atom] * 2, magnitudes.magnitude_square(atom.args[0])) if times > 1 else ([atom], _of_magnitude(atom))
            )
        elif atom.op == "root" and times >= atom.detail and (sign := means.outcome(space).sign(atom.args[0])):
            yield [atom] * atom.detail, magnitudes.root_power(sign, atom.detail)
        elif atom.op == "indicator" and times > 1:
            yield [atom] * 2, scaled_equation(of_indicator(atom.args[0], atom.poly**2, atom.args), -1)
        elif atom.op == "indicator":
            yield [atom], _by_logic(atom.args[0])
        elif atom.op == "inv" and (x := atom.args[0].lone_atom) and x in scalars:
            nonzero = means.outcome(space).setting.prove(f.negation(f.zero(x.poly)))
            yield [atom, x], nonzero and inference.cancellations(nonzero, x.poly)[0]


def _piecewise(term: Poly, atom: Atom) -> Theorem:
    """The term by the two cases of a maximum in it, each with its indicator."""
    a, b = atom.args
    p, cases = f.psd(a - b), []
    pieces = [terms.with_value(term, atom, end) for end in (b, a)]
    value = indicator(p) * pieces[1] + (ONE - indicator(p)) * pieces[0]
    for truth, case in enumerate(map(rules.assume, (f.negation(p), p))):
        ordered = case if truth else inference.by_trichotomy(f.psd(b - a), a - b, case)
        chosen = replacing(term, atom, magnitudes.larger(a if truth else b, ordered))
        whole = chained([chosen, scaled_equation(indicator_value(p, truth, case), pieces[0] - pieces[1])])
        cases.append(rules.discharge(whole, case.conclusion))
    return tautology(f.zero(term - value), cases)


def simpler(means: Means, space: Space, term: Poly) -> Theorem | None:
    """term − other = 0, for a single term whose scalars are all random. None if it is in normal form."""
    _, scalars, word = parts(term)
    # The chain rule gives a gradient entry by entry.
    if "gradient" in operators_in(term) and (whole := summation.simplified(term)):
        return whole
    for used, equation in _of_scalars(means, space, scalars):
        if equation and equation.poly.terms:
            return scaled_equation(equation, product(excess(scalars, tuple(used))) * chain(word, term.shape[0]))
    # Means under these laws are known piece by piece.
    smooth = frozenset(x for x, law in space if law.atoms[0].op in ("normal", "uniform"))
    kinks = (a for a in inside(term) if a.op == "max" and a.free & smooth and a.free <= term.free)
    if terms.variables(space) <= smooth and (
        kink := next((a for a in kinks if is_affine(a.args[0] - a.args[1], smooth)), None)
    ):
        return _piecewise(term, kink)
    return None

"""Scalar factors that a relation or a matrix can do without, as 1/n in is_pd(XᵀX/n)."""

from collections.abc import Callable
from fractions import Fraction
from functools import reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly, Word, scalar
from matchproof.theory.library import inference
from matchproof.theory.search.algebra.monomials import excess
from matchproof.theory.sizes import SCALAR

# The strongest known inequality on a polynomial.
Signs = Callable[[Poly], Theorem | None]


def positive_atom(atom: Atom, signs: Signs) -> Theorem | None:
    """atom > 0, for a size, a variable or determinant known to be positive, or the reciprocal of one of these."""
    if atom.shape != SCALAR:
        return None
    if atom.op == "size":
        return inference.traced(inference.identity(atom.detail))
    if atom.op == "inv" and (base := atom.args[0].lone_atom):
        found = positive_atom(base, signs)
        return found and inference.reciprocal(found)
    found = signs(atom.poly) if atom.op in ("var", "det") else None
    return found if found and inference.is_strict(found) else None


def common_scalars(poly: Poly) -> Word:
    """The scalars that every term has."""
    common = next(iter(poly.terms), ((), ()))[0]
    for scalars, _ in poly.terms:
        if not (common := excess(common, excess(common, scalars))):
            break
    return common


def without(poly: Poly, factor: Word) -> Poly:
    return Poly(poly.shape, {(excess(scalars, factor), word): c for (scalars, word), c in poly.terms.items()})


def positive_factor(poly: Poly, signs: Signs) -> tuple[Theorem, Poly] | None:
    """(c > 0, rest) with poly = c·rest, where c is a product of positive atoms, and neither is a number."""
    found = [(atom, sign) for atom in common_scalars(poly) if (sign := positive_atom(atom, signs))]
    if not found or (rest := without(poly, tuple(atom for atom, _ in found))).constant is not None:
        return None
    return reduce(inference.times, (sign for _, sign in found)), rest


def multiplied(theorem: Theorem, positive: Theorem) -> Theorem:
    """An equation or an inequality times a positive number."""
    if theorem.conclusion.op == "zero":
        return inference.scaled_equation(theorem, positive.poly)
    return inference.times(positive, theorem)


def divided(theorem: Theorem, positive: Theorem, rest: Poly) -> Theorem:
    """A relation on positive · rest, or the denial of an equation on it, for the rest."""
    match theorem.conclusion.op:
        case "zero":
            return fact("cancel", [positive.poly, rest], [inference.invertible(positive), theorem])
        case "not":
            vanishes = rules.discharge(multiplied(rules.assume(f.zero(rest)), positive), f.zero(rest))
            return tautology(f.negation(f.zero(rest)), [theorem, vanishes])
    return inference.divided(theorem, positive, rest)


def cancelled(poly: Poly) -> Poly:
    """The polynomial with each x·inv(x) struck out. This proves nothing: it is equal only where no such x is zero."""
    terms: dict[tuple[Word, Word], Fraction] = {}
    for (scalars, word), c in poly.terms.items():
        for atom in scalars:
            if atom.op == "inv" and (base := atom.args[0].lone_atom) and base in scalars and atom in scalars:
                scalars = excess(scalars, (atom, base))
        terms[scalars, word] = terms.get((scalars, word), Fraction(0)) + c
    return Poly(poly.shape, terms)


def primitive(m: Poly, signs: Signs) -> tuple[Poly, Poly]:
    """(c, c·M) with c > 0, where c·M has coprime whole coefficients and no positive factor or denominator."""
    factor, m = scalar(1 / m.content), m * (1 / m.content)
    for atom in m.atoms:
        while atom.op == "inv" and atom in m.atoms and positive_atom(atom, signs):
            factor, m = factor * atom.args[0], cancelled(m * atom.args[0])
    positive, rest = positive_factor(m, signs) or (inference.identity(1), m)
    return factor * f.inverse(positive.poly), rest

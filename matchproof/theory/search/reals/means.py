"""Proves a polynomial that vanishes where all unknowns are 1, by weighted arithmetic and geometric means.

A linear programme shares the positive terms out among the negative ones. This covers Muirhead's inequality, and it may
use an equation such as abc = 1.
"""

from fractions import Fraction

from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly, Word, product
from matchproof.theory.library import elementary, inference
from matchproof.theory.library.elementary import log
from matchproof.theory.library.inference import multiple, plus_zeros, times
from matchproof.theory.search.positivity import exact
from matchproof.theory.search.reals import quotients
from matchproof.theory.search.reals.functions import is_function, sides
from matchproof.theory.search.reals.scope import Goal, Scope

MAX_COLUMNS = 6000


def _terms(poly: Poly) -> list[Word]:
    """The products that have a positive coefficient."""
    return [scalars for (scalars, _), c in poly.terms.items() if c > 0]


def _column(n: Word, top: Word, bottom: Word, atoms: list[Atom]) -> dict[object, Fraction]:
    """What n·log(top/bottom) adds to the coefficient of each n·log x."""
    return {(n, x): Fraction(k) for x in atoms if (k := top.count(x) - bottom.count(x))}


def by_means(scope: Scope, goal: Goal) -> Theorem | None:
    """Adds up multiples of m − n − n·log(m/n) ≥ 0, for positive terms m and negative ones n, until no log is left."""
    poly, atoms = goal.poly, goal.poly.atoms
    positive, negative = _terms(poly), _terms(-poly)
    is_fit = not goal.strict and len(atoms) > 1 and sum(poly.terms.values()) == 0 and not any(map(is_function, atoms))
    if (
        not is_fit
        or len(positive) * len(negative) > MAX_COLUMNS
        or not all(map(scope.positive, (x.poly for x in atoms)))
    ):
        return None
    equations = [t for t in scope.facts if t.conclusion.op == "zero" and set(t.poly.atoms) <= set(atoms)]
    binomials = [t for t in equations if sorted(t.poly.terms.values()) == [-1, 1]]
    pairs = [(m, n) for n in negative for m in positive]
    columns = [{m: Fraction(1), n: Fraction(-1)} | _column(n, m, n, atoms) for m, n in pairs]
    # An equation between two products makes the log of their ratio zero.
    free = [(n, inference.scaled_equation(t, side)) for n in negative for t in binomials for side in (1, -1)]
    columns += [_column(n, _terms(t.poly)[0], _terms(-t.poly)[0], atoms) for n, t in free]
    scope.fuel.burn(80 + len(columns) // 2)
    if (weights := exact.nonnegative({scalars: c for (scalars, _), c in poly.terms.items()}, columns)) is None:
        return None
    signs = {term: sign for term in (*positive, *negative) if (sign := scope.positive(product(term)))}
    logs = {
        term: inference.sum_of_zeros(quotients.expanded(scope, log(sign.poly)).multiples, poly)
        for term, sign in signs.items()
    }
    cancels = {n: fact("inverse", [product(n)], [elementary.nonzero(signs[n])]) for n in negative}

    def gap(m: Word, n: Word) -> Theorem:
        """m − n − n·log(m/n) ≥ 0, in the logs of the unknowns."""
        scope.fuel.burn(20 + len(m) + len(n))
        zeros = [multiple(cancels[n], -product(m)), multiple(logs[m], product(n)), multiple(logs[n], -product(n))]
        return plus_zeros(times(signs[n], elementary.log_tangent(signs[m], signs[n])), zeros)

    proofs = [inference.scaled(w, gap(*pair)) for pair, w in zip(pairs, weights, strict=False) if w]
    shifts = zip(free, weights[len(pairs) :], strict=True)
    zeros = [multiple(inference.equal_values(log, t, sides(t.poly)[0]), product(n) * -w) for (n, t), w in shifts if w]
    return quotients.restated(scope, plus_zeros(inference.added(proofs), zeros), poly)

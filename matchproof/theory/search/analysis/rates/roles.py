"""Tells the parameters of a problem from its unknowns, and scales away the parameters in which it is homogeneous."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

import numpy as np
from flint import fmpz_mat

from matchproof.theory.kernel.terms import Atom
from matchproof.theory.search.analysis.rates.elimination import Elimination, Fact, is_norm, is_value
from matchproof.theory.search.analysis.rates.ring import Monomial, Ring, Terms
from matchproof.theory.search.analysis.sequences.instances import is_term
from matchproof.theory.sizes import SCALAR

# The degree of each variable under one scaling.
Grading = dict[int, Fraction]


def weights(ring: Ring, monomials: Iterable[Monomial]) -> set[int]:
    """The scalars that multiply a vector."""
    return {k for m in monomials if not ring.vectors.isdisjoint(m) for k in m} - ring.vectors


def _is_in_a_point(atom: Atom, ring: Ring) -> bool:
    """Whether a function of one number is taken at it."""
    values = (each for each in ring.atoms if each.op in ("apply", "gradient") and is_value(each))
    points = (each.args[1] for each in values if each.args[1].shape == SCALAR and not is_term(each))
    return any(((atom,), ()) in point.terms for point in points)


def parameters(ring: Ring, facts: Sequence[Terms], signed: set[int]) -> set[int]:
    """Few scalars, without which each monomial is an inner product, one value, or a product of two other scalars."""
    monomials = list(dict.fromkeys(m for terms in facts for m in terms))
    found = weights(ring, monomials)

    def is_function_value(k: int) -> bool:
        return is_value(atom := ring.atoms[k]) and atom.op not in ("gradient", "max") and not is_norm(atom)

    # The proof of a goal such as δ² ≤ R²‖g‖², where δ is a gap in value, has multipliers that depend on δ.
    products = ([k for k in m if k not in ring.vectors and is_function_value(k)] for m in facts[0])
    found.update(k for values in products if len(values) > 1 and ring.vectors for k in values)

    def order(k: int) -> tuple[object, ...]:
        atom = ring.atoms[k]
        return is_value(atom), _is_in_a_point(atom, ring), k not in signed, atom.op == "apply", k

    for k in sorted({k for m in monomials for k in m} - found - ring.vectors, key=order):
        rests = [[j for j in m if j not in found] for m in monomials if k in m]
        is_weight = any(j != k and (k in signed or is_function_value(j)) for rest in rests for j in rest)
        if max(map(len, rests)) > 2 or (is_weight and not any(order(k)[:2])):
            found.add(k)
    return found


def scalings(
    elimination: Elimination, facts: Sequence[Terms], candidates: list[int], fixed: Iterable[int] = ()
) -> dict[int, Grading]:
    """For as many positive candidates as can be set to 1 together, the first ones first, the scaling that does it.

    Every fact is homogeneous under each scaling, which moves no other chosen candidate and no `fixed` variable.
    """
    used = {k for terms in facts for m in terms for k in m}.difference(fixed)
    # The variables that the equations on degrees leave free are the last ones.
    order = [*sorted(used.difference(candidates), key=elimination.ring.vectors.__contains__), *reversed(candidates)]
    pairs = dict.fromkeys((next(iter(terms)), m) for terms in facts for m in terms)
    if not candidates or not pairs:
        return {}
    elimination.fuel.burn(5 + len(pairs) * len(order) // 200)
    gaps = np.array([[a.count(k) - b.count(k) for k in order] for a, b in pairs])
    reduced, denominator, rank = fmpz_mat((gaps.T @ gaps).tolist()).rref()
    rows = {order[next(j for j, c in enumerate(row) if c)]: row for row in reduced.tolist()[:rank]}
    found = {}
    for k in (k for k in candidates if k not in rows):
        grading = {pivot: Fraction(-int(row[order.index(k)]), int(denominator)) for pivot, row in rows.items()}
        if all(c.denominator == 1 for j, c in grading.items() if j not in elimination.ring.vectors):
            found[k] = grading | {k: Fraction(1)}
    return found


def degree(monomial: Monomial, grading: Grading) -> Fraction:
    return sum((grading[k] for k in monomial if k in grading), Fraction(0))


def lower_bounds(facts: Iterable[Fact]) -> dict[int, bool]:
    """The variables that one fact says are not negative, each with whether it is positive."""
    found: dict[int, bool] = {}
    for fact in facts:
        rest, constant = [m for m in fact.terms if m], fact.terms.get((), 0)
        if len(rest) == len(rest and rest[0]) == 1 and fact.terms[rest[0]] > 0 >= constant:
            found[rest[0][0]] = found.get(rest[0][0], False) or fact.is_strict or constant < 0
    return found

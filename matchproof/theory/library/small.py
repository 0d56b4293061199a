"""Derived rules for vectors and matrices whose size is a number, and for the maxima that they come to."""

from fractions import Fraction

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Poly, eye, scalar, total
from matchproof.theory.library import inference
from matchproof.theory.library.coordinates import new_hole, new_index
from matchproof.theory.library.equations import between, multiplied
from matchproof.theory.library.inference import added, by_logic, plus_zeros
from matchproof.theory.library.matrices import cancel_left, unit_is_nonzero
from matchproof.theory.library.positions import by_witness, position_cases, units
from matchproof.theory.sizes import SCALAR


def _determinant(rows: list[list[Poly]]) -> Poly:
    return total(SCALAR, (x * _cofactor(rows, 0, k) for k, x in enumerate(rows[0]))) if rows else scalar(1)


def _cofactor(rows: list[list[Poly]], j: int, k: int) -> Poly:
    return _determinant([row[:k] + row[k + 1 :] for row in rows[:j] + rows[j + 1 :]]) * (-1) ** (j + k)


def adjugate(rows: list[list[Poly]]) -> tuple[Poly, Poly]:
    """The adjugate and the determinant of the matrix with these entries."""
    n = len(rows)
    parts = (y @ x.T * _cofactor(rows, j, k) for j, x in enumerate(units(n)) for k, y in enumerate(units(n)))
    return total((n, n), parts), _determinant(rows)


def above_maximum(z: Poly, first: Theorem, second: Theorem) -> Theorem:
    """z ≥ max(x, y) from z ≥ x and z ≥ y."""
    x, y = z - first.poly, z - second.poly
    larger = f.maximum(x, y)
    cases = [(first, f.zero(larger - x)), (second, f.zero(larger - y))]
    each = [rules.discharge(plus_zeros(bound, [between(-1, rules.assume(p))]), p) for bound, p in cases]
    return tautology(f.psd(z - larger), [fact("maximum", [x, y], []), *each])


def largest_entry(v: Poly, n: int) -> Theorem:
    """max(v) = max(v₀, v₁, …)."""
    whole, i = f.opaque("max_entry", v), new_index(n, v)
    known = fact("largest-entry", [v], [])
    every = by_logic(f.forall(i, f.psd(whole - i.poly.T @ v)), [known])
    bounds = [rules.instantiate(every, e) if every.conclusion.op == "forall" else every for e in units(n)]
    # The maximum so far, that it is at least each entry so far, and that max(v) is at least it.
    top, above, bound = whole - bounds[0].poly, [inference.zero_is_psd(SCALAR)], bounds[0]
    for other in bounds[1:]:
        entry = whole - other.poly
        larger, definition = f.maximum(top, entry), fact("maximum", [top, entry], [])
        above = [added([each, by_logic(f.psd(larger - top), [definition])]) for each in above]
        above.append(by_logic(f.psd(larger - entry), [definition]))
        top, bound = larger, above_maximum(whole, bound, other)
    attained, each_case = f.zero(i.poly.T @ v - whole), []
    for e, theorem in zip(units(n), above, strict=True):
        there = rules.assume(f.zero(i.poly - e))
        found = plus_zeros(theorem, [between(-v.T, there), between(1, rules.assume(attained))])
        each_case.append(rules.discharge(found, there.conclusion))
    below = by_witness(known, i, attained, tautology(f.psd(top - whole), [position_cases(i, n), *each_case]))
    return inference.by_trichotomy(f.zero(whole - top), whole - top, bound, below)


def largest_root(m: Poly, symmetric: Theorem) -> tuple[Theorem, Theorem]:
    """λI − M ⪰ 0 and det(λI − M) = 0, for the largest eigenvalue λ."""
    gap = m**0 * f.opaque("lambda_max", m) - m
    known, u = fact("largest-eigenvalue", [m], [symmetric]), new_hole((m.shape[0], 1), m, *symmetric.hypotheses)
    holds, invertible = (
        f.both(f.zero(u.poly.T @ u.poly - eye(1)), f.zero(-gap @ u.poly)),
        f.negation(f.zero(f.det(gap))),
    )
    unit, eigen = map(rules.assume, holds.args)
    vanishes = rules.discharge(
        cancel_left([gap, u.poly], [rules.assume(invertible), multiplied(-1, eigen)]), invertible
    )
    singular = tautology(f.negation(invertible), [vanishes, unit_is_nonzero([u.poly], [unit])])
    return by_logic(f.psd(gap), [known]), by_witness(known, u, holds, singular)


def absolute(y: Poly) -> tuple[Theorem, Theorem]:
    """|y| ≥ 0 and y² − |y|² = 0."""
    size, known = f.maximum(y, -y), fact("maximum", [y, -y], [])
    twice = added([by_logic(f.psd(size - x), [known]) for x in (y, -y)])
    cases = [(f.zero(size - x), -size - x) for x in (y, -y)]
    each = [rules.discharge(inference.scaled_equation(rules.assume(p), factor), p) for p, factor in cases]
    return inference.scaled(Fraction(1, 2), twice), tautology(f.zero(y * y - size * size), [known, *each])

"""Derived rules for equations between matrices."""

from collections.abc import Callable

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Multiple, Theorem, fact, tautology
from matchproof.theory.kernel.terms import Poly, eye
from matchproof.theory.library import inference
from matchproof.theory.library.coordinates import new_hole, new_index, resolution
from matchproof.theory.sizes import Size


def picked(theorem: Theorem, poly: Poly) -> Theorem:
    """poly = 0, from a conjunction that holds it. Unlike a position, this finds it where conjuncts coincide."""
    return inference.by_logic(f.zero(poly), [theorem])


def between(left: Poly | int, equation: Theorem, right: Poly | int = 1) -> Multiple:
    """left @ equation @ right as `rules.combine` takes it. A number stands for that multiple of the identity."""
    rows, columns = equation.poly.shape
    left = left if isinstance(left, Poly) else eye(rows) * left
    return left, equation, right if isinstance(right, Poly) else eye(columns) * right, None


def multiplied(left: Poly | int, equation: Theorem, right: Poly | int = 1) -> Theorem:
    return rules.combine([between(left, equation, right)])


def difference(first: Theorem, *others: Theorem) -> Theorem:
    """One equation less the others."""
    return rules.combine([between(1, first), *(between(-1, other) for other in others)])


def transposed(equation: Theorem) -> Theorem:
    return fact("transpose-zero", [equation.poly], [equation])


def trace_of(equation: Theorem) -> Theorem:
    one = eye(equation.poly.shape[0])
    return rules.combine([(one, equation, one, eye(1))])


def product_of(a: Poly, first: Theorem, b: Poly, second: Theorem) -> Theorem:
    """ab − xy = 0 for numbers, from a − x = 0 and b − y = 0."""
    return rules.combine([inference.multiple(first, b), inference.multiple(second, a - first.poly)])


def nonzero(poly: Poly) -> Theorem:
    """That a rational number is not zero."""
    assert poly.constant
    return inference.by_trichotomy(f.negation(f.zero(poly)), poly, rules.number(poly if poly.constant > 0 else -poly))


def nonzero_factor(x: Poly, y: Poly, product: Theorem) -> Theorem:
    """x ≠ 0 from xy ≠ 0."""
    vanishes = rules.discharge(inference.scaled_equation(rules.assume(f.zero(x)), y), f.zero(x))
    return tautology(f.negation(f.zero(x)), [vanishes, product])


def in_coordinates(n: Size, linear: Callable[[Poly], Poly]) -> Theorem:
    """linear(I) = Σₖ linear(eₖeₖᵀ)."""
    whole = linear(eye(n))
    k, hole = new_index(n, whole), new_hole((n, n), whole)
    template, core = linear(hole.poly), k.poly @ k.poly.T
    resolved = rules.equals_for_equals(resolution(n), f.summed(k, core), hole, template)
    return difference(rules.sum_inside(k, core, hole, template), resolved)

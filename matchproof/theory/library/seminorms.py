"""Lemmas on the norm that a semidefinite matrix gives. They speak of its square, and so need no roots."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Poly
from matchproof.theory.library import inference
from matchproof.theory.library.inference import added, form, from_powers, gram, multiple, plus_zeros, times
from matchproof.theory.library.matrices import SQUARE, TALL, cauchy_schwarz
from matchproof.theory.library.record import proves

TWO_BOUNDS = {
    "let": {"G": SQUARE, "X": TALL, "Y": TALL, "a": "real", "b": "real"},
    "assume": ["is_psd(G)", "a >= 0", "b >= 0", "trace(X.T @ G @ X) <= a**2", "trace(Y.T @ G @ Y) <= b**2"],
}


@proves(**TWO_BOUNDS, show="trace(X.T @ G @ Y)**2 <= (a*b)**2")
def bounded_inner_product(g: Poly, x: Poly, y: Poly, a: Poly, b: Poly, *premises: Theorem) -> Theorem:
    """An inner product is at most the product of two bounds on the norms"""
    centre, _, _, of_x, of_y = premises
    return added([cauchy_schwarz([g, x, y], [centre]), times(gram(b), of_x), times(form(centre, x), of_y)])


@proves(**TWO_BOUNDS, show="trace((X + Y).T @ G @ (X + Y)) <= (a + b)**2")
def bounded_sum(g: Poly, x: Poly, y: Poly, a: Poly, b: Poly, *premises: Theorem) -> Theorem:
    """The triangle inequality, for two bounds on the norms"""
    centre, of_a, of_b, of_x, of_y = premises
    squares = bounded_inner_product([g, x, y, a, b], premises)
    cross = from_powers(times(of_a, of_b), (x.T @ g @ y).trace(), 2, squares)
    symmetric = fact("psd-is-symmetric", [g], [centre])
    return plus_zeros(added([of_x, of_y, cross, cross]), [(x.T, symmetric, y, a**0)])


@proves(let={"x": "real", "y": "real", "c": "real"}, assume=["x <= c", "y <= c"], show="max(x, y) <= c")
def least_upper_bound(x: Poly, y: Poly, c: Poly, *bounds: Theorem) -> Theorem:
    """A maximum is at most any bound on both numbers"""
    proofs = [fact("maximum", [x, y], [])]
    for value, bound in zip((x, y), bounds, strict=True):
        case = f.zero(f.maximum(x, y) - value)
        proofs.append(rules.discharge(inference.weakened(plus_zeros(bound, [multiple(rules.assume(case), -1)])), case))
    return tautology(f.psd(c - f.maximum(x, y)), proofs)

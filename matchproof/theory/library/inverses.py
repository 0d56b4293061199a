"""Lemmas on the inverse of a matrix after an update of low rank."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Poly, scalar
from matchproof.theory.library.determinants import has_left_inverse
from matchproof.theory.library.equations import between, nonzero
from matchproof.theory.library.inference import cancellations
from matchproof.theory.library.matrices import left_inverse
from matchproof.theory.library.record import proves

SQUARE = "matrix(n, n)"


def inverse_is(m: Poly, left: Poly, undoes: Theorem) -> tuple[Theorem, Theorem]:
    """det(M) ≠ 0 and inv(M) = L, from LM = I."""
    invertible = has_left_inverse([m, left], [undoes])
    return invertible, left_inverse([m, left], [invertible, undoes])


@proves(
    let={"A": SQUARE, "U": "matrix(n, k)", "C": "matrix(k, k)", "V": "matrix(k, n)"},
    assume=["det(A) != 0", "det(C) != 0", "det(inv(C) + V @ inv(A) @ U) != 0"],
    show="det(A + U @ C @ V) != 0 and "
    "inv(A + U @ C @ V) == inv(A) - inv(A) @ U @ inv(inv(C) + V @ inv(A) @ U) @ V @ inv(A)",
)
def woodbury(a: Poly, u: Poly, c: Poly, v: Poly, *invertible: Theorem) -> Theorem:
    """The Woodbury identity"""
    r = f.inverse(a)
    small = f.inverse(c) + v @ r @ u
    of_a, of_c, of_small = (cancellations(*pair)[0] for pair in zip(invertible, (a, c, small), strict=True))
    w = r @ u @ f.inverse(small)
    undoes = rules.combine([between(a**0 - w @ v, of_a), between(-r @ u, of_small, c @ v), between(w, of_c, v)])
    found = inverse_is(a + u @ c @ v, r - w @ v @ r, undoes)
    return tautology(f.both(*(each.conclusion for each in found)), found)


@proves(
    let={"A": SQUARE, "u": "vector(n)", "v": "vector(n)"},
    assume=["det(A) != 0", "1 + dot(v, inv(A) @ u) != 0"],
    show="det(A + outer(u, v)) != 0 and "
    "inv(A + outer(u, v)) == inv(A) - inv(A) @ outer(u, v) @ inv(A)/(1 + dot(v, inv(A) @ u))",
)
def sherman_morrison(a: Poly, u: Poly, v: Poly, invertible: Theorem, denominator: Theorem) -> Theorem:
    """The Sherman-Morrison formula"""
    return woodbury([a, u, scalar(1), v.T], [invertible, nonzero(scalar(1)), denominator])


@proves(
    let={"A": "matrix(m, n)", "B": "matrix(n, m)", "c": "real"},
    assume=["det(c*eye(m) + A @ B) != 0", "det(c*eye(n) + B @ A) != 0"],
    show="inv(c*eye(m) + A @ B) @ A == A @ inv(c*eye(n) + B @ A)",
)
def push_through(a: Poly, b: Poly, c: Poly, first: Theorem, second: Theorem) -> Theorem:
    """The push-through identity"""
    p, q = (m + m**0 * c for m in (a @ b, b @ a))
    undone = between(-f.inverse(p) @ a, cancellations(second, q)[1])
    return rules.combine([undone, between(1, cancellations(first, p)[0], a @ f.inverse(q))])

"""Lemmas on the square root of a positive semidefinite matrix."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Poly, variable
from matchproof.theory.library import eigenvalues, inference, matrices
from matchproof.theory.library.eigenvalues import SQUARE, SYMMETRIC, by_energy, in_trace, symmetry
from matchproof.theory.library.equations import between
from matchproof.theory.library.generic import proves_once, without_witnesses
from matchproof.theory.library.inference import added, form, gram, multiple, parts, plus_zeros, times, weakened
from matchproof.theory.sizes import Size


def root_of(semidefinite: Theorem) -> list[Theorem]:
    """√M ⪰ 0 and √M·√M = M, from M ⪰ 0."""
    return parts(fact("matrix-root", [semidefinite.poly], [weakened(semidefinite)]))


@proves_once(let={"P": SYMMETRIC, "N": SYMMETRIC}, assume=["is_psd(P)", "is_psd(P @ P - N @ N)"], show="is_psd(P - N)")
def order_of_squares(p: Poly, n: Poly, sign: Theorem, squares: Theorem) -> Theorem:
    """The Loewner order passes from squares to their roots"""
    t, name = eigenvalues.largest(n - p), variable("u", (p.shape[0], 1))
    u, wrong = name.poly, rules.assume(f.pd(t))
    hypotheses = eigenvalues.eigenpair(n - p, u, t)
    unit, eigen = map(rules.assume, hypotheses)
    # With Nu = Pu + tu:  uᵀ(P² − N²)u = −2t·uᵀPu − t²
    at_most = plus_zeros(form(squares, u), [between((n @ u + p @ u + u * t).T, eigen), multiple(unit, t * t)])
    cross = times(wrong, form(sign, u))
    negative = inference.refuting_by_sum(wrong.conclusion, at_most, cross, cross, times(wrong, wrong))
    negative = without_witnesses(negative, eigenvalues.top_eigenvector(n - p), [name], hypotheses)
    return added([eigenvalues.ceiling(n - p), eigenvalues.times_identity(negative, p)])


@proves_once(let={"A": SQUARE, "B": SQUARE}, assume=["is_psd(A)", "is_psd(B - A)"], show="is_psd(sqrtm(B) - sqrtm(A))")
def root_monotone(a: Poly, b: Poly, sign: Theorem, ordered: Theorem) -> Theorem:
    """The square root is operator monotone"""
    (low, of_low), (high, of_high) = root_of(sign), root_of(added([sign, ordered]))
    squares = plus_zeros(ordered, [multiple(of_high), multiple(of_low, -1)])
    return order_of_squares([high.poly, low.poly], [high, squares])


@proves_once(
    let={"P": SQUARE, "Q": "matrix(m, m)", "B": "matrix(m, n)"},
    assume=["is_psd(P)", "is_psd(Q)", "B @ P @ P == Q @ Q @ B"],
    show="B @ P == Q @ B",
)
def intertwined_squares(p: Poly, q: Poly, b: Poly, of_p: Theorem, of_q: Theorem, squares: Theorem) -> Theorem:
    """What intertwines the squares of two semidefinite matrices intertwines them"""
    # X = BP − QB has QX + XP = 0, so tr(XᵀQX) + tr(XPXᵀ) = 0, and both terms vanish.
    x = b @ p - q @ b
    left = fact("null-form", [q, x], [of_q, plus_zeros(form(of_p, x.T), [in_trace(x.T, squares, -1)])])
    right = fact("null-form", [p, x.T], [of_p, plus_zeros(form(of_q, x), [in_trace(x.T, squares, -1)])])
    return by_energy(x, [in_trace(b, right), in_trace(b.T, left, -1), in_trace(x @ b.T, symmetry(of_q))])


@proves_once(let={"M": SQUARE, "R": SQUARE}, assume=["is_psd(R)", "R @ R == M"], show="sqrtm(M) == R")
def root_unique(m: Poly, r: Poly, sign: Theorem, square: Theorem) -> Theorem:
    """A matrix has only one semidefinite square root"""
    root, defining = root_of(plus_zeros(gram(r), [between(1, symmetry(sign), r), multiple(square, -1)]))
    same = rules.combine([multiple(defining), multiple(square, -1)])
    return intertwined_squares([root.poly, r, m**0], [root, sign, same])


@proves_once(
    let={"A": SQUARE, "C": "matrix(m, m)", "B": "matrix(m, n)"},
    assume=["is_psd(A)", "is_psd(C)", "B @ A == C @ B"],
    show="B @ sqrtm(A) == sqrtm(C) @ B",
)
def root_commutes(a: Poly, c: Poly, b: Poly, of_a: Theorem, of_c: Theorem, commute: Theorem) -> Theorem:
    """What commutes with a matrix commutes with its root, and what intertwines two intertwines their roots"""
    (p, of_p), (q, of_q) = root_of(of_a), root_of(of_c)
    squares = rules.combine([multiple(commute), between(b, of_p), between(-1, of_q, b)])
    return intertwined_squares([p.poly, q.poly, b], [p, q, squares])


@proves_once(
    let={"M": SQUARE, "u": "vector(n)", "a": "real"},
    assume=["is_psd(M)", "a >= 0", "M @ u == a*u"],
    show="sqrtm(M) @ u == sqrt(a)*u",
)
def root_eigenvector(m: Poly, u: Poly, a: Poly, of_m: Theorem, of_a: Theorem, eigen: Theorem) -> Theorem:
    """The root has the same eigenvectors, and the roots of the eigenvalues"""
    (p, of_p), (q, of_q) = parts(rules.root(of_a, 2)), root_of(of_m)
    squares = rules.combine([multiple(eigen, -1), between(u, of_p), between(-1, of_q, u)])
    return inference.scaled_equation(intertwined_squares([p.poly, q.poly, u], [p, q, squares]), -1)


@proves_once(let={"M": SQUARE}, assume=["is_pd(M)"], show="is_pd(sqrtm(M))")
def root_definite(m: Poly, definite: Theorem) -> Theorem:
    """The root of a definite matrix is definite"""
    root, square = root_of(definite)
    s, singular = root.poly, f.zero(f.det(root.poly))
    product = tautology(f.zero(f.det(s @ s) - f.det(s) ** 2), [fact("det-product", [s, s], [])])
    same = inference.equal_values(f.det, square, s @ s)
    vanishes = rules.combine([multiple(product), multiple(same, -1), multiple(rules.assume(singular), f.det(s))])
    invertible = tautology(f.negation(singular), [rules.discharge(vanishes, singular), inference.invertible(definite)])
    return fact("psd-invertible", [s], [root, invertible])


@proves_once(let={"M": SQUARE}, assume=["is_pd(M)"], show="sqrtm(inv(M)) == inv(sqrtm(M))")
def root_of_inverse(m: Poly, definite: Theorem) -> Theorem:
    """The root of the inverse is the inverse of the root"""
    root, square = root_definite([m], [definite]), root_of(definite)[1]
    r, cancels = f.inverse(root.poly), inference.cancelled(root)
    undoes = rules.combine([between(-r @ r, square), between(r, cancels, root.poly), multiple(cancels)])
    same = inference.scaled_equation(matrices.left_inverse([m, r @ r], [inference.invertible(definite), undoes]), -1)
    return root_unique([f.inverse(m), r], [weakened(inference.reciprocal(root)), same])


@proves_once(let={"c": "real", "M": SQUARE}, assume=["c >= 0", "is_psd(M)"], show="sqrtm(c*M) == sqrt(c)*sqrtm(M)")
def root_of_multiple(c: Poly, m: Poly, of_c: Theorem, of_m: Theorem) -> Theorem:
    """The root of a multiple is the product of the roots"""
    (p, of_p), (q, of_q) = parts(rules.root(of_c, 2)), root_of(of_m)
    square = rules.combine([multiple(of_q, p.poly**2), multiple(of_p, m)])
    return root_unique([c * m, p.poly * q.poly], [times(p, q), square])


def root_of_number(sign: Theorem, n: Size) -> Theorem:
    """√(c·I) = √c·I, from c ≥ 0."""
    (root, square), one = parts(rules.root(weakened(sign), 2)), inference.identity(n)
    premises = [weakened(times(root, one)), inference.scaled_equation(square, one.poly)]
    return root_unique([one.poly * sign.poly, one.poly * root.poly], premises)

"""Lemmas on the operator norm and the Frobenius norm. Of a vector, both are its length."""

from fractions import Fraction
from functools import lru_cache

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Poly, eye, variable
from matchproof.theory.library import coordinates, eigenvalues, inference, magnitudes, matrices, matrix_roots
from matchproof.theory.library.eigenvalues import SQUARE, SYMMETRIC, ceiling, largest, times_identity
from matchproof.theory.library.generic import proves_once, without_witnesses
from matchproof.theory.library.inference import (
    added,
    congruent,
    form,
    from_powers,
    gram,
    multiple,
    parts,
    plus_zeros,
    times,
    weakened,
)
from matchproof.theory.sizes import SCALAR

MATRIX = "matrix(m, n)"
FACTORS = {"A": "matrix(m, k)", "B": "matrix(k, n)"}
SCALED = {"let": {"A": MATRIX, "c": "real", "k": "real"}, "assume": ["c <= k", "-k <= c"]}


@lru_cache(maxsize=256)
def operator_root(a: Poly) -> list[Theorem]:
    """‖A‖ ≥ 0, and that ‖A‖² is λmax(AᵀA), or AᵀA itself if that is a number."""
    square = gram(a)
    sign = square if a.shape[1] == 1 else eigenvalues.of_identity(added([ceiling(square.poly), square]))
    return parts(rules.root(weakened(sign), 2))


@lru_cache(maxsize=256)
def frobenius_root(a: Poly) -> list[Theorem]:
    """‖A‖_F ≥ 0 and ‖A‖_F² = tr(AᵀA)."""
    return parts(rules.root(weakened(inference.traced(gram(a))), 2))


def equal(below: Theorem, above: Theorem) -> Theorem:
    """x = 0 from x ≥ 0 and −x ≥ 0."""
    return inference.by_trichotomy(f.zero(below.poly), below.poly, weakened(below), weakened(above))


def gram_ceiling(a: Poly) -> tuple[Theorem, Theorem]:
    """‖A‖ ≥ 0 and ‖A‖²·I − AᵀA ⪰ 0."""
    sign, square = operator_root(a)
    if a.shape[1] == 1:
        return sign, inference.as_inequality(square)
    return sign, plus_zeros(ceiling(a.T @ a), [multiple(square, eye(a.shape[1]))])


def _with_room(a: Poly, room: Theorem) -> tuple[Theorem, Theorem]:
    """c > 0 and c²·I − AᵀA ⪰ 0, where c is ‖A‖ plus a positive number."""
    sign, cap = gram_ceiling(a)
    return added([sign, room]), weakened(added([cap, times_identity(times(room, added([room, sign, sign])), a)]))


def _below(a: Poly, sign: Theorem, cap: Theorem) -> Theorem:
    return opnorm_bound([a, sign.poly], [weakened(sign), weakened(cap)])


def frobenius_below(a: Poly, sign: Theorem, energy: Theorem) -> Theorem:
    """‖A‖_F ≤ c from c ≥ 0 and tr(AᵀA) ≤ c²."""
    own, square = frobenius_root(a)
    return from_powers(sign, own.poly, 2, plus_zeros(energy, [multiple(square, -1)]))


@proves_once(let={"A": MATRIX, "c": "real"}, assume=["c >= 0", "is_psd(c**2*eye(n) - A.T @ A)"], show="opnorm(A) <= c")
def opnorm_bound(a: Poly, c: Poly, sign: Theorem, cap: Theorem) -> Theorem:
    """A bound on the Gram matrix bounds the operator norm"""
    own, square = operator_root(a)
    top = cap if cap.poly.shape == SCALAR else eigenvalues.below(a.T @ a, cap)
    return from_powers(sign, own.poly, 2, plus_zeros(top, [multiple(square, -1)]))


@proves_once(let=FACTORS, show="opnorm(A @ B) <= opnorm(A)*opnorm(B)")
def opnorm_product(a: Poly, b: Poly) -> Theorem:
    """The operator norm is submultiplicative"""
    (r, of_a), (s, of_b) = gram_ceiling(a), gram_ceiling(b)
    return _below(a @ b, times(r, s), added([congruent(of_a, b), times(times(r, r), of_b)]))


@proves_once(let={"A": MATRIX}, show="opnorm(A.T) == opnorm(A)")
def opnorm_transpose(a: Poly) -> Theorem:
    """Transposing keeps the operator norm"""

    def at_most(x: Poly) -> Theorem:
        wrong = f.pd(operator_root(x.T)[0].poly - operator_root(x)[0].poly)
        room = inference.scaled(Fraction(1, 2), rules.assume(wrong))
        c, cap = _with_room(x, room)
        # With G = XXᵀ:  c²(c² − G) = (c² − G)² + X(c² − XᵀX)Xᵀ
        gap = eye(x.shape[0]) * c.poly**2 - x @ x.T
        cap = inference.divided(added([gram(gap), congruent(cap, x.T)]), times(c, c), gap)
        return inference.refuting_by_sum(wrong, _below(x.T, c, cap), room)

    return equal(at_most(a.T), at_most(a))


@proves_once(let={"A": MATRIX}, show="lambda_max(A @ A.T) == lambda_max(A.T @ A)")
def gram_eigenvalues(a: Poly) -> Theorem:
    """The two Gram matrices have the same largest eigenvalue"""

    def squared(x: Poly) -> Theorem:
        """‖X‖² = λmax(XᵀX)"""
        square, g = operator_root(x)[1], x.T @ x
        if g.shape != SCALAR:
            return square
        return inference.chained([square, equal(eigenvalues.below(g, inference.zero_is_psd(SCALAR)), ceiling(g))])

    both = operator_root(a)[0].poly + operator_root(a.T)[0].poly
    return rules.combine([multiple(squared(a.T), -1), multiple(squared(a)), multiple(opnorm_transpose([a], []), both)])


@proves_once(let={"A": MATRIX, "B": MATRIX}, show="opnorm(A + B) <= opnorm(A) + opnorm(B)")
def opnorm_triangle(a: Poly, b: Poly) -> Theorem:
    """The triangle inequality for the operator norm"""
    wrong = f.pd(operator_root(a + b)[0].poly - operator_root(a)[0].poly - operator_root(b)[0].poly)
    room = inference.scaled(Fraction(1, 3), rules.assume(wrong))
    (r, of_a), (s, of_b) = _with_room(a, room), _with_room(b, room)
    # rs((r + s)² − (A + B)ᵀ(A + B)) = s(r + s)(r² − AᵀA) + r(r + s)(s² − BᵀB) + (sA − rB)ᵀ(sA − rB)
    c = added([r, s])
    whole = added([times(times(s, c), of_a), times(times(r, c), of_b), gram(a * s.poly - b * r.poly)])
    cap = inference.divided(whole, times(r, s), eye(a.shape[1]) * c.poly**2 - (a + b).T @ (a + b))
    return inference.refuting_by_sum(wrong, _below(a + b, c, cap), room)


@proves_once(**SCALED, show="opnorm(c*A) <= k*opnorm(A)")
def opnorm_multiple(a: Poly, c: Poly, k: Poly, upper: Theorem, lower: Theorem) -> Theorem:
    """A multiple has at most that multiple of the operator norm"""
    (r, cap), sign = gram_ceiling(a), inference.scaled(Fraction(1, 2), added([upper, lower]))
    return _below(a * c, times(sign, r), added([times(times(sign, sign), cap), times(times(upper, lower), gram(a))]))


@proves_once(let={"A": SYMMETRIC}, show="is_psd(opnorm(A)*eye(n) - A)")
def opnorm_above_symmetric(a: Poly) -> Theorem:
    """In the Loewner order, a symmetric matrix is at most its operator norm"""
    r, cap = gram_ceiling(a)
    return matrix_roots.order_of_squares([a**0 * r.poly, a], [times_identity(r, a), cap])


@proves_once(let={"A": SQUARE}, show="is_psd(2*opnorm(A)*eye(n) - A - A.T)")
def opnorm_above_symmetric_part(a: Poly) -> Theorem:
    """In the Loewner order, the symmetric part of a matrix is at most its operator norm"""
    at_most = plus_zeros(opnorm_triangle([a, a.T], []), [multiple(opnorm_transpose([a], []), -1)])
    return added([opnorm_above_symmetric([a + a.T], []), times_identity(at_most, a)])


@proves_once(let={"A": SYMMETRIC}, show="opnorm(A) == lambda_max(A) or opnorm(A) == -lambda_min(A)")
def opnorm_of_symmetric(a: Poly) -> list[Theorem]:
    """The operator norm of a symmetric matrix is the size of one of its extreme eigenvalues"""

    def if_larger(x: Poly) -> Theorem:
        larger = rules.assume(f.psd(largest(x) - largest(-x)))
        upper, lower = ceiling(x), added([ceiling(-x), times_identity(larger, x)])
        sign = eigenvalues.of_identity(inference.scaled(Fraction(1, 2), added([upper, lower])))
        cap = fact("commuting-product", [upper.poly, lower.poly], [upper, lower, rules.number(x * 0)])
        same = equal(eigenvalues.below(x, opnorm_above_symmetric([x], [])), _below(x, sign, cap))
        return rules.discharge(same, larger.conclusion)

    return [if_larger(a), if_larger(-a), fact("trichotomy", [largest(a) - largest(-a)], [])]


@proves_once(let={"A": SYMMETRIC}, assume=["is_psd(A)"], show="opnorm(A) == lambda_max(A)")
def opnorm_of_semidefinite(a: Poly, semidefinite: Theorem) -> Theorem:
    """The operator norm of a semidefinite matrix is its largest eigenvalue"""
    upper = ceiling(a)
    sign = eigenvalues.of_identity(added([upper, semidefinite]))
    lower = added([times_identity(sign, a), semidefinite])
    cap = fact("commuting-product", [upper.poly, lower.poly], [upper, lower, rules.number(a * 0)])
    return equal(eigenvalues.below(a, opnorm_above_symmetric([a], [])), _below(a, sign, cap))


@proves_once(let=FACTORS, show="norm(A @ B) <= opnorm(A)*norm(B)")
def norm_product(a: Poly, b: Poly) -> Theorem:
    """A matrix stretches a length, or a Frobenius norm, by at most its operator norm"""
    (r, cap), (s, square) = gram_ceiling(a), frobenius_root(b)
    return frobenius_below(a @ b, times(r, s), plus_zeros(form(cap, b), [multiple(square, r.poly**2)]))


@proves_once(let={"A": MATRIX, "B": MATRIX}, show="trace(A.T @ B) <= norm(A)*norm(B)")
def inner_product_bound(a: Poly, b: Poly) -> Theorem:
    """An inner product is at most the product of the norms"""
    (r, of_r), (s, of_s), one = frobenius_root(a), frobenius_root(b), weakened(inference.identity(a.shape[0]))
    squares = matrices.cauchy_schwarz([one.poly, a, b], [one])
    powers = plus_zeros(squares, [multiple(of_r, s.poly**2), multiple(of_s, (a.T @ a).trace())])
    return from_powers(times(r, s), (a.T @ b).trace(), 2, powers)


@proves_once(let={"A": MATRIX, "B": MATRIX}, show="norm(A + B) <= norm(A) + norm(B)")
def norm_triangle(a: Poly, b: Poly) -> Theorem:
    """The triangle inequality for lengths and for the Frobenius norm"""
    (r, of_r), (s, of_s), inner = frobenius_root(a), frobenius_root(b), inner_product_bound([a, b], [])
    return frobenius_below(a + b, added([r, s]), plus_zeros(added([inner, inner]), [multiple(of_r), multiple(of_s)]))


@proves_once(**SCALED, show="norm(c*A) <= k*norm(A)")
def norm_multiple(a: Poly, c: Poly, k: Poly, upper: Theorem, lower: Theorem) -> Theorem:
    """A multiple has at most that multiple of the Frobenius norm"""
    (r, square), sign = frobenius_root(a), inference.scaled(Fraction(1, 2), added([upper, lower]))
    energy = plus_zeros(times(times(upper, lower), inference.traced(gram(a))), [multiple(square, k * k)])
    return frobenius_below(a * c, times(sign, r), energy)


@proves_once(let={"u": "vector(m)", "v": "vector(n)"}, show="norm(outer(u, v)) == norm(u)*norm(v)")
def norm_of_outer(u: Poly, v: Poly) -> Theorem:
    """The Frobenius norm of an outer product is the product of the lengths"""
    (r, of_r), (s, of_s), (t, of_t) = frobenius_root(u), frobenius_root(v), frobenius_root(u @ v.T)
    same = rules.combine([multiple(of_t), multiple(of_r, -(s.poly**2)), multiple(of_s, -(u.T @ u))])
    at_least = from_powers(t, r.poly * s.poly, 2, inference.as_inequality(same))
    at_most = from_powers(times(r, s), t.poly, 2, inference.as_inequality(inference.scaled_equation(same, -1)))
    return equal(at_least, at_most)


@proves_once(let={"A": MATRIX}, show="opnorm(A) <= norm(A)")
def opnorm_below_norm(a: Poly) -> Theorem:
    """The operator norm is at most the Frobenius norm"""
    (r, square), one = frobenius_root(a), weakened(inference.identity(a.shape[1]))
    cap = fact("below-trace", [one.poly, a.T @ a], [one, gram(a)])
    return _below(a, r, plus_zeros(cap, [multiple(square, one.poly)]))


@proves_once(let={"v": "vector(n)"}, show="opnorm(diag(v)) == norm(v, oo)")
def opnorm_of_diagonal(v: Poly) -> Theorem:
    """The operator norm of a diagonal matrix is the maximum norm of its entries"""
    i, j, d = variable("i", v.shape, "index"), variable("j", v.shape, "index"), f.diag(v)
    entry, term = i.poly.T @ v, magnitudes.magnitude(j.poly.T @ v)
    sizes, picked = f.summed(j, term * j.poly), coordinates.pick(j, term, i.poly)
    top, caps, bounds = f.opaque("max_entry", sizes), [], []
    largest_size = inference.transferred(magnitudes.below_largest(sizes, i.poly), picked, 1)
    for side in (1, -1):
        each = rules.generalise(added([largest_size, magnitudes.at_most_magnitude(entry * side)]), i)
        caps.append(eigenvalues.diagonal_bound([v * side, top], [each]))
        bounds.append(eigenvalues.diagonal_entry(opnorm_above_symmetric([d * side], []), v * side, i.poly))
    square = fact("commuting-product", [cap.poly for cap in caps], [*caps, rules.number(d * 0)])
    at_most = _below(d, eigenvalues.of_identity(inference.scaled(Fraction(1, 2), added(caps))), square)
    attained = rules.assume(f.zero(i.poly.T @ sizes - top))
    at_least = plus_zeros(magnitudes.magnitude_at_most(entry, *bounds), [multiple(attained), multiple(picked, -1)])
    return equal(without_witnesses(at_least, magnitudes.largest_entry(sizes)[1], [i], [attained.conclusion]), at_most)

"""Lemmas on the nuclear norm. Each rests on the polar decomposition, by which that norm is an inner product."""

from fractions import Fraction

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Poly, eye
from matchproof.theory.library import inference, matrix_roots
from matchproof.theory.library import operator_norms as norms
from matchproof.theory.library.coordinates import new_index
from matchproof.theory.library.eigenvalues import SQUARE, by_energy, in_trace, symmetry
from matchproof.theory.library.equations import between
from matchproof.theory.library.generic import proves_once
from matchproof.theory.library.inference import added, gram, multiple, parts, plus_zeros, times, weakened
from matchproof.theory.library.magnitudes import magnitude_at_most
from matchproof.theory.library.operator_norms import FACTORS, MATRIX, SCALED
from matchproof.theory.library.singular_values import LOW_RANK, norm_by_rank, rank


def nuclear_sign(a: Poly) -> Theorem:
    """‖A‖_* ≥ 0."""
    return inference.traced(matrix_roots.root_of(gram(a))[0])


@proves_once(
    let={"A": MATRIX},
    define={"S": "sqrtm(A.T @ A)", "Q": "A @ pinv(S)"},
    show="Q @ S == A and Q.T @ A == S and opnorm(Q) <= 1",
)
def polar_decomposition(a: Poly) -> list[Theorem]:
    """The polar decomposition: a matrix is a contraction times the root of its Gram matrix"""
    root, square = matrix_roots.root_of(gram(a))
    s, one, penrose = root.poly, eye(a.shape[1]), fact("penrose", [root.poly], [])
    p = f.inverse(s, "pinv")
    first, commute = (tautology(f.zero(x), [penrose]) for x in (s @ p @ s - s, p @ s - s @ p))
    undone = rules.combine([between(-p, square), between(1, commute, s), multiple(first)])
    kernel = p @ s - one
    factored = by_energy(a @ kernel, [in_trace(kernel @ kernel.T, square, -1), in_trace(kernel.T @ s, first)])
    cap = plus_zeros(gram(one - s @ p), [multiple(commute), between(-2, undone, p), between(-p, square, p)])
    return [factored, undone, norms.opnorm_bound([a @ p, eye(1)], [weakened(inference.identity(1)), cap])]


class _Polar:
    """The contraction Q of a matrix A = QS, which has tr(QᵀA) = ‖A‖_*."""

    def __init__(self, a: Poly) -> None:
        self.factored, self.undone, self.contraction = parts(polar_decomposition([a], []))
        self.root = matrix_roots.root_of(gram(a))[0]
        self.inverse = f.inverse(self.root.poly, "pinv")
        self.q = a @ self.inverse

    def nuclear_below(self, bound: Theorem) -> Theorem:
        """‖A‖_* ≤ c from tr(QᵀA) ≤ c."""
        return plus_zeros(bound, [in_trace(1, self.undone)])

    def after(self, b: Poly) -> Theorem:
        """‖BᵀQ‖ ≤ ‖B‖."""
        product = added([norms.opnorm_product([b.T, self.q], []), times(norms.operator_root(b.T)[0], self.contraction)])
        return plus_zeros(product, [multiple(norms.opnorm_transpose([b], []), -1)])


def _paired(q: Poly, b: Poly, bound: Theorem) -> Theorem:
    """tr(QᵀB) ≤ c·‖B‖_* from ‖Q‖ ≤ c."""
    return added([trace_duality([q, b], []), times(bound, nuclear_sign(b))])


@proves_once(let={"A": MATRIX, "B": MATRIX}, show="trace(A.T @ B) <= opnorm(A)*nuclear(B)")
def trace_duality(a: Poly, b: Poly) -> Theorem:
    """The nuclear norm is dual to the operator norm"""
    polar = _Polar(b)
    twice = inference.trace_of_product(norms.opnorm_above_symmetric_part([a.T @ polar.q], []), polar.root)
    found = plus_zeros(inference.scaled(Fraction(1, 2), twice), [in_trace(a.T, polar.factored)])
    return added([found, times(polar.after(a), nuclear_sign(b))])


@proves_once(let={"A": SQUARE}, show="trace(A) <= nuclear(A)")
def trace_below_nuclear(a: Poly) -> Theorem:
    """The trace is at most the nuclear norm"""
    premises = [weakened(inference.identity(1)), inference.zero_is_psd(a.shape)]
    return _paired(a**0, a, norms.opnorm_bound([a**0, eye(1)], premises))


@proves_once(let={"A": SQUARE}, show="sum(abs(A[i, i]), i, n) <= nuclear(A)")
def diagonal_below_nuclear(a: Poly) -> Theorem:
    """The 1-norm of the diagonal is at most the nuclear norm"""
    polar, i = _Polar(a), new_index(a.shape[0], a)
    e, q, s = i.poly, polar.q, polar.root.poly
    # With A = QS:  ±2·eᵀAe ≤ eᵀ(QSQᵀ + S)e
    forms = ((inference.form(polar.root, q.T @ e - e * k), between(e.T * 2 * k, polar.factored, e)) for k in (1, -1))
    sides = [inference.scaled(Fraction(1, 2), plus_zeros(form, [zero])) for form, zero in forms]
    whole = rules.sum_terms(magnitude_at_most(e.T @ a @ e, *sides), i)
    mean = (q @ s @ q.T + s) * Fraction(1, 2)
    zeros = [multiple(fact("trace-in-coordinates", [mean], [])), in_trace(q.T * Fraction(-1, 2), polar.factored)]
    return plus_zeros(whole, [*zeros, in_trace(s**0 * Fraction(-1, 2), polar.undone)])


@proves_once(let={"A": SQUARE}, assume=["is_psd(A)"], show="nuclear(A) == trace(A)")
def nuclear_of_semidefinite(a: Poly, sign: Theorem) -> Theorem:
    """The nuclear norm of a semidefinite matrix is its trace"""
    square = rules.combine([between(1, symmetry(sign), a)])
    return rules.combine([in_trace(1, matrix_roots.root_unique([a.T @ a, a], [sign, square]))])


@proves_once(let={"A": MATRIX, "B": MATRIX}, show="nuclear(A + B) <= nuclear(A) + nuclear(B)")
def nuclear_triangle(a: Poly, b: Poly) -> Theorem:
    """The triangle inequality for the nuclear norm"""
    polar = _Polar(a + b)
    return polar.nuclear_below(added([_paired(polar.q, x, polar.contraction) for x in (a, b)]))


@proves_once(**SCALED, show="nuclear(c*A) <= k*nuclear(A)")
def nuclear_multiple(a: Poly, c: Poly, k: Poly, upper: Theorem, lower: Theorem) -> Theorem:
    """A multiple has at most that multiple of the nuclear norm"""
    polar, sign = _Polar(a * c), inference.scaled(Fraction(1, 2), added([upper, lower]))
    bound = added([norms.opnorm_multiple([polar.q, c, k], [upper, lower]), times(sign, polar.contraction)])
    return polar.nuclear_below(_paired(polar.q * c, a, bound))


@proves_once(let={"A": MATRIX}, show="nuclear(A.T) == nuclear(A)")
def nuclear_transpose(a: Poly) -> Theorem:
    """Transposing keeps the nuclear norm"""

    def at_most(x: Poly) -> Theorem:
        polar = _Polar(x.T)
        bound = plus_zeros(polar.contraction, [multiple(norms.opnorm_transpose([polar.q], []), -1)])
        return polar.nuclear_below(_paired(polar.q.T, x, bound))

    return norms.equal(at_most(a.T), at_most(a))


@proves_once(let=FACTORS, show="nuclear(A @ B) <= opnorm(A)*nuclear(B)")
def nuclear_product(a: Poly, b: Poly) -> Theorem:
    """A matrix stretches a nuclear norm by at most its operator norm"""
    polar = _Polar(a @ b)
    return polar.nuclear_below(_paired(a.T @ polar.q, b, polar.after(a)))


@proves_once(let=FACTORS, show="nuclear(A @ B) <= norm(A)*norm(B)")
def nuclear_of_factors(a: Poly, b: Poly) -> Theorem:
    """The nuclear norm of a product is at most the product of the Frobenius norms"""
    polar = _Polar(a @ b)
    q, of_a, of_b = polar.q, norms.frobenius_root(a)[0], norms.frobenius_root(b)[0]
    contraction = plus_zeros(polar.contraction, [multiple(norms.opnorm_transpose([q], []), -1)])
    shorter = added([norms.norm_product([q.T, a], []), times(contraction, of_a)])
    return polar.nuclear_below(added([norms.inner_product_bound([a.T @ q, b], []), times(shorter, of_b)]))


@proves_once(let={"A": MATRIX}, show="norm(A) <= nuclear(A)")
def norm_below_nuclear(a: Poly) -> Theorem:
    """The Frobenius norm is at most the nuclear norm"""
    (root, square), (own, energy) = matrix_roots.root_of(gram(a)), norms.frobenius_root(a)
    one = weakened(inference.identity(a.shape[1]))
    squares = inference.trace_of_product(fact("below-trace", [one.poly, root.poly], [one, root]), root)
    return inference.from_powers(
        nuclear_sign(a), own.poly, 2, plus_zeros(squares, [in_trace(1, square), multiple(energy, -1)])
    )


@proves_once(**LOW_RANK, show="nuclear(A) <= k*norm(A)")
def nuclear_by_rank(a: Poly, k: Poly, sign: Theorem, low: Theorem) -> Theorem:
    """The nuclear norm is at most the Frobenius norm times the root of the rank"""
    polar = _Polar(a)
    lower = tautology(f.psd(rank(a) - rank(polar.q)), [fact("rank-product", [a, polar.inverse], [])])
    short = added([norm_by_rank([polar.q, k], [sign, added([low, lower])]), times(sign, polar.contraction)])
    inner = norms.inner_product_bound([polar.q, a], [])
    return polar.nuclear_below(added([inner, times(short, norms.frobenius_root(a)[0])]))

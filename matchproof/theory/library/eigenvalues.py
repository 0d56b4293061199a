"""Lemmas on the extreme eigenvalues of a symmetric matrix, and on its eigenvectors."""

from collections.abc import Sequence
from functools import lru_cache, reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Multiple, Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly, eye, scalar, variable
from matchproof.theory.library import coordinates, inference, magnitudes, matrices
from matchproof.theory.library.equations import between
from matchproof.theory.library.generic import opened, proves_once, without_witnesses
from matchproof.theory.library.inference import (
    added,
    by_logic,
    form,
    gram,
    multiple,
    parts,
    plus_zeros,
    times,
    weakened,
)
from matchproof.theory.sizes import SCALAR

SQUARE, SYMMETRIC, VECTOR = "matrix(n, n)", "symmetric(n)", "vector(n)"
_EIGENPAIR = "dot(u, u) == 1 and A @ u == a*u"


def largest(m: Poly) -> Poly:
    """λmax(M)."""
    return f.opaque("lambda_max", m)


@lru_cache(maxsize=256)
def _defining(m: Poly, symmetric: Theorem | None) -> list[Theorem]:
    return parts(fact("largest-eigenvalue", [m], [symmetric or rules.number(m - m.T)]))


def ceiling(m: Poly, symmetric: Theorem | None = None) -> Theorem:
    """λmax(M)·I − M ⪰ 0. A matrix that is its own transpose as written needs no proof of that."""
    return _defining(m, None if m == m.T else symmetric)[0]


def top_eigenvector(m: Poly, symmetric: Theorem | None = None) -> Theorem:
    """That some unit vector u has Mu = λmax(M)·u."""
    return _defining(m, None if m == m.T else symmetric)[1]


def eigenpair(m: Poly, u: Poly, value: Poly) -> list[Atom]:
    """The propositions uᵀu = 1 and Mu = value·u."""
    return [f.zero(u.T @ u - scalar(1)), f.zero(m @ u - u * value)]


def for_each_eigenpair(theorem: Theorem, hypotheses: Sequence[Atom], u: Atom, a: Atom) -> Theorem:
    """That the theorem, which was derived of one eigenpair, holds of all."""
    body = f.implication(f.both(*hypotheses), theorem.conclusion)
    return reduce(rules.generalise, (a, u), tautology(body, [reduce(rules.discharge, hypotheses, theorem)]))


def at_unit(centre: Theorem, u: Poly, unit: Theorem) -> Theorem:
    """uᵀGu ≥ 0 from G ⪰ 0 and uᵀu = 1, and the same with >."""
    if not inference.is_strict(centre):
        return inference.congruent(centre, u)
    return matrices.positive_form([centre.poly, u], [centre, matrices.unit_is_nonzero([u], [unit])])


def times_identity(sign: Theorem, like: Poly) -> Theorem:
    """c·I ⪰ 0 from c ≥ 0, for an identity with as many columns as `like`; and the same with >."""
    return times(sign, inference.identity(like.shape[1]))


def of_identity(theorem: Theorem) -> Theorem:
    """c ≥ 0 from c·I ⪰ 0, and the same with >."""
    size = inference.traced(inference.identity(theorem.poly.shape[0]))
    return inference.divided(inference.traced(theorem), size, Poly(SCALAR, theorem.poly.terms))


def in_trace(left: Poly | int, equation: Theorem, factor: Poly | int = 1) -> Multiple:
    """tr(left @ equation) times a scalar."""
    return *between(left, equation)[:3], scalar(1) * factor


def by_energy(q: Poly, multiples: Sequence[Multiple]) -> Theorem:
    """Q = 0, from multiples of equations that add up to tr(QᵀQ)."""
    bound = inference.as_inequality(inference.scaled_equation(rules.combine(multiples), -1))
    return fact("null-form", [eye(q.shape[0]), q], [weakened(inference.identity(q.shape[0])), bound])


def symmetry(theorem: Theorem) -> Theorem:
    """M = Mᵀ from M ⪰ 0."""
    return fact("psd-is-symmetric", [theorem.poly], [weakened(theorem)])


def _below(m: Poly, c: Poly, bound: Theorem) -> Theorem:
    exists, u = top_eigenvector(m, inference.scaled_equation(symmetry(bound), -1)), variable("u", (m.shape[0], 1))
    hypotheses = eigenpair(m, u.poly, largest(m))
    unit, eigen = map(rules.assume, hypotheses)
    found = plus_zeros(at_unit(bound, u.poly, unit), [between(u.poly.T, eigen), multiple(unit, largest(m) - c)])
    return without_witnesses(found, exists, [u], hypotheses)


@proves_once(let={"M": SQUARE, "c": "real"}, assume=["is_psd(c*eye(n) - M)"], show="lambda_max(M) <= c")
def eigenvalue_bound(m: Poly, c: Poly, bound: Theorem) -> Theorem:
    """A bound in the Loewner order bounds the largest eigenvalue"""
    return _below(m, c, bound)


@proves_once(let={"M": SQUARE, "c": "real"}, assume=["is_pd(c*eye(n) - M)"], show="lambda_max(M) < c")
def strict_eigenvalue_bound(m: Poly, c: Poly, bound: Theorem) -> Theorem:
    """A strict bound in the Loewner order bounds the largest eigenvalue strictly"""
    return _below(m, c, bound)


def below(m: Poly, bound: Theorem) -> Theorem:
    """λmax(M) ≤ c from c·I − M ⪰ 0, and the same with <."""
    lemma = strict_eigenvalue_bound if inference.is_strict(bound) else eigenvalue_bound
    return lemma([m, Poly(SCALAR, (bound.poly + m).terms)], [bound])


@proves_once(
    let={"A": SYMMETRIC, "x": VECTOR}, show="lambda_min(A)*dot(x, x) <= dot(x, A @ x) <= lambda_max(A)*dot(x, x)"
)
def rayleigh(a: Poly, x: Poly) -> list[Theorem]:
    """A Rayleigh quotient lies between the extreme eigenvalues"""
    return [form(ceiling(a), x), form(ceiling(-a), x)]


@proves_once(
    let={"A": SYMMETRIC, "B": SYMMETRIC},
    show="""lambda_max(A) + lambda_min(B) <= lambda_max(A + B) <= lambda_max(A) + lambda_max(B)
        and lambda_min(A) + lambda_min(B) <= lambda_min(A + B) <= lambda_min(A) + lambda_max(B)""",
)
def weyl(a: Poly, b: Poly) -> list[Theorem]:
    """Weyl's inequalities for the extreme eigenvalues of a sum"""
    return [below(x + y, added([ceiling(x), ceiling(y)])) for x, y in ((a, b), (a + b, -b), (-a, -b), (-a - b, b))]


@proves_once(
    let={"A": SYMMETRIC, "B": SYMMETRIC},
    assume=["is_psd(B - A)"],
    show="lambda_max(A) <= lambda_max(B) and lambda_min(A) <= lambda_min(B)",
)
def eigenvalues_monotone(a: Poly, b: Poly, ordered: Theorem) -> list[Theorem]:
    """The extreme eigenvalues are monotone in the Loewner order"""
    return [below(a, added([ceiling(b), ordered])), below(-b, added([ceiling(-a), ordered]))]


@proves_once(
    let={"A": SYMMETRIC, "B": SQUARE},
    assume=["is_psd(B)"],
    show="lambda_min(A)*trace(B) <= trace(A @ B) <= lambda_max(A)*trace(B)",
)
def trace_between_eigenvalues(a: Poly, b: Poly, weight: Theorem) -> list[Theorem]:
    """Against a semidefinite matrix, a trace is bounded by the extreme eigenvalues"""
    return [inference.trace_of_product(ceiling(m), weight) for m in (a, -a)]


@proves_once(
    let={"M": SQUARE, "A": SYMMETRIC, "u": VECTOR, "a": "real"},
    assume=["M == M.T", "A @ M == M @ A"],
    show=f"exists(u, exists(a, {_EIGENPAIR} and dot(u, M @ u) == lambda_max(M)))",
)
def common_eigenvector(m: Poly, pivot: Poly, symmetric: Theorem, commute: Theorem) -> Theorem:
    """The largest eigenvalue is attained at an eigenvector of any symmetric matrix that commutes"""
    u, a, cap = variable("u", (m.shape[0], 1)), variable("a", SCALAR), ceiling(m, symmetric)
    hypotheses, gap = eigenpair(pivot, u.poly, a.poly), u.poly.T @ m @ u.poly - largest(m)
    never = f.forall(u, f.forall(a, f.negation(f.both(*hypotheses, f.zero(gap)))))
    unit, eigen = map(rules.assume, hypotheses)
    differs = reduce(rules.instantiate, (u.poly, a.poly), rules.assume(never))
    at_most = plus_zeros(form(cap, u.poly), [multiple(unit, -largest(m))])
    less = inference.by_trichotomy(f.pd(-gap), gap, differs, at_most, unit, eigen)
    each = for_each_eigenpair(plus_zeros(less, [multiple(unit, largest(m))]), hypotheses, u, a)
    equations = [inference.scaled_equation(symmetric, -1), rules.number(m * 0), inference.scaled_equation(commute, -1)]
    shared = by_logic(f.both(*(equation.conclusion for equation in equations)), equations)
    return rules.discharge(
        inference.contradiction(below(m, fact("spectral-pd", [cap.poly, pivot], [shared, each]))), never
    )


@proves_once(let={"U": SQUARE}, assume=["U.T @ U == eye(n)"], show="U @ U.T == eye(n)")
def orthogonal_rows(u: Poly, columns: Theorem) -> Theorem:
    """A square matrix with orthonormal columns has orthonormal rows"""
    return by_energy(u @ u.T - u**0, [in_trace(columns.poly, columns)])


@proves_once(let={"U": "matrix(n, r)"}, assume=["U.T @ U == eye(r)"], show="is_psd(eye(n) - U @ U.T)")
def bessel(u: Poly, columns: Theorem) -> Theorem:
    """Bessel's inequality: the projector onto a frame is at most the identity"""
    return plus_zeros(gram(eye(u.shape[0]) - u @ u.T), [between(-u, columns, u.T)])


def zero_at_eigenvectors(m: Poly, pivot: Poly, each: Theorem) -> Theorem:
    """M = 0, from the theorem that Mu = 0 for each eigenpair of a symmetric matrix."""
    n, exists = pivot.shape[0], fact("spectral-theorem", [pivot], [rules.number(pivot * 0)])
    frame, values, j = variable("basis:U", (n, n)), variable("basis:v", (n, 1)), variable("basis:j", (n, 1), "index")
    u, e, v = frame.poly, j.poly, values.poly
    has_values = f.negation(opened(exists.conclusion.args[0], [u]).args[1])
    columns, diagonalised = rules.assume(f.zero(u.T @ u - eye(n))), rules.assume(f.zero(pivot @ u - u @ f.diag(v)))
    unit = rules.combine([between(e.T, columns, e), multiple(fact("unit-vector", [e], []))])
    eigen = rules.combine([between(1, diagonalised, e), between(u, fact("diagonal-entry", [v, e], []))])
    column = tautology(f.zero(m @ u @ e), [reduce(rules.instantiate, (u @ e, e.T @ v), each), unit, eigen])
    product = coordinates.by_columns([m @ u], [rules.generalise(column, j)])
    found = rules.combine([between(1, product, u.T), between(-m, orthogonal_rows([u], [columns]))])
    found = without_witnesses(found, rules.assume(has_values), [values], [diagonalised.conclusion])
    return without_witnesses(found, exists, [frame], [columns.conclusion, has_values])


@proves_once(
    let={"M": SQUARE, "u": VECTOR, "a": "real"},
    assume=["det(M) != 0", "M @ u == a*u", "u != 0"],
    show="a != 0 and inv(M) @ u == u/a",
)
def inverse_eigenvector(
    m: Poly, u: Poly, a: Poly, invertible: Theorem, eigen: Theorem, nonzero: Theorem
) -> list[Theorem]:
    """The inverse has the same eigenvectors, and the reciprocal eigenvalues"""
    image = f.inverse(m) @ u
    undone = rules.combine([between(f.inverse(m), eigen), between(-1, inference.cancellations(invertible, m)[0], u)])
    vanishes = rules.combine([multiple(undone), multiple(rules.assume(f.zero(a)), image)])
    is_nonzero = tautology(f.negation(f.zero(a)), [rules.discharge(vanishes, f.zero(a)), nonzero])
    cancels = inference.cancellations(is_nonzero, a)[0]
    return [is_nonzero, rules.combine([multiple(undone, -f.inverse(a)), multiple(cancels, -image)])]


@proves_once(let={"v": VECTOR, "c": "real"}, assume=["forall(i, n, v[i] <= c)"], show="is_psd(c*eye(n) - diag(v))")
def diagonal_bound(v: Poly, c: Poly, each: Theorem) -> Theorem:
    """A bound on every entry bounds the diagonal matrix in the Loewner order"""
    i = coordinates.new_index(v.shape[0], each)
    whole = rules.sum_terms(times(rules.instantiate(each, i.poly), gram(i.poly.T)), i)
    return plus_zeros(
        whole, [multiple(coordinates.resolution(v.shape[0]), -c), multiple(coordinates.diagonal_as_sum([v], []), -1)]
    )


def diagonal_entry(centre: Theorem, v: Poly, position: Poly) -> Theorem:
    """c − vᵢ ≥ 0 from c·I − diag(v) ⪰ 0."""
    c, unit = Poly(SCALAR, (centre.poly + f.diag(v)).terms), fact("unit-vector", [position], [])
    picks = fact("diagonal-entry", [v, position], [])
    return plus_zeros(form(centre, position), [between(position.T, picks), multiple(unit, position.T @ v - c)])


@proves_once(let={"v": VECTOR}, show="lambda_max(diag(v)) == max(v)")
def eigenvalue_of_diagonal(v: Poly) -> Theorem:
    """The largest eigenvalue of a diagonal matrix is its largest entry"""
    (each, exists), top, i = magnitudes.largest_entry(v), f.opaque("max_entry", v), variable("i", v.shape, "index")
    attained = rules.assume(f.zero(i.poly.T @ v - top))
    at_least = inference.transferred(diagonal_entry(ceiling(f.diag(v)), v, i.poly), attained, 1)
    at_least = without_witnesses(at_least, exists, [i], [attained.conclusion])
    at_most = below(f.diag(v), diagonal_bound([v, top], [each]))
    return inference.by_trichotomy(f.zero(at_least.poly), at_least.poly, at_least, at_most)

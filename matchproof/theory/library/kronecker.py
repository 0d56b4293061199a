"""Lemmas on the Kronecker product and on vec."""

from functools import partial

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.calculus import derivative
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly, eye, scalar, size, variable
from matchproof.theory.library import determinants, eigenvalues, inference
from matchproof.theory.library.coordinates import new_hole, new_index
from matchproof.theory.library.determinants import log
from matchproof.theory.library.equations import (
    between,
    difference,
    in_coordinates,
    multiplied,
    picked,
    trace_of,
)
from matchproof.theory.library.generic import proves_once, without_witnesses
from matchproof.theory.library.inference import cancellations, chained, equal_values, multiple, plus_zeros, weakened
from matchproof.theory.library.inverses import inverse_is
from matchproof.theory.sizes import SCALAR

kron, vec = partial(f.opaque, "kron"), partial(f.opaque, "vec")
ONE = scalar(1)


def one_before(a: Poly) -> Theorem:
    """kron(1, A) = A."""
    return picked(fact("kron-one", [a], []), kron(ONE, a) - a)


def one_after(a: Poly) -> Theorem:
    """kron(A, 1) = A."""
    return picked(fact("kron-one", [a], []), kron(a, ONE) - a)


def of_equal(a: Poly, first: Theorem, b: Poly, second: Theorem) -> Theorem:
    """kron(A, B) = kron(X, Y), from A − X = 0 and B − Y = 0."""
    left = equal_values(lambda hole: kron(hole, b), first, a)
    return chained([left, equal_values(partial(kron, a - first.poly), second, b)])


def product(a: Poly, b: Poly, c: Poly, d: Poly) -> Theorem:
    """kron(A, B)·kron(C, D) = kron(AC, BD)."""
    return fact("kron-product", [a, b, c, d], [])


def inverse(a: Poly, b: Poly, of_a: Theorem, of_b: Theorem) -> tuple[Theorem, Theorem]:
    """That kron(A, B) is invertible, with inverse kron(A⁻¹, B⁻¹), given that A and B are."""
    r, s = f.inverse(a), f.inverse(b)
    cancels = of_equal(r @ a, cancellations(of_a, a)[0], s @ b, cancellations(of_b, b)[0])
    undoes = chained([product(r, s, a, b), cancels, fact("kron-identity", [], [], [a.shape[0], b.shape[0]])])
    return inverse_is(kron(a, b), kron(r, s), undoes)


def signed(first: Theorem, second: Theorem) -> Theorem:
    """kron(A, B) ⪰ 0 from A ⪰ 0 and B ⪰ 0. It is strict if both are."""
    a, b = first.poly, second.poly
    weak = fact("kron-psd", [a, b], [weakened(first), weakened(second)])
    if not (inference.is_strict(first) and inference.is_strict(second)):
        return weak
    invertible = inverse(a, b, inference.invertible(first), inference.invertible(second))[0]
    return fact("psd-invertible", [weak.poly], [weak, invertible])


@proves_once(let={"u": "vector(m)", "v": "vector(n)"}, show="vec(outer(u, v)) == kron(v, u)")
def vec_of_outer(u: Poly, v: Poly) -> Theorem:
    """An outer product, column by column, is a Kronecker product"""
    return difference(fact("vec-by-columns", [u @ v.T], []), in_coordinates(v.shape[0], lambda h: kron(h @ v, u)))


def _times_vec(left: Poly, x: Poly, j: Atom) -> Theorem:
    """L·vec(X) = Σⱼ L·kron(eⱼ, Xeⱼ)."""
    hole = new_hole((left.shape[1], 1), left, x)
    inside = rules.sum_inside(j, kron(j.poly, x @ j.poly), hole, left @ hole.poly)
    return chained([multiplied(left, fact("vec-by-columns", [x], [])), inside])


@proves_once(
    let={"A": "matrix(k, m)", "X": "matrix(m, n)", "B": "matrix(n, r)"}, show="vec(A @ X @ B) == kron(B.T, A) @ vec(X)"
)
def vec_of_product(a: Poly, x: Poly, b: Poly) -> Theorem:
    """A product of three matrices is linear in the middle one, and a Kronecker product is its matrix"""
    j = new_index(x.shape[1], a, x, b)
    column = x @ j.poly
    each = difference(vec_of_outer([a @ column, b.T @ j.poly], []), product(b.T, a, j.poly, column))
    left = chained([in_coordinates(x.shape[1], lambda h: vec(a @ x @ h @ b)), rules.sum_terms(each, j)])
    return difference(left, _times_vec(kron(b.T, a), x, j))


@proves_once(let={"X": "matrix(m, n)", "Y": "matrix(m, n)"}, show="dot(vec(X), vec(Y)) == trace(X.T @ Y)")
def vec_inner_product(x: Poly, y: Poly) -> Theorem:
    """Stacking the columns keeps inner products"""
    j = new_index(x.shape[1], x, y)
    column = y @ j.poly
    number = column.T @ x @ j.poly
    # kron(v, u)ᵀ·vec(X) = vec(uᵀXv), which is that number.
    turned = multiplied(1, fact("kron-transpose", [j.poly, column], []), vec(x))
    plain = chained([vec_of_outer([number, ONE], []), one_before(number)])
    each = difference(chained([turned, plain]), vec_of_product([column.T, x, j.poly], []))
    whole = chained([_times_vec(vec(x).T, y, j), rules.sum_terms(each, j)])
    return difference(whole, fact("trace-in-coordinates", [y.T @ x], []))


def unstacked(x: Poly, equation: Theorem) -> Theorem:
    """X = 0 from vec(X) = 0."""
    norm = difference(vec_inner_product([x, x], []), multiplied(vec(x).T, equation))
    one = inference.identity(x.shape[0])
    return fact("null-form", [one.poly, x], [weakened(one), inference.as_inequality(norm)])


def _jacobi(definite: Theorem, t: Atom) -> Theorem:
    """The derivative of log det(M) is tr(M⁻¹M′)."""
    m, x = definite.poly, f.det(definite.poly)
    slope = (f.inverse(m) @ derivative(m, t)).trace()
    cancels = cancellations(inference.invertible(determinants.positive(definite)), x)[0]
    return inference.scaled_equation(cancels, slope * int(m.shape != SCALAR))


def _flat(first: Theorem, second: Theorem, t: Atom) -> Theorem:
    """The derivative of log det(kron(A, B)) − n·log det(A) − m·log det(B) is zero."""
    a, b = first.poly, second.poly
    (r, da, m), (s, db, n) = ((f.inverse(x), derivative(x, t), size(x.shape[0])) for x in (a, b))
    of_a, of_b = inference.invertible(first), inference.invertible(second)
    steps = [trace_of(multiplied(1, inverse(a, b, of_a, of_b)[1], derivative(kron(a, b), t)))]
    for x, y in ((da, b), (a, db)):
        steps += [trace_of(product(r, s, x, y)), fact("kron-trace", [r @ x, s @ y], [])]
    traces = [(of_b, b, r @ da), (of_a, a, s @ db)]
    steps += [inference.scaled_equation(trace_of(cancellations(of, x)[0]), rate.trace()) for of, x, rate in traces]
    slopes = [multiple(_jacobi(first, t), -n), multiple(_jacobi(second, t), -m)]
    return rules.combine([*map(multiple, [_jacobi(signed(first, second), t), *steps]), *slopes])


@proves_once(
    let={"A": "matrix(m, m)", "B": "matrix(n, n)"},
    assume=["is_pd(A)", "is_pd(B)"],
    show="logdet(kron(A, B)) == n*logdet(A) + m*logdet(B)",
)
def kron_log_det(a: Poly, b: Poly, of_a: Theorem, of_b: Theorem) -> Theorem:
    """The log-determinant of a Kronecker product"""
    # The two sides agree at the identities, and have one slope on the straight path from there.
    t, (m, n) = new_hole(SCALAR, a, b), (a.shape[0], b.shape[0])
    ends = [rules.assume(f.psd(t.poly)), rules.assume(f.psd(ONE - t.poly))]
    first, second = (
        determinants.definite_mixture([x.poly, x.poly**0, t.poly], [x, inference.identity(x.poly.shape[0]), *ends])
        for x in (of_a, of_b)
    )
    path = [signed(first, second), first, second]
    weights = ONE, -size(n), -size(m)
    gap = sum((log(f.det(x.poly)) * w for x, w in zip(path, weights, strict=True)), ONE * 0)
    smooth = [step(x) for x in path for step in (determinants.positive, inference.invertible)]
    flat, bounds = _flat(first, second, t), []
    for sign in (1, -1):
        wanted = rules.rising(t, gap * sign, ONE * 0, ONE, "psd")
        known = [*smooth, inference.as_inequality(multiplied(sign, flat))]
        inside = tautology(f.both(*(x.conclusion for x in known)), known)
        for end in ends:
            inside = rules.discharge(inside, end.conclusion)
        slope = rules.generalise(tautology(f.substitute(wanted.args[0], {wanted.detail: t.poly}), [inside]), t)
        bounds.append(rules.mean_value(t, gap * sign, ONE * 0, ONE, weakened(inference.identity(1)), slope))
    rise = inference.by_trichotomy(f.zero(bounds[0].poly), bounds[0].poly, *bounds)
    whole = equal_values(lambda x: log(f.det(x)), fact("kron-identity", [], [], [m, n]), kron(eye(m), eye(n)))
    sizes = (x.poly.shape[0] for x in path)
    at_start = [multiple(determinants.log_of_identity(k), w) for k, w in zip(sizes, weights, strict=True)]
    return rules.combine([multiple(rise), multiple(whole), *at_start])


def _extreme_eigenvalue(of_a: Theorem, of_b: Theorem, side: int) -> Theorem:
    """ℓ(kron(A, B)) = ℓ(A)·ℓ(B), where ℓ is the largest eigenvalue if the side is 1, and the least if it is −1."""
    a, b, g = of_a.poly, of_b.poly, kron(of_a.poly, of_b.poly)
    of_x, of_y, own = (eigenvalues.largest(m * side) * side for m in (a, b, g))
    u, v = variable("u", (a.shape[0], 1)), variable("v", (b.shape[0], 1))
    pairs = [eigenvalues.eigenpair(m * side, x.poly, value * side) for m, x, value in ((a, u, of_x), (b, v, of_y))]
    (unit_u, eigen_u), (unit_v, eigen_v) = ((rules.assume(p), multiplied(side, rules.assume(q))) for p, q in pairs)
    x, y, w, value = u.poly, v.poly, kron(u.poly, v.poly), of_x * of_y
    # λμ − A⊗B = (λ − A)⊗μ + A⊗(μ − B), and μ = vᵀBv ≥ 0.
    sign = plus_zeros(inference.congruent(of_b, y), [between(-y.T, eigen_v), multiple(unit_v, -of_y)])
    gaps = [signed(eigenvalues.ceiling(a * side), eigenvalues.times_identity(sign, b))]
    gaps.append(signed(of_a, eigenvalues.ceiling(b * side)))
    identity = multiple(fact("kron-identity", [], [], [a.shape[0], b.shape[0]]), value * -side)
    below = eigenvalues.eigenvalue_bound([g * side, value * side], [plus_zeros(inference.added(gaps), [identity])])
    turned = multiplied(1, fact("kron-transpose", [x, y], []), w)
    unit = chained([turned, product(x.T, y.T, x, y), of_equal(x.T @ x, unit_u, y.T @ y, unit_v), one_before(ONE)])
    eigen = chained([product(a, b, x, y), of_equal(a @ x, eigen_u, b @ y, eigen_v)])
    ceiling = eigenvalues.ceiling(g * side, multiplied(side, eigenvalues.symmetry(signed(of_a, of_b))))
    above = plus_zeros(
        inference.congruent(ceiling, w), [between(w.T * side, eigen), multiple(unit, (value - own) * side)]
    )
    found = inference.by_trichotomy(f.zero(own - value), own - value, above, below)
    for m, name, pair in zip((a, b), (u, v), pairs, strict=True):
        found = without_witnesses(found, eigenvalues.top_eigenvector(m * side), [name], pair)
    return found


_SEMIDEFINITE = {"let": {"A": "symmetric(m)", "B": "symmetric(n)"}, "assume": ["is_psd(A)", "is_psd(B)"]}


@proves_once(**_SEMIDEFINITE, show="lambda_max(kron(A, B)) == lambda_max(A)*lambda_max(B)")
def kron_largest_eigenvalue(a: Poly, b: Poly, of_a: Theorem, of_b: Theorem) -> Theorem:
    """The largest eigenvalue of a Kronecker product of semidefinite matrices"""
    return _extreme_eigenvalue(of_a, of_b, 1)


@proves_once(**_SEMIDEFINITE, show="lambda_min(kron(A, B)) == lambda_min(A)*lambda_min(B)")
def kron_least_eigenvalue(a: Poly, b: Poly, of_a: Theorem, of_b: Theorem) -> Theorem:
    """The least eigenvalue of a Kronecker product of semidefinite matrices"""
    return _extreme_eigenvalue(of_a, of_b, -1)

"""Lemmas on the rank of a matrix, its least singular value and its determinant, against its norms."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Poly, eye, variable
from matchproof.theory.library import eigenvalues, inference, matrices
from matchproof.theory.library import operator_norms as norms
from matchproof.theory.library.eigenvalues import SQUARE, SYMMETRIC, ceiling, in_trace, largest, times_identity
from matchproof.theory.library.equations import between, picked
from matchproof.theory.library.generic import proves_once, without_witnesses
from matchproof.theory.library.inference import (
    added,
    by_logic,
    form,
    from_powers,
    gram,
    multiple,
    parts,
    plus_zeros,
    times,
)
from matchproof.theory.library.operator_norms import MATRIX, frobenius_below, gram_ceiling

LOW_RANK = {"let": {"A": MATRIX, "k": "real"}, "assume": ["k >= 0", "rank(A) <= k**2"]}


def rank(a: Poly) -> Poly:
    return f.build("rank", [a])


@proves_once(let={"A": MATRIX}, show="rank(A) <= m and rank(A) <= n")
def rank_below_sizes(a: Poly) -> list[Theorem]:
    """The rank is at most each of the two sizes"""
    found = []
    for n, factors in ((a.shape[0], [eye(a.shape[0]), a]), (a.shape[1], [a, eye(a.shape[1])])):
        at_most = by_logic(f.psd(rank(eye(n)) - rank(a)), [fact("rank-product", factors, [])])
        found.append(plus_zeros(at_most, [multiple(fact("rank-trace", [eye(n)], []), -1)]))
    return found


def _projector(a: Poly) -> tuple[Poly, Theorem, Theorem]:
    """The projector P = A⁺A, with AP = A and tr(PᵀP) = rank A."""
    g, penrose = f.inverse(a, "pinv"), fact("penrose", [a], [])
    p = g @ a
    first, second, symmetric = (tautology(f.zero(x), [penrose]) for x in (a @ p - a, p @ g - g, p.T - p))
    zeros = [in_trace(p, symmetric), in_trace(a, second), multiple(fact("rank-trace", [a], []), -1)]
    return p, first, rules.combine(zeros)


@proves_once(let={"A": MATRIX}, show="rank(A) >= 0")
def rank_sign(a: Poly) -> Theorem:
    """A rank is not negative"""
    p, _, energy = _projector(a)
    return plus_zeros(inference.traced(gram(p)), [multiple(energy, -1)])


@proves_once(let={"A": MATRIX, "L": "matrix(n, m)"}, assume=["L @ A == eye(n)"], show="is_pd(A.T @ A)")
def definite_gram(a: Poly, left: Poly, undone: Theorem) -> Theorem:
    """A matrix with a left inverse has a definite Gram matrix"""
    name = variable("x", (a.shape[1], 1))
    u, in_kernel = name.poly, rules.assume(f.zero(a.T @ a @ name.poly))
    image = eigenvalues.by_energy(a @ u, [in_trace(u.T, in_kernel)])
    each = rules.discharge(rules.combine([between(left, image), between(-1, undone, u)]), in_kernel.conclusion)
    return fact("psd-invertible", [a.T @ a], [gram(a), fact("injective", [a.T @ a], [rules.generalise(each, name)])])


def _definite_gram(x: Poly, left: Poly, symmetric: Theorem, idempotent: Theorem, full: Theorem) -> Theorem:
    """XᵀX ≻ 0, where P = LX has Pᵀ = P, P² = P and tr P ≥ tr I."""
    p, one = left @ x, inference.identity(x.shape[1])
    bound = plus_zeros(full, [in_trace(p, symmetric, -1), in_trace(1, idempotent, -1)])
    return definite_gram([x, left], [matrices.definite_null_form([one.poly, p - one.poly], [one, bound])])


@proves_once(let={"A": MATRIX}, assume=["rank(A) >= n"], show="is_pd(A.T @ A)")
def full_column_rank(a: Poly, full: Theorem) -> Theorem:
    """Independent columns have a definite Gram matrix"""
    g, penrose = f.inverse(a, "pinv"), fact("penrose", [a], [])
    first, symmetric = (tautology(f.zero(x), [penrose]) for x in (a @ g @ a - a, (g @ a).T - g @ a))
    full = plus_zeros(full, [multiple(fact("rank-trace", [a], []), -1)])
    return _definite_gram(a, g, symmetric, rules.combine([between(g, first)]), full)


@proves_once(let={"A": MATRIX}, assume=["rank(A) >= m"], show="is_pd(A @ A.T)")
def full_row_rank(a: Poly, full: Theorem) -> Theorem:
    """Independent rows have a definite Gram matrix"""
    g, penrose = f.inverse(a, "pinv"), fact("penrose", [a], [])
    first, symmetric = (tautology(f.zero(x), [penrose]) for x in (a @ g @ a - a, (a @ g).T - a @ g))
    idempotent = fact("transpose-zero", [first.poly @ g], [rules.combine([between(1, first, g)])])
    full = plus_zeros(full, [multiple(fact("rank-trace", [a], []), -1)])
    return _definite_gram(a.T, g.T, inference.scaled_equation(symmetric, -1), idempotent, full)


@proves_once(
    let={"A": MATRIX},
    assume=["det(A.T @ A) != 0"],
    show="pinv(A) == inv(A.T @ A) @ A.T and pinv(A) @ pinv(A).T == inv(A.T @ A)",
)
def pseudo_inverse_of_full_rank(a: Poly, invertible: Theorem) -> list[Theorem]:
    """With independent columns, the pseudo-inverse solves the normal equations"""
    g, r, penrose = f.inverse(a, "pinv"), f.inverse(a.T @ a), fact("penrose", [a], [])
    first, symmetric = (tautology(f.zero(x), [penrose]) for x in (a @ g @ a - a, (a @ g).T - a @ g))
    cancels, transposed = inference.cancellations(invertible, a.T @ a)[0], fact("transpose-zero", [first.poly], [first])
    value = rules.combine([between(r, transposed), between(-r @ a.T, symmetric), between(-1, cancels, g)])
    other = fact("transpose-zero", [value.poly], [value])
    return [value, rules.combine([between(1, value, g.T), between(r @ a.T, other), between(1, cancels, r)])]


@proves_once(**LOW_RANK, show="norm(A) <= k*opnorm(A)")
def norm_by_rank(a: Poly, k: Poly, sign: Theorem, low: Theorem) -> Theorem:
    """The Frobenius norm is at most the operator norm times the root of the rank"""
    (r, cap), (p, keeps, size) = gram_ceiling(a), _projector(a)
    energy = plus_zeros(form(cap, p), [in_trace((a @ p + a).T, keeps), multiple(size, -(r.poly**2))])
    return frobenius_below(a, times(sign, r), added([energy, times(times(r, r), low)]))


@proves_once(let={"M": SQUARE, "L": SQUARE}, assume=["opnorm(eye(n) - L @ M) < 1"], show="det(M) != 0 and det(L) != 0")
def neumann(m: Poly, left: Poly, small: Theorem) -> list[Theorem]:
    """Neumann's criterion: a product that is within distance 1 of the identity has invertible factors"""
    product, one = left @ m, m**0
    # LM + (LM)ᵀ is definite, so LM has no kernel.
    definite = added([norms.opnorm_above_symmetric_part([one - product], []), times_identity(added([small, small]), m)])
    x = variable("x", (m.shape[0], 1))
    in_kernel = rules.assume(f.zero(product @ x.poly))
    bound = inference.as_inequality(rules.combine([in_trace(x.poly.T, in_kernel, -2)]))
    vanishes = rules.discharge(
        matrices.definite_null_form([definite.poly, x.poly], [definite, bound]), in_kernel.conclusion
    )
    found = [fact("injective", [product], [rules.generalise(vanishes, x)])]
    split = tautology(f.zero(f.det(product) - f.det(left) * f.det(m)), [fact("det-product", [left, m], [])])
    for own, other in ((f.det(m), f.det(left)), (f.det(left), f.det(m))):
        singular = rules.combine([multiple(split), multiple(rules.assume(f.zero(own)), other)])
        found.append(rules.discharge(singular, f.zero(own)))
    return found


def least_root(a: Poly) -> list[Theorem]:
    """σ ≥ 0 and σ² = λmin(AᵀA), for the least singular value σ."""
    return parts(rules.root(eigenvalues.below(-a.T @ a, gram(a)), 2))


@proves_once(
    let={"A": MATRIX, "B": MATRIX}, show="sqrt(lambda_min(A.T @ A)) <= sqrt(lambda_min(B.T @ B)) + opnorm(A - B)"
)
def weyl_for_singular_values(a: Poly, b: Poly) -> Theorem:
    """The least singular value moves by at most the operator norm of a perturbation"""
    name, m = variable("u", (a.shape[1], 1)), -b.T @ b
    u, hypotheses = name.poly, eigenvalues.eigenpair(m, name.poly, largest(m))
    unit, eigen = map(rules.assume, hypotheses)
    (low, of_low), (high, of_high), (gap, cap) = least_root(a), least_root(b), gram_ceiling(a - b)
    # σ(A) ≤ ‖Au‖ ≤ ‖Bu‖ + ‖(A − B)u‖, at the vector u that B shrinks most.
    length, square = norms.frobenius_root(a @ u)
    zeros = [multiple(square), multiple(of_low, -1), multiple(unit, -largest(-a.T @ a))]
    at_least = from_powers(length, low.poly, 2, plus_zeros(form(ceiling(-a.T @ a), u), zeros))
    attained = rules.combine([multiple(of_high), between(u.T, eigen), multiple(unit, largest(m))])
    of_b = frobenius_below(b @ u, high, inference.as_inequality(attained))
    of_gap = frobenius_below((a - b) @ u, gap, plus_zeros(form(cap, u), [multiple(unit, -(gap.poly**2))]))
    found = added([at_least, norms.norm_triangle([b @ u, (a - b) @ u], []), of_b, of_gap])
    return without_witnesses(found, eigenvalues.top_eigenvector(m), [name], hypotheses)


@proves_once(let={"A": SQUARE}, show="-det(opnorm(A)*eye(n)) <= det(A) <= det(opnorm(A)*eye(n))")
def determinant_below_opnorm(a: Poly) -> list[Theorem]:
    """A determinant is at most the n-th power of the operator norm"""
    sign, cap = gram_ceiling(a)
    level = times_identity(sign, a)
    c, monotone = level.poly, fact("det-monotone", [a.T @ a, level.poly**2], [gram(a), cap])
    bound = by_logic(f.psd(f.det(c @ c) - f.det(a.T @ a)), [monotone])
    of_a, of_c = fact("det-product", [a.T, a], []), fact("det-product", [c, c], [])
    zeros = [
        multiple(picked(of_c, f.det(c @ c) - f.det(c) ** 2), -1),
        multiple(picked(of_a, f.det(a.T @ a) - f.det(a.T) * f.det(a))),
        multiple(picked(of_a, f.det(a) - f.det(a.T)), -f.det(a)),
    ]
    positive = by_logic(f.psd(f.det(c)), [fact("det-monotone", [c, c], [level, inference.zero_is_psd(c.shape)])])
    return [from_powers(positive, f.det(a) * side, 2, plus_zeros(bound, zeros)) for side in (1, -1)]


@proves_once(let={"A": SYMMETRIC}, define={"M": "A - lambda_max(A)*eye(n)"}, show="det(M) == 0 and det(-M) == 0")
def characteristic_root(a: Poly) -> list[Theorem]:
    """The largest eigenvalue is a root of the characteristic polynomial"""
    name = variable("u", (a.shape[0], 1))
    u, hypotheses, found = name.poly, eigenvalues.eigenpair(a, name.poly, largest(a)), []
    unit, eigen = map(rules.assume, hypotheses)
    for side in (1, -1):
        m = (a - a**0 * largest(a)) * side
        invertible = rules.assume(f.negation(singular := f.zero(f.det(m))))
        in_kernel = inference.scaled_equation(eigen, side)
        zero = rules.discharge(matrices.cancel_left([m, u], [invertible, in_kernel]), invertible.conclusion)
        each = tautology(singular, [zero, matrices.unit_is_nonzero([u], [unit])])
        found.append(without_witnesses(each, eigenvalues.top_eigenvector(a), [name], hypotheses))
    return found

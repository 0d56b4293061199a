"""Lemmas on inverses, semidefinite forms and ranges."""

from fractions import Fraction

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Poly, eye, scalar, variable
from matchproof.theory.library import inference
from matchproof.theory.library.inference import added, cancellations, congruent, form, gram, plus_zeros, times
from matchproof.theory.library.record import proves

SQUARE, TALL = "matrix(n, n)", "matrix(n, m)"


@proves(let={"M": SQUARE, "Q": TALL}, assume=["det(M) != 0", "M @ Q == 0"], show="Q == 0")
def cancel_left(m: Poly, q: Poly, invertible: Theorem, product: Theorem) -> Theorem:
    """An invertible factor can be cancelled on the left"""
    cancels, (rows, columns) = cancellations(invertible, m)[0], q.shape
    return rules.combine([(f.inverse(m), product, eye(columns), None), (-eye(rows), cancels, q, None)])


@proves(let={"M": SQUARE, "Q": "matrix(m, n)"}, assume=["det(M) != 0", "Q @ M == 0"], show="Q == 0")
def cancel_right(m: Poly, q: Poly, invertible: Theorem, product: Theorem) -> Theorem:
    """An invertible factor can be cancelled on the right"""
    cancels, (rows, columns) = cancellations(invertible, m)[1], q.shape
    return rules.combine([(eye(rows), product, f.inverse(m), None), (-q, cancels, eye(columns), None)])


@proves(let={"M": SQUARE, "L": SQUARE}, assume=["det(M) != 0", "L @ M == eye(n)"], show="inv(M) == L")
def left_inverse(m: Poly, left: Poly, invertible: Theorem, undoes: Theorem) -> Theorem:
    """A left inverse is the inverse"""
    # M⁻¹ − L = L(MM⁻¹ − I) − (LM − I)M⁻¹
    return rules.combine([(left, cancellations(invertible, m)[1], m**0, None), (-(m**0), undoes, f.inverse(m), None)])


@proves(let={"F": SQUARE, "M": SQUARE}, assume=["is_pd(F)", "is_psd(M - F)"], show="is_psd(inv(F) - inv(M))")
def inverse_reverses_order(floor: Poly, m: Poly, definite: Theorem, above: Theorem) -> Theorem:
    """Inversion reverses the order of positive definite matrices"""
    g, r, one = f.inverse(floor), f.inverse(m), m**0
    gf, fg = cancellations(inference.invertible(definite), floor)
    mr = cancellations(inference.invertible(added([definite, above])), m)[1]
    symmetric = fact("psd-is-symmetric", [g], [inference.weakened(inference.reciprocal(definite))])
    # With G = F⁻¹ and R = M⁻¹:  G − R = Rᵀ(M − F)R + (G − R)ᵀF(G − R)
    squares = added([congruent(above, r), congruent(definite, g - r)])
    zeros = [(-r.T, mr, one), (r.T - g.T, fg, one), (one, symmetric, one - floor @ r), (one, gf, r)]
    return plus_zeros(squares, [(*zero, None) for zero in zeros])


@proves(let={"G": SQUARE, "Q": TALL}, assume=["is_pd(G)", "trace(Q.T @ G @ Q) <= 0"], show="Q == 0")
def definite_null_form(g: Poly, q: Poly, definite: Theorem, bound: Theorem) -> Theorem:
    """A definite form vanishes only at zero"""
    product = fact("null-form", [g, q], [inference.weakened(definite), bound])
    return product if g.constant == 1 else cancel_left([g, q], [inference.invertible(definite), product])


@proves(let={"G": SQUARE, "Q": TALL}, assume=["is_pd(G)", "Q != 0"], show="trace(Q.T @ G @ Q) > 0")
def positive_form(g: Poly, q: Poly, definite: Theorem, nonzero: Theorem) -> Theorem:
    """A definite form is positive away from zero"""
    wrong = f.psd(-(q.T @ g @ q).trace())
    vanishes = definite_null_form([g, q], [definite, rules.assume(wrong)])
    return inference.refuting(wrong, tautology(f.FALSE, [vanishes, nonzero]))


@proves(let={"u": "vector(n)"}, assume=["dot(u, u) == 1"], show="u != 0")
def unit_is_nonzero(u: Poly, unit: Theorem) -> Theorem:
    """A unit vector is not zero"""
    one = rules.combine([(u.T, rules.assume(f.zero(u)), scalar(1), None), inference.multiple(unit, -1)])
    absurd = inference.by_trichotomy(f.FALSE, scalar(1), one, rules.number(scalar(1)))
    return tautology(f.negation(f.zero(u)), [rules.discharge(absurd, f.zero(u))])


@proves(
    let={"G": SQUARE, "X": TALL, "Y": TALL},
    assume=["is_psd(G)"],
    show="trace(X.T @ G @ Y)**2 <= trace(X.T @ G @ X)*trace(Y.T @ G @ Y)",
)
def cauchy_schwarz(g: Poly, x: Poly, y: Poly, centre: Theorem) -> Theorem:
    """The Cauchy-Schwarz inequality, in a semidefinite form"""
    a, b, c, reversed_b = ((p.T @ g @ q).trace() for p, q in ((x, x), (x, y), (y, y), (y, x)))
    symmetric = fact("psd-is-symmetric", [g], [centre])

    def square(s: Poly, t: Poly) -> Theorem:
        """as² + 2bst + ct² ≥ 0"""
        found = form(centre, x * s + y * t)
        return found if b == reversed_b else plus_zeros(found, [(x.T, symmetric, y, s * t)])

    one, four, deficit = scalar(1), rules.number(scalar(4)), rules.assume(f.pd(b * b - a * c))
    # The squares at (c, −b) and (b, −a) add to (a + c)(ac − b²), so a deficit makes (a + c)² both > 0 and ≤ 0.
    of_a, of_c = form(centre, x), form(centre, y)
    at_most = times(added([of_a, of_c]), added([square(c, -b), square(b, -a)]))
    positive = added([times(square(one, one), square(one, -one)), times(four, deficit), times(four, times(of_a, of_c))])
    return inference.refuting_by_sum(deficit.conclusion, times(positive, deficit), at_most)


@proves(let={"P": "symmetric(n)", "c": "real"}, assume=["c > trace(P @ P) + 1/4"], show="is_pd(P + c*eye(n))")
def large_shift_is_definite(p: Poly, c: Poly, room: Theorem) -> Theorem:
    """A large enough multiple of the identity makes a symmetric matrix definite"""
    # P + c = (P + ½)² + (tr P² − P²) + (c − tr P² − ¼)
    one = inference.identity(p.shape[0])
    cap = fact("below-trace", [one.poly, p @ p], [inference.weakened(one), inference.weakened(gram(p))])
    return added([gram(p + one.poly * Fraction(1, 2)), cap, times(room, one)])


@proves(
    let={"M": TALL, "S": "matrix(n, k)", "u": "vector(n)"},
    assume=["forall(u, implies(M.T @ u == 0, S.T @ u == 0))"],
    show="covers(M, S)",
)
def covers_by_kernels(m: Poly, s: Poly, kernels: Theorem) -> Theorem:
    """The range of M holds that of S if the kernel of Mᵀ is inside that of Sᵀ"""
    # The columns of (MM⁺ − I)ᵀ are in the kernel of Mᵀ, by the first Penrose equation.
    gap = (m @ f.inverse(m, "pinv") - eye(m.shape[0])).T
    x = f.fresh(variable("", (m.shape[0], 1)), m.free.union(s.free, *(h.free for h in kernels.hypotheses)))
    first = inference.parts(fact("penrose", [m], []))[0]
    in_kernel = rules.combine([(eye(m.shape[1]), fact("transpose-zero", [first.poly], [first]), x.poly, None)])
    each = tautology(f.zero(s.T @ gap @ x.poly), [rules.instantiate(kernels, gap @ x.poly), in_kernel])
    return fact("transpose-zero", [s.T @ gap], [fact("all-vectors", [s.T @ gap], [rules.generalise(each, x)])])

"""Matrices with non-negative entries whose rows add up to less than 1, as a discounted Markov chain has."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Poly, eye, variable
from matchproof.theory.library import inference, magnitudes, termwise
from matchproof.theory.library.coordinates import by_columns, new_index
from matchproof.theory.library.generic import proves_once, without_witnesses
from matchproof.theory.library.inference import added, as_inequality, multiple, plus_zeros, times
from matchproof.theory.library.termwise import at

DISCOUNTED = ["forall(i, n, forall(j, n, Q[i, j] >= 0))", "forall(i, n, sum(Q[i, j], j, n) == g)", "g < 1"]


def _maximum_principle(
    q: Poly, g: Poly, u: Poly, signs: Theorem, rows: Theorem, room: Theorem, above: Theorem
) -> Theorem:
    """That each uᵢ ≥ 0, from the premises of `discounted_resolvent` and each uᵢ ≥ (Qu)ᵢ."""
    k = new_index(u.shape[0], q, u)
    j, depth = new_index(u.shape[0], q, u, k), f.opaque("max_entry", -u)
    lowest = rules.assume(f.zero(-k.poly.T @ u - depth))
    # At the least entry uₖ = −m:  Σⱼ Qₖⱼ(uⱼ + m) + uₖ − (Qu)ₖ = −(1 − g)m
    averaged = rules.sum_terms(times(at(at(signs, k.poly), j.poly), magnitudes.below_largest(-u, j.poly)), j)
    zeros = [
        multiple(fact("trace-in-coordinates", [u @ k.poly.T @ q], [])),
        multiple(at(rows, k.poly), -depth),
        multiple(lowest),
    ]
    shallow = inference.divided(plus_zeros(added([averaged, at(above, k.poly)]), zeros), room, -depth)
    shallow = without_witnesses(shallow, magnitudes.largest_entry(-u)[1], [k], [lowest.conclusion])
    return rules.generalise(added([shallow, magnitudes.below_largest(-u, j.poly)]), j)


@proves_once(
    let={"Q": "matrix(n, n)", "g": "real"},
    assume=DISCOUNTED,
    show="det(eye(n) - Q) != 0 and forall(i, n, forall(j, n, inv(eye(n) - Q)[i, j] >= 0))",
)
def discounted_resolvent(q: Poly, g: Poly, signs: Theorem, rows: Theorem, room: Theorem) -> list[Theorem]:
    """I − γP is invertible for a stochastic P and 0 ≤ γ < 1, and its inverse has no negative entry"""
    n, m = q.shape[0], q**0 - q
    i = new_index(n, q)
    j, u = new_index(n, q, i), variable("resolvent:u", (n, 1))

    def entry(v: Poly, image: Theorem) -> Theorem:
        """vᵢ ≥ 0 from (Mv)ᵢ ≥ 0."""
        return at(_maximum_principle(q, g, v, signs, rows, room, rules.generalise(image, i)), i.poly)

    null = rules.assume(f.zero(m @ u.poly))
    sides = [entry(u.poly * s, as_inequality(rules.combine([(i.poly.T * s, null, eye(1), None)]))) for s in (1, -1)]
    vanishes = by_columns([u.poly.T], [rules.generalise(termwise.squeezed(*sides), i)])
    vanishes = rules.discharge(fact("transpose-zero", [u.poly.T], [vanishes]), null.conclusion)
    invertible = fact("injective", [m], [rules.generalise(vanishes, u)])

    same, apart = rules.assume(f.zero(i.poly - j.poly)), rules.assume(f.zero(i.poly.T @ j.poly))
    cases = [
        plus_zeros(inference.weakened(inference.gram(j.poly)), [(j.poly.T, same, eye(1), None)]),
        as_inequality(apart),
    ]
    delta = termwise.by_cases(fact("unit-vectors", [i.poly, j.poly], []), cases)
    image = plus_zeros(delta, [(i.poly.T, inference.cancellations(invertible, m)[1], j.poly, None)])
    return [invertible, rules.generalise(rules.generalise(entry(f.inverse(m) @ j.poly, image), j), i)]

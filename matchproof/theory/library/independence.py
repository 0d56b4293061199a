"""Lemmas on independent variables and on independent copies."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import laws, probability, rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly, size
from matchproof.theory.library import equations, expectation, growth, inference
from matchproof.theory.library.coordinates import new_hole, new_index
from matchproof.theory.library.elementary import ONE, ZERO, discharged
from matchproof.theory.library.expectation import NOTHING, Mean, Space, drawn, itself
from matchproof.theory.library.inference import chained, scaled_equation
from matchproof.theory.library.record import proves
from matchproof.theory.sizes import Size


def by_position(space: Space, term: Poly, j: Atom, i: Poly, merged: Mean, other: Mean) -> Mean:
    """The mean of a term, from that with i in place of j, and its own if eᵢᵀeⱼ = 0, which `other` may assume."""
    is_same, differ = rules.assume(f.zero(j.poly - i)), rules.assume(f.zero(i.T @ j.poly))
    hole, gap = new_hole(j.dims, term), merged.value - other.value
    moved = rules.equals_for_equals(is_same, j.poly, hole, f.substitute(term, {j: hole.poly}))
    is_one = chained([equations.multiplied(i.T, is_same), fact("unit-vector", [i], [])])
    cases = [
        (expectation.congruent(moved, merged, space=space).rewritten(scaled_equation(is_one, -gap)), is_same),
        (other.rewritten(scaled_equation(differ, -gap)), differ),
    ]
    proofs = [discharged(each, [case.conclusion]) for mean, case in cases for each in (mean.exists, mean.equation)]
    return Mean(space, term, other.value + differ.poly * gap, (fact("unit-vectors", [j.poly, i], []), *proofs))


def of_a_product(a: Mean, b: Mean) -> Mean:
    """The mean of a product of two scalars that have no variable in common."""
    bound, groups = (
        growth.multiplied(growth.source(a), growth.source(b)),
        [laws.variables(each.space) for each in (a, b)],
    )
    exists = growth.has_a_mean(a.space + b.space, bound, groups, NOTHING).exists
    return expectation.fubini(exists, b.mapped(a.body.__mul__), a.mapped(b.value.__mul__), a.space)


@proves(random={"X": "law(real)", "Y": "law(real)"}, show="E(X*Y) == E(X)*E(Y)")
def mean_of_a_product(first: Poly, second: Poly, finite: Theorem) -> Theorem:
    """The mean of a product of independent variables is the product of their means"""
    (x, one), (y, other) = drawn(first, "x"), drawn(second, "y")
    a, b = itself(one, x, finite), itself(other, y, finite)
    return expectation.fubini(finite, b.mapped(x.__mul__), a.mapped(b.value.__mul__), one).equation


@proves(random={"X": "law(real)", "Z": "iid(X, n)"}, show="Var(mean(Z)) == Var(X)/n")
def variance_of_a_mean(law: Poly, finite: Theorem, *, n: Size) -> Theorem:
    """The mean of n independent copies has 1/n of the variance"""
    if n == 1:
        return rules.number(ZERO)
    (x, one), (y, other), (z, space) = drawn(law, "x"), drawn(law, "y"), drawn(laws.iid(law, n), "z")
    first, second, i = itself(one, x, finite), itself(one, x * x, finite), new_index(n, finite)
    j = new_index(n, finite, i)

    def of_copies(mean: Mean, *places: Atom) -> Mean:
        parts = [(hole, place.poly) for (hole, _), place in zip(mean.space, places, strict=True)]
        body = f.substitute(mean.body, {hole: z.T @ place for hole, place in parts})
        apart = [rules.assume(f.zero(i.poly.T @ j.poly))] if places[1:] else []
        return expectation.alike(space, body, probability.copies((), *space[0], parts, mean.body), mean, *apart)

    apart = of_copies(of_a_product(first, itself(other, y, finite)), i, j)
    pair = by_position(space, apart.body, j, i.poly, of_copies(second, i), apart)
    variance, share = second.value - first.value**2, f.inverse(size(n))
    row = expectation.summed(j, pair).rewritten(scaled_equation(rules.one_term(j, ONE, i.poly), variance))
    square = expectation.summed(i, row).mapped((share * share).__mul__)
    centre = expectation.summed(i, of_copies(first, i)).mapped(share.__mul__)
    squared = equations.product_of(*(centre.value + centre.equation.poly, centre.equation) * 2)
    cancels = inference.cancelled(inference.traced(inference.identity(n)))
    return chained([square.equation, scaled_equation(squared, -1), scaled_equation(cancels, share * variance)])

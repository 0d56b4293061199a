"""Gershgorin's discs: what the largest entry of an eigenvector says of the eigenvalue."""

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly, variable
from matchproof.theory.library import coordinates, inference, magnitudes, matrices, termwise
from matchproof.theory.library.equations import between
from matchproof.theory.library.generic import without_witnesses
from matchproof.theory.library.inference import added, times
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import operators_in
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import index_over
from matchproof.theory.search.spectra import entries, reading
from matchproof.theory.search.tactic import Cost, Form, Goal, first_of, tactic
from matchproof.theory.sizes import SCALAR


def _in_a_disc(context: Context, goal: Atom, m: Poly, v: Poly, null: Theorem, nonzero: Theorem) -> Theorem | None:
    """The goal, given that (A − l·I)v = 0 and v ≠ 0, from |l − Aₖₖ| + |Aₖₖ| ≤ Σⱼ |Aₖⱼ| at some position k."""
    a = Poly(m.shape, {monomial: c for monomial, c in m.terms.items() if monomial[1]})
    level, one = Poly(SCALAR, (a - m).terms), inference.identity(v.shape[0])
    k, inner = context.introducing(index_over(v.shape[0]))
    j, below = inner.introducing(index_over(v.shape[0]))
    context.fuel.burn(300)
    p, q, entry = k.poly.T @ v, j.poly.T @ v, summation.simpler(k.poly.T @ a @ j.poly)
    i = coordinates.new_index(v.shape[0], v, j, k)
    square = (i.poly.T @ v) ** 2
    squares = f.summed(i, square * i.poly)
    attained = f.zero(k.poly.T @ squares - f.opaque("max_entry", squares))
    bound = inference.transferred(magnitudes.below_largest(squares, j.poly), rules.assume(attained), 1)
    picks = [inference.multiple(coordinates.pick(i, square, x.poly), side) for x, side in ((j, 1), (k, -1))]
    bound = inference.plus_zeros(bound, picks)
    # n·vₖ² ≥ vᵀv > 0
    whole = added(
        [reading.simplified(rules.sum_terms(bound, j)), matrices.positive_form([one.poly, v], [one, nonzero])]
    )
    positive, sides = inference.divided(whole, inference.traced(one), p * p), []
    for side in (1, -1):
        weight, term = entries.cross_term(below, entry, p, q * side)
        term = inference.scaled(Fraction(1, 2), inference.weakened(added([term, times(weight, bound)])))
        row = termwise.at(rules.term_below_sum(term, j), k.poly)
        row = inference.plus_zeros(row, [between(k.poly.T * p * side, null)])
        own = f.substitute(weight.poly - entry * side, {j: k.poly})
        room = f.summed(j, weight.poly) - own - level * side
        if (gap := inner.prove_cheaply(f.zero(room * p * p - row.poly), 2)) is None:
            return None
        sides.append(inference.divided(inference.transferred(row, gap, 1), positive, room))
    sides.append(magnitudes.magnitude_at_most(level - f.substitute(entry, {j: k.poly}), *sides))
    # The goal is proved from the disc alone, since the rest would only slow the search.
    disc = [theorem.conclusion for theorem in sides]
    if (found := inner.assuming(*disc).prove_cheaply(goal, 3)) is None:
        return None
    found = tautology(goal, [reduce(rules.discharge, disc, found), *sides])
    return without_witnesses(found, magnitudes.largest_entry(squares)[1], [k], [attained])


def invertible_by_rows(context: Context, m: Poly) -> Theorem | None:
    """det(M) ≠ 0, if zero is in none of the discs."""
    u = variable("null'", (m.shape[0], 1))
    null, nonzero = f.zero(m @ u.poly), f.negation(f.zero(u.poly))
    if (absurd := _in_a_disc(context, f.FALSE, m, u.poly, rules.assume(null), rules.assume(nonzero))) is None:
        return None
    vanishes = rules.discharge(tautology(f.zero(u.poly), [rules.discharge(absurd, nonzero)]), null)
    return fact("injective", [m], [rules.generalise(vanishes, u)])


def _is_summed(context: Context, goal: Goal, m: Poly) -> bool:
    """Whether a matrix variable of M stands in a sum or under a `forall`, in the goal or in an assumption."""
    stated = (p for p in (goal.proposition, *context.hypotheses) if {"forall", "sum"} <= operators_in(p))
    is_plain = not context.open_goals and m.shape != SCALAR and all(len(word) < 2 for _, word in m.terms)
    return is_plain and any(1 not in x.dims for p in stated for x in p.free & m.free)


@tactic(
    Form.INVERTIBLE,
    Cost.NONLINEAR,
    "implies(forall(i, n, sum(abs(A[i, j]), j, n) < 1), det(eye(n) - A) != 0)",
    when=lambda context, goal: _is_summed(context, goal, goal.poly.atoms[0].args[0]),
    half_fuel=True,
)
def dominant_diagonal(context: Context, goal: Goal) -> Theorem | None:
    return invertible_by_rows(context, goal.poly.atoms[0].args[0])


def _eigenvectors(context: Context, goal: Goal) -> Iterator[tuple[Poly, Poly, Theorem, Theorem]]:
    """M, v, Mv = 0 and v ≠ 0 for each assumed eigenvector that is not in the goal."""
    for equation in (t for t in context.assumed if t.conclusion.op == "zero" and t.poly.shape[1] == 1):
        ends = {word[-1:] for _, word in equation.poly.terms}
        if len(ends) == 1 and (end := ends.pop()) and end[0].op == "var" and end[0] not in goal.proposition.free:
            v, n = end[0].poly, equation.poly.shape[0]
            m = Poly((n, v.shape[0]), {(s, word[:-1]): c for (s, word), c in equation.poly.terms.items()})
            side = next((1 if c > 0 else -1 for (_, word), c in m.terms.items() if word), 0)
            if side and m.shape == (n, n) and _is_summed(context, goal, m) and (nonzero := _nonzero(context, v)):
                yield m * side, v, inference.scaled_equation(equation, side), nonzero


def _nonzero(context: Context, v: Poly) -> Theorem | None:
    return context.prove_cheaply(f.negation(f.zero(v)), 1)


@tactic(
    Form.SCALAR_INEQUALITY | Form.EXISTS,
    Cost.NONLINEAR,
    "implies(u != 0 and A @ u == a*u, exists(i, n, abs(a) <= sum(abs(A[i, j]), j, n)))",
    when=lambda context, goal: context.equations and "disc" not in context.done,
    half_fuel=True,
)
def gershgorin_discs(context: Context, goal: Goal) -> Theorem | None:
    if not (found := list(_eigenvectors(context, goal))):
        return None
    inner = context.branch()
    inner.done.add("disc")
    return first_of(_in_a_disc(inner, goal.proposition, *each) for each in found)

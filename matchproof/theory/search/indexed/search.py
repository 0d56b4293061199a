"""The order of the steps, and the tactics by which the prover enters them."""

from dataclasses import dataclass, replace
from itertools import product

from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, eye
from matchproof.theory.library.coordinates import new_index
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import all_atoms
from matchproof.theory.search.context import Context
from matchproof.theory.search.indexed import (
    bounds,
    convexity,
    divergences,
    extremes,
    leaves,
    monotone,
    positions,
    terms,
    vectors,
)
from matchproof.theory.search.indexed.normal_form import NormalForm, definitions, learn_normal_forms
from matchproof.theory.search.indexed.problem import Problem, Step
from matchproof.theory.search.reals.functions import unknowns
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic
from matchproof.theory.sizes import SCALAR

MAX_DEPTH = 14
_SPECTRAL = ("lambda_max", "sqrtm", "rank")
ORDER, EQUATION, ANY = ("psd", "pd"), ("zero",), ("zero", "psd", "pd")


@dataclass(frozen=True)
class Scheduled:
    """A step, the relations that it fits, and how often one chain of sub-goals may take it.

    One that `loses_nothing` is the last to be tried, if it applies at all.
    """

    step: Step
    relations: tuple[str, ...]
    times: int
    loses_nothing: bool = False


STEPS = (
    Scheduled(vectors.at_the_worst_position, ANY, 2),
    Scheduled(monotone.without_plain_denominators, ANY, 3, loses_nothing=True),
    Scheduled(extremes.at_the_maximum, ORDER, 4, loses_nothing=True),
    Scheduled(bounds.by_bounded_entries, ORDER, 2),
    Scheduled(extremes.by_signs_of_sums, ORDER, 3, loses_nothing=True),
    Scheduled(vectors.through_the_resolvent, ORDER, 1),
    Scheduled(vectors.by_lengths_of_rows, ORDER, 1),
    Scheduled(vectors.by_length, ORDER, 1),
    Scheduled(vectors.by_assumed_order, ORDER, 1),
    Scheduled(convexity.by_log_sum, ORDER, 3),
    Scheduled(monotone.by_factors, ANY, 4),
    Scheduled(divergences.by_pinsker, ORDER, 1),
    Scheduled(divergences.by_assumed_divergence, ANY, 1),
    Scheduled(convexity.by_cauchy_schwarz, ORDER, 2),
    Scheduled(terms.term_by_term, ANY, 4),
    Scheduled(monotone.raised, ORDER, 3),
    Scheduled(monotone.logarithm_of_both_sides, ORDER, 1),
    Scheduled(terms.by_one_term, ANY, 1),
    Scheduled(bounds.by_jensen_inside, ORDER, 1),
    Scheduled(terms.with_multipliers, ANY, 2),
    Scheduled(bounds.by_products_of_bounds, ORDER, 1),
    Scheduled(bounds.by_triangle_inside, ORDER, 1),
    Scheduled(convexity.by_any_log_sum, ORDER, 2),
    Scheduled(monotone.exponential_of_both_sides, ORDER, 1),
    Scheduled(monotone.by_tangent_at_one, ORDER, 1),
    Scheduled(convexity.by_tangent_at_the_mean, ORDER, 1),
    Scheduled(terms.by_pairs, ANY, 1),
    Scheduled(convexity.by_diagonal_terms, ORDER, 1),
    Scheduled(convexity.by_an_assumed_sum, ORDER, 1),
    Scheduled(terms.merging_equal_atoms, ANY, 3),
    Scheduled(monotone.without_denominators, ANY, 2),
    Scheduled(terms.by_known_equation, ORDER, 2),
    Scheduled(terms.at_any_position, ORDER, 1),
    Scheduled(bounds.by_averaged_bounds, ORDER, 1),
    Scheduled(extremes.by_vanishing_factor, ANY, 1),
    Scheduled(extremes.at_any_maximum, ORDER, 2),
    Scheduled(extremes.by_signs, ANY, 2),
    Scheduled(terms.from_both_sides, EQUATION, 1),
)


def solve(problem: Problem) -> Theorem | None:
    """A proof of the problem's relation, by way of its normal form."""
    context, goal = problem.context, problem.goal
    if found := context.known.get(goal) or context.derived.get(goal):
        return found
    if problem.poly.atoms and context.fails_on_samples(goal):
        return None
    learn_normal_forms(context)
    if step := NormalForm(context).of(problem.poly):
        return problem.after(step)
    if found := context.prove(goal, 0):
        return found
    if not context.first_time(goal, "by terms"):
        return None
    context.learn_laws(problem.poly.atoms, 1)
    for _ in range(2):
        context.learn_pending()
        learn_normal_forms(context)
    if found := _by_steps(problem):
        context.derived[goal] = found
    return found


def _by_steps(problem: Problem) -> Theorem | None:
    leaf = leaves.Leaf(problem)
    # Where a sum is left, the points may well have missed a counterexample, and the steps are the better bet.
    is_final = leaf.seems and not any(atom.op == "sum" for atom in unknowns(problem.poly))
    if leaf.seems is not False and (found := leaf.prove(3 if is_final else 1)):
        return found
    asked = []

    def solver(sub: Problem) -> Theorem | None:
        asked.append(sub)
        return solve(sub)

    for each in STEPS if len(problem.path) < MAX_DEPTH else ():
        name = each.step.__name__
        is_allowed = problem.relation in each.relations and problem.path.count(name) < each.times
        asked.clear()
        found = each.step(replace(problem, solver=solver, path=(*problem.path, name))) if is_allowed else None
        if found or (asked and each.loses_nothing):
            return found
    if leaf.seems is not False and not is_final and (found := leaf.prove(3)):
        return found
    return leaves.by_other_tactics(problem)


def is_about_positions(context: Context, goal: Atom) -> bool:
    """Whether the goal, or a hypothesis on its variables, has a sum, a largest entry, a diagonal or an index."""
    near = goal.free.union(*(p.free for p in context.hypotheses if p.free & goal.free))
    hypotheses = (p for p in context.hypotheses if p.free & near or not near)
    return leaves.FROZEN not in context.done and any(map(positions.has_positions, (goal, *hypotheses)))


def _fits(context: Context, goal: Goal) -> bool:
    """Whether the goal is about positions, and not only about spectra."""
    atoms = all_atoms(goal.poly)
    own = any(positions.is_index(a) or (a.op in ("sum", "max_entry") and a.shape == SCALAR) for a in atoms)
    is_spectral = any(atom.op in _SPECTRAL for atom in atoms) and not own
    return bool(atoms) and not is_spectral and is_about_positions(context, goal.proposition)


@tactic(
    Form.SCALAR_EQUATION | Form.SCALAR_INEQUALITY,
    Cost.NONLINEAR,
    "dot(u, v) <= norm(u, 1)*norm(v, oo)",
    when=_fits,
    half_fuel=True,
)
def by_general_terms(context: Context, goal: Goal) -> Theorem | None:
    key = (goal.proposition.op, summation.simpler(goal.poly))
    if key not in context.derived and not context.first_time(key):
        return None
    # What the steps learn would slow down the other tactics.
    inner = context.branch()
    inner.thorough = False
    _learn_entries(inner, goal.poly)
    if found := solve(Problem(inner, goal.poly, goal.proposition.op, solve)):
        context.derived[key] = found
    return found


def _learn_entries(context: Context, poly: Poly) -> None:
    """Learns each assumed equation between vectors entry by entry, and each `forall` at the goal's fixed positions."""
    defining = {t.poly for t in definitions(context).values()}
    for equation in (
        t for t in context.assumed if t.conclusion.op == "zero" and t.poly.shape[1] == 1 != t.poly.shape[0]
    ):
        if defining.isdisjoint((equation.poly, -equation.poly)):
            i = new_index(equation.poly.shape[0], equation)
            context.learn(rules.generalise(rules.combine([(i.poly.T, equation, eye(1), None)]), i))
    fixed = [atom for atom in positions.within(poly) if atom.op == "basis"]
    context.learn_laws(poly.atoms if fixed else (), 1)
    for _ in range(2):
        for universal, unit in product(positions.over_positions(context), fixed):
            if universal.conclusion.detail.shape == unit.shape:
                context.learn(rules.instantiate(universal, unit.poly))

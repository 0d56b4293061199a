"""The methods for a fixed number of steps: the class inequalities at the points in sight, added up by the solver."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, scalar
from matchproof.theory.search.algebra.monomials import all_atoms
from matchproof.theory.search.analysis.functions import classes, known
from matchproof.theory.search.analysis.rates import auxiliary, problem, solver
from matchproof.theory.search.analysis.rates.ring import has_vectors, inner_factors
from matchproof.theory.search.analysis.sequences import instances
from matchproof.theory.search.analysis.setting import Effort, Setting, method


def premises(setting: Setting, sight: classes.Sight) -> list[Theorem]:
    """What is known, and the inequalities of each class of functions at these points."""
    return [*setting.known.values(), *classes.inequalities(setting, sight), *auxiliary.tightest_sums(setting)]


def by_the_textbook(setting: Setting, goal: Atom, sight: classes.Sight) -> Theorem | None:
    """A proof from tangents and the descent lemma alone, whose multipliers have a far lower degree.

    It is tried where the tight inequalities are slow: for one step with momentum on a strongly convex function.
    """
    is_strong = any(known.conclusion.args[1].terms for known in setting.facts("convex")) and setting.facts("smooth")
    is_step = any(x.sort == "natural" for x in goal.free)
    if not (is_strong and is_step and any(len(points) > 3 for head, points in sight.items() if head)):
        return None

    def is_linear_in_gradients(theorem: Theorem) -> bool:
        products = (inner_factors(atom) for atom in all_atoms(theorem.conclusion) if atom.op == "trace")
        return not any(all(each.op == "gradient" for each in pair) for pair in products)

    weak = filter(is_linear_in_gradients, classes.inequalities(setting, sight, weaker=True))
    return setting.fuel.try_with_half(solver.prove, setting, goal, [*setting.known.values(), *weak])


def _fits(setting: Setting, goal: Atom) -> bool:
    if not problem.is_usable(goal) or any(atom.op in ("E", "indicator") for atom in all_atoms(goal)):
        return False
    has_functions = any(p.op in known.CONDITIONS or known.over_values(p) for p in setting.known)
    return has_functions or has_vectors(goal.args[0])


@method(Effort.ROUTINE, _fits, share=0.9)
def performance_estimation(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    def derive() -> list[Theorem]:
        outer = setting.knowing(*auxiliary.short_steps(setting))
        sight = classes.points_in_sight(outer, goal)
        found = by_the_textbook(outer, goal, sight) or classes.with_subgradients(
            outer, sight, lambda inner: solver.prove(inner, goal, premises(inner, sight))
        )
        return [found] if found else []

    # More effort would only do the same again.
    return next(iter(setting.remembered(("estimation", goal), frozenset(setting.variables), derive)), None)


@method(Effort.ROUTINE, lambda _, goal: goal.op == "not" and instances.literal_count(goal.args[0]), share=0.8)
def best_of_the_steps(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """Proves an `exists` over a literal count: the first step will do if no other does."""
    none = rules.assume(goal.args[0])
    if (first := instances.instance(setting, none, scalar(0))) is None:
        return None
    found = setting.knowing(none).prove(f.negation(first.conclusion), effort)
    return found and rules.discharge(tautology(f.FALSE, [found, first]), none.conclusion)

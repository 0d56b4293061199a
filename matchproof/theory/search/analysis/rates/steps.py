"""The method for a fixed number of steps: the class inequalities at the points in sight, added up by the solver."""

from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom
from matchproof.theory.search.algebra.monomials import all_atoms
from matchproof.theory.search.analysis.functions import classes
from matchproof.theory.search.analysis.rates import problem, solver
from matchproof.theory.search.analysis.rates.ring import has_vectors
from matchproof.theory.search.analysis.setting import Effort, Setting, method


def premises(setting: Setting, sight: classes.Sight) -> list[Theorem]:
    """What is known, and the inequalities of each class of functions at these points."""
    return [*setting.known.values(), *classes.inequalities(setting, sight)]


def _fits(setting: Setting, goal: Atom) -> bool:
    if not problem.is_usable(goal) or any(atom.op in ("E", "indicator") for atom in all_atoms(goal)):
        return False
    return has_vectors(goal.args[0]) or bool(classes.functions_in(goal))


@method(Effort.ROUTINE, _fits, share=0.6)
def performance_estimation(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    sight = classes.points_in_sight(setting, goal)
    return classes.with_subgradients(setting, sight, lambda inner: solver.prove(inner, goal, premises(inner, sight)))

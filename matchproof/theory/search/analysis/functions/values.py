"""Goals about the values and gradients of functions that are known only by their conditions."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom
from matchproof.theory.search.algebra.monomials import operators_in
from matchproof.theory.search.analysis.abstraction import is_plain
from matchproof.theory.search.analysis.functions import classes, known, mixtures
from matchproof.theory.search.analysis.functions.regularity import name_of
from matchproof.theory.search.analysis.setting import Effort, Setting, method
from matchproof.theory.sizes import SCALAR


def _has_classes(setting: Setting, goal: Atom) -> bool:
    is_known = any(p.op in (*known.CONDITIONS, "differentiable") or known.over_values(p) for p in setting.known)
    return is_known and goal.op in ("zero", "psd", "pd", "not") and is_plain(goal) and "E" not in operators_in(goal)


@method(Effort.ROUTINE, lambda setting, goal: _has_classes(setting, goal) and known.functions_in(goal), share=0.1)
def by_one_inequality(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """For a goal on two points that is itself one of the inequalities."""
    sight = classes.points_in_sight(setting, goal)
    if any(len(points) > 2 for head, points in sight.items() if head):
        return None
    return next((t for t in classes.inequalities(setting, sight, weaker=True) if t.conclusion is goal), None)


@method(Effort.ROUTINE, _has_classes)
def by_inequalities(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """For what is not linear in values and inner products, and so is beyond the solver for rates."""
    sight = classes.points_in_sight(setting, goal)

    def prove(inner: Setting) -> Theorem | None:
        premises = classes.inequalities(inner, sight, weaker=True)
        promises = [t for t in premises if t.conclusion.op == "not" and known.over_values(t.conclusion.args[0])]
        if new := [t for t in promises if t.conclusion not in inner.known]:
            return inner.knowing(*new).prove(goal, effort)
        return inner.knowing(*premises).plainly(goal, effort) if premises else None

    return classes.with_subgradients(setting, sight, prove)


@method(
    Effort.ROUTINE, lambda setting, goal: goal.op == "psd" and goal.args[0].shape == SCALAR and setting.facts("convex")
)
def jensen(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    for convex in setting.facts("convex"):
        sign = name_of(convex.conclusion.args[0]) and setting.prove(f.psd(convex.conclusion.args[1]))
        for found in mixtures.for_a_goal(setting, convex, sign, goal.args[0]) if sign else ():
            if whole := setting.knowing(found).plainly(goal, effort):
                return whole
    return None

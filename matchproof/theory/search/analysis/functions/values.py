"""Goals about the values and gradients of functions that are known only by their conditions."""

from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom
from matchproof.theory.search.analysis.abstraction import is_plain
from matchproof.theory.search.analysis.functions import classes
from matchproof.theory.search.analysis.setting import Effort, Setting, method


def _has_classes(setting: Setting, goal: Atom) -> bool:
    is_known = any(p.op in (*classes.CONDITIONS, "differentiable") or classes.over_values(p) for p in setting.known)
    return is_known and is_plain(goal)


@method(Effort.ROUTINE, _has_classes)
def by_inequalities(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    sight = classes.points_in_sight(setting, goal)

    def prove(inner: Setting) -> Theorem | None:
        return inner.knowing(*classes.inequalities(inner, sight, weaker=True)).plainly(goal, effort)

    return classes.with_subgradients(setting, sight, prove)

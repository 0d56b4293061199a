"""Shows that a formula is not convex, smooth or Lipschitz, by two simple points at which the definition fails."""

from collections.abc import Iterator
from itertools import product

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import lambdas, rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import calculus, inference
from matchproof.theory.library.calculus import HALF, ONE
from matchproof.theory.search.analysis.functions import known
from matchproof.theory.search.analysis.functions.regularity import with_formulas
from matchproof.theory.search.analysis.setting import Effort, Setting, method
from matchproof.theory.sizes import SCALAR, least

# The ends of the segments that are tried along each direction.
ENDS = ((1, -1), (2, 0), (0, -2), (3, 1), (-1, -3), (HALF, 0), (HALF, -HALF), (8, 0), (0, -8))
ONE_PAIR = 2_000


def _directions(x: Atom) -> list[Poly]:
    """The first two coordinate vectors, with their sum and their difference."""
    if x.dims == SCALAR:
        return [ONE]
    first, *second = (f.basis(k, x.dims[0]) for k in range(min(least(x.dims[0]), 2)))
    return [*(first + each * sign for each in second for sign in (-1, 1)), first, *second]


def _instances(condition: Atom) -> Iterator[Theorem]:
    """The definition at pairs of points, and at their midpoint, assuming the condition."""
    (function, c), definition = condition.args, calculus.unfolded(rules.assume(condition))
    # A constant that is a parameter is passed at a point that grows with it.
    ends = [*[(c + ONE, ONE * 0)] * (c.constant is None), *((ONE * a, ONE * b) for a, b in ENDS)]
    half = calculus.halved(inference.weakened(inference.identity(1)))
    for (a, b), v in product(ends, _directions(lambdas.parameter(function))):
        found = calculus.at(definition, a * v, b * v, *[half.poly] * (condition.op == "convex"))
        yield tautology(found.conclusion.args[-1], [found, half]) if condition.op == "convex" else found


def _denies_a_condition(_: Setting, goal: Atom) -> bool:
    denied = goal.args[0] if goal.op == "not" else goal
    is_formula = denied is not goal and denied.op in known.CONDITIONS and not known.functions_in(denied)
    return is_formula and lambdas.parameter(denied.args[0]).dims[1] == 1


@method(Effort.ROUTINE, _denies_a_condition, share=0.9)
def at_two_points(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    condition, fuel = goal.args[0], setting.fuel
    if (n := lambdas.parameter(condition.args[0]).dims[0]) != 1:
        setting = setting.knowing(rules.coordinates(0, 0, n))
    for instance in _instances(condition):
        fuel.burn(50)
        instance = with_formulas(setting, instance)
        allowed = fuel.left // 3 if effort is Effort.THOROUGH else min(fuel.left, ONE_PAIR)
        if fails := fuel.try_with(allowed, setting.prove, f.negation(instance.conclusion), effort):
            return tautology(goal, [rules.discharge(instance, condition), fails])
    return None

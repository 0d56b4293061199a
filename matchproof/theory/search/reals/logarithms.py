"""Takes the log of both sides of a goal, or its exp."""

from fractions import Fraction

from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Poly, product
from matchproof.theory.library import elementary, inference
from matchproof.theory.library.elementary import ONE, exp, log
from matchproof.theory.library.inference import added, times
from matchproof.theory.search.reals import quotients
from matchproof.theory.search.reals.functions import atoms_in, by_exps, exponent, is_function, varying
from matchproof.theory.search.reals.scope import MAX_POWER, Goal, Scope, first


def by_exp(scope: Scope, goal: Goal) -> Theorem | None:
    """Proves g ≥ 0 from e⁻ᵍ ≤ 1, where g is a sum of logs, numbers, and terms whose exp is in use."""
    logs = Poly(goal.poly.shape, {m: c for m, c in goal.poly.terms.items() if len(m[0]) == 1 and m[0][0].op == "log"})
    poly = goal.poly * (1 / logs.content)
    exponents = {monomial for atom in atoms_in(poly) if atom.op == "exp" for monomial in atom.args[0].terms}
    for monomial, c in poly.terms.items():
        unit = Fraction(1) if monomial in logs.terms else scope.units.get(monomial)
        if monomial[0] and (unit is None or (c / unit).denominator > 1 or abs(c / unit) > MAX_POWER):
            return None
        if monomial[0] and monomial not in logs.terms and monomial not in exponents:
            return None
    if not varying(logs, "log") or varying(goal.poly, "exp") or any(a in scope.unsettled for a in logs.atoms):
        return None
    found = scope.prove(goal.about(ONE - exp(-poly)))
    return found and inference.scaled(logs.content, added([found, elementary.exp_above_line(-poly)]))


def _compared(scope: Scope, goal: Goal, larger: Poly) -> Theorem | None:
    """A − B ≥ B·(log A − log B) where B is positive. Elsewhere A alone will do."""
    smaller = larger - goal.poly
    if (high := scope.positive(larger)) is None:
        return None

    def prove(inner: Scope) -> Theorem | None:
        if low := inner.positive(smaller):
            found = inner.prove(goal.about(log(larger) - log(smaller)))
            whole = found and times(low, added([found, elementary.log_tangent(high, low)]))
            return quotients.restated(inner, whole, goal.poly)
        rest = inner.nonnegative(-smaller)
        return rest and added([high, rest])

    return prove(scope) or (
        scope.by_sign(-smaller, goal, prove) if goal.level and not scope.positive(smaller) else None
    )


def _larger_sides(scope: Scope, poly: Poly) -> list[Poly]:
    """Each A with poly = A − B such that one of the two is a multiple of a single exp, the most curved exp first."""
    groups = by_exps(poly)
    ordered = sorted(filter(None, groups), key=lambda exps: -_curvature(exponent(exps)))
    terms = [product(exps) * groups[exps] for exps in ordered]
    found = [term if side > 0 else poly - term for term in terms if (side := scope.points.sign(term))]
    return list(dict.fromkeys(side for side in found if scope.points.sign(side) > 0))


def _curvature(power: Poly) -> int:
    return max(len(scalars) - len(set(scalars)) + sum(map(is_function, scalars)) for scalars, _ in power.terms)


def by_log(scope: Scope, goal: Goal) -> Theorem | None:
    """Compares the logs of two sides, if that leaves no exp, or only plainer ones."""
    groups = by_exps(goal.poly)
    if len(groups) < 2 or (not goal.level and len(goal.poly.terms) > 2):
        return None
    curvatures = [_curvature(exponent(exps)) for exps in groups if exps]
    if len(groups) > 2 and sum(map(bool, curvatures)) != 1:
        return None
    return first(_compared(scope, goal, larger) for larger in _larger_sides(scope, goal.poly)[:1])


def by_any_log(scope: Scope, goal: Goal) -> Theorem | None:
    sides = _larger_sides(scope, goal.poly)[:2] if goal.level > 1 and len(by_exps(goal.poly)) > 2 else []
    return first(scope.fuel.try_with_half(_compared, scope, goal.about(goal.poly, guess=True), side) for side in sides)

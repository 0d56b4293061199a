"""Proves a goal from one point at which it holds, by the sign of its slope on the way from there.

The goal is first divided by the coefficient of a log, or by a multiple of an exp, which the slope then lacks. With one
unknown, the range is cut where the slope changes sign.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from itertools import islice

import numpy as np

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.calculus import derivative, regular
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, product
from matchproof.theory.library import elementary, inference
from matchproof.theory.search.algebra.factoring import factors
from matchproof.theory.search.algebra.monomials import by_power
from matchproof.theory.search.reals import anchors, intervals, quotients
from matchproof.theory.search.reals.functions import (
    TRANSCENDENTAL,
    atoms_in,
    grouped,
    replaced,
    unknowns,
    unknowns_of,
    varying,
)
from matchproof.theory.search.reals.points import shares
from matchproof.theory.search.reals.scope import Goal, Scope, first

MAX_DERIVATIVES = 8
MAX_TERMS = 80
MAX_ATTEMPTS = 3


@dataclass(frozen=True)
class Curve:
    """A goal over the product of some positive `divisors`, as a function of x. In `term`, t stands for x."""

    x: Atom
    t: Atom
    divisors: tuple[Poly, ...]
    term: Poly

    @cached_property
    def slope(self) -> Poly:
        return derivative(self.term, self.t)

    def at(self, poly: Poly, value: Poly) -> Poly:
        return f.substitute(poly, {self.t: value})


def _divisors(scope: Scope, poly: Poly, x: Atom) -> Iterator[tuple[Poly, ...]]:
    """Products to divide by, the most promising first. A factor is left out in turn, since it may vanish at an end."""
    logs, exps = ([a for a in varying(poly, op) if x in unknowns_of(a)] for op in ("log", "exp"))
    if logs:
        wholes = [max(by_power(poly, atom).items())[1] for atom in logs if atom.depth == logs[0].depth]
    else:
        wholes = [product(key) * c for key, c in grouped(poly, exps.__contains__).items()]
    # The goal's own denominator comes first if it is a sum of exps, as that of a sigmoid is.
    own = tuple(y.args[0] for y in scope.denominators.get(poly, ()) if x in unknowns_of(y) and scope.sign_of(y))
    is_first = not logs and any(len(p.terms) > 1 and varying(p, "exp") for p in own)
    options = [(-1 if is_first else 3, 0, own)]
    for whole in wholes:
        found = [(p * scope.points.sign(p), k) for p, k in factors(whole)[1] if x in unknowns(p)]
        signed = tuple(p for p, k in found for _ in range(k) if p.terms)
        plain = [p for p, _ in found if not (p.lone_atom and p.lone_atom.op == "exp")]
        options.append((sum(not p.terms for p in plain), len(plain), signed))
        options += [(1, len(plain), tuple(q for q in signed if q != p)) for p in plain]
        options.append((2, 0, tuple(q for q in signed if q not in plain)))
    yield from dict.fromkeys([*(option[2] for option in sorted(options, key=lambda option: option[:2])), ()])


def _curves(scope: Scope, poly: Poly) -> Iterator[Curve]:
    """Curves along each unknown that stands under exp or log, first those that stand under the fewest."""
    functions = [atom for atom in atoms_in(poly) if atom.op in TRANSCENDENTAL]
    counts = {x: count for x in sorted(unknowns(poly)) if (count := sum(x in unknowns_of(a) for a in functions))}
    for x in sorted(counts, key=counts.__getitem__)[:3]:
        for divisors in islice(_divisors(scope, poly, x), 5):
            scope.fuel.burn(10 + 2 * len(poly.terms))
            whole = reduce(Poly.__mul__, map(f.inverse, divisors), poly)
            yield Curve(x, scope.fresh(), divisors, replaced(whole, x, scope.fresh().poly))


def _lowest_points(scope: Scope, curve: Curve, candidates: list[Poly]) -> list[Poly]:
    """Those anchors at which the curve seems smooth and not negative, and from which it rises. Zeros come first."""
    points, found = scope.points, []
    x = points(curve.x.poly)
    is_finite = np.isfinite(points.at({curve.t: x})(curve.slope))
    for anchor in candidates:
        scope.fuel.burn(3 + len(curve.slope.terms) // 4)
        a = points(anchor)
        start, side = points.at({curve.t: a}), points.signs(curve.x.poly - anchor)
        if (is_finite & ~np.isfinite(start(curve.term) + start(curve.slope))).mean() > 0.15 or not start.allow(
            curve.term
        ):
            continue
        edges = scope.edges.at({curve.x: scope.edges(anchor)})
        if edges.count and any(map(edges.vanish, curve.divisors)):
            continue
        ways = (points.at({curve.t: a + (x - a) * share}) for share in (1, shares(points.count, curve.t)))
        if all((way.signs(curve.slope) * side).min(initial=0) >= 0 for way in ways):
            found.append((start.sign(curve.term), anchor))
    return [anchor for _, anchor in sorted(found, key=lambda item: item[0])]


def _smoothness(scope: Scope, curve: Curve, between: list[Atom], anchor: Poly) -> list[Theorem | None]:
    """Proofs of the conditions for the curve to be smooth between its ends."""
    needed = regular(curve.term, frozenset([curve.t]), smooth=True)
    if not (conditions := needed.args if needed.op == "and" else (needed,)):
        return []
    closed = _between(scope, curve, between, anchor)
    found: list[Theorem | None] = []
    for p in conditions:
        x = (p.args[0] if p.op == "not" else p).args[0]
        sign = closed.prove(Goal(x * (closed.points.sign(x) or 1), True, 1))
        found.append(sign and (sign if sign.conclusion is p else inference.by_trichotomy(p, x, sign)))
        if not sign:
            break
    return found


def _between(scope: Scope, curve: Curve, between: list[Atom], anchor: Poly) -> Scope:
    """The scope of a value t between the anchor and x."""
    a, x = scope.points(anchor), scope.points(curve.x.poly)
    share = np.where(np.arange(len(x)) % 2, 1 - 1e-9, shares(len(x), curve.t))
    return scope.branch(scope.facts, list(map(rules.assume, between)), scope.points.at({curve.t: a + (x - a) * share}))


def _inside(scope: Scope, curve: Curve, between: list[Atom], anchor: Poly) -> Scope:
    """The same without x: each fact on x is stated of t, if it holds of t."""
    wide, x, t = _between(scope, curve, between, anchor), curve.x, curve.t.poly
    moved = [rules.assume(p) for p in between if x not in unknowns(p.args[0])]
    for theorem in (each for each in scope.facts if x in unknowns(each.poly) and each.conclusion.op != "zero"):
        poly = replaced(theorem.poly, x, t)
        moved += filter(None, [wide.positive(poly) or wide.nonnegative(poly)])
    return wide.branch([each for each in scope.facts if x not in unknowns(each.poly)], moved, wide.points)


def _rise(scope: Scope, curve: Curve, anchor: Poly, goal: Goal) -> Theorem | None:
    """That the curve is higher at x than at the anchor, where their order is known."""
    side = scope.points.sign(curve.x.poly - anchor) or 1
    low, high = (anchor, curve.x.poly)[::side]
    if (ordered := scope.prove(goal.about(high - low, guess=True))) is None:
        return None
    gaps = (curve.t.poly - low, high - curve.t.poly)
    smooth = _smoothness(scope, curve, list(map(f.psd, gaps)), anchor)
    slope = all(smooth) and _inside(scope, curve, list(map(f.pd, gaps)), anchor).prove(goal.about(curve.slope * side))
    if not slope:
        return None
    if not goal.strict:
        ordered, slope = inference.weakened(ordered), inference.weakened(slope)
    scope.fuel.burn(40)
    return elementary.mean_value(curve.t, curve.term * side, low, ordered, [slope, *filter(None, smooth)])


def _from_anchor(scope: Scope, curve: Curve, anchor: Poly, goal: Goal) -> Theorem | None:
    divisors, value = [scope.positive(p) for p in curve.divisors], curve.at(curve.term, anchor)
    if not all(divisors):
        return None
    is_above = goal.strict and scope.points.sign(value) > 0
    if (start := scope.prove(Goal(value, is_above, goal.level))) is None:
        return None
    wanted = Goal(curve.at(curve.term, curve.x.poly) - value, goal.strict and not is_above, goal.level)
    prove, gap = partial(_rise, curve=curve, anchor=anchor, goal=wanted), curve.x.poly - anchor
    if (rise := prove(scope) if scope.points.sign(gap) else scope.by_sign(gap, wanted, prove)) is None:
        return None
    whole = elementary.product([*filter(None, divisors), inference.added([rise, start])])
    return quotients.restated(scope, whole, goal.poly)


def _plans(scope: Scope, poly: Poly) -> Iterator[Callable[[Goal], Theorem | None]]:
    """Ways to prove the goal. Last come the anchors at which the curve is neither zero nor any simpler."""
    later = []
    for curve in _curves(scope, poly):
        slope = curve.at(curve.slope, curve.x.poly)
        critical = anchors.zeros(scope, slope, curve.x)
        found = _lowest_points(scope, curve, list(dict.fromkeys([*critical, *anchors.usual(scope, poly, curve.x)])))
        for anchor in found[:2]:
            is_involved = varying(anchor, "inv", "root", *TRANSCENDENTAL)
            if is_involved and scope.points.at({curve.t: scope.points(anchor)}).sign(curve.term):
                later.append(partial(_from_anchor, scope, curve, anchor))
            else:
                yield partial(_from_anchor, scope, curve, anchor)
        if not found and len(unknowns(poly)) == 1 and (cut := intervals.cut(scope, poly, slope, critical)):
            yield cut
    yield from later


def by_slope(scope: Scope, goal: Goal) -> Theorem | None:
    """Follows the most promising plan at the goal's level, and a few others at the level below."""
    atoms = atoms_in(goal.poly)
    is_rough = any(atom in scope.unsettled or (atom.op == "det" and unknowns_of(atom) != {atom}) for atom in atoms)
    if is_rough or not scope.points.count or scope.variables >= 2 * MAX_DERIVATIVES or len(goal.poly.terms) > MAX_TERMS:
        return None
    plans = _plans(scope, goal.poly)
    if (plan := next(plans, None)) is None:
        return None
    if found := scope.fuel.try_with(scope.fuel.left * (9 if goal.level == 1 else 6) // 10, plan, goal):
        return found
    guess = goal.about(goal.poly, guess=True)
    return first(scope.fuel.try_with_half(plan, guess) for plan in islice(plans, MAX_ATTEMPTS if guess.level else 0))

"""Changes of variable: to clear a root, to leave a single unknown, or to bring an end of the range in from infinity."""

from collections.abc import Callable, Iterator
from itertools import combinations, islice

import numpy as np

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import elementary, inference
from matchproof.theory.search.reals import quotients
from matchproof.theory.search.reals.functions import (
    atoms_in,
    by_exps,
    exponent,
    is_function,
    is_transcendental,
    linear_in,
    unknowns,
    unknowns_of,
)
from matchproof.theory.search.reals.points import Points
from matchproof.theory.search.reals.scope import Goal, Scope, by_cases, first

# An unknown, the term that becomes the new variable, and the unknown as a function of that.
Change = tuple[Atom, Poly, Callable[[Poly], Poly]]


def changed(scope: Scope, goal: Goal, changes: list[Change]) -> Theorem | None:
    """The goal, proved with new variables in place of some unknowns."""
    names = {scope.fresh(k): term for k, (_, term, _) in enumerate(changes)}
    signs, definitions = [], {}
    for s, (x, term, inverse) in zip(names, changes, strict=True):
        named = rules.assume(f.zero(s.poly - term))
        if (undone := quotients.vanishes(scope, x.poly - inverse(term))) is None:
            return None
        moved = inference.equal_values(inverse, named, s.poly)
        definitions[x] = rules.combine([inference.multiple(undone), inference.multiple(moved, -1)])
        if sign := scope.signed(term, strict=False):
            signs.append(inference.plus_zeros(sign, [inference.multiple(named, 1 if sign.poly == term else -1)]))
    points = scope.points.at({s: scope.points(term) for s, term in names.items()})
    if (found := scope.rebuilt(goal.poly, signs, definitions, points).prove(goal)) is None:
        return None
    return rules.tautology(found.conclusion, [elementary.substituted(found, names), rules.number(elementary.ZERO)])


def _linear(x: Atom, term: Poly, undo: Callable[[Poly], Poly], inner: Poly) -> Change | None:
    """The change to a term that is a function of `inner`, if that is linear in x."""
    if (line := linear_in(inner, x)) is None:
        return None
    return x, term, lambda s: (undo(s) - line[1]) * f.inverse(line[0])


def _of_root(root: Atom, x: Atom) -> Change | None:
    return _linear(x, root.poly, lambda s: s**root.detail, root.args[0])


def without_roots(scope: Scope, goal: Goal) -> Theorem | None:
    """Takes each root of an unknown as a variable; or else one root of a term that is linear in an unknown."""
    roots = [
        atom for atom in atoms_in(goal.poly) if atom.op == "root" and unknowns_of(atom) and atom in scope.relations
    ]
    plain = {x: _of_root(root, x) for root in roots if (x := root.args[0].lone_atom) and not is_function(x)}
    if plain:
        return changed(scope, goal, list(filter(None, plain.values())))
    for root in roots if len(roots) == 1 or goal.level > 1 else ():
        for x in sorted(unknowns_of(root)):
            if (line := linear_in(root.args[0], x)) and line[0].constant and (change := _of_root(root, x)):
                return changed(scope, goal.about(goal.poly, guess=len(roots) > 1), [change])
    return None


def _inner_terms(poly: Poly) -> Iterator[Poly]:
    """The arguments of the functions, the ratios of two logs' or roots' arguments, and the gaps between exponents."""
    functions = [atom for atom in atoms_in(poly) if atom.op in ("exp", "log", "root") and unknowns_of(atom)]
    yield from (a - b for a, b in combinations(map(exponent, by_exps(poly)), 2))
    yield from (atom.args[0] for atom in functions)
    bases = [atom.args[0] for atom in functions if atom.op != "exp"]
    yield from (a * f.inverse(b) for a, b in combinations(bases[::-1], 2))
    yield from (a.poly * f.inverse(b.poly) for a, b in combinations(sorted(unknowns(poly)), 2))


def _separates(points: Points, poly: Poly, change: Change, s: Atom) -> bool:
    """Whether the goal is a function of the new variable times one of the other unknowns: a matrix of rank one."""
    x, term, inverse = change
    own = {s: points(term)}
    others = {y: points(y.poly) for y in unknowns(poly) | unknowns(term) if y is not x}

    def values(j: int, k: int) -> Points:
        mixed = points.at({y: np.roll(v, shift) for each, shift in ((own, j), (others, k)) for y, v in each.items()})
        return mixed.at({x: mixed(inverse(s.poly))})

    with np.errstate(all="ignore"):
        ratios = values(0, 0)(poly) * values(1, 1)(poly) / (values(0, 1)(poly) * values(1, 0)(poly))
    ratios = ratios[np.isfinite(ratios)]
    return len(ratios) > 5 and bool(np.median(abs(ratios - 1)) < 1e-7)


def to_one_unknown(scope: Scope, goal: Goal) -> Theorem | None:
    """Takes as a variable a term through which alone the goal's sign depends on its unknowns."""
    if len(unknowns(goal.poly)) < 2 or not is_transcendental(goal.poly):
        return None
    for term in islice(dict.fromkeys(t for t in _inner_terms(goal.poly) if len(unknowns(t)) > 1), 10):
        lines = [(x, line[0]) for x in sorted(unknowns(term)) if (line := linear_in(term, x))]
        scope.fuel.burn(10 + len(goal.poly.terms))
        for x, slope in sorted(lines, key=lambda line: not scope.points.sign(line[1]))[:1]:
            change = _linear(x, term, lambda s: s, term)
            if change and _separates(scope.points, goal.poly, change, scope.fresh()):
                return _if_solvable(scope, goal, change, slope)
    return None


def _if_solvable(scope: Scope, goal: Goal, change: Change, slope: Poly) -> Theorem | None:
    """The goal by a change that divides by a slope, and by other means where the slope is zero."""
    if scope.nonzero(slope):
        return changed(scope, goal, [change])

    def prove(case: Atom) -> Theorem | None:
        inner = scope.rebuilt(goal.poly, [rules.assume(case)], {}, scope.points.meeting([case]))
        return inner.prove(goal) if case.op == "zero" else changed(inner, goal, [change])

    cases = f.either(f.pd(slope), f.pd(-slope), f.zero(slope))
    return by_cases(inference.by_trichotomy(cases, slope), goal.proposition, prove)


def from_infinity(scope: Scope, goal: Goal) -> Theorem | None:
    """Takes 1/x or an exp of x as the variable, in which a limit at infinity is a value at zero."""
    if len(unknowns(goal.poly)) != 1 or goal.level < 2 or not is_transcendental(goal.poly):
        return None
    (x,), changes = unknowns(goal.poly), list[Change | None]()
    exps = [atom for atom in atoms_in(goal.poly) if atom.op == "exp" and unknowns_of(atom)]
    if len(exps) == 1:
        changes += [_linear(x, exps[0].poly, elementary.log, exps[0].args[0])]
        changes += [_linear(x, elementary.exp(-exps[0].args[0]), lambda s: -elementary.log(s), exps[0].args[0])]
    if scope.nonzero(x.poly):
        changes.insert(0, (x, f.inverse(x.poly), f.inverse))
    guess = goal.about(goal.poly, guess=True)
    return first(scope.fuel.try_with_half(changed, scope, guess, [change]) for change in changes if change)

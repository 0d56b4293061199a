"""Gets rid of roots: by raising both sides to a power, or by bounding each root by a tangent."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice

import numpy as np

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, scalar, total
from matchproof.theory.library import elementary, inference
from matchproof.theory.library.inference import added, times
from matchproof.theory.rationals import simplest
from matchproof.theory.search.algebra.monomials import by_power
from matchproof.theory.search.reals import points, quotients
from matchproof.theory.search.reals.cases import MAX_ASSUMPTIONS
from matchproof.theory.search.reals.functions import TRANSCENDENTAL, atoms_in, grouped, unknowns, unknowns_of, varying
from matchproof.theory.search.reals.scope import Goal, Scope, first
from matchproof.theory.sizes import SCALAR

MAX_TERMS = 60
MAX_ATTEMPTS = 3

# A root, whether its reciprocal is meant, and the coefficient.
Radical = tuple[Atom, bool, Poly]


def _powers(scope: Scope, goal: Goal, root: Atom, term: Poly, rest: Poly) -> Theorem | None:
    """X − Y ≥ 0 from X ≥ 0 and Xᵏ ≥ Yᵏ, where the root is a factor of the term and absent from the rest."""
    signs = [scope.points.sign(part) for part in (term, rest)]
    if min(signs) > 0:
        parts = [scope.prove(Goal(part, False, goal.level)) for part in (term, rest)]
        if goal.strict and all(parts):
            parts[0] = scope.prove(goal.about(term)) or parts[0]
            parts[1] = parts[1] if parts[0] and inference.is_strict(parts[0]) else scope.prove(goal.about(rest))
        return added(list(filter(None, parts))) if all(parts) else None
    x = term if signs[0] > 0 else rest
    gap = x**root.detail - (x - goal.poly) ** root.detail
    scope.fuel.burn(len(gap.terms))
    if max(signs) > 0 and scope.points.allow(gap):
        larger = scope.prove(Goal(x, False, goal.level))
        powers = larger and scope.prove(goal.about(gap))
        powers = powers and goal.weakened(powers)
        return larger and powers and inference.from_powers(larger, x - goal.poly, root.detail, powers)
    unsigned = rest if signs[0] else max(by_power(term, root).items())[1]
    return scope.by_sign(unsigned, goal) if scope.assumptions < MAX_ASSUMPTIONS and not all(signs) else None


def by_powers(scope: Scope, goal: Goal) -> Theorem | None:
    """Isolates the outermost root that has a single power, and raises both sides to its order."""
    options, inner = [], {a for atom in goal.poly.atoms if atom.op == "root" for a in atoms_in(atom.args[0])}
    for root in (atom for atom in goal.poly.atoms if atom.op == "root" and atom in scope.relations):
        parts = by_power(goal.poly, root)
        if len(parts) == 2 and 0 in parts and root not in inner:
            term = goal.poly - parts[0]
            is_opposed = scope.points.sign(term) * scope.points.sign(parts[0]) < 0
            options.append(((not unknowns_of(root), not is_opposed, len(parts[0].terms)), root, term, parts[0]))
    if not options or len(goal.poly.terms) > MAX_TERMS:
        return None
    return _powers(scope, goal, *min(options, key=lambda option: option[0])[1:])


def by_last_powers(scope: Scope, goal: Goal) -> Theorem | None:
    """The same, if the roots stand in only two products, whose coefficients keep their signs."""
    groups = grouped(goal.poly, lambda atom: atom.op == "root")
    # The root of an unknown that stands under exp or log is better taken as a variable.
    inside = frozenset[Atom]().union(*map(unknowns_of, varying(goal.poly, *TRANSCENDENTAL)))
    if any(root.args[0].lone_atom in inside for root in varying(goal.poly, "root")):
        return None
    return by_powers(scope, goal) if len(groups) == 2 and all(map(scope.points.sign, groups.values())) else None


def _radicals(poly: Poly) -> list[Radical]:
    """The roots, and the reciprocals of roots, of which each is the only such factor of its terms."""

    def root_of(atom: Atom) -> Atom | None:
        root = atom.args[0].lone_atom if atom.op == "inv" else atom
        return root if root and root.op == "root" and unknowns_of(root) else None

    groups = grouped(poly, root_of).items()
    return [(root, root is not key[0], c) for key, c in groups if len(key) == 1 and (root := root_of(key[0]))]


def _bound(radical: Radical, side: int, g: Poly) -> Poly:
    """A bound on a root r or on 1/r, from below if the side is positive, which is exact where r = g."""
    (root, is_inverted, _), k = radical, radical[0].detail
    (q,) = root.args
    if is_inverted == (side < 0):
        top, bottom = q * g * k, q * (k - 1) + g**k
        return bottom * f.inverse(q) * f.inverse(g) * Fraction(1, k) if is_inverted else top * f.inverse(bottom)
    if is_inverted:
        return (f.inverse(g) * (k + 1) - q * f.inverse(g) ** (k + 1)) * Fraction(1, k)
    return (g * (k - 1) + q * f.inverse(g) ** (k - 1)) * Fraction(1, k)


def _gap(scope: Scope, radical: Radical, side: int, g: Poly) -> Theorem | None:
    """That the bound holds, by the tangent of a power."""
    (root, is_inverted, _), k = radical, radical[0].detail
    r, a = scope.positive(root.poly) or scope.nonnegative(root.poly), scope.positive(g)
    if not (r and a) or (is_inverted and not inference.is_strict(r)):
        return None
    over_a = inference.reciprocal(a)
    if is_inverted and side > 0:
        factors = [elementary.power_tangent(r, a, k + 1), inference.reciprocal(r), *[over_a] * (k + 1)]
    elif is_inverted:
        factors = [elementary.power_tangent(a, r, k), over_a, *[inference.reciprocal(r)] * k]
    elif side < 0:
        factors = [elementary.power_tangent(r, a, k), *[over_a] * (k - 1)]
    elif bottom := scope.positive(root.args[0] * (k - 1) + g**k):
        factors = [elementary.power_tangent(a, r, k), r, inference.reciprocal(bottom), elementary.number(k)]
    else:
        return None
    own = f.inverse(root.poly) if is_inverted else root.poly
    whole = inference.scaled(Fraction(1, k), elementary.product(factors))
    return quotients.restated(scope, whole, (own - _bound(radical, side, g)) * side)


def _simple(x: float) -> Fraction:
    exact = Fraction(x).limit_denominator(60)
    return exact if abs(exact - x) < 1e-5 else simplest(*sorted(Fraction(x * each) for each in (0.97, 1.03)))


def _linearised(scope: Scope, poly: Poly, roots: list[Atom]) -> Iterator[list[Poly]]:
    """Each root's tangent plane, and then its value, where all unknowns are equal and meet the known equation."""
    order = sorted(unknowns(poly))
    centre = points.Points(1, {x: np.ones(1) for x in order})
    for theorem in [t for t in scope.facts if t.conclusion.op == "zero" and unknowns(t.poly) == set(order)][:1]:
        centre = points.rescaled(centre, theorem.poly)
    moved = [[centre.at({x: centre(x.poly) + step}) for step in (1e-6, -1e-6)] for x in order]
    values = np.array([centre(root.poly)[0] for root in roots])
    slopes = np.array([[(up(root.poly) - down(root.poly))[0] / 2e-6 for up, down in moved] for root in roots])
    if np.isfinite(slopes).all():
        offsets = values - slopes.sum(axis=1) * centre(order[0].poly)[0]
        planes = (total(SCALAR, (x.poly * _simple(c) for x, c in zip(order, row, strict=True))) for row in slopes)
        yield [plane + scalar(_simple(c)) for plane, c in zip(planes, offsets, strict=True)]
        yield [scalar(_simple(c)) for c in values]


def _guesses(scope: Scope, poly: Poly, radicals: list[Radical]) -> Iterator[list[Poly]]:
    """Values for the roots. The first makes the goal an equation with all roots equal, which is Hölder's inequality."""
    kinds, weight = {is_inverted for _, is_inverted, _ in radicals}, total(SCALAR, (c for _, _, c in radicals))
    rest = total(SCALAR, (c * (f.inverse(r.poly) if is_inverted else r.poly) for r, is_inverted, c in radicals)) - poly
    if len(kinds) == 1 and rest.terms and weight.terms:
        yield [weight * f.inverse(rest) if True in kinds else rest * f.inverse(weight)] * len(radicals)
    yield from _linearised(scope, poly, [root for root, _, _ in radicals])


def _options(scope: Scope, poly: Poly) -> Iterator[tuple[Poly, list[tuple[Radical, int, Poly]]]]:
    """What is left of the goal, where that seems to hold, and the roots with their sides and guesses."""
    every = [radical for radical in _radicals(poly) if scope.points.sign(radical[2])]
    sums = [radical for radical in every if len(radical[0].args[0].terms) > 1]
    # One root, or two square roots, are better raised to their powers.
    if len(every) < 2 or sum(root.detail for root, _, _ in every) <= 4:
        return
    for radicals in [every, sums] if 0 < len(sums) < len(every) else [every]:
        for guesses in _guesses(scope, poly, radicals):
            chosen = [(each, scope.points.sign(each[2]), g) for each, g in zip(radicals, guesses, strict=True)]
            rest = poly
            for radical, side, g in chosen:
                own = f.inverse(radical[0].poly) if radical[1] else radical[0].poly
                rest += radical[2] * (_bound(radical, side, g) - own)
            scope.fuel.burn(20 + len(rest.terms))
            if scope.points.allow(rest) and all(map(scope.positive, guesses)):
                yield rest, chosen


def by_tangents(scope: Scope, goal: Goal) -> Theorem | None:
    """Bounds each of several roots in a goal as it was stated, by a rational function."""

    def attempt(rest: Poly, chosen: list[tuple[Radical, int, Poly]]) -> Theorem | None:
        proofs = [scope.prove(goal.about(rest))]
        for radical, side, g in chosen if proofs[0] else ():
            weight, gap = scope.nonnegative(radical[2] * side), _gap(scope, radical, side, g)
            proofs.append(weight and gap and times(weight, gap))
        return added(list(filter(None, proofs))) if all(proofs) else None

    options = islice(_options(scope, goal.poly), MAX_ATTEMPTS)
    return first(scope.fuel.try_with(scope.fuel.left * 3 // 4, attempt, *option) for option in options)

"""Proves a polynomial non-negative on the orthant, by cutting the orthant until no coefficient is negative.

A cut takes the cases x ≥ y and y ≥ x, with the difference as a new variable. So the variables are put in order, as in
the method of successive differences, and a zero at a rational point ends up at a corner. Pieces that differ only by a
symmetry share one proof.
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import permutations
from random import Random
from typing import Any

from flint import fmpq

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Poly, variable
from matchproof.theory.library import elementary, inference
from matchproof.theory.rationals import to_fraction
from matchproof.theory.search.algebra.factoring import Ring
from matchproof.theory.search.fuel import Fuel
from matchproof.theory.search.positivity.substitutions import Chart, LazyTheorem
from matchproof.theory.sizes import SCALAR

MAX_VARIABLES = 6
MAX_DEPTH = 16
MAX_CUTS = 150
SAMPLES = 10

Plan = Callable[[], Theorem]


def _is_evident(poly: Any) -> bool:
    return all(c > 0 for c in poly.coeffs())


def _used(poly: Any) -> list[int]:
    return [i for i, k in enumerate(poly.degrees()) if k > 0]


class _Subdivision:
    """Plans for homogeneous polynomials. A plan proves one ≥ 0, in variables that it assumes to be ≥ 0."""

    def __init__(self, n: int, fuel: Fuel) -> None:
        self.fuel, self.cuts = fuel, 0
        self.variables = [variable(f"%{k}", SCALAR) for k in range(n)]
        self.ring = Ring(self.variables)
        self.gens = self.ring.context.gens()
        choose = Random(0).choice
        self.samples = [[1] * n, *([choose((0, 1, 2, 3, 7, 30)) for _ in range(n)] for _ in range(SAMPLES))]
        self.solved: dict[str, list[tuple[Any, Plan]]] = {}
        self.monomial = cache(self._monomial)

    def _monomial(self, powers: tuple[int, ...]) -> Theorem:
        i = next((i for i, k in enumerate(powers) if k), None)
        if i is None:
            return elementary.number(1)
        rest = self.monomial((*powers[:i], powers[i] - 1, *powers[i + 1 :]))
        return inference.times(rest, rules.assume(f.psd(self.variables[i].poly)))

    def evident(self, poly: Any) -> Plan:
        def prove() -> Theorem:
            terms = (inference.scaled(to_fraction(c), self.monomial(tuple(map(int, p)))) for p, c in poly.terms())
            return inference.weakened(inference.added(list(terms)))

        self.fuel.burn(4 * len(poly))
        return prove

    def is_refuted(self, poly: Any) -> bool:
        corners = any(c < 0 and sum(map(bool, powers)) == 1 for powers, c in poly.terms())
        return corners or any(poly(*point) < 0 for point in self.samples)

    def plan(
        self, poly: Any, depth: int = 0, waiting: tuple[int, ...] = (), later: tuple[int, ...] = ()
    ) -> Plan | None:
        """`waiting` are the variables of which the least is being sought, and `later` are those found to be larger."""
        if _is_evident(poly):
            return self.evident(poly)
        self.fuel.burn(5 + len(poly) // 8)
        key = str(sorted(poly.coeffs()))
        if found := next(filter(None, (self._renamed(poly, *other) for other in self.solved.get(key, ()))), None):
            return found
        if self.is_refuted(poly):
            return None
        if poly.term_content() != 1 or any(k > 1 for _, k in poly.factor_squarefree()[1]):
            found = self._without_squares(poly, depth)
        else:
            found = self._by_powers(poly, depth) or self._cut(poly, depth, waiting, later)
        if found:
            self.solved.setdefault(key, []).append((poly, found := cache(found)))
        return found

    def _renamed(self, poly: Any, other: Any, plan: Plan) -> Plan | None:
        """The plan of another polynomial, if this is that one with its variables in another order."""
        if poly == other:
            return plan
        degrees = poly.degrees()
        for order in permutations(range(len(self.gens))):
            if (
                tuple(degrees[j] for j in order) == other.degrees()
                and other.compose(*(self.gens[j] for j in order)) == poly
            ):
                values = {
                    x: self.variables[j].poly
                    for x, j in zip(self.variables, order, strict=True)
                    if x is not self.variables[j]
                }
                self.fuel.burn(len(poly) * int(poly.total_degree()) * len(values) // 4)
                signs = [rules.assume(f.psd(x.poly)) for x in self.variables]
                return lambda: rules.tautology(
                    f.psd(self.ring.term(poly)), [elementary.substituted(plan(), values), *signs]
                )
        return None

    def _without_squares(self, poly: Any, depth: int) -> Plan | None:
        monomial, half = poly.term_content(), self.gens[0] ** 0
        for factor, k in (poly / monomial).factor_squarefree()[1]:
            half *= factor ** (k // 2)
        if (rest := self.plan(poly / monomial / half**2, depth)) is None:
            return None
        outside = self.evident(monomial)
        return lambda: inference.weakened(elementary.product([outside(), inference.gram(self.ring.term(half)), rest()]))

    def _by_powers(self, poly: Any, depth: int) -> Plan | None:
        """A plan for the coefficient of each power of one variable, which has one variable less."""
        for i in _used(poly) if len(_used(poly)) > 2 else ():
            groups: dict[int, dict[Any, Any]] = {}
            for powers, c in poly.terms():
                groups.setdefault(powers[i], {})[powers] = c
            parts = [self.ring.context.from_dict(group) for group in groups.values() if min(group.values()) < 0]
            self.fuel.burn(len(poly) // 10)
            if any(self.is_refuted(part / part.term_content()) for part in parts):
                continue
            rest, plans = poly - sum(parts), list[Plan]()
            for part in parts:
                if (plan := self.plan(part, max(depth, MAX_DEPTH - 8))) is None:
                    break
                plans.append(plan)
            else:
                plans += [self.evident(rest)] if rest != 0 else []
                return lambda: inference.added([plan() for plan in plans])
        return None

    def _cut(self, poly: Any, depth: int, waiting: tuple[int, ...], later: tuple[int, ...]) -> Plan | None:
        self.cuts += 1
        if depth >= MAX_DEPTH or self.cuts > MAX_CUTS:
            return None
        used = _used(poly)
        if len(waiting) < 2:
            waiting, later = later if len(later) > 1 else tuple(used), ()
        i, j = waiting[:2] if len(used) > 2 else used
        ratio = self._ratio(poly, i, j) if len(used) == 2 else fmpq(1)
        plans = []
        for larger, smaller, c in ((i, j, ratio), (j, i, 1 / ratio)):
            moved = [x + c * self.gens[smaller] if k == larger else x for k, x in enumerate(self.gens)]
            piece = poly.compose(*moved)
            if (plan := self.plan(piece, depth + 1, (smaller, *waiting[2:]), (*later, larger))) is None:
                return None
            # What the kernel will spend on the change of variable.
            self.fuel.burn(len(piece) * int(poly.total_degree()) * (6 + int(poly.total_degree())) // 40)
            plans.append((plan, self.variables[larger], self.variables[smaller].poly * to_fraction(c)))

        def prove() -> Theorem:
            cases = [elementary.substituted(plan(), {x: x.poly - y}) for plan, x, y in plans]
            gap = plans[0][1].poly - plans[0][2]
            flipped = inference.scaled(1 / to_fraction(ratio), rules.assume(f.psd(-gap)))
            return inference.by_trichotomy(
                f.psd(self.ring.term(poly)), gap, *cases, rules.discharge(flipped, f.psd(-gap))
            )

        return prove

    def _ratio(self, poly: Any, i: int, j: int) -> Any:
        """The power of 2 at which a form in two variables is smallest, against the size of its terms."""
        size = self.ring.context.from_dict({powers: abs(c) for powers, c in poly.terms()})

        def height(ratio: Any) -> Any:
            point = [ratio if k == i else fmpq(1) for k in range(len(self.gens))]
            return poly(*point) / size(*point)

        return min((fmpq(2) ** k for k in sorted(range(-12, 13), key=abs)), key=height)


def _margins(chart: Chart, goal: Any) -> Iterator[Any]:
    """A small part of the positive term that has the most variables, to take off a strict goal."""
    terms = [(powers, c) for powers, c in goal.terms() if c > 0 and chart.is_strict(powers)]
    for powers, c in sorted(terms, key=lambda term: -sum(map(bool, term[0])))[:1]:
        yield chart.ring.from_dict({powers: c / 2**16})


def prove(chart: Chart, goal: Any, fuel: Fuel, *, strict: bool) -> LazyTheorem | None:
    """goal ≥ 0 or > 0, if each of its variables has a sign."""
    if strict:
        for margin in _margins(chart, goal):
            rest, positive = prove(chart, goal - margin, fuel, strict=False), chart.evident(margin, strict=True)
            return rest and positive and chart.added([positive, rest])
        return None
    used, degree = _used(goal), goal.total_degree()
    signs = [sign for i in used if (sign := chart.signs[i])]
    # One more variable, which stands for 1, makes the goal homogeneous.
    extra = any(sum(powers) < degree for powers, _ in goal.terms())
    if len(signs) < len(used) or not 1 < len(used) + extra <= MAX_VARIABLES:
        return None
    search = _Subdivision(len(used) + extra, fuel)
    terms = {(*[degree - sum(powers)] * extra, *(powers[i] for i in used)): c for powers, c in goal.terms()}
    if (plan := search.plan(search.ring.context.from_dict(terms))) is None:
        return None

    def theorem() -> Theorem:
        known = [inference.weakened(each) for each in (*[elementary.number(1)] * extra, *(s.theorem for s in signs))]
        values: dict[Any, Poly] = {x: sign.poly for x, sign in zip(search.variables, known, strict=True)}
        return rules.tautology(f.psd(chart.term(goal)), [elementary.substituted(plan(), values), *known])

    return LazyTheorem(goal, "psd", theorem)

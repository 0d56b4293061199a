"""Changes of variable that turn a known inequality into the sign of a variable.

A fact g ≥ 0 that is linear in x makes g the variable in x's place. A lower and an upper bound make two, as in
Bernstein's basis. Polynomials are FLINT's, and a theorem is made only when it is asked for.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial, reduce
from itertools import combinations
from typing import Any

from flint import fmpq

from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Poly, scalar, total
from matchproof.theory.library import inference
from matchproof.theory.rationals import to_fraction
from matchproof.theory.sizes import SCALAR


@dataclass(frozen=True)
class LazyTheorem:
    """A polynomial in the current variables that is `zero`, `psd` or `pd`, and how to prove it."""

    poly: Any
    relation: str
    prove: Callable[[], Theorem]

    @cached_property
    def theorem(self) -> Theorem:
        return self.prove()

    def inequalities(self) -> list[LazyTheorem]:
        def side(sign: int) -> Theorem:
            return inference.as_inequality(inference.scaled_equation(self.theorem, sign))

        both = (LazyTheorem(self.poly * sign, "psd", partial(side, sign)) for sign in (1, -1))
        return list(both) if self.relation == "zero" else [self]

    def __mul__(self, other: LazyTheorem) -> LazyTheorem:
        relation = "pd" if self.relation == other.relation == "pd" else "psd"
        return LazyTheorem(self.poly * other.poly, relation, lambda: inference.times(self.theorem, other.theorem))


@dataclass(frozen=True)
class Chart:
    """A choice of variables: what each stands for, and its sign if that is known."""

    ring: Any
    meaning: tuple[Callable[[], Poly], ...]
    signs: tuple[LazyTheorem | None, ...]

    @property
    def relations(self) -> list[str | None]:
        return [sign.relation if sign else None for sign in self.signs]

    def term(self, poly: Any) -> Poly:
        """The kernel's term for a polynomial in these variables."""
        power = cache(lambda i, k: self.meaning[i]() ** k)
        parts = (
            reduce(Poly.__mul__, (power(i, int(k)) for i, k in enumerate(powers) if k), scalar(to_fraction(c)))
            for powers, c in poly.terms()
        )
        return total(SCALAR, parts)

    def number(self, c: Any) -> LazyTheorem:
        return LazyTheorem(self.ring.constant(c), "pd", lambda: rules.number(scalar(to_fraction(fmpq(c)))))

    def square(self, poly: Any) -> LazyTheorem:
        return LazyTheorem(poly * poly, "psd", lambda: inference.gram(self.term(poly)))

    def monomial(self, powers: Sequence[int]) -> LazyTheorem:
        found = self.number(1)
        for x, sign, k in zip(self.ring.gens(), self.signs, map(int, powers), strict=True):
            for factor in [sign] * k if sign else [self.square(x)] * (k // 2):
                found *= factor
        return found

    def added(self, parts: list[LazyTheorem]) -> LazyTheorem:
        relation = "pd" if any(part.relation == "pd" for part in parts) else "psd"
        nothing = [inference.zero_is_psd(SCALAR)] if not parts else []
        whole = sum((part.poly for part in parts), self.ring.constant(0))
        return LazyTheorem(whole, relation, lambda: inference.added([*nothing, *(part.theorem for part in parts)]))

    def is_strict(self, powers: Sequence[int]) -> bool:
        return all(sign is not None and sign.relation == "pd" for sign, k in zip(self.signs, powers, strict=True) if k)

    def evident(self, poly: Any, *, strict: bool) -> LazyTheorem | None:
        """poly ≥ 0 or > 0, if each of its terms is."""
        if any(c < 0 for c in poly.coeffs()):
            return None
        terms = list(poly.terms())
        if any(k % 2 for powers, _ in terms for sign, k in zip(self.signs, powers, strict=True) if not sign):
            return None
        is_strict = any(self.is_strict(powers) for powers, _ in terms)

        def prove() -> Theorem:
            return self.added([self.number(c) * self.monomial(powers) for powers, c in terms]).theorem

        return LazyTheorem(poly, "pd" if is_strict else "psd", prove) if is_strict or not strict else None


@dataclass(frozen=True)
class Substitution:
    """Variable `place` was top/bottom in the new variables. If `equation`, the new one in its place is zero."""

    place: int
    top: Any
    bottom: LazyTheorem
    old: Chart
    new: Chart
    facts: list[LazyTheorem]
    equation: LazyTheorem | None = None

    def _image(self, poly: Any) -> tuple[Any, LazyTheorem, Callable[[int], list[rules.Multiple]]]:
        """bottomᵏ·poly in the new variables; bottomᵏ; and the multiple of the equation that was left out."""
        parts, x = _by_power(poly, self.place), self.old.ring.gen(self.place)
        k = len(parts) - 1
        whole = sum(part * self.top**j * self.bottom.poly ** (k - j) for j, part in enumerate(parts))
        image = _by_power(whole, self.place)[0] if self.equation else whole

        def dropped(sign: int) -> list[rules.Multiple]:
            rest = self.new.term((whole - image) / x) * sign
            return [inference.multiple(self.equation.theorem, rest)] if self.equation and rest.terms else []

        return image, reduce(LazyTheorem.__mul__, [self.bottom] * k, self.old.number(1)), dropped

    def forth(self, known: LazyTheorem) -> LazyTheorem:
        """A fact in the new variables."""
        if not known.poly.degrees()[self.place]:
            return known
        image, scale, dropped = self._image(known.poly)

        def prove() -> Theorem:
            if known.relation == "zero":
                return rules.combine([inference.multiple(known.theorem, scale.theorem.poly), *dropped(-1)])
            return inference.plus_zeros(inference.times(scale.theorem, known.theorem), dropped(-1))

        return LazyTheorem(image, known.relation, prove)

    def goal(self, poly: Any) -> tuple[Any, Callable[[LazyTheorem], LazyTheorem]]:
        """A goal in the new variables, and the way back from its proof."""
        image, scale, dropped = self._image(poly)

        def back(found: LazyTheorem) -> LazyTheorem:
            def prove() -> Theorem:
                whole = inference.plus_zeros(found.theorem, dropped(1))
                return inference.divided(whole, scale.theorem, self.old.term(poly))

            return LazyTheorem(poly, found.relation, prove)

        return image, back


def _by_power(poly: Any, place: int) -> list[Any]:
    parts, x = list[Any](), poly.context().gen(place)
    while not parts or poly != 0:
        poly, part = divmod(poly, x)
        parts.append(part)
    return parts


def _put(items: tuple[Any, ...], place: int, item: Any) -> tuple[Any, ...]:
    return (*items[:place], item, *items[place + 1 :])


def _renamed(chart: Chart, place: int, known: LazyTheorem) -> Chart:
    """The chart in which the variable at this place stands for a fact's polynomial."""
    sign = replace(known, poly=chart.ring.gen(place), prove=lambda: known.theorem) if known.relation != "zero" else None
    return Chart(chart.ring, _put(chart.meaning, place, lambda: known.theorem.poly), _put(chart.signs, place, sign))


def substitutions(chart: Chart, goal: Any, facts: list[LazyTheorem], spare: int) -> Iterator[Substitution]:
    """Each substitution by one fact, or by a lower and an upper bound, which takes the `spare` variable too."""
    degrees = goal.degrees()
    # Variables in the goal come first, and among them those that have no sign yet.
    for place in sorted(range(len(degrees)), key=lambda i: (degrees[i] == 0, chart.signs[i] is not None, degrees[i])):
        x, own = chart.ring.gen(place), [sign for sign in [chart.signs[place]] if sign]
        bounds = []
        for known in (*facts, *own):
            if known.poly.degrees()[place] == 1:
                rest, slope = _by_power(known.poly, place)
                bounds += [
                    (known, side, c, rest) for side in (1, -1) if (c := chart.evident(slope * side, strict=True))
                ]
        for (low, side, c, p), (high, other, d, q) in combinations(sorted(bounds, key=lambda b: -b[1]), 2):
            # With s = cx + p and t = q − dx:  ds + ct = cq + dp, and x = (qs − pt)/(ds + ct).
            width = chart.evident(c.poly * q + d.poly * p, strict=True) if side > other else None
            if width and "zero" not in (low.relation, high.relation) and (degrees[place] or goal.is_constant()):
                t = chart.ring.gen(spare)
                bottom = replace(width, poly=d.poly * x + c.poly * t)
                others = [k for k in (*facts, *own) if k is not low and k is not high]
                yield Substitution(
                    place, q * x - p * t, bottom, chart, _renamed(_renamed(chart, place, low), spare, high), others
                )
        for known, side, c, rest in bounds:
            if known is not chart.signs[place]:
                others, equation = [k for k in (*facts, *own) if k is not known], known.relation == "zero"
                yield Substitution(
                    place,
                    (x - rest) * side,
                    c,
                    chart,
                    _renamed(chart, place, known),
                    others,
                    known if equation else None,
                )

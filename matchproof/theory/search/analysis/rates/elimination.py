"""Removes the steps of a method, other equations, inverses and roots from inequalities, by pseudo-division.

An equation c·aᵏ + tail = 0 with c > 0 is a rule. It takes aᵏ out of any polynomial, at the price of a factor c.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from math import prod

from flint import fmpz

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Multiple, Theorem
from matchproof.theory.kernel.terms import Atom, Poly, eye, require, scalar
from matchproof.theory.library import elementary, inference
from matchproof.theory.rationals import to_flint, to_fraction
from matchproof.theory.search.analysis.rates.ring import Element, Ring, Terms, has_vectors, is_readable
from matchproof.theory.search.fuel import Fuel
from matchproof.theory.sizes import SCALAR

# Exponents of the positive numbers in `Elimination.positives`, by their places.
Scale = Counter[int]
Evident = Callable[[Atom], Theorem | None]


@dataclass(frozen=True, eq=False)
class Rule:
    """`theorem()` says that scale·pivotᵖᵒʷᵉʳ + tail = 0."""

    pivot: int
    power: int
    scale: Scale
    tail: Element
    theorem: Callable[[], Theorem]


@dataclass(frozen=True, eq=False)
class Fact:
    """An inequality with no pivots: by the rules, `terms` is unit·scale times the product of the theorems' sides."""

    terms: Terms
    unit: Element
    scale: Scale
    theorems: tuple[Theorem, ...]

    @property
    def is_strict(self) -> bool:
        return all(map(inference.is_strict, self.theorems))


def is_value(atom: Atom) -> bool:
    """Whether the atom is no parameter by its form: a vector, a norm, a function's value, their sum or a mean."""
    if atom.op == "apply" and atom.shape == SCALAR:
        return not f.has_sort(atom.args[1], "natural")
    if atom.op == "series" and atom.shape == SCALAR:
        return any(map(is_value, atom.args[0].atoms[0].args[0].atoms))
    if atom.op == "max":
        return any(is_value(x) for part in atom.args for x in part.atoms)
    return atom.shape != SCALAR or atom.op in ("gradient", "E", "trace") or is_norm(atom)


def is_norm(atom: Atom) -> bool:
    return atom.op == "root" and atom.detail == 2 and is_readable(atom.args[0]) and has_vectors(atom.args[0])


class Elimination:
    """The rules from some equations, and from the inverses and roots in a ring. `left` are those that gave none."""

    def __init__(self, ring: Ring, equations: Sequence[Theorem], weights: set[int], evident: Evident, fuel: Fuel):
        """`weights` are the scalars that multiply vectors, for which no inner product or value is to be put."""
        self.ring, self.evident, self.fuel, self._weights = ring, evident, fuel, weights
        self.rules: list[Rule] = []
        self.positives: list[tuple[Element, Theorem]] = []
        self.left = [*(law for atom in ring.atoms if (law := self._law(atom))), *equations]
        self.left.sort(key=lambda each: each.poly.shape != SCALAR)
        for linear in (True, False):
            self.left = [each for each in self.left if not self._add_rule(each, linear=linear)]

    def _law(self, atom: Atom) -> Theorem | None:
        """The equation that defines an inverse or a root."""
        if atom.op not in ("inv", "root") or atom.shape != SCALAR or not is_readable(inside := atom.args[0]):
            return None
        if atom.op == "root":
            whole = int(fmpz(int(abs(inside.constant or 0))).root(atom.detail))
            if inside.constant == whole**atom.detail:
                return elementary.root_value(inside, atom.detail, elementary.number(whole), rules.number(inside * 0))
            sign = self.evident(f.psd(inside))
            return sign and inference.parts(rules.root(sign, atom.detail))[1]
        if has_vectors(inside):
            return None
        sign = self.evident(f.pd(inside)) or self.evident(f.pd(-inside))
        nonzero = sign and inference.by_trichotomy(f.negation(f.zero(inside)), inside, sign)
        return nonzero and inference.cancellations(nonzero, inside)[0]

    def positive(self, element: Element) -> int | None:
        """The place of the element among the positives, to which it is added if it is evidently one."""
        for k, (known, _) in enumerate(self.positives):
            if known == element:
                return k
        if (found := self.evident(f.pd(self.ring.term(element)))) is None:
            return None
        self.positives.append((element, found))
        return len(self.positives) - 1

    def value(self, scale: Scale) -> Element:
        return prod((self.positives[k][0] ** n for k, n in scale.items()), start=self.ring.one)

    def sign(self, scale: Scale) -> Theorem:
        """That the scale is positive."""
        return elementary.product(self.positives[k][1] for k in sorted(scale.elements()))

    def _add_rule(self, equation: Theorem, *, linear: bool) -> bool:
        """Makes a rule of the equation, and says whether it is now of no further use."""
        rest, scale, cofactors = self._divided(self.ring.of(equation.poly))
        if not rest or not (linear or self.ring.is_readable(self.ring.terms(rest))):
            return True
        rest, content = self._without_content(rest)
        for pivot, power in self._pivots(rest, equation.poly, linear=linear):
            lead, tail = divmod(rest, self.ring.variable(pivot) ** power)
            may_vary = linear or is_norm(self.ring.atoms[pivot])
            if any(is_value(self.ring.atoms[k]) or not may_vary for k in self.ring.used(lead)):
                continue
            (unit, factors), own = lead.factor(), Scale()
            for factor, count in factors:
                if (place := self.positive(factor)) is None:
                    unit, place = unit * (-1) ** int(count), self.positive(-factor)
                if place is None:
                    break
                own[place] = int(count)
            else:
                proof = partial(self._rule_theorem, equation, scale, cofactors, content, rest, unit)
                self.rules.append(Rule(pivot, power, own, tail / unit, cache(proof)))
                return True
        return False

    def _pivots(self, equation: Element, stated: Poly, *, linear: bool) -> list[tuple[int, int]]:
        """The variables for which an equation may be solved, each with its degree, the best first."""
        atoms, degrees, used = self.ring.atoms, equation.degrees(), self.ring.used(equation)
        found = [
            k for k in used if (k in self.ring.vectors) == (stated.shape != SCALAR) and (degrees[k] == 1) == linear
        ]
        if any(is_value(atoms[k]) for k in used):
            found = [k for k in found if (k not in self._weights if linear else is_norm(atoms[k]))]
        # A pivot in the tail of another power would make the rules go round in a circle.
        found = [k for k in found if all(rule.power == 1 or not rule.tail.degrees()[k] > 0 for rule in self.rules)]

        def preference(k: int) -> tuple[object, ...]:
            lead, tail = divmod(equation, self.ring.variable(k) ** degrees[k])
            is_bare = next(iter(atoms[k].poly.terms)) in stated.terms
            return atoms[k].op not in ("inv", "max"), tail.degrees()[k] > 0, not is_bare, lead.total_degree(), -k

        return [(k, int(degrees[k])) for k in sorted(found, key=preference)]

    def _rule_theorem(
        self,
        equation: Theorem,
        scale: Scale,
        cofactors: dict[Rule, Element],
        content: Scale,
        rest: Element,
        unit: Element,
    ) -> Theorem:
        # scale·equation − Σ cofactor·rule = content·rest
        own = inference.multiple(equation, self.ring.term(self.value(scale)))
        found = rules.combine([own, *self._multiples(cofactors)]) if cofactors else equation
        if content:
            sign = self.sign(content)
            found = rules.fact("cancel", [sign.poly, self.ring.term(rest)], [elementary.nonzero(sign), found])
        return found if unit == 1 else inference.scaled_equation(found, 1 / to_fraction(unit))

    def _multiples(self, cofactors: dict[Rule, Element]) -> list[Multiple]:
        """−Σ cofactor·rule."""
        found = []
        for rule, cofactor in cofactors.items():
            if cofactor:
                equation, q = rule.theorem(), self.ring.term(-cofactor)
                is_inner = SCALAR not in (q.shape, equation.poly.shape)
                found.append(
                    (q.T, equation, eye(q.shape[1]), scalar(1)) if is_inner else inference.multiple(equation, q)
                )
        return found

    def _divided(self, element: Element) -> tuple[Element, Scale, dict[Rule, Element]]:
        """The remainder, a scale and cofactors, with scale·element = Σ cofactor·rule + remainder."""
        scale, cofactors = Scale(), dict[Rule, Element]()
        while True:
            degrees = element.degrees()
            if (rule := next((rule for rule in self.rules if degrees[rule.pivot] >= rule.power), None)) is None:
                return element, scale, cofactors
            self.fuel.burn(1 + len(element) * len(rule.tail) // 400)
            high, low = divmod(element, self.ring.variable(rule.pivot) ** rule.power)
            quotient, over = divmod(high, lead := self.value(rule.scale))
            if over:
                scale.update(rule.scale)
                quotient, low, cofactors = high, low * lead, {each: q * lead for each, q in cofactors.items()}
            element, cofactors[rule] = low - rule.tail * quotient, cofactors.get(rule, 0) + quotient

    def remainder(self, element: Element) -> Element:
        """What the rules make of an element, up to a positive factor."""
        return self._divided(element)[0]

    def _without_content(self, element: Element) -> tuple[Element, Scale]:
        """The element less its factors that are known to be positive, unless only a number would be left; and those."""
        content = Scale()
        for k, (positive, _) in enumerate(self.positives):
            while not (parts := divmod(element, positive))[1] and not parts[0].is_constant():
                element = parts[0]
                content[k] += 1
        return element, content

    def fact(self, *theorems: Theorem) -> Fact:
        """The product of scalar inequalities, reduced by the rules, with 1 as its largest coefficient."""
        rest, scale, _ = self._divided(prod(self.ring.of(each.poly) for each in theorems))
        rest, content = self._without_content(rest)
        scale.subtract(content)
        unit = 1 / max(map(abs, rest.coeffs()), default=to_flint(1))
        self.fuel.burn(1 + (len(rest) + sum(len(each.poly.terms) for each in theorems)) // 3)
        return Fact(self.ring.terms(rest * unit), unit, scale, theorems)

    def both_ways(self, rule: Rule) -> list[Fact]:
        """A rule's equation as two facts."""
        element = self.ring.of(rule.theorem().poly)
        sides = ((sign, inference.as_inequality(inference.scaled_equation(rule.theorem(), sign))) for sign in (1, -1))
        return [Fact(self.ring.terms(element * sign), to_flint(1), Scale(), (side,)) for sign, side in sides]

    def absurd(self, summands: Iterable[Theorem]) -> Theorem:
        """FALSE, from inequalities of which one is strict, and whose sum the rules make zero."""
        whole = inference.added(list(summands))
        rest, scale, cofactors = self._divided(self.ring.of(whole.poly))
        self.fuel.burn(3 * len(whole.poly.terms) + 3 * sum(map(len, cofactors.values())))
        require(not rest, "the sum is not zero")
        whole = inference.times(self.sign(scale), whole)
        return inference.contradiction(inference.plus_zeros(whole, self._multiples(cofactors)))

"""The semidefinite programme for a contradiction among facts, and the kernel's proof from its solution.

Each fact gets a multiplier that is a sum of products of the known signs of the parameters. Each such product also
weights a sum of squares of vectors, whose coefficients are polynomials in the parameters. All must add up to zero.
"""

from collections.abc import Collection, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations_with_replacement
from math import comb, prod

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import require
from matchproof.theory.library import elementary, inference
from matchproof.theory.rationals import to_flint, to_fraction
from matchproof.theory.search.analysis.rates import roles
from matchproof.theory.search.analysis.rates.elimination import Elimination, Fact, Scale, is_value
from matchproof.theory.search.analysis.rates.ring import Element, Monomial, Terms
from matchproof.theory.search.positivity import exact
from matchproof.theory.search.positivity.semidefinite import MARK, MAX_UNKNOWNS, Entries, Row, Square
from matchproof.theory.sizes import SCALAR

MAX_SIGNS = 9
MAX_LINEAR_FACTS = 14


@dataclass(frozen=True)
class Block:
    """The product of the signs and of the fact, if there is one, times a sum of squares in the basis."""

    fact: Fact | None
    signs: tuple[Fact, ...]
    basis: Sequence[Monomial]


def _added(parts: Iterator[tuple[Monomial, Fraction]]) -> Terms:
    found: Terms = {}
    for monomial, c in parts:
        found[monomial] = found[monomial] + c if monomial in found else c
    return {monomial: c for monomial, c in found.items() if c}


def _times(a: Terms, b: Terms) -> Terms:
    return b if a == {(): 1} else _added((tuple(sorted(m + n)), c * d) for m, c in a.items() for n, d in b.items())


class Programme:
    """`signs` are the facts on parameters alone and `facts` the others. `terms` has both in the remaining variables."""

    def __init__(self, elimination: Elimination, facts: Sequence[Fact], unknown: Collection[int] = ()) -> None:
        """The first fact is the one that matters most. The `unknown` variables are numbers to be chosen."""
        self.elimination, self.ring = elimination, elimination.ring
        # The equation of each root that is a parameter, by which its powers are reduced.
        self.relations: dict[int, Terms] = {}
        self._normal_forms: dict[Monomial, Terms] = {}
        facts = [*facts, *self._roots(facts)]
        known = [{tuple(k for k in m if k not in unknown): c for m, c in fact.terms.items()} for fact in facts]
        signed, relations = roles.lower_bounds(facts), self.relations.values()
        found = roles.parameters(self.ring, known, set(signed)) | {k for terms in relations for m in terms for k in m}
        facts += self._signs(sorted(found.difference(signed)))
        signed = roles.lower_bounds(facts)

        def spread(k: int) -> tuple[object, ...]:
            spans = [max(counts) - min(counts) for terms in known if (counts := [m.count(k) for m in terms])]
            return k not in found, -max(spans), -sum(spans), k

        positive = [k for k in signed if signed[k] and k not in self.relations and not is_value(self.ring.atoms[k])]
        everything = [*(fact.terms for fact in facts), *relations]
        scalings = roles.scalings(elimination, everything, sorted(positive, key=spread), unknown)
        self._places = {k: at for k in scalings if (at := elimination.positive(self.ring.variable(k))) is not None}
        self.scalings = {k: scalings[k] for k in self._places}
        self._values = dict.fromkeys(self.scalings, Fraction(1))
        self.parameters = sorted(found.difference(self.scalings))
        self.coordinates = self._coordinates(everything)
        self.terms = {fact: self._remaining(fact.terms) for fact in facts}
        alone = [fact for fact in facts[1:] if all(set(m) <= set(self.parameters) for m in self.terms[fact])]
        self.signs, self.facts = self._essential(alone), [fact for fact in facts if fact not in alone]
        monomials = [
            [k for k in m if k not in (*self.parameters, *unknown)]
            for terms in everything
            for m in self._remaining(terms)
        ]
        self._scalars = sorted({k for m in monomials if len(m) > 1 for k in m} - self.ring.vectors)
        self._add_products()

    def _roots(self, facts: Sequence[Fact]) -> Iterator[Fact]:
        """The facts that define the norms in use. The other roots in use go into `relations`."""
        used = {k for fact in facts for m in fact.terms for k in m}
        for rule in reversed(self.elimination.rules):
            if rule.power > 1 and rule.pivot in used:
                sides = self.elimination.both_ways(rule)
                used.update(k for m in sides[0].terms for k in m)
                if is_value(self.ring.atoms[rule.pivot]):
                    yield from sides
                else:
                    self.relations[rule.pivot] = sides[0].terms

    def at(self, values: dict[int, Fraction]) -> "Programme":
        """The programme with these values for all of its parameters."""
        fixed = copy(self)
        fixed._values, fixed._normal_forms, fixed.parameters, fixed.signs = self._values | values, {}, [], []
        fixed.terms = {fact: fixed._evaluated(self.terms[fact]) for fact in self.facts}
        return fixed

    def _signs(self, places: list[int]) -> Iterator[Fact]:
        """The evident sign of each parameter, or else that of its square."""
        for k in places:
            x = self.ring.atoms[k].poly
            sign = self.elimination.evident(f.pd(x)) or self.elimination.evident(f.psd(x))
            yield self.elimination.fact(sign or inference.gram(x))

    def _coordinates(self, facts: list[Terms]) -> dict[int, Element]:
        """A basis of the combinations of vectors on which the facts depend, such as x − y, each by its first vector."""
        rows: dict[object, Terms] = {}
        for place, terms in enumerate(facts):
            for m, c in self._evaluated(terms).items():
                pair, rest = [k for k in m if k in self.ring.vectors], [k for k in m if k not in self.ring.vectors]
                for a, b in (pair, pair[::-1]) if pair else ():
                    rows.setdefault((place, a, *rest), {})[b,] = c * (1 + (a == b))
        vectors = sorted({m for row in rows.values() for m in row})
        columns = [{key: row[m] for key, row in rows.items() if m in row} for m in vectors]
        self.elimination.fuel.burn(len(rows) * len(vectors) // 30)
        basis = exact.echelon({}, columns) or []
        return {vectors[min(row)][0]: self.ring.element({vectors[j]: c for j, c in row.items()}) for row in basis}

    def _evaluated(self, terms: Terms) -> Terms:
        others = {k: x for k, x in self._values.items() if x != 1}
        return _added(
            (tuple(k for k in m if k not in self._values), prod((others[k] for k in m if k in others), start=c))
            for m, c in terms.items()
        )

    def _remaining(self, terms: Terms) -> Terms:
        """The terms with 1 for each parameter that is scaled away, and 0 for each vector that is no coordinate."""
        dropped = self.ring.vectors.difference(self.coordinates)
        return self._evaluated({m: c for m, c in terms.items() if dropped.isdisjoint(m)})

    def _essential(self, signs: list[Fact]) -> list[Fact]:
        """The signs less those that are sums of others, the long and the weak ones first."""
        signs = sorted(signs, key=lambda each: (len(self.terms[each]), not each.is_strict))
        signs = [each for each in signs if any(self.terms[each]) or self.terms[each].get((), 0) < 0]
        for each in reversed(signs):
            others: list[Terms] = [{(): Fraction(1)}, *(self.terms[other] for other in signs if other is not each)]
            if exact.forced_rows(self.terms[each], ((terms, True) for terms in others)) is not None:
                self.elimination.fuel.burn(40)
                if self.terms[each] in others or exact.nonnegative(self.terms[each], others):
                    signs = [other for other in signs if other is not each]
        return signs[:MAX_SIGNS]

    def _add_products(self) -> None:
        """Adds the products of two facts that are linear in the scalars which have squares, as norms are."""
        allowed = set(self._scalars)
        unknowns = {fact: [[k for k in m if k not in self.parameters] for m in self.terms[fact]] for fact in self.facts}
        linear = [fact for fact, ms in unknowns.items() if all(len(m) < 2 and allowed.issuperset(m) for m in ms)]
        for a, b in combinations_with_replacement(linear[:MAX_LINEAR_FACTS], 2):
            self.facts.append(both := self.elimination.fact(*a.theorems, *b.theorems))
            self.terms[both] = self._remaining(both.terms)

    def degrees(self, terms: Collection[Monomial]) -> tuple[int, ...]:
        """The degree in each parameter, and then in all together. Roots do not count, as their powers are reduced."""
        counts = [[m.count(k) for k in self.parameters if k not in self.relations] for m in terms or [()]]
        return *map(max, zip(*counts, strict=True)), max(map(sum, counts))

    def blocks(self, extra: int) -> list[Block] | None:
        """The blocks whose degree is at most `extra` above that of the facts. None if they are too large."""
        bound = [k + extra for k in self.degrees([m for fact in self.facts for m in self.terms[fact]])]
        roots: list[Monomial] = [()]
        for k in (k for k in self.parameters if k in self.relations):
            roots = [m + (k,) * n for m in roots for n in range(max(m.count(k) for m in self.relations[k]))]
        free = [k for k in self.parameters if k not in self.relations]
        if comb(bound[-1] // 2 + len(free), len(free)) > MAX_UNKNOWNS:
            return None
        halves = [m for n in range(bound[-1] // 2 + 1) for m in combinations_with_replacement(free, n)]
        squared = [(m, self.degrees([m + m])) for m in halves]
        groups: dict[object, list[Monomial]] = {SCALAR: [(), *((k,) for k in self._scalars)]}
        for k in self.coordinates:
            groups.setdefault(self.ring.atoms[k].shape, []).append((k,))
        needs = {fact: self.degrees(self.terms[fact]) for fact in self.facts}
        found, size = list[Block](), 0
        for signs, room in self._products(self.signs, bound):
            new = [Block(fact, signs, roots) for fact in self.facts if _fits(needs[fact], room)]
            new += [Block(each.fact, signs, [()]) for each in new if roots[1:] and each.fact and each.fact.is_strict]
            new.append(Block(None, signs, [()]))
            if len(set(signs)) == len(signs):
                monomials = [m + r for m, need in squared if _fits(need, room) for r in roots]
                bases = ([m + x for m in monomials for x in group] for group in groups.values())
                new += [Block(None, signs, basis) for basis in bases if len(basis) > 1 or basis[0]]
            found += new
            self.elimination.fuel.burn(1 + (len(needs) + len(squared)) // 20)
            if (size := size + sum(len(each.basis) * (len(each.basis) + 1) // 2 for each in new)) > MAX_UNKNOWNS:
                return None
        return found

    def _products(self, signs: list[Fact], room: list[int]) -> Iterator[tuple[tuple[Fact, ...], list[int]]]:
        """The products of signs that fit these degrees, each with the degrees that it leaves."""
        yield (), room
        for k, sign in enumerate(signs):
            if _fits(need := self.degrees(self.terms[sign]), room):
                left = [a - b for a, b in zip(room, need, strict=True)]
                yield from (((sign, *rest), r) for rest, r in self._products(signs[k + (not need[-1]) :], left))

    def entries(self, blocks: Sequence[Block]) -> list[Entries]:
        """What each entry of each block adds to the coefficient of each monomial. Strict facts also add to MARK."""
        found, weights = [], dict[tuple[Fact, ...], Terms]({(): {(): Fraction(1)}})
        for block in blocks:
            for n in range(1, len(block.signs) + 1):
                if block.signs[:n] not in weights:
                    weights[block.signs[:n]] = _times(weights[block.signs[: n - 1]], self.terms[block.signs[n - 1]])
            weight = _times(weights[block.signs], self.terms[block.fact]) if block.fact else weights[block.signs]
            twice = {m: 2 * c for m, c in weight.items()} if len(block.basis) > 1 else {}
            entries: dict[tuple[int, int], Row] = {}
            for j, b in enumerate(block.basis):
                for i, a in enumerate(block.basis[: j + 1]):
                    row = {tuple(sorted(m + a + b)): c for m, c in (weight if i == j else twice).items()}
                    entries[i, j] = self._reduced(row) if self.relations else row
            self.elimination.fuel.burn(1 + len(entries) * len(weight) // 8)
            found.append(entries)
            if block.basis == [()] and (block.fact is None or block.fact.is_strict):
                entries[0, 0] = {**entries[0, 0], MARK: Fraction(1)}
        return found

    def _reduced(self, terms: Terms) -> Terms:
        for m in terms.keys() - self._normal_forms.keys():
            remainder = self.elimination.remainder(self.ring.element({m: Fraction(1)}))
            self._normal_forms[m] = self._remaining(self.ring.terms(remainder))
        return _added((n, c * d) for m, c in terms.items() for n, d in self._normal_forms[m].items())

    def multipliers(
        self, blocks: Sequence[Block], squares: Sequence[Square]
    ) -> tuple[dict[Fact | None, list[Theorem]], list[Theorem]]:
        """The signs of the terms of each fact's multiplier, and the weak signs that those assume to be strict."""
        used = [blocks[square.block] for square in squares]
        strict = (each for each in used if each.basis == [()] and (each.fact is None or each.fact.is_strict))
        weak = min(([*dict.fromkeys(s for s in each.signs if not s.is_strict)] for each in strict), key=len)
        parts = [self._homogeneous(block, square) for block, square in zip(used, squares, strict=True)]
        lowest = {k: min(scale[k] for _, scale in parts) for k in range(len(self.elimination.positives))}
        multipliers: dict[Fact | None, list[Theorem]] = {}
        for block, square, (half, scale) in zip(used, squares, parts, strict=True):
            exponents = {k: scale[k] - least for k, least in lowest.items()}
            require(all(n.denominator == 1 for n in exponents.values()), "the scaling leaves a root")
            unit = prod((each.unit for each in (*block.signs, block.fact) if each), start=to_flint(square.weight))
            factors = [elementary.number(to_fraction(unit))]
            factors += [self.elimination.sign(Scale({k: int(n) for k, n in exponents.items()}))]
            factors += [rules.assume(f.pd(t.poly)) if s in weak else t for s in block.signs for t in s.theorems]
            if not half.is_one():
                q = self.ring.term(half)
                factors.append(inference.gram(q) if q.shape[1] == 1 else inference.traced(inference.gram(q)))
            multipliers.setdefault(block.fact, []).append(whole := elementary.product(factors))
            self.elimination.fuel.burn(10 * len(factors) + len(whole.poly.terms))
        return multipliers, [t for sign in weak for t in sign.theorems]

    def absurd(self, blocks: Sequence[Block], squares: Sequence[Square]) -> tuple[Theorem, list[Theorem]]:
        """FALSE, and the weak signs that it assumes to be strict, since otherwise the sum is not strict."""
        multipliers, weak = self.multipliers(blocks, squares)
        summands = multipliers.pop(None, [])
        for fact, theorems in multipliers.items():
            summands.append(elementary.product([inference.added(theorems), *(fact.theorems if fact else ())]))
        return self.elimination.absurd(summands), weak

    def _homogeneous(self, block: Block, square: Square) -> tuple[Element, dict[int, Fraction]]:
        """What is squared, with the scaled parameters put back, and the exponents of the positives in its weight."""
        half = self.ring.one * 0
        for place, c in square.vector.items():
            factors = (self.coordinates.get(k) or self.ring.variable(k) for k in block.basis[place])
            half += prod(factors, start=self.ring.one * to_flint(c))
        terms, facts = self.ring.terms(half), [each for each in (*block.signs, block.fact) if each]
        scale = {k: Fraction(sum(fact.scale[k] for fact in facts)) for k in range(len(self.elimination.positives))}
        for k, grading in self.scalings.items():
            degrees = {m: roles.degree(m, grading) for m in terms}
            top = max(degrees.values())
            terms = {m + (k,) * int(top - degrees[m]): c for m, c in terms.items()}
            scale[self._places[k]] -= 2 * top + sum(roles.degree(next(iter(fact.terms), ()), grading) for fact in facts)
        return self.ring.element(terms), scale


def _fits(degrees: Sequence[int], room: Sequence[int]) -> bool:
    return all(a <= b for a, b in zip(degrees, room, strict=True))

"""Writes a term as a short sum of products of given terms, to which the triangle inequality then applies."""

import heapq
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import count
from math import inf
from operator import matmul

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.terms import Monomial, Poly, Word, chain, eye, product
from matchproof.theory.search.algebra.monomials import excess, leading, quotient, rotations
from matchproof.theory.search.algebra.rewriting import Rewriter
from matchproof.theory.sizes import SCALAR, Shape

MAX_SUMMANDS, MAX_FACTORS, MAX_STEPS, MAX_PARSES, MAX_PRODUCTS = 4, 5, 24, 20, 250
# How much more than the cheapest sum another may cost.
SPREAD = 4

Factors = tuple[Poly, ...]
# A scalar coefficient and the factors that it multiplies.
Summand = tuple[Poly, Factors]


@lru_cache(maxsize=2_000)
def _coefficients(poly: Poly) -> dict[Word, Poly]:
    """The scalar coefficient of each word or, in a scalar, of each product of traces."""
    groups: dict[Word, dict[Monomial, Fraction]] = {}
    for (scalars, word), c in poly.terms.items():
        key = word if poly.shape != SCALAR else tuple(atom for atom in scalars if atom.op == "trace")
        groups.setdefault(key, {})[excess(scalars, key), ()] = c
    return {key: Poly(SCALAR, terms) for key, terms in groups.items()}


def ratio(top: Poly, bottom: Poly) -> Poly | None:
    """The scalar top/bottom, if that is a polynomial and either it or the bottom has one term."""
    if c := bottom.constant:
        return top * (1 / c)
    first = leading(bottom)
    terms = top.terms if len(bottom.terms) == 1 else {leading(top): top.terms[leading(top)]}
    rests = [(quotient(scalars, first[0]), c / bottom.terms[first]) for (scalars, _), c in terms.items()]
    found = Poly(SCALAR, {(rest, ()): c for rest, c in rests if rest is not None})
    return found if found * bottom == top else None


def multiple_in(poly: Poly, part: Poly) -> Poly | None:
    """c, if the scalar holds c times the part, and no other terms with the same traces."""
    own, wanted = _coefficients(poly), _coefficients(part)
    found = {ratio(own[key], c) if key in own else None for key, c in wanted.items() if key}
    return found.pop() if len(found) == 1 else None


class Products:
    """Products of terms, each of which has a cost. A scalar is matched by the traces of products."""

    def __init__(self, costs: Mapping[Poly, float], rewriter: Rewriter) -> None:
        self.costs, self.rewriter, self.fuel = costs, rewriter, rewriter.fuel
        self._segments: dict[Word, list[Poly]] = {}
        for term in costs:
            for word in dict.fromkeys(word for _, word in rewriter.normal(term).terms if word):
                self._segments.setdefault(word, []).append(term)
        self._values: dict[tuple[Factors, bool], Poly] = {}
        self._rewritten: dict[Shape, dict[Word, list[Factors]]] = {}

    def value(self, factors: Factors, traced: bool) -> Poly:
        if (factors, traced) not in self._values:
            whole = reduce(matmul, factors)
            self.fuel.burn(2 + len(whole.terms))
            self._values[factors, traced] = self.rewriter.normal(whole.trace() if traced else whole)
        return self._values[factors, traced]

    def cost(self, factors: Factors) -> float:
        return 1 + sum(self.costs.get(factor, 0) + 0.1 for factor in factors)

    def _quotient(self, top: Poly, bottom: Poly) -> Poly | None:
        """top/bottom, if the bottom is a product of numbers that are known to be invertible."""
        inverse = f.inverse(bottom) if len(bottom.terms) == 1 else None
        return (
            self.rewriter.normal(top * inverse)
            if inverse and self.rewriter.normal(bottom * inverse).constant == 1
            else None
        )

    def _parses(self, word: Word, left: int = MAX_FACTORS) -> list[Factors]:
        """The cheapest products that have this word when they are multiplied out."""
        if not word or not left:
            return [] if word else [()]
        cuts = (k for k in range(len(word), 0, -1) if word[:k] in self._segments)
        found = [
            (term, *rest)
            for k in cuts
            for rest in self._parses(word[k:], left - 1)
            for term in self._segments[word[:k]]
        ]
        return sorted(found, key=self.cost)[:MAX_PARSES]

    def _may_precede(self, a: Poly, rest: Factors) -> bool:
        """Whether the shapes fit, three factors hold at most one sum, and two letters do not merely cancel."""
        if a.shape[1] != rest[0].shape[0] or a.shape[1] == 1:
            return False
        if len(rest) > 1 and sum(len(term.terms) > 1 for term in (a, *rest)) > 1:
            return False
        return not (a.lone_atom and rest[0].lone_atom and len(rest) > 1 and not self.value((a, rest[0]), False).atoms)

    def _by_equations(self, shape: Shape) -> dict[Word, list[Factors]]:
        """The short products that the known equations change, by the words that they then have."""
        if shape not in self._rewritten:
            terms = [term for term in self.costs if term.shape[0] != 1]
            found: list[Factors] = []
            partial: list[Factors] = [(term,) for term in terms if term.shape[1] == shape[1]]
            for _ in range(2 if self.rewriter.rules else 0):
                partial = [(a, *rest) for rest in partial for a in terms if self._may_precede(a, rest)]
                found += [factors for factors in partial if factors[0].shape[0] == shape[0] and self.cost(factors) < 5]
                partial = [
                    factors for factors in partial if reduce(matmul, factors).atoms and self.value(factors, False).atoms
                ]
            self._rewritten[shape] = {}
            for factors in sorted(found, key=self.cost)[:MAX_PRODUCTS]:
                if (value := self.value(factors, False)) != reduce(matmul, factors):
                    for word in _coefficients(value):
                        self._rewritten[shape].setdefault(word, []).append(factors)
        return self._rewritten[shape]

    def _holding(self, key: Word, shape: Shape) -> list[Factors]:
        if shape != SCALAR:
            plain = self._parses(key) if key else [(eye(shape[0]),), *((t,) for t in self.costs if t.shape == shape)]
            return sorted([*plain, *self._by_equations(shape).get(key, ())], key=self.cost)[: 2 * MAX_PARSES]
        cycles = rotations(key[0].args) if len(key) == 1 else []
        return [
            factors for cycle in [w for w in cycles if w[0].dims[0] == 1] or cycles for factors in self._parses(cycle)
        ]

    def sums(self, target: Poly) -> Iterator[list[Summand]]:
        """Ways to write the target, roughly the cheapest first. None of them is the target itself."""
        tick, traced = count(), target.shape == SCALAR
        queue = [(0.0, next(tick), 0.0, self.rewriter.normal(target), list[Summand]())]
        seen, limit = set[frozenset[Summand]](), inf
        for _ in range(MAX_STEPS):
            if not queue or queue[0][0] > limit:
                return
            _, _, cost, rest, chosen = heapq.heappop(queue)
            if not rest.terms:
                limit = min(limit, cost + SPREAD)
                yield chosen
                continue
            wanted = _coefficients(rest)
            for key in sorted(wanted, key=len, reverse=True)[:2]:
                for factors in self._holding(key, target.shape):
                    if factors in ((target,), (-target,)) or any(factors == other for _, other in chosen):
                        continue
                    self.fuel.burn(3)
                    value = self.value(factors, traced)
                    own = _coefficients(value).get(key)
                    if (
                        not (c := own and (ratio(wanted[key], own) or self._quotient(wanted[key], own)))
                        or (state := frozenset([*chosen, (c, factors)])) in seen
                    ):
                        continue
                    seen.add(state)
                    left, price = self.rewriter.normal(rest - value * c), cost + self.cost(factors)
                    if not left.terms or len(state) < MAX_SUMMANDS:
                        estimate = price + (1 + 0.4 * len(left.terms) if left.terms else 0)
                        heapq.heappush(queue, (estimate, next(tick), price, left, [*chosen, (c, factors)]))


def divided(target: Poly, divisors: list[Poly]) -> list[Summand] | None:
    """The target as Σ Mᵢ·Kᵢ, by long division on the right, with each divisor K taken in turn."""
    found: list[Summand] = []
    for divisor in (k for k in divisors if k.shape[1] == target.shape[1]):
        scalars, end = leading(divisor)
        cut = {(s, w[: -len(end)]): c for (s, w), c in target.terms.items() if end and w[-len(end) :] == end}
        m = Poly((target.shape[0], divisor.shape[0]), cut) * (1 / divisor.terms[scalars, end])
        if m.terms and not scalars and len((rest := target - m @ divisor).terms) < len(target.terms) + len(m.terms):
            target = rest
            found.append(_factored(m, divisor))
    return None if target.terms else found


def _factored(m: Poly, divisor: Poly) -> Summand:
    """M·K, with the scalar factor of M as its coefficient."""
    if not any(word for _, word in m.terms):
        return Poly(SCALAR, m.terms), (divisor,)
    if len(m.terms) > 1:
        return eye(1), (m, divisor)
    (((scalars, word), c),) = m.terms.items()
    return product(scalars) * c, (chain(word, 1), divisor)

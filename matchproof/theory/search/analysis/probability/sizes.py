"""Bounds the size of a term by the means that are known to exist, and by what holds almost surely."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial, reduce
from math import gcd

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import laws, probability
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, Word, chain, product, total
from matchproof.theory.library import (
    expectation,
    growth,
    inference,
    magnitudes,
    termwise,
)
from matchproof.theory.library.elementary import ONE, ZERO, exp
from matchproof.theory.library.expectation import Mean, Space
from matchproof.theory.library.growth import Bound
from matchproof.theory.library.inference import scaled_equation
from matchproof.theory.library.replacement import RELATIONS
from matchproof.theory.search.algebra.monomials import quotient
from matchproof.theory.search.analysis.probability import certainty, terms
from matchproof.theory.search.analysis.probability.context import Means
from matchproof.theory.search.analysis.probability.terms import Variables, monomials, parts
from matchproof.theory.search.indexed.positions import is_magnitude
from matchproof.theory.sizes import SCALAR


@dataclass(frozen=True)
class Growth:
    """A term's size as powers of terms that have means, by their variables. The proof is made on demand."""

    orders: Mapping[Variables, Fraction]
    bound: Callable[[], Bound]

    @property
    def cost(self) -> tuple[Fraction, Fraction]:
        """The highest order in variables that depend on each other, which is at most 1 for a mean; and the total."""
        each = (
            sum((r for key, r in self.orders.items() if key & group), Fraction(0))
            for group in terms.connected(self.orders)
        )
        return max(each, default=Fraction(0)), sum(self.orders.values(), Fraction(0))

    def then(self, step: Callable[[Bound], Bound], power: Fraction | int = 1) -> "Growth":
        return Growth({key: r * power for key, r in self.orders.items()}, cache(lambda: step(self.bound())))

    def like(self, term: Poly) -> "Growth":
        """That of a term with the same size."""
        return self.then(partial(growth.smaller, term))

    def equal(self, equation: Callable[[], Theorem]) -> "Growth":
        return self.then(lambda bound: growth.equal(bound, equation()))


def fixed(term: Poly) -> Growth:
    return Growth({}, partial(growth.constant, term))


def joined(step: Callable[[Bound, Bound], Bound], a: Growth | None, b: Growth | None) -> Growth | None:
    """The growth of a product, whose orders add up, or of anything that is no larger than a sum."""
    if a is None or b is None:
        return None
    combine = sum if step is growth.multiplied else max
    orders = {key: Fraction(combine(x.orders.get(key, 0) for x in (a, b))) for key in {**a.orders, **b.orders}}
    return Growth(orders, cache(lambda: step(a.bound(), b.bound())))


times, plus = partial(joined, growth.multiplied), partial(joined, growth.plus)


def _least(found: Iterable[Growth | None]) -> Growth | None:
    return min(filter(None, found), key=lambda each: each.cost, default=None)


Rule = Callable[["Sizes", Atom], Iterator[Growth | None]]


class Sizes:
    """The growth of terms in some random variables. `rules` give that of an atom by its operator."""

    def __init__(self, means: Means, space: Space, rules: Mapping[str, Rule]) -> None:
        self.means, self.space, self.random, self.rules = means, space, terms.variables(space), rules
        self.outcome = means.outcome(space)
        self.known: dict[Poly, Growth] = {}
        self._found: dict[Poly, Growth | None] = {}
        sources = sorted(self._sources(), key=lambda each: len(each[0].terms))
        for _ in range(2):
            # The size of a sum is found in a setting that reads the sure bounds again, so those may not ask for it.
            self.rules = {op: rule for op, rule in rules.items() if op != "sum"}
            for term, found in self._sure_bounds():
                self.note(term, found)
            self.rules, self._found = rules, {}
            for term, found in sources:
                self.note(term, found)

    def source(self, term: Poly, mean: Callable[[], Mean]) -> Growth:
        return Growth({term.free & self.random: Fraction(1)}, cache(lambda: growth.source(mean())))

    def _sources(self) -> Iterator[tuple[Poly, Growth]]:
        for theorem in self.means.setting.facts("integrable"):
            for own, body in certainty.fitted(theorem.conclusion, self.space):
                yield body, self.source(body, partial(expectation.itself, own, body, theorem))
            for z, law in (pair for pair in self.space if pair[1].atoms[0].op == "iid"):
                original = law.atoms[0].args[0]
                x = self.means.draw(original, self.random)
                for own, body in certainty.fitted(theorem.conclusion, ((x, original),)):
                    for i in certainty.places(self.means, law.atoms[0].detail):
                        term = f.substitute(body, {x: laws.copy(z.poly, original, i)})
                        yield (
                            term,
                            self.source(
                                term, partial(_of_a_copy, z, law, i, term, expectation.itself(own, body, theorem))
                            ),
                        )

    def _sure_bounds(self) -> Iterator[tuple[Poly, Growth | None]]:
        """The terms that lie almost surely between two others."""
        facts = [
            t for t in self.outcome.setting.facts(*RELATIONS) if t.poly.shape == SCALAR and t.poly.free & self.random
        ]
        facts = [side for t in facts for side in _as_inequalities(t)]
        gaps: dict[Poly, tuple[list[Theorem], list[Theorem]]] = {}
        for theorem in facts:
            for term in dict.fromkeys(
                [*monomials(theorem.poly), theorem.poly - terms.fixed_part(theorem.poly, self.random)]
            ):
                if term.free & self.random:
                    c = min(term.terms.items())[1]
                    gaps.setdefault(term * (1 / c), ([], []))[c < 0].append(inference.scaled(1 / abs(c), theorem))
        for term, (lower, upper) in gaps.items():
            lower = lower or list(filter(None, [self.outcome.sign(term)]))
            yield term, _least(self.between(term, above, below) for above in lower for below in upper)

    def between(self, term: Poly, above: Theorem, below: Theorem) -> Growth | None:
        """The growth of a number, from term − low ≥ 0 and high − term ≥ 0."""
        step = partial(growth.between, above=above, below=below)
        return joined(step, self.of(term - above.poly), self.of(term + below.poly))

    def note(self, term: Poly, found: Growth | None) -> None:
        """Keeps the growth of a term, and what follows for its parts."""
        if found is None or term.free.isdisjoint(self.random):
            return
        self.means.fuel.burn(2 * len(term.terms))
        if (c := min(term.terms.items())[1]) != 1:
            return self.note(term * (1 / c), found.like(-term) if c == -1 else times(fixed(ONE * (1 / c)), found))
        if term not in self.known or found.cost < self.known[term].cost:
            self.known[term], self._found = found, {}
        elif len(term.terms) == 1:
            return
        for each in self._of_a_sum(term, found) if len(term.terms) > 1 else self._of_a_product(term, found):
            self.note(*each)

    def _of_a_product(self, term: Poly, found: Growth) -> Iterator[tuple[Poly, Growth | None]]:
        (_, scalars, word), (factor, rest) = parts(term), terms.split(term, self.random)
        if factor != ONE and (nonzero := self.means.setting.prove(f.negation(f.zero(factor)))):
            undone = times(fixed(f.inverse(factor)), found)
            yield (
                rest,
                undone and undone.equal(lambda: scaled_equation(inference.cancellations(nonzero, factor)[0], -rest)),
            )
        if word:
            yield term.T, found.like(term.T) if term.shape[1] != 1 else None
            if terms.gram_half(word):
                yield term.trace(), found.then(growth.traced)
        elif term.shape != SCALAR:
            return
        elif (k := gcd(*map(scalars.count, scalars))) > 1:
            yield product(scalars[::k]), found.then(partial(growth.rooted, product(scalars[::k]), k), Fraction(1, k))
        elif square := terms.as_square(term):
            for half in dict.fromkeys([square[1], square[1].T]):
                yield half, found.then(partial(growth.rooted, half, 2), Fraction(1, 2))
        elif atom := term.lone_atom:
            yield from self._of_an_argument(atom, found)

    def _of_an_argument(self, atom: Atom, found: Growth) -> Iterator[tuple[Poly, Growth | None]]:
        u = atom.args[0] if atom.op in ("max", "root", "exp") else ZERO
        if is_magnitude(atom):
            yield u, found.then(lambda b: growth.smaller(u, b, inference.as_inequality(magnitudes.magnitude_square(u))))
        elif atom.op == "root" and (sign := self.outcome.sign(u)):
            power = reduce(times, [found] * atom.detail)  # type: ignore[arg-type]
            yield u, power and power.equal(lambda: scaled_equation(magnitudes.root_power(sign, atom.detail), -1))
        elif atom.op == "exp" and (shift := terms.fixed_part(u, self.random)).terms:
            whole = times(fixed(exp(-shift)), found)
            yield exp(u - shift), whole and whole.equal(partial(termwise.exp_of_sum, -shift, u))

    def _of_a_sum(self, whole: Poly, found: Growth) -> Iterator[tuple[Poly, Growth | None]]:
        """What is left without the terms that are no larger, and then a term beside which the others are small."""
        if whole.shape != SCALAR and whole == whole.T:
            yield whole.trace(), found.then(growth.traced)
        if (square := terms.as_square(whole)) and square[0] == 1:
            yield square[1], found.then(partial(growth.rooted, square[1], 2), Fraction(1, 2))
        small = total(
            whole.shape, (term for term in monomials(whole) if (own := self.of(term)) and own.cost <= found.cost)
        )
        if small.terms:
            yield whole - small, plus(found, self.of(-small))
            return
        for term in monomials(whole):
            alone = copy(self)
            alone.known, alone._found, alone.rules = (
                {},
                {},
                {op: self.rules[op] for op in ("trace", "max", "indicator")},
            )
            alone.note(term, Growth({frozenset([growth.LEADING]): Fraction(1)}, partial(growth.leading, term)))
            if (rest := alone.of(whole - term)) and rest.cost[1] < 1:
                yield term, found.then(lambda bound, rest=rest: growth.absorbed(bound, rest.bound()))  # type: ignore[misc]
                return

    def of(self, term: Poly) -> Growth | None:
        """The least growth that is found for a term."""
        if term.free.isdisjoint(self.random):
            return fixed(term)
        if term not in self._found:
            self.means.fuel.burn(2 + len(term.terms))
            self._found[term] = None
            self._found[term] = _least(self._ways(term))
        return self._found[term]

    def _ways(self, term: Poly) -> Iterator[Growth | None]:
        if (c := min(term.terms.items())[1]) != 1:
            found = self.of(term * (1 / c))
            yield found and (found.like(term) if c == -1 else times(fixed(ONE * c), found))
            return
        yield self.known.get(term)
        if len(term.terms) > 1:
            shift = terms.fixed_part(term, self.random)
            yield reduce(plus, map(self.of, [term - shift, shift] if shift.terms else monomials(term)))
            if (whole := f.squared_norm(term)) in self.known or whole * (1 / min(whole.terms.items())[1]) in self.known:
                yield (found := self.of(whole)) and found.then(partial(growth.rooted, term, 2), Fraction(1, 2))
            return
        _, scalars, word = parts(term)
        if (atom := term.lone_atom) and atom.op != "T":
            yield from self.rules[atom.op](self, atom) if atom.op in self.rules else ()
        elif scalars:
            divisors = [parts(key)[1] for key in self.known if key.shape == SCALAR and len(key.terms) == 1]
            for part in dict.fromkeys([scalars[:1], *divisors]):
                if (rest := quotient(scalars, part)) is not None and (rest or term.shape != SCALAR):
                    yield times(self.of(product(part)), self.of(product(rest) * chain(word, term.shape[0])))
        elif len(word) == 1:
            yield (found := self.of(term.T)) and found.like(term)
        else:
            yield (found := self.known.get(term.T)) and found.like(term)
            yield from self.products(word)

    def products(self, word: Word) -> Iterator[Growth | None]:
        return (times(self.of(chain(word[:k], 1)), self.of(chain(word[k:], 1))) for k in range(1, len(word)))


def sizes_of(means: Means, space: Space, rules: Mapping[str, Rule]) -> Sizes:
    if (key := ("sizes", space, *rules)) not in means.memo:
        means.memo[key] = Sizes(means, space, rules)
    return means.memo[key]


def _as_inequalities(theorem: Theorem) -> list[Theorem]:
    if theorem.conclusion.op != "zero":
        return [inference.weakened(theorem)]
    return [inference.as_inequality(each) for each in (theorem, scaled_equation(theorem, -1))]


def _of_a_copy(z: Atom, law: Poly, i: Poly, term: Poly, mean: Mean) -> Mean:
    rule = probability.copies((), z, law, [(mean.space[0][0], i)], mean.body)
    return expectation.itself(((z, law),), term, rule, mean.exists)

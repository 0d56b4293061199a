"""Bounds a term by taking it apart into multiples of terms whose bounds are known."""

import itertools
from collections.abc import Iterator
from functools import reduce
from itertools import islice, permutations, product, starmap

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly, chain, scalar, total
from matchproof.theory.kernel.terms import product as product_of
from matchproof.theory.library import inference
from matchproof.theory.search import denominators, equality
from matchproof.theory.search.algebra import scaling
from matchproof.theory.search.algebra.factoring import factors
from matchproof.theory.search.algebra.monomials import all_atoms, around, excess
from matchproof.theory.search.context import Context
from matchproof.theory.search.magnitudes import balls, sources
from matchproof.theory.search.magnitudes.balls import Ball, Gain
from matchproof.theory.sizes import SCALAR

MAX_DEPTH, MAX_STEPS = 6, 120
# The alternatives that are kept for each part.
WIDTH = 2


def _length(poly: Poly) -> int:
    return sum(1 + len(scalars) + len(word) for scalars, word in poly.terms)


def _has_traces(poly: Poly) -> bool:
    return any(atom.op == "trace" for atom in poly.atoms)


def _level(m: Poly) -> Poly:
    """The multiple of the identity among the terms of a matrix."""
    return Poly(SCALAR, {monomial: c for monomial, c in m.terms.items() if not monomial[1]})


def _distinct(found: Iterator[Ball]) -> Iterator[Ball]:
    radii: set[Poly] = set()
    for ball in found:
        if ball.radius not in radii:
            radii.add(ball.radius)
            yield ball


def _gain(limit: Theorem, proofs: balls.Proofs) -> Gain:
    return Gain(limit, proofs[0].poly, lambda: proofs)


class Estimator:
    """Finds balls for terms, from the `known` ones."""

    def __init__(self, context: Context, known: list[Ball]) -> None:
        self.context, self.known, self.steps = context, known, 0
        self._gains: dict[tuple[Poly, Poly, Poly], list[Gain]] = {}

    def bounds(self, term: Poly, metric: Theorem, used: tuple[Ball, ...] = (), depth: int = 0) -> Iterator[Ball]:
        """A few balls of just this term. The `used` ones have been taken out of it already."""
        self.steps += 1
        self.context.fuel.burn(3 + len(term.terms))
        if not term.terms:
            yield Ball(metric, term, scalar(0), lambda: (inference.zero_is_psd(SCALAR),) * 2)
        elif depth <= MAX_DEPTH and self.steps <= MAX_STEPS:
            found = (
                self._of_scalar(term, used, depth + 1)
                if term.shape == SCALAR
                else self._by_parts(term, metric, used, depth + 1)
            )
            yield from islice(_distinct(found), WIDTH)

    def _scalars(self, x: Poly, depth: int) -> Iterator[Ball]:
        return self.bounds(x, inference.identity(1), (), depth)

    def _as(self, ball: Ball, term: Poly) -> Iterator[Ball]:
        """The ball for another term, if the known equations make the two equal."""
        if equation := equality.by_rewriting(self.context, ball.term - term):
            yield balls.moved(ball, equation)

    def _shortest(self, poly: Poly) -> Poly:
        return min(poly, self.context.normal(poly), key=_length)

    def _cofactors(self, term: Poly, ball: Ball) -> Iterator[Poly]:
        """For each word of the ball's term that this term holds, the A for which term − A·(ball's term) does not.

        If this term is a scalar, it is tr(A·(ball's term)) that is taken off.
        """
        for (scalars, word), c in ball.term.terms.items():
            if not word or not all(scaling.positive_atom(s, self.context.inequality) for s in scalars):
                continue
            parts, n = [], word[0].dims[0]
            for (others, own), k in term.terms.items():
                if term.shape != SCALAR and own[-len(word) :] == word:
                    parts.append(chain(own[: -len(word)], n) * product_of(others) * k)
                rests = ((s, rest) for s in others if s.op == "trace" for rest in around(s.args, word))
                if term.shape == SCALAR and (found := next(rests, None)):
                    parts.append(chain(found[1], n) * product_of(excess(others, found[:1])) * k)
            if parts:
                unit = f.inverse(product_of(scalars) * c)
                self.context.learn_laws([*scalars, *unit.atoms], 0)
                yield scaling.cancelled(total(parts[0].shape, parts) * unit)

    def _by_parts(self, term: Poly, metric: Theorem, used: tuple[Ball, ...], depth: int) -> Iterator[Ball]:
        """The triangle inequality, for a multiple of one known term and the rest. What leaves the least goes first."""
        options = []
        for ball in (b for b in self.known if b not in used and b.term.shape != SCALAR):
            for a in dict.fromkeys(self._cofactors(term, ball)):
                part = (a @ ball.term).trace() if term.shape == SCALAR else a @ ball.term
                self.context.fuel.burn(2 + len(part.terms))
                rest = self._shortest(term - part)
                if len(rest.terms) <= len(term.terms):
                    left = len(rest.terms), sum(map(abs, rest.terms.values())), _length(a)
                    options.append((left, ball, self._shortest(a), rest))
        for _, ball, a, rest in sorted(options, key=lambda option: option[0])[: WIDTH + 1]:
            same = tuple(b for b in self.known if b.term == ball.term)
            others = list(self.bounds(rest, metric, (*used, *same), depth))
            firsts = self._paired(a, ball, depth) if term.shape == SCALAR else self._multiples(a, ball, metric, depth)
            for first, second in product(islice(firsts, WIDTH) if others else (), others):
                yield from self._as(balls.summed(first, second) if rest.terms else first, term)

    def _paired(self, row: Poly, ball: Ball, depth: int) -> Iterator[Ball]:
        """Cauchy-Schwarz for tr(A·X), where X is the ball's term: Aᵀ = GY for a Y bounded in the same metric."""
        g, partner = ball.metric.poly, row.T
        if (letter := g.lone_atom) and all(word[:1] == (letter,) for _, word in partner.terms):
            partner = Poly(partner.shape, {(s, word[1:]): c for (s, word), c in partner.terms.items()})
        elif g.constant != 1:
            inverse = letter.args[0] if letter and letter.op == "inv" else f.inverse(g)
            self.context.learn_laws(inverse.atoms, 1)
            partner = self._shortest(inverse @ partner)
        for other in self.bounds(partner, ball.metric, (), depth):
            yield from self._as(balls.inner_product(other, ball), (row @ ball.term).trace())

    def _multiples(self, a: Poly, ball: Ball, metric: Theorem, depth: int) -> Iterator[Ball]:
        """Balls of A times the ball's term."""
        if _level(a).terms == a.terms and metric.poly == ball.metric.poly:
            yield from (balls.scaled(factor, ball) for factor in self._scalars(_level(a), depth))
            return
        common = scaling.common_scalars(a)
        matrix = scaling.without(a, common) * (1 / a.content)
        for factor in self._scalars(product_of(common) * a.content, depth):
            for gain in self._operator_bounds(matrix, ball.metric, metric, depth):
                yield balls.scaled(factor, balls.mapped(metric, matrix, gain, ball))

    def _operator_bounds(self, a: Poly, inside: Theorem, outside: Theorem, depth: int) -> list[Gain]:
        """How far A stretches: by what is assumed of its eigenvalues, or by its Frobenius norm."""
        key = a, inside.poly, outside.poly
        if key not in self._gains:
            found = self._gains[key] = list(islice(self._by_levels(a, inside.poly, a.T @ outside.poly @ a), 1))
            for gain in self.bounds(a, outside, (), depth) if inside.poly.constant == 1 and not _level(a).terms else ():
                gram = inference.weakened(inference.congruent(outside, a))
                limit = fact("below-trace", [inside.poly, gram.poly], [inference.weakened(inside), gram])
                found.append(Gain(limit, gain.radius, gain.derive))
        return self._gains[key]

    def _levels(self, a: Poly, gram: Poly) -> Iterator[Poly]:
        """Numbers that may bound A or what it inverts, from the inequalities that are assumed of matrices."""
        inverted = [atom.args[0] for atom in all_atoms(a) if atom.op == "inv" and atom.shape != SCALAR]
        known = [t.poly for t in self.context.assumed if t.conclusion.op != "zero" and t.poly.shape != SCALAR]
        known = [m for m in known if not m.free.isdisjoint(gram.free)]
        for m in (m for m in known if m.shape == a.shape):
            # A = ±(k·M − c·I) with k > 0, so that c bounds A on one side.
            for (scalars, word), c in a.terms.items():
                own = Poly(SCALAR, {(s, ()): k for (s, w), k in m.terms.items() if w == word})
                if word and len(own.terms) == 1:
                    k = scaling.cancelled(product_of(scalars) * f.inverse(own) * c)
                    gap = scaling.cancelled(m * k - a) * (1 if max(k.terms.values()) > 0 else -1)
                    yield from [_level(gap)] if gap.terms and _level(gap).terms == gap.terms else []
        for m in (*known, *inverted):
            if (level := _level(m)).terms:
                rest = m - m**0 * level
                yield level * (1 / rest.content) * (-1 if max(level.terms.values()) < 0 else 1)

    def _by_levels(self, a: Poly, inside: Poly, gram: Poly) -> Iterator[Gain]:
        """The bounds s·G ⪰ AᵀHA that can be proved, for s made of a level. Samples rule out most."""
        context, levels = self.context, list(dict.fromkeys(self._levels(a, gram)))[:3]
        bases = [*levels, *(f.inverse(x) for x in levels if context.prove_cheaply(f.pd(x), 1))]
        context.learn_laws((atom for x in bases for atom in x.atoms), 1)
        one = [inference.identity(1)]
        others = (context.prove_cheaply(f.psd(x), 1) for x in bases)
        first = one if equality.by_rewriting(context, inside - gram) else []
        for sign in filter(None, itertools.chain(first, map(inference.gram, bases), others, one)):
            wanted = f.psd(inside * sign.poly - gram)
            if limit := context.fuel.try_with_half(context.prove, wanted, 2):
                context.remember(limit)
                yield _gain(limit, sources.root_of(context, sign))

    def _of_scalar(self, x: Poly, used: tuple[Ball, ...], depth: int) -> Iterator[Ball]:
        context, (first, c) = self.context, next(iter(x.terms.items()))
        for ball in (b for b in self.known if b.term.shape == SCALAR and first in b.term.terms):
            if ball.term * (ratio := c / ball.term.terms[first]) == x:
                yield balls.scaled(balls.signed(rules.number(scalar(abs(ratio))), scalar(ratio)), ball)
        if not _has_traces(x):
            context.learn_laws(x.atoms, 1)
            if sign := context.prove_cheaply(f.psd(x), 1) or context.prove_cheaply(f.psd(-x), 1):
                yield balls.signed(sign, x)
                return
        unit, found = factors(x)
        if sum(k for _, k in found) > 1:
            parts = [list(self._scalars(factor, depth)) for factor, k in found for _ in range(k)]
            number = balls.signed(rules.number(scalar(abs(unit))), scalar(unit))
            yield from (reduce(balls.scaled, chosen, number) for chosen in product(*parts))
            return
        yield from self._differences(x, depth)
        if _has_traces(x):
            yield from self._by_parts(x, inference.identity(1), used, depth)
        elif y := denominators.outermost(context, x, lambda y: y.args[0].depth > 1 and bool(y.free)):
            step = denominators.clear(context, x, y)
            for factor, rest in product(self._scalars(y.poly**step.k, depth), self._scalars(step.numerator, depth)):
                yield from self._as(balls.scaled(factor, rest), x)
        elif used or depth > 1:
            yield balls.absolute(x)
            if (term := Poly(SCALAR, {first: c})) != x:
                yield from starmap(balls.summed, product(self._scalars(term, depth), self._scalars(x - term, depth)))

    def _differences(self, x: Poly, depth: int) -> Iterator[Ball]:
        """Balls of a difference of two maxima or of two norms, from that of their arguments."""
        for one, other in permutations(x.atoms if len(x.atoms) == 2 else (), 2):
            c = x.terms.get(((one,), ()), 0)
            if c > 0 and x == (one.poly - other.poly) * c and one.op == other.op:
                factor = balls.signed(rules.number(scalar(c)), scalar(c))
                yield from (balls.scaled(factor, ball) for ball in self._difference(one, other, depth))

    def _difference(self, one: Atom, other: Atom, depth: int) -> Iterator[Ball]:
        if one.op == "max":
            for (a, c), (b, d), sign in product(permutations(one.args), permutations(other.args), (0, -1)):
                if c - d == (a - b) * sign:
                    yield from (balls.gap_of_maxima((a, c), (b, d), sign, gap) for gap in self._scalars(a - b, depth))
            return
        p, q = (sources.of_atom(self.context, atom) for atom in (one, other))
        if p and q and p.metric.poly == q.metric.poly and p.term.shape == q.term.shape:
            yield from (balls.gap_of_norms(p, q, gap) for gap in self.bounds(p.term - q.term, p.metric, (), depth))

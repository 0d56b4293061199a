"""Bounds on two laws in sight that follow from Pinsker's inequality.

Where log(p/q) is δ up to a constant, as between two softmaxes, d = p − q has d·δ = KL(p, q) + KL(q, p) ≥ ‖d‖₁². That
gives Hoeffding's lemma, the smoothness of log-sum-exp, and the Lipschitz constants of softmax.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from operator import itemgetter

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Poly, product, scalar
from matchproof.theory.library import inference, information, magnitudes, termwise
from matchproof.theory.library.inference import added, gram, scaled, times
from matchproof.theory.library.magnitudes import HALF, at_most_magnitude, magnitude_sign
from matchproof.theory.library.termwise import log
from matchproof.theory.search.algebra.monomials import quotient
from matchproof.theory.search.indexed import leaves, positions, signs
from matchproof.theory.search.indexed.bounds import linear_bounds, moving_part
from matchproof.theory.search.indexed.convexity import divided
from matchproof.theory.search.indexed.monotone import has_sums
from matchproof.theory.search.indexed.normal_form import normal, normalised
from matchproof.theory.search.indexed.problem import Problem
from matchproof.theory.search.indexed.spreading import Spread, facts_with_sums, spreads
from matchproof.theory.search.tactic import first_of

MAX_TRIES = 2


class Pair:
    """Two laws, by the signs of their general terms."""

    def __init__(self, spread: Spread, p: Theorem, q: Theorem) -> None:
        self.spread, self.context, self.i, self.p, self.q = spread, spread.context, spread.i, p, q
        self.d = p.poly - q.poly

    def _added_up(self, term: Theorem) -> Theorem:
        return normalised(self.context, rules.sum_terms(term, self.i))

    @cached_property
    def pinskers(self) -> list[Theorem]:
        """2·KL − ‖d‖₁² ≥ 0, in each direction in which KL is finite."""
        found = []
        for p, q in ((self.p, self.q), (self.q, self.p)):
            where = signs.where_positive(self.spread.inner, p.poly)
            if dominates := signs.positive(where, q.poly):
                self.context.fuel.burn(1_500)
                found.append(normalised(self.context, information.pinsker_by_terms(self.i, p, q, dominates)))
        return found

    @cached_property
    def tilt(self) -> Poly | None:
        """δ, if log(p/q) is that up to a constant, and it holds no logarithm."""
        where = signs.where_positive(self.spread.inner, self.p.poly)
        delta = moving_part(normal(where, log(self.p.poly) - log(self.q.poly)), self.i)
        return delta if delta.terms and not positions.holds(delta, "log") else None

    def _radii(self, delta: Poly) -> Iterator[tuple[Poly, Poly, Theorem]]:
        """(c, R, R² − (δ − c)² ≥ 0), from two known bounds on a multiple of δ."""
        for low, high in combinations(linear_bounds(self.spread), 2):
            g = moving_part(low.poly, self.i)
            k, rest = divided(delta, g)
            if moving_part(high.poly, self.i) == -g and not rest.terms and self.i not in k.free:
                radius = k * (low.poly + high.poly) * HALF
                yield delta - k * low.poly + radius, radius, times(gram(k), times(low, high))

    def bounds(self) -> Iterator[Theorem]:
        yield from self.pinskers
        if len(self.pinskers) < 2 or (delta := self.tilt) is None:
            return
        i, d, size = self.i, self.d, magnitude_sign(self.d)
        monotone = scaled(HALF, added(self.pinskers))
        yield monotone
        # As Σd = 0, each of |d| ± d is at most ‖d‖₁, and so 2‖d‖² ≤ ‖d‖₁².
        halves = [times(t, termwise.below_sum(i, t)) for t in map(at_most_magnitude, (d, -d))]
        lengths = scaled(HALF, self._added_up(added(halves)))
        yield added([monotone, lengths])
        square = self._added_up(gram(d - delta * HALF))
        yield added([monotone, lengths, square])
        yield added([monotone, lengths, square, square])
        yield from (added([scaled(HALF, added([each, lengths])), square]) for each in self.pinskers)
        for centre, radius, within in self._radii(delta):
            # d·δ ≤ ‖d‖₁R ≤ (‖d‖₁² + R²)/2, by Cauchy-Schwarz with the weights |d|.
            minor = inference.plus_zeros(
                times(gram(d), within), [inference.multiple(magnitudes.magnitude_square(d), radius**2)]
            )
            schwarz = termwise.cauchy_schwarz(i, size, times(size, gram(radius)), d * (delta - centre), minor)
            length = f.summed(i, size.poly)
            mean = scaled(HALF, added([gram(length), gram(radius)]))
            powers = added([schwarz, gram((length**2 - radius**2) * HALF)])
            room = normalised(self.context, inference.from_powers(mean, f.summed(i, d * (delta - centre)), 2, powers))
            yield from (added([room, scaled(HALF, each)]) for each in self.pinskers)
            yield (distance := scaled(Fraction(2), added([room, monotone])))
            sign = signs.nonnegative(self.context, radius) or signs.nonnegative(self.context, -radius)
            if sign and distance.poly == radius**2 - (own := normal(self.context, length)) ** 2:
                yield inference.from_powers(sign, own, 2, distance)


def _multiples(goal: Poly, bound: Poly) -> Iterator[Poly]:
    """The factors with which a term of the bound that holds a sum is a term of the goal, of the same sign."""
    for (own, _), c in sorted(bound.terms.items(), key=lambda item: item[1] > 0):
        for (scalars, _), k in goal.terms.items() if has_sums(product(own)) else ():
            if c * k > 0 and (rest := quotient(scalars, own)) is not None and not has_sums(product(rest)):
                yield product(rest) * (k / c)


def _pair(spread: Spread) -> Pair | None:
    """The first two laws among the weights. The uniform one counts only if the goal speaks of the size."""
    weights = [w for w in spread.weights if spread.i in w.free or positions.holds(spread.poly, "size")]
    laws = [w for w in weights if normal(spread.context, f.summed(spread.i, w)) == scalar(1)] if weights[1:] else []
    signed = [sign for w in laws if (sign := signs.of_product(spread.inner, w))]
    return Pair(spread, *signed[:2]) if len(signed) > 1 else None


def _has_entropy(poly: Poly) -> bool:
    return any(atom.op == "sum" and positions.holds(atom, "log") for atom in positions.within(poly))


def by_assumed_divergence(problem: Problem) -> Theorem | None:
    """Learns Pinsker's inequality for a divergence on which an assumption bears, for the scalar search."""
    context = problem.context
    facts = [t for t in facts_with_sums(context, problem.poly) if _has_entropy(t.poly)]
    if not facts or _has_entropy(problem.poly):
        return None
    inner = context.branch()
    for pair in filter(None, map(_pair, spreads(context, facts[0].poly))):
        for theorem in pair.pinskers:
            inner.learn(theorem)
        length = normal(context, f.summed(pair.i, magnitudes.magnitude(pair.d)))
        if none := signs.by_bounds(inner, f.psd(-length * length), [*facts, *pair.pinskers]):
            inner.learn(inference.from_powers(inference.zero_is_psd(length.shape), length, 2, none))
    inner.learn_pending()
    return leaves.if_enough(replace(problem, context=inner)) if len(inner.known) > len(context.known) else None


def by_pinsker(problem: Problem) -> Theorem | None:
    """Takes off a multiple of the bound that leaves the fewest sums."""
    context, poly = problem.context, problem.poly
    # It takes an entropy and a square, or else a law that is tilted by an exponential.
    partitions = [a for a in positions.within(poly) if a.op in ("log", "inv") and positions.holds(a, "sum")]
    is_squared = any(sum(map(has_sums, scalars)) > 1 for scalars, _ in poly.terms)
    if not (any(positions.holds(a, "exp") for a in partitions) or (_has_entropy(poly) and is_squared)):
        return None
    for pair in filter(None, map(_pair, spreads(context, poly))):
        options = []
        for bound in pair.bounds():
            for k in list(dict.fromkeys(_multiples(poly, bound.poly)))[:2]:
                left = sum(positions.holds(atom, "sum") for atom in (poly - k * bound.poly).atoms)
                is_simpler = left < sum(positions.holds(atom, "sum") for atom in poly.atoms)
                if is_simpler and problem.may_follow_from(k * bound.poly) and (factor := signs.of_product(context, k)):
                    options.append((left, times(factor, bound)))
            if any(left == 0 for left, _ in options):
                break
        if found := first_of(problem.after(bound) for _, bound in sorted(options, key=itemgetter(0))[:MAX_TRIES]):
            return found
    return None

"""A bound on the norm of a term, and the rules that make new bounds of old. A proof is made only when asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Poly
from matchproof.theory.library import inference
from matchproof.theory.library.inference import added, form, from_powers, gram, multiple, plus_zeros, times, weakened
from matchproof.theory.library.lemmas import lemma
from matchproof.theory.sizes import SCALAR

# That the radius is non-negative, and that the form is at most its square.
Proofs = tuple[Theorem, Theorem]


@dataclass(frozen=True, eq=False)
class Ball:
    """‖term‖ ≤ radius, where ‖X‖² = tr(XᵀGX) and the `metric` says G ⪰ 0. For a scalar G is 1."""

    metric: Theorem
    term: Poly
    radius: Poly
    derive: Callable[[], Proofs]

    @cached_property
    def proofs(self) -> Proofs:
        sign, bound = self.derive()
        return weakened(sign), weakened(bound)

    def square(self, term: Poly) -> Poly:
        return (term.T @ self.metric.poly @ term).trace()

    def side(self, sign: int) -> Theorem:
        """radius − sign·term ≥ 0, for a scalar."""
        return from_powers(self.proofs[0], self.term * sign, 2, self.proofs[1]) if sign else self.proofs[0]

    def above_norm(self) -> Theorem:
        """radius − ‖term‖ ≥ 0, with the norm as a root."""
        norm = own(self.metric, self.term)
        same = inference.parts(rules.root(weakened(form(self.metric, self.term)), 2))[1]
        return from_powers(self.proofs[0], norm.radius, 2, plus_zeros(self.proofs[1], [multiple(same, -1)]))

    def above_absolute(self) -> Theorem:
        """radius − |term| ≥ 0, for a scalar."""
        return lemma("least-upper-bound", [self.term, -self.term, self.radius], [self.side(1), self.side(-1)])


@dataclass(frozen=True)
class Gain:
    """How far A stretches from the metric G to H. The `limit` is s·G − AᵀHA ⪰ 0, and `derive` has s ≤ radius²."""

    limit: Theorem
    radius: Poly
    derive: Callable[[], Proofs]


def _between(term: Poly, radius: Poly, sides: Callable[[], list[Theorem]]) -> Ball:
    """The ball of a scalar, from radius − term ≥ 0 and radius + term ≥ 0."""

    def derive() -> Proofs:
        both = sides()
        return inference.scaled(Fraction(1, 2), added(both)), times(*both)

    return Ball(inference.identity(1), term, radius, derive)


def _below_maximum(x: Poly, y: Poly, value: Poly) -> Theorem:
    return tautology(f.psd(f.maximum(x, y) - value), [fact("maximum", [x, y], [])])


def own(metric: Theorem, term: Poly) -> Ball:
    """The ball whose radius is the term's own norm, as a root."""

    def derive() -> Proofs:
        sign, same = inference.parts(rules.root(weakened(form(metric, term)), 2))
        return sign, inference.as_inequality(same)

    return Ball(metric, term, f.root((term.T @ metric.poly @ term).trace(), 2), derive)


def absolute(x: Poly) -> Ball:
    return _between(x, f.maximum(x, -x), lambda: [_below_maximum(x, -x, x), _below_maximum(x, -x, -x)])


def signed(sign: Theorem, x: Poly) -> Ball:
    """The ball of a scalar that is plus or minus one known to be non-negative."""
    return Ball(inference.identity(1), x, sign.poly, lambda: (sign, inference.zero_is_psd(SCALAR)))


def widened(ball: Ball, gap: Theorem) -> Ball:
    """The ball with a radius that is larger by a non-negative number."""

    def derive() -> Proofs:
        sign, bound = ball.proofs
        return added([sign, gap]), added([bound, times(gap, added([gap, sign, sign]))])

    return Ball(ball.metric, ball.term, ball.radius + gap.poly, derive)


def moved(ball: Ball, equation: Theorem) -> Ball:
    """The ball of another term, from term − other = 0."""

    def derive() -> Proofs:
        same = inference.equal_values(ball.square, equation, ball.term)
        return ball.proofs[0], inference.transferred(ball.proofs[1], same, 1)

    return Ball(ball.metric, ball.term - equation.poly, ball.radius, derive) if equation.poly.terms else ball


def _of_two(name: str, a: Ball, b: Ball) -> Theorem:
    premises = [weakened(a.metric), a.proofs[0], b.proofs[0], a.proofs[1], b.proofs[1]]
    return lemma(name, [a.metric.poly, a.term, b.term, a.radius, b.radius], premises)


def summed(a: Ball, b: Ball) -> Ball:
    def derive() -> Proofs:
        return added([a.proofs[0], b.proofs[0]]), _of_two("bounded-sum", a, b)

    return Ball(a.metric, a.term + b.term, a.radius + b.radius, derive)


def inner_product(a: Ball, b: Ball) -> Ball:
    def derive() -> Proofs:
        return times(a.proofs[0], b.proofs[0]), _of_two("bounded-inner-product", a, b)

    return Ball(inference.identity(1), (a.term.T @ a.metric.poly @ b.term).trace(), a.radius * b.radius, derive)


def scaled(factor: Ball, ball: Ball) -> Ball:
    """The ball of a scalar times a term."""

    def derive() -> Proofs:
        # S²U² − s²e = U²(S² − s²) + s²(U² − e)
        parts = [times(gram(ball.radius), factor.proofs[1]), times(gram(factor.term), ball.proofs[1])]
        return times(factor.proofs[0], ball.proofs[0]), added(parts)

    return Ball(ball.metric, factor.term * ball.term, factor.radius * ball.radius, derive)


def mapped(metric: Theorem, matrix: Poly, gain: Gain, ball: Ball) -> Ball:
    """The ball of a matrix times a term, in another metric."""

    def derive() -> Proofs:
        sign, slack = gain.derive()
        parts = [times(gram(gain.radius), ball.proofs[1]), times(slack, form(ball.metric, ball.term))]
        return times(sign, ball.proofs[0]), added([*parts, form(gain.limit, ball.term)])

    return Ball(metric, matrix @ ball.term, gain.radius * ball.radius, derive)


def gap_of_maxima(first: tuple[Poly, Poly], second: tuple[Poly, Poly], sign: int, gap: Ball) -> Ball:
    """The ball of max(a, c) − max(b, d), from that of a − b, where c − d = sign·(a − b)."""

    def side(one: tuple[Poly, Poly], other: tuple[Poly, Poly], k: int) -> Theorem:
        bounds = [added([gap.side(s), _below_maximum(*other, x)]) for s, x in zip((k, k * sign), other, strict=True)]
        return lemma("least-upper-bound", [*one, gap.radius + f.maximum(*other)], bounds)

    term = f.maximum(*first) - f.maximum(*second)
    return _between(term, gap.radius, lambda: [side(first, second, 1), side(second, first, -1)])


def gap_of_norms(a: Ball, b: Ball, gap: Ball) -> Ball:
    """The ball of ‖x‖ − ‖y‖, from that of x − y. The radii of the first two are the norms themselves."""
    opposite = Ball(gap.metric, -gap.term, gap.radius, gap.derive)
    return _between(
        a.radius - b.radius, gap.radius, lambda: [summed(b, gap).above_norm(), summed(a, opposite).above_norm()]
    )

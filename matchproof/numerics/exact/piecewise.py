"""Means of bodies that are polynomials between breakpoints: under a uniform law, and along one normal variable."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial

from flint import acb, arb, ctx, fmpq

from matchproof.numerics.exact import integrand
from matchproof.numerics.exact.elementary import ball
from matchproof.numerics.exact.field import Diverges, Matrix, NeedsSymbols, Number, Undecided, Unsettled, filled, mapped
from matchproof.numerics.exact.integrand import Integrand, Integrands
from matchproof.numerics.exact.intervals import Intervals
from matchproof.numerics.exact.normals import as_integrand, parts_of, stays_off_zero
from matchproof.numerics.exact.polynomial import terms_of
from matchproof.numerics.exact.rational import RationalField
from matchproof.numerics.exact.scope import Scope
from matchproof.numerics.exact.sweep import Sweep
from matchproof.theory.tree import Expr

MAX_PLACES = 8

# The integral of a power of the variable against the density, from its ends and the exponent.
Moment = Callable[[Number, Number, int], Number]


def _by_pieces(intervals: Intervals, body: Callable[[Intervals], Matrix], moment: Moment) -> Matrix:
    """The ends of the intervals have no weight. A body that is undefined on one of them is undefined, whatever else."""
    parts, doubt = [], None
    for interval in intervals:
        try:
            value = body(interval)
        except NeedsSymbols:
            raise
        except Undecided as error:
            doubt = error
            continue
        moments = cache(partial(moment, interval.low, interval.high))
        parts.append(mapped(partial(interval.integral, moment=moments), value))
    if doubt:
        raise doubt
    return sum(parts[1:], parts[0])


def normal(at: Scope, variance: Number, body: Callable[[Intervals], Matrix]) -> Matrix:
    """The mean over a centred normal variable, whose variance is positive."""
    half, zero = at.number(Fraction(1, 2)), at.number(0)

    def above(a: Number) -> Number:
        """P(s > a). Opposite ends share one enclosure, so that symbols can cancel it."""
        if not (side := at.sign(a)):
            return half
        square = a * a * at.reciprocal(variance) * half
        enclosure = ball(square)
        (tail,) = at.field.enclosed(("erfc", square), lambda: [enclosure.sqrt().erfc() / 2])
        return tail if side > 0 else at.number(1) - tail

    def edge(a: Number | None, k: int) -> Number:
        """variance·aᵏ·density(a)."""
        if a is None or (k and not at.sign(a)):
            return zero
        height = at.exp(-a * a * at.reciprocal(variance) * half)
        return at.integer_power(a, k) * height * at.power(variance * at.reciprocal(at.pi()) * half, half)

    def moment(low: Number | None, high: Number | None, k: int) -> Number:
        if k == 0:
            return (at.number(1) if low is None else above(low)) - (zero if high is None else above(high))
        # By parts, since s·density is −variance times the slope of the density.
        lower = moment(low, high, k - 2) * variance * at.number(k - 1) if k > 1 else zero
        return lower + edge(low, k - 1) - edge(high, k - 1)

    return _by_pieces(Intervals(at, None, None), body, moment)


def uniform(at: Scope, law: Expr, rest: Callable[[Scope], Matrix], body: Expr | None) -> Matrix:
    """The mean under a uniform law of what `rest` gives. That is the value of `body`, if there is no other law."""
    name, (a, b) = law.value.name, (at.value(end)[0, 0] for end in law.args)

    def moment(low: Number, high: Number, k: int) -> Number:
        rise = at.integer_power(high, k + 1) - at.integer_power(low, k + 1)
        return rise * at.reciprocal((b - a) * at.number(k + 1))

    try:
        return _by_pieces(Intervals(at, a, b), lambda s: rest(s.binding({name: filled(1, 1, s.variable)})), moment)
    except NeedsSymbols:
        raise
    except Undecided:
        if body is None or not isinstance(at.field, RationalField):
            raise
    low, high = ball(a), ball(b)
    try:
        x = filled(1, 1, Integrand.between(low, high))
        f = as_integrand(at.binding({name: x}, Integrands(at.field)), body)
    except NeedsSymbols:
        raise
    except Undecided:
        _refuse_poles(at, body, name, a, b)
        raise Unsettled("a mean is not known to exist") from None
    return mapped(partial(_integral, at, low, high), f)


def is_bounded(at: Scope, body: Expr, laws: Sequence[Expr]) -> bool:
    """Whether the laws are all uniform, and the form of the body shows it to be defined and bounded on their box."""
    if isinstance(at.field, RationalField) and all(law.op == "uniform" for law in laws):
        with suppress(Undecided):
            ends = {law.value.name: [ball(at.value(end)[0, 0]) for end in law.args] for law in laws}
            box = {name: filled(1, 1, Integrand.between(*each)) for name, each in ends.items()}
            as_integrand(at.binding(box, Integrands(at.field)), body)
            return True
    return False


def _integral(at: Scope, low: arb, high: arb, f: Number) -> Number:
    """The mean over an interval of a function that is continuous on it."""
    if not isinstance(f, Integrand):
        if any(isinstance(c, Integrand) for c in terms_of(f).values()):
            raise Undecided("a mean that is no polynomial is not taken under a quantifier")
        return f
    steps = integrand.in_order(f)
    if sum(step.rule is None for step in steps) > 1:
        raise Undecided("a mean that is no polynomial is integrated in one dimension only")

    def value(u: acb, analytic: bool) -> acb:
        at.meter.spend_on_balls(2 + len(steps) // 2)
        return integrand.value(steps, low + (high - low) * u, analytic)

    with ctx.workprec(integrand.PRECISION):
        accuracy = arb(2) ** -integrand.ACCURACY
        found = acb.integral(value, 0, 1, rel_tol=accuracy, abs_tol=accuracy, eval_limit=integrand.MAX_EVALUATIONS).real
    if not found.is_finite():
        raise Undecided("a mean could not be integrated")
    return at.number(found)


def _refuse_poles(at: Scope, body: Expr, name: str, a: Number, b: Number) -> None:
    """Raises Diverges if the body is at least c/|x − place| on one side of a place in the interval."""
    sweep, places = Sweep(at.field, at.depth), [a, b]
    with suppress(Undecided):
        for place in sweep:
            places += [place.value] * isinstance(place.value, fmpq)
            for c in parts_of(at.binding({name: filled(1, 1, sweep.variable)}, sweep), body):
                sweep.sign(c)
    for place in places[:MAX_PLACES]:
        for side in (1, -1):
            with suppress(Undecided), at.field.infinity() as t:
                x = place + side / t
                if at.sign(x - a) > 0 < at.sign(b - x):
                    f = at.binding({name: filled(1, 1, x)}).value(body)
                    if any(stays_off_zero(at.field, c / t) for entry in f.flat for c in terms_of(entry).values()):
                        raise Diverges("a mean is infinite or does not exist")

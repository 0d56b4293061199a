"""Fills in sequences by running forward what the assumptions say of their terms."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from flint import fmpq

from matchproof.numerics.exact import convexity, naturals
from matchproof.numerics.exact.draws import Palette
from matchproof.numerics.exact.field import Matrix, Undecided, Undefined, mapped
from matchproof.numerics.exact.point import Point
from matchproof.numerics.exact.rational import RationalField, precise
from matchproof.numerics.exact.scope import Meter, Scope
from matchproof.numerics.search.assumptions import conjuncts
from matchproof.theory.rationals import to_fraction
from matchproof.theory.tree import UNSCALABLE_TYPES, Expr

MAX_BITS = 4_000
_SHRINKING = tuple(map(Fraction, ("1/2", "1/10", "1/1000", "0")))


def run_forward(point: Point, conditions: Sequence[Expr], palette: Palette, meter: Meter) -> Point:
    """The point with terms set step by step, so that each condition on them holds where a simple change does that."""
    rules = [c for c in conditions if "sequence" in c.kinds and (c.op != "every" or c.args[1:])]
    if not rules:
        return point
    is_tight = palette.choose(3) < 2
    with precise(), suppress(Undecided, Undefined):
        at = point.evaluator(RationalField(), meter)
        counts = {rule: naturals.whole(at, rule.args[1]) for rule in rules if rule.op == "every"}
        for step in range(max([1, *counts.values()])):
            due = [rule for rule in rules if step < counts.get(rule, 1)]
            # One change can undo another, as where a step is taken before its subgradient is chosen.
            for turn in range(len(due) + 1):
                before = point
                for rule in due:
                    bound = {rule.value.name: at.unit(1, 0) * step} if rule in counts else {}
                    for part in conjuncts(rule.args[:1]) if rule in counts else (rule,):
                        point = _mended(point, part, bound, palette, meter, is_forced=is_tight and not turn)
                if point is before:
                    break
    return point


def _mended(
    point: Point, condition: Expr, bound: dict[str, Matrix], palette: Palette, meter: Meter, *, is_forced: bool
) -> Point:
    """The point with one term changed so that the condition holds. `is_forced` also makes an inequality tight."""

    def scope(trial: Point) -> Scope:
        return trial.evaluator(RationalField(), meter).binding(bound)

    def holds(at: Scope) -> bool:
        with suppress(Undecided, Undefined):
            return at.holds(condition)
        return False

    at = scope(point)
    if (is_met := holds(at)) and not (is_forced and condition.op in ("<=", ">=")):
        return point
    for term, value in _changes(at, condition, palette, shrinks=not is_met):
        if all(isinstance(x, fmpq) and x.height_bits() <= MAX_BITS for x in value.flat):
            x, k = term.args[0].value, naturals.whole(at, term.args[1])
            trial = point.updated(x.name, point.values[x.name].updated(k, mapped(to_fraction, value)))
            if (x.of != "positive" or value[0, 0] > 0) and holds(scope(trial)):
                return trial
    return point


def _changes(at: Scope, condition: Expr, palette: Palette, *, shrinks: bool) -> Iterator[tuple[Expr, Matrix]]:
    """Terms of the condition, the latest first, each with a value to try."""
    terms = [node for node in condition.walk() if node.op == "term" and node.args[1].free <= at.values.keys()]
    terms.sort(key=lambda term: -naturals.whole(at, term.args[1]))
    if condition.op == "subgradient" and condition.args[1] in terms:
        slopes = convexity.slopes(at, condition.args[0], condition.value, at.value(condition.args[2]))
        yield condition.args[1], palette.pick(slopes)
    elif condition.op in ("==", "<", "<=", ">", ">="):
        for term in (term for term in terms if term in condition.args):
            other = at.value(condition.args[term is condition.args[0]])
            if shrinks or other[0, 0] != 0:
                yield term, other
            if shrinks and condition.op != "==":
                yield from ((term, other + gap) for gap in (other / 2, -other / 2, 1, -1))
    for term in terms if shrinks else ():
        if term.args[0].value.of not in UNSCALABLE_TYPES:
            yield from ((term, at.value(term) * at.number(factor)) for factor in _SHRINKING)

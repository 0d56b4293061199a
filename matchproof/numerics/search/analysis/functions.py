"""Draws functions that have the constants which a claim assumes, with their least point where it puts that."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from matchproof.numerics.exact.convexity import is_plain_call
from matchproof.numerics.exact.draws import Palette, eye
from matchproof.numerics.exact.family import Knot, Maximum, Member
from matchproof.numerics.exact.field import Matrix
from matchproof.numerics.exact.point import Point
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.search.affine import rational_value
from matchproof.numerics.search.analysis import members
from matchproof.numerics.search.analysis.members import ZERO
from matchproof.theory.sizes import length
from matchproof.theory.tree import PROPERTIES, Expr, Variable

_SHARES = tuple(map(Fraction, ("1", "1", "1/2", "1/3", "1/5", "1/10")))


def drawn(point: Point, f: Variable, conditions: Sequence[Expr], palette: Palette, meter: Meter) -> Member:
    """A function that is likely to meet the conditions, at the values that the point has so far."""
    d, m, wanted = length(f.sizes[0], point.sizes), point.dims(f)[0], dict[str, Fraction]()
    known, parts = point.values.keys(), (node for c in conditions for node in (c.args[0] if c.op == "every" else c,))
    for condition in (c for c in parts if c.op in PROPERTIES and c.args[0].free - {c.value.name} == {f.name}):
        given = [rational_value(point, arg, meter) for arg in condition.args[1:] if arg.free <= known]
        constant = max([ZERO, *(value[0, 0] for value in given if value is not None)])
        op = "concave" if condition.written.op == "concave" else condition.op
        wanted[op] = (max if op == "convex" else min)(constant, wanted.get(op, constant))
    meter.spent += 20 + d**3
    found = _scalar(d, wanted, palette) if f.of == "real" else _map(d, m, wanted, palette)
    centres = [*_centres(point, f, conditions, meter)]
    centre = palette.pick(centres) if centres and palette.choose(8) < 7 else None
    if centre is None:
        return members.shifted(found, palette.draw("vector", d, 1)) if palette.choose(3) == 2 else found
    return members.shifted(found, centre, centre if f.of != "real" and m == d and palette.choose(3) else ZERO)


def with_subgradient(point: Point, condition: Expr, palette: Palette, meter: Meter) -> Point:
    """The point with a slope of f for g, if the condition is `subgradient(g, f, x)` and g is a vector of the point."""
    if condition.op != "subgradient" or not is_plain_call(condition.args[0], condition.value):
        return point
    (call, g, place), x = condition.args, rational_value(point, condition.args[2], meter)
    if x is None or g.op != "var" or g.value.name in place.free:
        return point
    return point.updated(g.value.name, palette.pick(members.slopes_at(point.values[call.args[0].value.name], x)))


def _centres(point: Point, f: Variable, conditions: Sequence[Expr], meter: Meter) -> list[Matrix]:
    """The places at which an equation or a quantifier reads f or its gradient: a minimiser, or a fixed point."""
    calls = (node for c in conditions if c.op in ("==", "forall") for node in c.walk())
    places = (node.args[1] for node in calls if node.op in ("apply", "gradient") and f.name in node.args[0].free)
    bound = {node.value.name for c in conditions for node in c.walk() if node.op in ("forall", "gradient")}
    fixed = (x for x in places if x.free <= point.values.keys() - bound and x.op in ("var", "zeros"))
    return [value for x in fixed if (value := rational_value(point, x, meter)) is not None]


def _scalar(d: int, wanted: dict[str, Fraction], palette: Palette) -> Member:
    """A function that is 0 at the origin, and is mostly least there."""
    size, basis = abs(palette.entry()) or Fraction(1), palette.basis(d)
    wanted = {"convex": ZERO} | wanted if "subgradient" in wanted else wanted
    low = wanted.get("convex", ZERO if palette.choose(3) < 2 else -wanted.get("smooth", size))
    high, form = max(wanted.get("smooth", low + size), low), basis[:, [0]]
    low, high = (-wanted.get("smooth", size), ZERO) if "concave" in wanted else (low, high)
    slope = wanted.get("lipschitz", size) * palette.pick(_SHARES) * (-1 if "concave" in wanted else 1)
    styles = ["quadratic", "quadratic"] * ("lipschitz" not in wanted) + ["huber", "affine"]
    styles += ["abs", "maximum"] * ("smooth" not in wanted and "differentiable" not in wanted)
    base = members.quadratic(eye(d) * (ZERO if "lipschitz" in wanted else low))
    match palette.pick(styles):
        case "quadratic":
            spectrum = [palette.pick((high, high, low, low + (high - low) * palette.pick(_SHARES))) for _ in range(d)]
            return members.quadratic(basis * spectrum @ basis.T)
        case "huber" if bend := high - base.curvature[0, 0]:
            width = slope / bend if "lipschitz" in wanted else palette.pick(_SHARES)
            return members.with_huber(base, form, width, bend) if width > 0 else base
        case "abs":
            return members.with_abs(base, form, slope)
        case "maximum":
            return Maximum(tuple(replace(base, slope=axis * slope) for axis in (form, -form, *basis.T[1:3, :, None])))
    return replace(base, slope=form * slope * palette.pick((1, -1, 0)))


def _map(d: int, m: int, wanted: dict[str, Fraction], palette: Palette) -> Member:
    """A map that is 0 at the origin: a multiple of the identity, a rotation or a stretch, at times with a fold."""
    gain, n = wanted.get("lipschitz", abs(palette.entry()) or Fraction(1)), max(d, m)
    turn = palette.pick((eye(n), palette.orthogonal(n), -eye(n), eye(n)[::-1] * ([-1] + [1] * (n - 1))))
    stretch = [palette.pick(_SHARES) for _ in range(d)] if palette.choose(2) else palette.pick(_SHARES)
    matrix = turn[:m, :d] * stretch * gain
    if "smooth" in wanted or "differentiable" in wanted or palette.choose(4) < 3 or not matrix[:, 0].any():
        return members.affine(matrix)
    fold = Knot(ZERO, Fraction(palette.pick((-1, -2))), ZERO)
    return members.with_ridge(members.affine(matrix), eye(d)[:, [0]], [fold], matrix[:, [0]])

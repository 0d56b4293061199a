"""A descent at a large size, over the values in which all coordinates but two are alike."""

from collections.abc import Iterator

from matchproof.numerics.descent.evaluator import is_evaluable
from matchproof.numerics.exact.draws import Palette
from matchproof.numerics.exact.point import LargePoint, Point, Status, outcome
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.search import rounding
from matchproof.numerics.search.from_descent import TOLERANCES, descended
from matchproof.numerics.search.schedule import has_margin
from matchproof.numerics.search.written import needs_writing_out
from matchproof.theory.language.claim import Claim

# Floats hold every coordinate, so these are small beside the sizes of simple points.
SIZES = (16, 36, 36)


def can_descend(claim: Claim) -> bool:
    """Whether floats and the exact values at large sizes both cover the claim."""
    return (
        has_margin(claim)
        and any(variable.sizes for variable in claim.variables)
        and all(variable.kind not in ("index", "orthonormal") for variable in claim.variables)
        and all(is_evaluable(condition, limits=False) for condition in claim.assumptions)
        and not needs_writing_out(claim)
    )


def suggestions(claim: Claim, palette: Palette, meter: Meter) -> Iterator[Point]:
    """Roundings of a point where the claim seems false, coarsest first."""
    n = palette.pick(SIZES)
    sizes = {name: palette.pick((n, n, 1, 2)) for name in claim.sizes} | {palette.pick(claim.sizes): n}
    point: Point = LargePoint(sizes, {}, claim.compound_sizes)
    if outcome(tuple(c for c in claim.assumptions if not c.free), None, point, meter).status is not Status.HOLDS:
        return
    found = descended(claim, sizes, palette, meter, alike=True)
    if found is None or not found.is_promising:
        return
    for tolerance in TOLERANCES:
        for variable in claim.variables:
            held = found.values[variable.name][tuple(map(slice, point.dims(variable)))]
            point = point.updated(variable.name, rounding.by_entry(held, tolerance))
            meter.spent += 10 + 2 * held.size
        yield point.normalised(claim.variables)

"""Takes a claim's exact points to floats in which its conditions still hold."""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm
from typing import Any

import numpy as np

from matchproof.numerics.arrays import Floats
from matchproof.numerics.exact.field import Matrix, doubles, mapped
from matchproof.numerics.exact.point import Point, Status, outcome
from matchproof.numerics.exact.probabilities import PROBABILITY_TYPES, on_grid
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.rounding.drawn import DrawnFunction, DrawnLaw
from matchproof.numerics.rounding.format import Format
from matchproof.numerics.search.assumptions import has_equation
from matchproof.theory.language.claim import Claim
from matchproof.theory.tree import ABSTRACT_KINDS, Expr, Variable, mentions

# Without `extreme`, entries other than 0 lie between 2**-MODERATE and 2**MODERATE.
MODERATE = 6


def within(point: Point, span: int) -> bool:
    """Whether every entry is 0, or between 2**-span and 2**span in size."""
    low, high = Fraction(1, 2**span), 2**span
    return all(x == 0 or low <= abs(x) <= high for value in point.values.values() for x in value.flat)


def _in_floats(variable: Variable, value: Matrix, form: Format) -> Floats:
    """Doubles that round to the format's nearest values. Probabilities become multiples of one unit, to sum to 1."""
    if variable.kind in PROBABILITY_TYPES:
        value = on_grid(variable.kind, mapped(Fraction, doubles(value)), 2**form.bits)
    return doubles(value)


def _rounded(claim: Claim, point: Point, form: Format) -> Point:
    """The point with its scalars, vectors and matrices rounded. Functions, sequences and laws stay exact."""
    matrices = (v for v in claim.variables if not v.of)
    values = {v.name: form.read(form.make(_in_floats(v, point.values[v.name], form)))[0] for v in matrices}
    return Point(point.sizes, point.values | {name: mapped(Fraction, value) for name, value in values.items()})


def _dyadic(claim: Claim, point: Point) -> Point:
    """Each matrix times a number near 1 that leaves only 2s in its denominators. Ranks and ranges are kept.

    Probabilities cannot be scaled, so they move to the next power of two as their denominator.
    """
    for variable in (v for v in claim.variables if not v.of):
        value = point.values[variable.name]
        common = lcm(*(x.denominator for x in value.flat))
        if variable.kind in PROBABILITY_TYPES:
            point = point.updated(variable.name, on_grid(variable.kind, value, 2 ** (common - 1).bit_length()))
        elif variable.kind != "orthonormal" and value.size > 1:
            odd = common // (common & -common)
            point = point.updated(variable.name, value * Fraction(odd, 2 ** (odd.bit_length() - 1)))
    return point


def representable(claim: Claim, point: Point, form: Format, meter: Meter, *, extreme: bool) -> Point | None:
    """An admissible point near this one whose rounding meets the conditions too, or None.

    Few floats meet an equation such as UᵀU = I, so for equations it is enough that the exact point does.
    """

    def meets(conditions: tuple[Expr, ...], trial: Point) -> bool:
        return outcome(conditions, None, trial, meter).status is Status.HOLDS

    # Products of four entries neither overflow nor vanish.
    span = max(form.exponent // 4, MODERATE) if extreme else MODERATE
    if not within(point, span):
        return None
    rounded = _rounded(claim, point, form)
    for trial in [_rounded(claim, _dyadic(claim, point), form), rounded] if point.is_rational else [rounded]:
        if within(trial, span) and meets(claim.conditions, trial):
            return trial
    # A function or a law is rounded only as it is used, so what is assumed of it holds of the exact point alone.
    open_ended = tuple(c for c in claim.conditions if not has_equation(c) and not mentions(c, *ABSTRACT_KINDS))
    # A small probability that is rounded to a multiple of the unit loses more than a last digit.
    probabilities = {v.name: point.values[v.name] for v in claim.variables if v.kind in PROBABILITY_TYPES}
    is_near = within(Point(point.sizes, probabilities), 3)
    return point if is_near and meets(claim.conditions, point) and meets(open_ended, rounded) else None


def _arrays(variable: Variable, values: Sequence[Matrix], form: Format) -> Any:
    """Values of one type along a first axis, with one more axis for a vector and none for a scalar or an index."""
    stack = np.stack([_in_floats(variable, value, form) for value in values])
    if variable.kind == "index":
        return stack.argmax(axis=1)[:, 0]
    return form.make(stack.reshape(stack.shape[: 1 + variable.axes]))


def arguments(claim: Claim, point: Point, form: Format) -> dict[str, Any]:
    """New arrays for the variables, with one axis for a vector and none for a scalar. Indices are integers.

    A sequence has its terms along the first axis, and a law goes by the name of its random variable.
    """
    found: dict[str, Any] = {}
    for variable in claim.variables:
        value = point.values[variable.name]
        if variable.kind == "function":
            found[variable.name] = DrawnFunction(variable, value, form)
        elif variable.kind == "sequence":
            found[variable.name] = _arrays(variable.element, value.terms, form)
        elif variable.kind == "law":
            weights, atoms = np.array(value.weights, dtype=float), _arrays(variable.element, value.atoms, form)
            found[variable.name.removeprefix("law(").removesuffix(")")] = DrawnLaw(atoms, form.make(weights), weights)
        elif variable.kind == "index":
            found[variable.name] = int(doubles(value).argmax())
        else:
            value = _in_floats(variable, value, form)
            found[variable.name] = form.make(value.reshape(value.shape[: variable.axes]))
    return found

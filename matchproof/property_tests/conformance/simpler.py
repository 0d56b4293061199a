"""Simpler points near one at which a function fails, boldest first. They need not be admissible."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from matchproof.numerics.exact.draws import eye
from matchproof.numerics.exact.field import Matrix, mapped
from matchproof.numerics.exact.point import Point
from matchproof.theory.language.claim import Claim
from matchproof.theory.tree import SYMMETRIC_TYPES


def _rounder(x: Fraction) -> list[Fraction]:
    """Plain numbers, then x with fewer digits, then x nearer to 1."""
    digits = Fraction(f"{float(x):.0e}"), Fraction(round(float(x)))
    return [*map(Fraction, (0, 1, -1, 2)), *digits, *(x * Fraction(2) ** k for k in (-8, 8, -1, 1))]


def _plainer(value: Matrix, *, symmetric: bool) -> Iterator[Matrix]:
    yield eye(max(value.shape))[: len(value), : value.shape[1]]
    yield from (mapped(lambda x, k=k: _rounder(x)[k], value) for k in range(len(_rounder(Fraction(1)))))
    yield mapped(lambda x: Fraction(bool(x > 0) - bool(x < 0)), value)
    for (i, j), x in np.ndenumerate(value):
        for entry in _rounder(x) if i <= j or not symmetric else ():
            changed = value.copy()
            changed[i, j] = changed[(j, i) if symmetric else (i, j)] = entry
            yield changed


def simpler(claim: Claim, point: Point) -> Iterator[Point]:
    for size, n in point.sizes.items():
        yield from (point.without(claim, size, k) for k in range(n if n > 1 else 0))
    for variable in claim.variables:
        if variable.kind != "index":
            values = _plainer(point.values[variable.name], symmetric=variable.kind in SYMMETRIC_TYPES)
            yield from (point.updated(variable.name, value).normalised([variable]) for value in values)

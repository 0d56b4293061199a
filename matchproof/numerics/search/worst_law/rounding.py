"""Makes a solution exact: one number after another is fixed at the plainest fraction that still leaves a solution."""

from collections.abc import Iterator
from fractions import Fraction
from math import floor, log10
from typing import Any

import numpy as np

from matchproof.numerics.exact.draws import exact
from matchproof.numerics.exact.point import Point
from matchproof.numerics.exact.values import FiniteLaw
from matchproof.numerics.search.shrink import complexity
from matchproof.numerics.search.worst_law.system import System
from matchproof.theory.operators.stacks import Stack

# The numbers that come last are left to the equations, and are rational if they enter those linearly. Weights do, once
# the means are fixed.
_ORDERS = (
    ("variables", "atoms", "weights"),
    ("variables", "means", "atoms", "weights"),
    ("weights", "atoms", "variables"),
    ("variables", "weights", "atoms"),
)
_PLAIN = tuple(map(Fraction, ("0", "1", "-1", "2", "1/2")))


def exact_points(system: System, parameters: Stack, *, has_equations: bool, gently: bool) -> Iterator[Point]:
    """Rational points near a solution, which most likely meet the conditions too. `gently` keeps atoms apart."""
    for order in _ORDERS[1:] if has_equations else _ORDERS[:1]:
        if (point := _rounded(system, parameters, order, gently)) is not None:
            yield point


def _parts(values: dict[str, Any], order: tuple[str, ...]) -> dict[tuple[str, str], Stack]:
    """The numbers of each kind and variable, with the stencil and the starts as the first two axes."""
    found = {}
    for name, value in values.items():
        if isinstance(value, tuple):
            weights, atoms = value
            found["means", name] = (weights * atoms).sum(axis=0)
            found["weights", name], found["atoms", name] = (x.transpose(1, 2, 0, 3, 4) for x in value)
        else:
            found["variables", name] = value
    return {key: part for kind in order for key, part in found.items() if key[0] == kind}


def _rounded(system: System, parameters: Stack, order: tuple[str, ...], gently: bool) -> Point | None:
    def numbers(values: dict[str, Any]) -> Stack:
        return np.concatenate([x.reshape(*x.shape[:2], -1) for x in _parts(values, order).values()], axis=-1)

    if not system.dimension:
        return system.point
    shapes = {key: part.shape[2:] for key, part in _parts(system.values(parameters[None, None]), order).items()}
    fixed: list[Fraction] = []
    for k in range(sum(int(np.prod(shape)) for shape in shapes.values())):
        x = float(numbers(system.values(parameters[None, None]))[0, 0, k])
        if abs((near := Fraction(x).limit_denominator(100)) - x) < 1e-10:
            fixed.append(near)
            continue
        options = [r for r in _options(x) if not gently or abs(r - x) < abs(x) / 8]
        targets = np.array([[*fixed, option] for option in options], dtype=float)
        starts = np.tile(parameters, (len(options), 1))
        found = system.solved(starts, lambda values, k=k, to=targets: numbers(values)[..., : k + 1] - to)  # type: ignore[misc]
        if found is None:
            return None
        fixed.append(options[found[0]])
        parameters = found[1]
    return _point(system.point, shapes, iter(fixed))


def _options(x: float) -> list[Fraction]:
    """Fractions to try in place of x, the plainest first."""
    near, power = Fraction(x), Fraction(10) ** floor(log10(abs(x)))
    grids = (Fraction(1), Fraction(1, 2), power, power / 2, power / 10, power / 100, power / 10**4)
    options = {*_PLAIN, *((near // unit + up) * unit for unit in grids for up in (0, 1))}
    options |= {near.limit_denominator(q) for q in (4, 10, 100, 10**4, 10**6)}
    return sorted(options, key=lambda r: (complexity(Point({}, {"x": exact([[r]])})), abs(r - near)))


def _point(point: Point, shapes: dict[tuple[str, str], tuple[int, ...]], numbers: Iterator[Fraction]) -> Point:
    parts = {key: np.reshape([next(numbers) for _ in np.ndindex(shape)], shape) for key, shape in shapes.items()}
    for (kind, name), part in parts.items():
        if kind == "atoms":
            kept = [(exact(x), w) for x, w in zip(part, parts["weights", name].flat, strict=True) if w > 0]
            point = point.updated(name, FiniteLaw.of(*map(list, zip(*kept, strict=True))))
        elif kind == "variables":
            point = point.updated(name, exact(part))
    return point

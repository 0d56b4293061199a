"""Makes a solution exact: one number after another is fixed at the plainest fraction that still leaves a solution."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from math import floor, log10
from typing import Any

import numpy as np

from matchproof.numerics.exact.draws import exact
from matchproof.numerics.exact.point import Point
from matchproof.numerics.exact.values import FiniteLaw
from matchproof.numerics.search.shrink import complexity
from matchproof.numerics.search.worst_law.system import ROOM, System
from matchproof.theory.operators.stacks import Stack

# The numbers that come last are left to the equations, and are rational if they enter those linearly. Weights do, once
# the means are fixed.
_ORDERS = (
    ("variables", "atoms", "weights"),
    ("variables", "means", "atoms", "weights"),
    ("weights", "atoms", "variables"),
    ("variables", "weights", "atoms"),
)
# More numbers than this are first rounded in blocks, on one of these grids.
FEW, _GRIDS = 16, (1, 2, 4, 10)
_PLAIN = tuple(map(Fraction, ("0", "1", "-1", "2", "1/2")))


def exact_points(system: System, parameters: Stack, *, has_equations: bool, gently: bool) -> Iterator[Point]:
    """Rational points near a solution, which most likely meet the conditions too. `gently` keeps atoms apart."""
    for room in (0.05, 0.01, 0.002) if system.dimension else ():
        if found := (wider := replace(system, room=room)).solved(parameters[None]):
            system, parameters = wider, found[1]
            break
    for order in _ORDERS[1:] if has_equations else _ORDERS[:1]:
        if (point := _rounded(replace(system), parameters, order, gently)) is not None:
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

    def misses(targets: list[list[Fraction]], values: dict[str, Any]) -> Stack:
        return numbers(values)[..., : len(targets[0])] - np.array(targets, dtype=float)

    if not system.dimension:
        return system.point
    shapes = {key: part.shape[2:] for key, part in _parts(system.values(parameters[None, None]), order).items()}
    ends = np.cumsum([np.prod(shape) for shape in shapes.values()])
    fixed, block = list[Fraction](), ends[-1] if ends[-1] > FEW else 1
    while (k := len(fixed)) < ends[-1]:
        xs = numbers(system.values(parameters[None, None]))[0, 0, k : min(k + block, *ends[ends > k])].tolist()
        if abs((near := Fraction(xs[0]).limit_denominator(100)) - xs[0]) < 1e-10:
            fixed.append(near)
            continue
        if xs[1:]:
            options = [[Fraction(round(x * parts), parts) for x in xs] for parts in _GRIDS]
        else:
            options = [[r] for r in _options(xs[0]) if not gently or abs(r - xs[0]) < abs(xs[0]) / 8]
        # Each number may use up a part of the room, so that the later ones are not forced into narrow intervals.
        system.room = max(system.room * 0.7, ROOM)
        found = system.solved(
            np.tile(parameters, (len(options), 1)), partial(misses, [fixed + each for each in options])
        )
        if found:
            fixed, parameters, block = fixed + options[found[0]], found[1], block * (2 if ends[-1] > FEW else 1)
        elif not (block := len(xs) // 2):
            return None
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

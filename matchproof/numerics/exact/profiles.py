"""A function along one line, where it is a piecewise rational function of the step. It is read off a sweep."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from flint import fmpq

from matchproof.numerics.exact.field import Matrix, Number, Undecided, mapped
from matchproof.numerics.exact.polynomial import known
from matchproof.numerics.exact.rational import Germ
from matchproof.numerics.exact.scope import Scope
from matchproof.numerics.exact.sweep import Place, Sweep
from matchproof.theory.tree import Expr


def slope(value: Matrix) -> Matrix:
    """The derivative of rational functions of the step."""

    def of_entry(x: Number) -> Number:
        if not isinstance(x, Germ):
            return fmpq(0)
        return Germ.of(x.top.derivative(0) * x.bottom - x.top * x.bottom.derivative(0), x.bottom * x.bottom)

    return mapped(of_entry, value)


@dataclass(frozen=True)
class Joint:
    """A place between two pieces. `kinks` has the sign of the jump in each entry's slope, if it is continuous there."""

    place: Place
    is_continuous: bool
    kinks: list[int]


@dataclass(frozen=True)
class Profile:
    """From the left: a rational place in each piece with its value there, and the joints between them.

    `faults` are the places of the pieces on which the margin is negative. It has one sign on each.
    """

    pieces: list[tuple[fmpq, Matrix]]
    joints: list[Joint]
    faults: list[fmpq]


def profile(
    at: Scope, body: Expr, name: str, line: Callable[[Number], Matrix], margin: Callable[[Matrix], Number] | None = None
) -> Profile:
    """The body with the named variable on the line. Raises Undefined if it is so anywhere on it."""
    sweep = Sweep(at.field, at.depth)

    def read() -> tuple[Matrix, bool]:
        at.meter.spent += 30
        value = mapped(known, at.binding({name: line(sweep.variable)}, sweep).value(body))
        if not all(isinstance(x, fmpq) or sweep.varies(x) for x in value.flat):
            raise Undecided("a function is not rational along a line")
        return value, margin is not None and sweep.sign(margin(value)) < 0

    for _ in sweep:
        read()
    cells, values, faults = sweep.cells(), [], []
    for k, sweep.place in enumerate(cells):
        value, is_negative = read()
        values.append(value)
        faults += [sweep.place.value] * (is_negative and k % 2 == 0)
    joints = []
    for k in range(1, len(cells), 2):
        sweep.place, (left, centre, right) = cells[k], values[k - 1 : k + 2]
        has_pole = any(
            isinstance(x, Germ) and not sweep.sign(Germ(x.bottom, x.bottom**0)) for x in (*left.flat, *right.flat)
        )
        is_continuous = not has_pole and not any(map(sweep.sign, (*(left - centre).flat, *(right - centre).flat)))
        joints.append(Joint(cells[k], is_continuous, [*map(sweep.sign, slope(right - left).flat)]))
    return Profile([(place.value, value) for place, value in zip(cells[::2], values[::2], strict=True)], joints, faults)

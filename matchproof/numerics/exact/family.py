"""The functions that a point can hold: `Piecewise` and `Maximum`. Their numbers are Fractions.

Each is continuous, defined everywhere, and grows at most quadratically. `value` and `slopes` work in every field.
`formulas.py` writes them out, and `numerics/search/analysis/members.py` builds and simplifies them.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from itertools import accumulate, combinations, pairwise, product
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from matchproof.numerics.exact.field import Matrix, Number, Undecided, doubles, filled, mapped, multiplied
from matchproof.numerics.exact.scope import Scope
from matchproof.numerics.exact.values import AbstractValue
from matchproof.theory.rationals import to_flint

MAX_CORNERS = 256

Floats = NDArray[np.float64]


class Member(AbstractValue):
    @property
    @abstractmethod
    def dims(self) -> tuple[int, int]:
        """The sizes d of its argument and m of its value."""

    @abstractmethod
    def value(self, at: Scope, x: Matrix) -> Matrix:
        """Its m×1 value at a d×1 point."""

    @abstractmethod
    def slopes(self, at: Scope, x: Matrix) -> list[Matrix]:
        """The d×m gradients of the pieces that meet at x. It is differentiable there just when they are all equal."""

    @abstractmethod
    def floats(self, x: Floats) -> tuple[Floats, Floats]:
        """At points of shape (..., d): the values (..., m), and the gradients (..., d, m) of one piece there."""

    @abstractmethod
    def curvatures(self) -> tuple[list[Matrix], list[Matrix]]:
        """For a scalar value: its Hessian is above what is below all the first, and below what is above all the second.

        A list is empty if there is no such bound, as at a kink.
        """

    @abstractmethod
    def steepest(self) -> list[Matrix]:
        """Matrices whose convex hull holds all its gradients. There are none if those are not known to be bounded."""

    @property
    @abstractmethod
    def has_kinks(self) -> bool:
        """False only if it is differentiable everywhere."""


class Knot(NamedTuple):
    """With r = max(s − place, 0), the term jump·r + bend·r²/2. So the slope jumps, and the curvature changes."""

    place: Fraction
    jump: Fraction
    bend: Fraction


@dataclass(frozen=True, eq=False)
class Ridge:
    """x ↦ direction·φ(form·x), where φ is the sum of the terms of the knots. `form` is d×1, and `direction` m×1."""

    form: Matrix
    knots: tuple[Knot, ...]
    direction: Matrix

    def extreme_slopes(self) -> tuple[Fraction, Fraction]:
        """The least and the largest slope of φ up to just past its last knot."""
        slopes, bend = [Fraction(0)], Fraction(0)
        for before, knot in zip((self.knots[0], *self.knots), self.knots, strict=False):
            arriving = slopes[-1] + bend * (knot.place - before.place)
            slopes, bend = [*slopes, arriving, arriving + knot.jump], bend + knot.bend
        return min(slopes), max(slopes)


def _fast(matrix: Matrix) -> Matrix:
    return mapped(to_flint, matrix)


def _need(holds: object, cause: str) -> None:
    if not holds:
        raise ValueError(cause)


def are_parallel(u: Matrix, v: Matrix) -> bool:
    return bool((u * v.T == v * u.T).all())


@dataclass(frozen=True, eq=False)
class Piecewise(Member):
    """x ↦ xᵀ·curvature·x/2 + slopeᵀx + offset + ridges. The shapes are d×d, d×m and m×1.

    With no ridge it is a quadratic or an affine map. Only a scalar function has a curvature that is not zero.
    """

    curvature: Matrix
    slope: Matrix
    offset: Matrix
    ridges: tuple[Ridge, ...] = ()

    def __post_init__(self) -> None:
        d, m = self.dims
        shapes = [(self.curvature, (d, d)), (self.offset, (m, 1))]
        shapes += [pair for r in self.ridges for pair in ((r.form, (d, 1)), (r.direction, (m, 1)))]
        _need(all(part.shape == shape for part, shape in shapes), "the parts of a function do not fit together")
        _need(all(isinstance(x, Fraction) for x in self.flat), "the numbers of a function are rational")
        _need((self.curvature == self.curvature.T).all(), "a curvature is symmetric")
        _need(m == 1 or not self.curvature.any(), "a function with vector values has no curvature")
        for ridge in self.ridges:
            _need(ridge.form.any() and ridge.direction.any() and ridge.knots, "a ridge is not zero")
            _need(all(a.place < b.place for a, b in pairwise(ridge.knots)), "the knots of a ridge rise")
        # So no two jumps cancel, and each one is a kink.
        _need(not any(are_parallel(a.form, b.form) for a, b in combinations(self.ridges, 2)), "ridges are not parallel")

    @property
    def dims(self) -> tuple[int, int]:
        return self.slope.shape[0], self.slope.shape[1]

    def numbers(self) -> list[Any]:
        parts = [self.curvature, self.slope, self.offset, *(x for r in self.ridges for x in (r.form, r.direction))]
        return [*(x for part in parts for x in part.flat), *(x for r in self.ridges for k in r.knots for x in k)]

    @property
    def key(self) -> Hashable:
        return tuple(len(ridge.knots) for ridge in self.ridges), self.flat

    @cached_property
    def _parts(self) -> tuple[Matrix | None, Matrix, Matrix, list[tuple[Matrix, Matrix, list[list[Number]]]]]:
        """Its numbers as FLINT's, which every field takes."""
        ridges = [(_fast(r.form), _fast(r.direction), [[*map(to_flint, k)] for k in r.knots]) for r in self.ridges]
        return _fast(self.curvature) if self.curvature.any() else None, _fast(self.slope), _fast(self.offset), ridges

    def value(self, at: Scope, x: Matrix) -> Matrix:
        curvature, slope, offset, ridges = self._parts
        at.meter.spent += 2 + self.size // 4
        total = multiplied(slope.T, x) + offset
        if curvature is not None:
            total = total + at.scaled(multiplied(x.T, curvature, x), at.number(Fraction(1, 2)))
        for form, direction, knots in ridges:
            s = (form * x).sum()
            for place, jump, bend in knots:
                r = at.larger(at.number(0), s - place)
                total = total + at.scaled(direction, r * jump + r * r * (bend / 2))
        return total

    def slopes(self, at: Scope, x: Matrix) -> list[Matrix]:
        curvature, slope, _, ridges = self._parts
        at.meter.spent += 2 + self.size // 4
        smooth, kinks = slope if curvature is None else slope + multiplied(curvature, x), list[Matrix]()
        for form, direction, knots in ridges:
            s, along = (form * x).sum(), form * direction.T
            for place, jump, bend in knots:
                if bend:
                    smooth = smooth + at.scaled(along, at.larger(at.number(0), s - place) * bend)
                if jump and (side := at.sign(s - place)) >= 0:
                    smooth, kinks = (smooth + along * jump, kinks) if side else (smooth, [*kinks, along * jump])
        return _corners(smooth, [[kink * 0, kink] for kink in kinks])

    def floats(self, x: Floats) -> tuple[Floats, Floats]:
        bent = x @ doubles(self.curvature)
        value = (bent * x).sum(axis=-1, keepdims=True) / 2 + x @ doubles(self.slope) + doubles(self.offset)[:, 0]
        slope = bent[..., None] + doubles(self.slope)
        for ridge in self.ridges:
            form, direction = doubles(ridge.form), doubles(ridge.direction).T
            for place, jump, bend in (map(float, knot) for knot in ridge.knots):
                r = np.maximum(x @ form - place, 0)
                value = value + (jump * r + bend * r * r / 2) * direction[0]
                slope = slope + (jump * (r > 0) + bend * r)[..., None] * (form * direction)
        return value, slope

    def curvatures(self) -> tuple[list[Matrix], list[Matrix]]:
        if self.dims[1] > 1 and self.ridges:
            return [], []
        lower, upper, jumps = self.curvature, self.curvature, list[Fraction]()
        for ridge in self.ridges:
            scale, square = ridge.direction[0, 0], ridge.form * ridge.form.T
            bends = [*accumulate((knot.bend * scale for knot in ridge.knots), initial=Fraction(0))]
            lower, upper = lower + square * min(bends), upper + square * max(bends)
            jumps += [knot.jump * scale for knot in ridge.knots]
        return [lower] * all(jump >= 0 for jump in jumps), [upper] * all(jump <= 0 for jump in jumps)

    def steepest(self) -> list[Matrix]:
        is_bent = self.curvature.any() or any(sum(knot.bend for knot in ridge.knots) for ridge in self.ridges)
        if is_bent or 2 ** len(self.ridges) > MAX_CORNERS:
            return []
        return _corners(self.slope, [[r.form * r.direction.T * s for s in r.extreme_slopes()] for r in self.ridges])

    @property
    def has_kinks(self) -> bool:
        return any(knot.jump for ridge in self.ridges for knot in ridge.knots)


def _corners(base: Matrix, choices: list[list[Matrix]]) -> list[Matrix]:
    if prod(map(len, choices)) > MAX_CORNERS:
        raise Undecided("too many kinks meet at one point")
    return [sum(chosen, base) for chosen in product(*choices)]


@dataclass(frozen=True, eq=False)
class Maximum(Member):
    """The largest of two or more scalar quadratics."""

    pieces: tuple[Piecewise, ...]

    def __post_init__(self) -> None:
        _need(len(self.pieces) > 1, "a maximum has at least two pieces")
        is_plain = all(not piece.ridges and piece.dims == (self.dims[0], 1) for piece in self.pieces)
        _need(is_plain, "the pieces of a maximum are scalar quadratics")

    @property
    def dims(self) -> tuple[int, int]:
        return self.pieces[0].dims

    def numbers(self) -> list[Any]:
        return [x for piece in self.pieces for x in piece.flat]

    def _heights(self, at: Scope, x: Matrix) -> list[Number]:
        return [piece.value(at, x)[0, 0] for piece in self.pieces]

    def value(self, at: Scope, x: Matrix) -> Matrix:
        return filled(1, 1, reduce(at.larger, self._heights(at, x)))

    def slopes(self, at: Scope, x: Matrix) -> list[Matrix]:
        heights = self._heights(at, x)
        top = reduce(lambda j, k: k if at.sign(heights[k] - heights[j]) > 0 else j, range(1, len(heights)), 0)
        active = (k for k, height in enumerate(heights) if k == top or not at.sign(height - heights[top]))
        return [self.pieces[k].slopes(at, x)[0] for k in active]

    def floats(self, x: Floats) -> tuple[Floats, Floats]:
        values, slopes = map(np.stack, zip(*(piece.floats(x) for piece in self.pieces), strict=True))
        return values.max(axis=0), np.take_along_axis(slopes, values.argmax(axis=0)[None, ..., None], axis=0)[0]

    def curvatures(self) -> tuple[list[Matrix], list[Matrix]]:
        return [piece.curvature for piece in self.pieces], []

    def steepest(self) -> list[Matrix]:
        return [] if any(piece.curvature.any() for piece in self.pieces) else [piece.slope for piece in self.pieces]

    @property
    def has_kinks(self) -> bool:
        return True


def restricted(f: Member, inputs: list[int], outputs: list[int]) -> Member:
    """The function on these coordinates alone. A ridge that becomes zero, or parallel to another, is dropped."""
    if isinstance(f, Maximum):
        return Maximum(tuple(_restricted(piece, inputs, outputs) for piece in f.pieces))
    assert isinstance(f, Piecewise)
    return _restricted(f, inputs, outputs)


def _restricted(f: Piecewise, inputs: list[int], outputs: list[int]) -> Piecewise:
    ridges: list[Ridge] = []
    for ridge in (Ridge(r.form[inputs], r.knots, r.direction[outputs]) for r in f.ridges):
        if ridge.form.any() and ridge.direction.any() and not any(are_parallel(ridge.form, r.form) for r in ridges):
            ridges.append(ridge)
    return Piecewise(f.curvature[inputs][:, inputs], f.slope[inputs][:, outputs], f.offset[outputs], tuple(ridges))

"""Functions from knobs. Each has the curvature and the slope that a claim assumes of it, and is least at its centre.

These are the usual worst cases of first-order methods: quadratics, Huber's function, kinks, maxima and rotations.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial, reduce
from itertools import accumulate, pairwise
from typing import TypeVar

import numpy as np

from matchproof.numerics.exact.family import Knot, Maximum, Member, Piecewise, Ridge
from matchproof.numerics.search.analysis import members
from matchproof.numerics.search.worst_case.knobs import Knobs, Range, reflection, root
from matchproof.theory.operators.stacks import Stack
from matchproof.theory.sizes import extent
from matchproof.theory.tree import Expr, Variable

# The knots on each side of a wave, whose curvature is in turn the least and the largest.
WAVES = 10

T = TypeVar("T")


@dataclass(frozen=True)
class Class:
    """What is assumed of a function. `centre` is its minimiser or its root; with `is_fixed`, its fixed point.

    With `is_tilted` it has a slope at its centre.
    """

    variable: Variable
    convex: Expr | None = None
    smooth: Expr | None = None
    lipschitz: Expr | None = None
    is_concave: bool = False
    is_differentiable: bool = False
    centre: Expr | None = None
    is_fixed: bool = False
    is_tilted: bool = False

    @property
    def parts(self) -> list[Expr]:
        return [part for part in (self.convex, self.smooth, self.lipschitz, self.centre) if part]


@dataclass(frozen=True)
class Tuned:
    """A stack of functions of y = x − centre: yᵀ·curvature·y/2 + slopeᵀy + offset, plus knots or a maximum.

    `knots` has a row for each knot along y[0]: its side ±1, its distance, its jump and its bend. They add to the first
    entry of the value, beyond the knot. `pieces` has a row for each affine piece: its slope, and then its offset.
    """

    centre: Stack
    curvature: Stack
    slope: Stack
    offset: Stack
    knots: Stack | None = None
    pieces: Stack | None = None

    def value(self, x: Stack) -> Stack:
        y = x - self.centre
        value = self.slope.mT @ y + self.offset + (y * (self.curvature @ y)).sum(axis=-2, keepdims=True) / 2
        if self.knots is not None:
            side, place, jump, bend = np.moveaxis(self.knots, -1, 0)
            r = np.maximum(side * y[..., 0, :] - place, 0)
            value[..., 0, 0] += (r * (jump + bend * r / 2)).sum(axis=-1)
        return value if self.pieces is None else value + self._heights(y).max(axis=-2, keepdims=True)

    def gradient(self, x: Stack) -> Stack:
        """At a kink, that of the piece which `Member.slopes` gives first."""
        y = x - self.centre
        slope = self.slope + self.curvature @ y
        if self.knots is not None:
            side, place, jump, bend = np.moveaxis(self.knots, -1, 0)
            r = side * y[..., 0, :] - place
            slope[..., 0, 0] += (side * (jump + bend * r) * np.where(side > 0, r > 0, r >= 0)).sum(axis=-1)
        if self.pieces is not None:
            is_top = self._heights(y).argmax(axis=-2, keepdims=True) == np.arange(self.pieces.shape[1])[:, None]
            slope = slope + self.pieces[..., :-1].mT @ is_top
        return slope

    def _heights(self, y: Stack) -> Stack:
        assert self.pieces is not None
        return self.pieces[..., :-1] @ y + self.pieces[..., -1:]

    def times(self, factor: Stack) -> "Tuned":
        knots = None if self.knots is None else np.where([0, 0, 1, 1], self.knots * factor, self.knots)
        pieces = None if self.pieces is None else self.pieces * factor
        return Tuned(self.centre, self.curvature * factor, self.slope * factor, self.offset, knots, pieces)

    def member(self) -> Member:
        """The one function of a stack of Fractions."""
        curvature, slope, offset = (part[0].copy() for part in (self.curvature, self.slope, self.offset))
        merged: dict[Knot, Knot] = {}
        for side, distance, jump, bend in () if self.knots is None else self.knots[0]:
            if side < 0:
                # relu(−s) is relu(s) − s.
                curvature[0, 0] += bend
                slope[0, 0] += bend * distance - jump
                offset[0, 0] += (bend * distance / 2 - jump) * distance
            known = merged.get(side * distance, (0, 0, 0))
            merged[side * distance] = Knot(side * distance, known[1] + jump, known[2] + side * bend)
        knots, first = tuple(sorted(k for k in merged.values() if k.jump or k.bend)), _first(slope[:, :1])
        f = Piecewise(curvature, slope, offset, (Ridge(first, knots, _first(offset)),) if knots else ())
        rows = dict.fromkeys(map(tuple, () if self.pieces is None else self.pieces[0]))
        pieces = [replace(f, slope=slope + np.array(row[:-1])[:, None], offset=offset + row[-1]) for row in rows]
        return members.shifted(Maximum(tuple(pieces)) if pieces[1:] else (*pieces, f)[0], self.centre[0])


def _first(like: Stack) -> Stack:
    """1 in the first entry and 0 elsewhere, with this shape and kind of number."""
    return 0 * like + (np.arange(like.shape[-2])[:, None] + np.arange(like.shape[-1]) == 0).astype(int)


class _Builder:
    def __init__(self, knobs: Knobs, wanted: Class, value: Callable[[Expr], Stack]) -> None:
        f, self.knobs, self.wanted, self.zero = wanted.variable, knobs, wanted, knobs.zero
        self.d, self.m = extent((f.sizes[0], f.shape[0]), knobs.recipe.sizes)
        self.low, self.high, self.steepest, centre = (
            None if part is None else value(part)
            for part in (wanted.convex, wanted.smooth, wanted.lipschitz, wanted.centre)
        )
        self.is_moved = self.pick("moved", (False,) * (8 if wanted.centre else 3) + (True,))
        self.origin = self.zero + np.zeros((self.d, 1), dtype=int)
        if centre is None:
            centre = self.take("centre", "real", self.d) if self.is_moved else self.origin
        is_raised = self.is_moved and (f.of == "real" or not wanted.centre)
        offset = self.take("offset", "real", self.m) if is_raised else self.zero + np.zeros((self.m, 1), dtype=int)
        self.flat = Tuned(centre, self.origin * self.origin.mT, self.origin * offset.mT, offset)
        self.eye = np.eye(self.d, self.m if f.of != "real" else self.d, dtype=int)

    def pick(self, name: str, options: Sequence[T]) -> T:
        return self.knobs.recipe.pick((self.wanted.variable.name, name), options)

    def take(self, name: object, among: Range, rows: int = 1, columns: int = 1) -> Stack:
        return self.knobs.take((self.wanted.variable.name, name), among, rows, columns)

    def limited(self, f: Tuned, squared_slopes: Stack) -> Tuned:
        """The function, scaled down if the largest of its slopes is steeper than it may be."""
        if self.steepest is None:
            return f
        steepest = np.maximum(root(squared_slopes.max(axis=(-2, -1), keepdims=True), Fraction(1, 1000)), self.steepest)
        return f.times(self.steepest / np.where(steepest == 0, 1, steepest))

    def map(self) -> Tuned:
        styles = ["stretch", "linear", *["rotation"] * (3 * (min(self.d, self.m) > 1))]
        style, f = self.pick("style", styles + ["fold"] * (not self.wanted.is_differentiable)), self.flat
        f = replace(f, offset=f.centre) if self.wanted.is_fixed else f
        if style == "linear":
            slope = self.take("matrix", "real", self.d, self.m)
            return self.limited(replace(f, slope=slope), (slope * slope).sum(axis=(-2, -1), keepdims=True))
        if style == "rotation":
            a, b, turn = self.take("cosine", "real"), self.take("sine", "real"), 0 * self.eye
            turn[0, 1], turn[1, 0] = 1, -1
            return self.limited(replace(f, slope=a * self.eye + b * turn), a * a + b * b)

        def gain(name: str, rows: int) -> Stack:
            return (
                self.take(name, "real", rows)
                if self.steepest is None
                else self.take(name, "signed", rows) * self.steepest
            )

        f = replace(f, slope=gain("gains", self.d) * self.eye)
        if style == "stretch":
            return f
        row = [self.zero + 1, self.take("fold", "positive"), gain("beyond", 1) - f.slope[:, :1, :1], self.zero]
        return replace(f, knots=np.concatenate(row, axis=-1))

    def scalar(self) -> Tuned:
        wanted, is_flat = self.wanted, self.steepest is not None
        styles = ["quadratic"] * (3 * (not is_flat)) + ["huber"] * (3 if self.d == 1 else 1) + ["spline"]
        if not wanted.is_differentiable:
            styles += ["abs", "abs", "kinks"] if self.d == 1 or wanted.is_concave else ["abs", "axes", "maximum"] * 2
        is_convex = wanted.convex is not None or wanted.is_concave or self.pick("convex", (True, False, False))
        is_wavy = not (is_convex or wanted.is_tilted)
        style = self.pick("style", styles + ["wave", "dent" if wanted.centre else "wave"] * is_wavy)
        low = self.zero if self.low is None else self.low
        if style in ("axes", "maximum"):
            return self._maximum(replace(self.flat, curvature=low * self.eye), style)
        high = self.high if self.high is not None else low if style == "abs" else low + self.take("high", "positive")
        low = low if is_convex else -high

        def curved(name: object, rows: int = 1) -> Stack:
            return low + (high - low) * self.take(name, "share", rows)

        is_tilted = not wanted.centre and (
            wanted.is_tilted or style == "wave" or self.pick("tilted", (False, False, True))
        )
        tilt = self.take("tilt", "real") if is_tilted else self.zero
        if style == "quadratic":
            f = replace(self.flat, curvature=curved("curvatures", self.d) * self.eye, slope=tilt * _first(self.origin))
            if self.is_moved and self.d > 1:
                turn = reflection(self.take("normal", "real", self.d))
                f = replace(f, curvature=turn @ f.curvature @ turn)
        else:
            rest = self.zero if is_flat else low if self.d == 1 or style == "abs" else curved("rest")
            f = self._along_axis(style, low, high, curved, rest, tilt, "positive" if is_convex else "real")
        return f.times(self.zero - 1) if wanted.is_concave else f

    def _maximum(self, f: Tuned, style: str) -> Tuned:
        if style == "axes":
            slopes = self.take("slope", "positive") * np.vstack([self.eye, -self.eye])
            offsets = 0 * slopes[..., :1]
        else:
            count = min(self.d + 1, 4)
            slopes = np.concatenate([self.origin.mT, self.take("slopes", "real", count, self.d)], axis=-2)
            offsets = np.concatenate([self.zero, self.take("offsets", "share", count) - 1], axis=-2)
        f = replace(f, pieces=np.concatenate([slopes, offsets], axis=-1))
        return self.limited(f, (slopes * slopes).sum(axis=-1, keepdims=True))

    def _along_axis(
        self,
        style: str,
        low: Stack,
        high: Stack,
        curved: Callable[[object], Stack],
        rest: Stack,
        tilt: Stack,
        jumps: Range,
    ) -> Tuned:
        """A function with knots along the first axis, which has the curvature `rest` along the others."""
        zero = self.zero
        inner = low if style == "abs" else high if style in ("huber", "wave", "dent") else curved("inner")
        rows, slopes = [], [tilt]
        for side in (1, -1):
            # For each knot from the centre outwards: the gap before it, its jump, and the curvature beyond it.
            if style == "abs":
                knots = [(zero, self.take(("jump", side * self.pick("uneven", (False, False, True))), jumps), low)]
            elif style == "huber":
                knots = [(self.take("width", "positive"), zero, np.maximum(low, 0))]
            elif style == "dent":
                knots = [(self.take("width", "positive"), zero, low), (self.take("width", "positive") / 2, zero, high)]
            elif style == "wave":
                knots = [
                    (self.take("width", "positive") * min(k + 1, 2), zero, (low, high)[k % 2])
                    for k in range(2 if self.wanted.centre else WAVES)
                ]
            else:
                jump = partial(self.take, among=jumps) if style == "kinks" else lambda _: zero
                knots = [(self.take((side, k), "positive"), jump((side, k, 1)), curved((side, k, 2))) for k in range(2)]
            curvatures = [inner, *(knot[2] for knot in knots[:-1]), knots[-1][2] if self.steepest is None else zero]
            slope = tilt * side
            for place, (gap, rise, _), (before, after) in zip(
                accumulate(knot[0] for knot in knots), knots, pairwise(curvatures), strict=True
            ):
                rows.append(np.concatenate([zero + side, place, rise, after - before], axis=-1))
                slopes += [slope + before * gap, slope := slope + before * gap + rise]
        curvature = np.where(_first(self.eye), inner, rest * self.eye)
        f = replace(
            self.flat, curvature=curvature, slope=tilt * _first(self.origin), knots=np.concatenate(rows, axis=1)
        )
        return self.limited(f, reduce(np.maximum, map(np.abs, slopes)) ** 2)


def built(knobs: Knobs, wanted: Class, value: Callable[[Expr], Stack]) -> Tuned:
    """A function of the class. `value` reads its constants and its centre."""
    builder = _Builder(knobs, wanted, value)
    return builder.scalar() if wanted.variable.of == "real" else builder.map()

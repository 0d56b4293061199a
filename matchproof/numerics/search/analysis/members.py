"""Builds the functions of `exact/family.py`, finds their constants and minimisers, and makes them simpler."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import numpy as np
from flint import fmpq

from matchproof.numerics.exact import bounds, convexity, elimination
from matchproof.numerics.exact.draws import exact
from matchproof.numerics.exact.evaluator import Evaluator
from matchproof.numerics.exact.family import Knot, Maximum, Member, Piecewise, Ridge
from matchproof.numerics.exact.field import Matrix, Number, Undecided, filled, mapped
from matchproof.numerics.exact.rational import RationalField, precise
from matchproof.numerics.exact.scope import Meter
from matchproof.theory.rationals import simplest, to_fraction
from matchproof.theory.sizes import SCALAR

ZERO = Fraction(0)
MAX_TRIED = 64


def quadratic(curvature: Matrix, slope: Matrix | None = None, offset: Fraction = ZERO) -> Piecewise:
    """x ↦ xᵀ·curvature·x/2 + slope·x + offset."""
    return Piecewise(curvature, curvature[:, :1] * 0 if slope is None else slope, exact([[offset]]))


def affine(matrix: Matrix, offset: Matrix | None = None) -> Piecewise:
    """x ↦ matrix·x + offset."""
    d = matrix.shape[1]
    return Piecewise(filled(d, d, ZERO), matrix.T, matrix[:, :1] * 0 if offset is None else offset)


def with_ridge(f: Piecewise, form: Matrix, knots: Sequence[Knot], direction: Matrix | None = None) -> Piecewise:
    """f plus a ridge along a form that is parallel to none of its own."""
    return replace(f, ridges=(*f.ridges, Ridge(form, tuple(knots), exact([[1]]) if direction is None else direction)))


def with_huber(f: Piecewise, form: Matrix, width: Fraction, bend: Fraction) -> Piecewise:
    """f plus bend·s²/2 where s = form·x is within the width of 0, and its tangents beyond."""
    tilted = replace(f, slope=f.slope - form * (bend * width), offset=f.offset - bend * width**2 / 2)
    return with_ridge(tilted, form, [Knot(-width, ZERO, bend), Knot(width, ZERO, -bend)])


def with_abs(f: Piecewise, form: Matrix, slope: Fraction) -> Piecewise:
    """f plus slope·|form·x|."""
    return with_ridge(replace(f, slope=f.slope - form * slope), form, [Knot(ZERO, 2 * slope, ZERO)])


def shifted(f: Member, centre: Matrix, rise: Matrix | Fraction = ZERO) -> Member:
    """x ↦ f(x − centre) + rise."""

    def moved(g: Piecewise) -> Piecewise:
        def ridge(r: Ridge) -> Ridge:
            return replace(r, knots=tuple(k._replace(place=k.place + (r.form * centre).sum()) for k in r.knots))

        bent = g.curvature @ centre
        offset = g.offset + (centre * bent).sum() / 2 - g.slope.T @ centre + rise
        return Piecewise(g.curvature, g.slope - bent, offset, tuple(map(ridge, g.ridges)))

    return moved(f) if isinstance(f, Piecewise) else Maximum(tuple(map(moved, _pieces(f))))


def _pieces(f: Member) -> tuple[Piecewise, ...]:
    assert isinstance(f, Maximum | Piecewise)
    return f.pieces if isinstance(f, Maximum) else (f,)


def _scope() -> Evaluator:
    return Evaluator(RationalField(), {}, {}, Meter())


def value_at(f: Member, x: Matrix) -> Matrix:
    """Its value at a point, in Fractions."""
    at = _scope()
    return mapped(to_fraction, f.value(at, mapped(at.number, x)))


def slopes_at(f: Member, x: Matrix) -> list[Matrix]:
    """The gradients of the pieces that meet at a point, in Fractions."""
    at = _scope()
    return [mapped(to_fraction, slope) for slope in f.slopes(at, mapped(at.number, x))]


class Constants(NamedTuple):
    """The largest modulus of convexity, which may be negative, and the least constants of `smooth` and `lipschitz`.

    None means that there is none. An irrational one is rounded to the safe side. They are the best there are, unless
    the forms of the ridges are dependent, or a piece of a maximum is idle or has a curvature of its own.
    """

    convexity: Fraction | None
    smoothness: Fraction | None
    lipschitz: Fraction | None


def constants(f: Member) -> Constants:
    def above(x: Number) -> Fraction:
        if isinstance(x, fmpq):
            return to_fraction(x)
        top = to_fraction(x.upper().fmpq())
        return simplest(top, top + (abs(top) or Fraction(1)) / 10**6)

    with precise():
        at = _scope()
        found = bounds.of_member(at, f, at.identity(f.dims[0]))
        low = None if found.lower is None else -above(at.largest_eigenvalue(-found.lower, SCALAR))
        high = None if found.upper is None else above(at.largest_eigenvalue(found.upper, SCALAR))
        smoothness = None if low is None or high is None else max(-low, high)
        return Constants(low, smoothness, None if found.lipschitz is None else above(found.lipschitz))


def minimiser(f: Member) -> Matrix | None:
    """A rational point at which 0 is a mixture of its slopes, if one is found. A convex function is least there."""
    at, d = _scope(), f.dims[0]
    for system in (system for _, system in zip(range(MAX_TRIED), _stationary(f), strict=False)):
        reduced, pivots, _ = elimination.echelon(at.field, mapped(at.number, system), system.shape[1])
        x = filled(system.shape[1], 1, at.number(0))
        x[pivots, 0] = -reduced[: len(pivots), -1]
        with suppress(Undecided):
            if convexity.is_in_hull(at, x[:d] * 0, f.slopes(at, x[:d])):
                return mapped(to_fraction, x[:d])
    return None


def _stationary(f: Member) -> Iterator[Matrix]:
    """Linear systems in x and some multipliers, with the constants last: for each piece, and each kink."""
    d = f.dims[0]
    if isinstance(f, Maximum):
        yield from (np.hstack([piece.curvature, piece.slope]) for piece in f.pieces)
        ties = [np.hstack([piece.slope.T, piece.offset]) for piece in f.pieces]
        yield np.vstack([tie - ties[0] for tie in ties[1:]])
        yield from (a - b for k, a in enumerate(ties) for b in ties[:k])
        return
    assert isinstance(f, Piecewise)
    # An even place is the piece after so many knots, and an odd one the knot that ends it.
    for places in product(*(range(2 * len(ridge.knots) + 1) for ridge in f.ridges)):
        system = filled(d + len(places), d + len(places) + 1, ZERO)
        system[:d, :d], system[:d, -1:] = f.curvature, f.slope
        for k, (ridge, place) in enumerate(zip(f.ridges, places, strict=True), d):
            along = ridge.form * ridge.direction[0, 0]
            for knot in ridge.knots[: place // 2]:
                system[:d, :d] += along * ridge.form.T * knot.bend
                system[:d, -1:] += along * (knot.jump - knot.bend * knot.place)
            if place % 2:
                system[:d, k] = system[k, :d] = ridge.form[:, 0]
                system[k, -1] = -ridge.knots[place // 2].place
        yield system


def simpler(f: Member) -> Iterator[Member]:
    """Neighbours for shrinking: with a piece, a ridge, a knot or a term less, or with plainer numbers."""
    if isinstance(f, Maximum):
        yield from f.pieces
        fewer = (f.pieces[:k] + f.pieces[k + 1 :] for k in range(len(f.pieces) if f.pieces[2:] else 0))
        yield from map(Maximum, fewer)
        yield Maximum(tuple(replace(piece, offset=piece.offset * 0) for piece in f.pieces))
        return
    assert isinstance(f, Piecewise)
    d, m = f.dims
    yield quadratic(exact(np.eye(d, dtype=int).tolist())) if m == 1 else affine(exact(np.eye(m, d, dtype=int).tolist()))
    for k, ridge in enumerate(f.ridges):
        yield replace(f, ridges=f.ridges[:k] + f.ridges[k + 1 :])
        for j in range(len(ridge.knots) if ridge.knots[1:] else 0):
            less = replace(ridge, knots=ridge.knots[:j] + ridge.knots[j + 1 :])
            yield replace(f, ridges=(*f.ridges[:k], less, *f.ridges[k + 1 :]))
    for name in ("offset", "slope", "curvature"):
        for plainer in (lambda _: ZERO, lambda x: Fraction((x > 0) - (x < 0)), lambda x: Fraction(round(x))):
            yield replace(f, **{name: mapped(plainer, getattr(f, name))})  # type: ignore[arg-type]

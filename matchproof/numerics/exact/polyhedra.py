"""Settles `forall` over vectors where the body is quadratic between hyperplanes, as with relu, abs, max and Huber.

Each sign of an affine function that the body asks for splits the space. On each closed cell, the least value of a
quadratic is found to be negative or not. A negative one only suggests an instance, which is then evaluated.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
from flint import fmpq

from matchproof.numerics.exact.field import Matrix, Number, Undecided, Undefined, filled, is_plain_zero, mapped
from matchproof.numerics.exact.polynomial import NoPolynomial, Polynomial, Unknown, terms_of, unknowns
from matchproof.numerics.exact.scope import Region, Scope
from matchproof.theory.tree import Expr, Variable

# The types whose values form a linear space.
LINEAR = ("real", "vector", "matrix", "symmetric")
MAX_UNKNOWNS, MAX_WORK = 18, 20_000


def negative_direction(form: Matrix) -> Matrix | None:
    """A column v with vᵀ·form·v < 0, for a symmetric matrix of rationals. None if it is positive semidefinite."""
    rest, basis = form, mapped(fmpq, np.eye(len(form), dtype=int).astype(object))
    for k in range(len(form)):
        if (pivot := rest[k, k]) < 0:
            return basis[:, [k]]
        if pivot > 0:
            step = rest[[k]] / pivot
            rest, basis = rest - rest[:, [k]] * step, basis - basis[:, [k]] * step
        elif (j := next((j for j, x in enumerate(rest[k]) if x != 0), None)) is not None:
            return basis[:, [j]] - basis[:, [k]] * ((1 + rest[j, j]) / (2 * rest[k, j]))
    return None


class _Cells(Region):
    """Iterating takes each cell in turn. A point x stands for y = (1, x), and a cell for the cone where walls·y ≥ 0."""

    def __init__(self, at: Scope, places: list[Unknown]) -> None:
        super().__init__(at)
        self._places, self._end = {place: k for k, place in enumerate(places, 1)}, at.meter.spent + MAX_WORK
        self._first = at.unit(len(places) + 1, 0).T
        self._walls: Matrix = self._first
        self._signs: dict[object, int] = {}
        self._waiting = [(self._walls, self._signs)]

    def __iter__(self) -> Iterator[_Cells]:
        while self._waiting:
            self._walls, self._signs = self._waiting.pop()
            yield self

    def form(self, x: Number) -> Matrix:
        """The symmetric matrix of 2x, as a quadratic form in y."""
        form = filled(self._first.size, self._first.size, fmpq(0))
        for monomial, c in terms_of(x).items():
            if not is_plain_zero(c):
                if len(monomial) > 2 or not isinstance(c, fmpq) or not self._places.keys() >= set(monomial):
                    raise NoPolynomial(x)
                form[(*map(self._places.get, monomial), 0, 0)[:2]] += c
        return form + form.T

    def sign(self, x: Polynomial, *, weakly: bool = False) -> int:
        if not any(self._places.keys() & set(monomial) for monomial, c in x.terms.items() if not is_plain_zero(c)):
            return self.at.sign(x)
        form = self.form(x)
        if any(c != 0 for c in form[1:, 1:].flat):
            raise NoPolynomial(x)
        row = form[[0]]
        row[0, 0] /= 2
        if (key := (weakly, *row.flat)) not in self._signs:
            product = row.T * self._first + self._first.T * row
            sides = [side for side in (1, -1) if self.below_zero(product * -side) is not None]
            cells = [(np.vstack([self._walls, row * side]), side) for side in sides]
            tie = np.vstack([self._walls, row, -row])
            if not sides or not (weakly or self.below_zero(-self._first.T * self._first, tie) is None):
                cells.append((tie, 0))
            *others, (self._walls, self._signs) = [(walls, self._signs | {key: side}) for walls, side in cells]
            self._waiting += others
        return self._signs[key]

    def below_zero(self, form: Matrix, walls: Matrix | None = None) -> Matrix | None:
        """A point of the cone at which the form is negative, if there is one.

        If a direction in which it is concave leaves the cone both ways, its least values are on the walls.
        """
        cone, seen = self._walls if walls is None else walls, set[frozenset[int]]()

        def on_face(basis: Matrix, face: frozenset[int]) -> Matrix | None:
            if face in seen or not basis.size:
                return None
            seen.add(face)
            self.at.meter.spent += 6 + basis.size * len(basis) // 8
            if self.at.meter.spent > self._end:
                raise Undecided("a bound variable has too many cases")
            if (direction := negative_direction(basis.T @ form @ basis)) is None:
                return None
            heights = (cone @ (y := basis @ direction))[:, 0]
            if min(heights) >= 0 or max(heights) <= 0:
                return y if min(heights) >= 0 else -y
            for k in (k for k, height in enumerate(heights) if height != 0):
                row = cone[[k]] @ basis
                j = next(j for j, x in enumerate(row.flat) if x != 0)
                found = on_face(np.delete(basis - basis[:, [j]] * (row / row[0, j]), j, axis=1), face | {k})
                if found is not None:
                    return found
            return None

        return on_face(self.at.identity(len(form)), frozenset())

    def point(self, form: Matrix | None) -> dict[Unknown, Number] | None:
        """A point of the cell: one at which the form is negative, or any. None if there is none."""
        y = None if form is None else self.below_zero(form)
        if (y is None and form is not None) or (inside := self.below_zero(-self._first.T * self._first)) is None:
            return None
        if y is None:
            y = inside
        elif y[0, 0] == 0:
            while ((y + inside).T @ form @ (y + inside))[0, 0] >= 0:
                y = y * 2
            y = y + inside
        return {place: y[k, 0] / y[0, 0] for place, k in self._places.items()}


def _gaps(at: Scope, body: Expr) -> list[Number]:
    """Numbers none of which is negative just where the condition holds."""
    match body.op:
        case "<=" | ">=":
            side = at.signed_square if any(map(at.has_root_factor, body.args)) else at.value
            gap = (side(body.args[0]) - side(body.args[1]))[0, 0]
            return [gap if body.op == ">=" else -gap]
        case "==":
            return [gap for x in (at.value(body.args[0]) - at.value(body.args[1])).flat for gap in (x, -x)]
        case "and":
            return [gap for arg in body.args for gap in _gaps(at, arg)]
        case "implies":
            return _gaps(at, body.args[1]) if at.holds(body.args[0]) else []
        case "forall" if body.value.kind == "index":
            return [gap for case in at.cases(body.value) for gap in _gaps(case, body.args[0])]
    return [] if at.holds(body) else [at.number(-1)]


def holds(at: Scope, node: Expr) -> bool | None:
    """The truth of one or more nested `forall`, or None if it is not settled in this way."""
    variables, body = dict[str, Variable](), node
    while body.op == "forall" and body.value.kind in LINEAR:
        variables[body.value.name], body = body.value, body.args[0]
    values = {name: unknowns(at.depth, v, at.dims(v.shape), at.number(1)) for name, v in variables.items()}
    places = sorted({u for value in values.values() for x in value.flat for (u,) in x.terms})
    if not 0 < len(places) <= MAX_UNKNOWNS:
        return None

    def entry(point: dict[Unknown, Number], x: Polynomial) -> Number:
        return point[next(iter(x.terms))[0]]

    is_settled = True
    for cell in _Cells(at, places):
        try:
            forms: list[Matrix | None] = [*map(cell.form, _gaps(cell.binding(values), body))]
        except Undefined:
            forms = [None]
        for point in filter(None, map(cell.point, forms)):
            if not at.binding({name: mapped(partial(entry, point), x) for name, x in values.items()}).holds(body):
                return False
            is_settled = False
    return is_settled or None

"""Reads a stored function back. It is the inverse of `formulas.stored`."""

from collections.abc import Callable
from typing import Any

from matchproof.checking.replay.stored import NotConfirmed
from matchproof.numerics.exact import formulas
from matchproof.numerics.exact.family import Knot, Maximum, Member, Piecewise, Ridge
from matchproof.numerics.exact.field import Matrix

# The most pieces of a maximum, ridges of a function, and knots of a ridge.
MAX_PARTS = 100

# Reads a stored matrix with so many rows and columns, in lists of this depth.
Reader = Callable[[Any, int, int, int], Matrix]


def fields(stored: Any, *names: str) -> list[Any]:
    """The values of a table that has just these keys."""
    if not isinstance(stored, dict) or stored.keys() != set(names):
        raise NotConfirmed(f"expected a table with {', '.join(names)}")
    return [stored[name] for name in names]


def listed(stored: Any, what: str, most: int) -> list[Any]:
    if not isinstance(stored, list) or len(stored) > most:
        raise NotConfirmed(f"expected a list of at most {most:,} {what}")
    return stored


def read_function(stored: Any, d: int, m: int, read: Reader) -> Member:
    """The function from d entries to m. Its formula is only compared with the one that its parts give."""

    def ridge(table: Any) -> Ridge:
        form, knots, direction = fields(table, "form", "knots", "direction")
        rows = read(knots, len(listed(knots, "knots", MAX_PARTS)), 3, 2)
        return Ridge(read(form, d, 1, 1), tuple(Knot(*row) for row in rows), read(direction, m, 1, 1))

    def piecewise(table: Any) -> Piecewise:
        curvature, slope, offset, ridges = fields(table, "curvature", "slope", "offset", "ridges")
        parts = read(curvature, d, d, 2), read(slope, d, m, 2), read(offset, m, 1, 1)
        return Piecewise(*parts, tuple(map(ridge, listed(ridges, "ridges", MAX_PARTS))))

    if not isinstance(stored, dict) or "formula" not in stored:
        raise NotConfirmed("expected a table with a formula and its parts")
    rest = {key: part for key, part in stored.items() if key != "formula"}
    pieces = listed(fields(rest, "pieces")[0], "pieces", MAX_PARTS) if "pieces" in rest else None
    f = piecewise(rest) if pieces is None else Maximum(tuple(map(piecewise, pieces)))
    if formulas.text(f) != stored["formula"]:
        raise NotConfirmed("the formula is not that of its parts")
    return f

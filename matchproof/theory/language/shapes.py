"""Makes nodes from checked arguments, or says why their shapes do not fit."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

from matchproof.theory.operators import OPERATORS
from matchproof.theory.operators.arithmetic import MAX_CONSTANT_DIGITS
from matchproof.theory.operators.degrees import growth
from matchproof.theory.operators.record import Sugar
from matchproof.theory.operators.shapes import ShapeError, is_square, need
from matchproof.theory.operators.sugar import SUGAR, stacked
from matchproof.theory.sizes import SCALAR, Size, least, terms
from matchproof.theory.tree import COMPARISONS, CONNECTIVES, Expr, entry, number, over_positions

MAX_DEGREE = 100_000
# The most that a size may be when each name in it is 1, and the most names in one of its products.
MAX_SIZE, MAX_SIZE_DEGREE = 64, 8
# How users write the binders of natural numbers.
SPELLINGS = {"series": "sum", "product": "prod", "every": "forall", "some": "exists"}
# What these come to on a 1×1 matrix, for which far more methods apply.
_OF_A_SCALAR = {"sqrtm": "sqrt", "nuclear": "abs"}


def make(op: str, *args: Expr) -> Expr:
    """The node of an operator, a relation or a connective. Sugar is expanded here, and nowhere else."""
    if op in CONNECTIVES:
        return logical(op, *args)
    numeric(op, *args)
    if op in COMPARISONS:
        return _compare(op, *args)
    if op in ("is_psd", "is_pd"):
        need(is_square(args[0]), f"{op} needs a square matrix", *args)
        return Expr(op, args)
    if op == "·":
        a, b = args
        return make("*" if SCALAR in (a.shape, b.shape) else "dot" if a.dims[1] == b.dims[1] == 1 else "@", a, b)
    if (record := SUGAR.get(op) or OPERATORS.get(op)) is None:
        raise ShapeError(f"'{op}' has no shape rule")
    if record.is_entrywise and (v := args[0]).dims[1] == 1 and v.shape != SCALAR:
        return written_as(stacked(make, v.dims[0], lambda i: make(op, entry(v, i)), v), op, args)
    if op in _OF_A_SCALAR and args[0].shape == SCALAR:
        return written_as(make(_OF_A_SCALAR[op], *args), op, args)
    if isinstance(record, Sugar):
        return written_as(record.expansion(make, *args), op, args)
    return Expr(op, args, record.shape(*args))


def written_as(expansion: Expr, op: str, args: tuple[Expr, ...], value: Any = None) -> Expr:
    """The expansion of a call, which prints as that call."""
    return replace(expansion, label=None, sugar=Expr(op, args, expansion.shape, value, sugar=expansion.sugar))


def ones(rows: Size, columns: Size) -> Expr:
    def column(n: Size) -> Expr:
        return number(1) if n == 1 else over_positions("sum", n, lambda i: i)

    return written_as(column(rows) if columns == 1 else make("outer", column(rows), column(columns)), "ones", ())


def block(rows: Sequence[Sequence[Expr]]) -> Expr:
    """The matrix of these blocks. A literal 0 stands for zeros of the shape that its row and column give it."""
    numeric("block", *(part for row in rows for part in row))
    if len({len(row) for row in rows}) != 1:
        raise ShapeError("every row of blocks needs the same number of them")

    def common(parts: Iterable[Expr], axis: int) -> Size:
        sized = [part for part in parts if part.constant != 0]
        for part in sized:
            what = f"blocks in one {('row', 'column')[axis]} need the same number of {('rows', 'columns')[axis]}"
            need(part.dims[axis] == sized[0].dims[axis], what, sized[0], part)
        return sized[0].dims[axis] if sized else 1

    def above(parts: Iterable[Expr]) -> Expr:
        return reduce(lambda a, b: make("above", a, b), parts)

    def strip(row: Sequence[Expr]) -> Expr:
        shapes = [(common(row, 0), common(column, 1)) for column in zip(*rows, strict=True)]
        parts = [Expr("zeros", shape=s) if a.constant == 0 else a for a, s in zip(row, shapes, strict=True)]
        return parts[0] if len(parts) == 1 else make("T", above(make("T", part) for part in parts))

    return written_as(above(map(strip, rows)), "block", tuple(part for row in rows for part in row), len(rows[0]))


def logical(op: str, *args: Expr) -> Expr:
    for arg in args:
        need(arg.shape is None, f"'{op}' needs conditions", arg)
    return Expr(op, args)


def numeric(op: str, *args: Expr) -> None:
    """Raises ShapeError if an argument is a condition."""
    for arg in args:
        hint = "write iff(a, b) for an equivalence" if op == "==" else ""
        sign = {"T": ".T", "neg": "-"}.get(op, op)
        need(arg.shape is not None, f"'{sign}' needs numbers, vectors or matrices", arg, hint=hint)


def _compare(op: str, a: Expr, b: Expr) -> Expr:
    if op in ("==", "!="):
        if b.constant == 0 and a.shape != SCALAR:
            b = Expr("zeros", shape=a.shape)
        elif a.constant == 0 and b.shape != SCALAR:
            a = Expr("zeros", shape=b.shape)
        need(a.shape == b.shape, f"'{op}' needs equal shapes", a, b)
    else:
        difference = "B - A" if "<" in op else "A - B"
        hint = f"for the Loewner order A {op} B write is_psd({difference})"
        hint += "" if "=" in op else f", or is_pd({difference}) if it is strict"
        if 1 in (a.dims[1] if a.shape != SCALAR else 0, b.dims[1] if b.shape != SCALAR else 0):
            hint = f"for entries write forall(i, n, u[i] {op} v[i]), or compare min(v) or max(v)"
        need(a.shape == b.shape == SCALAR, f"'{op}' compares scalars", a, b, hint=hint)
    return Expr(op, (a, b))


def check_size(size: Size) -> Size:
    """The size, unless it is too large to search at."""
    if least(size) > MAX_SIZE:
        raise ShapeError(f"the size {size!s:.60} is too large: with each name at 1, a size may be at most {MAX_SIZE}")
    if len(terms(size)[0][0]) > MAX_SIZE_DEGREE:
        raise ShapeError(f"a size may multiply at most {MAX_SIZE_DEGREE} names")
    return size


def check_growth(x: Expr) -> None:
    """Raises ShapeError if the value is vast, as products and powers that are each small can make it."""
    if x.constant is not None and growth(x) > MAX_CONSTANT_DIGITS:
        raise ShapeError(f"this number is too large to compute: it has over {MAX_CONSTANT_DIGITS:,} digits")
    if growth(x) > MAX_DEGREE:
        raise ShapeError(f"this is too large to compute: multiplied out, its degree or digits pass {MAX_DEGREE:,}")
    for size in x.shape or ():
        check_size(size)

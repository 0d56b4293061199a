"""The parts of shape rules. A rule gives the shape of a value from its arguments, or says why they do not fit."""

from collections.abc import Callable

from matchproof.theory.sizes import SCALAR, CompoundSize, Shape
from matchproof.theory.tree import Expr

MATRIX_ROOT = "write sqrtm(A) for the root of a positive semidefinite matrix"


class ShapeError(Exception):
    """The arguments do not fit the operation."""


def describe(shape: Shape | None) -> str:
    if shape is None:
        return "a condition"
    if shape == SCALAR:
        return "a scalar"
    rows, columns = (f"({n})" if isinstance(n, CompoundSize) else n for n in shape)
    return f"a vector({shape[0]})" if columns == 1 else f"a {rows}×{columns} matrix"


def need(holds: bool, what: str, *args: Expr, hint: str = "") -> None:
    """Raises ShapeError unless the condition holds, naming the shapes of the arguments."""
    if not holds:
        found = " and ".join(describe(arg.shape) for arg in args)
        raise ShapeError(f"{what}, but got {found}" + (f"; {hint}" if hint else ""))


def is_square(a: Expr) -> bool:
    return a.dims[0] == a.dims[1]


def transposed(a: Expr) -> Shape:
    return a.dims[1], a.dims[0]


def of_scalars(name: str, hint_if_square: str = "") -> Callable[..., Shape]:
    """The rule of a scalar function of scalars."""

    def rule(*args: Expr) -> Shape:
        for arg in args:
            need(arg.shape == SCALAR, f"{name} needs scalars", arg, hint=hint_if_square * is_square(arg))
        return SCALAR

    return rule


def of_vector(name: str, shape: Shape | None = None) -> Callable[[Expr], Shape]:
    """The rule of a function of one vector, whose value has this shape or else the vector's own."""

    def rule(v: Expr) -> Shape:
        need_vector(name, v)
        return shape or v.dims

    return rule


def need_vector(name: str, v: Expr) -> None:
    hint = (
        "write .T to turn a row into a vector" if v.dims[0] == 1 else "write vec(A) for all entries, or A[i] for a row"
    )
    need(v.dims[1] == 1, f"{name} needs a vector", v, hint=hint)


def of_square(name: str, shape: Shape | None = None) -> Callable[[Expr], Shape]:
    """The rule of a function of one square matrix, whose value has this shape or else the matrix's own."""

    def rule(a: Expr) -> Shape:
        need(is_square(a), f"{name} needs a square matrix", a)
        return shape or a.dims

    return rule

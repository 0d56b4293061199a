"""Gradients, Hessians and Jacobians, which for a formula are sums of Fréchet derivatives along the coordinates."""

from collections.abc import Callable
from functools import partial

from matchproof.theory.language.shapes import make
from matchproof.theory.operators.shapes import ShapeError, describe
from matchproof.theory.sizes import SCALAR, Size
from matchproof.theory.tree import Expr, Variable, number, over_positions, unused_name, use

# A function, as its tree at any argument.
Body = Callable[[Expr], Expr]


def opened(body: Body, point: Expr, *beside: Expr) -> tuple[Variable, Expr]:
    """A variable of the point's shape that nothing else can name, and the function at it."""
    rows, columns = point.dims
    name = unused_name("∂", point.free.union(body(point).free, *(node.free for node in beside)))
    if point.shape == SCALAR:
        x = Variable(name, "real")
    else:
        x = Variable(name, "vector", (rows,)) if columns == 1 else Variable(name, "matrix", (rows, columns))
    return x, body(use(x))


def _over(size: Size, term: Callable[[Expr], Expr], *beside: Expr) -> Expr:
    return term(number(1)) if size == 1 else over_positions("sum", size, term, *beside)


def _by_coordinates(body: Body, point: Expr, term: Callable[[Expr, Expr], Expr]) -> Expr:
    """The sum of term(H, Df[H]) over the matrices H with one entry 1 and the rest 0."""
    (x, value), (rows, columns) = opened(body, point), point.dims

    def at(i: Expr, j: Expr) -> Expr:
        direction = i if columns == 1 else make("outer", i, j)
        return term(direction, Expr("derivative", (value, point, direction), value.shape, x))

    return _over(rows, lambda i: _over(columns, lambda j: at(i, j), value, point, i), value, point)


def slope(body: Body, point: Expr) -> Expr:
    """The derivative in a scalar, of a function of any shape."""
    return _by_coordinates(body, point, lambda _, derivative: derivative)


def _check_scalar(body: Body, point: Expr) -> None:
    if (shape := body(point).shape) != SCALAR:
        raise ShapeError(f"this needs a function with a scalar value, but got {describe(shape)}; write jacobian(f, x)")


def gradient(body: Body, point: Expr) -> Expr:
    _check_scalar(body, point)
    return _by_coordinates(body, point, lambda direction, derivative: make("*", derivative, direction))


def jacobian(body: Body, point: Expr) -> Expr:
    """A row for each output and a column for each input. The entries of a matrix count as `vec` orders them."""

    def flat(a: Expr) -> Expr:
        return a if a.dims[1] == 1 else make("vec", a)

    return _by_coordinates(body, point, lambda direction, derivative: make("outer", flat(derivative), flat(direction)))


def hessian(body: Body, point: Expr) -> Expr:
    return jacobian(lambda x: gradient(body, x), point)


def of_any_function(op: str, body: Body, point: Expr) -> Expr:
    """The `grad`, `jacobian` or `hessian` of a function with no formula, which has nothing to take apart."""

    def whole(body: Body, point: Expr) -> Expr:
        x, value = opened(body, point)
        return Expr("gradient", (value, point), (point.dims[0], value.dims[0]), x)

    if op != "jacobian":
        _check_scalar(body, point)
    found = whole(partial(whole, body) if op == "hessian" else body, point)
    return found if op == "grad" else make("T", found)

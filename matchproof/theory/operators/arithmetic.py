"""The operators that are written as signs. Their terms are the kernel's polynomials themselves."""

from collections.abc import Callable
from math import inf
from operator import add, sub
from typing import Any

import numpy as np

from matchproof.theory.operators import stacks
from matchproof.theory.operators.readers import (
    BINDER,
    POWER,
    PRODUCT,
    SUM,
    Bound,
    Errors,
    Exact,
    Magnitudes,
    Matrix,
    Number,
    Printed,
    Typesetter,
)
from matchproof.theory.operators.record import TWO, Hints, Operator, everywhere
from matchproof.theory.operators.shapes import MATRIX_ROOT, ShapeError, is_square, need, transposed
from matchproof.theory.sizes import SCALAR, Shape
from matchproof.theory.tree import Expr, digits

MAX_EXPONENT = 1000
MAX_MATRIX_POWER = 32
MAX_CONSTANT_DIGITS = 31_000

NEGATIVE = Operator(
    name="neg",
    spellings=(),
    shape=lambda a: a.dims,
    latex=lambda tex, node: (f"-{tex.operand(node.args[0], PRODUCT)}", SUM),
    linearity="linear",
    exact=lambda at, node, a: -a,
    floats=np.negative,
    rounding=lambda errors, node, a: a,
    at_large_sizes=True,
    is_algebraic=True,
    term=lambda k, a: -a,
    smooth=everywhere,
)

TRANSPOSE = Operator(
    name="T",
    spellings=(),
    shape=transposed,
    latex=lambda tex, node: (tex.raised(node.args[0], r"\top"), POWER),
    linearity="linear",
    exact=lambda at, node, a: a.T,
    floats=np.matrix_transpose,
    rounding=lambda errors, node, a: a,
    at_large_sizes=True,
    is_algebraic=True,
    term=lambda k, a: a.T,
    smooth=everywhere,
)


def _additive(sign: str, function: Callable[[Any, Any], Any]) -> Operator:
    def shape(a: Expr, b: Expr) -> Shape:
        is_square_too = is_square(a) and is_square(b)
        hint = (
            "write c*eye(n) for a multiple of the identity"
            if is_square_too
            else "write c*ones(n) to add c to each entry"
        )
        hint *= SCALAR in (a.shape, b.shape)
        if sign == "-" and b.op == "number" and b.value == 1 and is_square_too:
            hint += ", or A^-1 for the inverse"
        need(a.shape == b.shape, f"'{sign}' needs equal shapes", a, b, hint=hint)
        return a.dims

    def latex(tex: Typesetter, node: Expr) -> Printed:
        return f"{tex.operand(node.args[0], SUM)} {sign} {tex.operand(node.args[1], BINDER)}", SUM

    return Operator(
        name=sign,
        spellings=(),
        arity=TWO,
        shape=shape,
        latex=latex,
        linearity="linear",
        exact=lambda at, node, a, b: function(a, b),
        floats=function,
        rounding=lambda errors, node, a, b: errors.sum(a, b),
        at_large_sizes=True,
        is_algebraic=True,
        term=lambda k, a, b: function(a, b),
        smooth=everywhere,
    )


PLUS, MINUS = _additive("+", add), _additive("-", sub)


def _scaled_shape(a: Expr, b: Expr) -> Shape:
    hint = "write @ for the matrix product, dot(u, v), or hadamard(u, v) to multiply entry by entry"
    need(SCALAR in (a.shape, b.shape), "'*' multiplies by a scalar", a, b, hint=hint)
    return b.dims if a.shape == SCALAR else a.dims


TIMES = Operator(
    name="*",
    spellings=(),
    arity=TWO,
    shape=_scaled_shape,
    latex=lambda tex, node: tex.product(node),
    linearity="multilinear",
    exact=lambda at, node, a, b: a * b,
    floats=np.multiply,
    rounding=lambda errors, node, a, b: errors.product(a, b),
    at_large_sizes=True,
    is_algebraic=True,
    term=lambda k, a, b: a * b,
    smooth=everywhere,
)


def _product_shape(a: Expr, b: Expr) -> Shape:
    hint = "write u.T @ ... or dot(u, v)" if a.dims[1] == 1 else ""
    hint = "write * to multiply by a scalar" if SCALAR in (a.shape, b.shape) else hint
    need(a.dims[1] == b.dims[0], "'@' needs matching inner sizes", a, b, hint=hint)
    return a.dims[0], b.dims[1]


MATRIX_PRODUCT = Operator(
    name="@",
    spellings=(),
    arity=TWO,
    shape=_product_shape,
    latex=lambda tex, node: tex.product(node),
    linearity="multilinear",
    exact=lambda at, node, a, b: at.product(a, b, (*node.args[0].dims, node.dims[1])),
    floats=np.matmul,
    rounding=lambda errors, node, a, b: errors.product(a, b, errors.dims(node.args[0])[1]),
    at_large_sizes=True,
    is_algebraic=True,
    term=lambda k, a, b: a @ b,
    smooth=everywhere,
    hints=Hints(cost=0.02, is_cubic=True),
)


def _quotient_shape(a: Expr, b: Expr) -> Shape:
    need(b.shape == SCALAR, "'/' divides by a scalar", b, hint="write @ inv(...), or stack(u[i]/v[i], i, n)")
    return a.dims


# The term and the domain of a quotient and of a power depend on how they are written, so `kernel.meaning` has them.
QUOTIENT = Operator(
    name="/",
    spellings=(),
    arity=TWO,
    shape=_quotient_shape,
    latex=lambda tex, node: (rf"\frac{{{tex.latex(node.args[0])}}}{{{tex.latex(node.args[1])}}}", PRODUCT),
    degree=lambda node, a, b: inf if b else a,
    digits=lambda node, a, b: a + b,
    exact=lambda at, node, a, b: at.scaled(a, at.reciprocal(b[0, 0])),
    floats=np.divide,
    rounding=lambda errors, node, a, b: errors.product(a, errors.inverse(node.args[1])),
    at_large_sizes=True,
    is_algebraic=True,
    hints=Hints(magnitude=lambda at, node: at.magnitude(node.args[0]) / np.abs(at.value(node.args[1]))),
)


def _power_shape(base: Expr, exponent: Expr) -> Shape:
    need(exponent.shape == SCALAR, "an exponent is a scalar", exponent)
    k = exponent.constant
    if k is not None and abs(k) > MAX_EXPONENT:
        raise ShapeError(f"an exponent may be at most {MAX_EXPONENT} in size")
    if k is not None and base.constant is not None and digits(base.constant) * abs(k) > MAX_CONSTANT_DIGITS:
        raise ShapeError(f"this power is too large to compute: it has over {MAX_CONSTANT_DIGITS:,} digits")
    if base.shape != SCALAR:
        hint = "write norm(x)^2 for the sum of squares, or hadamard(x, x)" if k == 2 else ""
        need(is_square(base), "'**' needs a scalar or a square matrix", base, hint=hint)
        if k is None or k.denominator != 1 or abs(k) > MAX_MATRIX_POWER:
            hint = f"; {MATRIX_ROOT}" if k is not None and k.denominator == 2 else ""
            raise ShapeError(
                f"a matrix power needs a size, an index or a literal integer exponent, {MAX_MATRIX_POWER} at most{hint}"
            )
    return base.dims


def _power_degree(node: Expr, base: float, exponent: float) -> float:
    k = node.args[1].constant
    return base * int(k) if k and k.denominator == 1 and k > 0 else inf


def _power_digits(node: Expr, base: float, exponent: float) -> float:
    k = node.args[1].constant
    return max(base, exponent) if k is None else base * float(abs(k))


def _exact_power(at: Exact, node: Expr, base: Matrix, exponent: Matrix) -> Matrix | Number:
    if node.shape == SCALAR:
        return at.power(base[0, 0], exponent[0, 0])
    k, n = int(node.args[1].constant or 0), node.dims[0]
    factor, result = base if k >= 0 else at.inverse(base, node.dims), at.identity(len(base))
    for _ in range(abs(k)):
        result = at.product(result, factor, (n, n, n))
    return result


def _float_power(base: Matrix, exponent: Matrix) -> Matrix:
    if base.shape[-1] == 1:
        return np.power(base, exponent)
    k = round(exponent.item())
    return np.linalg.matrix_power(base if k >= 0 else stacks.inverse(base), abs(k))


def _power_error(errors: Errors, node: Expr, base: Bound, exponent: Bound) -> Bound:
    k = node.args[1].constant
    if k is None or k.denominator != 1:
        return errors.real_power(node, exponent)
    factor = base if k >= 0 else errors.inverse(node.args[0])
    found = factor if k else Bound(errors.norm(node), 0.0, 1.0)
    for _ in range(abs(int(k)) - 1):
        found = errors.product(found, factor, errors.dims(node)[0])
    return found


def _power_magnitude(at: Magnitudes, node: Expr) -> Matrix | None:
    base, exponent = node.args
    return at.magnitude(base) ** at.value(exponent) if (exponent.constant or 0) > 0 else None


EXPONENTIATION = Operator(
    name="**",
    spellings=(),
    arity=TWO,
    shape=_power_shape,
    latex=lambda tex, node: (tex.raised(node.args[0], tex.latex(node.args[1])), POWER),
    degree=_power_degree,
    digits=_power_digits,
    exact=_exact_power,
    floats=_float_power,
    rounding=_power_error,
    at_large_sizes=True,
    is_algebraic=True,
    hints=Hints(cost=0.03, magnitude=_power_magnitude),
)

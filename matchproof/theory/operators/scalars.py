"""Functions of scalars."""

from fractions import Fraction
from functools import reduce
from itertools import combinations
from math import expm1, log
from typing import Any

import numpy as np

from matchproof.theory.operators.readers import ATOM, POWER, Bound, Errors, Exact, Kernel, Matrix, Number
from matchproof.theory.operators.record import MANY, TWO, Hints, Operator, everywhere, named
from matchproof.theory.operators.shapes import MATRIX_ROOT, of_scalars
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import Expr

SQUARE_ROOT = Operator(
    name="sqrt",
    spellings=("sqrt",),
    shape=of_scalars("sqrt", MATRIX_ROOT),
    latex=lambda tex, node: (rf"\sqrt{{{tex.latex(node.args[0])}}}", POWER),
    is_entrywise=True,
    digits=lambda node, x: x / 2,
    exact=lambda at, node, x: at.power(x[0, 0], at.number(Fraction(1, 2))),
    floats=np.sqrt,
    rounding=lambda errors, node, x: errors.real_power(node, Bound(0.5, 0.0)),
    at_large_sizes=True,
    is_algebraic=True,
    term=lambda k, x: k.root(x, 2),
    domain=lambda k, x: k.psd(x),
    smooth=lambda k, x: k.pd(x),
)

EXPONENTIAL = Operator(
    name="exp",
    spellings=("exp",),
    shape=of_scalars("exp", "of a matrix it has two meanings, and neither is in the language"),
    latex=named("exp"),
    is_entrywise=True,
    exact=lambda at, node, x: at.exp(x[0, 0]),
    floats=np.exp,
    rounding=lambda errors, node, x: Bound(errors.norm(node), errors.norm(node) * expm1(x.error)),
    at_large_sizes=True,
    smooth=everywhere,
    derivative=lambda k, x, dx: k.opaque("exp", x) * dx,
    facts="""
        [exponential]
        title = "The exponential is positive and lies above its tangent at zero"
        let = { x = "real" }
        show = "exp(x) > 0 and exp(x) >= 1 + x"

        [exp-sum]
        title = "The exponential turns sums into products, and the logarithm undoes it"
        let = { x = "real", y = "real" }
        show = "exp(x + y) == exp(x)*exp(y) and exp(0) == 1 and log(exp(x)) == x"
    """,
)


def _exact_log(at: Exact, node: Expr, x: Matrix) -> Number:
    at.require(at.sign(x[0, 0]) > 0, "log of a number that is not positive")
    return at.log(x[0, 0])


LOGARITHM = Operator(
    name="log",
    spellings=("log", "ln"),
    shape=of_scalars("log", "write log(det(A)) for the log-determinant"),
    latex=named("log"),
    is_entrywise=True,
    exact=_exact_log,
    floats=np.log,
    rounding=lambda errors, node, x: Bound(errors.norm(node), errors.relative(node.args[0])),
    at_large_sizes=True,
    domain=lambda k, x: k.pd(x),
    smooth=lambda k, x: k.pd(x),
    derivative=lambda k, x, dx: k.inverse(x) * dx,
    facts="""
        [logarithm]
        title = "The exponential undoes the logarithm"
        let = { x = "real" }
        assume = ["x > 0"]
        show = "exp(log(x)) == x"
    """,
    hints=Hints(magnitude=lambda at, node: 1 + np.abs(at.value(node))),
)

ABSOLUTE_VALUE = Operator(
    name="abs",
    spellings=("abs",),
    shape=of_scalars("abs"),
    latex=lambda tex, node: (tex.in_bars("|", node.args[0]), ATOM),
    is_entrywise=True,
    exact=lambda at, node, x: at.absolute(x[0, 0]),
    floats=np.abs,
    rounding=lambda errors, node, x: x,
    at_large_sizes=True,
    is_algebraic=True,
    term=lambda k, x: k.maximum(x, -x),
    smooth=lambda k, x: k.negation(k.zero(x)),
    hints=Hints(magnitude=lambda at, node: at.magnitude(node.args[0])),
)


def _all_differ(k: Kernel, *args: Any) -> Any:
    return k.both(*(k.negation(k.zero(a - b)) for a, b in combinations(args, 2)))


def _slope_of_maximum(k: Kernel, x: Any, y: Any, dx: Any, dy: Any) -> Any:
    """dx where x > y, and dy where y > x."""
    top = k.maximum(x, y)
    return (dx * (top - y) - dy * (top - x)) * k.inverse(x - y)


MAXIMUM = Operator(
    name="max",
    spellings=("max",),
    arity=MANY,
    shape=of_scalars("max"),
    latex=named("max"),
    exact=lambda at, node, *args: reduce(at.larger, (x[0, 0] for x in args)),
    floats=lambda *args: reduce(np.maximum, args),
    rounding=lambda errors, node, *args: errors.sum(*args),
    at_large_sizes=True,
    is_algebraic=True,
    term=lambda k, *args: reduce(k.maximum, args),
    smooth=_all_differ,
    continuous=everywhere,
    derivative=_slope_of_maximum,
    facts="""
        [maximum]
        title = "The maximum of two numbers is one of them, and at least both"
        let = { x = "real", y = "real" }
        show = "max(x, y) >= x and max(x, y) >= y and (max(x, y) == x or max(x, y) == y)"
    """,
)

MINIMUM = Operator(
    name="min",
    spellings=("min",),
    arity=MANY,
    shape=of_scalars("min"),
    latex=named("min"),
    exact=lambda at, node, *args: -reduce(at.larger, (-x[0, 0] for x in args)),
    floats=lambda *args: reduce(np.minimum, args),
    rounding=lambda errors, node, *args: errors.sum(*args),
    at_large_sizes=True,
    is_algebraic=True,
    term=lambda k, *args: -reduce(k.maximum, (-x for x in args)),
    smooth=_all_differ,
)


def _exact_sigmoid(at: Exact, node: Expr, x: Matrix) -> Number:
    return at.reciprocal(at.number(1) + at.exp(-x[0, 0]))


SIGMOID = Operator(
    name="sigmoid",
    spellings=("sigmoid",),
    shape=of_scalars("sigmoid"),
    latex=named("sigmoid"),
    is_entrywise=True,
    exact=_exact_sigmoid,
    floats=lambda x: np.exp(-np.logaddexp(0, -x)),
    # Its slope is at most ¼, and at most the value itself.
    rounding=lambda errors, node, x: Bound(errors.norm(node), min(x.error / 4, errors.norm(node) * expm1(x.error))),
    at_large_sizes=True,
    term=lambda k, x: k.inverse(x**0 + k.opaque("exp", -x)),
    smooth=everywhere,
)

HYPERBOLIC_TANGENT = Operator(
    name="tanh",
    spellings=("tanh",),
    shape=of_scalars("tanh"),
    latex=named("tanh"),
    is_entrywise=True,
    exact=lambda at, node, x: at.number(2) * _exact_sigmoid(at, node, x + x) - at.number(1),
    floats=np.tanh,
    rounding=lambda errors, node, x: Bound(errors.norm(node), x.error),
    at_large_sizes=True,
    term=lambda k, x: k.inverse(x**0 + k.opaque("exp", x * -2)) * 2 - x**0,
    smooth=everywhere,
)


def _exact_xlogy(at: Exact, node: Expr, x: Matrix, y: Matrix) -> Number:
    if at.sign(x[0, 0]) == 0:
        return at.number(0)
    at.require(at.sign(y[0, 0]) > 0, "kl(p, q) or xlogy(p, q), where q is not positive and p is not 0")
    return x[0, 0] * at.log(y[0, 0])


def _xlogy_error(errors: Errors, node: Expr, x: Bound, y: Bound) -> Bound:
    # An input that is 0 is so in floats too, whatever the other entries are.
    source = node.args[0].args[0] if node.args[0].op == "entry" else node.args[0]
    if x.size == 0 or (source.op == "var" and errors.norm(node.args[0]) == 0):
        return Bound(0.0, 0.0)
    error = errors.relative(node.args[1])
    return errors.product(x, Bound(abs(log(errors.norm(node.args[1]))), error))


# x·log y, which is 0 where x is 0, whatever y. Entropies are sums of these.
X_LOG_Y = Operator(
    name="xlogy",
    spellings=("xlogy",),
    arity=TWO,
    shape=of_scalars("xlogy"),
    latex=named("xlogy"),
    exact=_exact_xlogy,
    floats=lambda x, y: x * np.log(np.where(x == 0, 1, y)),
    rounding=_xlogy_error,
    at_large_sizes=True,
    term=lambda k, x, y: x * k.opaque("log", y),
    domain=lambda k, x, y: k.either(k.zero(x), k.pd(y)),
    smooth=lambda k, x, y: k.pd(y),
    hints=Hints(magnitude=lambda at, node: at.magnitude(node.args[0]) + np.abs(at.value(node))),
)

PI = Operator(
    name="pi",
    spellings=("pi",),
    arity=range(1),
    shape=lambda: SCALAR,
    latex=lambda tex, node: (r"\pi", ATOM),
    exact=lambda at, node: at.pi(),
    floats=lambda: np.full((1, 1), np.pi),
    rounding=lambda errors, node: Bound(np.pi, 0.0),
    at_large_sizes=True,
    smooth=everywhere,
    facts="""
        [pi]
        title = "The first digits of π"
        show = "3.14159265358979 < pi < 3.1415926535898"
    """,
)

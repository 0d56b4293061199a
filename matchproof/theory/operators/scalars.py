"""Functions of scalars."""

from fractions import Fraction
from functools import reduce
from math import expm1

import numpy as np

from matchproof.theory.operators.readers import ATOM, POWER, Bound, Exact, Matrix, Number
from matchproof.theory.operators.record import MANY, Hints, Operator, everywhere, named
from matchproof.theory.operators.shapes import MATRIX_ROOT, of_scalars
from matchproof.theory.tree import Expr

SQUARE_ROOT = Operator(
    name="sqrt",
    spellings=("sqrt",),
    shape=of_scalars("sqrt", MATRIX_ROOT),
    latex=lambda tex, node: (rf"\sqrt{{{tex.latex(node.args[0])}}}", POWER),
    digits=lambda node, x: x / 2,
    exact=lambda at, node, x: at.power(x[0, 0], at.number(Fraction(1, 2))),
    floats=np.sqrt,
    rounding=lambda errors, node, x: errors.real_power(node, Bound(0.5, 0.0)),
    at_large_sizes=True,
    is_algebraic=True,
    term=lambda k, x: k.root(x, 2),
    domain=lambda k, x: k.psd(x),
    smooth=lambda k, x: k.pd(x),
    hints=Hints(guards=("{} >= 0",)),
)

EXPONENTIAL = Operator(
    name="exp",
    spellings=("exp",),
    shape=of_scalars("exp"),
    latex=named("exp"),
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
    shape=of_scalars("log"),
    latex=named("log"),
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
    hints=Hints(magnitude=lambda at, node: 1 + np.abs(at.value(node)), guards=("{} > 0",)),
)

ABSOLUTE_VALUE = Operator(
    name="abs",
    spellings=("abs",),
    shape=of_scalars("abs"),
    latex=lambda tex, node: (tex.in_bars("|", node.args[0]), ATOM),
    exact=lambda at, node, x: at.absolute(x[0, 0]),
    floats=np.abs,
    rounding=lambda errors, node, x: x,
    at_large_sizes=True,
    is_algebraic=True,
    term=lambda k, x: k.maximum(x, -x),
    hints=Hints(magnitude=lambda at, node: at.magnitude(node.args[0])),
)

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
    continuous=everywhere,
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
)

"""Operators that build matrices, or reduce them to a number, by sums and products of entries."""

from math import prod, sqrt

import numpy as np

from matchproof.theory.operators import stacks
from matchproof.theory.operators.readers import (
    ATOM,
    Bound,
    Errors,
    Exact,
    Matrix,
    Number,
    Printed,
    Typesetter,
)
from matchproof.theory.operators.record import Hints, Operator, everywhere, named
from matchproof.theory.operators.shapes import need, of_square
from matchproof.theory.sizes import SCALAR, Shape
from matchproof.theory.tree import Expr

# The arguments after the first are indices, which stand for unit vectors. The parser gives them their sizes.
ENTRY = Operator(
    name="entry",
    spellings=(),
    arity=range(2, 4),
    shape=lambda a, *units: SCALAR,
    latex=lambda tex, node: tex.entry(node),
    linearity="multilinear",
    exact=lambda at, node, a, i, j=None: a[at.position(i), 0 if j is None else at.position(j)],
    floats=lambda a, i, j=None: i.mT @ a if j is None else i.mT @ a @ j,
    rounding=lambda errors, node, a, *units: a,
    at_large_sizes=True,
    is_algebraic=True,
    term=lambda k, a, i, j=None: i.T @ a if j is None else i.T @ a @ j,
    smooth=everywhere,
    hints=Hints(cost=0.1, reads_coordinates=True, magnitude=lambda at, node: at.magnitude(node.args[0])),
)


def _diagonal_shape(v: Expr) -> Shape:
    need(v.dims[1] == 1, "diag needs a vector", v, hint="write diagonal(A) for the diagonal of a matrix")
    return v.dims[0], v.dims[0]


DIAGONAL_MATRIX = Operator(
    name="diag",
    spellings=("diag",),
    shape=_diagonal_shape,
    latex=named("diag"),
    linearity="linear",
    exact=lambda at, node, v: at.identity(len(v)) * v,
    floats=lambda v: v * np.eye(v.shape[-2]),
    rounding=lambda errors, node, v: v,
    at_large_sizes=True,
    is_algebraic=True,
    term=lambda k, v: k.diag(v),
    smooth=everywhere,
    facts="""
        [diagonal-entry]
        title = "A diagonal matrix scales each coordinate vector"
        let = { x = "vector(n)", i = "index(n)" }
        show = "diag(x) @ unit(i) == x[i]*unit(i)"
    """,
    hints=Hints(reads_coordinates=True),
)


def _error_of_a_total(errors: Errors, node: Expr, a: Bound, gain: float = 1.0) -> Bound:
    """The bound on a sum over the entries of the argument that is at most `gain` times its norm."""
    return Bound(gain * a.size, gain * (a.error + prod(errors.dims(node.args[0])) * errors.unit * a.size))


TRACE = Operator(
    name="trace",
    spellings=("trace", "tr"),
    shape=of_square("trace", SCALAR),
    latex=named("tr"),
    linearity="linear",
    exact=lambda at, node, a: at.total(a.diagonal(), node.args[0].dims[0]),
    floats=lambda a: np.einsum("...ii->...", a)[..., None, None],
    rounding=lambda errors, node, a: _error_of_a_total(errors, node, a, sqrt(errors.dims(node.args[0])[0])),
    at_large_sizes=True,
    is_algebraic=True,
    term=lambda k, a: a.trace(),
    smooth=everywhere,
    facts="""
        [trace-in-coordinates]
        title = "A trace is the sum of the diagonal entries"
        let = { M = "matrix(n, n)" }
        show = "trace(M) == sum(M[i, i], i, n)"
    """,
)


def _norm_latex(tex: Typesetter, node: Expr) -> Printed:
    text = tex.in_bars(r"\|", node.args[0])
    return text if 1 in node.args[0].dims else rf"{{{text}}}_{{\text{{F}}}}", ATOM


def _exact_norm(at: Exact, node: Expr, a: Matrix) -> Number:
    return at.absolute(a[0, 0]) if a.size == 1 else at.norm(a, node.args[0].dims)


NORM = Operator(
    name="norm",
    spellings=("norm",),
    shape=lambda a: SCALAR,
    latex=_norm_latex,
    exact=_exact_norm,
    floats=stacks.norm,
    rounding=_error_of_a_total,
    at_large_sizes=True,
    is_algebraic=True,
    term=lambda k, a: k.root((a.T @ a).trace(), 2),
    smooth=lambda k, a: k.pd((a.T @ a).trace()),
    hints=Hints(magnitude=lambda at, node: at.magnitude(node.args[0])),
)

"""Operators whose exact values come from elimination."""

from math import sqrt
from sys import maxsize
from typing import Any

import numpy as np

from matchproof.theory.operators import stacks
from matchproof.theory.operators.readers import POWER, Bound, Errors, Kernel, Magnitudes, Matrix
from matchproof.theory.operators.record import Hints, Operator, everywhere, named
from matchproof.theory.operators.shapes import of_square, transposed
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import Expr


def _invertible(k: Kernel, a: Any) -> Any:
    return k.negation(k.zero(k.det(a)))


INVERSE = Operator(
    name="inv",
    spellings=("inv",),
    shape=of_square("inv"),
    latex=lambda tex, node: (tex.raised(node.args[0], "-1"), POWER),
    exact=lambda at, node, a: at.inverse(a, node.dims),
    floats=stacks.inverse,
    rounding=lambda errors, node, a: errors.inverse(node.args[0]),
    at_large_sizes=True,
    is_algebraic=True,
    term=lambda k, a: k.inverse(a),
    domain=_invertible,
    smooth=_invertible,
    derivative=lambda k, a, da: -(k.inverse(a) @ da @ k.inverse(a)),
    facts="""
        [inverse]
        title = "An invertible matrix times its inverse is the identity"
        let = { M = "matrix(n, n)" }
        assume = ["det(M) != 0"]
        show = "M @ inv(M) == eye(n) and inv(M) @ M == eye(n)"
    """,
    hints=Hints(cost=0.15, is_cubic=True),
)

PSEUDO_INVERSE = Operator(
    name="pinv",
    spellings=("pinv",),
    shape=transposed,
    latex=lambda tex, node: (tex.raised(node.args[0], "+"), POWER),
    exact=lambda at, node, a: at.pseudo_inverse(a, node.args[0].dims),
    floats=stacks.pseudo_inverse,
    rounding=lambda errors, node, a: errors.inverse(node.args[0]),
    at_large_sizes=True,
    is_algebraic=True,
    term=lambda k, a: k.inverse(a, "pinv"),
    facts="""
        [penrose]
        title = "The four Penrose equations"
        let = { M = "matrix(m, n)" }
        define = { P = "pinv(M)" }
        show = "M @ P @ M == M and P @ M @ P == P and (M @ P).T == M @ P and (P @ M).T == P @ M"
    """,
    hints=Hints(cost=1.2, is_cubic=True, reads_rank=True),
)


def _determinant_error(errors: Errors, node: Expr, a: Bound) -> Bound:
    # Each singular value moves by at most the error, and the least one matters most.
    n = errors.dims(node.args[0])[0]
    error = a.error + n * errors.unit * a.size
    others = float(np.prod(errors.singular_values(node.args[0])[:-1] + error))
    return Bound(others * a.size, n * error * others)


def _determinant_magnitude(at: Magnitudes, node: Expr) -> Matrix:
    n = at.dims(node.args[0].dims)[0]
    return (at.magnitude(node.args[0]) / sqrt(n)) ** n


DETERMINANT = Operator(
    name="det",
    spellings=("det",),
    shape=of_square("det", SCALAR),
    latex=named("det"),
    # A named size has no bound, but a determinant is a polynomial at each.
    degree=lambda node, a: a * (n if isinstance(n := node.args[0].dims[0], int) else maxsize),
    exact=lambda at, node, a: at.determinant(a, node.args[0].dims),
    floats=lambda a: np.linalg.det(a)[..., None, None],
    rounding=_determinant_error,
    at_large_sizes=True,
    is_algebraic=True,
    term=lambda k, a: k.det(a),
    # It is smooth everywhere, but Jacobi's formula needs the inverse.
    smooth=_invertible,
    continuous=everywhere,
    derivative=lambda k, a, da: k.det(a) * (k.inverse(a) @ da).trace(),
    facts="""
        [det-product]
        title = "The determinant is multiplicative, and transposing keeps it"
        let = { M = "matrix(n, n)", N = "matrix(n, n)" }
        show = "det(M @ N) == det(M)*det(N) and det(M.T) == det(M) and det(eye(n)) == 1"

        [det-scale]
        title = "Scaling an n×n matrix by c scales its determinant by cⁿ"
        let = { c = "real", M = "matrix(n, n)" }
        assume = ["c > 0"]
        show = "det(c*M) == c**n*det(M)"
    """,
    hints=Hints(cost=0.5, magnitude=_determinant_magnitude),
)


def _rank_error(errors: Errors, node: Expr, a: Bound) -> Bound:
    # Floats get the rank right wherever they could invert the matrix on its range.
    errors.inverse(node.args[0])
    return Bound(errors.norm(node), 0.0, 1.0)


RANK = Operator(
    name="rank",
    spellings=("rank",),
    shape=lambda a: SCALAR,
    latex=named("rank"),
    exact=lambda at, node, a: at.rank(a, node.args[0].dims),
    floats=stacks.rank,
    rounding=_rank_error,
    at_large_sizes=True,
    is_algebraic=True,
    facts="""
        [rank-trace]
        title = "The rank is the trace of the projector onto the row space"
        let = { M = "matrix(m, n)" }
        show = "rank(M) == trace(pinv(M) @ M)"
    """,
    hints=Hints(cost=4.0, reads_rank=True),
)

"""Operators that read the eigenvalues or the singular values of a matrix."""

from fractions import Fraction
from math import sqrt
from typing import Any

import numpy as np

from matchproof.theory.operators import stacks
from matchproof.theory.operators.readers import ATOM, POWER, Bound, Errors, Exact, Kernel, Magnitudes, Matrix, Number
from matchproof.theory.operators.record import Hints, Latex, Operator, everywhere
from matchproof.theory.operators.shapes import of_square
from matchproof.theory.sizes import SCALAR, Shape
from matchproof.theory.tree import Expr


def norm_named(subscript: str) -> Latex:
    """LaTeX as a norm with this subscript."""
    return lambda tex, node: ("{" + tex.in_bars(r"\|", node.args[0]) + f"}}_{{{subscript}}}", ATOM)


def eigenvalue_named(subscript: str) -> Latex:
    return lambda tex, node: (rf"\lambda_{{\text{{{subscript}}}}}" + tex.bracketed(tex.latex(node.args[0])), POWER)


def _of_argument(at: Magnitudes, node: Expr) -> Matrix:
    return at.magnitude(node.args[0])


def _spectral_error(errors: Errors, node: Expr, a: Bound) -> float:
    """How far an eigenvalue or a singular value can move: by Weyl, no further than the matrix."""
    return a.error + max(errors.dims(node.args[0])) * errors.unit * a.size


def _exact_largest_eigenvalue(at: Exact, node: Expr, a: Matrix) -> Number:
    at.require(at.is_symmetric(node.args[0]), "an eigenvalue of a matrix that is not symmetric")
    return at.largest_eigenvalue(a, node.args[0].dims)


LARGEST_EIGENVALUE = Operator(
    name="lambda_max",
    spellings=("lambda_max", "λ_max"),
    shape=of_square("lambda_max", SCALAR),
    latex=eigenvalue_named("max"),
    exact=_exact_largest_eigenvalue,
    floats=lambda a: stacks.eigenvalues(a)[..., -1:, :] + stacks.unless_symmetric(a),
    rounding=lambda errors, node, a: Bound(a.size, _spectral_error(errors, node, a)),
    at_large_sizes=True,
    domain=lambda k, a: k.zero(a - a.T),
    facts="""
        [largest-eigenvalue]
        title = "The largest eigenvalue of a symmetric matrix is an eigenvalue, and none exceeds it"
        let = { M = "matrix(n, n)", u = "vector(n)" }
        assume = ["M == M.T"]
        show = "is_psd(lambda_max(M)*eye(n) - M) and exists(u, dot(u, u) == 1 and M @ u == lambda_max(M)*u)"
    """,
    hints=Hints(cost=2.0, is_cubic=True, reads_spectrum=True, magnitude=_of_argument),
)


def _exact_root(at: Exact, node: Expr, a: Matrix) -> Matrix:
    at.require(at.holds(Expr("is_psd", node.args)), "sqrtm of a matrix that is not positive semidefinite")
    return at.matrix_root(a, node.dims)


def _root_error(errors: Errors, node: Expr, a: Bound) -> Bound:
    # The root is ½-Hölder everywhere, and Lipschitz away from singular matrices.
    n, error = errors.dims(node)[0], _spectral_error(errors, node, a)
    least = float(errors.singular_values(node.args[0])[-1])
    return Bound(errors.norm(node), min(sqrt(n * error), error / sqrt(least) if least else np.inf))


MATRIX_ROOT = Operator(
    name="sqrtm",
    spellings=("sqrtm",),
    shape=of_square("sqrtm"),
    latex=lambda tex, node: (tex.raised(node.args[0], "1/2"), POWER),
    exact=_exact_root,
    floats=stacks.root,
    rounding=_root_error,
    at_large_sizes=True,
    domain=lambda k, a: k.psd(a),
    facts="""
        [matrix-root]
        title = "A positive semidefinite matrix has a positive semidefinite square root"
        let = { M = "matrix(n, n)" }
        assume = ["is_psd(M)"]
        show = "is_psd(sqrtm(M)) and sqrtm(M) @ sqrtm(M) == M"
    """,
    hints=Hints(cost=0.6, is_cubic=True, reads_spectrum=True),
)


def _exact_gram(at: Exact, node: Expr, a: Matrix) -> tuple[Matrix, Shape]:
    """AᵀA or AAᵀ, whichever is held in fewer entries, with its shape. Their other eigenvalues are zero."""
    rows, columns = node.args[0].dims
    if a.shape[0] < a.shape[1]:
        a, rows, columns = a.T, columns, rows
    return at.product(a.T, a, (columns, rows, columns)), (columns, columns)


def _nuclear_error(errors: Errors, node: Expr, a: Bound) -> Bound:
    gain = sqrt(min(errors.dims(node.args[0])))
    return Bound(gain * a.size, gain * _spectral_error(errors, node, a))


def _operator_norm(k: Kernel, a: Any) -> Any:
    return k.root(a.T @ a if a.shape[1] == 1 else k.opaque("lambda_max", a.T @ a), 2)


OPERATOR_NORM = Operator(
    name="opnorm",
    spellings=("opnorm",),
    shape=lambda a: SCALAR,
    latex=norm_named(r"\text{op}"),
    exact=lambda at, node, a: at.power(at.largest_eigenvalue(*_exact_gram(at, node, a)), at.number(Fraction(1, 2))),
    floats=lambda a: stacks.singular_values(a)[..., :1, :],
    rounding=lambda errors, node, a: Bound(a.size, _spectral_error(errors, node, a)),
    at_large_sizes=True,
    term=_operator_norm,
    continuous=everywhere,
    hints=Hints(cost=2.0, is_cubic=True, reads_spectrum=True, magnitude=_of_argument),
)

NUCLEAR_NORM = Operator(
    name="nuclear",
    spellings=("nuclear",),
    shape=lambda a: SCALAR,
    latex=norm_named("*"),
    exact=lambda at, node, a: at.trace_of_root(*_exact_gram(at, node, a)),
    floats=lambda a: stacks.singular_values(a).sum(axis=-2, keepdims=True),
    rounding=_nuclear_error,
    at_large_sizes=True,
    term=lambda k, a: k.opaque("sqrtm", a.T @ a).trace(),
    continuous=everywhere,
    hints=Hints(cost=2.0, is_cubic=True, reads_spectrum=True, magnitude=_of_argument),
)

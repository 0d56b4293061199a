"""Operators that lay matrices side by side, so that their sizes add or multiply."""

from math import hypot

import numpy as np

from matchproof.theory.operators.readers import Bound, Matrix
from matchproof.theory.operators.record import TWO, Hints, Operator, everywhere, infix, named
from matchproof.theory.operators.shapes import need
from matchproof.theory.sizes import Shape, plus, times
from matchproof.theory.tree import Expr


def _kronecker(a: Matrix, b: Matrix) -> Matrix:
    """The Kronecker product over the last two axes, of exact numbers or of stacks of floats."""
    blocks = a[..., :, None, :, None] * b[..., None, :, None, :]
    return blocks.reshape(*blocks.shape[:-4], a.shape[-2] * b.shape[-2], a.shape[-1] * b.shape[-1])


KRONECKER_PRODUCT = Operator(
    name="kron",
    spellings=("kron",),
    arity=TWO,
    shape=lambda a, b: (times(a.dims[0], b.dims[0]), times(a.dims[1], b.dims[1])),
    latex=infix(r"\otimes"),
    linearity="multilinear",
    exact=lambda at, node, a, b: _kronecker(a, b),
    floats=_kronecker,
    rounding=lambda errors, node, a, b: errors.product(a, b),
    is_algebraic=True,
    smooth=everywhere,
    facts="""
        [kron-product]
        title = "Kronecker products multiply factor by factor"
        let = { A = "matrix(m, k)", B = "matrix(p, q)", C = "matrix(k, n)", D = "matrix(q, r)" }
        show = "kron(A, B) @ kron(C, D) == kron(A @ C, B @ D)"

        [kron-transpose]
        title = "A Kronecker product is transposed factor by factor"
        let = { A = "matrix(m, n)", B = "matrix(p, q)" }
        show = "kron(A, B).T == kron(A.T, B.T)"

        [kron-trace]
        title = "The trace of a Kronecker product is the product of the traces"
        let = { A = "matrix(m, m)", B = "matrix(n, n)" }
        show = "trace(kron(A, B)) == trace(A)*trace(B)"

        [kron-identity]
        title = "The Kronecker product of two identities is the identity"
        show = "kron(eye(m), eye(n)) == eye(m*n)"

        [kron-row-and-column]
        title = "The Kronecker product of a column and a row, in either order, is their matrix product"
        let = { u = "vector(m)", r = "matrix(1, n)" }
        show = "kron(u, r) == u @ r and kron(r, u) == u @ r"

        [kron-one]
        title = "A Kronecker factor 1 changes nothing"
        let = { A = "matrix(m, n)" }
        show = "kron(1, A) == A and kron(A, 1) == A"

        [kron-psd]
        title = "The Kronecker product of positive semidefinite matrices is one"
        let = { A = "matrix(m, m)", B = "matrix(n, n)" }
        assume = ["is_psd(A)", "is_psd(B)"]
        show = "is_psd(kron(A, B))"
    """,
    hints=Hints(reads_coordinates=True),
)


def _by_columns(a: Matrix) -> Matrix:
    return a.swapaxes(-1, -2).reshape(*a.shape[:-2], -1, 1)


VECTORISATION = Operator(
    name="vec",
    spellings=("vec",),
    shape=lambda a: (times(*a.dims), 1),
    latex=named("vec"),
    linearity="linear",
    exact=lambda at, node, a: _by_columns(a),
    floats=_by_columns,
    rounding=lambda errors, node, a: a,
    is_algebraic=True,
    smooth=everywhere,
    facts="""
        [vec-by-columns]
        title = "The definition of vec: the columns, one below another"
        let = { M = "matrix(m, n)" }
        show = "vec(M) == sum(kron(unit(j), M @ unit(j)), j, n)"
    """,
    hints=Hints(reads_coordinates=True),
)


def _stacked_shape(a: Expr, b: Expr) -> Shape:
    need(a.dims[1] == b.dims[1], "blocks that stand above each other need the same number of columns", a, b)
    return plus(a.dims[0], b.dims[0]), a.dims[1]


def _stacked(a: Matrix, b: Matrix) -> Matrix:
    outer = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    return np.concatenate([np.broadcast_to(x, outer + x.shape[-2:]) for x in (a, b)], axis=-2)


# One matrix above another. Every block matrix is made of these and of transposes.
ABOVE = Operator(
    name="above",
    spellings=("vstack",),
    arity=TWO,
    shape=_stacked_shape,
    latex=named("vstack"),
    linearity="linear",
    exact=lambda at, node, a, b: _stacked(a, b),
    floats=_stacked,
    rounding=lambda errors, node, a, b: Bound(
        hypot(a.size, b.size), hypot(a.error, b.error), max(a.denominator, b.denominator)
    ),
    is_algebraic=True,
    term=lambda k, a, b: k.above(a, b),
    smooth=everywhere,
    facts="""
        [blocks]
        title = "The two parts of a stacked vector are orthogonal, and make up the whole"
        define = { J = "vstack(eye(m), zeros(n, m))", K = "vstack(zeros(m, n), eye(n))" }
        show = "J.T @ J == eye(m) and K.T @ K == eye(n) and J.T @ K == 0 and J @ J.T + K @ K.T == eye(m + n)"
    """,
    hints=Hints(reads_coordinates=True),
)

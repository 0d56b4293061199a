"""Functions of one vector that are no sums over its entries, or whose floats need care."""

from functools import reduce
from math import expm1, log, prod
from typing import Any

import numpy as np

from matchproof.theory.operators.readers import Bound, Errors, Exact, Kernel, Matrix, Number
from matchproof.theory.operators.record import Hints, Operator, everywhere, named
from matchproof.theory.operators.shapes import of_vector
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import Expr

LARGEST_ENTRY = Operator(
    name="max_entry",
    spellings=("max",),
    shape=of_vector("max of one argument", SCALAR),
    latex=named("max"),
    exact=lambda at, node, v: reduce(at.larger, v.flat),
    floats=lambda v: v.max(axis=-2, keepdims=True),
    rounding=lambda errors, node, v: v,
    at_large_sizes=True,
    is_algebraic=True,
    continuous=everywhere,
    facts="""
        [largest-entry]
        title = "The maximum of a vector is one of its entries, and at least each"
        let = { v = "vector(n)" }
        show = "forall(i, n, v[i] <= max(v)) and exists(i, n, v[i] == max(v))"
    """,
    hints=Hints(reads_coordinates=True, magnitude=lambda at, node: at.magnitude(node.args[0])),
)


def _product_error(errors: Errors, node: Expr, v: Bound) -> Bound:
    # Each factor moves by at most the error of the whole vector.
    factors = errors.entries(node.args[0])
    size = prod(abs(factors))
    return Bound(size, prod(abs(factors) + v.error) - size + len(factors) * errors.unit * size)


PRODUCT_OF_ENTRIES = Operator(
    name="entry_product",
    spellings=("prod",),
    shape=of_vector("prod of one argument", SCALAR),
    latex=named("prod"),
    exact=lambda at, node, v: at.product_of_entries(v[:, 0], node.args[0].dims[0]),
    floats=lambda v: v.prod(axis=-2, keepdims=True),
    rounding=_product_error,
    at_large_sizes=True,
    is_algebraic=True,
    term=lambda k, v: k.det(k.diag(v)),
    # As for any determinant, the kernel's derivative needs the inverse.
    smooth=lambda k, v: k.negation(k.zero(k.det(k.diag(v)))),
    facts="""
        [product-of-exponentials]
        title = "A diagonal determinant is the product of its entries, into which exp turns their sum"
        let = { v = "vector(n)" }
        show = "prod(exp(v)) == exp(sum(v))"
    """,
    hints=Hints(reads_coordinates=True),
)


def _exact_partition(at: Exact, node: Expr, v: Matrix) -> tuple[Matrix, Number]:
    """The exponentials of the entries less the first, and their sum. So equal entries give rational weights."""
    weights = np.array([[at.exp(x - v[0, 0]) if k else at.number(1)] for k, x in enumerate(v.flat)], dtype=object)
    return weights, at.total(weights[:, 0], node.args[0].dims[0])


def _exact_softmax(at: Exact, node: Expr, v: Matrix) -> Matrix:
    weights, whole = _exact_partition(at, node, v)
    return at.scaled(weights, at.reciprocal(whole))


def _float_logsumexp(v: Matrix) -> Matrix:
    return np.logaddexp.reduce(v, axis=-2, keepdims=True)


def _partition(k: Kernel, v: Any) -> Any:
    return k.over_positions(v.shape[0], v.free, lambda unit: k.opaque("exp", unit.T @ v))


def _softmax(k: Kernel, v: Any) -> Any:
    weights = k.over_positions(v.shape[0], v.free, lambda unit: k.opaque("exp", unit.T @ v) * unit)
    return weights * k.inverse(_partition(k, v))


def _softmax_error(errors: Errors, node: Expr, v: Bound) -> Bound:
    # Moving the entries by e changes each probability by a factor within exp(±2e).
    size = errors.norm(node)
    return Bound(size, size * (expm1(2 * v.error) + (errors.dims(node)[0] + 2 * v.size) * errors.unit))


SOFTMAX = Operator(
    name="softmax",
    spellings=("softmax",),
    shape=of_vector("softmax"),
    latex=named("softmax"),
    exact=_exact_softmax,
    floats=lambda v: np.exp(v - _float_logsumexp(v)),
    rounding=_softmax_error,
    at_large_sizes=True,
    term=_softmax,
    smooth=everywhere,
    hints=Hints(cost=0.05, reads_coordinates=True),
)


def _logsumexp_error(errors: Errors, node: Expr, v: Bound) -> Bound:
    # It is 1-Lipschitz, and the sum under the logarithm has a relative error.
    n = errors.dims(node.args[0])[0]
    return Bound(errors.norm(node) + log(n), v.error + (n + v.size) * errors.unit)


LOG_SUM_EXP = Operator(
    name="logsumexp",
    spellings=("logsumexp", "lse"),
    shape=of_vector("logsumexp", SCALAR),
    latex=named("logsumexp"),
    exact=lambda at, node, v: v[0, 0] + at.log(_exact_partition(at, node, v)[1]),
    floats=_float_logsumexp,
    rounding=_logsumexp_error,
    at_large_sizes=True,
    term=lambda k, v: k.opaque("log", _partition(k, v)),
    smooth=everywhere,
    hints=Hints(cost=0.1, reads_coordinates=True, magnitude=lambda at, node: 1 + at.magnitude(node.args[0])),
)

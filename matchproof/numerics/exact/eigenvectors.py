"""Eigenvectors, as the values at which a quantified statement about a spectrum is most likely to be settled."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cmp_to_key

import numpy as np

from matchproof.numerics.exact import elimination
from matchproof.numerics.exact.field import Matrix, Number, Undecided, Undefined, multiplied
from matchproof.numerics.exact.scope import Scope
from matchproof.theory.tree import Expr

MAX_SIZE = 4
_SPECTRAL = ("lambda_max", "opnorm", "nuclear")


def decomposition(at: Scope, a: Matrix) -> tuple[list[Number], Matrix]:
    """The eigenvalues of a symmetric matrix from the largest, and orthonormal eigenvectors as columns."""
    if (spectrum := at.self_adjoint(a).spectrum()) is None:
        raise Undecided("eigenvectors are found only for exact eigenvalues")
    values, columns = [], list[Matrix]()

    def descending(x: Number, y: Number) -> int:
        return at.sign(y - x)

    for value in sorted((value for value, _ in spectrum), key=cmp_to_key(descending)):
        at.meter.spent += a.size * len(a) // 3
        found = list[Matrix]()
        for v in _kernel(at, a - at.scaled(at.identity(len(a)), value)):
            for u in found:
                v = v - at.scaled(u, (u * v).sum() * at.reciprocal((u * u).sum()))
            found.append(v)
        values += [value] * len(found)
        columns += [at.scaled(u, at.power((u * u).sum(), at.number(Fraction(-1, 2)))) for u in found]
    return values, np.hstack(columns)


def _kernel(at: Scope, a: Matrix) -> Iterator[Matrix]:
    reduced, pivots, _ = elimination.echelon(at.field, a, len(a))
    for free in (j for j in range(len(a)) if j not in pivots):
        v = at.unit(len(a), free)
        v[pivots, 0] = -reduced[: len(pivots), free]
        yield v


def instances(at: Scope, quantifier: Expr) -> Iterator[Matrix]:
    """Values for the variable: each eigenvector of a matrix in the body, or the leading ones side by side.

    For a matrix that is not symmetric they are the singular vectors. Nothing here is trusted: each is only tried.
    """
    x, body = quantifier.value, quantifier.args[0]
    rows, columns = at.dims(x.shape)
    if x.kind not in ("vector", "matrix", "orthonormal") or not columns <= rows <= MAX_SIZE:
        return
    seen = list[Matrix]()
    for node in body.walk():
        is_applied = quantifier.op == "exists" and node.op == "@" and node.args[1].value == x
        if (is_applied or node.op in _SPECTRAL) and node.args[0].free <= at.values.keys() - {x.name}:
            for a in _symmetric_parts(at, node.args[0]):
                if len(a) == rows and not any((a == other).all() for other in seen):
                    seen.append(a)
                    _, frame = decomposition(at, a)
                    yield from (frame[:, k : k + columns] for k in range(rows - columns + 1))


def _symmetric_parts(at: Scope, node: Expr) -> list[Matrix]:
    with suppress(Undefined):
        a = at.value(node)
        if node.dims[0] == node.dims[1] and at.is_symmetric(node):
            return [a]
        return [multiplied(a.T, a), multiplied(a, a.T)]
    return []

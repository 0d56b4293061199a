"""Linear algebra by elimination, over any of the fields."""

import numpy as np

from matchproof.numerics.exact.field import Field, Matrix, Number, Undefined, filled, multiplied
from matchproof.numerics.exact.polynomial import Polynomial, known


def identity(field: Field, n: int) -> Matrix:
    matrix = filled(n, n, field.number(0))
    for i in range(n):
        matrix[i, i] = field.number(1)
    return matrix


def echelon(field: Field, matrix: Matrix, columns: int) -> tuple[Matrix, list[int], Number]:
    """The reduced form on the first `columns` columns, their pivots, and the signed product of the pivots."""
    rows = [list(map(known, row)) for row in matrix]
    pivots: list[int] = []
    product = field.number(1)
    for j in range(columns):
        top = len(pivots)
        found = next((i for i in range(top, len(rows)) if field.sign(rows[i][j])), None)
        if found is None:
            continue
        rows[top], rows[found] = rows[found], rows[top]
        pivot = rows[top][j]
        product = product * (pivot if found == top else -pivot)
        scale = field.number(1) / pivot
        rows[top] = [entry * scale for entry in rows[top]]
        for i, row in enumerate(rows):
            if i != top:
                rows[i] = [entry - row[j] * above for entry, above in zip(row, rows[top], strict=True)]
        pivots.append(j)
    return np.array(rows, dtype=object), pivots, product


def rank(field: Field, matrix: Matrix) -> int:
    return len(echelon(field, matrix, matrix.shape[1])[1])


def det(field: Field, matrix: Matrix) -> Number:
    if len(matrix) <= 4 and any(isinstance(entry, Polynomial) for entry in matrix.flat):
        return _expanded_det(matrix)
    _, pivots, product = echelon(field, matrix, len(matrix))
    return product if len(pivots) == len(matrix) else field.number(0)


def _expanded_det(matrix: Matrix) -> Number:
    """The determinant by Laplace's expansion, which needs no division."""
    if len(matrix) == 1:
        return matrix[0, 0]
    terms = [entry * _expanded_det(np.delete(matrix[1:], j, axis=1)) for j, entry in enumerate(matrix[0])]
    return sum((-term if j % 2 else term for j, term in enumerate(terms[1:], 1)), terms[0])


def inv(field: Field, matrix: Matrix) -> Matrix:
    n = len(matrix)
    reduced, pivots, _ = echelon(field, np.hstack([matrix, identity(field, n)]), n)
    if len(pivots) < n:
        raise Undefined("inv of a singular matrix")
    return reduced[:, n:]


def pinv(field: Field, matrix: Matrix, weights: tuple[Matrix, Matrix] | None = None) -> Matrix:
    """The pseudo-inverse. With M = CF of full rank factors, M⁺ = F*(C*MF*)⁻¹C*.

    The adjoints are transposes, unless `weights` gives the squared lengths of the bases of rows and of columns.
    """
    reduced, pivots, _ = echelon(field, matrix, matrix.shape[1])
    if not pivots:
        return filled(matrix.shape[1], matrix.shape[0], field.number(0))
    c, f = matrix[:, pivots], reduced[: len(pivots)]
    if weights:
        c, f = c * weights[0], f / weights[1].T
    return multiplied(f.T, inv(field, multiplied(c.T, matrix, f.T)), c.T)


def is_positive(field: Field, matrix: Matrix, *, strictly: bool) -> bool:
    """Whether the matrix is symmetric with no negative pivot. A zero pivot is allowed only in a zero row."""
    n = len(matrix)
    rows = [list(map(known, row)) for row in matrix]
    if any(field.sign(rows[i][j] - rows[j][i]) for i in range(n) for j in range(i)):
        return False
    for k in range(n):
        sign = field.sign(rows[k][k])
        if sign < 0 or (sign == 0 and (strictly or any(field.sign(entry) for entry in rows[k][k + 1 :]))):
            return False
        for i in range(k + 1, n) if sign else ():
            factor = rows[k][i] / rows[k][k]
            for j in range(i, n):
                rows[i][j] = rows[i][j] - factor * rows[k][j]
    return True

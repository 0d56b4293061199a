"""Linear algebra by elimination, over any of the fields."""

from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from matchproof.numerics.exact.duals import moves
from matchproof.numerics.exact.elementary import Elementary, Kind, holds_atom
from matchproof.numerics.exact.field import Field, Matrix, Number, Undecided, Undefined, filled, mapped, multiplied
from matchproof.numerics.exact.polynomial import Polynomial, known


def identity(field: Field, n: int) -> Matrix:
    matrix = filled(n, n, field.number(0))
    for i in range(n):
        matrix[i, i] = field.number(1)
    return matrix


def first_nonzero(field: Field, numbers: Iterable[Number]) -> int | None:
    """The position of the first number that is certainly not zero, even past one in doubt; None if all are zero."""
    doubt = None
    for k, x in enumerate(numbers):
        try:
            if field.sign(known(x)):
                return k
        except Undecided as error:
            doubt = error
    if doubt:
        raise doubt
    return None


def echelon(field: Field, matrix: Matrix, columns: int) -> tuple[Matrix, list[int], Number]:
    """The reduced form on the first `columns` columns, their pivots, and the signed product of the pivots."""
    rows = [list(map(known, row)) for row in matrix]
    pivots: list[int] = []
    product = field.number(1)
    for j in range(columns):
        top = len(pivots)
        if (found := first_nonzero(field, (row[j] for row in rows[top:]))) is None:
            continue
        found += top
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
    # Quotients of symbols grow at each step of an elimination.
    if len(matrix) <= 4 and any(isinstance(entry, Polynomial | Elementary) for entry in matrix.flat):
        return _expanded_det(matrix)
    try:
        _, pivots, product = echelon(field, matrix, len(matrix))
    except Undecided:
        if not any(map(moves, matrix.flat)):
            raise
        # A determinant is smooth at a singular matrix too, where elimination is not.
        return characteristic(field, -matrix)[0][0]
    return product if len(pivots) == len(matrix) else field.number(0)


def _expanded_det(matrix: Matrix) -> Number:
    """The determinant by Laplace's expansion, which needs no division."""
    if len(matrix) == 1:
        return matrix[0, 0]
    terms = [entry * _expanded_det(np.delete(matrix[1:], j, axis=1)) for j, entry in enumerate(matrix[0])]
    return sum((-term if j % 2 else term for j, term in enumerate(terms[1:], 1)), terms[0])


def characteristic(field: Field, matrix: Matrix) -> tuple[list[Number], Matrix]:
    """The coefficients of det(xI − A), lowest first, and the adjugate of −A. Faddeev-LeVerrier needs no pivot."""
    one = identity(field, len(matrix))
    coefficients, product = [field.number(1)], filled(len(matrix), len(matrix), field.number(0))
    for k in range(1, len(matrix) + 1):
        adjugate = product + one * filled(1, 1, coefficients[0])
        product = multiplied(matrix, adjugate)
        coefficients.insert(0, product.trace() * field.number(Fraction(-1, k)))
    return coefficients, adjugate


def inv(field: Field, matrix: Matrix) -> Matrix:
    n = len(matrix)
    if 2 < n <= 4 and any(holds_atom(x, Kind.ROOT) or holds_atom(x, Kind.BALL) for x in matrix.flat):
        # Each pivot would nest one more quotient, where Cramer's rule has just one.
        (determinant, *_), adjugate = characteristic(field, -mapped(known, matrix))
        if not field.sign(determinant):
            raise Undefined("inv of a singular matrix")
        return adjugate * filled(1, 1, field.number(1) / determinant)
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
    """Whether the matrix is symmetric, and positive semidefinite or definite."""
    gaps = (matrix[i, j] - matrix[j, i] for i in range(len(matrix)) for j in range(i))
    return first_nonzero(field, gaps) is None and has_positive_pivots(field, matrix, strictly=strictly)


def has_positive_pivots(field: Field, matrix: Matrix, *, strictly: bool) -> bool:
    """Whether the symmetric matrix with this upper triangle has no negative pivot, and a zero only in a zero row."""
    n = len(matrix)
    rows = [list(map(known, row)) for row in matrix]
    for k in range(n):
        sign = field.sign(rows[k][k])
        if sign < 0 or (sign == 0 and (strictly or first_nonzero(field, rows[k][k + 1 :]) is not None)):
            return False
        for i in range(k + 1, n) if sign else ():
            factor = rows[k][i] / rows[k][k]
            for j in range(i, n):
                rows[i][j] = rows[i][j] - factor * rows[k][j]
    return True

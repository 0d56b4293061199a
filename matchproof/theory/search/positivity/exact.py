"""Exact linear algebra that the programmes share. A column is a mapping from the names of rows to its entries."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from flint import fmpq_mat
from scipy import sparse
from scipy.optimize import linprog

from matchproof.theory.rationals import to_flint, to_fraction

Column = Mapping[Any, Fraction]


def forced_rows(target: Column, columns: Iterable[tuple[Column, bool]]) -> set[Hashable] | None:
    """The rows that force each column in them to have weight zero, or None if the target is out of reach.

    Each column comes with whether its weight is non-negative. Such columns cannot cancel where they have one sign.
    """
    signs: dict[Hashable, int] = {}
    for column, is_signed in columns:
        for key, c in column.items():
            sign = 0 if not is_signed else 1 if c.numerator > 0 else -1
            signs[key] = sign if signs.get(key, sign) == sign else 0
    if any(key not in signs or signs[key] * c.numerator < 0 for key, c in target.items()):
        return None
    return {key for key, sign in signs.items() if sign and key not in target}


def echelon(target: Column, columns: Sequence[Column]) -> list[dict[int, Fraction]] | None:
    """The reduced equations on weights that give the target, which is the last column. None if no weights do."""
    rows = {key: k for k, key in enumerate(dict.fromkeys(key for column in (*columns, target) for key in column))}
    system = fmpq_mat(len(rows), len(columns) + 1)
    for place, column in enumerate((*columns, target)):
        for key, c in column.items():
            system[rows[key], place] = to_flint(c)
    reduced, rank = system.rref()
    equations = [{k: to_fraction(c) for k, c in enumerate(row) if c} for row in reduced.tolist()[:rank]]
    return None if any(min(equation) == len(columns) for equation in equations) else equations


def nonnegative(target: Column, columns: Sequence[Column]) -> list[Fraction] | None:
    """Exact non-negative weights with which the columns add up to the target. Floats choose the columns."""
    rows = {key: k for k, key in enumerate(dict.fromkeys(key for column in (target, *columns) for key in column))}
    entries = [(float(c), rows[key], j) for j, column in enumerate(columns) for key, c in column.items()]
    data, *places = zip(*entries, strict=True)
    matrix = sparse.coo_matrix((data, places), (len(rows), len(columns)))
    found = linprog(
        [0] * len(columns), A_eq=matrix, b_eq=[float(target.get(key, 0)) for key in rows], method="highs-ds"
    )
    used = [j for j, x in enumerate(found.x) if x > 1e-11] if found.status == 0 else []
    if not used or (equations := echelon(target, [columns[j] for j in used])) is None:
        return None
    weights = dict(zip(used, corrected([Fraction(0)] * len(used), equations), strict=True))
    return [weights.get(j, Fraction(0)) for j in range(len(columns))] if min(weights.values()) >= 0 else None


def corrected(guesses: Sequence[Fraction], equations: list[dict[int, Fraction]]) -> list[Fraction]:
    """Weights that meet the equations of `echelon`: the guesses, but for the first unknown of each equation."""
    values = [*guesses, Fraction(-1)]
    for equation in equations:
        pivot = min(equation)
        values[pivot] = -sum((c * values[k] for k, c in equation.items() if k != pivot), Fraction(0))
    return values[:-1]

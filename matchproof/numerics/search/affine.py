"""Solves exactly for one variable, where conditions are affine in it."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from flint import fmpq, fmpq_mat

from matchproof.numerics.exact import elimination
from matchproof.numerics.exact.draws import Palette, eye
from matchproof.numerics.exact.evaluator import Evaluator
from matchproof.numerics.exact.field import Matrix, NeedsSymbols, Undecided, Undefined, mapped
from matchproof.numerics.exact.point import Point, exactly
from matchproof.numerics.exact.polynomial import terms_of
from matchproof.numerics.exact.probabilities import PROBABILITY_TYPES, as_rows, normalised
from matchproof.numerics.exact.rational import RationalField
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.exact.symbolic import SymbolicField
from matchproof.numerics.search import lines
from matchproof.numerics.search.formulas import formula
from matchproof.theory.operators import OPERATORS
from matchproof.theory.operators.degrees import degree_in
from matchproof.theory.rationals import simplest, to_fraction
from matchproof.theory.tree import SYMMETRIC_TYPES, Expr, Variable

MAX_UNKNOWNS, MAX_IRRATIONAL_UNKNOWNS = 40, 4
_AFFINE = ("sum", "==", "forall", "is_psd", "is_pd", "limit")


@lru_cache(maxsize=4096)
def degree(node: Expr, name: str) -> int:
    """The degree in a variable: 0, 1, or 2 for anything that is not affine."""
    if name not in node.free or node.op == "var":
        return int(name in node.free)
    degrees = [degree(arg, name) for arg in node.args]
    linearity = OPERATORS[node.op].linearity if node.op in OPERATORS else None
    if linearity == "multilinear":
        return min(sum(degrees), 2)
    if node.op == "derivative":
        body, point, direction = degrees
        # The derivative of a quadratic is affine.
        is_quadratic = degree_in(node.args[0], frozenset([name, node.value.name])) <= 2
        return 2 if direction else max(point, 1) if is_quadratic else 2 if point else body
    if node.op in ("/", "provided"):
        return 2 if degrees[1] else degrees[0]
    return max(degrees) if linearity or node.op in _AFFINE else 2


def _residuals(at: Evaluator, node: Expr, slack: dict[Expr, Matrix], palette: Palette | None) -> list[object]:
    """Numbers that all vanish only where the condition holds. Given a palette, M ⪰ 0 becomes M = a draw."""
    match node.op:
        case "==":
            return [c for x in (at.value(node.args[0]) - at.value(node.args[1])).flat for c in terms_of(x).values()]
        case "forall" if node.value.kind == "index":
            return [entry for case in at.cases(node.value) for entry in _residuals(case, node.args[0], slack, palette)]
        case "forall" if node.args[0].op in ("==", "forall"):
            return _residuals(at.generic(node.value), node.args[0], slack, None)
        case "is_psd" | "is_pd" if palette:
            matrix = at.value(node.args[0])
            if node not in slack:
                slack[node] = mapped(at.field.number, palette.draw(node.op[3:], *matrix.shape))
            return list((matrix - slack[node]).flat)
    return []


def solutions(
    point: Point, variable: Variable, conditions: tuple[Expr, ...], palette: Palette, meter: Meter
) -> Iterator[Matrix]:
    """Values of the variable that meet those conditions so far that are affine in it."""
    value, failing = point.values[variable.name], conditions[-1]
    basis = lines.coordinates(variable, *value.shape)
    slack: dict[Expr, Matrix] = {}
    if failing.written.op == "covers" and variable.name in failing.written.args[0].free:
        yield from _widened(point, variable, failing.written, meter)
    if degree(failing, variable.name) != 1 or not basis:
        return

    def residual(trial: Matrix) -> list[object]:
        at = point.updated(variable.name, trial).evaluator(RationalField(), meter)
        found = _residuals(at, failing, slack, palette)
        earlier = [c for c in conditions[:-1] if degree(c, variable.name) == 1] if found else []
        found += [entry for condition in earlier for entry in _residuals(at, condition, slack, None)]
        if not found or len(basis) > MAX_UNKNOWNS or not all(isinstance(entry, fmpq) for entry in found):
            raise Undecided
        return found

    try:
        centre = np.array(residual(value), dtype=object)
        slopes = [np.array(residual(value + direction), dtype=object) - centre for direction in basis]
    except (Undefined, Undecided):
        return
    # A random order of the columns varies which coordinates move.
    start = palette.choose(len(basis))
    order = [*range(start, len(basis)), *range(start)]
    reduced, rank = fmpq_mat(np.column_stack([*(slopes[k] for k in order), -centre]).tolist()).rref()
    for row in reduced.tolist()[:rank]:
        pivot = next(k for k, entry in enumerate(row) if entry != 0)
        if pivot == len(basis):
            return
        value = value + basis[order[pivot]] * to_fraction(row[-1])
    if variable.kind in PROBABILITY_TYPES and value.min() < 0:
        yield from _drawn_inside(point, variable, value)
        return
    yield value
    if variable.kind in SYMMETRIC_TYPES:
        # Squaring keeps the range, the kernel and all that commutes, and is never indefinite.
        yield value @ value
        yield value @ value + eye(len(value))


def irrational_solutions(point: Point, variable: Variable, equation: Expr, meter: Meter) -> Iterator[Matrix]:
    """A value that meets an affine equation with irrational terms, such as p == softmax(x), if it is short."""
    basis = lines.coordinates(variable, *point.dims(variable))

    def solved(at: Evaluator) -> Matrix:
        value, directions = at.values[variable.name], [mapped(at.number, direction) for direction in basis]

        def residual(move: Matrix | int) -> Matrix:
            return np.array(_residuals(at.binding({variable.name: value + move}), equation, {}, None), dtype=object)

        if not isinstance(at.field, SymbolicField):
            raise Undecided if point.is_rational and all(isinstance(x, fmpq) for x in residual(0)) else NeedsSymbols
        centre = residual(0)
        system = np.column_stack([*(residual(direction) - centre for direction in directions), -centre])
        reduced, pivots, _ = elimination.echelon(at.field, system, len(basis))
        moves = (at.scaled(directions[pivot], row[-1]) for pivot, row in zip(pivots, reduced, strict=False))
        return mapped(formula, sum(moves, value))

    if degree(equation, variable.name) == 1 and 0 < len(basis) <= MAX_IRRATIONAL_UNKNOWNS:
        try:
            found = exactly(point, meter, solved)
        except (Undefined, Undecided):
            return
        yield found


def _drawn_inside(point: Point, variable: Variable, solution: Matrix) -> Iterator[Matrix]:
    """Mixtures of a solution that has negative entries with probabilities that often solve the same equations.

    Those are the uniform ones, and the chains that jump straight to a vector of the point.
    """
    centre = lines.uniform(point, variable)
    rows, n = as_rows(variable.kind, centre).shape
    vectors = (normalised("simplex", x) for x in point.values.values() if np.shape(x) == (n, 1) and rows > 1)
    for anchor in (*(np.vstack([x.T] * rows) for x in vectors), centre):
        line = lines.line_by(point.updated(variable.name, anchor), variable, solution)
        if line.ends and (reach := line.ends[1]):
            yield line.at(simplest(reach / 2, reach)).values[variable.name]


def _widened(point: Point, variable: Variable, covers: Expr, meter: Meter) -> Iterator[Matrix]:
    """The value A + SSᵀ, which covers S when A is positive semidefinite."""
    value, s = point.values[variable.name], rational_value(point, covers.args[1], meter)
    if s is not None and value.shape == (len(s), len(s)):
        yield value + s @ s.T


def rational_value(point: Point, node: Expr, meter: Meter) -> Matrix | None:
    try:
        value = point.evaluator(RationalField(), meter).value(node)
    except (Undefined, Undecided):
        return None
    return mapped(to_fraction, value) if all(isinstance(entry, fmpq) for entry in value.flat) else None

"""Reads a stored point back. It is the inverse of `Point.as_json`, and no text in it is ever run."""

import re
from fractions import Fraction
from operator import add, mul, neg, sub, truediv
from typing import Any

from flint import fmpq

from matchproof.checking.replay.functions import fields, listed, read_function
from matchproof.checking.replay.stored import NotConfirmed
from matchproof.numerics.exact import compact
from matchproof.numerics.exact.evaluator import Evaluator
from matchproof.numerics.exact.field import Matrix, Undecided, Undefined, filled
from matchproof.numerics.exact.point import LARGEST_SIZE, LargePoint, Point
from matchproof.numerics.exact.rational import precise
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.exact.symbolic import SymbolicField
from matchproof.numerics.exact.values import AbstractValue, FiniteLaw, Terms
from matchproof.numerics.exact.window import SPECIAL
from matchproof.theory.language.claim import Claim, declarations
from matchproof.theory.language.parser import Parser
from matchproof.theory.language.spelling import ExpressionError, read
from matchproof.theory.operators.shapes import describe
from matchproof.theory.rationals import to_fraction
from matchproof.theory.sizes import Shape, length
from matchproof.theory.tree import Expr, Variable, use

# Of a point whose values are written out in full.
MAX_SIZE = 1_000
MAX_DIGITS = 200_000
# Of a sequence or a law, and of a size that only counts.
MAX_TERMS = 100_000

RATIONAL = re.compile(r"-?[0-9]+(?:/0*[1-9][0-9]*)?")
_ARITHMETIC: dict[str, Any] = {"neg": neg, "+": add, "-": sub, "*": mul, "/": truediv, "**": pow}
_CONSTANT = ("number", *_ARITHMETIC, "sqrt", "exp", "log", "abs", "pi")


def read_number(text: Any) -> Any:
    """A Fraction, or a SymPy constant if the number is irrational."""
    if isinstance(text, str) and len(text) > MAX_DIGITS:
        raise NotConfirmed(f"a number may have at most {MAX_DIGITS:,} digits")
    if type(text) is int or (isinstance(text, str) and RATIONAL.fullmatch(text)):
        return Fraction(text)
    if not isinstance(text, str):
        raise NotConfirmed(f'{text!r:.40} is not an exact string such as "3/4"')
    try:
        tree = Parser(declarations({"define": {"E": "exp(1)"}}), read("value", text)).expression()
        if any(node.op not in _CONSTANT for node in tree.walk()):
            raise ExpressionError("only arithmetic, roots, exp, log and pi may be used")
        if tree.constant is not None:
            return tree.constant
        with precise():
            value = Evaluator(SymbolicField(), {}, {}, Meter()).value(tree)[0, 0]
    except (ExpressionError, Undefined, Undecided) as error:
        raise NotConfirmed(f"{text!r:.40} is not a real number: {error}") from None
    return to_fraction(value) if isinstance(value, fmpq) else _as_sympy(tree)


def _as_sympy(node: Expr) -> Any:
    import sympy as sp

    if node.constant is not None:
        return sp.Rational(node.constant.numerator, node.constant.denominator)
    if node.op == "pi":
        return sp.pi
    return (_ARITHMETIC.get(node.op) or getattr(sp, node.op.replace("abs", "Abs")))(*map(_as_sympy, node.args))


def read_value(stored: Any, point: Point, shape: Shape, depth: int) -> Matrix:
    """The inverse of `Point.written`."""
    extent, held = point.extent(shape), point.held(shape)
    if extent == held:
        return read_matrix(stored, *extent, depth)
    if not isinstance(stored, dict) or stored.get("shape") != list(extent[:depth]):
        raise NotConfirmed(f"expected {describe(extent)}, as a table with its shape and entries")
    core = compact.core(stored)
    read_matrix(core, len(core), len(core[0]), 2)
    for count, whole, kept in zip((len(core), len(core[0])), extent, held, strict=True):
        if count > (whole if whole == kept else SPECIAL + 1):
            raise NotConfirmed(f"along a large size, the entries must repeat from position {SPECIAL} at the latest")
    if "diagonal" in stored and not (extent[0] == extent[1] and held[0] == held[1] and len(core) == len(core[0])):
        raise NotConfirmed("only a square matrix has a diagonal")
    return read_matrix(compact.first(stored, *held), *held, 2)


def read_matrix(stored: Any, rows: int, columns: int, depth: int) -> Matrix:
    table = stored if depth else [stored]
    table = [[entry] for entry in table] if depth < 2 and isinstance(table, list) else table
    if (
        not isinstance(table, list)
        or len(table) != rows
        or any(type(r) is not list or len(r) != columns for r in table)
    ):
        raise NotConfirmed(f"expected {describe((rows, columns))}{' in a list' * (rows == columns == 1)}")
    matrix = filled(rows, columns, None)
    for i, row in enumerate(table):
        matrix[i] = [read_number(entry) for entry in row]
    return matrix


def _abstract_value(variable: Variable, stored: Any, point: Point) -> AbstractValue:
    def parts(values: Any, what: str) -> tuple[Matrix, ...]:
        return tuple(_value(variable.element, part, point) for part in listed(values, what, MAX_TERMS))

    try:
        if variable.kind == "function":
            return read_function(stored, length(variable.sizes[0], point.sizes), point.dims(variable)[0], read_matrix)
        if variable.kind == "sequence":
            return Terms(parts(fields(stored, "terms")[0], "terms"))
        atoms, weights = fields(stored, "atoms", "weights")
        return FiniteLaw(parts(atoms, "atoms"), tuple(map(read_number, listed(weights, "weights", MAX_TERMS))))
    except ValueError as error:
        raise NotConfirmed(str(error)) from None


def _value(variable: Variable, stored: Any, point: Point) -> Matrix:
    if variable.kind != "index":
        return read_value(stored, point, variable.shape, variable.axes)
    rows = point.dims(variable)[0]
    end = rows if rows == point.extent(variable.shape)[0] else SPECIAL
    if type(stored) is not int or not 0 <= stored < end:
        raise NotConfirmed(f"expected a position from 0 to {end - 1}")
    unit = filled(rows, 1, Fraction(0))
    unit[stored, 0] = Fraction(1)
    return unit


def read_point(claim: Claim, stored: Any) -> Point:
    """The stored point. Raises NotConfirmed unless it gives every size and variable its shape, and no more."""
    if not isinstance(stored, dict):
        raise NotConfirmed("it is missing" if stored is None else "it is not a table of values")
    names = [*claim.sizes, *(variable.name for variable in claim.variables)]
    for name in names:
        if name not in stored:
            raise NotConfirmed(f"it gives no value for {name}")
    for name in stored:
        if name not in names:
            raise NotConfirmed(f"it gives {name!r:.40}, which is not a size or a free variable of the statement")
    for name in claim.sizes:
        if type(stored[name]) is not int or not 1 <= stored[name] <= LARGEST_SIZE:
            raise NotConfirmed(f"the size {name} is not a whole number from 1 to {LARGEST_SIZE:,}")
    sizes = {name: stored[name] for name in claim.sizes}
    large = LargePoint(sizes, {}, claim.compound_sizes)
    is_listed = any(isinstance(stored[v.name], list) for v in claim.variables if large.dims(v) != large.extent(v.shape))
    point = large if large.is_compact and not is_listed and claim.is_about_matrices else Point(sizes, {})
    if not claim.is_about_matrices:
        shapes = [node.shape for node in (*claim.whole.walk(), *map(use, claim.variables)) if node.shape]
        shapes += [(v.sizes[0], 1) for v in claim.variables if v.kind == "function"]
        if large.largest > MAX_TERMS or any(max(point.extent(shape)) > MAX_SIZE for shape in shapes):
            raise NotConfirmed(f"here a count is at most {MAX_TERMS:,}, and a side of a matrix at most {MAX_SIZE:,}")
    if large.largest > LARGEST_SIZE:
        raise NotConfirmed(f"a sum or product of sizes is larger than {LARGEST_SIZE:,}")
    if is_listed and claim.is_about_matrices and large.largest > MAX_SIZE:
        raise NotConfirmed(f"a point whose values are listed in full has sizes from 1 to {MAX_SIZE:,}")
    for variable in claim.variables:
        try:
            reader = _abstract_value if variable.of else _value
            point = point.updated(variable.name, reader(variable, stored[variable.name], point))
        except NotConfirmed as error:
            raise NotConfirmed(f"{variable.name}: {error}") from None
    assert point.is_sound(claim)
    return point

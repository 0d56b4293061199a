"""Exact search along a line: the places where some comparison in a claim changes its answer."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any

from flint import fmpq_poly

from matchproof.numerics.exact.draws import Palette, exact
from matchproof.numerics.exact.evaluator import Evaluator
from matchproof.numerics.exact.field import Matrix, Undecided, Undefined, filled, mapped
from matchproof.numerics.exact.point import Point
from matchproof.numerics.exact.rational import RationalField, precise
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.radicals import radicals
from matchproof.theory.rationals import simplest, to_fraction
from matchproof.theory.tree import CONNECTIVES, SYMMETRIC_TYPES, Expr, Variable

MAX_DEGREE = 24
MAX_STOPS = 14
MAX_WORK = 12_000


@dataclass(frozen=True)
class Line:
    """The points with `name` moved by step · direction."""

    origin: Point
    name: str
    direction: Matrix

    def at(self, step: Any) -> Point:
        return self.origin.updated(self.name, self.origin.values[self.name] + self.direction * step)


def movable(variables: Sequence[Variable]) -> list[Variable]:
    return [variable for variable in variables if variable.kind not in ("index", "orthonormal")]


def coordinates(variable: Variable, rows: int, columns: int) -> list[Matrix]:
    """A basis of the space that the variable lives in."""
    basis = []
    for i in range(rows):
        for j in range(i if variable.kind in SYMMETRIC_TYPES else 0, columns):
            basis.append(filled(rows, columns, Fraction(0)))
            basis[-1][i, j] = Fraction(1)
            if variable.kind in SYMMETRIC_TYPES:
                basis[-1][j, i] = Fraction(1)
    return basis


def random_line(point: Point, variable: Variable, palette: Palette) -> Line:
    value = point.values[variable.name]
    style = palette.choose(3) if value.size > 1 else None
    if style is None:
        direction = exact([[1]])
    elif style == 0 and any(value.flat):
        direction = value
    elif style == 1:
        direction = palette.pick(coordinates(variable, *value.shape))
    else:
        direction = palette.draw(variable.kind, *value.shape)
    return Line(point, variable.name, direction)


def stops(line: Line, conditions: Sequence[Expr], meter: Meter, *, irrational: bool = False) -> list[Any]:
    """The steps at which a tested quantity vanishes or has a pole, then a simple step inside each gap."""
    if not line.origin.is_rational:
        return []
    exact_roots, approximate = [], []
    for factor in _factors(line, conditions, meter):
        if factor.degree() == 1:
            exact_roots.append(to_fraction(-factor[0] / factor[1]))
            approximate.append(exact_roots[-1])
            continue
        with precise():
            approximate += [to_fraction(z.real.mid().fmpq()) for z, _ in factor.complex_roots() if z.imag == 0]
        exact_roots += radicals(factor) if irrational else []
    marks = sorted(set(approximate))
    if not marks:
        return []
    edges = [marks[0] - 2 - abs(marks[0]), *marks, marks[-1] + 2 + abs(marks[-1])]
    gaps = [simplest(low + (high - low) / 64, high - (high - low) / 64) for low, high in pairwise(edges)]
    exact_roots.sort(key=lambda root: (not isinstance(root, Fraction), abs(root)))
    return [*exact_roots[:MAX_STOPS], *sorted(gaps, key=abs)[:MAX_STOPS]]


def _factors(line: Line, conditions: Sequence[Expr], meter: Meter) -> Iterator[Any]:
    field, own = RationalField(), Meter(limit=MAX_WORK // 6)
    with precise(), field.infinity() as large:
        at = line.origin.evaluator(field, own)
        # An infinitesimal step 1/x keeps each min, max and pivot on the branch that it has at the origin.
        at.values[line.name] += mapped(lambda slope: field.number(slope) / large, line.direction)
        for condition in conditions:
            _touch(at, condition)
    meter.spent += 6 * own.spent + 3 * len(field.watched)
    seen = []
    for polynomial in (part for germ in field.watched for part in (germ.top, germ.bottom)):
        *inner, degree = polynomial.degrees()
        if 0 < degree <= MAX_DEGREE and not any(inner):
            in_step = fmpq_poly([0])
            for powers, coefficient in polynomial.terms():
                in_step[degree - int(powers[-1])] = coefficient
            for factor, _ in in_step.factor()[1]:
                if factor not in seen:
                    seen.append(factor)
                    yield factor


def _touch(at: Evaluator, condition: Expr) -> None:
    """Evaluates every comparison, including those that stopping early would skip."""
    if condition.op in CONNECTIVES:
        for part in condition.args:
            _touch(at, part)
    elif condition.op in ("forall", "exists") and condition.value.kind == "index":
        with suppress(Undecided):
            for case in at.cases(condition.value):
                _touch(case, condition.args[0])
    else:
        with suppress(Undefined, Undecided):
            at.holds(condition)

"""What the search asks of this package: first values for functions, sequences and laws, repairs, and simpler ones."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from matchproof.numerics.exact import naturals
from matchproof.numerics.exact.draws import Palette
from matchproof.numerics.exact.family import Member
from matchproof.numerics.exact.field import Matrix, mapped
from matchproof.numerics.exact.point import Point
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.exact.values import AbstractValue, FiniteLaw, Terms
from matchproof.numerics.search.analysis import functions, laws, members, sequences
from matchproof.numerics.search.assumptions import conjuncts
from matchproof.theory.language.claim import Claim
from matchproof.theory.tree import Expr, Variable

MAX_TERMS = 2_000


def completed(claim: Claim, point: Point, palette: Palette, meter: Meter) -> Point:
    """The point, which has its matrices, with a value for each function, sequence and law too."""
    assumptions, reach = conjuncts(claim.assumptions), naturals.lengths(claim.whole, point.sizes)
    for v in claim.variables:
        rows, columns = point.dims(v)
        if v.kind == "function":
            point = point.updated(v.name, functions.drawn(point, v, assumptions, palette, meter))
        elif v.kind == "law":
            meter.spent += 10 + 3 * rows * columns
            point = point.updated(v.name, laws.drawn(point, v, assumptions, palette))
        elif v.kind == "sequence":
            n = min(reach.get(v.name, 1), MAX_TERMS)
            meter.spent += n * (4 + rows * columns * max(rows, 3) // 2)
            point = point.updated(v.name, Terms(tuple(palette.draw(v.of, rows, columns) for _ in range(n))))
    for condition in assumptions:
        point = functions.with_subgradient(point, condition, palette, meter)
    return sequences.run_forward(point, assumptions, palette, meter)


def moves(point: Point, v: Variable, conditions: Sequence[Expr], palette: Palette, meter: Meter) -> Iterator[Point]:
    """Points with another value for this variable, which may meet the last condition and still meet the others."""
    if v.kind == "function":
        for _ in range(3):
            yield point.updated(v.name, functions.drawn(point, v, conditions, palette, meter))
    elif v.kind == "law":
        yield from (point.updated(v.name, law) for law in laws.moves(point, v, conditions, palette, meter))
    else:
        yield sequences.run_forward(point, conditions, palette, meter)


def simpler(v: Variable, value: AbstractValue) -> Iterator[AbstractValue]:
    """Neighbours for shrinking. A later repair may run a sequence forward again."""
    if isinstance(value, Member):
        yield from members.simpler(value)
    elif isinstance(value, Terms):
        for k, term in enumerate(value.terms):
            yield from (value.updated(k, plain) for plain in _plainer(v, term))
    elif isinstance(value, FiniteLaw):
        atoms, weights = list(value.atoms), list(value.weights)
        yield FiniteLaw.of(atoms, [Fraction(1)] * len(atoms))
        for k, atom in enumerate(atoms):
            if len(atoms) > 1:
                yield FiniteLaw.of(atoms[:k] + atoms[k + 1 :], weights[:k] + weights[k + 1 :])
            yield from (FiniteLaw.of([*atoms[:k], plain, *atoms[k + 1 :]], weights) for plain in _plainer(v, atom))


def _plainer(v: Variable, value: Matrix) -> list[Matrix]:
    if v.of == "index" or not all(isinstance(x, Fraction) for x in value.flat):
        return []
    return [
        value * 0,
        mapped(lambda x: Fraction((x > 0) - (x < 0)), value),
        mapped(lambda x: Fraction(round(x)), value),
    ]

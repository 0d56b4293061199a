"""Draws finite laws, and moves them towards a condition that they fail."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from math import isqrt

import numpy as np

from matchproof.numerics.exact.draws import Palette, exact, eye
from matchproof.numerics.exact.field import Matrix
from matchproof.numerics.exact.point import Point, Status, outcome
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.exact.values import FiniteLaw
from matchproof.numerics.search.affine import rational_value
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import UNSCALABLE_TYPES, Expr, Variable

POOL = 8
_ENDS = (Fraction(0), Fraction(1))
_LINEAR = ("real", "vector", "matrix", "symmetric")
_SKEWS = tuple(map(Fraction, ("1", "1/3", "1", "2", "10")))
_SHARES = tuple(map(Fraction, ("0", "1", "1", "1", "1", "1/2", "9/8", "1/10")))


def _known(point: Point) -> list[Fraction]:
    return [x.flat[0] for x in point.values.values() if x.size == 1 and isinstance(x.flat[0], Fraction)]


def _atom(point: Point, law: Variable, palette: Palette) -> Matrix:
    """A value of the type. A scalar is often one that the claim or the point already has, such as an end of a range."""
    if law.of == "real" and palette.choose(2):
        return exact([[palette.pick([*_known(point) * 2, *palette.landmarks, *_ENDS]) * palette.pick((1, 1, 1, -1))]])
    return palette.draw(law.of, *point.dims(law))


def _weighted(atoms: list[Matrix], palette: Palette) -> FiniteLaw:
    weights = (1,) if palette.choose(2) == 0 else (1, 1, 2, 3, 9, 99)
    return FiniteLaw.of(atoms, [Fraction(palette.pick(weights)) for _ in atoms])


def is_quantified(condition: Expr, law: Variable) -> bool:
    """Whether it bounds the law for all values of something, as a bound on its tails or on its mgf does."""
    return any(
        node.op == "forall" and node.value.kind != "index" and law.name in node.free for node in condition.walk()
    )


def _signs(point: Point, law: Variable, palette: Palette) -> FiniteLaw:
    """A fair sign times a value, at the scale of a number of the point. Such a law is known to be sub-Gaussian."""
    direction = palette.draw(law.of, *point.dims(law))
    size = palette.pick([*_known(point), Fraction(1)]) * palette.pick(_SHARES)
    atom = (direction / abs(direction).max() if direction.any() else direction + 1) * size
    return FiniteLaw.of([atom, -atom], [Fraction(1)] * 2)


def _lopsided(even: FiniteLaw, conditions: Sequence[Expr], palette: Palette) -> FiniteLaw:
    """The law on one side alone. If a bound is assumed only in a range, it is centred and has a rare large atom."""
    atom = even.atoms[0]
    if not any(node.op == "implies" for c in conditions if c.op == "forall" for node in c.walk()) or not palette.choose(
        3
    ):
        return FiniteLaw((atom * palette.pick((2, -2)),), (Fraction(1),))
    size, odds = palette.pick(((3, 99), (6, 9_999), (10, 999_999)))
    return FiniteLaw.of([atom * size, -atom * size / odds], [Fraction(1), Fraction(odds)])


def drawn(point: Point, law: Variable, conditions: Sequence[Expr], palette: Palette) -> FiniteLaw:
    """A law with a few atoms. Some are very skewed, and some have a tail that falls as a power."""
    if law.of in _LINEAR and any(is_quantified(c, law) for c in conditions) and palette.choose(8) < 7:
        even = _signs(point, law, palette)
        return even if palette.choose(3) < 2 else _lopsided(even, conditions, palette)
    rows = point.dims(law)[0]
    others = [n for name, n in point.sizes.items() if name != law.shape[0]]
    if law.of == "vector" and 1 < rows <= 16 and max(others, default=1) <= 3 and palette.choose(5) == 4:
        # One entry at a time is large, which is the worst case of a union bound.
        spike = abs(palette.scalar()) or Fraction(1)
        return FiniteLaw.of([eye(rows)[:, [k]] * spike for k in range(rows)], [Fraction(1)] * rows)
    # A mean over many copies has too many outcomes with more atoms.
    most = 4 if (n := max(point.sizes.values(), default=1)) <= 4 else 3 if n <= 8 else 2
    if most == 4 and law.of not in UNSCALABLE_TYPES and palette.choose(8) == 7:
        atom, ratio, index = _atom(point, law, palette), palette.pick((2, 4, 10)), palette.pick((1, 2, 3))
        steps = [Fraction(ratio) ** k for k in range(palette.pick((3, 4)))]
        return FiniteLaw.of([atom * step for step in steps], [step**-index for step in steps])
    count = min(palette.pick((1, 2, 2, 2, 2, 3, 3)), most)
    return _weighted([_atom(point, law, palette) for _ in range(count)], palette)


def moves(
    point: Point, law: Variable, conditions: Sequence[Expr], palette: Palette, meter: Meter
) -> Iterator[FiniteLaw]:
    """Laws that may meet the last condition: with its moments, on the atoms that meet it alone, mixed, or smaller."""
    given, failing = point.values[law.name], conditions[-1]
    mean = np.sum([atom * weight for atom, weight in zip(given.atoms, given.weights, strict=True)], axis=0)
    is_linear = law.of in _LINEAR
    if is_linear and is_quantified(failing, law):
        yield from (_signs(point, law, palette), _signs(point, law, palette), given.mapped(lambda atom: atom * 0))
        return
    sides = failing.args if failing.op == "==" and failing.args[0].written.op != "prob" else ()
    for to in (rational_value(point, side, meter) for side in sides if law.name not in side.free):
        if to is not None and to.shape == mean.shape and _is_first_moment(failing):
            yield from _with_mean(given, to - mean, to, _atom(point, law, palette), palette) if is_linear else ()
        elif to is not None and to.shape == (len(mean),) * 2 and law.shape[1] == 1:
            for centre, spread in ((mean, to), (mean, to - mean * mean.T), (mean * 0, to)):
                yield from _with_covariance(centre, spread, palette)

    def alone(atom: Matrix) -> Point:
        return point.updated(law.name, FiniteLaw((atom,), (Fraction(1),)))

    pool = [_atom(point, law, palette) for _ in range(POOL)]
    if failing.op == "==" and failing.args[0].shape == SCALAR:
        # A mean is affine in the weight of one more atom. So is a variance, if that atom is the mean.
        gap = Expr("-", failing.args, SCALAR)
        own = rational_value(point, gap, meter)
        for atom in [*[mean] * (law.of not in UNSCALABLE_TYPES), *pool] if own is not None and own.any() else ():
            if (other := rational_value(alone(atom), gap, meter)) is not None and (ratio := (other / own)[0, 0]) < 0:
                yield FiniteLaw.of([*given.atoms, atom], [*(-ratio * w for w in given.weights), Fraction(1)])
    if kept := [atom for atom in pool if outcome((failing,), None, alone(atom), meter).status is Status.HOLDS]:
        yield _weighted(kept[: palette.pick((2, 3, 8))], palette)
    for k in (1, 2, 10, 1000) if law.of not in UNSCALABLE_TYPES else ():
        yield given.mapped(lambda atom, k=k: atom / k)
        yield from [given.mapped(lambda atom, k=k: (atom - mean) / k)] * is_linear
    yield drawn(point, law, conditions, palette)
    yield from [given.mapped(lambda atom: atom * 0)] * is_linear


def _is_first_moment(equation: Expr) -> bool:
    """Whether its means hold no power or product of random variables."""
    bodies = (node.args[0] for node in equation.walk() if node.op == "E")
    return not any(part.op in ("**", "@") for body in bodies for part in body.walk())


def _with_mean(given: FiniteLaw, shift: Matrix, to: Matrix, other: Matrix, palette: Palette) -> Iterator[FiniteLaw]:
    """The law shifted, then laws on two points around the mean, and the point mass."""
    yield given.mapped(lambda atom: atom + shift)
    for atom in (*given.atoms, other):
        odds = Fraction(palette.pick((1, 1, 3, 20)))
        yield FiniteLaw.of([atom, to + (to - atom) / odds], [Fraction(1), odds])
    yield FiniteLaw((to,), (Fraction(1),))


def _with_covariance(mean: Matrix, covariance: Matrix, palette: Palette) -> Iterator[FiniteLaw]:
    """A law with these moments, if there is one. For a covariance LDLᵀ it has two atoms along each column of L."""
    axes = []
    for k in range(len(mean)):
        if (variance := covariance[k, k]) > 0:
            axes.append((axis := covariance[:, [k]] / variance, variance))
            covariance = covariance - axis * axis.T * variance
    atoms, weights = [], []
    for axis, variance in axes if not covariance.any() else ():
        # The law on −a and b with mean 0 has the variance ab.
        product = variance * len(axes)
        a = _root(product) * palette.pick(_SKEWS)
        atoms += [mean - axis * a, mean + axis * (product / a)]
        weights += [product / (product + a * a), a * a / (product + a * a)]
    yield from [FiniteLaw.of(atoms, weights)] if atoms else ()


def _root(x: Fraction) -> Fraction:
    """A plain fraction near the square root."""
    return Fraction(isqrt(x.numerator), isqrt(x.denominator))


def rescaled(variables: Sequence[Variable], point: Point) -> Iterator[Point]:
    """For shrinking: the points with the laws and some of the numbers in another unit."""
    laws = {v.name: point.values[v.name] for v in variables if v.kind == "law" and v.of not in UNSCALABLE_TYPES}
    numbers = [v.name for v in variables if v.kind in ("real", "positive", "vector")]
    units = sorted({abs(x) for law in laws.values() for atom in law.atoms for x in atom.flat if x}, reverse=True)
    for unit in units[:3] if point.is_rational else ():
        moved = {name: law.mapped(lambda atom, unit=unit: atom / unit) for name, law in laws.items()}
        for group in (numbers, *([name] for name in numbers), *combinations(numbers, max(len(numbers) - 1, 0))):
            scaled = {name: point.values[name] / unit for name in group}
            yield Point(point.sizes, point.values | moved | scaled)

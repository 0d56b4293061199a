"""Draws finite laws, and moves them towards a condition that they fail."""

from collections.abc import Iterator
from fractions import Fraction

from matchproof.numerics.exact.draws import Palette, exact
from matchproof.numerics.exact.field import Matrix
from matchproof.numerics.exact.point import Point, Status, outcome
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.exact.values import FiniteLaw
from matchproof.numerics.search.affine import rational_value
from matchproof.theory.tree import UNSCALABLE_TYPES, Expr, Variable

POOL = 8
_ENDS = (Fraction(0), Fraction(1))


def _atom(point: Point, law: Variable, palette: Palette) -> Matrix:
    """A value of the type. A scalar is often one that the claim or the point already has, such as an end of a range."""
    if law.of == "real" and palette.choose(2):
        known = [x.flat[0] for x in point.values.values() if x.size == 1 and isinstance(x.flat[0], Fraction)]
        return exact([[palette.pick([*known, *known, *palette.landmarks, *_ENDS]) * palette.pick((1, 1, 1, -1))]])
    return palette.draw(law.of, *point.dims(law))


def _weighted(atoms: list[Matrix], palette: Palette) -> FiniteLaw:
    weights = (1,) if palette.choose(2) == 0 else (1, 1, 2, 3, 9, 99)
    return FiniteLaw.of(atoms, [Fraction(palette.pick(weights)) for _ in atoms])


def drawn(point: Point, law: Variable, palette: Palette) -> FiniteLaw:
    return _weighted([_atom(point, law, palette) for _ in range(palette.pick((1, 2, 2, 2, 2, 3, 3)))], palette)


def moves(point: Point, law: Variable, failing: Expr, palette: Palette, meter: Meter) -> Iterator[FiniteLaw]:
    """Laws that may meet the condition: shifted to a mean, on the atoms that meet it alone, or smaller."""
    given: FiniteLaw = point.values[law.name]
    mean = sum(atom * weight for atom, weight in zip(given.atoms, given.weights, strict=True))
    is_linear = law.of in ("real", "vector", "matrix", "symmetric")
    for side in failing.args if failing.op == "==" and is_linear and failing.args[0].written.op != "prob" else ():
        if (
            side.shape == law.shape
            and law.name not in side.free
            and (to := rational_value(point, side, meter)) is not None
        ):
            yield given.mapped(lambda atom, to=to: atom - mean + to)  # type: ignore[misc]
            for atom in (*given.atoms, _atom(point, law, palette)):
                yield FiniteLaw.of([atom, 2 * to - atom], [Fraction(1)] * 2)
            yield FiniteLaw((to,), (Fraction(1),))

    def suits(atom: Matrix) -> bool:
        alone = point.updated(law.name, FiniteLaw((atom,), (Fraction(1),)))
        return outcome((failing,), None, alone, meter).status is Status.HOLDS

    if failing.op != "forall" and (kept := [*filter(suits, (_atom(point, law, palette) for _ in range(POOL)))]):
        yield _weighted(kept[: palette.pick((2, 3, 8))], palette)
    for k in (1, 2, 10, 1000) if law.of not in UNSCALABLE_TYPES else ():
        yield given.mapped(lambda atom, k=k: atom / k)  # type: ignore[misc]
        yield from [given.mapped(lambda atom, k=k: (atom - mean) / k)] * is_linear  # type: ignore[misc]
    yield drawn(point, law, palette)
    yield from [given.mapped(lambda atom: atom * 0)] * is_linear

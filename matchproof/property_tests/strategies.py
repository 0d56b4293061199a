"""Hypothesis strategies for exact values and whole points."""

from hypothesis import strategies as st

from matchproof.numerics.exact.draws import Choose, Palette
from matchproof.numerics.exact.field import Matrix
from matchproof.numerics.exact.point import Point
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.search.points import Sampler
from matchproof.theory.language.claim import Claim


def _chooser(draw: st.DrawFn) -> Choose:
    return lambda n: draw(st.integers(0, n - 1))


@st.composite
def values(draw: st.DrawFn, kind: str, rows: int, columns: int) -> Matrix:
    """Matrices of Fractions of one type of the claim language."""
    return Palette(_chooser(draw)).draw(kind, rows, columns)


def points(claim: Claim, *, largest: int = 3, meter: Meter | None = None) -> st.SearchStrategy[Point | None]:
    """Points of the claim's types, moved to meet its assumptions where that succeeds. None where no sizes fit.

    Nothing is filtered out, so the caller can count the cases that met the assumptions.
    """
    sampler = Sampler(claim)

    @st.composite
    def drawn(draw: st.DrawFn) -> Point | None:
        return sampler.draw(sampler.palette(_chooser(draw)), largest, meter or Meter())

    return drawn()

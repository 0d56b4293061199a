"""Hypothesis strategies for NumPy arrays. They reach zero, singular, tied, huge and tiny cases, and shrink.

A size is a whole number or a strategy for one. `extreme=False` leaves out huge, tiny and badly scaled values.
Unless a docstring says otherwise, each property holds exactly for the floats drawn, read as real numbers.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from hypothesis import strategies as st
from numpy.typing import NDArray

from matchproof.errors import InputError
from matchproof.numerics.arrays import Floats, whole_number
from matchproof.numerics.exact.point import Point
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.rounding.format import array_format
from matchproof.numerics.rounding.nearest import arguments, representable
from matchproof.numerics.search.assumptions import typed_too
from matchproof.property_tests import strategies as exact_points
from matchproof.property_tests.representable import Drawing
from matchproof.theory.keywords import read_setting

__all__ = [
    "commuting_pair",
    "covering_pair",
    "loewner_pair",
    "matrix",
    "orthonormal",
    "pd",
    "points",
    "projector",
    "psd",
    "simplex",
    "stochastic",
    "symmetric",
    "vector",
]

Size = int | st.SearchStrategy[int]
Arrays = st.SearchStrategy[NDArray[Any]]
Pairs = st.SearchStrategy[tuple[NDArray[Any], NDArray[Any]]]

_LARGEST = 5
_ANY = st.integers(1, _LARGEST)


def _size(size: Size) -> st.SearchStrategy[int]:
    if isinstance(size, st.SearchStrategy):
        return size.map(lambda n: whole_number(n, "a size"))
    return st.just(whole_number(size, "a size"))


def _strategy(
    build: Callable[..., Any], sizes: Sequence[Size], dtype: Any, extreme: bool, *, scaled: bool = True
) -> st.SearchStrategy[Any]:
    """A strategy of what `build` makes of a Drawing and the sizes: doubles, or a tuple of them on one scale."""
    form, sized = array_format(dtype), [_size(size) for size in sizes]
    padded = _LARGEST * any(isinstance(size, st.SearchStrategy) for size in sizes)

    @st.composite
    def arrays(draw: st.DrawFn) -> Any:
        drawing = Drawing(draw, form, extreme, padded)
        built, scale = build(drawing, *map(draw, sized)), drawing.scale() if scaled else 1.0
        return (
            tuple(form.make(part * scale) for part in built) if isinstance(built, tuple) else form.make(built * scale)
        )

    return arrays()


def vector(n: Size = _ANY, *, dtype: Any = np.float64, extreme: bool = True) -> Arrays:
    """Arrays of shape (n,)."""
    return _strategy(lambda at, n: (at.entries(n, 1) * at.grading(n))[:, 0], [n], dtype, extreme)


def matrix(m: Size = _ANY, n: Size = _ANY, *, dtype: Any = np.float64, extreme: bool = True) -> Arrays:
    """Arrays of shape (m, n), of every rank."""

    def build(at: Drawing, m: int, n: int) -> Floats:
        return (at.low_rank if at.choose(3) == 2 else at.entries)(m, n) * at.grading(m)

    return _strategy(build, [m, n], dtype, extreme)


def _graded(at: Drawing, square: Floats) -> Floats:
    """DMD for a diagonal D, which has the rank of M, and as many eigenvalues of each sign."""
    d = at.grading(len(square))
    return d * square * d.T


def symmetric(n: Size = _ANY, *, dtype: Any = np.float64, extreme: bool = True) -> Arrays:
    """Symmetric matrices, definite or not."""

    def build(at: Drawing, n: int) -> Floats:
        if at.choose(3) == 2:
            return at.spectral(n, 1)[0]
        upper = np.triu(at.entries(n, n))
        return _graded(at, upper + np.triu(upper, 1).T)

    return _strategy(build, [n], dtype, extreme)


def psd(n: Size = _ANY, *, dtype: Any = np.float64, extreme: bool = True) -> Arrays:
    """Symmetric positive semidefinite matrices of every rank, zero included."""

    def build(at: Drawing, n: int) -> Floats:
        if at.choose(3) == 0:
            return at.spectral(n, 1, least=0)[0]
        (gram,), unit = at.grams(n, 1)
        return _graded(at, gram * unit)

    return _strategy(build, [n], dtype, extreme)


def pd(n: Size = _ANY, *, dtype: Any = np.float64, extreme: bool = True) -> Arrays:
    """Symmetric positive definite matrices, never so ill-conditioned that Cholesky fails in float32 or float64."""

    def build(at: Drawing, n: int) -> Floats:
        return at.definite(n) if at.choose(3) else at.spectral(n, 1, least=1)[0]

    return _strategy(build, [n], dtype, extreme)


def orthonormal(d: Size = _ANY, r: Size | None = None, *, dtype: Any = np.float64) -> Arrays:
    """U of shape (d, r), with any r ≤ d by default. Each entry of UᵀU − I is within 4·d·eps of 0."""
    if isinstance(d, int) and isinstance(r, int) and r > d:
        raise InputError(f"orthonormal({d}, {r}): a frame cannot have more columns than rows")
    if r is None:
        shapes = _size(d).flatmap(lambda d: st.tuples(st.just(d), st.integers(1, d)))
    else:
        shapes = st.tuples(_size(d), _size(r)).filter(lambda shape: shape[1] <= shape[0])
    return _strategy(lambda at: at.frame(*at.draw(shapes)), [], dtype, False)


def projector(n: Size = _ANY, *, dtype: Any = np.float64) -> Arrays:
    """Orthogonal projectors of every rank. P is exactly symmetric, and each entry of P² − P is within 4·n·eps of 0."""

    def build(at: Drawing, n: int) -> Floats:
        frame = at.frame(n, at.choose(n + 1))
        product = frame @ frame.T
        return (product + product.T) / 2

    return _strategy(build, [n], dtype, False)


def simplex(n: Size = _ANY, *, dtype: Any = np.float64, extreme: bool = True) -> Arrays:
    """Probability vectors of shape (n,), on the boundary too. No entry is negative, and their sum is exactly 1."""
    return _strategy(lambda at, n: at.probabilities(1, n)[0], [n], dtype, extreme, scaled=False)


def stochastic(m: Size = _ANY, n: Size | None = None, *, dtype: Any = np.float64, extreme: bool = True) -> Arrays:
    """Arrays of shape (m, n), square by default, with a probability vector in each row."""

    def build(at: Drawing, m: int, n: int | None = None) -> Floats:
        return at.probabilities(m, n or m)

    return _strategy(build, [m] if n is None else [m, n], dtype, extreme, scaled=False)


def covering_pair(n: Size = _ANY, *, dtype: Any = np.float64, extreme: bool = True) -> Pairs:
    """(A, S), both positive semidefinite, with range A ⊇ range S."""
    return _strategy(Drawing.nested, [n], dtype, extreme)


def commuting_pair(n: Size = _ANY, *, dtype: Any = np.float64, extreme: bool = True) -> Pairs:
    """(A, B), both symmetric, with AB = BA."""
    return _strategy(lambda at, n: tuple(at.spectral(n, 2)), [n], dtype, extreme)


def loewner_pair(n: Size = _ANY, *, dtype: Any = np.float64, extreme: bool = True) -> Pairs:
    """(A, B) with 0 ⪯ A ⪯ B."""

    def build(at: Drawing, n: int) -> tuple[Floats, Floats]:
        (lower, gap), unit = at.grams(n, 2)
        return lower * unit, (lower + gap) * unit

    return _strategy(build, [n], dtype, extreme)


def points(
    *,
    let: Mapping[str, str] | None = None,
    define: Mapping[str, str] | None = None,
    assume: str | Sequence[str] | None = None,
    max_size: int = 4,
    dtype: Any = np.float64,
    extreme: bool = True,
    **keys: Any,
) -> st.SearchStrategy[dict[str, Any]]:
    """A value for each variable of `let`, by name, such that `assume` holds. A claim's other keys may be given.

    Where floats cannot meet an equation, such as UᵀU = I, the values are the rounding of exact ones that do. So are
    those of a function, which is callable and has a `gradient`; of a sequence, which is an array of its terms; and of
    each `law` in `random`, which has `atoms`, `weights` and `sample`.
    """
    claim = typed_too(read_setting("points", {"let": let, "define": define, "assume": assume, **keys}))
    form = array_format(dtype)

    def in_floats(point: Point | None) -> dict[str, Any] | None:
        point = point and representable(claim, point, form, Meter(), extreme=extreme)
        return arguments(claim, point, form) if point else None

    drawn: st.SearchStrategy[Any] = exact_points.points(claim, largest=whole_number(max_size, "max_size"))
    return drawn.map(in_floats).filter(lambda values: values is not None)  # type: ignore[return-value]

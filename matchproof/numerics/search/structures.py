"""Values on the curved sets that assumptions name: projectors, involutions, frames, nilpotents, fixed ranks.

Those of one palette often share a basis, so that they commute, nest or annihilate one another.
"""

from fractions import Fraction

import numpy as np

from matchproof.numerics.exact.draws import Palette, exact, eye
from matchproof.numerics.exact.field import Matrix
from matchproof.numerics.exact.probabilities import PROBABILITY_TYPES


def structured(palette: Palette, kind: str, rows: int, columns: int) -> Matrix:
    if kind in PROBABILITY_TYPES:
        return palette.draw(kind, rows, columns)
    left = _axes(palette, rows)
    if kind == "orthonormal":
        return np.roll(left, palette.choose(rows), axis=1)[:, :columns]
    if kind == "vector":
        sparse = exact([[palette.pick((1, 0, -1))] for _ in range(rows)])
        return left[:, [palette.choose(rows)]] * palette.pick((1, -1)) if palette.choose(3) else sparse
    spectrum = _spectrum(palette, kind, min(rows, columns))
    style = palette.choose(6) if kind == "matrix" else 0
    if rows != columns or style in (1, 2):
        # An orthogonal matrix or a partial isometry, as far as the spectrum allows.
        right = np.roll(_axes(palette, columns), palette.choose(columns), axis=1)
        return (left[:, : spectrum.size] * (spectrum if style != 1 else 1)) @ right[:, : spectrum.size].T
    if style == 5 and palette.choose(2):
        skew = palette.entries(rows, rows)
        return skew - skew.T
    if style in (0, 5):
        return (left * spectrum) @ left.T
    core = eye(rows) * spectrum if style == 3 else _nilpotent(palette, rows)
    for _ in range(rows if rows > 1 else 0):
        # Conjugating by a shear keeps every polynomial equation in the matrix.
        i, step, k = palette.choose(rows), 1 + palette.choose(rows - 1), palette.pick((1, -1, 2, 0))
        j = (i + step) % rows
        core[i] = core[i] + core[j] * k
        core[:, j] = core[:, j] - core[:, i] * k
    return core


def _axes(palette: Palette, n: int) -> Matrix:
    is_shared = palette.mood in ("aligned", "tied", "tiny") or palette.choose(3) == 0
    return palette.basis(n) if is_shared else palette.orthogonal(n)


def _spectrum(palette: Palette, kind: str, n: int) -> Matrix:
    """A row with two levels, such as 1 and 0. Mostly both occur, since 0 and I meet too many equations."""
    count = 1 + palette.choose(n - 1) if n > 1 and palette.choose(6) < 5 else palette.pick((n, n, 0))
    style = palette.choose(5)
    low = Fraction(1, 2) if kind == "pd" else -1 if style == 3 and kind != "psd" else 0
    levels = [(abs(palette.entry()) or 1) if style == 4 else 1 for _ in range(count)] + [low] * (n - count)
    return exact([[levels.pop(palette.choose(len(levels))) for _ in range(n)]])


def _nilpotent(palette: Palette, n: int) -> Matrix:
    return exact([[palette.pick((1, 1, 0)) if j == i + 1 else 0 for j in range(n)] for i in range(n)])

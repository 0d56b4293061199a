"""Finds exact positive semidefinite matrices Xᵦ with Σᵦ ⟨Xᵦ, entriesᵦ⟩ = target.

Clarabel solves the programme in floats. Tight inequalities have no interior solution, so the solution's range is
guessed as a rational subspace and the programme is solved again on it. Once the solution is interior it is rounded,
moved back onto the equations exactly, and factored exactly. A wrong guess can only lose a proof.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import sqrt
from typing import Any

import clarabel
import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from matchproof.theory.search.fuel import Fuel
from matchproof.theory.search.positivity import exact

Row = Mapping[Any, Fraction]
# For i ≤ j, what X[i, j] (with X[j, i]) contributes to each row.
Entries = dict[tuple[int, int], Row]
Vector = dict[int, Fraction]
Floats = NDArray[np.float64]

MAX_UNKNOWNS = 4000
MAX_FACES = 5
# A row of its own, which makes some chosen terms take part.
MARK = "mark"


@dataclass(frozen=True)
class Square:
    """One term weight · vvᵀ of a block's matrix."""

    block: int
    weight: Fraction
    vector: Vector


@dataclass(frozen=True)
class Face:
    """A block restricted to the span of some vectors. `entries` are in terms of those."""

    block: int
    span: list[Vector]
    entries: Entries

    def kept(self, places: Sequence[int]) -> "Face":
        """The face on some of its vectors."""
        entries = {(a, b): self.entries[i, j] for b, j in enumerate(places) for a, i in enumerate(places[: b + 1])}
        return Face(self.block, [self.span[i] for i in places], entries)

    def spanned(self, vectors: list[Vector]) -> "Face":
        """The face on these combinations of its vectors."""
        entries: Entries = {}
        for b, v in enumerate(vectors):
            for a, u in enumerate(vectors[: b + 1]):
                # Off the diagonal an entry stands for two, so ⟨uvᵀ + vuᵀ, ·⟩ counts the diagonal twice.
                scale = Fraction(1, 2) if a == b else 1
                pairs = (
                    (x * y * scale * (1 + (i == j)), (min(i, j), max(i, j))) for i, x in u.items() for j, y in v.items()
                )
                entries[a, b] = _combination((c, self.entries[place]) for c, place in pairs)
        return Face(self.block, [_combination((c, self.span[i]) for i, c in v.items()) for v in vectors], entries)


def _combination(parts: Iterator[tuple[Fraction, Row]]) -> dict[Any, Fraction]:
    result: dict[Hashable, Fraction] = {}
    for c, row in parts:
        for key, x in row.items():
            result[key] = result[key] + c * x if key in result else c * x
    return {key: x for key, x in result.items() if x}


def solve(
    target: Row, blocks: Sequence[Entries], fuel: Fuel, strict: Sequence[Row] | None = None
) -> list[Square] | None:
    """The squares of a solution. If `strict` rows are given, as further blocks, it gives some weight to them."""
    if strict is not None:
        return _strictly(target, blocks, strict, fuel)
    if not target:
        return []
    faces = whole(blocks)
    for attempt in range(MAX_FACES + 1):
        if not (faces := pruned(target, faces)):
            return None
        # The least trace picks few halves; after that, no objective gives the largest rank on them.
        least = attempt == 0
        found = in_floats(target, faces, fuel, traces(faces) * least)
        if found is None:
            return None
        top = max(float(x.diagonal().max()) for x in found)
        small, found = support(faces, found)
        if squares := rounded(target, small, found, fuel):
            return squares
        ranges = [plain_range(x, top) for x in found]
        if all(r is not None for r in ranges):
            narrow = [face.spanned(r) for face, r in zip(small, ranges, strict=True) if r]
            inner = [x[np.ix_(*[[next(iter(v)) for v in r]] * 2)] for x, r in zip(found, ranges, strict=True) if r]
            if squares := rounded(target, narrow, inner, fuel):
                return squares
        if least or unknowns(small) < unknowns(faces):
            faces = small
            continue
        narrow = [face if r is None else face.spanned(r) for face, r in zip(small, ranges, strict=True) if r != []]
        if unknowns(narrow) == unknowns(faces):
            return None
        faces = narrow
    return None


def _strictly(target: Row, blocks: Sequence[Entries], strict: Sequence[Row], fuel: Fuel) -> list[Square] | None:
    # τ·target = squares + strict rows whose weights add to one.
    extra: list[Entries] = [{(0, 0): {**row, MARK: Fraction(1)}} for row in strict]
    last = len(blocks) + len(extra)
    found = solve({MARK: Fraction(1)}, [*blocks, *extra, {(0, 0): {k: -c for k, c in target.items()}}], fuel) or []
    tau = sum(square.weight for square in found if square.block == last) if target else 1
    return [replace(s, weight=s.weight / tau) for s in found if s.block < last] if tau else None


def whole(blocks: Sequence[Entries]) -> list[Face]:
    """Each block as a face."""
    return [
        Face(k, [{i: Fraction(1)} for i in range(1 + max(j for _, j in entries))], entries)
        for k, entries in enumerate(blocks)
        if entries
    ]


def unknowns(faces: list[Face]) -> int:
    return sum(len(face.entries) for face in faces)


def pruned(target: Row, faces: list[Face]) -> list[Face]:
    """The faces without the vectors whose diagonal entry must be zero; none if the target is out of reach."""
    while True:
        columns = ((row, i == j) for face in faces for (i, j), row in face.entries.items())
        if (forced := exact.forced_rows(target, columns)) is None:
            return []
        kept = [
            [i for i in range(len(face.span)) if face.entries[i, i] and forced.isdisjoint(face.entries[i, i])]
            for face in faces
        ]
        if all(len(places) == len(face.span) for face, places in zip(faces, kept, strict=True)):
            return faces
        faces = [face.kept(places) for face, places in zip(faces, kept, strict=True) if places]


def as_matrix(faces: list[Face], fuel: Fuel) -> tuple[dict[Hashable, int], Any] | None:
    """The place of each row, and the equations in floats, with a column for each unknown. None if too large."""
    n = unknowns(faces)
    if not 0 < n <= MAX_UNKNOWNS:
        return None
    fuel.burn(40 + n // 2 + sum(len(face.entries) ** 2 for face in faces) // 60)
    rows: dict[Hashable, int] = {}
    data, row_of, column_of = [], [], []
    try:
        # Clarabel stores the upper triangle by columns, with the off-diagonal entries times √2.
        places = ((face, i, j) for face in faces for j in range(len(face.span)) for i in range(j + 1))
        for column, (face, i, j) in enumerate(places):
            for key, c in face.entries[i, j].items():
                data.append(float(c) if i == j else float(c) / sqrt(2))
                row_of.append(rows.setdefault(key, len(rows)))
                column_of.append(column)
    except OverflowError:
        return None
    return rows, sparse.coo_matrix((data, (row_of, column_of)), (len(rows), n))


def traces(faces: list[Face]) -> Floats:
    """The identity matrix on each face, in the order of the unknowns."""
    return np.array([float(i == j) for face in faces for j in range(len(face.span)) for i in range(j + 1)])


def matrices(x: Floats, faces: list[Face]) -> list[Floats]:
    """The symmetric matrix on each face, from values of the unknowns along the last axis."""
    found, start = [], 0
    for face in faces:
        i, j = np.ogrid[: len(face.span), : len(face.span)]
        high, low = np.maximum(i, j), np.minimum(i, j)
        found.append(x[..., start + high * (high + 1) // 2 + low] / np.where(i == j, 1, sqrt(2)))
        start += len(face.entries)
    return found


def optimum(cost: Floats, equations: Any, right: Floats, inside: Any, faces: list[Face]) -> Any:
    """Clarabel's x of least cost with equations @ x = right, and `inside` @ x semidefinite on each face; or None."""
    cones = [clarabel.PSDTriangleConeT(k) if (k := len(f.span)) > 1 else clarabel.NonnegativeConeT(1) for f in faces]
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_iter, settings.max_threads = False, 60, 1
    settings.chordal_decomposition_enable = False
    settings.tol_feas = settings.tol_gap_abs = settings.tol_gap_rel = 1e-10
    try:
        solution = clarabel.DefaultSolver(
            sparse.csc_matrix((len(cost), len(cost))),
            cost,
            sparse.vstack([equations, -inside], "csc"),
            np.concatenate([right, np.zeros(inside.shape[0])]),
            [clarabel.ZeroConeT(len(right)), *cones],
            settings,
        ).solve()
    except BaseException as error:
        # A Rust panic, such as a failed eigendecomposition, is not an Exception and cannot be imported.
        if type(error).__name__ != "PanicException":
            raise
        return None
    return None if "Infeasible" in str(solution.status) else solution


def in_floats(target: Row, faces: list[Face], fuel: Fuel, cost: Floats) -> list[Floats] | None:
    """Clarabel's solution of least cost, as a matrix for each face."""
    if (made := as_matrix(faces, fuel)) is None:
        return None
    rows, matrix = made
    try:
        wanted = np.array([float(target.get(key, 0)) for key in rows])
    except OverflowError:
        return None
    scale = abs(wanted).max()
    if not scale or not (solution := optimum(cost, matrix, wanted / scale, sparse.eye(len(cost)), faces)):
        return None
    # The slack is the unknowns again, and is always inside the cone.
    x = np.array(solution.s)[len(rows) :]
    return matrices(x * scale, faces) if abs(matrix @ x - wanted / scale).max() < 1e-3 else None


def support(faces: list[Face], found: list[Floats], share: float = 1e-6) -> tuple[list[Face], list[Floats]]:
    """The faces and the solution without the vectors whose weight is below this share of the greatest."""
    top = max(float(x.diagonal().max()) for x in found)
    used = [np.flatnonzero(x.diagonal() > share * top).tolist() for x in found]
    return (
        [face.kept(places) for face, places in zip(faces, used, strict=True) if places],
        [x[np.ix_(places, places)] for x, places in zip(found, used, strict=True) if places],
    )


def plain_range(x: Floats, top: float) -> list[Vector] | None:
    """A rational basis of the range, in echelon form with each vector's pivot first. None if none is plain."""
    values, vectors = np.linalg.eigh(x)
    values = np.maximum(values[::-1], 1e-12 * top)
    # The rank is at the widest gap that has only negligible values below it.
    gaps = [
        (high / low, k) for k, (high, low) in enumerate(zip([top, *values], values, strict=False)) if low < 1e-4 * top
    ]
    gap, rank = max(gaps, default=(0.0, len(x)))
    if gap < 300:
        return [{i: Fraction(1)} for i in range(len(x))]
    if not rank:
        return []
    basis = vectors[:, ::-1][:, :rank].T
    pivots = linalg.qr(basis, pivoting=True, mode="r")[1][:rank]
    tolerance = min(max(10 / sqrt(gap), 1e-6), 5e-3)
    found = []
    for pivot, row in zip(pivots.tolist(), np.linalg.solve(basis[:, pivots], basis).tolist(), strict=True):
        vector = {pivot: Fraction(1)}
        for i, entry in enumerate(row):
            guesses = (Fraction(entry).limit_denominator(k) for k in (1, 2, 4, 10, 30, 100, 1000))
            if (guess := next((g for g in guesses if abs(g - entry) < tolerance), None)) is None:
                return None
            vector |= {i: guess} if guess else {}
        found.append(vector)
    return found


def rounded(target: Row, faces: list[Face], found: list[Floats], fuel: Fuel) -> list[Square] | None:
    """An exact solution near the one found: entries that the equations leave free are rounded, and fix the others."""
    places = [(k, i, j) for k, face in enumerate(faces) for i, j in face.entries]
    # The largest entries are solved for, since they can best bear the correction.
    places.sort(key=lambda p: -found[p[0]][p[1], p[1]] * found[p[0]][p[2], p[2]])
    columns = [faces[k].entries[i, j] for k, i, j in places]
    fuel.burn(10 + len(set(target).union(*columns)) * (len(columns) + 1) // 200)
    if (equations := exact.echelon(target, columns)) is None:
        return None
    for grid in (2, 12, 720, 10**6):
        values = exact.corrected([Fraction(round(found[k][i, j] * grid), grid) for k, i, j in places], equations)
        exactly = [np.zeros(x.shape, dtype=object) for x in found]
        for (k, i, j), x in zip(places, values, strict=True):
            exactly[k][i, j] = exactly[k][j, i] = x
        squares = []
        for face, matrix in zip(faces, exactly, strict=True):
            if (factored := _factored(face, matrix)) is None:
                break
            squares += factored
        else:
            return squares
    return None


def _factored(face: Face, matrix: NDArray[Any]) -> list[Square] | None:
    """The squares of the LDLᵀ factorisation, or None if the matrix is not positive semidefinite."""
    squares = []
    while matrix.any():
        i = int(matrix.diagonal().argmax())
        if matrix.diagonal().min() < 0 or not matrix[i, i]:
            return None
        weight, column = matrix[i, i], matrix[i] / matrix[i, i]
        squares.append(Square(face.block, weight, _combination((c, face.span[k]) for k, c in enumerate(column) if c)))
        matrix = matrix - np.outer(column, column) * weight
    return squares

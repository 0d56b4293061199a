"""Solves the programmes of `semidefinite` where every solution is singular, as at a tight rate.

The most central solution and its dual show the face of the cone that holds all solutions. `sharpening` gives that face
a rational basis, and the programme is solved again on it, until rounding has room.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy import sparse

from matchproof.theory.search.fuel import Fuel
from matchproof.theory.search.positivity import semidefinite as sdp
from matchproof.theory.search.positivity import sharpening
from matchproof.theory.search.positivity.semidefinite import Entries, Face, Floats, Row, Square, Vector

MAX_FACES = 7
# A least eigenvalue that is nearer to zero than this, where the mean one is 1, counts as zero.
MARGIN = 1e-6


def sparsest(target: Row, faces: list[Face], fuel: Fuel) -> tuple[list[Face], list[Floats]] | None:
    """The solution of least trace, in floats, on the parts of the faces that it uses. None if there is none."""
    fuel.burn(sdp.unknowns(faces) ** 2 // 200)
    found = sdp.in_floats(target, faces, fuel, sdp.traces(faces))
    return sdp.support(faces, found, 1e-4) if found else None


def solve(target: Row, blocks: Sequence[Entries], fuel: Fuel) -> list[Square] | None:
    """The squares of an exact solution, which uses few blocks if it can. The target is not zero."""
    faces = sdp.pruned(target, sdp.whole(blocks))
    if (few := sparsest(target, faces, fuel)) is None:
        return None
    squares = sdp.rounded(target, *few, fuel)
    if not squares and sdp.unknowns(few[0]) < 0.9 * sdp.unknowns(faces):
        squares = _on_least_face(target, few[0], fuel)
    return squares or _on_least_face(target, faces, fuel)


@dataclass(frozen=True)
class _Centre:
    """The X with AX = 0 and mean eigenvalue 1 whose least eigenvalue, `margin`, is greatest; and the dual Z = Aᵀy."""

    margin: float
    primal: list[Floats]
    dual: list[Floats]
    rows: dict[Hashable, int]
    equations: Floats
    y: Floats


def _centre(faces: list[Face], fuel: Fuel) -> _Centre | None:
    fuel.burn(sdp.unknowns(faces) ** 2 // 100)
    if (made := sdp.as_matrix(faces, fuel)) is None:
        return None
    (rows, matrix), identity = made, sdp.traces(faces)
    (m, n), order = matrix.shape, identity.sum()
    # The unknowns are X less the margin times the identity, and then the margin.
    shifted = sparse.hstack([sparse.eye(n), identity[:, None]])
    equations = sparse.vstack([matrix, identity[None]]) @ shifted
    found = sdp.optimum(-np.eye(1, n + 1, n)[0], equations, np.eye(1, m + 1, m)[0] * order, sparse.eye(n, n + 1), faces)
    if not found or not np.isfinite([*found.x, *found.z]).all():
        return None
    x, z = shifted @ np.array(found.x), np.array(found.z) * order
    primal, dual = sdp.matrices(x, faces), sdp.matrices(z[m + 1 :], faces)
    return _Centre(found.x[-1], primal, dual, rows, matrix.toarray(), z[:m])


def _on_least_face(target: Row, faces: list[Face], fuel: Fuel) -> list[Square] | None:
    # One more block holds the multiple of the target, which makes the equations homogeneous.
    scale = Face(-1, [{0: Fraction(1)}], {(0, 0): {key: -c for key, c in target.items()}})
    for _ in range(MAX_FACES):
        cone = [*(faces := sdp.pruned(target, faces)), scale]
        if not faces or (centre := _centre(cone, fuel)) is None or centre.margin < -10 * MARGIN:
            return None
        halves = [_half(x, z) for x, z in zip(centre.primal, centre.dual, strict=True)]
        if centre.margin > MARGIN or sum(half.shape[1] for half in halves) == sum(map(len, halves)):
            return sdp.rounded(target, faces, [x / centre.primal[-1].item() for x in centre.primal[:-1]], fuel)
        if not halves[-1].size:
            return None
        narrow, inner = [], []
        for face, x, span in zip(faces, centre.primal, _spans(cone, centre, halves, fuel), strict=False):
            if span != []:
                pivots = [next(iter(v)) for v in span or ()] or range(len(x))
                narrow.append(face.spanned(span) if span else face)
                inner.append(x[np.ix_(pivots, pivots)] / centre.primal[-1].item())
                fuel.burn(len(face.entries) * len(narrow[-1].entries) // 30 if span else 0)
        if squares := sdp.rounded(target, narrow, inner, fuel):
            return squares
        if sdp.unknowns(narrow) == sdp.unknowns(faces):
            return None
        faces = narrow
    return None


def _half(x: Floats, z: Floats) -> Floats:
    """R with X ≈ RRᵀ, on the directions in which X is far greater than its dual."""
    values, vectors = np.linalg.eigh(x)
    kept = values > np.maximum(100 * abs(np.einsum("ij,ik,kj->j", vectors, z, vectors)), MARGIN)
    return vectors[:, kept] * np.sqrt(values[kept])


def _spans(faces: list[Face], centre: _Centre, halves: list[Floats], fuel: Fuel) -> Iterator[list[Vector] | None]:
    """The rational vectors in the range of each half. None where that is everything, or is not known."""
    is_partial = [0 < half.shape[1] < len(half) for half in halves]
    tensors = sdp.matrices(centre.equations, faces)
    sharp = any(is_partial) and sharpening.sharpened(faces, centre.rows, tensors, halves, centre.y, fuel)
    for k, (half, x) in enumerate(zip(halves, centre.primal, strict=True)):
        if not is_partial[k]:
            yield None if half.size else []
        else:
            yield sharpening.rational_span(sharp[k]) if sharp else sdp.plain_range(x, x.max())

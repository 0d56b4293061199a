"""Solves the programmes of `semidefinite` where every solution is singular, as at a tight rate.

The most central solution and its dual show the face of the cone that holds all solutions. Newton's method sharpens
that face until its rational basis can be read, and the programme is solved again on it, until rounding has room.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy import linalg, sparse

from matchproof.theory.search.fuel import Fuel
from matchproof.theory.search.positivity import semidefinite as sdp
from matchproof.theory.search.positivity.semidefinite import Entries, Face, Floats, Row, Square, Vector

MAX_FACES = 7
MAX_NEWTON_UNKNOWNS = 450
# A least eigenvalue that is nearer to zero than this, where the mean one is 1, counts as zero.
MARGIN = 1e-6


def sparsest(target: Row, faces: list[Face], fuel: Fuel) -> tuple[list[Face], list[Floats]] | None:
    """The solution of least trace, in floats, on the parts of the faces that it uses. None if there is none."""
    found = sdp.in_floats(target, faces, fuel, sdp.traces(faces))
    return sdp.support(faces, found) if found else None


def solve(target: Row, blocks: Sequence[Entries], fuel: Fuel) -> list[Square] | None:
    """The squares of an exact solution, which uses few blocks if it can. The target is not zero."""
    faces = sdp.pruned(target, sdp.whole(blocks))
    if (few := sparsest(target, faces, fuel)) is None:
        return None
    squares = sdp.rounded(target, *few, fuel) or _on_least_face(target, few[0], fuel)
    return squares or (_on_least_face(target, faces, fuel) if sdp.unknowns(few[0]) < sdp.unknowns(faces) else None)


@dataclass(frozen=True)
class _Centre:
    """The X with AX = 0 and mean eigenvalue 1 whose least eigenvalue, `margin`, is greatest; and the dual Z = Aᵀy."""

    margin: float
    primal: list[Floats]
    dual: list[Floats]
    equations: Floats
    y: Floats


def _centre(faces: list[Face], fuel: Fuel) -> _Centre | None:
    if (made := sdp.as_matrix(faces, fuel)) is None:
        return None
    matrix, identity = made[1], sdp.traces(faces)
    (m, n), order = matrix.shape, identity.sum()
    # The unknowns are X less the margin times the identity, and then the margin.
    shifted = sparse.hstack([sparse.eye(n), identity[:, None]])
    equations = sparse.vstack([matrix, identity[None]]) @ shifted
    found = sdp.optimum(-np.eye(1, n + 1, n)[0], equations, np.eye(1, m + 1, m)[0] * order, sparse.eye(n, n + 1), faces)
    if not found or not np.isfinite([*found.x, *found.z]).all():
        return None
    x, z = shifted @ np.array(found.x), np.array(found.z) * order
    return _Centre(found.x[-1], sdp.matrices(x, faces), sdp.matrices(z[m + 1 :], faces), matrix.toarray(), z[:m])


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
        halves = _sharpened(cone, centre, halves, fuel)
        narrow, inner = [], []
        for face, half in zip(faces, halves, strict=False):
            if half.size:
                span = _rational_span(half) if half.shape[1] < len(half) else None
                pivots = [next(iter(v)) for v in span] if span else range(len(half))
                narrow.append(face.spanned(span) if span else face)
                inner.append(half[pivots] @ half[pivots].T / halves[-1].item() ** 2)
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


def _sharpened(faces: list[Face], centre: _Centre, halves: list[Floats], fuel: Fuel) -> list[Floats]:
    """The halves after Gauss-Newton steps on A(RRᵀ) = 0 and Z(y)R = 0; as they are if those do not converge."""
    y, size = centre.y, sum(half.size for half in halves) + len(centre.y)
    if size > MAX_NEWTON_UNKNOWNS or all(half.shape[1] in (0, len(half)) for half in halves):
        return halves
    tensors, current, best, least = sdp.matrices(centre.equations, faces), halves, halves, 1e-9
    for _ in range(8):
        fuel.burn(20 + size**3 // 60_000)
        pairs = [(a, r) for a, r in zip(tensors, current, strict=True) if r.size]
        slopes = np.hstack([(a @ r).reshape(len(y), -1) for a, r in pairs])
        flat = np.concatenate([r.ravel() for _, r in pairs])
        errors = np.concatenate([slopes @ flat, slopes.T @ y])
        if (error := abs(errors).max()) < least:
            best, least = current, error
        if not 1e-14 < error < 1:
            break
        duals = linalg.block_diag(*(np.kron(np.tensordot(y, a, 1), np.eye(r.shape[1])) for a, r in pairs))
        jacobian = np.block([[2 * slopes, np.zeros((len(y), len(y)))], [duals, slopes.T]])
        step = linalg.lstsq(jacobian, errors, cond=1e-8, lapack_driver="gelsy")[0]
        *moves, move = np.split(step, np.cumsum([r.size for r in current]))
        current, y = [r - each.reshape(r.shape) for r, each in zip(current, moves, strict=True)], y - move
    return best


def _rational_span(half: Floats) -> list[Vector] | None:
    """A rational basis of the columns' span, in echelon form with each vector's pivot first. None if none is plain."""
    basis = np.linalg.qr(half)[0].T
    pivots = linalg.qr(basis, pivoting=True, mode="r")[1][: len(basis)].tolist()
    rows = np.linalg.solve(basis[:, pivots], basis)
    found = next(filter(None, (_denominator(rows.ravel(), 10.0**-k) for k in range(13, 2, -1))), None)
    if found is None:
        return None
    exact = ({i: Fraction(n, found) for i, x in enumerate(row) if (n := round(x * found))} for row in rows.tolist())
    return [{pivot: Fraction(1)} | row for pivot, row in zip(pivots, exact, strict=True)]


def _denominator(values: Floats, error: float) -> int | None:
    """A common denominator of values with this error, taken factor by factor, each too small to fit by chance."""
    found = 1
    while len(values := values[abs(values * found - np.round(values * found)) > error * found]):
        if (most := int((0.01 / (error * found)) ** 0.5)) < 2:
            return None
        guesses = ((x, Fraction(x).limit_denominator(most)) for x in (values[:40] * found).tolist())
        factor = min((g.denominator for x, g in guesses if abs(g - x) <= error * found), default=1)
        if factor == 1:
            return None
        found *= factor
    return found

"""Random floating-point values for the variables, so that no work goes into a goal that is plainly false.

A mistake here can lose a proof, and nothing more. Whatever rounding makes doubtful is NaN, and settles nothing.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import reduce
from itertools import takewhile
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.terms import Atom, Poly, eye
from matchproof.theory.operators import OPERATORS
from matchproof.theory.search.algebra.monomials import operators_in
from matchproof.theory.sizes import SCALAR, Shape, Size, length, names_in

COUNT, FEW = 192, 10
# A product of sizes can be far larger, and its samples would not fit in memory.
LARGEST_SIZE, LARGEST_SUM = 64, 9
# Against the size of what was added up: below NOISE is zero, and above CLEAR is not.
NOISE, CLEAR = 1e-12, 1e-6
# Below minus this, an exponential or its square rounds to zero.
UNDERFLOW = 300

Array = NDArray[Any]
# A stack of matrices, and for each a bound on the terms that went into it.
Value = tuple[Array, Array]


def _sized(matrices: Array) -> Value:
    return matrices, np.linalg.norm(matrices, axis=(1, 2), keepdims=True)


class Samples:
    def __init__(self, variables: Sequence[Atom], hypotheses: Sequence[Atom]) -> None:
        names = dict.fromkeys(n for x in variables for size in x.dims for n in names_in(size))
        self._sizes = {name: 3 if k == 0 else 2 for k, name in enumerate(names)}
        self._values: dict[Atom | Poly, Value] = {}
        self._truths: dict[Atom, tuple[Array, Array]] = {}
        # Inside a sum or a forall: the samples outside it, and its index.
        self._outer: tuple[Samples, Atom] | None = None
        self._at: dict[tuple[Atom, int], Samples] = {}
        self.variables, self._hypotheses = list(variables), f.both(f.psd(eye(1)), *hypotheses)
        self.hypotheses = self._hypotheses.args[1:] if self._hypotheses.op == "and" else ()
        # Whether some values are no longer as they were drawn.
        self.moved = False

    def refute(self, goal: Atom) -> bool:
        """Whether the goal clearly fails at two points that meet the hypotheses."""
        with np.errstate(all="ignore"):
            try:
                met = self._truth(self._hypotheses)[0]
                return met.sum() > 1 and (met & self._truth(goal)[1]).sum() > 1
            except (OverflowError, np.linalg.LinAlgError):
                return False

    def suggests(self, p: Atom) -> bool | None:
        """Whether p fails at no point of the guide. None if it does, but the guide leaves out a hypothesis."""
        with np.errstate(all="ignore"), suppress(OverflowError, np.linalg.LinAlgError):
            fails = self._truth(p)[1]
            if (self.holds(self._hypotheses) & fails).any():
                return False
            return not (self._guide() & fails).any() or None
        return None

    def table(self, scalars: Sequence[Poly]) -> Array | None:
        """A column for each scalar, and a row for each point of the guide at which all are clear."""
        with np.errstate(all="ignore"), suppress(OverflowError, np.linalg.LinAlgError):
            values = np.hstack(
                [np.where(abs(x) > NOISE * bound, x, x * 0)[:, 0] for x, bound in map(self._value, scalars)]
            )
            rows = values[self._guide() & np.isfinite(values).all(axis=1)]
            return rows if len(rows) >= FEW else None
        return None

    def _guide(self) -> Array:
        """The points that meet each hypothesis in turn, but for any that would leave too few."""
        met = np.ones(COUNT, dtype=bool)
        for p in self.hypotheses:
            met = fewer if (fewer := met & self.holds(p)).sum() >= FEW else met
        return met

    def holds(self, p: Atom) -> Array:
        return self._truth(p)[0]

    def value(self, x: Atom) -> Array:
        return self._value(x)[0]

    def residual(self, equation: Atom) -> Array:
        """The entries of what should vanish, at each position of any `forall` around it, as one row a point."""
        if equation.op == "forall" and equation.detail.detail[1] == "index":
            return np.hstack([each.residual(equation.args[0]) for each in self._positions(equation.detail)])
        return self._value(equation.args[0])[0].reshape(COUNT, -1) if equation.op == "zero" else np.zeros((COUNT, 1))

    def trying(self, x: Atom, values: Array) -> "Samples":
        """The same samples, with other values for one variable."""
        other = copy(self)
        other._values, other._truths, other._at, other._outer = {x: _sized(values)}, {}, {}, (self, x)
        return other

    def move(self, values: Mapping[Atom, Array]) -> None:
        """Gives these variables other values."""

        def is_kept(term: Atom | Poly) -> bool:
            return term.free.isdisjoint(values)

        self._values = {term: value for term, value in self._values.items() if is_kept(term)}
        self._values |= {x: _sized(each) for x, each in values.items()}
        self._at = {}
        self._truths, self.moved = {p: truth for p, truth in self._truths.items() if is_kept(p)}, True

    def _truth(self, p: Atom) -> tuple[Array, Array]:
        """Where it clearly holds, and where it clearly fails."""
        if self._outer and self._outer[1] not in p.free:
            return self._outer[0]._truth(p)
        if p not in self._truths:
            self._truths[p] = self._decide(p)
        return self._truths[p]

    def _decide(self, p: Atom) -> tuple[Array, Array]:
        nowhere = np.zeros(COUNT, dtype=bool)
        if p.op == "not":
            fails, holds = self._truth(p.args[0])
            # At a few points a term may be merely tiny, as an entry of a softmax is.
            return holds, nowhere if p.args[0].op == "zero" and fails.sum() < COUNT // 4 else fails
        if p.op in ("and", "or"):
            parts = [self._truth(part)[:: 1 if p.op == "and" else -1] for part in p.args]
            every, some = (
                reduce(np.logical_and, (a for a, _ in parts), ~nowhere),
                reduce(np.logical_or, (b for _, b in parts), nowhere),
            )
            return (every, some) if p.op == "and" else (some, every)
        if p.op == "forall" and p.detail.detail[1] == "index":
            parts = [each._truth(p.args[0]) for each in self._positions(p.detail)]
            return reduce(np.logical_and, (a for a, _ in parts)), reduce(np.logical_or, (b for _, b in parts))
        if p.op not in ("zero", "psd", "pd"):
            return nowhere, nowhere
        matrices, bound = self._value(p.args[0])
        scaled = matrices / np.maximum(bound, 1e-300)
        finite = np.isfinite(scaled).all(axis=(1, 2), keepdims=True)
        scaled, known = np.where(finite, scaled, 0), finite.ravel()
        gap = abs(scaled if p.op == "zero" else scaled - scaled.mT).max(axis=(1, 2))
        least = np.linalg.eigvalsh(scaled)[:, 0] if p.op != "zero" else np.zeros(COUNT)
        holds = (gap < NOISE) & (least > (CLEAR if p.op == "pd" else -NOISE))
        return known & holds, known & ((gap > CLEAR) | (least < -CLEAR))

    def _positions(self, i: Atom) -> Iterator["Samples"]:
        """The same samples, with a bound index at each position in turn."""
        if (n := self._size(i.dims[0])) > LARGEST_SUM:
            raise OverflowError(f"a sum over {i.dims[0]} is too long to sample")
        for k in range(n):
            if (i, k) not in self._at:
                self._at[i, k] = self.trying(i, self._unit(i, k)[0])
            yield self._at[i, k]

    def _unit(self, like: Atom, position: int | Array) -> Value:
        return _sized(np.eye(self._size(like.dims[0]))[np.broadcast_to(position, COUNT)][..., None])

    def _size(self, n: Size) -> int:
        if (size := length(n, {name: self._sizes.get(name, 3) for name in names_in(n)})) > LARGEST_SIZE:
            raise OverflowError(f"the size {n} is too large to sample")
        return size

    def _filled(self, shape: Shape, x: float) -> Array:
        return np.full((COUNT, *map(self._size, shape)), x)

    def _value(self, term: Atom | Poly) -> Value:
        if self._outer and self._outer[1] not in term.free:
            return self._outer[0]._value(term)
        if term not in self._values:
            self._values[term] = self._of_atom(term) if isinstance(term, Atom) else self._of_poly(term)
        return self._values[term]

    def _of_poly(self, poly: Poly) -> Value:
        whole, bound = self._filled(poly.shape, 0), self._filled(SCALAR, 0)
        for (scalars, word), c in poly.terms.items():
            matrix, size = self._of_word(word) if word else (np.eye(whole.shape[1]), np.ones(1))
            for factor, factor_size in map(self._value, scalars):
                matrix, size = matrix * factor, size * factor_size
            whole, bound = whole + matrix * float(c), bound + size * abs(float(c))
        return whole, bound

    def _of_word(self, word: Sequence[Atom]) -> Value:
        return reduce(lambda a, b: (a[0] @ b[0], a[1] * b[1]), map(self._value, word))

    def _of_atom(self, atom: Atom) -> Value:
        match atom.op:
            case "var" if atom.detail[1] != "index":
                return _sized(self._drawn(atom))
            case "var":
                rng = np.random.default_rng(crc32(atom.detail[0].encode()))
                return self._unit(atom, rng.integers(self._size(atom.dims[0]), size=COUNT))
            case "basis":
                return self._unit(atom, atom.detail)
            case "sum":
                terms = [each._value(atom.args[0]) for each in self._positions(atom.detail)]
                return reduce(np.add, (a for a, _ in terms)), reduce(np.add, (b for _, b in terms))
            case "size":
                return _sized(self._filled(SCALAR, self._size(atom.detail)))
            case "T":
                return self._value(atom.args[0])[0].mT, self._value(atom.args[0])[1]
            case "trace":
                matrices, bound = self._of_word(atom.args)
                return np.trace(matrices, axis1=1, axis2=2)[:, None, None], bound
            case "max":
                (a, of_a), (b, of_b) = map(self._value, atom.args)
                return np.maximum(a, b), of_a + of_b
            case "exp" | "log" | "root":
                x, bound = self._value(atom.args[0])
                if atom.op == "exp":
                    y = np.where(x > -UNDERFLOW, np.exp(x), np.nan)
                    return y, y * (1 + bound)
                x = np.where(x > CLEAR * bound, x, np.nan)
                return (np.log(x), abs(np.log(x)) + bound / x) if atom.op == "log" else _sized(x ** (1 / atom.detail))
            case "det":
                # One that is taken for zero is only small beside the entries.
                found, size = _sized(self._by_singular_values(atom))
                matrices, bound = self._value(atom.args[0])
                return found, np.where(found == 0, bound ** matrices.shape[1], size)
            case "inv" | "pinv" | "rank":
                return _sized(self._by_singular_values(atom))
        if (operator := OPERATORS.get(atom.op)) is None or operator.floats is None:
            return _sized(self._filled(atom.dims, np.nan))
        args = [self._value(arg) for arg in atom.args]
        found, size = _sized(self._filled(atom.dims, 0) + operator.floats(*(a for a, _ in args)))
        # A root magnifies the rounding near a singular matrix, far beyond NOISE but not up to CLEAR.
        return found, size + sum(bound for _, bound in args) ** (0.5 if atom.op == "sqrtm" else 1)

    def _by_singular_values(self, atom: Atom) -> Array:
        matrices, bound = self._value(atom.args[0])
        known = np.isfinite(matrices).all(axis=(1, 2), keepdims=True)
        matrices = np.where(known, matrices, 0)
        u, s, vt = np.linalg.svd(matrices, full_matrices=False)
        kept = s > 10 * CLEAR * bound[:, 0]
        # What rounds to zero, as 1 − sigmoid(40) does, may have any inverse, and exponentials have any ratio.
        is_doubtful = atom.op == "inv" or "exp" in operators_in(atom)
        vanishes = bound[:, 0] == 0 if is_doubtful else s <= NOISE * bound[:, 0]
        known &= (kept | vanishes).all(axis=1).reshape(-1, 1, 1)
        if atom.op == "det":
            found = (np.linalg.det(matrices) * kept.all(axis=1))[:, None, None]
        elif atom.op == "rank":
            found = kept.sum(axis=1)[:, None, None]
        else:
            found = vt.mT * np.where(kept, 1 / s, 0)[:, None, :] @ u.mT
        return np.where(known, found, np.nan)

    def _bounds(self, x: Atom) -> Iterator[tuple[int, Array]]:
        """(1, low), (−1, high) or (0, value) from each hypothesis on x and earlier variables that is x ± the rest."""
        earlier = set(takewhile(lambda y: y is not x, self.variables))
        for p in self._hypotheses.args if self._hypotheses.op == "and" else ():
            if p.op in ("zero", "psd", "pd") and p.args[0].shape == x.shape:
                c = p.args[0].terms.get(next(iter(x.poly.terms)))
                if c and (rest := x.poly - p.args[0] * (1 / c)).free <= earlier:
                    yield 0 if p.op == "zero" else 1 if c > 0 else -1, self._value(rest)[0]

    def _on_entries(self, x: Atom) -> Iterator[Atom]:
        """The hypotheses on x alone, without their quantifiers over positions."""
        for p in self._hypotheses.args if self._hypotheses.op == "and" else ():
            if p.free == {x}:
                while p.op == "forall":
                    p = p.args[0]
                yield from p.args if p.op == "and" else [p]

    def _has_no_negative_entry(self, x: Atom) -> bool:
        signed = (p.args[0] for p in self._on_entries(x) if p.op in ("psd", "pd"))
        return any((entry := poly.lone_atom) and entry.op == "trace" and len(entry.free) > 1 for poly in signed)

    def _adds_to_one(self, x: Atom) -> bool:
        gaps = (p.args[0] + eye(1) for p in self._on_entries(x) if p.op == "zero" and p.args[0].shape == SCALAR)
        return any((total := gap.lone_atom) and total.op == "sum" for gap in gaps)

    def _drawn(self, x: Atom) -> Array:
        rng = np.random.default_rng(crc32(x.detail[0].encode()))
        rows, columns = map(self._size, x.dims)
        scale = np.exp(rng.normal(size=(COUNT, 1, 1)) * 1.2)
        draws = rng.normal(size=(COUNT, rows, columns))
        if f.zero(x.poly.T @ x.poly - eye(x.dims[1])) in self._hypotheses.args and columns <= rows:
            return np.linalg.qr(draws)[0]
        if x.detail[1] == "any" and rows > 1 and (columns == 1 or self._has_no_negative_entry(x)):
            # Bounds on sums are tight at flat vectors and at spikes.
            top = abs(draws).max(axis=(1, 2), keepdims=True)
            draws = np.sign(draws) * top * (abs(draws) / top) ** rng.choice([1, 1, 0.1, 4], (COUNT, 1, 1))
        if self._has_no_negative_entry(x):
            weights = abs(draws)
            weights = weights + weights.mT if x.detail[1] == "symmetric" else weights
            totals = weights.sum(axis=1 if columns == 1 else 2, keepdims=True)
            return weights / totals if self._adds_to_one(x) and x.detail[1] == "any" else weights * scale
        bounds: dict[int, Array] = {}
        for side, bound in self._bounds(x):
            is_rival = side in bounds and x.shape == SCALAR and side != 0
            bounds[side] = side * np.maximum(side * bound, side * bounds[side]) if is_rival else bound
        if 0 in bounds:
            return bounds[0]
        if len(bounds) == 2 and x.shape == SCALAR:
            return bounds[1] + (bounds[-1] - bounds[1]) * rng.uniform(size=draws.shape)
        if bounds:
            side = max(bounds)
            definite = draws @ draws.mT / rows + rng.choice([0.05, 1], (COUNT, 1, 1)) * np.eye(rows)
            return bounds[side] + side * definite * scale
        if x.detail[1] == "symmetric":
            return (draws + draws.mT + rng.choice([0, 8], (COUNT, 1, 1)) * np.eye(rows)) * scale / 4
        return draws * scale

"""A nuisance covariance, held as a low-rank factor plus a diagonal."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np

from matchproof.errors import InputError
from matchproof.numerics import arrays
from matchproof.numerics.arrays import Floats, floats
from matchproof.numerics.estimation import nuisance_file, reallocation
from matchproof.numerics.estimation.pairing.checks import require_pairs, require_same_shape
from matchproof.numerics.estimation.summaries.columns import Columns, missed_by
from matchproof.numerics.estimation.summaries.running import RunningStatistics
from matchproof.numerics.estimation.units import detection, scalers


@dataclass(frozen=True, eq=False)
class Nuisance:
    """Σ = factor·factorᵀ + diag(diagonal), over one flattened input. The d×d matrix is never formed.

    Make one with a class method, or with one of `matchproof.estimators`. Nuisances add, and scale by a number.
    `columns` describes the clean inputs that it was estimated on, if they are known.
    """

    factor: Floats
    diagonal: Floats | None = None
    columns: Columns | None = field(default=None, repr=False)

    # So that a NumPy scalar on the left of * leaves the product to this class.
    __array_ufunc__ = None

    @classmethod
    def from_factor(cls, factor: Any, *, diagonal: Any = None) -> Nuisance:
        """Σ = WWᵀ, plus a diagonal if one is given. W is a (d, r) array or tensor, or a vector if r = 1."""
        w = floats(factor, "the factor")
        w = w[:, None] if w.ndim == 1 else w
        if w.ndim != 2 or w.shape[0] == 0:
            raise InputError(f"the factor must have shape (d, r), with d the size of a flattened input, not {w.shape}")
        if diagonal is None:
            return cls(w)
        variances = floats(diagonal, "the diagonal")
        if variances.shape not in ((), w.shape[:1]) or (variances < 0).any():
            raise InputError(f"the diagonal must be one non-negative number, or {len(w)} of them")
        return cls(w, np.broadcast_to(variances, len(w)).copy())

    @classmethod
    def isotropic(cls, dimension: int, *, variance: float = 1.0) -> Nuisance:
        """Σ = variance·I."""
        if dimension < 1:
            raise InputError(f"the dimension must be at least 1, not {dimension}")
        return cls.from_factor(np.zeros((dimension, 0)), diagonal=variance)

    @classmethod
    def from_pairs(cls, clean: Any, shifted: Any, *, rank: int) -> Nuisance:
        """The leading `rank` directions of the second moment of shifted − clean, row by row.

        The mean is kept in, since a constant shift is a nuisance too. DataFrames are matched by column name. Rows
        that are plainly not pairs are refused.
        """
        names = arrays.column_names(clean)
        before = floats(arrays.in_order(clean, names, "clean"), "clean")
        after = floats(arrays.in_order(shifted, names, "shifted"), "shifted")
        require_same_shape(before, after, ("clean", "shifted"))
        if before.ndim < 2 or not before.size:
            raise InputError(
                f"clean and shifted must be paired rows of one shape, not {before.shape} and {after.shape}"
            )
        deltas = (after - before).reshape(len(before), -1)
        if not isinstance(rank, int | np.integer) or not 1 <= rank <= min(deltas.shape):
            raise InputError(f"the rank must be an integer from 1 to {min(deltas.shape)} for these pairs, not {rank}")
        require_pairs(before, after)
        return second_moment(deltas, rank, before, names)

    @classmethod
    def from_matrix(cls, matrix: Any, *, rank: int | None = None) -> Nuisance:
        """The nuisance of a dense covariance, whole or cut to `rank` directions. Rounding error is forgiven."""
        m = floats(matrix, "the matrix")
        if m.ndim != 2 or m.shape[0] != m.shape[1] or not m.size:
            raise InputError(f"a covariance must be square, not of shape {m.shape}; for a factor W use from_factor")
        # How far rounding in the matrix's own precision may have moved an entry.
        slack = (1e-2 if str(getattr(matrix, "dtype", "")).endswith("float16") else 1e-5) * np.abs(m).max()
        if (skew := np.abs(m - m.T)).max() > slack:
            i, j = np.unravel_index(skew.argmax(), m.shape)
            raise InputError(
                f"the matrix is not symmetric, so not PSD: [{i}, {j}] is {m[i, j]:.6g} and [{j}, {i}] is "
                f"{m[j, i]:.6g}; pass (M + M.T) / 2, or use from_factor if it is a factor"
            )
        values, vectors = np.linalg.eigh((m + m.T) / 2)
        if values[0] < -slack * math.sqrt(len(m)):
            raise InputError(
                f"the matrix is not positive semidefinite (PSD): its eigenvalues run from {values[0]:.3g} to "
                f"{values[-1]:.3g}; estimate it from complete rows, or set its negative eigenvalues to 0"
            )
        # Rounding pushes zero eigenvalues up about as far as it pushes them down.
        kept = np.flatnonzero(values > max(-3 * values[0], 1e-12 * values[-1]))[::-1]
        whole = cls(vectors[:, kept] * np.sqrt(values[kept]))
        return whole if rank is None else whole.truncated(rank)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Nuisance:
        try:
            factor, diagonal, columns = nuisance_file.read(Path(path))
            return replace(cls.from_factor(factor, diagonal=diagonal), columns=columns)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a versioned safetensors file, whole or not at all."""
        nuisance_file.write(Path(path), self.factor, self.diagonal, self.columns)

    @property
    def dimension(self) -> int:
        return len(self.factor)

    @property
    def trace(self) -> float:
        return float(np.square(self.factor).sum() + (0 if self.diagonal is None else self.diagonal.sum()))

    def for_inputs(self, inputs: Any) -> Nuisance:
        """This nuisance in the units and the column order of `inputs`, which are some rows that a model really gets.

        It is returned as it is if the rows fit the stored columns, or none are stored. A mismatch that can be seen
        and not mended raises InputError.
        """
        found = self.in_column_order(arrays.column_names(inputs), "the inputs")
        if found.columns is None or found.columns.statistics is None or found.columns.units_stated:
            return found
        scaler = detection.scaler_of(found.columns.statistics, inputs)
        return found if scaler is None else found._scaled_by(scaler.centres, scaler.scales)

    def standardised(self) -> Nuisance:
        """The nuisance of inputs whose columns are divided by their stored standard deviations."""
        if self.columns is None or self.columns.statistics is None:
            raise InputError("this nuisance does not know its columns' scales; give them to .rescaled(scales)")
        scaler = scalers.standard(self.columns.statistics)
        return self._scaled_by(scaler.centres, scaler.scales).as_is()

    def rescaled(self, scales: Any) -> Nuisance:
        """The nuisance of x / scales, for one positive number or one for each column."""
        values = floats(scales, "the scales").ravel()
        if len(values) not in (1, self.dimension) or (values <= 0).any():
            raise InputError(f"the scales must be one positive number, or {self.dimension} of them")
        return self._scaled_by(np.zeros(self.dimension), np.broadcast_to(values, self.dimension)).as_is()

    def as_is(self) -> Nuisance:
        """The same nuisance, which `for_inputs` will take to be in the right units whatever the inputs look like."""
        return replace(self, columns=self.columns and replace(self.columns, units_stated=True))

    def _scaled_by(self, centres: Floats, scales: Floats) -> Nuisance:
        """The nuisance of (x − centres) / scales. Scales that differ bring back the directions that were missed."""
        columns, factor = self.columns, self.factor
        if columns and columns.statistics:
            missed = columns.missed
            if missed is not None and scales.max() > 2 * scales.min():
                factor, missed = np.hstack([factor, missed]), None
            missed = None if missed is None else missed / scales[:, None]
            columns = replace(columns, statistics=columns.statistics.rescaled(centres, scales), missed=missed)
        diagonal = None if self.diagonal is None else self.diagonal / np.square(scales)
        return Nuisance(factor / scales[:, None], diagonal, columns)

    def in_column_order(self, names: tuple[str, ...] | None, what: str) -> Nuisance:
        """This nuisance with its columns in the order of `names`, if both have names. An error calls those `what`."""
        if not (names and self.columns and self.columns.names):
            return self
        if (places := arrays.column_order(names, self.columns.names, what)) is None:
            return self
        order = np.argsort(places).tolist()
        diagonal = None if self.diagonal is None else self.diagonal[order]
        return Nuisance(self.factor[order], diagonal, self.columns.at_columns(order))

    def with_trace(self, trace: float) -> Nuisance:
        """The same shape at another total power, for comparing penalties fairly."""
        if not 0 <= trace < math.inf or self.trace == 0:
            raise InputError(f"a nuisance of trace {self.trace} cannot be scaled to trace {trace}")
        return self * (trace / self.trace)

    def basis(self) -> Floats:
        """Orthonormal columns that span the low-rank part."""
        return reallocation.axes(self.factor)[0]

    def truncated(self, rank: int) -> Nuisance:
        """The factor cut to its `rank` leading directions. The diagonal stays."""
        directions, values = reallocation.axes(self.factor)
        if arrays.whole_number(rank, "the rank") > len(values):
            raise InputError(f"the rank is {rank}, but this nuisance spans only {len(values)}; ask for at most that")
        factor, columns = directions[:, :rank] * np.sqrt(values[:rank]), self.columns
        if columns:
            whole = self.factor if columns.missed is None else np.hstack([self.factor, columns.missed])
            columns = replace(columns, missed=missed_by(columns.statistics, whole.T, factor))
        return Nuisance(factor, self.diagonal, columns)

    def reallocated(
        self,
        rule: Literal["proportional", "water-filling", "projector"],
        *,
        trace: float | None = None,
        signal: Any = None,
        lam: float = math.inf,
    ) -> Nuisance:
        """The same eigendirections with new shares of the trace, which by default stays as it is.

        "proportional" keeps the shares, and "projector" makes them equal. "water-filling" gives the least drift at
        the weight `lam`, for a regressor with the weights `signal`: by default, one that uses all directions alike.
        """
        if rule not in ("proportional", "water-filling", "projector"):
            raise InputError(f"the rule must be 'proportional', 'water-filling' or 'projector', not {rule!r}")
        if rule != "water-filling" and (signal is not None or lam != math.inf):
            raise InputError(f"signal and lam belong to 'water-filling'; leave them out for {rule!r}")
        if self.trace == 0:
            raise InputError("this nuisance is zero, so it has no directions to reallocate")
        budget = self.trace if trace is None else arrays.real_number(trace, "the trace")
        columns = self.columns and replace(self.columns, missed=None)
        if rule == "water-filling":
            return Nuisance(*reallocation.water_filled(self.factor, self.diagonal, signal, budget, lam), columns)
        if rule == "projector":
            return Nuisance(*reallocation.projector(self.factor, self.diagonal), columns).with_trace(budget)
        return self.with_trace(budget)

    def __add__(self, other: Nuisance) -> Nuisance:
        if not isinstance(other, Nuisance):
            return NotImplemented
        if other.dimension != self.dimension:
            raise InputError(
                f"nuisances of dimensions {self.dimension} and {other.dimension} cannot be added; estimate both in one "
                "space, or give them to the penalty as separate terms"
            )
        other = other.in_column_order(self.columns.names if self.columns else None, "the first nuisance")
        diagonals = [part.diagonal for part in (self, other) if part.diagonal is not None]
        diagonal = np.sum(diagonals, axis=0) if diagonals else None
        return Nuisance(
            np.hstack([self.factor, other.factor]), diagonal, detection.columns_of_sum(self.columns, other.columns)
        )

    def __radd__(self, other: int) -> Nuisance:
        """This nuisance, when it is added to the 0 that `sum` starts from."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def __mul__(self, scale: float) -> Nuisance:
        scale = arrays.real_number(scale, "the scale of a covariance")
        diagonal = None if self.diagonal is None else self.diagonal * scale
        columns = self.columns
        if columns and columns.missed is not None:
            columns = replace(columns, missed=columns.missed * math.sqrt(scale))
        return Nuisance(self.factor * math.sqrt(scale), diagonal, columns)

    __rmul__ = __mul__


def second_moment(deltas: Floats, rank: int | None, clean: Floats, names: tuple[str, ...] | None) -> Nuisance:
    """The leading directions of the deltas' second moment, by an exact SVD, with the columns of the clean rows."""
    _, spread, directions = np.linalg.svd(deltas, full_matrices=False)
    statistics = RunningStatistics.of(clean, "clean").statistics(arrays.squares(deltas, "shifted") / len(deltas))
    directions *= spread[:, None] / math.sqrt(len(deltas))
    factor = directions[:rank].T.copy()
    return Nuisance(factor, None, Columns.of(names, statistics, directions, factor))

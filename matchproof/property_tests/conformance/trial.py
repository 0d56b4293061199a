"""One call of the user's function, against the exact value of the formula."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from matchproof.numerics.arrays import Floats
from matchproof.numerics.exact.evaluator import Evaluator
from matchproof.numerics.exact.field import Undecided, Undefined, doubles
from matchproof.numerics.exact.point import Point, exactly
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.rounding.error_bound import BeyondFloats, Rounding
from matchproof.numerics.rounding.format import Format
from matchproof.numerics.rounding.nearest import arguments
from matchproof.theory.language.claim import Claim
from matchproof.theory.tree import Expr

# A comparison tells something only if an error of this share of the value would have failed it.
SHARP = 0.1
# The bound takes one rounding for each step; a stable algorithm may make a few.
SLACK = 10


@dataclass(frozen=True)
class Skipped:
    reason: str


@dataclass(frozen=True)
class Agreed:
    is_sharp: bool
    is_zero: bool


@dataclass(frozen=True)
class Failed:
    """`share` is the error as a share of the value, and `raised` what the function raised."""

    point: Point
    cause: str
    expected: Floats
    returned: Any = None
    share: float = math.inf
    raised: Exception | None = None


@dataclass(frozen=True)
class Trial:
    call: Callable[[dict[str, Any]], Any]
    claim: Claim
    formula: Expr
    form: Format
    rtol: float | None
    meter: Meter

    def _reference(self, bits: int, at: Evaluator) -> tuple[Floats, float, float]:
        """The value, the tolerance, and the size that the value would have with no cancellation."""
        bound = Rounding(at, bits, self.form.exponent).bound(self.formula)
        # Other algebra for the same value, such as Woodbury's, rounds differently. It may lose half the digits.
        rtol = 2.0 ** (-bits / 2) if self.rtol is None else self.rtol
        return doubles(at.value(self.formula)), SLACK * bound.error + rtol * bound.size, bound.size

    def _shapes(self, rows: int, columns: int) -> list[tuple[int, ...]]:
        """The shapes that a result may have, NumPy's first. A literal 1 may stay as an axis if an input has one."""
        usual = tuple(n for n, size in zip((rows, columns), self.formula.dims, strict=True) if size != 1)
        if any(1 in variable.sizes for variable in self.claim.variables) or len(usual) == 2:
            return [usual, (rows, columns), usual or (1,)]
        return [usual, (rows, columns)] if self.formula.dims[1] != 1 else [usual]

    def run(self, point: Point) -> Skipped | Agreed | Failed:
        try:
            return self._run(point)
        except Undefined as error:
            return Skipped(f"the formula is undefined ({error})")
        except Undecided as error:
            return Skipped(f"the formula has no exact value ({error})")
        except BeyondFloats as error:
            return Skipped(str(error))

    def _run(self, point: Point) -> Agreed | Failed:
        value, tolerance, size = exactly(point, self.meter, partial(self._reference, self.form.bits))
        shapes = self._shapes(*value.shape)
        failed = partial(Failed, point, expected=value.reshape(shapes[0]))
        try:
            with np.errstate(all="ignore"):
                returned = self.call(point.sizes | arguments(self.claim, point, self.form))
        except Exception as error:
            return failed(f"it raised {type(error).__name__}: {error}", raised=error)
        try:
            found, bits = self.form.read(returned)
        except (TypeError, ValueError):
            return failed("it did not return real numbers", returned=returned)
        if found.shape not in shapes:
            return failed(f"it returned the shape {found.shape}, not {shapes[0]}", returned=returned)
        if bits < self.form.bits:
            value, tolerance, size = exactly(point, self.meter, partial(self._reference, bits))
        if not np.isfinite(found).all():
            return failed(f"it returned {'NaN' if np.isnan(found).any() else 'an infinity'}", returned=returned)
        gap, norm = math.hypot(*(found.reshape(value.shape) - value).flat), math.hypot(*value.flat)
        if gap > tolerance:
            cause = f"it is off by {gap:.3g} in norm, where the tolerance in {self.form.name} is {tolerance:.3g}"
            return failed(cause, returned=returned, share=gap / (norm or size or gap))
        return Agreed(tolerance <= SHARP * (norm or size), norm == 0)

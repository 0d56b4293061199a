"""The functions and laws of a point, in floats, as a user's test gets them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from matchproof.errors import InputError
from matchproof.numerics.arrays import Floats
from matchproof.numerics.exact import formulas
from matchproof.numerics.exact.family import Member
from matchproof.numerics.rounding.format import Format
from matchproof.theory.tree import Variable


@dataclass(frozen=True, repr=False)
class DrawnFunction:
    """Call it at a point, or at a batch of points along leading axes. It computes in doubles, and then rounds."""

    variable: Variable
    member: Member
    form: Format

    def __call__(self, x: Any) -> Any:
        value = self.member.floats(self._points(x))[0]
        return self.form.make(value if self.variable.axes else value[..., 0])

    def gradient(self, x: Any) -> Any:
        """The gradient, or the transposed Jacobian. At a kink it is that of one of the pieces that meet."""
        slope = self.member.floats(self._points(x))[1]
        slope = slope[..., 0, :] if self._takes_scalars else slope
        return self.form.make(slope if self.variable.axes else slope[..., 0])

    @property
    def formula(self) -> str:
        """Its exact value at x, in the claim language."""
        return formulas.text(self.member)

    def __repr__(self) -> str:
        return f"<{self.variable.name}(x) = {self.formula}>"

    @property
    def _takes_scalars(self) -> bool:
        return self.variable.sizes[0] == 1

    def _points(self, x: Any) -> Floats:
        points, d = self.form.read(x)[0], self.member.dims[0]
        if not self._takes_scalars and points.shape[-1:] != (d,):
            raise InputError(f"{self.variable.name} takes vectors of size {d}, not an array of shape {points.shape}")
        return points[..., None] if self._takes_scalars else points


@dataclass(frozen=True)
class DrawnLaw:
    """A finite law. Its atoms lie along the first axis."""

    atoms: Any
    weights: Any
    _chances: Floats = field(repr=False)

    def sample(self, count: int, rng: np.random.Generator | int | None = None) -> Any:
        """Independent draws along the first axis. `rng` is a generator or a seed."""
        return self.atoms[np.random.default_rng(rng).choice(len(self._chances), count, p=self._chances)]

"""Displacements whose second moment is Σ, and the projection that removes them."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

from matchproof.deep.forward.features import check_input, feature_axis
from matchproof.errors import InputError
from matchproof.numerics.estimation.nuisance import Nuisance

Layout = tuple[tuple[int, ...], int | None]
POSITIONS = (None, "shared", "independent")


def require_nuisance(nuisance: Any, positions: str | None = None) -> None:
    if not isinstance(nuisance, Nuisance):
        raise InputError(f"expected a Nuisance, not {type(nuisance).__name__}; use Nuisance.from_factor(W)")
    if positions not in POSITIONS:
        raise InputError(f"positions must be None, 'shared' or 'independent', not {positions!r}")


class Noise(nn.Module):
    """Draws displacements. With `positions`, Σ is over the features of one position or pixel, not of a whole row."""

    factor: Tensor
    deviations: Tensor | None

    def __init__(self, nuisance: Nuisance, *, positions: str | None = None, signs: bool = False) -> None:
        super().__init__()
        require_nuisance(nuisance, positions)
        self.dimension, self.positions, self.signs = nuisance.dimension, positions, signs
        deviations = None if nuisance.diagonal is None else torch.tensor(nuisance.diagonal**0.5, dtype=torch.float32)
        self.register_buffer("factor", torch.tensor(nuisance.factor, dtype=torch.float32), persistent=False)
        self.register_buffer("deviations", deviations, persistent=False)

    def fits(self, x: Tensor) -> bool:
        if x.is_nested:
            return False
        if self.positions and x.ndim > 2:
            return self.dimension in (x.shape[1], x.shape[-1])
        return x.shape[1:].numel() == self.dimension

    def check(self, x: Tensor) -> Layout:
        """The layout for x, once it is known to be a batch that fits. This module moves to its device."""
        check_input(x)
        if self.factor.device != x.device:
            self.to(x.device)
        return self.layout(x)

    def layout(self, x: Tensor) -> Layout:
        """The shape of the draws for x, less their last axis, and the axis of x that this one stands for."""
        if (axis := feature_axis(x, self.dimension, self.positions)) is None:
            return (len(x),), None
        rest = x.shape[2:] if axis == 1 else x.shape[1:-1]
        return (len(x), *(rest if self.positions == "independent" else (1,) * len(rest))), axis

    def forward(self, x: Tensor, generator: torch.Generator | None = None, scale: Tensor | float = 1.0) -> Tensor:
        """One random displacement for each row of x, times `scale`."""
        shape, axis = self.check(x)

        def white(width: int) -> Tensor:
            z = torch.randn(*shape, width, generator=generator, device=x.device, dtype=self.factor.dtype)
            return (z.sign_() if self.signs else z).mul_(scale)

        noise = white(self.factor.shape[1]) @ self.factor.T
        if self.deviations is not None:
            noise = torch.addcmul(noise, white(self.dimension), self.deviations)
        return noise.to(x.dtype).view(x.shape) if axis is None else noise.to(x.dtype).movedim(-1, axis)

    def columns(self, x: Tensor) -> Iterator[Tensor]:
        """The factor's columns, each as one displacement for all rows. Their outer products add up to Σ."""
        shape, axis = self.check(x)
        for column in self.factor.to(x.dtype).T:
            yield column.view(1, *x.shape[1:]) if axis is None else column.view(*[1] * len(shape), -1).movedim(-1, axis)


def projector(nuisance: Nuisance, positions: str | None = None) -> Callable[[Tensor], Tensor]:
    """A function that removes the span of the nuisance's factor from each input, or from each position."""
    frame = Noise(Nuisance.from_factor(nuisance.basis()), positions=positions)

    def project(x: Tensor) -> Tensor:
        axis, basis = frame.check(x)[1], frame.factor.to(x.dtype)
        if axis is None:
            return x - (x.flatten(1) @ basis @ basis.T).view(x.shape)
        return x - (x.movedim(axis, -1) @ basis @ basis.T).movedim(-1, axis)

    return project

"""Displacements whose second moment is Σ, and the projection that removes them."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn

from matchproof.deep.forward.features import check_input
from matchproof.errors import InputError
from matchproof.numerics.estimation.nuisance import Nuisance


class Noise(nn.Module):
    """With `positions`, Σ is over the features of one position or pixel, and not over a whole flattened input."""

    factor: Tensor
    deviations: Tensor | None

    def __init__(self, nuisance: Nuisance, *, positions: str | None = None, signs: bool = False) -> None:
        super().__init__()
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

    def check(self, x: Tensor) -> None:
        check_input(x)
        if not self.fits(x):
            d, each = self.dimension, tuple(x.shape[1:])
            if self.positions and x.ndim > 2:
                raise InputError(f"the nuisance has dimension {d}, but an input of shape {each} has no such features")
            remedy = "; if it acts on each position, pass positions='shared' or 'independent'"
            raise InputError(
                f"the nuisance has dimension {d}, but one flattened input has {x[0].numel()} entries"
                + (remedy if d in (each[0], each[-1]) else "; estimate it on inputs of this shape")
            )
        if self.factor.device != x.device:
            self.to(x.device)

    def layout(self, x: Tensor) -> tuple[tuple[int, ...], int | None]:
        """The shape of the draws, less their last axis, and the axis of x that this one stands for."""
        if not self.positions or x.ndim == 2:
            return (len(x),), None
        # Images have their channels first, and sequences their features last.
        axis = next(k for k in ((1, -1) if x.ndim > 3 else (-1, 1)) if x.shape[k] == self.dimension)
        rest = x.movedim(axis, -1).shape[1:-1]
        return (len(x), *(rest if self.positions == "independent" else (1,) * len(rest))), axis

    def forward(self, x: Tensor, generator: torch.Generator | None = None, scale: Tensor | float = 1.0) -> Tensor:
        """One random displacement for each row of x, times `scale`."""
        self.check(x)
        shape, axis = self.layout(x)

        def white(width: int) -> Tensor:
            z = torch.randn(*shape, width, generator=generator, device=x.device, dtype=self.factor.dtype)
            return (z.sign_() if self.signs else z).mul_(scale)

        noise = white(self.factor.shape[1]) @ self.factor.T
        if self.deviations is not None:
            noise = torch.addcmul(noise, white(self.dimension), self.deviations)
        return noise.to(x.dtype).view(x.shape) if axis is None else noise.to(x.dtype).movedim(-1, axis)

    def columns(self, x: Tensor) -> Iterator[Tensor]:
        """The factor's columns, each as one displacement for all rows. Their outer products add up to Σ."""
        self.check(x)
        shape, axis = self.layout(x)
        for column in self.factor.to(x.dtype).T:
            yield column.view(1, *x.shape[1:]) if axis is None else column.view(*[1] * len(shape), -1).movedim(-1, axis)


def projector(nuisance: Nuisance, positions: str | None = None) -> Callable[[Tensor], Tensor]:
    """Removes the span of the nuisance's factor from each input or, with `positions`, from each position."""
    frame = Noise(Nuisance.from_factor(nuisance.basis()), positions=positions)

    def project(x: Tensor) -> Tensor:
        frame.check(x)
        axis, basis = frame.layout(x)[1], frame.factor.to(x.dtype)
        if axis is None:
            return x - (x.flatten(1) @ basis @ basis.T).view(x.shape)
        return x - (x.movedim(axis, -1) @ basis @ basis.T).movedim(-1, axis)

    return project

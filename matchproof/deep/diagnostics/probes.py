"""Random displacements that come from a private generator, and are the same on every device."""

import math
from numbers import Integral

import torch
from torch import Tensor

from matchproof.deep.noise import Noise
from matchproof.errors import InputError
from matchproof.numerics.arrays import Floats


class Probes:
    def __init__(self, count: int, seed: int, sigma: float = 1.0) -> None:
        if not 0 < sigma < math.inf or not isinstance(count, Integral) or count < 1:
            raise InputError(f"sigma must be positive and probes a whole number from 1, not {sigma} and {count}")
        self.generator: torch.Generator = torch.Generator().manual_seed(seed)

    def white(self, like: Tensor, shape: tuple[int, ...] | None = None) -> Tensor:
        return torch.randn(shape or like.shape, generator=self.generator).to(like)

    def along(self, noise: Noise, like: Tensor) -> Tensor:
        return noise(torch.empty(like.shape), self.generator).to(like)


def table(columns: list[Tensor]) -> Floats:
    """A row of measurements for each input."""
    return torch.stack(columns, dim=1).cpu().double().numpy()

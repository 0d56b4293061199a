"""Changes to images in [0, 1], of shape (n, 3, height, width)."""

import math
from collections.abc import Callable

import torch
from torch import Generator, Tensor
from torch.nn import functional

Shift = Callable[[Tensor, Generator], Tensor]


def uniform(x: Tensor, source: Generator | None, low: float, high: float, channels: int = 1) -> Tensor:
    """One random number for each image, or for each of its channels."""
    return low + (high - low) * torch.rand(len(x), channels, 1, 1, generator=source, device=x.device)


def gaussian(sigma: float | Tensor) -> Shift:
    return lambda x, source: (x + sigma * torch.randn(x.shape, generator=source, device=x.device)).clamp(0, 1)


def shot(photons: float) -> Shift:
    return lambda x, source: (torch.poisson(x * photons, source) / photons).clamp(0, 1)


def impulse(share: float) -> Shift:
    def shift(x: Tensor, source: Generator) -> Tensor:
        draws = torch.rand(x.shape, generator=source)
        return torch.where(draws < share, (draws < share / 2).to(x), x)

    return shift


def blur(share: float) -> Shift:
    """A Gaussian blur whose deviation is this share of the width."""

    def shift(x: Tensor, source: Generator) -> Tensor:
        sigma = share * x.shape[-1]
        reach = math.ceil(2.5 * sigma)
        line = (-(torch.arange(-reach, reach + 1) / sigma).square() / 2).softmax(0)
        kernel = torch.outer(line, line).expand(3, 1, -1, -1)
        return functional.conv2d(functional.pad(x, (reach,) * 4, mode="replicate"), kernel, groups=3)

    return shift


def pixelate(share: float) -> Shift:
    return lambda x, _: functional.interpolate(functional.interpolate(x, scale_factor=share, mode="area"), x.shape[2:])


def fog(strength: float) -> Shift:
    def shift(x: Tensor, source: Generator) -> Tensor:
        cloud = functional.interpolate(torch.rand(len(x), 1, 4, 4, generator=source), x.shape[2:], mode="bicubic")
        return ((x + strength * cloud) / (1 + strength)).clamp(0, 1)

    return shift


def toned(x: Tensor, gain: float | Tensor = 1.0, contrast: float | Tensor = 1.0, gamma: float | Tensor = 1.0) -> Tensor:
    mean = x.mean((1, 2, 3), keepdim=True)
    return (gain * (mean + contrast * (x - mean))).clamp(0, 1) ** gamma


def tone(**levels: float) -> Shift:
    return lambda x, _: toned(x, **levels)


def photometric(level: float) -> Shift:
    """A change of brightness, colour, contrast and gamma, by random factors with logarithms up to `level`."""

    def shift(x: Tensor, source: Generator) -> Tensor:
        gain, contrast, gamma = (uniform(x, source, -level, level).exp() for _ in range(3))
        return toned(x, gain * uniform(x, source, -level / 4, level / 4, 3).exp(), contrast, gamma)

    return shift


def turned(degrees: float, zoom: float = 1.0) -> Shift:
    def shift(x: Tensor, source: Generator) -> Tensor:
        cos, sin = (f(math.radians(degrees)) / zoom for f in (math.cos, math.sin))
        aspect = x.shape[2] / x.shape[3]
        matrix = torch.tensor([[cos, -sin * aspect, 0], [sin / aspect, cos, 0]]).expand(len(x), 2, 3)
        grid = functional.affine_grid(matrix, list(x.shape), align_corners=False)
        return functional.grid_sample(x, grid, padding_mode="border", align_corners=False)

    return shift


def occluded(share: float) -> Shift:
    """A black square over this share of the area."""

    def shift(x: Tensor, source: Generator) -> Tensor:
        side, covered = math.sqrt(share), torch.tensor(True)
        for axis in (
            (torch.arange(x.shape[2])[:, None] + 0.5) / x.shape[2],
            (torch.arange(x.shape[3]) + 0.5) / x.shape[3],
        ):
            start = uniform(x, source, 0, 1 - side)
            covered = covered & (start <= axis) & (axis < start + side)
        return x.masked_fill(covered, 0)

    return shift


def flipped_and_cropped(x: Tensor) -> Tensor:
    """The usual augmentation of small photographs. One offset serves the batch."""
    reach, (height, width) = x.shape[-1] // 16, x.shape[2:]
    top, left = torch.randint(2 * reach + 1, (2,)).tolist()
    x = functional.pad(x, (reach,) * 4, mode="replicate")[..., top : top + height, left : left + width]
    return torch.where(uniform(x, None, 0, 1) < 0.5, x.flip(-1), x)

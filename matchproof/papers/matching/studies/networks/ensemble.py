"""Trains many small networks at once, each on the population loss of Eq. 4 in the model of Remark A.1."""

from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor

from matchproof.numerics.arrays import Floats
from matchproof.papers.matching.studies.linear_model import NOISE_VARIANCE

WIDTH, BATCH, TESTING, RATE = 16, 32, 2048, 0.02


@dataclass(frozen=True)
class Trained:
    """On fresh inputs, by seed and setting: E ∇φ∇φᵀ, and the mean squared error above the label noise."""

    gram: Floats
    excess: Floats


def _forward(layers: list[tuple[Tensor, Tensor]], x: Tensor) -> tuple[Tensor, Tensor]:
    """φ(x) and its gradient in x, for two tanh layers and a linear one. The decoder is the identity, so L = 1."""
    (w1, b1), (w2, b2), (w3, b3) = layers
    first = torch.baddbmm(b1, x, w1).tanh()
    second = torch.baddbmm(b2, first, w2).tanh()
    gradient = ((w3.mT * (1 - second**2)) @ w2.mT * (1 - first**2)) @ w1.mT
    return torch.baddbmm(b3, second, w3), gradient


def train(regressors: Floats, penalties: Floats, *, seeds: int, steps: int, seed: int) -> Trained:
    """The measures of one trained network for each seed and setting.

    Setting k has y = regressors[k]·x + noise, and the loss ½E(φ − y)² + E ∇φᵀ penalties[k] ∇φ.
    Every step draws fresh data, so nothing can be memorised. No two networks share weights or data.
    """
    generator, (settings, d) = torch.Generator().manual_seed(seed), regressors.shape
    v = torch.tensor(regressors, dtype=torch.float32).repeat(seeds, 1)[..., None]
    weighted = torch.tensor(penalties, dtype=torch.float32).repeat(seeds, 1, 1)

    def normal(*shape: int) -> Tensor:
        return torch.randn(len(v), *shape, generator=generator)

    layers = [(normal(m, n) / (2 * m**0.5), torch.zeros(len(v), 1, n)) for m, n in pairwise((d, WIDTH, WIDTH, 1))]
    # A short memory lets the step recover from the large first gradients of a strong penalty.
    optimiser = torch.optim.Adam([p.requires_grad_() for layer in layers for p in layer], betas=(0.9, 0.95))
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = RATE * (1 - step / steps) ** 2
        x = normal(BATCH, d)
        output, gradient = _forward(layers, x)
        error = output - x @ v - NOISE_VARIANCE**0.5 * normal(BATCH, 1)
        optimiser.zero_grad()
        ((error.square().sum() / 2 + (gradient @ weighted * gradient).sum()) / BATCH).backward()
        optimiser.step()
    with torch.no_grad():
        x = normal(TESTING, d)
        output, gradient = _forward(layers, x)
        gram, excess = gradient.mT @ gradient / TESTING, (output - x @ v).square().mean((1, 2))
    return Trained(gram.view(seeds, settings, d, d).double().numpy(), excess.view(seeds, settings).double().numpy())

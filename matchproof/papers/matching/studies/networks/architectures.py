"""A small network of each family in the paper's Table 2, split into its first layer and the rest."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

WIDTH = 64


@dataclass(frozen=True)
class Network:
    """A first layer and the rest. Of one input's `shape`, the layer mixes the axis `channels`; others are places."""

    stem: nn.Linear | nn.Conv1d | nn.Conv2d
    rest: nn.Module
    shape: tuple[int, ...]
    channels: int

    def __call__(self, x: Tensor) -> Tensor:
        return self.rest(self.stem(x))


class _Attention(nn.Module):
    """A transformer block with learned positions, pooled over the tokens."""

    def __init__(self, tokens: int, *, channels_first: bool) -> None:
        super().__init__()
        self.channels_first, self.positions = channels_first, nn.Parameter(torch.randn(tokens, WIDTH))
        self.block = nn.TransformerEncoderLayer(WIDTH, 4, WIDTH, dropout=0.0, activation="gelu", batch_first=True)

    def forward(self, z: Tensor) -> Tensor:
        tokens = z.flatten(2).mT if self.channels_first else z
        return self.block(tokens + self.positions).mean(1)


class _Residual(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.branch = nn.Sequential(nn.GELU(), nn.Conv2d(WIDTH, WIDTH, 3, padding=1))

    def forward(self, z: Tensor) -> Tensor:
        return (z + self.branch(z)).tanh().mean((2, 3))


class _Messages(nn.Module):
    """One round of message passing on a ring, pooled over the nodes."""

    def __init__(self) -> None:
        super().__init__()
        self.own, self.neighbours = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)

    def forward(self, z: Tensor) -> Tensor:
        z = z.tanh()
        return (self.own(z) + self.neighbours(z.roll(1, 1) + z.roll(-1, 1))).tanh().mean(1)


ARCHITECTURES: dict[str, Callable[[], Network]] = {
    "MLP": lambda: Network(nn.Linear(48, WIDTH), nn.Sequential(nn.GELU(), nn.Linear(WIDTH, 8)), (48,), 0),
    "CNN": lambda: Network(nn.Conv2d(3, WIDTH, 3), _Residual(), (3, 6, 6), 0),
    "CNN, zero-padded": lambda: Network(nn.Conv2d(3, WIDTH, 3, padding=1), _Residual(), (3, 6, 6), 0),
    "ViT": lambda: Network(nn.Conv2d(3, WIDTH, 4, stride=4), _Attention(9, channels_first=True), (3, 12, 12), 0),
    "transformer": lambda: Network(nn.Linear(32, WIDTH), _Attention(12, channels_first=False), (12, 32), 1),
    "GNN": lambda: Network(nn.Linear(16, WIDTH), _Messages(), (5, 16), 1),
    "audio stem": lambda: Network(
        nn.Conv1d(16, WIDTH, 3, padding=1),
        nn.Sequential(nn.GELU(), nn.Conv1d(WIDTH, WIDTH, 3, 2, 1), nn.GELU(), _Attention(6, channels_first=True)),
        (16, 12),
        0,
    ),
}

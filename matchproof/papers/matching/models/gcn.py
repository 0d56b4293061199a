"""A graph convolutional network for molecules."""

import torch
from torch import Tensor, nn

from matchproof.deep.runner.network import Site

ELEMENTS = 5
# Gaussian shells of distance, in ångströms, and their widths. Bond lengths need the finest.
_SHELLS, _WIDTHS = (1.1, 1.3, 1.5, 2.2, 3.0, 4.2), (0.15, 0.15, 0.15, 0.4, 0.6, 0.9)


class MoleculeNetwork(nn.Module):
    """An encoder of atoms, each an element and then a position. Messages pass along bonds and within each shell."""

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.width, self.input, self.embed = width, Site(), nn.Linear(ELEMENTS, width)
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Linear((len(_SHELLS) + 1) * width, width), nn.SiLU(), nn.Linear(width, width))
            for _ in range(depth)
        )

    def forward(self, x: Tensor, bonds: Tensor, real: Tensor) -> Tensor:
        x, real = self.input(x), real[..., None].to(x.dtype)
        h, places = self.embed(x[..., :ELEMENTS]) * real, x[..., ELEMENTS:]
        distances = ((places[:, :, None] - places[:, None]).square().sum(-1, keepdim=True) + 1e-6).sqrt().mT
        centres, widths = (x.new_tensor(values)[:, None] for values in (_SHELLS, _WIDTHS))
        shells = (-((distances - centres) / widths).square().clamp(max=30) / 2).exp()
        links = torch.cat([shells, bonds[:, :, None].to(x.dtype)], 2).flatten(1, 2)
        for layer in self.layers:
            h = h + layer((links @ h).view(*h.shape[:2], -1) / 3) * real
        return h.sum(1) / 10

"""A temporal convolutional network (Bai, Kolter and Koltun 2018)."""

from torch import Tensor, nn

from matchproof.deep.runner.network import Site


class TCN(nn.Module):
    """Residual blocks of causal convolutions whose dilation doubles, averaged over time."""

    def __init__(self, channels: int, width: int, depth: int, stride: int) -> None:
        super().__init__()
        self.width, self.input, self.stem = width, Site(), nn.Conv1d(channels, width, 2 * stride + 1, stride)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.ConstantPad1d((2 * 2**k, 0), 0.0),
                nn.Conv1d(width, width, 3, dilation=2**k),
                nn.GroupNorm(4, width),
                nn.ReLU(),
                nn.Conv1d(width, width, 1),
            )
            for k in range(depth)
        )

    def forward(self, x: Tensor) -> Tensor:
        h = self.stem(self.input(x))
        for block in self.blocks:
            h = (h + block(h)).relu()
        return h.mean(-1)

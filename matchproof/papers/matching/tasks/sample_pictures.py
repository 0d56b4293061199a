"""Sample predictions of dense tasks, as pictures."""

import torch
from torch import Tensor


def coloured(values: Tensor, scheme: str) -> Tensor:
    """A picture of a map of numbers in [0, 1], or of classes."""
    from matplotlib import colormaps

    return torch.tensor(colormaps[scheme](values.cpu().numpy())[..., :3]).movedim(-1, 0).float()


def marked(picture: Tensor, joints: Tensor, visible: Tensor) -> Tensor:
    picture, (height, width) = picture.cpu() * 0.6, picture.shape[1:]
    colours, reach = coloured(torch.arange(len(joints))[None] % 20, "tab20")[:, 0], max(width // 48, 1)
    for k in visible.cpu().nonzero()[:, 0].tolist():
        x, y = int(joints[k, 0] * width), int(joints[k, 1] * height)
        picture[:, max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1] = colours[:, k, None, None]
    return picture


def traces(signals: Tensor, height: int = 96) -> Tensor:
    """A picture with a line for each channel of (channels, time), from −6 to 6."""
    picture, times = torch.ones(3, height, signals.shape[1]), torch.arange(signals.shape[1])
    colours = coloured(torch.arange(len(signals))[None] % 10, "tab10")[:, 0]
    for k, signal in enumerate(signals):
        level = ((0.5 - signal / 12) * height).long().clamp(0, height - 1)
        for start, end, time in zip(level, level.roll(-1), times[:-1], strict=False):
            picture[:, min(start, end) : max(start, end) + 1, time] = colours[:, k, None]
    return picture

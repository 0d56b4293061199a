"""The Wiener filter as a layer."""

from dataclasses import fields

import torch
from torch import Tensor, nn

from matchproof.deep.forward.features import check_input, feature_axis, widened
from matchproof.numerics.estimation.wiener.filter import Wiener

_FIELDS = [field.name for field in fields(Wiener)]


def samples(x: Tensor, d: int, positions: str | None, mask: Tensor | None) -> tuple[Tensor, Tensor]:
    """What the filter reads, as (rows, positions, d), and which positions are real, as (rows, positions).

    A displacement that is shared by all positions shows in their mean, so that is then the only position.
    """
    axis = feature_axis(x, d, positions)
    values = x.reshape(-1, 1, d) if axis is None else x.movedim(axis, -1).reshape(len(x), -1, d)
    if axis is None or mask is None or mask.shape != values.shape[:2]:
        mask = torch.ones(values.shape[:2], dtype=torch.bool, device=x.device)
    real = mask.to(x.device)
    if positions != "shared":
        return values, real
    total = torch.where(real[..., None], values, 0).sum(1, keepdim=True)
    return total / real.sum(1).clamp(min=1)[:, None, None], real.any(1, keepdim=True)


class Filter(nn.Module):
    """Takes the filter's guess at the nuisance away from each row, in at least single precision."""

    mean: Tensor

    def __init__(self, wiener: Wiener, like: Tensor, positions: str | None = None) -> None:
        super().__init__()
        self.positions, dtype = positions, torch.promote_types(like.dtype, torch.float32)
        for name in _FIELDS:
            self.register_buffer(name, torch.tensor(getattr(wiener, name), dtype=dtype, device=like.device))

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        if not x.is_floating_point():
            check_input(x)
        d, wide = len(self.mean), widened(x)
        axis, wiener = feature_axis(x, d, self.positions), Wiener(*(getattr(self, name).to(wide) for name in _FIELDS))
        if not x.numel():
            return x
        # The filter cancels large numbers against each other, which half precision cannot do.
        with torch.autocast(x.device.type if torch.amp.is_autocast_available(x.device.type) else "cpu", enabled=False):
            removed = wiener.removed(samples(wide, d, self.positions, mask)[0])
        if axis is None:
            return (wide - removed.reshape(x.shape)).to(x.dtype)
        moved = wide.movedim(axis, -1)
        if mask is not None and mask.shape == (len(x), moved.shape[1:-1].numel()):
            removed = torch.where(mask.to(x.device)[..., None], removed, 0)
        return (moved.reshape(len(x), -1, d) - removed).reshape(moved.shape).movedim(-1, axis).to(x.dtype)

    def _load_from_state_dict(self, state: dict[str, Tensor], prefix: str, *args: object) -> None:
        # The rank depends on the clean rows, so a filter that was fitted on others may differ from this one in it.
        for name in ("readout", "patterns"):
            if (saved := state.get(prefix + name)) is not None and len(saved) == len(self.mean):
                setattr(self, name, getattr(self, name).new_zeros(saved.shape))
        super()._load_from_state_dict(state, prefix, *args)

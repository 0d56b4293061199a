"""A BatchNorm as the affine map that it was on one batch. The map keeps its gradient, as it does in that pass."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, distributed, nn

from matchproof.deep.forward.features import widened
from matchproof.deep.forward.submodules import overridden
from matchproof.errors import InputError


def _per_channel(values: Tensor, x: Tensor) -> Tensor:
    return values.view(-1, *[1] * (x.ndim - 2))


class _Moments(torch.autograd.Function):
    """Each channel's mean and variance, several times faster than `var_mean` and its backward pass."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> tuple[Tensor, Tensor]:
        mean, variance = torch.batch_norm_update_stats(x, None, None, 0)
        ctx.save_for_backward(x, mean)
        return mean, variance

    @staticmethod
    def backward(ctx: Any, by_mean: Tensor, by_variance: Tensor) -> Tensor:
        x, mean = ctx.saved_tensors
        # ∂mean/∂x = 1/n and ∂variance/∂x = 2(x − mean)/n.
        n = x.numel() // len(mean)
        slope = 2 * by_variance / n
        return (x * _per_channel(slope, x)).add_(_per_channel(by_mean / n - slope * mean, x))


class _Summed(torch.autograd.Function):
    """The sum over the processes of a group, whose gradient is such a sum too. torch's own is deprecated."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, group: Any) -> Tensor:
        ctx.group, total = group, x.clone(memory_format=torch.contiguous_format)
        distributed.all_reduce(total, group=group)
        return total

    @staticmethod
    def backward(ctx: Any, slope: Tensor) -> tuple[Tensor, None]:
        return _Summed.apply(slope, ctx.group), None


def _pooled(mean: Tensor, variance: Tensor, count: int, group: Any) -> tuple[Tensor, Tensor]:
    """The mean and variance over all processes. E x² − (E x)² would cancel where the mean is large."""
    own = torch.stack([torch.full_like(mean, count), mean, variance])
    rank, size = distributed.get_rank(group), distributed.get_world_size(group)
    table = torch.stack([own if k == rank else torch.zeros_like(own) for k in range(size)], dim=1)
    counts, means, variances = _Summed.apply(table, group)
    shares = counts / counts.sum(0)
    mean = (shares * means).sum(0)
    return mean, (shares * (variances + (means - mean).square())).sum(0)


def require_hookable(modules: Sequence[nn.Module]) -> None:
    """Raises InputError for a BatchNorm in TorchScript, whose second view would use its own statistics."""
    for layer in modules:
        if isinstance(layer, torch.jit.ScriptModule) and "BatchNorm" in layer.original_name and layer.training:
            raise InputError(
                f"a {layer.original_name} in TorchScript cannot be held at the clean batch's statistics; pass the "
                "module that was scripted, or use torch.compile"
            )


def affine(layer: Any, x: Tensor) -> Tensor:
    """The scale and the shift that give each channel of x a mean of 0 and a variance of 1."""
    x = widened(x)
    if x.is_cpu:
        mean, variance = _Moments.apply(x)
    else:
        variance, mean = torch.var_mean(x, dim=[0, *range(2, x.ndim)], correction=0)
    if isinstance(layer, nn.SyncBatchNorm) and layer.training and distributed.is_initialized():
        mean, variance = _pooled(mean, variance, x.numel() // len(mean), layer.process_group)
    scale = torch.rsqrt(variance + layer.eps)
    return torch.stack([scale, -mean * scale])


def held(layer: Any, maps: Iterator[Tensor], *args: Any, **kwargs: Any) -> Any:
    """The layer's own forward pass, which in a subclass may do more, with the next map in place of its statistics."""
    # The weights are read only now, since FSDP gathers them for the length of a pass.
    scale, shift = next(maps) if layer.weight is None else next(maps) * layer.weight
    shift = shift if layer.bias is None else shift + layer.bias
    standard = {"running_mean": torch.zeros_like(shift), "running_var": torch.ones_like(scale), "eps": 1e-30}
    with overridden(layer, training=False, weight=scale, bias=shift, **standard):
        return type(layer).forward(layer, *args, **kwargs)

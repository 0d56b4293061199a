"""Checks and reshapes the tensors that a network takes and returns."""

from typing import Any

import torch
from torch import Tensor

from matchproof.errors import InputError


def check_input(x: Any, dimension: int | None = None) -> None:
    if not isinstance(x, Tensor) or not x.is_floating_point():
        found = x.dtype if isinstance(x, Tensor) else type(x).__name__
        raise InputError(f"the input must be a floating-point tensor, not {found}; for tokens, pass their embeddings")
    if x.layout != torch.strided or x.is_nested:
        kind, remedy = ("nested", "pad it, and pass a mask") if x.is_nested else ("sparse", "pass x.to_dense()")
        raise InputError(f"the input is {kind}, but a displaced input is dense; {remedy}")
    if x.ndim < 2 or not len(x):
        raise InputError(f"the input must be a non-empty batch, of shape (batch, ...), not {tuple(x.shape)}")
    if dimension is not None and x[0].numel() != dimension:
        raise InputError(f"the nuisance has dimension {dimension}, but one flattened input has {x[0].numel()} entries")


def widened(z: Tensor) -> Tensor:
    """In at least single precision."""
    return z.to(torch.promote_types(z.dtype, torch.float32))


def flattened(z: Any, count: int) -> Tensor:
    """One row for each input, in at least single precision."""
    if not isinstance(z, Tensor) or z.ndim == 0 or len(z) != count:
        found = f"shape {tuple(z.shape)}" if isinstance(z, Tensor) else f"a {type(z).__name__}"
        raise InputError(f"the encoder must return one tensor with a row for each of the {count} inputs, not {found}")
    return widened(z.reshape(count, -1))


def at_real_positions(x: Tensor, mask: Tensor | None) -> Tensor:
    """Zero at padding, if x has the mask's positions."""
    if mask is None or x.ndim < 3 or x.shape[:2] != mask.shape:
        return x
    return torch.where(mask.view(*mask.shape, *[1] * (x.ndim - 2)), x, 0)

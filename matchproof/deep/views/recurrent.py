"""Makes recurrent dropout repeatable. cuDNN draws it from a state of its own, which torch cannot rewind."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import torch
from torch import nn

from matchproof.deep.forward.submodules import overridden, without_cudnn
from matchproof.deep.views import recomputation
from matchproof.errors import InputError


def with_dropout(modules: Sequence[nn.Module]) -> list[nn.RNNBase]:
    """The recurrent layers whose dropout cuDNN would draw."""
    found = [m for m in modules if isinstance(m, nn.RNNBase) and m.training and m.dropout and m.num_layers > 1]
    return [m for m in found if torch.backends.cudnn.enabled and not next(m.parameters()).is_cpu]


def _repeatable(layer: nn.Module, forward: Callable[..., Any]) -> Callable[..., Any]:
    def run(*args: Any, **kwargs: Any) -> Any:
        is_reentrant = not torch.is_grad_enabled() and any(p.requires_grad for p in layer.parameters())
        if recomputation.is_checkpointed() or (is_reentrant and learns):
            raise InputError(
                f"checkpointing would run a {type(layer).__name__} again with cuDNN's dropout, which cannot be "
                "repeated; move the layer out of the checkpoint, or set torch.backends.cudnn.enabled = False"
            )
        with without_cudnn():
            return forward(*args, **kwargs)

    learns = torch.is_grad_enabled()
    return run


def use_own_dropout(layers: Sequence[nn.Module], stack: ExitStack) -> None:
    """Runs the layers on torch's own kernels, which draw from the device's generator, until the stack closes."""
    for layer in layers:
        stack.enter_context(overridden(layer, forward=_repeatable(layer, layer.forward)))

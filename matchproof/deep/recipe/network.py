"""Private copies of the user's model, the same for every arm of one seed."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from matchproof.deep.forward import calls
from matchproof.deep.forward.copying import copied
from matchproof.deep.forward.features import flattened
from matchproof.deep.forward.submodules import unwrapped
from matchproof.deep.runner.network import Network
from matchproof.errors import InputError

Source = nn.Module | Callable[[], nn.Module]


def predictions(output: Any, count: int) -> Tensor:
    """The main tensor of a model's output, with a flat row for each of `count` inputs."""
    return flattened(calls.first(output)[1], count)


def _module(source: Source, name: str) -> nn.Module:
    try:
        made = source if isinstance(source, nn.Module) or not callable(source) else source()
    except TypeError as error:
        raise InputError(f"{name} must be an nn.Module, or a function of no arguments, but: {error}") from error
    if not isinstance(made, nn.Module):
        raise InputError(f"{name} must be an nn.Module, or a function that makes one, not {type(made).__name__}")
    if isinstance(made, torch.jit.ScriptModule):
        raise InputError(f"{name} is TorchScript, which takes no hooks; pass the module that it was made from")
    if any(map(nn.parameter.is_lazy, made.parameters())):
        raise InputError(f"{name} has a lazy layer with no weights yet; run it on one batch first")
    return unwrapped(made)


def built(model: Source, head: Source | None, device: torch.device) -> Network:
    """A copy of the model and the head, on the device and in training mode."""
    whole = Network(_module(model, "the model"), nn.Identity() if head is None else _module(head, "the head"))
    # A function may return layers that it keeps, such as a pretrained backbone, so its result is copied too.
    network = copied(whole)
    # Adam's small steps are lost in half precision.
    is_half = any(p.is_floating_point() and p.element_size() < 4 for p in network.parameters())
    return (network.float() if is_half else network).to(device).train()


def perceptron(widths: Sequence[int], *, last: bool) -> nn.Module:
    """The command line's model. The `last` part of a model has no activation."""
    layers = [nn.Linear(m, n) for m, n in pairwise(widths)]
    return nn.Sequential(*(layer if last else nn.Sequential(layer, nn.ReLU()) for layer in layers))

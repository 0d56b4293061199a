"""Finds the layers inside a module, under any wrappers, and changes how they run for a while."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from difflib import get_close_matches
from typing import Any

import torch
from torch import nn

from matchproof.errors import InputError


def require_module(encoder: Any) -> None:
    if not isinstance(encoder, nn.Module):
        raise InputError(f"the encoder must be a torch.nn.Module, not {type(encoder).__name__}")


def unwrapped(module: nn.Module) -> nn.Module:
    """The module that the user wrote, under DistributedDataParallel, DataParallel and torch.compile."""
    if isinstance(module, nn.parallel.DistributedDataParallel | nn.DataParallel):
        return unwrapped(module.module)
    return unwrapped(module.get_submodule("_orig_mod")) if "_orig_mod" in module._modules else module


def all_modules(encoder: nn.Module) -> list[nn.Module]:
    """What `encoder.modules()` gives, in another order and several times sooner. The encoder comes first."""
    found, seen = [encoder], {encoder}
    for module in found:
        for child in module._modules.values():
            if child is not None and child not in seen:
                seen.add(child)
                found.append(child)
    return found


def named_layers(encoder: nn.Module) -> dict[str, nn.Module]:
    """The layers by the names that the user knows, which lack those of wrappers. The last comes first."""
    found = unwrapped(encoder).named_modules(remove_duplicate=False)
    return {name.replace("._orig_mod", ""): module for name, module in reversed(list(found))}


def find_layer(encoder: nn.Module, name: str | nn.Module) -> nn.Module:
    named = named_layers(encoder)
    if isinstance(name, nn.Module):
        if name not in named.values():
            raise InputError(f"this {type(name).__name__} is not a layer of the encoder")
        return name
    if name not in named:
        near = get_close_matches(str(name), list(named), 5) or [other for other in reversed(named) if other][:8]
        raise InputError(f"the encoder has no layer '{name}'; its layers include {near}")
    return named[name]


def uncompiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, kept out of any graph that is being compiled."""
    return torch.compiler.disable(function) if torch.compiler.is_compiling() else function


def eager() -> AbstractContextManager[Any]:
    """A context in which compiled code runs uncompiled, since it ignores hooks that come after it."""
    return torch.compiler.set_stance("force_eager") if "torch._dynamo" in sys.modules else nullcontext()


@contextmanager
def overridden(module: nn.Module, **attributes: Any) -> Iterator[None]:
    """A context in which these attributes hide the module's own methods, parameters and buffers."""
    own = {name: vars(module)[name] for name in attributes if name in vars(module)}
    vars(module).update(attributes)
    try:
        yield
    finally:
        for name in attributes:
            del vars(module)[name]
        vars(module).update(own)


@contextmanager
def without_cudnn() -> Iterator[None]:
    """A context in which cuDNN is off. torch's own `cudnn.flags` would reset the other flags too."""
    enabled, torch.backends.cudnn.enabled = torch.backends.cudnn.enabled, False
    try:
        yield
    finally:
        torch.backends.cudnn.enabled = enabled

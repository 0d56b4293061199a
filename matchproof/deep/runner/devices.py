"""The device that a run trains on."""

import torch

from matchproof.errors import InputError, first_line


def resolved(name: str) -> str:
    """The device's name, with `auto` as a GPU if there is one. Asking takes none of the device's memory."""
    if name != "auto":
        return name
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def choose_device(name: str) -> torch.device:
    """The device of this name, once it is seen to work."""
    name = resolved(name)
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = first_line(error)[:120]
        raise InputError(f"the device '{name}' cannot be used ({cause}); try --device cpu") from None
    return torch.device(name)


def make_current(device: torch.device) -> None:
    """Makes this GPU the default one, so that a worker on cuda:1 leaves cuda:0 alone."""
    if device.type == "cuda" and device.index is not None:
        torch.cuda.set_device(device)


def describe(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else device.type


def has_bfloat16(device: torch.device) -> bool:
    """Whether bfloat16 is native there. It needs no loss scaling, so it is the only mixed precision in use."""
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)

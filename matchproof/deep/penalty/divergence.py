"""Stops a penalty that is not finite before it reaches the weights."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor

from matchproof.errors import InputError

_faults: ContextVar[list[str] | None] = ContextVar("faults", default=None)


class Diverged(Exception):
    """One arm's training left the finite numbers. That is a result, and the other arms go on."""


@contextmanager
def collect_faults() -> Iterator[list[str]]:
    """Inside, such a penalty is only added to the list, on every device, and the caller stops the training.

    An assertion on the device would spoil the process for the other arms. An error would leave the other processes
    of a distributed run waiting.
    """
    faults: list[str] = []
    token = _faults.set(faults)
    try:
        yield faults
    finally:
        _faults.reset(token)


def _is_scaled(kind: str) -> bool:
    """Whether training is in mixed precision with float16, where a GradScaler skips each step that overflows."""
    if torch.amp.is_autocast_available(kind) and torch.is_autocast_enabled(kind):
        return torch.get_autocast_dtype(kind) == torch.float16
    # Accelerate turns autocast on only inside the forward pass.
    state = sys.modules.get("accelerate.state")
    return bool(state and state.is_initialized() and state.AcceleratorState().mixed_precision == "fp16")


def require_finite(value: Tensor, cause: Callable[[], str]) -> None:
    """On CUDA the device makes the check in its own time, ahead of the optimiser's step, and the host never waits."""
    faults = _faults.get()
    if faults is None and _is_scaled(value.device.type):
        return
    if faults is None and value.device.type in ("cuda", "meta"):
        torch._assert_async(value.isfinite().all(), "matchproof: the penalty is not finite; on the CPU it says why")
    elif not math.isfinite(value.detach().sum()):
        fault = f"the penalty is not finite: {cause()}"
        if faults is None:
            raise InputError(fault)
        faults.append(fault)

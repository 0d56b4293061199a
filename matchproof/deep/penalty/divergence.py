"""Stops a penalty that is not finite before it reaches the weights."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor

from matchproof.deep.forward.features import is_autocast
from matchproof.errors import InputError

_faults: ContextVar[list[str] | None] = ContextVar("faults", default=None)


class Diverged(Exception):
    """One arm's training reached a NaN or an infinity. That is a result, and the other arms go on."""


@contextmanager
def collect_faults() -> Iterator[list[str]]:
    """A list to which a penalty that is not finite is added, in place of an error. The caller stops the training.

    An assertion on the device would spoil the process for the other arms. An error would leave the other processes of a
    distributed run waiting.
    """
    faults: list[str] = []
    token = _faults.set(faults)
    try:
        yield faults
    finally:
        _faults.reset(token)


def _is_scaled(kind: str) -> bool:
    """Whether training is in mixed precision with float16, where a GradScaler skips each step that overflows."""
    if is_autocast(kind):
        return torch.get_autocast_dtype(kind) == torch.float16
    # Accelerate turns autocast on only inside the forward pass.
    state = sys.modules.get("accelerate.state")
    return bool(state and state.is_initialized() and state.AcceleratorState().mixed_precision == "fp16")


def require_finite(value: Tensor, cause: Callable[[], str]) -> None:
    """Raises InputError, with the `cause`, if the value is not finite.

    On CUDA the device makes the check in its own time, ahead of the optimiser's step, and the host never waits.
    """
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

"""The processes of `torchrun`. Without it there is one, and nothing here does anything."""

import os
from collections.abc import Callable
from datetime import timedelta
from typing import Any, TypeVar

from matchproof.errors import InputError

T = TypeVar("T")


def count() -> int:
    return int(os.environ.get("WORLD_SIZE", "1")) if "TORCHELASTIC_RUN_ID" in os.environ else 1


def index() -> int:
    return int(os.environ["RANK"]) if count() > 1 else 0


def join(device: Any) -> Any:
    """The device of this process, once it has joined the others."""
    import torch

    if count() == 1:
        return device
    if device.type != "cpu" and (device.type != "cuda" or device.index is not None):
        raise InputError(
            f"under torchrun each process takes a GPU of its own, so '{device}' cannot be honoured; use --device cuda, "
            "and choose the GPUs with CUDA_VISIBLE_DEVICES"
        )
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    if not torch.distributed.is_initialized():
        # The others wait while the first estimates and scores, which can take hours.
        torch.distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=timedelta(days=1))
    return device


def on_first(work: Callable[[], T]) -> T:
    """The result of the work, which only the first process does. All get that result, or its error."""
    if count() == 1:
        return work()
    import torch

    box: list[Any] = [None, None]
    if index() == 0:
        try:
            box[0] = work()
        except Exception as error:
            box[1] = error
    torch.distributed.broadcast_object_list(box)
    if box[1]:
        raise box[1]
    return box[0]

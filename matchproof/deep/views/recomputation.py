"""Keeps our changes to layers in force when gradient checkpointing runs them again in the backward pass."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import torch
from torch import Tensor

Run = Callable[[Sequence[Tensor]], list[Tensor]]
Setting = Callable[[Sequence[Tensor]], AbstractContextManager[Any]]


def is_checkpointed() -> bool:
    """Whether this runs inside a checkpoint. That sets hooks on saved tensors, which then cannot be disabled."""
    try:
        with torch.autograd.graph.disable_saved_tensors_hooks("in use"):
            return False
    except RuntimeError as error:
        return "in use" in str(error)


class _Enclosed(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, run: Run, setting: Setting, count: int, accumulates: bool, *inputs: Tensor
    ) -> tuple[Tensor, ...]:
        ctx.leaves = [tensor.detach().requires_grad_(tensor.requires_grad) for tensor in inputs[:count]]
        ctx.parameters, ctx.setting, ctx.accumulates = inputs[count:], setting, accumulates
        with torch.enable_grad(), setting(ctx.leaves):
            ctx.outputs = run(ctx.leaves)
        return tuple(output.detach() for output in ctx.outputs)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *slopes: Tensor) -> tuple[Tensor | None, ...]:
        inputs = [*ctx.leaves, *ctx.parameters]
        live = [k for k, output in enumerate(ctx.outputs) if output.requires_grad]
        outputs, by_output = [ctx.outputs[k] for k in live], [slopes[k] for k in live]
        with ctx.setting(ctx.leaves):
            if ctx.accumulates:
                torch.autograd.backward(outputs, by_output)
                return None, None, None, None, *(tensor.grad for tensor in inputs)
            wanted = [tensor for tensor in inputs if tensor.requires_grad]
            found = iter(torch.autograd.grad(outputs, wanted, by_output, allow_unused=True))
        return None, None, None, None, *(next(found) if tensor.requires_grad else None for tensor in inputs)


def enclosed(run: Run, setting: Setting, inputs: Sequence[Tensor], parameters: Sequence[Tensor] | None) -> list[Tensor]:
    """`run(inputs)`, as one node of the graph whose forward and backward passes both happen inside `setting`.

    FSDP's weights exist only during a pass. So with no `parameters`, the backward pass adds to each weight's `grad`.
    """
    # Something must need a gradient, or the node would be left out of the graph.
    needed = [torch.zeros((), requires_grad=True)] if parameters is None else parameters
    return list(_Enclosed.apply(run, setting, len(inputs), parameters is None, *inputs, *needed))

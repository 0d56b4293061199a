"""Counts the optimiser's steps from inside the forward pass, which may run any number of times in each."""

from functools import cache
from typing import Any
from weakref import WeakSet

import torch
from torch import nn
from torch.optim import Optimizer
from torch.optim.optimizer import register_optimizer_step_post_hook


class StepCounter:
    """The `count` of the step under way, from 1. A call begins a step if the encoder's optimiser has stepped.

    Until an optimiser has, the weights may be updated by hand. A call then begins a step if they have changed or, while
    they have no gradients, if the last call's penalty was taken.
    """

    def __init__(self, encoder: nn.Module) -> None:
        self.encoder, self.was_taken = encoder, False
        # The id of the optimiser that last updated the encoder.
        self._optimiser: int | None = None
        self._sums: list[float] = []
        self.restart(0)

    def restart(self, count: int) -> None:
        """Makes the next call begin step `count + 1`."""
        self.count, self._is_over = count, True

    def count_call(self) -> None:
        _listeners().add(self)
        if self._optimiser is None:
            before, self._sums = self._sums, _sums(self.encoder)
            is_idle = self.was_taken and all(p.grad is None for p in self.encoder.parameters())
            self._is_over |= is_idle or before != self._sums
        self.count += self._is_over
        self._is_over = self.was_taken = False

    def on_step(self, optimiser: Optimizer) -> None:
        """Ends the step, if this optimiser updates the encoder."""
        if id(optimiser) != self._optimiser:
            own = set(map(id, self.encoder.parameters()))
            if not any(id(p) in own for group in optimiser.param_groups for p in group["params"]):
                return
        self._optimiser, self._is_over = id(optimiser), True
        _listeners().discard(self)


@cache
def _listeners() -> WeakSet[StepCounter]:
    """The counters with a step under way. They hear of each step of every optimiser."""
    found: WeakSet[StepCounter] = WeakSet()

    def tell(optimiser: Optimizer, *_: Any) -> None:
        for steps in list(found):
            steps.on_step(optimiser)

    register_optimizer_step_post_hook(tell)
    return found


def _sums(encoder: nn.Module) -> list[float]:
    """A number for each trainable weight, which changes when the weight does. Reading it waits for the device."""
    weights = [p for p in encoder.parameters() if type(p) is nn.Parameter and p.requires_grad and not p.is_meta]
    return [float(p.detach().sum(dtype=torch.promote_types(p.dtype, torch.float32)).nan_to_num()) for p in weights]

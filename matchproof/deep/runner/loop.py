"""The training loop."""

import math
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from matchproof.deep.penalty.divergence import Diverged, collect_faults


@dataclass(frozen=True)
class Schedule:
    """How a run is optimised: by AdamW, at a rate that rises for `warm_up` steps and falls along a cosine.

    `rows` gives the row numbers of a step, which must be the same for every arm of a seed.
    """

    steps: int
    rate: float
    rows: Callable[[int], Any]
    warm_up: float = 1
    weight_decay: float = 0.0
    clip: float | None = None
    in_bfloat16: bool = False

    def rate_at(self, step: int) -> float:
        return self.rate * (min((step + 1) / self.warm_up, 1) * (1 + math.cos(math.pi * step / self.steps)) / 2)

    def optimiser(self, network: nn.Module) -> torch.optim.Optimizer:
        weights = [weight for weight in network.parameters() if weight.requires_grad]
        return torch.optim.AdamW(weights, self.rate, weight_decay=self.weight_decay, fused=True)


def losses(objective: nn.Module, schedule: Schedule, step: int) -> tuple[Tensor, Tensor]:
    """The whole loss of this step, and the task's share of it."""
    with torch.autocast("cuda", torch.bfloat16) if schedule.in_bfloat16 else nullcontext():
        return objective(step, schedule.rows(step))


def optimise(
    objective: nn.Module, schedule: Schedule, optimiser: torch.optim.Optimizer, first: int = 0
) -> Iterator[tuple[int, Tensor, Tensor]]:
    """Takes the steps from `first` on, and yields after each its number and its `losses`."""
    (group,) = optimiser.param_groups
    objective.train().zero_grad()
    for step in range(first, schedule.steps):
        group["lr"] = schedule.rate_at(step)
        with collect_faults() as faults:
            total, loss = losses(objective, schedule, step)
        # Processes share their gradient, so through it they all stop together.
        (total * math.nan if faults else total).backward()
        if schedule.clip and not nn.utils.clip_grad_norm_(group["params"], schedule.clip).isfinite():
            faults.append("the gradient is not finite")
        if not schedule.clip and not math.isfinite(loss.item()):
            faults.insert(0, "its loss overflowed")
        if faults:
            raise Diverged(f"at step {step + 1}, {faults[0]}")
        optimiser.step()
        optimiser.zero_grad()
        yield step, total, loss
    objective.eval()

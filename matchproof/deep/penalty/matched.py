"""The penalty as it is used in training: weighted, capped term by term, brought in slowly, and at times skipped."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from matchproof.deep.forward.calls import Call
from matchproof.deep.forward.submodules import eager, uncompiled
from matchproof.deep.penalty.jacobian import Penalty, share_within
from matchproof.deep.penalty.step_counter import StepCounter
from matchproof.deep.penalty.terms import Nuisances
from matchproof.deep.penalty.weighting import DefaultWeights, FeatureDeltas
from matchproof.errors import InputError

# The cap that goes with a given weight.
CAP = 3.0
# A loss's recent size falls by at most this factor in a step.
SIZE_DECAY = 0.9
# The default weight is measured at the first few penalised steps, and then at one in this many.
MEASURED_EVERY = 4


class _Added(NamedTuple):
    """One term at the last penalised call. `factor` is the warm-up's times the strength, and `share` is the cap's."""

    drift: Tensor
    weighted: Tensor
    factor: float
    share: Tensor | float


class Matched(nn.Module):
    """The penalty for training: `z, penalised = matched(x)`, and then `loss = penalised(task_loss)`.

    Other keywords go to `Penalty`. All the calls between two steps of the optimiser are one step. The encoder is no
    child of this module, whose state is the step and the default weight.
    """

    def __init__(
        self,
        encoder: nn.Module,
        nuisance: Nuisances,
        *,
        weight: float | None = None,
        strength: float = 1.0,
        cap: float | None = None,
        warm_up: int | tuple[int, int] = 100,
        every: int = 2,
        method: str = "paired",
        **options: Any,
    ) -> None:
        super().__init__()
        start, end = warm_up if isinstance(warm_up, Sequence) and len(warm_up) == 2 else (0, warm_up)
        if not (isinstance(end, int | float) and 0 <= start <= end):
            raise InputError(
                f"warm_up must be a number of steps, or the first and last step of the rise, not {warm_up}"
            )
        if not (0 <= (weight or 0) < math.inf and (cap or 0) >= 0 and isinstance(every, int) and every >= 1):
            raise InputError(f"weight and cap must be at least 0 and every at least 1, not {weight}, {cap} and {every}")
        if not 0 <= strength < math.inf or (weight is not None and strength != 1):
            raise InputError(f"strength multiplies the default weight: give no weight, and at least 0, not {strength}")
        self.weight, self.strength, self.warm_up, self.every = weight, strength, (start, end), every
        self.cap = cap if cap is not None else math.inf if weight is None else CAP
        self._penalty = (Penalty(encoder, nuisance, method=method, **options),)
        count, zero = len(self._penalty[0]._terms), torch.zeros(())
        self._steps, self._weights = StepCounter(encoder), DefaultWeights(count)
        # The typical size of the loss, and whether it has been negative.
        self._size, self._is_signed = zero, zero.bool()
        # In a list, since setting a tensor on a module is slow.
        self._task = [zero]
        self._last = [_Added(zero, zero, 0.0, 1.0)] * count

    @property
    def steps(self) -> int:
        """How many steps have begun. Setting it makes the next call begin the one after."""
        return self._steps.count

    @steps.setter
    def steps(self, count: int) -> None:
        self._steps.restart(count)

    @property
    def drift(self) -> Tensor:
        """The drift at the last penalised call, summed over the nuisances."""
        return torch.stack([added.drift for added in self._last]).sum()

    @property
    def penalty(self) -> Tensor:
        """What that call added to the loss, less its factor of `every`: the mean addition to a step."""
        return torch.stack([added.weighted * added.factor * added.share for added in self._last]).sum()

    @property
    def weight_in_force(self) -> Tensor:
        """What multiplied the drift there, after the warm-up and the cap. Several are averaged by their drifts."""
        return (self.penalty / self.drift).nan_to_num(0)

    @property
    def cap_binds(self) -> Tensor:
        """Whether the cap scaled any term down there."""
        return torch.stack([torch.ones_like(added.drift) > added.share for added in self._last]).any()

    def metrics(self) -> dict[str, Tensor]:
        """The task loss, the penalty, the drift, its weight and whether the cap binds, on the device, for logging."""
        found = {"task_loss": self._task[0], "penalty": self.penalty, "drift": self.drift}
        return found | {"weight_in_force": self.weight_in_force, "cap_binds": self.cap_binds.float()}

    def get_extra_state(self) -> Tensor:
        weights = [] if self.weight is not None else map(float, self._weights.measured)
        return torch.tensor([self.steps, self._penalty[0]._row_block, *weights], device="cpu")

    def set_extra_state(self, state: Tensor) -> None:
        steps, turn, *weights = state.tolist()
        self.steps, self._penalty[0]._row_block = round(steps), round(turn)
        self._weights.load(weights if len(weights) == len(self._last) else [0.0] * len(self._last))

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *rest: Any) -> None:
        """Loads the state, or nothing from a checkpoint of the user's that was saved without this module."""
        if prefix + "_extra_state" in state:
            super()._load_from_state_dict(state, prefix, *rest)

    def _warm_up_factor(self) -> float:
        """How far the warm-up has come at this step, or 0 if the step has no penalty."""
        start, end = self.warm_up
        ramp = 1.0 if self.steps > end else max(self.steps - start, 0) / max(end - start, 1)
        return 0.0 if (self.steps - 1) % self.every else ramp

    def _is_weight_due(self) -> bool:
        turn = int(self.steps - 1 - self.warm_up[0]) // self.every
        is_due = turn < MEASURED_EVERY or turn % MEASURED_EVERY == 0 or not self._weights.is_connected
        return self.weight is None and is_due

    def forward(self, *args: Any, **kwargs: Any) -> tuple[Any, Callable[[Tensor], Tensor]]:
        call, (penalty,) = Call(args, kwargs), self._penalty
        is_training = self.training and torch.is_grad_enabled()
        # A compiled graph would be compiled again at each count of the steps.
        found = uncompiled(self._penalised_call)(call) if is_training else None
        output, *rest = found or (call(penalty.encoder), 0.0, [], None)

        def penalised(task_loss: Tensor) -> Tensor:
            if not isinstance(task_loss, Tensor) or task_loss.numel() != 1:
                raise InputError("the task loss must be a tensor with one number, such as the mean over the batch")
            return uncompiled(partial(self._total, *rest))(task_loss) if is_training else task_loss

        return output, penalised

    def _penalised_call(self, call: Call) -> tuple[Any, float, list[Tensor], FeatureDeltas | None] | None:
        """The output, the warm-up's factor, the drifts and their moves. None on a step that has no penalty."""
        (penalty,) = self._penalty
        self._steps.count_call()
        if not (ramp := self._warm_up_factor()):
            return None
        is_measured = self._is_weight_due()
        # A compiled model that computes its own loss hides how that depends on its output.
        with eager() if is_measured and self._weights.is_hidden else nullcontext():
            output, drifts, moves = penalty.passes(call, with_moves=is_measured)
        return output, ramp, drifts, moves

    def _total(self, ramp: float, drifts: Sequence[Tensor], moves: FeatureDeltas | None, task_loss: Tensor) -> Tensor:
        """The task loss plus each weighted and capped drift."""
        self._task[0], self._steps.was_taken = task_loss.detach(), True
        if not drifts:
            return task_loss
        if moves:
            self._weights.measure(task_loss, moves, drifts)
        limit, total = self._limit(), task_loss
        self._last.clear()
        for own, drift in zip(self._weights.values, drifts, strict=True):
            term = (own if self.weight is None else self.weight) * drift
            share = 1.0 if limit is None else share_within(self.strength * term.detach(), limit)
            self._last.append(_Added(drift.detach(), term.detach(), ramp * self.strength, share))
            total = total.add(term if limit is None else share * term, alpha=self.every * ramp * self.strength)
        return total

    def _limit(self) -> Tensor | None:
        """The most that a term may add. A loss that is 0, or can be negative, counts at its recent size."""
        if self.cap == math.inf:
            return None
        loss = self._task[0].reshape(()).nan_to_num(0, 0, 0)
        self._is_signed = self._is_signed | (loss < 0)
        self._size = torch.where(loss == 0, self._size, torch.maximum(SIZE_DECAY * self._size, loss.abs()))
        size = torch.where(self._is_signed | (loss == 0), self._size, loss)
        return self.cap * torch.where(size > 0, size, torch.finfo(size.dtype).max)

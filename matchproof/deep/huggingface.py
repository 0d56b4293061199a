"""Hugging Face's Trainer, with the penalty added to its loss."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from torch import Tensor, nn
from transformers import Trainer

from matchproof.deep.forward.submodules import overridden
from matchproof.deep.penalty.jacobian import DATA_PARALLEL
from matchproof.deep.penalty.matched import Matched
from matchproof.deep.penalty.terms import Nuisances
from matchproof.errors import InputError


class MatchedTrainer(Trainer):  # type: ignore[misc]
    """A Trainer with the penalty. `options` holds the keywords of `Matched`, and other arguments are its own.

    The logged `loss` is the task loss alone, and the penalty's figures are logged beside it.
    """

    def __init__(
        self, *args: Any, nuisance: Nuisances, options: Mapping[str, Any] | None = None, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        if self.args.n_gpu > 1:
            raise InputError(f"Trainer would use {self.args.n_gpu} GPUs from one process. {DATA_PARALLEL}")
        self._nuisance, self._options = nuisance, dict(options or {})
        self._matched = self.model, Matched(self.model, nuisance, **self._options)
        # The penalty's part of what the last batch adds to the logged loss.
        self._added: Tensor | None = None

    def training_step(self, *args: Any, **kwargs: Any) -> Any:
        self._added = None
        loss = super().training_step(*args, **kwargs)
        return loss if self._added is None else loss - self._added.to(loss.device)

    def log(self, logs: dict[str, float], *args: Any, **kwargs: Any) -> None:
        if "loss" in logs:
            logs |= {name: float(value) for name, value in self._matched[1].metrics().items() if name != "task_loss"}
        super().log(logs, *args, **kwargs)

    def compute_loss(
        self, model: nn.Module, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        if not model.training:
            return super().compute_loss(model, inputs, return_outputs, num_items_in_batch)
        # Training wraps the model, and may resume from a later step.
        if model is not self._matched[0]:
            self._matched = model, Matched(model, self._nuisance, **self._options)
        matched, batches = self._matched[1], self.args.gradient_accumulation_steps
        found: list[Any] = []
        matched.steps = self.state.global_step

        def forward(**kwargs: Any) -> Any:
            stack.close()
            found.extend(matched(**kwargs))
            return found[0]

        # Trainer computes the task loss in its own way, so the penalty enters where it calls the model.
        with ExitStack() as stack:
            stack.enter_context(overridden(model, forward=forward))
            loss, outputs = super().compute_loss(model, inputs, True, num_items_in_batch)
        # Some losses arrive already divided by the number of batches in a step.
        is_divided = getattr(self, "loss_is_scaled_for_ga", None)
        if is_divided is None:
            is_divided = (self.model_accepts_loss_kwargs and num_items_in_batch is not None) or self.compute_loss_func
        batches = getattr(self, "current_gradient_accumulation_steps", batches)
        scale = batches if is_divided else 1
        task = loss.mean() * scale
        total = found[1](task)
        loss, self._added = total / scale, (total.detach() - task.detach()) / batches
        return (loss, outputs) if return_outputs else loss

"""D7: the directions in which a model's loss rises fastest."""

import math
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, Self, Unpack

import torch
from torch import Tensor, nn

from matchproof.deep.forward import calls
from matchproof.deep.forward.batches import batches
from matchproof.deep.forward.features import check_input, widened
from matchproof.deep.forward.submodules import without_cudnn
from matchproof.deep.views.evaluation import evaluating
from matchproof.errors import InputError
from matchproof.numerics import arrays
from matchproof.numerics.estimation.streaming.estimator import Estimator, Options

# From the model's output and the labels to each sample's loss, or to their mean.
Loss = Callable[[Any, Tensor], Tensor]


def _cross_entropy(output: Any, labels: Tensor) -> Tensor:
    logits = widened(calls.first(output)[1])
    if labels.is_floating_point() or logits.ndim < 2 or labels.shape != logits.shape[:1] + logits.shape[2:]:
        raise InputError("the default loss is cross-entropy, which needs class numbers as labels; otherwise pass loss=")
    if labels.min() < 0 or labels.max() >= logits.shape[1]:
        raise InputError(f"the model has {logits.shape[1]} outputs, so number the classes from 0 up to one less")
    return nn.functional.cross_entropy(logits, labels.long(), reduction="none")


class Gradients(Estimator):
    """The gradient of each sample's loss with respect to its input."""

    def __init__(self, model: nn.Module, *, loss: Loss | None = None, **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self.model, self.loss = model, loss or _cross_entropy

    def update(self, x: Any, labels: Any) -> Self:
        deltas = self.deltas(x, labels)
        return self._add_batch(lambda: arrays.chunks(deltas, "the deltas"))

    def deltas(self, x: Any, labels: Any) -> Tensor:
        """This batch's deltas, which `preflight` can test. They are not added to the estimate."""
        x, found = arrays.batch(x, "x"), []
        try:
            labels = torch.as_tensor(labels)
        except (TypeError, ValueError, RuntimeError):
            raise InputError("labels must be numbers, as the loss takes them") from None
        if labels.shape[:1] != (len(x),):
            raise InputError(f"x has {len(x)} samples, but labels has shape {tuple(labels.shape)}; give one for each")
        with evaluating(self.model, widen=True) as model, torch.enable_grad(), ExitStack() as stack:
            if any(isinstance(module, nn.RNNBase) for module in model.modules()):
                # cuDNN's recurrent layers have no backward pass in evaluation mode.
                stack.enter_context(without_cudnn())
            start = 0
            for call, count, _ in batches(model, x):
                check_input(part := call.args[0])
                found.append(self._delta(model, part, labels[start : start + count].to(part.device, copy=True)))
                start += count
        return torch.cat(found)

    def _delta(self, model: nn.Module, x: Tensor, labels: Tensor) -> Tensor:
        x = x.clone().requires_grad_()
        loss = self.loss(model(x.clone()), labels)
        if not isinstance(loss, Tensor) or not loss.requires_grad:
            raise InputError("the loss has no gradient; return a tensor computed from the model's output")
        # A mean is turned back into a sum, so that the batch size does not matter.
        (gradient,) = torch.autograd.grad(loss.sum() if loss.ndim else loss * len(x), x, allow_unused=True)
        if gradient is None or not gradient.isfinite().all():
            cause = "does not reach the input" if gradient is None else "is not finite"
            raise InputError(f"the loss's gradient {cause}; check the model and the loss")
        return gradient


class Attacks(Gradients):
    """The perturbations that projected gradient ascent finds within `epsilon` of each input, in the `norm` 2 or ∞.

    It starts from the input and takes `steps` of 2.5·epsilon/steps. `bounds` are the inputs' least and greatest values.
    """

    def __init__(
        self,
        model: nn.Module,
        *,
        epsilon: float,
        steps: int = 10,
        norm: float = math.inf,
        bounds: tuple[float, float] | None = None,
        loss: Loss | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(model, loss=loss, **options)
        self.epsilon, self.steps = arrays.real_number(epsilon, "epsilon"), arrays.whole_number(steps, "steps")
        if norm not in (2, math.inf):
            raise InputError(f"norm must be 2 or math.inf, not {norm!r}")
        if bounds is not None and not (isinstance(bounds, tuple | list) and len(bounds) == 2 and bounds[0] < bounds[1]):
            raise InputError(f"bounds must be (least, greatest), not {bounds!r}")
        self.norm, self.bounds = norm, bounds

    def _delta(self, model: nn.Module, x: Tensor, labels: Tensor) -> Tensor:
        if self.bounds and (x.min() < self.bounds[0] or x.max() > self.bounds[1]):
            raise InputError(
                f"the inputs run from {x.min():.3g} to {x.max():.3g}, outside the bounds {self.bounds}; "
                "give bounds in the units that the model takes"
            )
        delta, stride = torch.zeros_like(x), 2.5 * self.epsilon / self.steps
        for _ in range(self.steps):
            gradient = super()._delta(model, x + delta, labels)
            if self.norm == 2:
                # Scaled by its largest entry first, since a confident model's gradient underflows when squared.
                gradient = gradient / _lengths(gradient, math.inf)
                delta = delta + stride * gradient / _lengths(gradient, 2)
                delta = delta * (self.epsilon / _lengths(delta, 2)).clamp(max=1)
            else:
                delta = (delta + stride * gradient.sign()).clamp(-self.epsilon, self.epsilon)
            if self.bounds:
                delta = delta.clamp(self.bounds[0] - x, self.bounds[1] - x)
        return delta


def _lengths(x: Tensor, norm: float) -> Tensor:
    lengths = torch.linalg.vector_norm(x, norm, dim=tuple(range(1, x.ndim)), keepdim=True)
    return lengths.clamp(min=torch.finfo(x.dtype).tiny)

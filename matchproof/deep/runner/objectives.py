"""The loss of one training step, for each method."""

from __future__ import annotations

from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from matchproof.deep.forward.calls import Call
from matchproof.deep.forward.distance import Distance
from matchproof.deep.noise import Noise
from matchproof.deep.penalty.jacobian import capped
from matchproof.deep.penalty.matched import Matched
from matchproof.deep.runner import controls
from matchproof.deep.runner.design import Arm
from matchproof.deep.runner.network import Network, Placed
from matchproof.deep.runner.rows import Batch
from matchproof.deep.views import repeatability
from matchproof.deep.views.passes import Views

if TYPE_CHECKING:
    from matchproof.deep.runner.network_task import NetworkTask

# The share of the steps over which a regulariser's weight rises from nothing.
RISE = 0.2
# The methods whose strength is the weight decay, and the decay of all others.
DECAYED, DECAY = ("plain", "projection", "replacement"), 0.01


class Objective(nn.Module):
    """Gives the whole loss and the task's share of it. As one module, it is one forward pass to DDP."""

    def __init__(
        self, task: NetworkTask, network: Network, arm: Arm, strength: float, estimates: dict[str, Placed], seed: int
    ) -> None:
        super().__init__()
        self.task, self.network, self.arm, self.strength = task, network, arm, strength
        self.estimates, self.seed, self.steps = estimates, seed, 1
        self.source = torch.Generator(task.device)
        self.decay = strength if arm.method in DECAYED else DECAY
        # In a list, so that it is no child and adds nothing to a checkpoint.
        self._matched: list[Matched] = []
        self._checker = repeatability.RepeatChecker()
        if arm.method == "projection":
            network.remove(estimates[arm.along], task.positions)
        if arm.method == "augmentation":
            for name, nuisance in estimates[arm.along].items():
                network.sites[name].change = partial(self._noisy, Noise(nuisance, positions=task.positions))

    def _noisy(self, noise: Noise, x: Tensor) -> Tensor:
        return x + noise(x, self.source, self.strength) if self.network.training else x

    def _loss(self, z: Tensor, batch: Batch) -> Tensor:
        return self.task.loss(self.task.output(self.network, z, batch), batch)

    def _whole(self, batch: Batch) -> Tensor:
        return self._loss(self.network.encoder(**self.task.fed(batch)), batch)

    def _weight(self, step: int) -> float:
        """As in `Matched`: steps that have a regulariser make up for those that do not."""
        every = self.task.plan.every
        return 0.0 if step % every else every * min((step + 1) / (RISE * self.steps), 1)

    def forward(self, step: int, rows: np.ndarray, batch: Batch) -> tuple[Tensor, Tensor]:
        method = self.arm.method
        if method == "penalty":
            return self._penalty(step, batch)
        twin = partial(self.task.twin, self.arm.along, self.network, rows, batch, self.source)
        if method == "views":
            loss = self._whole(batch)
            return (loss + self.strength * self._whole(twin())) / (1 + self.strength), loss
        if method == "views and consistency":
            return self._consistency(step, batch, twin(), both=True)
        if method == "consistency" and self._weight(step):
            return self._consistency(step, batch, twin(), both=False)
        if method == "coral" and self._weight(step):
            return self._coral(step, batch, twin())
        if method == "vat" and self._weight(step):
            return self._vat(step, batch)
        loss = self._whole(twin() if method == "replacement" else batch)
        return loss, loss

    def _penalty(self, step: int, batch: Batch) -> tuple[Tensor, Tensor]:
        task = self.task
        if not self._matched or (self.arm.along == "redrawn" and self._weight(step)):
            nuisances = controls.along(self.arm.along, self.estimates, self.seed, step)
            made = Matched(
                self.network.encoder,
                {f"{site}.at": nuisance for site, nuisance in nuisances.items()},
                weight=self.strength,
                cap=task.plan.cap,
                warm_up=round(RISE * self.steps),
                every=task.plan.every,
                measure="relative",
                positions=task.positions,
                layers=task.layers,
                generator=self.source,
            )
            self._matched = [made]
        self._matched[0].steps = step
        # A new frame needs a new penalty, but the network has been checked.
        with repeatability.skipped() if self.arm.along == "redrawn" and step else nullcontext():
            z, penalised = self._matched[0](**task.fed(batch))
        loss = self._loss(z, batch)
        return penalised(loss), loss

    def _consistency(self, step: int, batch: Batch, twin: Batch, *, both: bool) -> tuple[Tensor, Tensor]:
        """The penalty, with a real second view in place of a Gaussian one."""
        encoder = self.network.encoder
        measured = [encoder.get_submodule(name) for name in self.task.layers]
        views = Views(encoder, Call((), self.task.fed(batch)), measured=measured, checker=self._checker)
        total = loss = self._loss(views.clean, batch)
        if both:
            total = (loss + self._whole(twin)) / 2
        if not self._weight(step):
            return total, loss
        count = len(views.clean)
        movement = Distance(views.features, count, None, "relative", averaged=bool(measured))
        drift = movement(views.features, views.nearby(Call((), self.task.fed(twin))), slice(0, count)) / count
        return total + self._weight(step) * capped(self.strength * drift, loss, self.task.plan.cap), loss

    def _coral(self, step: int, batch: Batch, target: Batch) -> tuple[Tensor, Tensor]:
        """Deep CORAL (Sun and Saenko 2016), over the covariances' size, so that shrinking wins nothing."""
        views = Views(self.network.encoder, Call((), self.task.fed(batch)), checker=self._checker)
        loss = self._loss(views.clean, batch)
        ours, theirs = (
            z.float().flatten(1).T.cov() for z in (views.clean, *views.nearby(Call((), self.task.fed(target))))
        )
        gap = (ours - theirs).square().sum() / (ours + theirs).square().sum()
        return loss + self._weight(step) * self.strength * gap, loss

    def _vat(self, step: int, batch: Batch) -> tuple[Tensor, Tensor]:
        """Miyato et al. 2018, with one power iteration. The radius is a share of the nuisance's own length."""
        task, call = self.task, Call((), self.task.fed(batch))
        name, nuisance = next(iter(self.estimates["matched"].items()))
        site = self.network.sites[name].at
        views = Views(self.network.encoder, call, [site], checker=self._checker)
        output, x = task.output(self.network, views.clean, batch), views.outputs_of(site)[0]
        radius = self.strength * (nuisance.trace * x[0].numel() / nuisance.dimension) ** 0.5

        def divergence(direction: Tensor, length: float) -> Tensor:
            shift = length * nn.functional.normalize(direction.flatten(1).float(), eps=1e-30).view(x.shape)
            (z,) = views.nearby(call, {site: [shift.to(x.dtype)]})
            return task.divergence(output.detach(), task.output(self.network, z, batch))

        probe = torch.randn(x.shape, generator=self.source, device=x.device).requires_grad_()
        (direction,) = torch.autograd.grad(divergence(probe, radius / 4), probe)
        loss = task.loss(output, batch)
        return loss + self._weight(step) * divergence(direction, radius), loss

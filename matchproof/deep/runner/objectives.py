"""The loss of one training step, for each method."""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence, Sized
from contextlib import nullcontext
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

import torch
from torch import Tensor, nn

from matchproof.deep.forward.calls import Call
from matchproof.deep.forward.distance import Distance
from matchproof.deep.noise import Noise, projector
from matchproof.deep.penalty.jacobian import capped
from matchproof.deep.runner import controls
from matchproof.deep.runner.design import Arm, Plan
from matchproof.deep.runner.network import BySite, Estimates, Network
from matchproof.deep.views import repeatability
from matchproof.deep.views.passes import Views

B = TypeVar("B")
# The share of the steps over which a regulariser's weight rises from nothing.
RISE = 0.2


class WeightedPenalty(Protocol):
    """A penalty that is called as `Matched` is. It is told how many `steps` have been taken."""

    steps: int

    def __call__(self, *args: Any, **kwargs: Any) -> tuple[Any, Callable[[Tensor], Tensor]]: ...


class Trainable(ABC, Generic[B]):
    """What an objective asks of a task whose batches have type B. `positions` and `layers` are as in `Penalty`."""

    train: Sized
    plan: Plan
    device: torch.device
    positions: str | None = None
    layers: Sequence[str] = ()

    @abstractmethod
    def fetch(self, rows: Any) -> B:
        """These training rows, on the device."""

    @abstractmethod
    def call(self, batch: B) -> Call:
        """The encoder's arguments."""

    @abstractmethod
    def loss(self, output: Any, batch: B) -> Tensor: ...

    @abstractmethod
    def penalty(
        self, network: Network, nuisances: BySite, strength: float, steps: int, source: torch.Generator
    ) -> WeightedPenalty:
        """The penalty along these nuisances, for a run of so many steps."""

    def output(self, network: Network, z: Any, batch: B) -> Any:
        """What the loss takes, from the encoder's output."""
        return network.head(z)

    def intercept(self, network: Network, site: str, change: Callable[[Tensor], Tensor]) -> None:
        """Sends all that passes this site through `change`, from now on."""
        network.sites[site].change = change

    def second_view(self, kind: str, network: Network, rows: Any, batch: B, source: torch.Generator) -> B:
        """Another view of the training rows, for the arms that take one."""
        raise NotImplementedError(f"{type(self).__name__} has no view '{kind}'")

    def divergence(self, before: Tensor, after: Tensor) -> Tensor:
        """The distance between two outputs, for VAT."""
        return nn.functional.mse_loss(after, before)


def _noisy(network: Any, noise: Noise, source: torch.Generator, scale: float, x: Tensor) -> Tensor:
    return x + noise(x, source, scale) if network.training else x


class Objective(nn.Module, Generic[B]):
    """An arm's whole loss at a step, and the task's share of it. As one module, it is one forward pass to DDP."""

    def __init__(
        self,
        task: Trainable[B],
        network: Network,
        arm: Arm,
        strength: float,
        estimates: Estimates,
        seed: int,
        steps: int,
    ) -> None:
        super().__init__()
        self.task, self.network, self.arm, self.strength = task, network, arm, strength
        self.estimates, self.seed, self.steps = estimates, seed, steps
        self.source = torch.Generator(task.device)
        # In a list, so that it is no child module.
        self._penalty: list[WeightedPenalty] = []
        self._checker = repeatability.RepeatChecker()
        if arm.method == "projection":
            for site, nuisance in estimates[arm.along].items():
                task.intercept(network, site, projector(nuisance, task.positions))
        if arm.method == "augmentation":
            for site, nuisance in estimates[arm.along].items():
                noise = Noise(nuisance, positions=task.positions)
                # A strong reference would be a cycle, and keep the network's memory until garbage is collected.
                task.intercept(network, site, partial(_noisy, weakref.proxy(network), noise, self.source, strength))

    @property
    def penalty(self) -> WeightedPenalty | None:
        return self._penalty[0] if self._penalty else None

    def _head_loss(self, z: Tensor, batch: B) -> Tensor:
        return self.task.loss(self.task.output(self.network, z, batch), batch)

    def _task_loss(self, batch: B) -> Tensor:
        return self._head_loss(self.task.call(batch)(self.network.encoder), batch)

    def _weight(self, step: int) -> float:
        """A regulariser's factor at this step. As in `Matched`, steps that have one make up for those that do not."""
        every = self.task.plan.every
        return 0.0 if step % every else every * min((step + 1) / (RISE * self.steps), 1)

    def forward(self, step: int, rows: Any) -> tuple[Tensor, Tensor]:
        method, batch = self.arm.method, self.task.fetch(rows)
        if method == "penalty":
            return self._penalised(step, batch)
        view = partial(self.task.second_view, self.arm.along, self.network, rows, batch, self.source)
        if method == "views":
            loss = self._task_loss(batch)
            return (loss + self.strength * self._task_loss(view())) / (1 + self.strength), loss
        if method == "views and consistency":
            return self._consistency(step, batch, view(), both=True)
        if method == "consistency" and self._weight(step):
            return self._consistency(step, batch, view(), both=False)
        if method == "coral" and self._weight(step):
            return self._coral(step, batch, view())
        if method == "vat" and self._weight(step):
            return self._vat(step, batch)
        loss = self._task_loss(view() if method == "replacement" else batch)
        return loss, loss

    def _penalised(self, step: int, batch: B) -> tuple[Tensor, Tensor]:
        is_redrawn = self.arm.along == "redrawn"
        if not self._penalty or (is_redrawn and self._weight(step)):
            nuisances = controls.along(self.arm.along, self.estimates, self.seed, step)
            self._penalty = [self.task.penalty(self.network, nuisances, self.strength, self.steps, self.source)]
        (penalty,) = self._penalty
        penalty.steps = step
        # A new frame needs a new penalty, but the network has been checked.
        with repeatability.skipped() if is_redrawn and step else nullcontext():
            z, penalised = self.task.call(batch)(penalty)
        loss = self._head_loss(z, batch)
        return penalised(loss), loss

    def _consistency(self, step: int, batch: B, second: B, *, both: bool) -> tuple[Tensor, Tensor]:
        """The penalty, with a real second view in place of a Gaussian one."""
        encoder = self.network.encoder
        measured = [encoder.get_submodule(name) for name in self.task.layers]
        views = Views(encoder, self.task.call(batch), measured=measured, checker=self._checker)
        total = loss = self._head_loss(views.clean, batch)
        if both:
            total = (loss + self._task_loss(second)) / 2
        if not self._weight(step):
            return total, loss
        count = len(views.clean)
        movement = Distance(views.features, count, None, "relative", averaged=bool(measured))
        drift = movement(views.features, views.nearby(self.task.call(second)), slice(0, count)) / count
        return total + self._weight(step) * capped(self.strength * drift, loss, self.task.plan.cap), loss

    def _coral(self, step: int, batch: B, target: B) -> tuple[Tensor, Tensor]:
        """Deep CORAL (Sun and Saenko 2016), over the covariances' size, so that shrinking wins nothing."""
        views = Views(self.network.encoder, self.task.call(batch), checker=self._checker)
        loss = self._head_loss(views.clean, batch)
        ours, theirs = (z.float().flatten(1).T.cov() for z in (views.clean, *views.nearby(self.task.call(target))))
        gap = (ours - theirs).square().sum() / (ours + theirs).square().sum()
        return loss + self._weight(step) * self.strength * gap, loss

    def _vat(self, step: int, batch: B) -> tuple[Tensor, Tensor]:
        """Virtual adversarial training (Miyato et al. 2018), at a radius that is a share of the nuisance's length."""
        task, call = self.task, self.task.call(batch)
        name, nuisance = next(iter(self.estimates["matched"].items()))
        site = self.network.sites[name].at
        views = Views(self.network.encoder, call, [site], checker=self._checker)
        output, x = task.output(self.network, views.clean, batch), views.outputs_of(site)[0]
        radius = self.strength * (nuisance.trace * x[0].numel() / nuisance.dimension) ** 0.5

        def divergence(direction: Tensor, length: float) -> Tensor:
            shift = length * nn.functional.normalize(direction.flatten(1).float(), eps=1e-30).view(x.shape)
            (z,) = views.nearby(call, {site: [shift.to(x.dtype)]})
            return task.divergence(output.detach(), task.output(self.network, z, batch))

        # One power iteration.
        probe = torch.randn(x.shape, generator=self.source, device=x.device).requires_grad_()
        (direction,) = torch.autograd.grad(divergence(probe, radius / 4), probe)
        loss = task.loss(output, batch)
        return loss + self._weight(step) * divergence(direction, radius), loss

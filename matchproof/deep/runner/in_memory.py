"""Short runs on rows that are held in memory, with a nuisance over one whole input. They need no run folder."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from matchproof.deep.forward.calls import Call, Path
from matchproof.deep.penalty.matched import Matched
from matchproof.deep.runner import controls, loop
from matchproof.deep.runner.design import STANDARD, Arm
from matchproof.deep.runner.network import Estimates, Network
from matchproof.deep.runner.objectives import Objective, Trainable
from matchproof.deep.views.evaluation import generators_restored
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.nuisance import Nuisance

# The one site.
INPUT = "input"
# The encoder's arguments, and the targets.
Labelled = tuple[Call, Tensor]


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seeds torch's own generators, which dropout and initialisation use, and then restores them."""
    with generators_restored([device]), torch.inference_mode(False):
        torch.default_generator.manual_seed(seed)
        if device.type != "cpu":
            backend = torch.get_device_module(device)
            backend.set_rng_state(torch.Generator(device).manual_seed(seed).get_state(), device)
        yield


def arms(nuisance: Nuisance) -> dict[str, Arm]:
    """The arms to train. A nuisance that singles out no subspace has none to project out."""
    names = ["plain", "matched", "isotropic", "wrong-W", "signal-W", "augmentation"]
    return {name: STANDARD[name] for name in names + ["projection"] * controls.has_subspace(nuisance)}


def estimates(nuisance: Nuisance, x: Floats, labels: np.ndarray, rng: np.random.Generator) -> Estimates:
    """The nuisances of one seed's arms."""
    found = {"matched": nuisance} | controls.from_labels(nuisance, x, labels, rng)
    return {name: {INPUT: own} for name, own in found.items()}


class InMemory(Trainable[Labelled]):
    """A task whose nuisance acts on the encoder's argument at `path`."""

    path: Path = (0, 0)

    @abstractmethod
    def network(self) -> Network:
        """An untrained network on the device."""

    def call(self, batch: Labelled) -> Call:
        return batch[0]

    def intercept(self, network: Network, site: str, change: Callable[[Tensor], Tensor]) -> None:
        def changed(_: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, Any]:
            call = Call(args, kwargs).changed(lambda path, leaf: change(leaf) if path == self.path else leaf)
            return call.args, call.kwargs

        network.encoder.register_forward_pre_hook(changed, prepend=True, with_kwargs=True)

    def fit(self, arm: Arm, estimates: Estimates, seed: int) -> tuple[Network, list[bool]]:
        """The trained network and, if its penalty is `Matched`, whether the cap bound at each step at full weight.

        The seed fixes the first weights, the batches and the dropout masks. Probes have a generator of their own,
        so that drawing them changes none of those.
        """
        plan, capped = self.plan, []
        rows = torch.randint(len(self.train), (plan.steps, plan.batch), generator=torch.Generator().manual_seed(seed))
        schedule = loop.Schedule(plan.steps, plan.rate, rows.__getitem__)
        with seeded(seed, self.device), torch.enable_grad():
            objective = Objective(self, network := self.network(), arm, 1.0, estimates, seed, plan.steps)
            objective.source.manual_seed(seed + 1)
            for step, total, loss in loop.optimise(objective, schedule, schedule.optimiser(network)):
                penalty = objective.penalty
                if isinstance(penalty, Matched) and step >= penalty.warm_up[1] and total > loss:
                    capped.append(bool(penalty.cap_binds))
        return network, capped

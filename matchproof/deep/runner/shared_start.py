"""What all arms of a seed share: the network after plain training, the estimates, and the penalty's cost."""

import copy
from pathlib import Path
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

from matchproof.deep.penalty.divergence import collect_faults
from matchproof.deep.runner import loop, resumable, store
from matchproof.deep.runner.design import STANDARD
from matchproof.deep.runner.network import Estimates, Network
from matchproof.deep.runner.objectives import Objective, Trainable
from matchproof.deep.views import repeatability
from matchproof.numerics.estimation.nuisance import Nuisance


def penalty_cost(task: Trainable[Any], network: Network, estimates: Estimates, seed: int) -> float:
    """The matched arm's floating-point operations over plain training's. Unlike seconds, they are reproducible."""
    before, counts = copy.deepcopy(network.learned()), []
    for arm in ("matched", "plain"):
        objective = Objective(task, network.train(), STANDARD[arm], 1.0, estimates, seed, steps=1)
        with FlopCounterMode(display=False) as counter, collect_faults(), repeatability.skipped():
            for step in range(task.plan.every):
                loop.losses(objective, resumable.schedule(objective, "cost"), step)[0].backward()
        counts.append(counter.get_total_flops())
    network.eval().restore(before)
    return counts[0] / counts[1]


def save(path: Path, network: Network, estimates: Estimates, cost: float) -> dict[str, Any]:
    """Writes the start, and returns its header: the penalty's `cost`, and figures about the `nuisance`."""
    about = {
        "cost": cost,
        "sites": {name: list(by_site) for name, by_site in estimates.items()},
        "nuisance": {
            site: [own.dimension, own.factor.shape[1], own.trace] for site, own in estimates["matched"].items()
        },
    }
    tensors = network.learned()
    for name, by_site in estimates.items():
        for site, nuisance in by_site.items():
            tensors[f"factor/{name}/{site}"] = torch.tensor(nuisance.factor)
            if nuisance.diagonal is not None:
                tensors[f"diagonal/{name}/{site}"] = torch.tensor(nuisance.diagonal)
    store.write_tensors(path, tensors, about)
    return about


def load(path: Path, network: Network) -> Estimates:
    """The estimates of a start that has been saved. The network gets its weights."""
    found = store.read_tensors(path)
    assert found is not None
    tensors, about = found
    network.restore(tensors)

    def nuisance(key: str) -> Nuisance:
        return Nuisance.from_factor(tensors[f"factor/{key}"], diagonal=tensors.get(f"diagonal/{key}"))

    return {name: {site: nuisance(f"{name}/{site}") for site in sites} for name, sites in about["sites"].items()}

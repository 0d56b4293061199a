"""What all arms of a seed share: the network after plain training, the estimates, and the penalty's cost."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from matchproof.deep.penalty.divergence import collect_faults
from matchproof.deep.runner import loop, ranks, store
from matchproof.deep.runner.design import STANDARD
from matchproof.deep.runner.network import Network, Placed
from matchproof.deep.runner.objectives import DECAY, Objective
from matchproof.deep.runner.rows import seed_of
from matchproof.deep.views import repeatability
from matchproof.numerics.estimation.nuisance import Nuisance

if TYPE_CHECKING:
    from matchproof.deep.runner.network_task import NetworkTask


def _cost(task: NetworkTask, network: Network, estimates: dict[str, Placed], seed: int) -> float:
    """The matched arm's floating-point operations over plain training's. Unlike seconds, they are reproducible."""
    before, counts = copy.deepcopy(network.learned()), []
    for arm in ("matched", "plain"):
        objective = Objective(task, network.train(), STANDARD[arm], 1.0, estimates, seed)
        with FlopCounterMode(display=False) as counter, collect_faults(), repeatability.skipped():
            for step in range(task.plan.every):
                loop.losses(objective, "cost", step)[0].backward()
        counts.append(counter.get_total_flops())
    network.eval().restore(before)
    return counts[0] / counts[1]


def _save(task: NetworkTask, network: Network, seed: int) -> dict[str, Any]:
    estimates = task.estimate(network, np.random.default_rng(seed_of("estimate", seed)))
    if "signal" not in estimates:
        estimates["signal"] = task.signal(network, estimates["matched"])
    matched = estimates["matched"]
    about = {
        "cost": _cost(task, network, estimates, seed),
        "sites": {name: list(placed) for name, placed in estimates.items()},
        "nuisance": {site: [own.dimension, own.factor.shape[1], own.trace] for site, own in matched.items()},
    }
    tensors = network.learned()
    for name, placed in estimates.items():
        for site, nuisance in placed.items():
            tensors[f"factor/{name}/{site}"] = torch.tensor(nuisance.factor)
            if nuisance.diagonal is not None:
                tensors[f"diagonal/{name}/{site}"] = torch.tensor(nuisance.diagonal)
    store.write_tensors(task.start_file(seed), tensors, about)
    return about


def prepare(task: NetworkTask, seed: int, label: str) -> dict[str, Any]:
    """Makes the start unless the run folder has it. Gives the penalty's `cost`, and figures about the `nuisance`."""
    path = task.start_file(seed)
    if about := ranks.by_first(lambda: (found := store.read_tensors(path)) and found[1]):
        return about
    network, checkpoint = task.fresh(seed), path.with_suffix(".shared")
    objective = Objective(task, network, STANDARD["plain"], DECAY, {}, seed)
    loop.train(objective, task.steps(task.plan.shared), "shared", checkpoint, label)
    about = ranks.by_first(lambda: _save(task, network, seed))
    checkpoint.unlink(missing_ok=True)
    return about


def load(task: NetworkTask, seed: int) -> tuple[Network, dict[str, Placed]]:
    """A start that has been prepared. One process may call this without the others."""
    network, found = task.fresh(seed), store.read_tensors(task.start_file(seed))
    assert found is not None
    tensors, about = found
    network.restore(tensors)
    estimates = {
        name: {
            site: Nuisance.from_factor(
                tensors[f"factor/{name}/{site}"], diagonal=tensors.get(f"diagonal/{name}/{site}")
            )
            for site in sites
        }
        for name, sites in about["sites"].items()
    }
    return network, estimates

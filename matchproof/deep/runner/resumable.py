"""Training with checkpoints. A step depends only on the weights, the optimiser and its number."""

import os
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from matchproof import console
from matchproof.deep.runner import devices, loop, ranks, store
from matchproof.deep.runner.design import DECAYED, DEFAULT_DECAY
from matchproof.deep.runner.network import Network
from matchproof.deep.runner.objectives import Objective
from matchproof.deep.runner.rows import seed_of
from matchproof.errors import InputError

CURVE_POINTS, CLIP, WARM_UP_SHARE = 20, 5.0, 0.1


def rows_at(step: int, count: int, batch: int, *keys: object) -> np.ndarray:
    """The row numbers of this step. Each epoch has its own order, the same for every arm."""
    epoch, place = divmod(step, max(count // batch, 1))
    return np.random.default_rng(seed_of(*keys, epoch)).permutation(count)[place * batch : (place + 1) * batch]


def schedule(objective: Objective[Any], phase: str, *, is_split: bool = False) -> loop.Schedule:
    """A schedule that seeds every generator anew at each step. With `is_split`, the processes share out the rows."""
    task, keys, steps = objective.task, (phase, objective.seed), objective.steps

    def rows(step: int) -> np.ndarray:
        torch.manual_seed(seed_of(*keys, step, ranks.index()))
        objective.source.manual_seed(seed_of("probes", *keys, step, ranks.index()))
        found = rows_at(step, len(task.train), task.plan.batch, *keys)
        return found[ranks.index() :: ranks.count()] if is_split else found

    decay = objective.strength if objective.arm.method in DECAYED else DEFAULT_DECAY
    return loop.Schedule(
        steps, task.plan.rate, rows, WARM_UP_SHARE * steps, decay, CLIP, devices.has_bfloat16(task.device)
    )


def _save(path: Path, network: Network, optimiser: torch.optim.Optimizer, progress: dict[str, Any]) -> None:
    state = optimiser.state_dict()["state"]
    moments = {f"optimiser/{k}/{name}": tensor for k in state for name, tensor in state[k].items()}
    store.write_tensors(path, network.learned() | moments, progress)


def _resume(path: Path, network: Network, optimiser: torch.optim.Optimizer) -> dict[str, Any]:
    """The losses and the seconds so far, with the network and the optimiser restored from any checkpoint."""
    found = store.read_tensors(path)
    if found is None:
        return {"losses": [], "seconds": 0.0}
    tensors, progress = found
    network.restore(tensors)
    state: dict[int, dict[str, Tensor]] = {}
    for key, tensor in tensors.items():
        if key.startswith("optimiser/"):
            state.setdefault(int(key.split("/")[1]), {})[key.split("/")[2]] = tensor
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return progress


def _seconds_between_checkpoints() -> float:
    text = os.environ.get("MATCHPROOF_CHECKPOINT_SECONDS", "60")
    try:
        return float(text)
    except ValueError:
        raise InputError(f"MATCHPROOF_CHECKPOINT_SECONDS must be a number, not '{text}'") from None


def train(objective: Objective[Any], phase: str, checkpoint: Path, label: str) -> dict[str, Any]:
    """Trains the objective's network, and returns the `seconds`, the `steps` and the `curve` of the task's loss."""
    network, steps, pause = objective.network, objective.steps, _seconds_between_checkpoints()
    own = schedule(objective, phase, is_split=True)
    progress = _resume(checkpoint, network, optimiser := own.optimiser(network))
    history = progress["losses"]
    module = nn.parallel.DistributedDataParallel(objective) if ranks.count() > 1 else objective
    saved = clock = time.monotonic()
    for step, _, loss in loop.optimise(module, own, optimiser, len(history)):
        history.append(loss.item())
        now = time.monotonic()
        progress["seconds"], clock = progress["seconds"] + now - clock, now
        if now - saved >= pause and ranks.index() == 0:
            _save(checkpoint, network, optimiser, progress)
            left = progress["seconds"] / (step + 1) * (steps - step - 1)
            console.progress(f"{label}: step {step + 1:,} of {steps:,}, {console.duration(left)} left")
            saved = clock = time.monotonic()
    curve = [float(part.mean()) for part in np.array_split(history, min(CURVE_POINTS, steps))] if steps else []
    return {"seconds": progress["seconds"], "steps": steps, "curve": curve}

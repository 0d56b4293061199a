"""The training loop. A step depends only on the weights, the optimiser and its number, so a run resumes exactly."""

import math
import os
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from matchproof import console
from matchproof.deep.penalty.divergence import Diverged, collect_faults
from matchproof.deep.runner import ranks, store
from matchproof.deep.runner.objectives import Objective
from matchproof.deep.runner.rows import on, seed_of
from matchproof.errors import InputError

CURVE_POINTS, CLIP = 20, 5.0


def is_mixed(device: torch.device) -> bool:
    """bfloat16 needs no loss scaling. Where it is not native, single precision is used."""
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def rows_at(step: int, count: int, batch: int, *keys: object) -> np.ndarray:
    """Each epoch has its own order, the same for every arm."""
    epoch, place = divmod(step, max(count // batch, 1))
    return np.random.default_rng(seed_of(*keys, epoch)).permutation(count)[place * batch : (place + 1) * batch]


def losses(objective: Objective, phase: str, step: int, shared: nn.Module | None = None) -> tuple[Tensor, Tensor]:
    """`shared` is the objective as several processes hold it, each of which then takes its share of the rows."""
    task, keys = objective.task, (phase, objective.seed)
    rows = rows_at(step, len(task.train), task.plan.batch, *keys)
    torch.manual_seed(seed_of(*keys, step, ranks.own()))
    objective.source.manual_seed(seed_of("probes", *keys, step, ranks.own()))
    if shared:
        rows = rows[ranks.own() :: ranks.count()]
    mixed = is_mixed(task.device)
    with torch.autocast("cuda" if mixed else "cpu", torch.bfloat16, enabled=mixed):
        return (shared or objective)(step, rows, task.varied(on(task.device, task.train[rows])))


def _save(path: Path, objective: Objective, optimiser: torch.optim.Optimizer, progress: dict[str, Any]) -> None:
    state = optimiser.state_dict()["state"]
    moments = {f"optimiser/{k}/{name}": tensor for k in state for name, tensor in state[k].items()}
    store.write_tensors(path, objective.network.learned() | moments, progress)


def _resume(path: Path, objective: Objective, optimiser: torch.optim.Optimizer) -> dict[str, Any]:
    found = store.read_tensors(path)
    if found is None:
        return {"losses": [], "seconds": 0.0}
    tensors, progress = found
    objective.network.restore(tensors)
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


def train(objective: Objective, steps: int, phase: str, checkpoint: Path, label: str) -> dict[str, Any]:
    """AdamW, with a rate that rises over a tenth of the steps and falls along a cosine."""
    network, plan, pause = objective.network, objective.task.plan, _seconds_between_checkpoints()
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, plan.rate, weight_decay=objective.decay, fused=True)
    progress, objective.steps = _resume(checkpoint, objective, optimiser), steps
    history = progress["losses"]
    shared = nn.parallel.DistributedDataParallel(objective) if ranks.count() > 1 else None
    network.train()
    saved = clock = time.monotonic()
    for step in range(len(history), steps):
        rate = min((step + 1) / (0.1 * steps), 1) * (1 + math.cos(math.pi * step / steps)) / 2
        optimiser.param_groups[0]["lr"] = plan.rate * rate
        optimiser.zero_grad()
        with collect_faults() as faults:
            total, loss = losses(objective, phase, step, shared)
        # The gradient is shared, so through it all processes stop together.
        (total * math.nan if faults else total).backward()
        if not nn.utils.clip_grad_norm_(weights, CLIP).isfinite():
            raise Diverged(f"at step {step + 1}, {faults[0] if faults else 'the gradient is not finite'}")
        optimiser.step()
        history.append(loss.item())
        now = time.monotonic()
        progress["seconds"], clock = progress["seconds"] + now - clock, now
        if now - saved >= pause and ranks.own() == 0:
            _save(checkpoint, objective, optimiser, progress)
            left = progress["seconds"] / (step + 1) * (steps - step - 1)
            console.progress(f"{label}: step {step + 1:,} of {steps:,}, {console.duration(left)} left")
            saved = clock = time.monotonic()
    optimiser.zero_grad()
    network.eval()
    curve = [float(part.mean()) for part in np.array_split(history, min(CURVE_POINTS, steps))] if steps else []
    return {"seconds": progress["seconds"], "steps": steps, "curve": curve}

"""What all training shares, and one arm on arrays. The arms of a seed have the same first weights and batches."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from matchproof.deep.arms import Arm
from matchproof.deep.diagnostics import directional_drift, trajectory_tdi
from matchproof.deep.noise import Noise, projector
from matchproof.deep.penalty.jacobian import Penalty, capped
from matchproof.deep.protocol import Data, Schedule
from matchproof.errors import InputError
from matchproof.numerics.arrays import Floats

TDI_SIGMA = 0.01


def resolved(name: str) -> str:
    """The device's name, with `auto` as a GPU if there is one. Asking takes none of the device's memory."""
    if name != "auto":
        return name
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def choose_device(name: str) -> torch.device:
    """The device of this name, once it is seen to work."""
    name = resolved(name)
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).strip().splitlines()[0][:120]
        raise InputError(f"the device '{name}' cannot be used ({cause}); try --device cpu") from None
    return torch.device(name)


def make_current(device: torch.device) -> None:
    """Sends to this GPU whatever names none, so that a worker on cuda:1 leaves cuda:0 alone."""
    if device.type == "cuda" and device.index is not None:
        torch.cuda.set_device(device)


def describe(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else device.type


class Network(nn.Module):
    """The penalty acts on the encoder's output."""

    def __init__(self, encoder: nn.Module, head: nn.Module) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self.head(self.encoder(*args, **kwargs))


def scaled_tdi(encoder: nn.Module, x: Any, sigma: float = TDI_SIGMA, **options: Any) -> float:
    """TDI/σ², or NaN where it is undefined, as when a whole layer has died. A comparison on NaN is inconclusive."""
    try:
        return trajectory_tdi(encoder, x, sigma=sigma, **options) / sigma**2
    except InputError:
        return math.nan


def probe_source(seed: int, device: torch.device) -> torch.Generator:
    """Apart from the batches' generator, so that drawing probes cannot change the order of the data."""
    return torch.Generator(device).manual_seed(seed + 1)


def optimise(
    model: nn.Module, loss: Callable[[int, Tensor], Tensor], count: int, steps: int, batch: int, rate: float, seed: int
) -> None:
    """Adam with a cosine decay. `loss` takes the step, from 1, and that step's rows out of `count`."""
    optimiser = torch.optim.Adam([p for p in model.parameters() if p.requires_grad], rate, fused=True)
    decay = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for step, rows in enumerate(torch.randint(count, (steps, batch), generator=torch.Generator().manual_seed(seed)), 1):
        optimiser.zero_grad()
        loss(step, rows).backward()
        optimiser.step()
        decay.step()
    optimiser.zero_grad()


def train(
    build: Callable[[], tuple[nn.Module, nn.Module]],
    arm: Arm,
    data: Data,
    schedule: Schedule,
    seed: int,
    device: torch.device,
) -> Network:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        encoder, head = build()
    if arm.removed:
        project = projector(arm.removed)
        encoder.register_forward_pre_hook(lambda _, args: project(*args))
    model, source = Network(encoder, head).to(device), probe_source(seed, device)
    x, labels = _tensor(data.train, device), torch.tensor(data.train_labels, device=device)
    penalty = arm.penalised and Penalty(encoder, arm.penalised, generator=source)
    noise = arm.augmented and Noise(arm.augmented)

    def loss(step: int, rows: Tensor) -> Tensor:
        batch = x[rows] + noise(x[rows], source) if noise else x[rows]
        z, drift = penalty(batch) if penalty else (encoder(batch), None)
        task = nn.functional.cross_entropy(head(z), labels[rows])
        if drift is None:
            return task
        return task + capped(schedule.lam * min(step / schedule.warm_up, 1) * drift, task, schedule.cap)

    optimise(model, loss, len(x), schedule.steps, schedule.batch, schedule.rate, seed)
    return model.eval()


def _tensor(array: Floats, device: torch.device) -> Tensor:
    return torch.tensor(array, dtype=torch.float32, device=device)


def measure(model: Network, data: Data, device: torch.device) -> dict[str, float]:
    """None of these changes when the embedding is rescaled, so shrinking the encoder wins nothing."""
    clean, labels = _tensor(data.test, device), torch.tensor(data.test_labels, device=device)

    def accuracy(x: Tensor) -> float:
        with torch.no_grad():
            return float((model(x).argmax(1) == labels).float().mean())

    return {
        "clean_accuracy": accuracy(clean),
        "shifted_accuracy": accuracy(_tensor(data.shifted_test, device)),
        "tdi": scaled_tdi(model.encoder, clean),
        "dn_ds": directional_drift(model.encoder, clean, data.nuisance).ratio,
    }

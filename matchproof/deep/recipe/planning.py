"""Reads the user's model and data and settles the nuisance, so that bad input is found before any training."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from matchproof.deep.denoising.filter import Filter
from matchproof.deep.penalty.divergence import Diverged
from matchproof.deep.penalty.matched import Matched
from matchproof.deep.recipe import estimates, splits
from matchproof.deep.recipe.network import Source, built, predictions
from matchproof.deep.recipe.splits import Split
from matchproof.deep.recipe.task import Task
from matchproof.deep.recipe.trial import Trial
from matchproof.deep.runner import devices
from matchproof.deep.runner.design import STANDARD, Plan
from matchproof.deep.runner.in_memory import INPUT, seeded
from matchproof.errors import InputError, first_line
from matchproof.numerics import arrays
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.domains.preflight import DomainPreflight
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.numerics.estimation.preflight.overlap import signal_lost
from matchproof.numerics.estimation.preflight.paired import OVERLAP, Preflight, preflight
from matchproof.numerics.estimation.wiener.filter import Wiener

# The signal's directions are estimated from at most this many numbers.
_ENTRIES = 2**25
# The controls, the augmentation and the projection are all over one whole input.
_FIXED = ("at", "positions", "generator")


@dataclass(frozen=True, eq=False)
class Setup:
    """All that is settled before training.

    `signal` is a sample of flattened training inputs, and their targets. `filter` is the denoised arm's.
    """

    trial: Trial
    signal: tuple[Floats, np.ndarray]
    filter: Filter
    preflight: Preflight | DomainPreflight | None
    notes: tuple[str, ...]


def _read(
    model: Source,
    head: Source | None,
    data: Mapping[str, Any],
    at: str | None,
    columns: Sequence[str] | None,
    device: torch.device,
) -> tuple[dict[str, Split], Task]:
    network = built(model, head, device).eval()
    if not any(p.requires_grad for p in network.encoder.parameters()):
        raise InputError("the model has no trainable weights, so a penalty cannot change it; pass the part that learns")
    found = {name: splits.read(name, rows, network.encoder, at, columns) for name, rows in data.items()}
    train = found["train"]
    for split in found.values():
        if split.x.shape[1:] != train.x.shape[1:]:
            shapes = f"{tuple(split.x.shape[1:])}, but those of train {tuple(train.x.shape[1:])}"
            raise InputError(f"{split.name}: the inputs have shape {shapes}")
    try:
        with torch.no_grad():
            output = train.take(slice(2), device)(network)
    except (RuntimeError, TypeError) as error:
        shape = tuple(train.x.shape[1:])
        raise InputError(f"the model fails on training inputs of shape {shape}: {first_line(error)}") from error
    if not (outputs := predictions(output, 2)).isfinite().all():
        raise InputError("the model's output is not finite before training; check its weights")
    task = Task.of(train.labels, outputs.shape[1])
    for split in found.values():
        task.targets(split)
    return found, task


def prepare(
    model: Source,
    head: Source | None,
    data: Mapping[str, Any],
    *,
    pairs: Any,
    target: Any,
    nuisance: Nuisance | None,
    rank: int | None,
    at: str | None,
    plan: Plan,
    seed: int,
    device: str,
) -> Setup:
    """The setup for `data`, which holds "train", "test" and perhaps "clean_test". No test rows inform any choice."""
    if sum(way is not None for way in (pairs, target, nuisance)) != 1 or (nuisance is not None and rank is not None):
        raise InputError(
            "give either pairs=(clean, shifted) or unpaired rows as target=, with a rank if you like, or a nuisance"
        )
    if fixed := [key for key in plan.options if key in _FIXED]:
        raise InputError(f"the recipe sets the penalty's '{fixed[0]}' itself; its nuisance is over one whole input")
    place, columns = devices.choose_device(device), arrays.column_names(splits.table(data["train"]))
    with seeded(seed, place):
        found, task = _read(model, head, data, at, columns, place)
        seen = [] if pairs is None else estimates.pairs(pairs, found["train"], columns)
        seen += [] if target is None else [estimates.target(target, found["train"], columns)]
    train = found["train"]
    tests = {k: found[name] for k, name in (("clean", "clean_test"), ("shifted", "test")) if name in found}
    d, rng = train.x[0].numel(), np.random.default_rng(seed)
    report: Preflight | DomainPreflight | None = None
    rows = torch.as_tensor(np.sort(rng.permutation(len(train))[: max(_ENTRIES // d, 256)]))
    x, y = train.x[rows].reshape(-1, d).double().numpy(), task.targets(train)[rows].numpy()
    first = y.reshape(len(y), -1)[:, 0]
    notes = list(splits.leaks(list(tests.values()), train, seen, "pairs" if target is None else "target rows"))
    if pairs is not None:
        report = preflight(seen[1] - seen[0], rank=rank, inputs=x, labels=first, seed=seed)
        nuisance = report.nuisance
        notes += [] if report else [f"The pre-flight did not pass, so the estimate is in doubt. {report.reason}"]
        notes += report.warnings
    else:
        if target is not None:
            report = estimates.compared(train, task, seen[0], rank, seed)
        nuisance = estimates.given(nuisance, train, columns) if report is None else report.nuisance
        if (overlap := signal_lost(nuisance.basis(), x, first, rng)) is not None and overlap > OVERLAP:
            notes.append(f"The nuisance holds {overlap:.0%} of the label's linear signal, so penalising it has a cost.")
    # The weight must reach its full size in good time, however short the run.
    is_short = np.max(inspect.signature(Matched).parameters["warm_up"].default) > plan.steps // 3
    options = ({"warm_up": plan.steps // 3} if is_short else {}) | dict(plan.options)
    trial = Trial(model, head, train, tests, task, nuisance, replace(plan, options=options), place)
    try:
        first_step = replace(trial, plan=replace(plan, steps=1, options={**options, "warm_up": 0}))
        first_step.fit(STANDARD["matched"], {"matched": {INPUT: nuisance}}, seed)
    except (Diverged, TypeError) as error:
        raise InputError(f"the first step of training fails: {error}") from error
    return Setup(trial, (x, y), Filter(Wiener.of_rows(nuisance, train.x), train.x[:1].to(place)), report, tuple(notes))

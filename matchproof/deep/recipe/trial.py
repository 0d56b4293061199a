"""Trains and scores one arm of the recipe at one seed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from matchproof.deep import training
from matchproof.deep.arms import Arm
from matchproof.deep.diagnostics import directional_drift
from matchproof.deep.noise import Noise
from matchproof.deep.penalty.divergence import Diverged, collect_faults
from matchproof.deep.penalty.matched import Matched
from matchproof.deep.recipe.network import Source, built, predictions, project, seeded
from matchproof.deep.recipe.splits import Split
from matchproof.deep.recipe.task import Task
from matchproof.deep.training import Network
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.nuisance import Nuisance

# The diagnostics, and the check that plain training learns, use at most this many rows.
PROBED = 1024


@dataclass(frozen=True, eq=False)
class Trial:
    """All that the arms share. `tests` holds the splits "shifted" and, if there is one, "clean"."""

    model: Source
    head: Source | None
    train: Split
    tests: Mapping[str, Split]
    task: Task
    nuisance: Nuisance
    penalty: Mapping[str, Any]
    steps: int
    batch: int
    rate: float
    device: torch.device

    @property
    def at(self) -> str | None:
        return key if isinstance(key := self.train.path[-1], str) else None

    @property
    def has_directions(self) -> bool:
        return 0 < self.nuisance.basis().shape[1] < self.nuisance.dimension

    def matched(self, network: Network, nuisance: Nuisance, source: torch.Generator | None = None) -> Matched:
        return Matched(network.encoder, nuisance, generator=source, at=self.at, **self.penalty)

    def trained(self, arm: Arm, seed: int) -> tuple[Network, list[bool]]:
        """The network, and whether the cap bound at each step that had the full penalty."""
        path, targets, bound = self.train.path, self.task.targets(self.train), []
        with seeded(seed, self.device), torch.enable_grad(), collect_faults() as faults:
            network, source = built(self.model, self.head, self.device), training.probe_source(seed, self.device)
            if arm.removed:
                project(network, arm.removed, path)
            matched = arm.penalised and self.matched(network, arm.penalised, source)
            noise = arm.augmented and Noise(arm.augmented)

            def loss(step: int, rows: Tensor) -> Tensor:
                call = self.train.take(rows, self.device)
                if noise:
                    x = call.tensors()[path]
                    call = call.replaced({path: x + noise(x, source)})
                z, penalised = call(matched) if matched else (call(network.encoder), None)
                value = self.task.loss(predictions(network.head(z), len(rows)), targets[rows])
                if not value.isfinite():
                    raise Diverged("its loss overflowed")
                total = penalised(value) if penalised else value
                if faults:
                    raise Diverged(faults[0])
                if matched and step > matched.warm_up[1] and total > value:
                    bound.append(bool(matched.cap_binds))
                return total

            training.optimise(network, loss, len(targets), self.steps, self.batch, self.rate, seed)
        return network.eval(), bound

    def scores(self, network: Network, split: Split, most: int | None = None) -> Floats:
        with seeded(0, self.device), torch.no_grad():
            parts = split.parts(self.device, most)
            outputs = torch.cat([predictions(call(network), len(call.tensors()[split.path])) for call in parts])
        if not outputs.isfinite().all():
            raise Diverged(f"its output on {split.name} is not finite")
        return self.task.scores(outputs, self.task.targets(split)[:most])

    def drifts(self, network: Network) -> dict[str, float]:
        """On training inputs. Neither changes when the embedding is rescaled."""
        rows = torch.as_tensor(np.random.default_rng(0).permutation(len(self.train.labels))[:PROBED])
        probed, x = [self.train.take(rows, self.device)], self.train.x[rows]
        sigma = training.TDI_SIGMA * (float(x.var(0).mean().sqrt()) or 1)
        options: dict[str, Any] = {"sigma": sigma, "at": self.at, "output": self.penalty.get("output")}
        found = {"tdi": training.scaled_tdi(network.encoder, probed, **options)}
        if self.has_directions:
            found["dn_ds"] = directional_drift(network.encoder, probed, self.nuisance, **options).ratio
        return found

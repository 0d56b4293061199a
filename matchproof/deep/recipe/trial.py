"""The user's model and data as a task for the runner, and the scores of a trained copy."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from matchproof.deep.diagnostics.drift import directional_drift
from matchproof.deep.penalty.divergence import Diverged
from matchproof.deep.penalty.matched import Matched
from matchproof.deep.recipe.network import Source, built, predictions
from matchproof.deep.recipe.splits import Split
from matchproof.deep.recipe.task import Task
from matchproof.deep.runner.controls import has_subspace
from matchproof.deep.runner.design import Plan
from matchproof.deep.runner.in_memory import INPUT, InMemory, Labelled, seeded
from matchproof.deep.runner.network import TDI_SIGMA, BySite, Network, scaled_tdi
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.nuisance import Nuisance

# The diagnostics, and the check that plain training learns, use at most this many rows.
PROBED = 1024


@dataclass(eq=False)
class Trial(InMemory):
    """All that the arms share. The plan's options go to `Matched`. `tests` holds "shifted", and perhaps "clean"."""

    model: Source
    head: Source | None
    train: Split
    tests: Mapping[str, Split]
    task: Task
    nuisance: Nuisance
    plan: Plan
    device: torch.device

    def __post_init__(self) -> None:
        self.path, self.targets = self.train.path, self.task.targets(self.train)
        self.at = key if isinstance(key := self.path[-1], str) else None
        self.metrics = [f"{name}_{self.task.metric}" for name in self.tests]
        self.metrics += ["tdi", "dn_ds"] if has_subspace(self.nuisance) else ["tdi"]

    def network(self) -> Network:
        return built(self.model, self.head, self.device)

    def fetch(self, rows: Tensor) -> Labelled:
        return self.train.take(rows, self.device), self.targets[rows]

    def loss(self, output: Any, batch: Labelled) -> Tensor:
        return self.task.loss(predictions(output, len(batch[1])), batch[1])

    def penalty(
        self, network: Network, nuisances: BySite, strength: float, steps: int, source: torch.Generator
    ) -> Matched:
        return Matched(network.encoder, nuisances[INPUT], generator=source, at=self.at, **self.plan.options)

    def row_scores(self, network: Network, split: Split, most: int | None = None) -> Floats:
        with seeded(0, self.device), torch.no_grad():
            parts = split.parts(self.device, most)
            outputs = torch.cat([predictions(call(network), len(call.tensors()[split.path])) for call in parts])
        if not outputs.isfinite().all():
            raise Diverged(f"its output on {split.name} is not finite")
        return self.task.scores(outputs, self.task.targets(split)[:most])

    def _drifts(self, network: Network) -> dict[str, float]:
        """TDI and D_N/D_S on training inputs. Neither changes when the embedding is rescaled."""
        rows = torch.as_tensor(np.random.default_rng(0).permutation(len(self.train))[:PROBED])
        probed, x = [self.train.take(rows, self.device)], self.train.x[rows]
        sigma = TDI_SIGMA * (float(x.var(0).mean().sqrt()) or 1)
        options: dict[str, Any] = {"sigma": sigma, "at": self.at, "output": self.plan.options.get("output")}
        found = {"tdi": scaled_tdi(network.encoder, probed, **options)}
        if "dn_ds" in self.metrics:
            found["dn_ds"] = directional_drift(network.encoder, probed, self.nuisance, **options).ratio
        return found

    def measured(self, network: Network) -> dict[str, Any]:
        """The network's `scores`, and those of each of the test `rows`."""
        rows = {f"{name}_{self.task.metric}": self.row_scores(network, split) for name, split in self.tests.items()}
        scores = {metric: float(each.mean()) for metric, each in rows.items()} | self._drifts(network)
        return {"scores": {metric: [value] for metric, value in scores.items()}, "rows": rows}

"""Image tasks on a ResNet, which is either trained whole or frozen, with its features computed once."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from matchproof.deep.runner.network import BySite, Estimates, Network, as_rows
from matchproof.deep.runner.network_task import NetworkTask
from matchproof.deep.runner.rows import Batch, Rows, to_device
from matchproof.deep.runner.splits import Domains
from matchproof.deep.runner.task import SHOWN
from matchproof.numerics.estimation.streaming.deltas import Deltas
from matchproof.papers.matching.models.resnet import ResNet, Stages, TopLayers, resized
from matchproof.papers.matching.tasks import shifts

T = TypeVar("T")
FITTED_ROWS, PIXEL_SIGMA = 128, 0.1


class BackboneTask(NetworkTask):
    """A task on a ResNet. The pictures are rows as they are before any frozen layers.

    The plan's `frozen` maps each stage that is read to the principal components kept of it. If it is empty, the whole
    ResNet trains.
    """

    train_pictures: Rows
    shown_pictures: Rows
    decoder: str

    @cached_property
    def _stages(self) -> Stages:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            stages = Stages(self.plan["model"]).eval().to(self.device)
        count = max(self.plan["frozen"]) + 1
        stages.stages, stages.after = stages.stages[:count], stages.after[:count]
        return stages

    def _maps(self, batch: Batch) -> list[Tensor]:
        return self._stages(batch["x"].to(self.device).contiguous(memory_format=torch.channels_last))

    @cached_property
    def _components(self) -> dict[int, tuple[Tensor, Tensor]]:
        """Each stage's mean and leading axes, from training rows. Each stage gets a mean variance of 1."""
        maps, found = self._maps(self.train_pictures.subsample(FITTED_ROWS).load()), {}
        for stage, count in self.plan["frozen"].items():
            rows = as_rows(maps[stage], "independent").cpu().double()
            values, vectors = torch.linalg.eigh(rows.T.cov())
            axes = vectors[:, -count:] / values[-count:].mean().sqrt()
            found[stage] = rows.mean(0).float().to(self.device), axes.float().to(self.device)
        return found

    def _features(self, batch: Batch) -> Batch:
        maps = self._maps(batch)
        parts = [
            ((maps[k].movedim(1, -1) - mean) @ axes).movedim(-1, 1) for k, (mean, axes) in self._components.items()
        ]
        return batch | {"x": torch.cat([resized(part, parts[0].shape[-2:]) for part in parts], 1)}

    def features(self, name: str, rows: Rows) -> Rows:
        """The rows as the encoder takes them: after the frozen layers, if there are any."""
        return self.cached(name, rows.mapped(self._features)) if self.plan["frozen"] else rows

    def set_splits(self, train: Rows, validation: Rows, tests: Mapping[str, Rows]) -> None:
        """Sets the task's rows from pictures. The validation rows are under the shift."""
        self.train_pictures, self.train = train, self.features("train", train)
        self.validation = {"shifted": self.features("validation", validation)}
        self.test = {name: self.features(name, rows) for name, rows in tests.items()}
        self.shown_pictures = self.cached("pictured", tests["shifted"].subsample(SHOWN))
        self._shown = self.features("shown", self.shown_pictures)

    def shown(self) -> Rows:
        return self._shown

    def encoder(self) -> TopLayers | ResNet:
        if not self.plan["frozen"]:
            return ResNet(self.plan["model"], self.decoder)
        return TopLayers(sum(self.plan["frozen"].values()), self.plan["width"], pooled=self.decoder == "pool")

    def gram(self, network: Network, before: Rows, after: Rows, sites: list[str]) -> BySite:
        """The leading directions of the second moment of after − before, at each site."""
        found: dict[str, Deltas] = {}
        for pair in zip(before.batches(32), after.batches(32), strict=True):
            first, second = (self.at_sites(network, batch) for batch in pair)
            for site in sites:
                deltas = as_rows(second[site] - first[site], self.positions)
                rank = min(self.plan["rank"], deltas.shape[1] // 2)
                found.setdefault(site, Deltas(rank=rank, sketch=8 * rank)).update(deltas)
        return {site: estimator.nuisance() for site, estimator in found.items()}


class KnownShiftTask(BackboneTask):
    """A task whose nuisance is estimated from training pictures before and after a known change (D3)."""

    def set_shift(self, shift: shifts.Shift) -> None:
        """Sets the change that the nuisance is estimated from."""
        changed = self.train_pictures.subsample(self.plan["estimated"]).shifted(shift, "estimate")
        self._changed = self.features("changed", changed)
        self.positions = "independent" if self.plan["frozen"] else None

    def estimate(self, network: Network, rng: np.random.Generator) -> Estimates:
        site = "input" if self.plan["frozen"] else "body.input"
        return {"matched": self.gram(network, self.train.subsample(len(self._changed)), self._changed, [site])}


class DomainShiftTask(BackboneTask):
    """A task whose nuisance is a Gram at each layer, of target pictures less source ones (D4)."""

    positions = "shared"

    def set_domains(self, data: Domains[T], source: Callable[[T], Rows], target: Callable[[T], Rows]) -> None:
        """Sets the task's rows. `source` and `target` give those of a split of their domain."""
        train, _, clean = self.capped(data.source, source)
        _, validation, shifted = self.capped(data.target, target)
        self.set_splits(train, validation, {"clean": clean, "shifted": shifted})
        self.pool = self.features("pool", target(data.target.train).subsample(self.plan["estimated"]))
        self._noisy = self.features("noisy", train.shifted(shifts.gaussian(PIXEL_SIGMA), "pixels"))

    def partners(self, rng: np.random.Generator) -> np.ndarray:
        """A training row for each row of the pool."""
        return rng.integers(len(self.train), size=len(self.pool))

    def estimate(self, network: Network, rng: np.random.Generator) -> Estimates:
        sites = ["input", "middle"] if self.plan["frozen"] else [f"body.after.{k}" for k in range(4)]
        return {"matched": self.gram(network, self.train.take(self.partners(rng)), self.pool, sites)}

    def second_view(
        self, kind: str, network: Network, rows: np.ndarray, batch: Batch, source: torch.Generator
    ) -> Batch:
        if kind == "pixels":
            return to_device(self.device, self._noisy[rows])
        return self.pool.drawn(len(rows), source, self.device)

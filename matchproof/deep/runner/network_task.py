"""A task that trains a network. A kind of task fills in the abstract methods; the rest is the same for all."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from matchproof.deep.diagnostics import directional_drift
from matchproof.deep.runner import controls, loop, ranks, shared_start, store
from matchproof.deep.runner.design import Setting
from matchproof.deep.runner.network import Network, Placed, samples
from matchproof.deep.runner.objectives import Objective
from matchproof.deep.runner.rows import Batch, Rows, on, seed_of
from matchproof.deep.runner.task import SHOWN, Cell, Job, Scores, Task, folds, stored
from matchproof.deep.training import scaled_tdi

DIAGNOSED, SIGNAL_ROWS = 64, 256


class NetworkTask(Task):
    """`validation` and `test` hold rows by condition. `inputs` are the columns that the encoder takes.

    `positions` and `layers` are as in `Penalty`.
    """

    train: Rows
    validation: Mapping[str, Rows]
    test: Mapping[str, Rows]
    inputs: Sequence[str] = ("x",)
    positions: str | None = None
    layers: Sequence[str] = ()

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._kept: list[Callable[[], Rows]] = []

    @abstractmethod
    def network(self) -> Network: ...

    @abstractmethod
    def loss(self, output: Tensor, batch: Batch) -> Tensor: ...

    @abstractmethod
    def tally(self, output: Tensor, batch: Batch) -> Tensor:
        """For each row, numbers whose totals give the score."""

    @abstractmethod
    def chance(self) -> float:
        """The clean score of a guess that ignores the input."""

    @abstractmethod
    def estimate(self, network: Network, rng: np.random.Generator) -> dict[str, Placed]:
        """ "matched", and any other nuisance that an arm names. It sees neither validation nor test rows."""

    @abstractmethod
    def examples(self) -> dict[str, list[Cell]]:
        """The first rows of the test under the shift, and the truth about them."""

    @abstractmethod
    def cells(self, output: Tensor, batch: Batch) -> list[Cell]: ...

    def score(self, totals: np.ndarray) -> float:
        return float(totals[0] / totals[1])

    def output(self, network: Network, z: Tensor, batch: Batch) -> Tensor:
        return network.head(z)

    def predicted(self, network: Network, batch: Batch) -> Tensor:
        return self.output(network, network.encoder(**self.fed(batch)), batch)

    def divergence(self, before: Tensor, after: Tensor) -> Tensor:
        """Between two outputs, for VAT."""
        return torch.nn.functional.mse_loss(after, before)

    def varied(self, batch: Batch) -> Batch:
        """The ordinary augmentation that every arm gets."""
        return batch

    def twin(self, kind: str, network: Network, rows: np.ndarray, batch: Batch, source: torch.Generator) -> Batch:
        """A second view of the training rows, for the arms that take one."""
        raise NotImplementedError(f"{type(self).__name__} has no view '{kind}'")

    def fed(self, batch: Batch) -> Batch:
        return {name: batch[name] for name in self.inputs}

    def kept(self, name: str, rows: Rows) -> Rows:
        """The same rows, computed once for all runs. For what has passed through frozen layers."""

        @cache
        def loaded() -> Rows:
            path = self.folder / "kept" / f"{store.slug(name)}.safetensors"
            if found := store.read_tensors(path):
                return Rows.of(**found[0])
            with torch.no_grad(), torch.random.fork_rng(devices=[]):
                store.write_tensors(path, columns := rows.whole(self.plan.batch))
            # As other processes will read them: the layout in memory changes a convolution's rounding.
            return Rows.of(**{column: tensor.contiguous() for column, tensor in columns.items()})

        self._kept.append(loaded)
        return Rows(len(rows), lambda numbers: loaded()[numbers])

    @torch.no_grad()
    def at_sites(self, network: Network, batch: Batch) -> dict[str, Tensor]:
        with network.watched() as seen:
            network.encoder(**self.fed(on(self.device, batch)))
        return {site: x.float().cpu() for site, x in seen.items()}

    def signal(self, network: Network, matched: Placed) -> Placed:
        """The directions that the loss depends on most."""
        found: dict[str, list[Tensor]] = {site: [] for site in matched}
        for batch in self.train.some(SIGNAL_ROWS).batches(self.plan.batch):
            batch = on(self.device, batch)
            with network.watched() as seen:
                loss = self.loss(self.output(network, network.encoder(**self.fed(batch)), batch), batch)
            for site, gradient in zip(found, torch.autograd.grad(loss, [seen[site] for site in found]), strict=True):
                found[site].append(samples(gradient.float(), self.positions).cpu())
        return {site: controls.leading(torch.cat(found[site]).numpy(), matched[site]) for site in found}

    @torch.no_grad()
    def tallied(self, network: Network, rows: Rows) -> np.ndarray:
        batches = (on(self.device, batch) for batch in rows.batches(2 * self.plan.batch))
        return (
            torch.cat([self.tally(self.predicted(network, batch), batch).cpu() for batch in batches]).double().numpy()
        )

    def scored(self, network: Network, rows: Rows) -> np.ndarray:
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.array([self.score(totals) for totals in folds(self.tallied(network, rows))])

    def validate(self, network: Network) -> float:
        return float(np.mean([self.scored(network, rows)[0] for rows in self.validation.values()]))

    def evaluate(self, network: Network, seed: int) -> Scores:
        return {condition: self.scored(network, rows) for condition, rows in self.test.items()}

    def shown(self) -> Rows:
        return self.test["shifted"].some(SHOWN)

    def diagnose(self, network: Network, matched: Placed) -> Scores:
        """§6's diagnostics, at the first site."""
        site, nuisance = next(iter(matched.items()))
        x = self.fed(on(self.device, self.test["clean"].some(min(DIAGNOSED, 2 * self.plan.batch)).whole()))
        at = f"{site}.at"
        found = {"TDI": scaled_tdi(network.encoder, x, at=at, layers=self.layers, probes=2)}
        if nuisance.factor.size:
            drift = directional_drift(network.encoder, x, nuisance, at=at, positions=self.positions, probes=2)
            found["D_N/D_S"] = drift.ratio
        return {metric: np.array([value]) for metric, value in found.items()}

    def steps(self, count: int) -> int:
        return count * max(len(self.train) // self.plan.batch, 1) if self.plan.in_epochs else count

    def fresh(self, seed: int) -> Network:
        torch.manual_seed(seed_of("weights", seed))
        return self.network().to(self.device).eval()

    def start_file(self, seed: int) -> Path:
        return self.folder / self.name / f"start-{seed}.safetensors"

    def survey(self) -> dict[str, Any]:
        for load in self._kept:
            load()
        # A model that cannot be had is reported here, once.
        weights = sum(weight.numel() for weight in self.network().parameters() if weight.requires_grad)
        examples = {name: list(map(stored, cells)) for name, cells in self.examples().items()}
        rows = {"training": len(self.train), "test": max(map(len, self.test.values()))}
        return {"chance": self.chance(), "examples": examples, "sizes": rows | {"weights": weights}}

    def start(self, seed: int, label: str) -> dict[str, Any]:
        return shared_start.prepare(self, seed, label)

    def run(self, job: Job) -> dict[str, Any]:
        cost = self.start(job.seed, job.label)["cost"]
        network, estimates = shared_start.load(self, job.seed)
        steps = round(self.steps(self.plan.steps) * (cost if job.arm.equal_cost else 1))
        objective = Objective(self, network, job.arm, job.strength, estimates, job.seed)
        found = loop.train(objective, steps * (job.arm.method != "untrained"), "arm", job.checkpoint, job.label)
        return found | ranks.by_first(lambda: self._judged(job, network, estimates))

    def _judged(self, job: Job, network: Network, estimates: dict[str, Placed]) -> dict[str, Any]:
        if not job.final:
            return {"validation": self.validate(network)}
        scores = self.evaluate(network, job.seed) | self.diagnose(network, estimates["matched"])
        cells: list[Cell] = []
        if job.shows:
            with torch.no_grad():
                batch = on(self.device, self.shown().whole())
                cells = self.cells(self.predicted(network, batch), batch)
        return {"scores": {name: values.tolist() for name, values in scores.items()}, "shown": list(map(stored, cells))}

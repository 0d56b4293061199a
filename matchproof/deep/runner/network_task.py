"""A task that trains a network. A kind of task fills in the abstract methods; the rest is the same for all."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from matchproof.deep.diagnostics.drift import directional_drift
from matchproof.deep.forward.calls import Call
from matchproof.deep.penalty.matched import Matched
from matchproof.deep.runner import controls, ranks, resumable, shared_start, store
from matchproof.deep.runner.design import DEFAULT_DECAY, STANDARD, Setting
from matchproof.deep.runner.network import BySite, Estimates, Network, as_rows, scaled_tdi
from matchproof.deep.runner.objectives import RISE, Objective, Trainable
from matchproof.deep.runner.rows import Batch, Rows, seed_of, to_device
from matchproof.deep.runner.splits import Splits
from matchproof.deep.runner.task import SHOWN, Cell, Job, Scores, Task, cell_json, fold_totals

T = TypeVar("T")
DIAGNOSED, SIGNAL_ROWS = 64, 256


class NetworkTask(Task, Trainable[Batch]):
    """A block's task that trains a network.

    `validation` and `test` hold rows by condition. `inputs` are the columns that the encoder takes.
    """

    train: Rows
    validation: Mapping[str, Rows]
    test: Mapping[str, Rows]
    inputs: Sequence[str] = ("x",)

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._cached: list[Callable[[], Rows]] = []

    @abstractmethod
    def network(self) -> Network: ...

    @abstractmethod
    def tally(self, output: Tensor, batch: Batch) -> Tensor:
        """Numbers for each row, whose totals give the score."""

    @abstractmethod
    def chance(self) -> float:
        """The clean score of a guess that ignores the input."""

    @abstractmethod
    def estimate(self, network: Network, rng: np.random.Generator) -> Estimates:
        """The matched nuisance, and any other that an arm names. It sees neither validation nor test rows."""

    @abstractmethod
    def examples(self) -> dict[str, list[Cell]]:
        """The first rows of the test under the shift, and the truth about them."""

    @abstractmethod
    def describe(self, output: Tensor, batch: Batch) -> list[Cell]:
        """The predictions, as the report shows them."""

    def score(self, totals: np.ndarray) -> float:
        return float(totals[0] / totals[1])

    def predict(self, network: Network, batch: Batch) -> Tensor:
        return self.output(network, network.encoder(**self.encoder_inputs(batch)), batch)

    def augmented(self, batch: Batch) -> Batch:
        """The batch after the ordinary augmentation that every arm gets."""
        return batch

    def fetch(self, rows: np.ndarray) -> Batch:
        return self.augmented(to_device(self.device, self.train[rows]))

    def call(self, batch: Batch) -> Call:
        return Call((), self.encoder_inputs(batch))

    def penalty(
        self, network: Network, nuisances: BySite, strength: float, steps: int, source: torch.Generator
    ) -> Matched:
        return Matched(
            network.encoder,
            {f"{site}.at": nuisance for site, nuisance in nuisances.items()},
            weight=strength,
            cap=self.plan.cap,
            warm_up=round(RISE * steps),
            every=self.plan.every,
            measure="relative",
            positions=self.positions,
            layers=self.layers,
            generator=source,
        )

    def encoder_inputs(self, batch: Batch) -> Batch:
        return {name: batch[name] for name in self.inputs}

    def capped(self, data: Splits[T], rows: Callable[[T], Rows]) -> tuple[Rows, Rows, Rows]:
        """The training, validation and test rows, as many of each as the plan allows."""
        validation, test = (rows(split).subsample(self.plan.tested) for split in (data.validation, data.test))
        return rows(data.train).subsample(self.plan.rows), validation, test

    def cached(self, name: str, rows: Rows) -> Rows:
        """The same rows, computed once for all runs. That suits what has passed through frozen layers."""

        @cache
        def loaded() -> Rows:
            path = self.folder / "kept" / f"{store.slug(name)}.safetensors"
            if found := store.read_tensors(path):
                return Rows.of(**found[0])
            with torch.no_grad(), torch.random.fork_rng(devices=[]):
                store.write_tensors(path, columns := rows.load(self.plan.batch))
            # As other processes will read them: the layout in memory changes a convolution's rounding.
            return Rows.of(**{column: tensor.contiguous() for column, tensor in columns.items()})

        self._cached.append(loaded)
        return Rows(len(rows), lambda numbers: loaded()[numbers])

    @torch.no_grad()
    def at_sites(self, network: Network, batch: Batch) -> dict[str, Tensor]:
        with network.recording() as seen:
            network.encoder(**self.encoder_inputs(to_device(self.device, batch)))
        return {site: x.float().cpu() for site, x in seen.items()}

    def signal(self, network: Network, matched: BySite) -> BySite:
        """The directions that the loss depends on most."""
        found: dict[str, list[Tensor]] = {site: [] for site in matched}
        for batch in self.train.subsample(SIGNAL_ROWS).batches(self.plan.batch):
            batch = to_device(self.device, batch)
            with network.recording() as seen:
                loss = self.loss(self.output(network, self.call(batch)(network.encoder), batch), batch)
            for site, gradient in zip(found, torch.autograd.grad(loss, [seen[site] for site in found]), strict=True):
                found[site].append(as_rows(gradient.float(), self.positions).cpu())
        return {site: controls.leading_directions(torch.cat(found[site]).numpy(), matched[site]) for site in found}

    @torch.no_grad()
    def tallies(self, network: Network, rows: Rows) -> np.ndarray:
        batches = (to_device(self.device, batch) for batch in rows.batches(2 * self.plan.batch))
        return torch.cat([self.tally(self.predict(network, batch), batch).cpu() for batch in batches]).double().numpy()

    def fold_scores(self, network: Network, rows: Rows) -> np.ndarray:
        """The score on all the rows, and then with each fold left out."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.array([self.score(totals) for totals in fold_totals(self.tallies(network, rows))])

    def validate(self, network: Network) -> float:
        """The score that arms are tuned by."""
        return float(np.mean([self.fold_scores(network, rows)[0] for rows in self.validation.values()]))

    def evaluate(self, network: Network, seed: int) -> Scores:
        return {condition: self.fold_scores(network, rows) for condition, rows in self.test.items()}

    def shown(self) -> Rows:
        return self.test["shifted"].subsample(SHOWN)

    def diagnose(self, network: Network, matched: BySite) -> Scores:
        """TDI and D_N/D_S, at the first site."""
        site, nuisance = next(iter(matched.items()))
        rows = self.test["clean"].subsample(min(DIAGNOSED, 2 * self.plan.batch))
        x, at = self.encoder_inputs(to_device(self.device, rows.load())), f"{site}.at"
        found = {"TDI": scaled_tdi(network.encoder, x, at=at, layers=self.layers, probes=2)}
        if nuisance.factor.size:
            drift = directional_drift(network.encoder, x, nuisance, at=at, positions=self.positions, probes=2)
            found["D_N/D_S"] = drift.ratio
        return {metric: np.array([value]) for metric, value in found.items()}

    def steps(self, count: int) -> int:
        """The steps that a count in the plan stands for."""
        return count * max(len(self.train) // self.plan.batch, 1) if self.plan.in_epochs else count

    def initialised(self, seed: int) -> Network:
        torch.manual_seed(seed_of("weights", seed))
        return self.network().to(self.device).eval()

    def _start_file(self, seed: int) -> Path:
        return self.folder / self.name / f"start-{seed}.safetensors"

    def load_start(self, seed: int) -> tuple[Network, Estimates]:
        """The network and the estimates that `start` saved. One process may call this without the others."""
        network = self.initialised(seed)
        return network, shared_start.load(self._start_file(seed), network)

    def survey(self) -> dict[str, Any]:
        for load in self._cached:
            load()
        # A model that cannot be had is reported here, once.
        weights = sum(weight.numel() for weight in self.network().parameters() if weight.requires_grad)
        examples = {name: list(map(cell_json, cells)) for name, cells in self.examples().items()}
        rows = {"training": len(self.train), "test": max(map(len, self.test.values()))}
        return {"chance": self.chance(), "examples": examples, "sizes": rows | {"weights": weights}}

    def start(self, seed: int, label: str) -> dict[str, Any]:
        path = self._start_file(seed)
        if about := ranks.on_first(lambda: (found := store.read_tensors(path)) and found[1]):
            return about
        network, checkpoint = self.initialised(seed), path.with_suffix(".shared")
        objective = Objective(self, network, STANDARD["plain"], DEFAULT_DECAY, {}, seed, self.steps(self.plan.shared))
        resumable.train(objective, "shared", checkpoint, label)
        about = ranks.on_first(lambda: self._save_start(network, seed))
        checkpoint.unlink(missing_ok=True)
        return about

    def _save_start(self, network: Network, seed: int) -> dict[str, Any]:
        estimates = self.estimate(network, np.random.default_rng(seed_of("estimate", seed)))
        if "signal" not in estimates:
            estimates["signal"] = self.signal(network, estimates["matched"])
        cost = shared_start.penalty_cost(self, network, estimates, seed)
        return shared_start.save(self._start_file(seed), network, estimates, cost)

    def run(self, job: Job) -> dict[str, Any]:
        cost = self.start(job.seed, job.label)["cost"]
        network, estimates = self.load_start(job.seed)
        factor = 0 if job.arm.method == "untrained" else cost if job.arm.equal_cost else 1
        steps = round(factor * self.steps(self.plan.steps))
        objective = Objective(self, network, job.arm, job.strength, estimates, job.seed, steps)
        found = resumable.train(objective, "arm", job.checkpoint, job.label)
        return found | ranks.on_first(lambda: self._measured(job, network, estimates))

    def _measured(self, job: Job, network: Network, estimates: Estimates) -> dict[str, Any]:
        if not job.final:
            return {"validation": self.validate(network)}
        scores = self.evaluate(network, job.seed) | self.diagnose(network, estimates["matched"])
        shown = self._shown_predictions(network) if job.shows else []
        return {"scores": {name: values.tolist() for name, values in scores.items()}, "shown": shown}

    @torch.no_grad()
    def _shown_predictions(self, network: Network) -> list[dict[str, str]]:
        batch = to_device(self.device, self.shown().load())
        return list(map(cell_json, self.describe(self.predict(network, batch), batch)))

"""Properties of molecules, under noise in the atoms' positions (D5)."""

from functools import partial

import numpy as np
import torch
from torch import Generator, Tensor, nn
from torch.nn import functional

from matchproof.deep.runner.design import Setting
from matchproof.deep.runner.network import Estimates, Network
from matchproof.deep.runner.network_task import NetworkTask
from matchproof.deep.runner.rows import Batch, Rows, generator_from
from matchproof.deep.runner.task import Cell
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.numerics.estimation.streaming.deltas import Block
from matchproof.papers.matching.data import qm9
from matchproof.papers.matching.models.gcn import ELEMENTS, MoleculeNetwork
from matchproof.papers.matching.tasks.loading import data_set
from matchproof.papers.matching.tasks.shifts import Shift

# The paper's two presets and its test, in ångströms.
SMALL, LARGE, TESTED = 0.01, 0.15, 0.2
# Covalent radii of padding, H, C, N, O and F (Cordero et al. 2008), and how much longer a bond may be.
_RADII, _STRETCH = (0.0, 0.31, 0.76, 0.71, 0.66, 0.57), 1.2


def _jitter(sigma: float) -> Shift:
    def shift(x: Tensor, source: Generator) -> Tensor:
        return x + functional.pad(sigma * torch.randn(*x.shape[:2], 3, generator=source), (ELEMENTS, 0))

    return shift


class MoleculeRegression(NetworkTask):
    """Regression of targets in the training set's standard deviations. Noise leaves the known bonds alone."""

    measure, inputs, positions = "MAE", ("x", "bonds", "real"), "independent"

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        data = data_set(setting, partial(qm9.load, count=self.plan["molecules"]), qm9.invented)
        self.origin, self.names = data.origin, data.train.names
        self.mean, self.deviation = (torch.tensor(f(data.train.targets, 0)) for f in (np.mean, np.std))
        self.train, validation, test = (
            Rows.of(elements=s.elements, places=s.positions, y=s.targets).mapped(self._graphs)
            for s in (data.train, data.validation, data.test)
        )
        test, levels = test.subsample(self.plan.tested), {"σ = 0.05 Å": 0.05, "σ = 0.1 Å": 0.1, "shifted": TESTED}
        self.validation = {"shifted": validation.subsample(self.plan.tested).shifted(_jitter(TESTED), "validation")}
        self.test = {"clean": test} | {name: test.shifted(_jitter(sigma), "test") for name, sigma in levels.items()}
        self.sweep = ("σ of the positions, in Å", {"clean": 0.0, **levels})

    def _graphs(self, batch: Batch) -> Batch:
        elements, places = batch["elements"], batch["places"]
        real, radii = elements > 0, torch.tensor(_RADII)[elements]
        near = torch.cdist(places, places) < _STRETCH * (radii[:, :, None] + radii[:, None])
        bonds = near & real[:, :, None] & real[:, None] & ~torch.eye(real.shape[1], dtype=torch.bool)
        x = torch.cat([functional.one_hot(elements, ELEMENTS + 1)[..., 1:], places], -1)
        return {"x": x, "bonds": bonds, "real": real, "y": (batch["y"] - self.mean) / self.deviation.clamp(min=1e-9)}

    def network(self) -> Network:
        width = self.plan["width"]
        head = nn.Sequential(nn.Linear(width, 2 * width), nn.SiLU(), nn.Linear(2 * width, len(self.names)))
        return Network(MoleculeNetwork(width, self.plan["depth"]), head)

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        return functional.l1_loss(output.float(), batch["y"])

    def tally(self, output: Tensor, batch: Batch) -> Tensor:
        return functional.pad((output - batch["y"]).abs().mean(1, keepdim=True), (0, 1), value=1)

    def chance(self) -> float:
        return float(torch.cat([batch["y"] for batch in self.test["clean"].batches(512)]).abs().mean())

    def estimate(self, network: Network, rng: np.random.Generator) -> Estimates:
        x = self.train.subsample(256).load()["x"]
        deltas = _jitter(LARGE)(x, generator_from(rng)) - x
        matched = Block(range(ELEMENTS, ELEMENTS + 3)).update(deltas.flatten(0, 1)).nuisance()
        # Carbon, nitrogen and oxygen: as many coordinates as the positions have.
        signal = Nuisance.from_factor(np.eye(ELEMENTS + 3)[:, 1:4]).with_trace(matched.trace)
        small = matched * (SMALL / LARGE) ** 2
        return {"matched": {"input": matched}, "small": {"input": small}, "signal": {"input": signal}}

    def describe(self, output: Tensor, batch: Batch) -> list[Cell]:
        values = (output.cpu() * self.deviation + self.mean).tolist()
        return [
            ", ".join(f"{name} {value:.3g}" for name, value in zip(self.names[:2], row, strict=False)) for row in values
        ]

    def examples(self) -> dict[str, list[Cell]]:
        batch = self.shown().load()
        counts = batch["x"][..., :ELEMENTS].sum(1).round().long().tolist()
        formulas: list[Cell] = [
            "".join(f"{'HCNOF'[k]}{row[k] if row[k] > 1 else ''}" for k in (1, 0, 4, 2, 3) if row[k]) for row in counts
        ]
        return {"input": formulas, "truth": self.describe(batch["y"], batch)}

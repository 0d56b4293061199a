"""Activities from wearable sensors that drift (D6)."""

import numpy as np
import torch
from torch import Generator, Tensor, nn

from matchproof.deep.runner.design import Setting
from matchproof.deep.runner.network import Estimates, Network
from matchproof.deep.runner.rows import Rows
from matchproof.deep.runner.task import Cell
from matchproof.numerics.estimation.streaming.deltas import Pairs
from matchproof.papers.matching.data import uci_har
from matchproof.papers.matching.models.tcn import TCN
from matchproof.papers.matching.tasks import sample_pictures
from matchproof.papers.matching.tasks.classification import Classification
from matchproof.papers.matching.tasks.shifts import Shift

LEVELS = {"clean": 0.0, "L = 0.5": 0.5, "L = 1": 1.0, "L = 1.5": 1.5, "L = 2": 2.0, "shifted": 3.0}
# The level that the nuisance is estimated at.
EXPECTED = 2.0


def drift(level: float) -> Shift:
    """For each channel an offset, a random walk, a gain and white noise, in units of its standard deviation."""

    def shift(x: Tensor, source: Generator) -> Tensor:
        offset, gain = torch.randn(2, *x.shape[:2], 1, generator=source)
        steps, noise = torch.randn(2, *x.shape, generator=source)
        return x + level * (0.3 * offset + 0.3 * steps.cumsum(2) / x.shape[2] ** 0.5 + 0.05 * gain * x + 0.02 * noise)

    return shift


class ActivityRecognition(Classification):
    measure = "balanced accuracy"

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        data = uci_har.load(setting.data, papers=setting.scale == "paper") if setting.data else uci_har.invented()
        self.origin, self.classes, self.channels = data.origin, data.train.classes, data.train.signals.shape[1]
        mean, deviation = (f(data.train.signals, axis=(0, 2), keepdims=True) for f in (np.mean, np.std))
        train, validation, test = (
            Rows.of(x=(s.signals - mean) / np.maximum(deviation, 1e-9), y=s.labels)
            for s in (data.train, data.validation, data.test)
        )
        self.train, test = train.subsample(self.plan.rows), test.subsample(self.plan.tested)
        self.validation = {
            "shifted": validation.subsample(self.plan.tested).shifted(drift(LEVELS["shifted"]), "validation")
        }
        self.test = {name: test.shifted(drift(level), "test") for name, level in LEVELS.items()}
        self.sweep = ("stress level L", LEVELS)

    def network(self) -> Network:
        encoder = TCN(self.channels, self.plan["width"], self.plan["depth"], self.plan["stride"])
        return Network(encoder, nn.Linear(encoder.width, len(self.classes)))

    def estimate(self, network: Network, rng: np.random.Generator) -> Estimates:
        x, rank = self.train.subsample(1024).load(1024)["x"], self.plan["rank"]
        drifted = drift(EXPECTED)(x, Generator().manual_seed(int(rng.integers(2**62))))
        return {"matched": {"input": Pairs(rank=rank, sketch=4 * rank).update(x, drifted).nuisance()}}

    def examples(self) -> dict[str, list[Cell]]:
        batch = self.shown().load()
        return {"input": [sample_pictures.traces(x) for x in batch["x"]], "truth": self.names(batch["y"])}

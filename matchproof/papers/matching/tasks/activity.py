"""Activities from wearable sensors that drift (D6)."""

import numpy as np
import torch
from torch import Generator, Tensor

from matchproof.deep.runner.design import Setting
from matchproof.deep.runner.network import Estimates, Network
from matchproof.deep.runner.rows import Rows, generator_from
from matchproof.deep.runner.task import Cell
from matchproof.numerics.estimation.streaming.deltas import Pairs
from matchproof.papers.matching.data import uci_har
from matchproof.papers.matching.models.tcn import TCN
from matchproof.papers.matching.tasks import sample_pictures
from matchproof.papers.matching.tasks.classification import Classification
from matchproof.papers.matching.tasks.loading import data_set
from matchproof.papers.matching.tasks.shifts import Shift

LEVELS = {"clean": 0.0, "L = 0.5": 0.5, "L = 1": 1.0, "L = 1.5": 1.5, "L = 2": 2.0, "shifted": 3.0}
# The level that the nuisance is estimated at.
EXPECTED = 2.0


def drift(level: float) -> Shift:
    """A shift of each channel by an offset, a random walk, a gain and white noise, in its standard deviations."""

    def shift(x: Tensor, source: Generator) -> Tensor:
        offset, gain = torch.randn(2, *x.shape[:2], 1, generator=source)
        steps, noise = torch.randn(2, *x.shape, generator=source)
        return x + level * (0.3 * offset + 0.3 * steps.cumsum(2) / x.shape[2] ** 0.5 + 0.05 * gain * x + 0.02 * noise)

    return shift


class ActivityRecognition(Classification):
    measure = "balanced accuracy"

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        data = data_set(setting, uci_har.load, uci_har.invented)
        self.origin, self.classes, self.channels = data.origin, data.train.classes, data.train.signals.shape[1]
        mean, deviation = (f(data.train.signals, axis=(0, 2), keepdims=True) for f in (np.mean, np.std))
        scale = np.maximum(deviation, 1e-9)
        self.train, validation, test = self.capped(data, lambda s: Rows.of(x=(s.signals - mean) / scale, y=s.labels))
        self.validation = {"shifted": validation.shifted(drift(LEVELS["shifted"]), "validation")}
        self.test = {name: test.shifted(drift(level), "test") for name, level in LEVELS.items()}
        self.sweep = ("stress level L", LEVELS)

    def network(self) -> Network:
        return self.classifier(TCN(self.channels, self.plan["width"], self.plan["depth"], self.plan["stride"]))

    def estimate(self, network: Network, rng: np.random.Generator) -> Estimates:
        x, rank = self.train.subsample(1024).load(1024)["x"], self.plan["rank"]
        drifted = drift(EXPECTED)(x, generator_from(rng))
        return {"matched": {"input": Pairs(rank=rank, sketch=4 * rank).update(x, drifted).nuisance()}}

    def examples(self) -> dict[str, list[Cell]]:
        batch = self.shown().load()
        return {"input": [sample_pictures.traces(x) for x in batch["x"]], "truth": self.names(batch["y"])}

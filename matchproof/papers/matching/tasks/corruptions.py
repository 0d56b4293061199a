"""Images under noise with no preferred direction (D2): photographs, and chest X-rays."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from matchproof.deep.runner.design import Setting
from matchproof.deep.runner.network import Estimates, Network
from matchproof.deep.runner.rows import Batch, Rows, generator_from
from matchproof.deep.runner.splits import Splits
from matchproof.deep.runner.task import SHOWN, Scores
from matchproof.numerics.estimation.streaming.deltas import Isotropic
from matchproof.papers.matching.data import chest_xrays, imagenet, labelled_images
from matchproof.papers.matching.models.resnet import ResNet
from matchproof.papers.matching.tasks import shifts
from matchproof.papers.matching.tasks.classification import Classification, ViTClassification, labelled
from matchproof.papers.matching.tasks.loading import data_set

UNSEEN = {
    "shot noise": shifts.shot(20),
    "impulse noise": shifts.impulse(0.09),
    "blur": shifts.blur(0.04),
    "pixelate": shifts.pixelate(0.4),
    "fog": shifts.fog(0.8),
    "contrast": shifts.tone(contrast=0.4),
}
OTHER_ACQUISITIONS = {
    "intensity 0.7": shifts.tone(gain=0.7),
    "gamma 1.2": shifts.tone(gamma=1.2),
    "rotation 10°": shifts.turned(10),
    "zoom 0.9": shifts.turned(0, 0.9),
}


class _UnderNoise(Classification):
    """Classification under Gaussian noise at the `site`. The plan's `sigma` is trained for, and `levels` are tested."""

    site: str

    def _set_splits(self, data: Splits[labelled_images.Labelled], levels: Mapping[str, float]) -> None:
        self.origin, self.classes = data.origin, data.train.classes
        self.train, validation, clean = self.capped(data, labelled)
        self.validation = {"noise": validation.shifted(shifts.gaussian(self.plan["sigma"]), "validation")}
        self.test = {"clean": clean} | {name: clean.shifted(shifts.gaussian(s), name) for name, s in levels.items()}
        self.sweep = ("σ of the noise", {"clean": 0.0, **levels})

    def estimate(self, network: Network, rng: np.random.Generator) -> Estimates:
        x = self.train.subsample(64).load()["x"]
        noisy = shifts.gaussian(self.plan["sigma"])(x, generator_from(rng))
        return {"matched": {self.site: Isotropic().update(noisy - x).nuisance()}}


class Photographs(_UnderNoise, ViTClassification):
    """A ViT on photographs, scored on the mean of corruptions that neither training nor tuning has seen."""

    site = "input"

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        size = (self.plan["size"],) * 2
        data = data_set(setting, imagenet.load, labelled_images.invented, size)
        self._set_splits(data, {f"σ = {sigma}": sigma for sigma in (0.1, 0.2, 0.3)})
        self.unseen = {name: self.test["clean"].shifted(shift, name) for name, shift in UNSEEN.items()}
        if setting.data and data.origin.is_original:
            given, self.origin = imagenet.corruptions(setting.data, size, data)
            self.unseen = {name: labelled(s).subsample(self.plan.tested) for name, s in given.items()} or self.unseen
        self.test = {**self.test, **self.unseen}

    def evaluate(self, network: Network, seed: int) -> Scores:
        scores = super().evaluate(network, seed)
        return {"clean": scores["clean"], "shifted": np.mean([scores[name] for name in self.unseen], 0)} | scores

    def shown(self) -> Rows:
        return next(iter(self.unseen.values())).subsample(SHOWN)


class Radiographs(_UnderNoise):
    site = "body.input"

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        data = data_set(setting, chest_xrays.load, labelled_images.invented, (self.plan["size"],) * 2)
        sigma = self.plan["sigma"]
        self._set_splits(data, {f"σ = {sigma / 2:g}": sigma / 2, "shifted": sigma, f"σ = {2 * sigma:g}": 2 * sigma})
        others = {name: self.test["clean"].shifted(shift, name) for name, shift in OTHER_ACQUISITIONS.items()}
        self.test = {**self.test, **others}
        self.layers = [f"body.stages.{k}" for k in self.plan["stages"]]

    def network(self) -> Network:
        return self.classifier(ResNet(self.plan["model"], "pool", fine=self.plan["size"] < 64))

    def second_view(
        self, kind: str, network: Network, rows: np.ndarray, batch: Batch, source: torch.Generator
    ) -> Batch:
        x: Tensor = shifts.toned(batch["x"], shifts.uniform(batch["x"], source, 0.85, 1.15))
        sigma = shifts.uniform(x, source, self.plan["sigma"] / 2, self.plan["sigma"])
        return batch | {"x": shifts.gaussian(sigma)(x, source)}

"""Photographs under an adversary (D7). Radii are in 255ths, in the maximum norm."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from matchproof.deep.estimators.attacks import Attacks, Gradients
from matchproof.deep.runner.design import Setting
from matchproof.deep.runner.network import Estimates, Network
from matchproof.deep.runner.rows import Batch, Rows, to_device
from matchproof.deep.runner.task import SHOWN, Scores
from matchproof.papers.matching.data import cifar10, labelled_images
from matchproof.papers.matching.tasks import shifts
from matchproof.papers.matching.tasks.classification import ViTClassification, labelled

RADIUS, HUGE = 4, 64
# An attack that should be weaker may win by this much before it counts, as the checks use few rows.
SLACK = 0.02


def masking(arms: Mapping[str, Mapping[str, float]]) -> list[str]:
    """A caution for each arm with a sign of gradient masking from Athalye, Carlini and Wagner (2018)."""
    found = []
    for arm, own in arms.items():
        signs = {
            "one step does more harm than many": own["FGSM@4"] < own["PGD@4"] - SLACK,
            "an attack on another network does more harm": own["transfer@4"] < own["PGD@4"] - SLACK,
            "random noise does more harm": own["random@4"] < own["PGD@4"] - SLACK,
            "a smaller radius does more harm": own["PGD@2"] < own["PGD@4"] - SLACK,
            f"a radius of {HUGE}/255 leaves accuracy": own[f"PGD@{HUGE}"] > SLACK,
        }
        if seen := [sign for sign, is_seen in signs.items() if is_seen]:
            found.append(f"Gradient masking is suspected in {arm}, so its robustness may be less: {'; '.join(seen)}.")
    return found


class AdversarialRobustness(ViTClassification):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        size = (self.plan["size"],) * 2
        data = cifar10.load(setting.data, size, papers=True) if setting.data else labelled_images.invented(size)
        self.origin, self.classes = data.origin, data.train.classes
        self.train, _, clean = self.capped(data, labelled)
        self.validation = {"clean": labelled(data.validation).subsample(self.plan["validated"])}
        self.test = {"clean": clean, "σ = 0.1": clean.shifted(shifts.gaussian(0.1), "noise")}
        self.sweep = ("radius of the attack, in 255ths", {"PGD@0": 0, "PGD@2": 2, "PGD@4": 4})

    def _attacked(self, network: Network, batch: Batch, radius: float, steps: int) -> Batch:
        batch = to_device(self.device, batch)
        attack = Attacks(network, epsilon=radius / 255, steps=steps, bounds=(0.0, 1.0))
        return batch | {"x": (batch["x"] + attack.deltas(batch["x"], batch["y"])).clamp(0, 1)}

    def _under(self, network: Network, rows: Rows, radius: float = RADIUS, steps: int | None = None) -> Rows:
        return rows.mapped(lambda batch: self._attacked(network, batch, radius, steps or self.plan["attack_steps"]))

    def second_view(
        self, kind: str, network: Network, rows: np.ndarray, batch: Batch, source: torch.Generator
    ) -> Batch:
        return self._attacked(network, batch, RADIUS, 1 if kind == "FGSM" else self.plan["training_steps"])

    def estimate(self, network: Network, rng: np.random.Generator) -> Estimates:
        rank, steps = self.plan["rank"], self.plan["attack_steps"]
        attacks = Attacks(network, epsilon=RADIUS / 255, steps=steps, bounds=(0.0, 1.0), rank=rank, sketch=8 * rank)
        gradients = Gradients(network, rank=rank, sketch=8 * rank)
        for batch in self.train.take(rng.permutation(len(self.train))[: self.plan["estimated"]]).batches(256):
            attacks.update(batch["x"], batch["y"])
            gradients.update(batch["x"], batch["y"])
        # These few directions are given the whole of an attack's energy, ε² for each pixel.
        trace = (RADIUS / 255) ** 2 * 3 * self.plan["size"] ** 2
        return {
            name: {"input": estimator.nuisance().with_trace(trace)}
            for name, estimator in (("matched", attacks), ("gradients", gradients))
        }

    def validate(self, network: Network) -> float:
        return float(self.fold_scores(network, self._under(network, self.validation["clean"]))[0])

    def evaluate(self, network: Network, seed: int) -> Scores:
        clean, shared = self.test["clean"], self.load_start(seed)[0]
        few = clean.subsample(self.plan["checked"])

        def signs(x: Tensor, source: torch.Generator) -> Tensor:
            return (x + RADIUS / 255 * torch.randn(x.shape, generator=source).sign()).clamp(0, 1)

        conditions = {
            "shifted": self._under(network, clean),
            **self.test,
            "PGD@0": few,
            "PGD@2": self._under(network, few, 2),
            "PGD@4": self._under(network, few),
            f"PGD@{HUGE}": self._under(network, few, HUGE),
            "FGSM@4": self._under(network, few, steps=1),
            "transfer@4": self._under(shared, few, steps=1),
            "random@4": few.shifted(signs, "signs"),
        }
        return {name: self.fold_scores(network, rows) for name, rows in conditions.items()}

    def shown(self) -> Rows:
        return self.test["clean"].subsample(SHOWN)

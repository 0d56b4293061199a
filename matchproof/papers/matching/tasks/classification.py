"""What all tasks with one class to a row share."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from matchproof.deep.runner import controls
from matchproof.deep.runner.network import BySite, Network
from matchproof.deep.runner.network_task import NetworkTask
from matchproof.deep.runner.rows import Batch, Rows
from matchproof.deep.runner.task import Cell
from matchproof.papers.matching.data.labelled_images import Labelled
from matchproof.papers.matching.models.vit import ViT
from matchproof.papers.matching.tasks import shifts

MEAN_ROWS = 2048


def pictures(images: object, **columns: object) -> Rows:
    return Rows.of(x=images, **columns).mapped(lambda batch: batch | {"x": batch["x"] / 255})


def labelled(split: Labelled) -> Rows:
    return pictures(split.images, y=split.labels)


def same_class(source: np.ndarray, target: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each of the target's labels, a row of the source that has it, or any row if none does."""
    return np.array([rng.choice(np.flatnonzero(source == k) if k in source else len(source)) for k in target])


def kl(before: Tensor, after: Tensor) -> Tensor:
    """The KL divergence between the distributions whose logits lie along the second axis."""
    return (
        functional.kl_div(after.log_softmax(1), before.log_softmax(1), reduction="none", log_target=True).sum(1).mean()
    )


class Classification(NetworkTask):
    """A task whose labels are the column y."""

    classes: tuple[str, ...]
    measure = "accuracy"

    def classifier(self, encoder: Any) -> Network:
        """The encoder under a linear head."""
        return Network(encoder, nn.Linear(encoder.width, len(self.classes)))

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        return functional.cross_entropy(output, batch["y"])

    def tally(self, output: Tensor, batch: Batch) -> Tensor:
        own = functional.one_hot(batch["y"], len(self.classes))
        return torch.stack([own * (output.argmax(1) == batch["y"])[:, None], own], 1)

    def score(self, totals: np.ndarray) -> float:
        hits, counts = totals[:, totals[1] > 0]
        return float((hits / counts).mean() if self.measure == "balanced accuracy" else hits.sum() / counts.sum())

    def chance(self) -> float:
        counts = torch.cat([batch["y"] for batch in self.test["clean"].batches(256)]).unique(return_counts=True)[1]
        return 1 / len(counts) if self.measure == "balanced accuracy" else float(counts.max() / counts.sum())

    def divergence(self, before: Tensor, after: Tensor) -> Tensor:
        return kl(before, after)

    def names(self, labels: Tensor) -> list[Cell]:
        return [self.classes[label] for label in labels.tolist()]

    def describe(self, output: Tensor, batch: Batch) -> list[Cell]:
        return self.names(output.argmax(1))

    def examples(self) -> dict[str, list[Cell]]:
        batch = self.shown().load()
        return {"input": list(batch["x"]), "truth": self.names(batch["y"])}

    def signal(self, network: Network, matched: BySite) -> BySite:
        """The directions in which the class means differ, if the nuisance is over the whole input."""
        if self.positions:
            return super().signal(network, matched)
        ((site, like),) = matched.items()
        sums, counts = torch.zeros(len(self.classes), like.dimension), torch.zeros(len(self.classes), 1)
        for batch in self.train.subsample(MEAN_ROWS).batches(256):
            sums.index_add_(0, batch["y"], batch["x"].flatten(1))
            counts.index_add_(0, batch["y"], torch.ones(len(batch["y"]), 1))
        means = (sums / counts)[counts[:, 0] > 0].double()
        return {site: controls.leading_directions((means - means.mean(0)).numpy(), like)}


class ViTClassification(Classification):
    """A vision transformer on photographs, with their usual augmentation."""

    def network(self) -> Network:
        return self.classifier(ViT(self.plan["model"], self.plan["size"]))

    def augmented(self, batch: Batch) -> Batch:
        return batch | {"x": shifts.flipped_and_cropped(batch["x"])}

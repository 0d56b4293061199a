"""A class for each pixel of a street, scored on the rare classes, in another domain."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from matchproof.deep.runner.design import Setting
from matchproof.deep.runner.network import Network
from matchproof.deep.runner.rows import Batch, Rows
from matchproof.deep.runner.task import Cell, Scores, fold_totals
from matchproof.papers.matching.data import street_scenes
from matchproof.papers.matching.models.resnet import resized
from matchproof.papers.matching.tasks import sample_pictures, shifts
from matchproof.papers.matching.tasks.backbone import DomainShiftTask
from matchproof.papers.matching.tasks.classification import pictures
from matchproof.papers.matching.tasks.loading import data_set

# A rare class's pixels count this many times in the loss, or a short training never predicts them.
VOID, RARE_WEIGHT = 255, 4.0
# The paper predicts that motorcycles collapse. CamVid has none, and its nearest class stands in.
TWO_WHEELERS = dict.fromkeys(("motorcycle", "bicyclist"), "two-wheelers")
DIMMED = 0.25
DIMMING = (
    "The dusk frames are dimmed to a quarter. As filmed they are no harder than another drive by day, and the block "
    "is uninformative."
)


def _overlaps(totals: np.ndarray) -> np.ndarray:
    """Intersection over union. A class that is neither present nor predicted has none."""
    return np.where(totals[1] > 0, totals[0] / np.maximum(totals[1], 1), np.nan)


class Segmentation(DomainShiftTask):
    decoder, measure = "pyramid", "rare-class mIoU"

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        data = data_set(setting, street_scenes.load, street_scenes.invented, self.plan["size"])
        self.classes, self.rare = data.source.train.classes, list(data.source.train.rare)
        light = DIMMED if data.origin.name.startswith("CamVid") else 1.0
        self.origin = replace(data.origin, notes=data.origin.notes + (DIMMING,) * (light < 1))

        def lit(gain: float) -> Callable[[street_scenes.Scenes], Rows]:
            return lambda split: pictures(split.images, y=split.masks).shifted(shifts.tone(gain=gain), "light")

        self.set_domains(data, lit(1.0), lit(light))

    def network(self) -> Network:
        encoder = self.encoder()
        return Network(encoder, nn.Conv2d(encoder.width, len(self.classes), 1))

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        stride, weights = self.plan["stride"], torch.ones(len(self.classes), device=output.device)
        weights[self.rare] = RARE_WEIGHT
        truth = batch["y"][:, stride // 2 :: stride, stride // 2 :: stride].long()
        total = functional.cross_entropy(
            resized(output.float(), truth.shape[1:]), truth, weights, ignore_index=VOID, reduction="sum"
        )
        return total / (truth != VOID).sum().clamp(min=1)

    def _said(self, output: Tensor, batch: Batch) -> Tensor:
        return resized(output.float().contiguous(memory_format=torch.channels_last), batch["y"].shape[1:]).argmax(1)

    def tally(self, output: Tensor, batch: Batch) -> Tensor:
        n, tables = len(self.classes), []
        for said, truth in zip(self._said(output, batch), batch["y"], strict=True):
            cells = truth.long().clamp(max=n) * n + said
            table = torch.bincount(cells.flatten(), minlength=n * n + n).view(-1, n)[:n]
            tables.append(torch.stack([table.diag(), table.sum(0) + table.sum(1) - table.diag()])[:, self.rare])
        return torch.stack(tables)

    def score(self, totals: np.ndarray) -> float:
        return float(np.nan_to_num(_overlaps(totals)).mean())

    def evaluate(self, network: Network, seed: int) -> Scores:
        shifted = fold_totals(self.tallies(network, self.test["shifted"]))
        each = np.array([_overlaps(totals) for totals in shifted]).T
        scores = {
            "clean": self.fold_scores(network, self.test["clean"]),
            "shifted": np.array(list(map(self.score, shifted))),
        }
        names = [TWO_WHEELERS.get(self.classes[k], self.classes[k]) for k in self.rare]
        return scores | {f"IoU of {name}": own for name, own in zip(names, each, strict=True)}

    def chance(self) -> float:
        """The rare classes' mean share of the pixels, which no guess that ignores picture and place can beat."""
        counts = sum(torch.bincount(b["y"].flatten(), minlength=VOID + 1) for b in self.test["clean"].batches(16))
        known = torch.as_tensor(counts)[:VOID]
        return float((known[self.rare] / known.sum()).mean())

    def examples(self) -> dict[str, list[Cell]]:
        batch = self.shown_pictures.load()
        return {
            "input": list(batch["x"]),
            "truth": [sample_pictures.coloured(y.long(), "tab20") * (y != VOID) for y in batch["y"]],
        }

    def describe(self, output: Tensor, batch: Batch) -> list[Cell]:
        return [sample_pictures.coloured(said, "tab20") for said in self._said(output, batch)]

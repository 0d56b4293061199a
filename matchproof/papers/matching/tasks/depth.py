"""Depth from one picture, under changes of light."""

import torch
from torch import Tensor, nn

from matchproof.deep.runner.design import Setting
from matchproof.deep.runner.network import Network
from matchproof.deep.runner.rows import Batch
from matchproof.deep.runner.task import Cell
from matchproof.papers.matching.data import nyu_depth
from matchproof.papers.matching.models.resnet import resized
from matchproof.papers.matching.tasks import sample_pictures, shifts
from matchproof.papers.matching.tasks.backbone import KnownShiftTask
from matchproof.papers.matching.tasks.classification import pictures
from matchproof.papers.matching.tasks.loading import data_set

HARD = 1.5


def _gaps(output: Tensor, depth: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The error in log depth, zero where there is no reading; where there is one; and each picture's mean error."""
    known = depth > 0
    gaps = (resized(output.float(), depth.shape[1:])[:, 0] - depth.clamp(min=1e-6).log()) * known
    return gaps, known, gaps.sum((1, 2), keepdim=True) / known.sum((1, 2), keepdim=True).clamp(min=1)


class DepthEstimation(KnownShiftTask):
    """Regression of log depth. Where the data has no metric scale, each picture's scale is left free."""

    decoder = "u-net"

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        data = data_set(setting, nyu_depth.load, nyu_depth.invented, self.plan["size"])
        self.origin, self.is_metric = data.origin, data.train.is_metric
        self.measure = "AbsRel" if self.is_metric else "AbsRel after scaling"
        train, validation, test = self.capped(data, lambda s: pictures(s.images, y=s.depths))
        levels, light = {"mild": HARD / 2, "shifted": HARD}, shifts.photometric(HARD)
        tests = {name: test.shifted(shifts.photometric(level), "test") for name, level in levels.items()}
        tests["rotation 5°"] = test.shifted(shifts.turned(5), "test").mapped(self._turned)
        self.set_splits(train, validation.shifted(light, "v"), {"clean": test} | tests)
        self.set_shift(light)
        self.sweep = ("largest logarithm of a factor of light", {"clean": 0, **levels})

    @staticmethod
    def _turned(batch: Batch) -> Batch:
        """The batch with its depths turned as the pictures are. A pixel that touches a missing reading is missing."""
        y = batch["y"][:, None]
        depth, known = shifts.turned(5)(torch.cat([y, (y > 0).float()], 1), torch.Generator()).unbind(1)
        return batch | {"y": depth * (known > 0.999)}

    def network(self) -> Network:
        encoder = self.encoder()
        return Network(encoder, nn.Conv2d(encoder.width, 1, 3, padding=1))

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        """The scale-invariant log error (Eigen, Puhrsch and Fergus 2014)."""
        gaps, known, mean = _gaps(output, batch["y"])
        squares = gaps.square().sum((1, 2)) / known.sum((1, 2)).clamp(min=1)
        return (squares - (0.85 if self.is_metric else 1) * mean.flatten().square()).mean().clamp(min=1e-8).sqrt()

    def tally(self, output: Tensor, batch: Batch) -> Tensor:
        gaps, known, mean = _gaps(output, batch["y"])
        errors = ((gaps if self.is_metric else gaps - mean).exp() - 1).abs() * known
        return torch.stack([errors.sum((1, 2)), known.sum((1, 2))], 1)

    def chance(self) -> float:
        depth = self.train_pictures.subsample(256).load()["y"]
        usual = (depth.clamp(min=1e-6).log() * (depth > 0)).sum(0) / (depth > 0).sum(0).clamp(min=1)
        tallies = [self.tally(usual.expand(len(b["y"]), 1, -1, -1), b) for b in self.test["clean"].batches(64)]
        return self.score(torch.cat(tallies).sum(0).numpy())

    @staticmethod
    def _drawn(logs: Tensor) -> list[Cell]:
        return [sample_pictures.coloured((log - log.median()) / 2 + 0.5, "viridis") for log in logs]

    def examples(self) -> dict[str, list[Cell]]:
        batch = self.shown_pictures.load()
        return {"input": list(batch["x"]), "truth": self._drawn(batch["y"].clamp(min=1e-6).log())}

    def describe(self, output: Tensor, batch: Batch) -> list[Cell]:
        return self._drawn(resized(output.float(), batch["y"].shape[1:])[:, 0])

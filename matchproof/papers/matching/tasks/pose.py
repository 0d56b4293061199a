"""Joints from heatmaps, under occlusion."""

import numpy as np
import torch
from torch import Tensor, nn

from matchproof.deep.runner.design import Setting
from matchproof.deep.runner.network import Network
from matchproof.deep.runner.rows import Batch
from matchproof.deep.runner.task import Cell
from matchproof.papers.matching.data import coco_poses
from matchproof.papers.matching.tasks import sample_pictures, shifts
from matchproof.papers.matching.tasks.backbone import KnownShiftTask
from matchproof.papers.matching.tasks.classification import kl, pictures
from matchproof.papers.matching.tasks.loading import data_set

# The occluded share of the area in the headline, and the spread of a target heatmap as a share of the side.
HIDDEN, SPREAD = 0.4, 0.045


def _grid(maps: Tensor) -> Tensor:
    """The (x, y) of each cell."""
    ys, xs = ((torch.arange(n, device=maps.device) + 0.5) / n for n in maps.shape[2:])
    return torch.cartesian_prod(ys, xs).flip(1)


def located(maps: Tensor) -> Tensor:
    """The mean position near each map's peak, which is finer than a cell."""
    grid, logits = _grid(maps), maps.flatten(2).float()
    far = (grid - grid[logits.argmax(2)][:, :, None]).abs().amax(-1) > 1.5 / min(maps.shape[2:])
    return logits.masked_fill(far, -torch.inf).softmax(2) @ grid


class PoseEstimation(KnownShiftTask):
    decoder = "upsampling"

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        data = data_set(setting, coco_poses.load, coco_poses.invented, (self.plan["size"],) * 2)
        self.origin, self.joints = data.origin, data.train.joints.shape[1]
        self.measure = f"PCK@{self.plan['within']}"
        self._usual = np.ma.array(data.train.joints, mask=np.stack([~data.train.visible] * 2, -1)).mean(0).filled(0.5)
        train, validation, test = self.capped(data, lambda s: pictures(s.images, joints=s.joints, visible=s.visible))
        levels, hide = {"20% hidden": 0.2, "shifted": HIDDEN}, shifts.occluded(HIDDEN)
        tests = {name: test.shifted(shifts.occluded(share), "test") for name, share in levels.items()}
        self.set_splits(train, validation.shifted(hide, "v"), {"clean": test} | tests)
        self.set_shift(hide)
        self.sweep = ("share of the picture that is hidden", {"clean": 0, **levels})

    def network(self) -> Network:
        encoder = self.encoder()
        return Network(encoder, nn.Conv2d(encoder.width, self.joints, 1))

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        """The divergence from a Gaussian around each visible joint."""
        target = (-(_grid(output) - batch["joints"][:, :, None]).square().sum(-1) / (2 * SPREAD**2)).log_softmax(2)
        gaps = (target.exp() * (target - output.flatten(2).float().log_softmax(2))).sum(2)
        return (gaps * batch["visible"]).sum() / batch["visible"].sum().clamp(min=1)

    def divergence(self, before: Tensor, after: Tensor) -> Tensor:
        return kl(before.flatten(2).mT, after.flatten(2).mT)

    def _hits(self, found: Tensor, batch: Batch) -> Tensor:
        near = (found - batch["joints"]).norm(dim=-1) < self.plan["within"]
        return torch.stack([(near & batch["visible"]).sum(1), batch["visible"].sum(1)], 1)

    def tally(self, output: Tensor, batch: Batch) -> Tensor:
        return self._hits(located(output), batch)

    def chance(self) -> float:
        hits = [self._hits(torch.tensor(self._usual), batch) for batch in self.test["clean"].batches(64)]
        return self.score(torch.cat(hits).sum(0).numpy())

    def _drawn(self, joints: Tensor) -> list[Cell]:
        batch = self.shown_pictures.load()
        return list(map(sample_pictures.marked, batch["x"], joints, batch["visible"]))

    def examples(self) -> dict[str, list[Cell]]:
        return {"truth": self._drawn(self.shown_pictures.load()["joints"])}

    def describe(self, output: Tensor, batch: Batch) -> list[Cell]:
        return self._drawn(located(output))

"""Trains on photographs and tests on sketches."""

import numpy as np
from torch import nn

from matchproof.deep.runner.design import Setting
from matchproof.deep.runner.network import Network
from matchproof.deep.runner.rows import Rows
from matchproof.deep.runner.task import Cell
from matchproof.papers.matching.data import image_domains, labelled_images
from matchproof.papers.matching.tasks.backbone import DomainShiftTask
from matchproof.papers.matching.tasks.classification import Classification, pictures, same_class


def _rows(split: labelled_images.Labelled) -> Rows:
    return pictures(split.images, y=split.labels)


class SketchRecognition(DomainShiftTask, Classification):
    decoder = "pool"

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        size, papers = (self.plan["size"],) * 2, setting.scale == "paper"
        data = (
            image_domains.sketches(setting.data, size, papers=papers) if setting.data else image_domains.invented(size)
        )
        self.origin, self.classes = data.origin, data.source.train.classes
        self.divide(data, _rows, _rows)
        self._labels = [
            Rows.of(y=split.labels).subsample(len(rows)).load(4096)["y"].numpy()
            for split, rows in ((data.source.train, self.train), (data.target.train, self.pool))
        ]

    def network(self) -> Network:
        encoder = self.encoder()
        return Network(encoder, nn.Linear(encoder.width, len(self.classes)))

    def partners(self, rng: np.random.Generator) -> np.ndarray:
        """Of the same class, as the paper requires."""
        ours, theirs = self._labels
        return same_class(ours, theirs, rng)

    def examples(self) -> dict[str, list[Cell]]:
        batch = self.shown_pictures.load()
        return {"input": list(batch["x"]), "truth": self.names(batch["y"])}

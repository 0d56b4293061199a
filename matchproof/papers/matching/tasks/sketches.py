"""Trains on photographs and tests on sketches."""

import numpy as np

from matchproof.deep.runner.design import Setting
from matchproof.deep.runner.network import Network
from matchproof.deep.runner.rows import Rows
from matchproof.deep.runner.task import Cell
from matchproof.papers.matching.data import image_domains
from matchproof.papers.matching.tasks.backbone import DomainShiftTask
from matchproof.papers.matching.tasks.classification import Classification, labelled, same_class
from matchproof.papers.matching.tasks.loading import data_set


class SketchRecognition(DomainShiftTask, Classification):
    decoder = "pool"

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        data = data_set(setting, image_domains.sketches, image_domains.invented, (self.plan["size"],) * 2)
        self.origin, self.classes = data.origin, data.source.train.classes
        self.set_domains(data, labelled, labelled)
        self._labels = [
            Rows.of(y=split.labels).subsample(len(rows)).load(4096)["y"].numpy()
            for split, rows in ((data.source.train, self.train), (data.target.train, self.pool))
        ]

    def network(self) -> Network:
        return self.classifier(self.encoder())

    def partners(self, rng: np.random.Generator) -> np.ndarray:
        """A training row of the same class for each row of the pool, as the paper requires."""
        ours, theirs = self._labels
        return same_class(ours, theirs, rng)

    def examples(self) -> dict[str, list[Cell]]:
        batch = self.shown_pictures.load()
        return {"input": list(batch["x"]), "truth": self.names(batch["y"])}

"""What a block asks of a task."""

import base64
import io
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from matchproof.deep.runner.design import Arm, Setting
from matchproof.deep.runner.splits import Origin

# A metric's value, and then its value with each fold of the test rows left out.
Scores = dict[str, np.ndarray]
# A piece of a sample prediction: text, or a picture of shape (3, height, width) in [0, 1].
Cell = str | torch.Tensor

FOLDS, SHOWN = 20, 5


@dataclass(frozen=True)
class Job:
    """One arm at one strength and seed. Only a `final` job may read the test rows."""

    label: str
    arm: Arm
    strength: float
    seed: int
    final: bool
    checkpoint: Path
    shows: bool = False


class Task(ABC):
    """The data and the model of one part of a block.

    Making one reads the data and little else. The runner then gives it a `folder`, a `name` and a `device`.
    `measure` names the score, and `sweep` holds an axis' name and the level of each condition along it.
    """

    origin: Origin
    measure: str
    folder: Path
    name: str
    device: torch.device
    sweep: tuple[str, Mapping[str, float]] | None = None

    def __init__(self, setting: Setting) -> None:
        self.plan = setting.plan

    @abstractmethod
    def survey(self) -> dict[str, Any]:
        """The `sizes`, the score of guessing (`chance`) and the `examples`, after the work that all seeds share."""

    @abstractmethod
    def start(self, seed: int, label: str) -> dict[str, Any]:
        """Figures about the estimated `nuisance`, after the work that all arms of a seed share."""

    @abstractmethod
    def run(self, job: Job) -> dict[str, Any]:
        """The `seconds`, `steps` and `curve`, with `validation` or, for a final job, `scores` and `shown`."""


def fold_totals(tallies: np.ndarray) -> list[np.ndarray]:
    """The totals of all rows, and then of all but each fold. A fold is a stretch, as neighbours may be dependent."""
    total = tallies.sum(0)
    return [total, *(total - part.sum(0) for part in np.array_split(tallies, FOLDS))]


def cell_json(cell: Cell) -> dict[str, str]:
    if isinstance(cell, str):
        return {"text": cell}
    from PIL import Image

    picture = Image.fromarray((cell.detach().cpu().clamp(0, 1) * 255).round().byte().movedim(0, -1).numpy())
    picture.thumbnail((160, 160))
    picture.save(png := io.BytesIO(), "PNG")
    return {"png": base64.b64encode(png.getvalue()).decode()}

"""What is being predicted, as the labels and the model's output tell: its loss, and each row's score."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from matchproof.deep.recipe.splits import Split
from matchproof.errors import InputError
from matchproof.numerics.arrays import Floats


@dataclass(frozen=True, eq=False)
class Task:
    """Classification or, with no `classes`, regression, by a model with `width` outputs.

    Output k stands for `classes[k]`, and a single logit for the second of two.
    """

    classes: tuple[Any, ...]
    width: int

    @classmethod
    def of(cls, labels: NDArray[Any], width: int) -> Task:
        columns, seen = labels[:1].size, np.unique(labels).tolist()
        numeric = labels.dtype.kind in "biuf"
        if len(seen) < 2:
            raise InputError(f"train: every label is {seen[0]!r}, so there is nothing to learn")
        fractions = numeric and any(label % 1 for label in seen)
        if numeric and columns == width and (width > 1 or len(seen) > 2 or fractions):
            if width > 1 and set(seen) <= {0, 1}:
                raise InputError("train: the labels are rows of 0 and 1; give one class a row, as labels.argmax(1)")
            return cls((), width)
        if columns > 1 or fractions or len(seen) > max(width, 2):
            raise InputError(
                f"the model has {width} outputs, but a label has {columns} and takes {len(seen)} values; give it one "
                "output for each class, or for each number to be predicted"
            )
        in_place = numeric and seen[0] >= 0 and seen[-1] < width
        return cls(tuple(range(width) if in_place else seen), width)

    @property
    def metric(self) -> str:
        return "accuracy" if self.classes else "r2"

    def targets(self, split: Split) -> Tensor:
        rows = split.labels.reshape(len(split.labels), -1)
        if rows.shape[1] != (1 if self.classes else self.width) or not (self.classes or rows.dtype.kind in "biuf"):
            raise InputError(f"{split.name}: the labels are not of the same kind and shape as those of train")
        if not self.classes:
            if not np.ptp(rows, axis=0).any():
                raise InputError(f"{split.name}: every label is the same, so R² is undefined")
            return torch.tensor(rows, dtype=torch.float64)
        codes = {label: k for k, label in enumerate(self.classes)}
        if unknown := [label for label in rows[:, 0].tolist() if label not in codes]:
            raise InputError(f"{split.name}: the label {unknown[0]!r} is not among the classes of train")
        return torch.tensor([codes[label] for label in rows[:, 0].tolist()])

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        if not self.classes:
            return nn.functional.mse_loss(outputs, targets.to(outputs))
        if self.width == 1:
            return nn.functional.binary_cross_entropy_with_logits(outputs[:, 0], targets.to(outputs))
        return nn.functional.cross_entropy(outputs, targets.to(outputs.device))

    def scores(self, outputs: Tensor, targets: Tensor) -> Floats:
        """A score for each row. Their mean is the accuracy, or R²."""
        outputs = outputs.cpu().double()
        if not self.classes:
            errors, spreads = ((targets - guess).square().sum(1) for guess in (outputs, targets.mean(0)))
            # R² is a ratio of two means over these rows. To first order, a row moves it by this much.
            left = errors.mean() / spreads.mean()
            return (1 - left - (errors - left * spreads) / spreads.mean()).numpy()
        return ((outputs[:, 0] > 0 if self.width == 1 else outputs.argmax(1)) == targets).double().numpy()

    def guess(self, targets: Tensor) -> float:
        """The score of the best constant."""
        return int(targets.bincount().max()) / len(targets) if self.classes else 0.0

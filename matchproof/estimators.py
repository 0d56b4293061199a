"""The estimators of a nuisance, D1 to D7, and `Domains`. Those that need torch are in `matchproof.deep`.

Each takes batches with `update`, joins another worker's with `merge`, and gives its estimate with `nuisance`.
"""

import sys
from functools import partial
from typing import Any

from matchproof.numerics.estimation.domains import estimator
from matchproof.numerics.estimation.streaming.deltas import Augmentations, Block, Deltas, Isotropic, Pairs, Styles
from matchproof.numerics.estimation.streaming.grouped import ClassMeans, Increments, Residuals

__all__ = [
    "Augmentations",
    "Block",
    "ClassMeans",
    "Deltas",
    "Domains",
    "Increments",
    "Isotropic",
    "Pairs",
    "Residuals",
    "Styles",
]


class Domains(estimator.Domains):
    """The nuisance that a target has beyond a source, from rows that are neither paired nor labelled.

    `model` is a torch module, a classifier with `predict`, or a function of a batch, whose guesses serve as labels.
    docs/unpaired.md describes the rest.
    """

    def __init__(
        self, model: Any = None, *, rank: int | None = None, keep: int | None = None, level: float = 0.01, seed: int = 0
    ) -> None:
        # Whoever has a module has loaded torch, and no one else should wait for it.
        if (torch := sys.modules.get("torch")) and isinstance(model, torch.nn.Module):
            from matchproof.deep.views.evaluation import outputs

            model = partial(outputs, model)
        super().__init__(model, rank=rank, keep=keep, level=level, seed=seed)

"""What a block hands to the training loop."""

from dataclasses import dataclass

import numpy as np

from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.nuisance import Nuisance


@dataclass(frozen=True)
class Schedule:
    """The weight λ rises from 0 over the first `warm_up` steps; at full weight from the start, units die."""

    steps: int
    batch: int
    rate: float
    lam: float
    cap: float
    warm_up: int


@dataclass(frozen=True)
class Data:
    """`nuisance` is the true one. Only the diagnostics see it."""

    train: Floats
    train_labels: np.ndarray
    test: Floats
    shifted_test: Floats
    test_labels: np.ndarray
    nuisance: Nuisance

"""The standard arms: the matched penalty, its controls, and the two plain rivals."""

from dataclasses import dataclass

import numpy as np

from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.nuisance import Nuisance


@dataclass(frozen=True)
class Arm:
    """What to penalise along, what to add to the training inputs, and what to remove from every input."""

    penalised: Nuisance | None = None
    augmented: Nuisance | None = None
    removed: Nuisance | None = None


def _signal(x: Floats, labels: np.ndarray) -> Floats:
    """Orthonormal rows, strongest first: where the class means differ, or what covaries with real targets."""
    if labels.dtype.kind == "f":
        rows = (labels - labels.mean(axis=0)).reshape(len(x), -1).T @ x
    else:
        means = np.stack([x[labels == label].mean(axis=0) for label in np.unique(labels)])
        rows = means - means.mean(axis=0)
    _, spread, directions = np.linalg.svd(rows, full_matrices=False)
    return directions[spread >= spread[0] * 1e-6]


def standard_arms(estimate: Nuisance, x: Floats, labels: np.ndarray, rng: np.random.Generator) -> dict[str, Arm]:
    """Every penalty has the estimate's trace. Wrong-W has its rank too, and so has signal-W if the signal allows.

    An estimate that singles out no subspace has none to project out, and its controls take the signal's rank.
    """
    d, own, signal = estimate.dimension, estimate.basis().shape[1], _signal(x, labels)
    rank = own if 0 < own < d else min(len(signal), max(d // 2, 1))
    random_frame = np.linalg.qr(rng.standard_normal((d, rank)))[0]
    return {
        "plain": Arm(),
        "matched": Arm(penalised=estimate),
        "isotropic": Arm(penalised=Nuisance.isotropic(d).with_trace(estimate.trace)),
        "wrong-W": Arm(penalised=Nuisance.from_factor(random_frame).with_trace(estimate.trace)),
        "signal-W": Arm(penalised=Nuisance.from_factor(signal[:rank].T).with_trace(estimate.trace)),
        "augmentation": Arm(augmented=estimate),
    } | ({"projection": Arm(removed=estimate)} if 0 < own < d else {})

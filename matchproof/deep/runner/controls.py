"""The nuisances of the control arms. At each site, each has the trace of the matched one."""

import numpy as np
import torch

from matchproof.deep.runner.network import BySite, Estimates
from matchproof.deep.runner.rows import generator_of
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.nuisance import Nuisance

# The rank of the controls where the estimate has no factor.
RANK = 16


def has_subspace(nuisance: Nuisance) -> bool:
    """Whether the nuisance singles out some directions, and not all or none."""
    return 0 < nuisance.basis().shape[1] < nuisance.dimension


def rank_of(nuisance: Nuisance) -> int:
    return nuisance.factor.shape[1] or min(RANK, max(nuisance.dimension // 2, 1))


def random_frame(like: Nuisance, generator: torch.Generator) -> Nuisance:
    # A Gaussian matrix spans a uniformly random subspace.
    frame = torch.linalg.qr(torch.randn(like.dimension, rank_of(like), generator=generator))[0]
    return Nuisance(frame.double().numpy()).with_trace(like.trace)


def leading_directions(rows: np.ndarray, like: Nuisance) -> Nuisance:
    """A nuisance that is even over the rows' leading directions: as many as `like` has, if they span that many."""
    rows = rows.astype(float)
    if len(rows) > rows.shape[1]:
        values, vectors = np.linalg.eigh(rows.T @ rows)
    else:
        values, mixing = np.linalg.eigh(rows @ rows.T)
        vectors = rows.T @ mixing
    kept = np.flatnonzero(values > 1e-9 * values[-1])[::-1][: rank_of(like)]
    return Nuisance(vectors[:, kept] / np.linalg.norm(vectors[:, kept], axis=0)).with_trace(like.trace)


def from_labels(like: Nuisance, x: Floats, labels: np.ndarray, rng: np.random.Generator) -> dict[str, Nuisance]:
    """The "wrong" and the "signal" nuisance over whole inputs, at the rank of `like` or else of the signal.

    The signal is where the class means differ, or what covaries with real targets.
    """
    if labels.dtype.kind == "f":
        rows = (labels - labels.mean(axis=0)).reshape(len(x), -1).T @ x
    else:
        means = np.stack([x[labels == label].mean(axis=0) for label in np.unique(labels)])
        rows = means - means.mean(axis=0)
    _, spread, directions = np.linalg.svd(rows, full_matrices=False)
    signal, d = directions[spread >= spread[0] * 1e-6], like.dimension
    rank = like.basis().shape[1] if has_subspace(like) else min(len(signal), max(d // 2, 1))
    frames = {"wrong": np.linalg.qr(rng.standard_normal((d, rank)))[0], "signal": signal[:rank].T}
    return {name: Nuisance.from_factor(frame).with_trace(like.trace) for name, frame in frames.items()}


def along(name: str, estimates: Estimates, seed: int, step: int = 0) -> BySite:
    """The nuisance of this name: the task's own estimate if it has one, or else an isotropic or a random control."""
    if name in estimates:
        return estimates[name]
    matched = estimates["matched"]
    if name == "isotropic":
        return {site: Nuisance.isotropic(own.dimension).with_trace(own.trace) for site, own in matched.items()}
    generator = generator_of(name, seed, {"wrong": 0, "redrawn": step}[name])
    return {site: random_frame(own, generator) for site, own in matched.items()}

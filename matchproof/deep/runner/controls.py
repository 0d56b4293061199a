"""The nuisances of the control arms. At each site, each has the trace of the matched one."""

import numpy as np
import torch

from matchproof.deep.runner.network import Placed
from matchproof.deep.runner.rows import generator_of
from matchproof.numerics.estimation.nuisance import Nuisance

# The rank of the controls where the estimate singles out no subspace: the paper's, in T3A and T7B.
RANK = 16


def rank_of(nuisance: Nuisance) -> int:
    return nuisance.factor.shape[1] or min(RANK, max(nuisance.dimension // 2, 1))


def random_frame(like: Nuisance, generator: torch.Generator) -> Nuisance:
    # A Gaussian matrix spans a uniformly random subspace.
    frame = torch.linalg.qr(torch.randn(like.dimension, rank_of(like), generator=generator))[0]
    return Nuisance(frame.double().numpy()).with_trace(like.trace)


def leading(rows: np.ndarray, like: Nuisance) -> Nuisance:
    """Equal weight on the rows' leading directions: as many as `like` has, if they span that many."""
    rows = rows.astype(float)
    if len(rows) > rows.shape[1]:
        values, vectors = np.linalg.eigh(rows.T @ rows)
    else:
        values, mixing = np.linalg.eigh(rows @ rows.T)
        vectors = rows.T @ mixing
    kept = np.flatnonzero(values > 1e-9 * values[-1])[::-1][: rank_of(like)]
    return Nuisance(vectors[:, kept] / np.linalg.norm(vectors[:, kept], axis=0)).with_trace(like.trace)


def along(name: str, estimates: dict[str, Placed], seed: int, step: int = 0) -> Placed:
    matched = estimates["matched"]
    if name == "isotropic":
        return {site: Nuisance.isotropic(own.dimension).with_trace(own.trace) for site, own in matched.items()}
    if name in ("wrong", "redrawn"):
        generator = generator_of(name, seed, step if name == "redrawn" else 0)
        return {site: random_frame(own, generator) for site, own in matched.items()}
    return estimates[name]

"""The rows of both domains in one frame, which is free of units and does not know which row is whose."""

import numpy as np

from matchproof.numerics.arrays import Floats, or_one
from matchproof.numerics.estimation.summaries.spectrum import principal_scores

# Covariances are compared along at most this many principal axes, with this many rows of each domain to an axis.
AXES, ROWS_PER_AXIS = 128, 4
# For statistics, rows are cut to the length that this share of them stay within.
UNCLIPPED = 0.8


class Pooled:
    """The `rows`, centred and divided by `scale`, and their principal components (`scores`), the strongest first.

    Row i is row `order[i]` of the source followed by the target. They are sorted by length, so that the order in which
    they came does not matter.
    """

    def __init__(self, source: Floats, target: Floats) -> None:
        rows = np.vstack([source, target])
        # From one row first, so that a constant column becomes exactly zero.
        rows -= source[0]
        rows -= rows.mean(axis=0)
        self.scale = np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows))
        rows /= or_one(self.scale)
        self.order = np.argsort(np.einsum("ij,ij->i", rows, rows).round(6), kind="stable")
        self.rows = rows = rows[self.order]
        self.scores, self.is_target = principal_scores(rows), self.order >= len(source)

    @property
    def leading(self) -> Floats:
        """As many of the scores as the smaller domain can give a covariance for."""
        fewer = int(min(self.is_target.sum(), (~self.is_target).sum()))
        return self.scores[:, : min(AXES, max(fewer // ROWS_PER_AXIS, 1))]

    @property
    def strong(self) -> int:
        """How many axes hold more variance than any would if the features were independent."""
        count, width = len(self.rows), np.count_nonzero(self.scale)
        # Marchenko and Pastur's edge.
        return int((np.square(self.scores).mean(axis=0) > (1 + np.sqrt(width / count)) ** 2).sum())

    @property
    def softened(self) -> Floats:
        """The scores with the strong axes brought down to the mean one, so that a gap along a weak axis shows."""
        variances = np.square(self.scores).mean(axis=0)
        return self.scores / np.sqrt(variances + variances.mean())


def nested(leading: Floats) -> list[Floats]:
    """All of these axes, the first quarter, and so on. More axes show more directions, and fewer have less noise."""
    return [leading[:, :width] for k in range(4) if (width := leading.shape[1] // 4**k)]


def whitened(rows: Floats) -> Floats:
    """The rows in coordinates where their second moment is the identity."""
    scores = principal_scores(rows)
    return scores / np.sqrt(np.square(scores).mean(axis=0))


def clipped(rows: Floats, slack: float = 1.0) -> Floats:
    """The rows with the longest cut short, so that a few outliers or a rare feature cannot drown the rest."""
    lengths = np.linalg.norm(rows, axis=1)
    if not lengths.any():
        return rows
    limit = slack * np.quantile(lengths[lengths > 0], UNCLIPPED)
    return rows * (limit / np.maximum(lengths, limit))[:, None]

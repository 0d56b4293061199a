"""The default weight: the one at which the penalty equals the rise of the task loss under the nuisance.

If the nuisance moves the features by Δ, the loss rises by about ½ΔᵀHΔ, with H its Hessian in the features. That has
the unit of the loss, and ignores its offset and any linear change of the features. In the linear model it gives
2λΣ′ = Σ, which minimises the deployment risk.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor

from matchproof.deep.forward.features import widened
from matchproof.deep.penalty.head_graph import Edge, HeadGraph, edges_of, unhooked

# For each probe, how it moved each tensor.
Probes = list[list[Tensor | None]]

# Where no curvature can be had, as for an absolute error, the rise is this share of the first-order change. At 0.5
# the penalty flattened a weak regression.
SLOPE = 0.2
# Each measurement moves the weight by this share of the way.
RATE = 0.3


class FeatureDeltas:
    """How each probe moved the `clean` tensors that a loss could be computed from. `edges` says which is where.

    `deltas[term][probe]` has each tensor's movement, scaled so that the squares add up over the probes.
    """

    def __init__(self, clean: list[Tensor], terms: int) -> None:
        self.clean = clean
        self.edges = {edge: k for k, z in enumerate(clean) if z.ndim for edge in edges_of(z)}
        self.deltas: list[Probes] = [[] for _ in range(terms)]

    def add(self, term: int, before: Sequence[Tensor], after: Sequence[Tensor], rows: slice, scale: Any) -> None:
        """Notes one probe. `after` holds only the `rows`, and so may `before`."""
        found: list[Tensor | None] = [None] * len(self.clean)
        for k, (z, a, b) in enumerate(zip(self.clean, before, after, strict=False)):
            a = a[rows] if a.ndim and a.shape != b.shape else a
            is_repeat = any(z is later for later in self.clean[k + 1 :])
            if z.ndim and not is_repeat and a.shape == b.shape and (b.shape == z.shape or b.shape == z[rows].shape):
                found[k] = delta = (widened(b.detach()) - a.detach()).mul_(scale).nan_to_num_(0, 0, 0)
                if b.shape != z.shape:
                    found[k] = delta.new_zeros(z.shape).slice_scatter(delta, 0, rows.start, rows.stop)
        self.deltas[term].append(found)

    def at(self, term: int, edges: Sequence[Edge]) -> Probes:
        return [[probe[self.edges[edge]] for edge in edges] for probe in self.deltas[term]]


def _pairs(first: Sequence[Tensor | None], second: Sequence[Tensor | None]) -> list[tuple[Tensor, Tensor]]:
    return [(a, b) for a, b in zip(first, second, strict=True) if a is not None and b is not None]


def _slope(gradients: Sequence[Tensor | None], probes: Probes) -> Tensor | float:
    """The sum over the rows of the size of gᵀΔ."""
    total: Tensor | float = 0.0
    for k, gradient in enumerate(gradients):
        deltas = [delta for probe in probes if (delta := probe[k]) is not None]
        if gradient is not None and deltas:
            changes = [(gradient.detach() * delta).reshape(len(delta), -1).sum(1) for delta in deltas]
            total = total + torch.linalg.vector_norm(torch.stack(changes), dim=0).sum()
    return total


def _curvature(head: HeadGraph, gradients: Sequence[Tensor | None], probes: Probes) -> Tensor | float:
    """½ΔᵀHΔ, or 0 if the head has no second derivative."""
    total: Tensor | float = 0.0
    with suppress(RuntimeError):
        for probe in probes:
            if live := [(g, delta) for g, delta in _pairs(gradients, probe) if g.requires_grad]:
                products = head.gradients([g for g, _ in live], [delta.to(g.dtype) for g, delta in live])
                total = total + sum((h * delta).sum() for h, delta in _pairs(products, probe)) / 2
    return total


def _share_moved(moves: FeatureDeltas, term: int) -> Tensor | float:
    """The squared movement of the last tensor over its variance, and at most 1."""
    z = widened(moves.clean[-1].detach())
    moved = sum(delta.square().sum() for probe in moves.deltas[term] if (delta := probe[-1]) is not None)
    return (moved / (z - z.mean(0 if len(z) > 1 else None)).square().sum()).clamp(max=1)


def _is_known_positive(number: Tensor) -> bool:
    """Whether the number is positive and on the CPU, where it costs nothing to read."""
    return number.is_cpu and number.item() > 0


class DefaultWeights:
    """A weight for each term, kept on the device. `measured` is 0 until the loss's gradient has told it."""

    def __init__(self, terms: int) -> None:
        self.measured = [torch.zeros(()) for _ in range(terms)]
        self.values = list(self.measured)
        # Whether a loss has ever been seen to depend on the encoder's output, and whether one failed to before that.
        self.is_connected = self.is_hidden = False

    def load(self, weights: Sequence[float]) -> None:
        self.measured = [torch.tensor(weight) for weight in weights]
        self.values, self.is_connected = list(self.measured), any(weights)

    def measure(self, loss: Tensor, moves: FeatureDeltas, drifts: Sequence[Tensor]) -> None:
        """Updates each weight from the loss's curvature, or else its slope, or else its size."""
        head, sizes = HeadGraph(loss, list(moves.edges)), [drift.detach() for drift in drifts]
        probes = [moves.at(term, list(head.reached)) for term in range(len(sizes))]
        if head.reached:
            self.is_connected = True
            if not (head.is_repeatable and self._differentiate(head, moves, probes, sizes)):
                head.on_backward(partial(self._measure_from_backward, probes, sizes))
                return
        self.is_hidden |= not self.is_connected
        for term, drift in enumerate(sizes):
            if _is_known_positive(self.measured[term]):
                continue
            size = loss.detach().abs().reshape(())
            # With no gradient, the rise is the loss's size times the share of the features' variance that moved.
            # A loss that is 0 and flat has no unit, so any will do.
            unit = torch.where(size == 0, 1, 0 if head.reached else size)
            guess = (unit * _share_moved(moves, term) / drift).nan_to_num(0, 0, 0)
            self.values[term] = torch.where(self.measured[term] > 0, self.measured[term], guess.float())

    def _differentiate(
        self, head: HeadGraph, moves: FeatureDeltas, probes: list[Probes], drifts: Sequence[Tensor]
    ) -> bool:
        """Whether passes of our own through the head could measure the weights."""
        with unhooked(moves.clean):
            try:
                gradients = head.gradients([head.loss])
            except RuntimeError:
                return False
            for term, drift in enumerate(drifts):
                found = _curvature(head, gradients, probes[term]) / drift
                if not _is_known_positive(found):
                    found = torch.where(found > 0, found, SLOPE * _slope(gradients, probes[term]) / drift)
                self._move(term, found)
        return True

    def _measure_from_backward(
        self, probes: list[Probes], drifts: Sequence[Tensor], gradients: list[Tensor | None]
    ) -> None:
        for term, drift in enumerate(drifts):
            self._move(term, SLOPE * _slope(gradients, probes[term]) / drift)

    def _move(self, term: int, found: Tensor) -> None:
        """Moves a weight towards the one found, unless the batch overflowed or the loss was flat on it."""
        old = self.measured[term]
        new = torch.where(old > 0, old + RATE * (found - old), found)
        self.values[term] = self.measured[term] = torch.where(found.isfinite() & (found > 0), new, old).float()

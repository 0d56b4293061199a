"""How far features moved between two views: as they are, against their spread, or in their margins."""

from collections.abc import Sequence

import torch
from torch import Tensor

from matchproof.deep.forward.features import at_real_positions, widened
from matchproof.errors import InputError

MEASURES = ("raw", "relative", "margin")


class Distance:
    """The squared distance between the features of two views, in one of the MEASURES.

    Several features are parts of one output, unless they are layers, which are `averaged`.
    """

    def __init__(self, clean: Sequence[Tensor], count: int, mask: Tensor | None, measure: str, averaged: bool) -> None:
        for z in clean:
            if len(z) != count:
                raise InputError(
                    f"expected an output with a row for each of the {count} inputs, not shape {tuple(z.shape)}; "
                    "put the batch first, or choose a part with `output`"
                )
            if measure == "margin" and (z.ndim < 2 or z.shape[_class_axis(z)] < 2):
                raise InputError(f"measure='margin' needs two or more logits a row, not shape {tuple(z.shape)}")
        if measure == "relative" and count < 2:
            raise InputError("measure='relative' needs the spread of a batch, so at least two rows; use drop_last=True")
        self.clean, self.mask, self.measure, self.averaged = clean, mask, measure, averaged
        self.spreads = list(map(self._spread, clean)) if measure == "relative" else []

    def _spread(self, z: Tensor) -> Tensor:
        """The total variance over the batch. It keeps its gradient, or shrinking would still pay."""
        z = at_real_positions(widened(z), self.mask)
        counts = len(z) if self.mask is None else at_real_positions(torch.ones_like(z), self.mask).sum(0).clamp(min=1)
        return at_real_positions(z - z.sum(0) / counts, self.mask).square().sum() / (len(z) - 1)

    def __call__(self, before: Sequence[Tensor], after: Sequence[Tensor], rows: slice) -> Tensor:
        """The squared distance, summed over these rows."""
        squares, mask = [], None if self.mask is None else self.mask[rows]
        for views in zip(before, after, strict=True):
            clean, moved = (at_real_positions(widened(z), mask) for z in views)
            if self.measure == "margin":
                # The centred square is the sum of (Δᵢ − Δⱼ)² over all pairs of logits, divided by their number.
                clean, moved = (z - z.mean(_class_axis(z), keepdim=True) for z in (clean, moved))
            # Only the difference is kept for the backward pass, since the head may change the features in place.
            squares.append((moved - clean).square().sum())
        if not self.averaged:
            return total(squares) / total(self.spreads) if self.spreads else total(squares)
        ratios = [a / b for a, b in zip(squares, self.spreads, strict=True)] if self.spreads else squares
        return total(ratios) / len(ratios)

    def zero(self) -> Tensor:
        """Zero, as part of the graph."""
        return widened(self.clean[0][:0]).sum()


def _class_axis(z: Tensor) -> int:
    """The axis of the logits: the last, except in images."""
    return 1 if z.ndim > 3 else -1


def total(parts: Sequence[Tensor]) -> Tensor:
    """The sum, without the operation that starting from 0 would add."""
    return sum(parts[1:], parts[0])

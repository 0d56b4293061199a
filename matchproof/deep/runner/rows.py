"""A data set as a function from row numbers to tensors, so that a large one need not fit in memory."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

Batch = dict[str, Tensor]


def seed_of(*keys: object) -> int:
    """A seed for the draw that the keys name, so that a resumed run needs no generator's state."""
    return int.from_bytes(hashlib.sha256(repr(keys).encode()).digest()[:7], "big")


def generator_of(*keys: object) -> torch.Generator:
    return torch.Generator().manual_seed(seed_of(*keys))


def generator_from(rng: np.random.Generator) -> torch.Generator:
    return torch.Generator().manual_seed(int(rng.integers(2**62)))


def to_device(device: torch.device, batch: Batch) -> Batch:
    return {name: tensor.to(device) for name, tensor in batch.items()}


class Rows:
    def __init__(self, count: int, fetch: Callable[[np.ndarray], Batch]) -> None:
        self.count, self._fetch = count, fetch

    @classmethod
    def of(cls, **columns: Any) -> Rows:
        """The rows of these columns, each of which an array of row numbers can index."""
        count = len(next(iter(columns.values())))
        return cls(count, lambda rows: {name: torch.as_tensor(column[rows]) for name, column in columns.items()})

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, rows: np.ndarray) -> Batch:
        return self._fetch(rows)

    def batches(self, size: int) -> Iterator[Batch]:
        return (self[np.arange(start, min(start + size, self.count))] for start in range(0, self.count, size))

    def load(self, size: int = 64) -> Batch:
        """All the rows, on the host."""
        batches = list(self.batches(size))
        return {name: torch.cat([batch[name].cpu() for batch in batches]) for name in batches[0]}

    def subsample(self, count: int | None) -> Rows:
        """At most `count` rows, evenly spaced."""
        if count is None or count >= self.count:
            return self
        return self.take(np.arange(count) * self.count // count)

    def take(self, numbers: np.ndarray) -> Rows:
        return Rows(len(numbers), lambda rows: self[numbers[rows]])

    def drawn(self, count: int, source: torch.Generator, device: torch.device) -> Batch:
        """Random rows, with replacement, on the device."""
        numbers = torch.randint(self.count, (count,), generator=source, device=device)
        return to_device(device, self[numbers.cpu().numpy()])

    def mapped(self, change: Callable[[Batch], Batch]) -> Rows:
        return Rows(self.count, lambda rows: change(self[rows]))

    def shifted(self, shift: Callable[[Tensor, torch.Generator], Tensor], name: str) -> Rows:
        """The rows after a random change to x, which is the same for every arm and seed."""

        def fetch(rows: np.ndarray) -> Batch:
            batch = self[rows]
            return batch | {"x": shift(batch["x"], generator_of(name, int(rows[0])))}

        return Rows(self.count, fetch)

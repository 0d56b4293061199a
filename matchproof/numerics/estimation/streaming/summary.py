"""All that an estimator remembers of its stream. It holds arrays only, so it can be sent between workers."""

from collections.abc import Hashable, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.pairing.checks import RecentPairs
from matchproof.numerics.estimation.summaries.running import NO_ROWS
from matchproof.numerics.estimation.summaries.sketch import Sketch


@dataclass(frozen=True)
class Settings:
    """How a summary was made, which two must share to be merged. A `size` of 0 keeps no directions."""

    kind: str
    size: int
    unshrunk: int
    centre: bool = False
    half_life: float | None = None
    coordinates: tuple[int, ...] | None = None


@dataclass(frozen=True)
class Group:
    """The samples of one class: the sum of their weights, the sum of those squared, and their mean."""

    weight: float
    squares: float
    mean: Floats


class Summary:
    """The weighted scatter of rows: about zero, or with `centre` about the mean of each row's group."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.samples, self.weight = 0, 0.0
        # The length of one flattened sample, before any coordinates are chosen.
        self.dimension = 0
        self.power: Floats = np.zeros(0)
        self.sketch = Sketch(0, 0, 0)
        self.groups: dict[Hashable, Group] = {}
        # Where they are known: the columns' names, the clean rows' statistics, and the latest pairs.
        self.names: tuple[str, ...] | None = None
        self.clean = NO_ROWS
        self.pairs: RecentPairs | None = None

    def start(self, dimension: int) -> None:
        if not self.dimension:
            width = len(self.settings.coordinates or range(dimension))
            self.dimension, self.power = dimension, np.zeros(width)
            self.sketch = Sketch(width, self.settings.size, self.settings.unshrunk)

    @property
    def freedom(self) -> float:
        """The divisor that makes the scatter unbiased. With equal weights it is N less the number of means."""
        return self.weight - sum(group.squares / group.weight for group in self.groups.values())

    def add(self, rows: Floats, tags: list[Hashable] | None = None) -> None:
        """Adds rows, each to the group of its tag. It overwrites `rows`."""
        weights = np.ones(len(rows))
        if self.settings.half_life:
            self._fade(0.5 ** (len(rows) / self.settings.half_life))
            weights = np.maximum(0.5 ** (np.arange(len(rows))[::-1] / self.settings.half_life), 1e-100)
        self.samples += len(rows)
        self.weight += float(weights.sum())
        gaps: list[Floats] = []
        for tag, members in _members(tags) if self.settings.centre else ():
            share = weights[members]
            group = Group(float(share.sum()), float(share @ share), share @ rows[members] / share.sum())
            rows[members] -= group.mean
            gaps += self._join(tag, group)
        if self.settings.half_life:
            rows *= np.sqrt(weights)[:, None]
        self._scatter(rows)
        if gaps:
            self._scatter(np.array(gaps))

    def merge(self, other: "Summary") -> None:
        if self.pairs and other.pairs:
            # This may refuse, so it comes before any change.
            self.pairs = self.pairs.merged(other.pairs)
        self.pairs, self.names = self.pairs or other.pairs, self.names or other.names
        self.clean += other.clean
        self.start(other.dimension)
        self.samples += other.samples
        self.weight += other.weight
        self.power += other.power
        self.sketch.merge(other.sketch)
        for tag, group in other.groups.items():
            for gap in self._join(tag, group):
                self._scatter(gap[None])

    def at_columns(self, order: list[int]) -> "Summary":
        """A copy with its columns in this order."""
        copy = deepcopy(self)
        copy.power, copy.sketch.rows[:] = self.power[order], self.sketch.rows[:, order]
        copy.groups = {tag: replace(group, mean=group.mean[order]) for tag, group in self.groups.items()}
        copy.names = self.names and tuple(self.names[k] for k in order)
        copy.clean, copy.pairs = self.clean.at_columns(order), self.pairs and self.pairs.at_columns(order)
        return copy

    def _scatter(self, rows: Floats) -> None:
        self.power += np.einsum("ij,ij->j", rows, rows)
        if self.settings.size:
            self.sketch.add(rows)

    def _join(self, tag: Hashable, new: Group) -> list[Floats]:
        """Adds to a group, and returns the g, if any, for which its scatter is that of its two parts plus ggᵀ."""
        if (old := self.groups.get(tag)) is None:
            self.groups[tag] = new
            return []
        weight, step = old.weight + new.weight, new.mean - old.mean
        self.groups[tag] = Group(weight, old.squares + new.squares, old.mean + step * (new.weight / weight))
        return [step * np.sqrt(old.weight * new.weight / weight)]

    def _fade(self, factor: float) -> None:
        """Multiplies the weight of every earlier row by this factor."""
        self.weight *= factor
        self.power *= factor
        self.sketch.scale(factor)
        self.groups = {
            tag: Group(group.weight * factor, group.squares * factor**2, group.mean)
            for tag, group in self.groups.items()
            if group.weight * factor > 1e-100
        }


def _members(tags: list[Hashable] | None) -> Iterator[tuple[Hashable, slice | NDArray[Any]]]:
    """Each tag, with the places of its rows."""
    if tags is None:
        yield None, slice(None)
        return
    places: dict[Hashable, list[int]] = {}
    for place, tag in enumerate(tags):
        places.setdefault(tag, []).append(place)
    yield from ((tag, np.array(members)) for tag, members in places.items())

"""What a block declares: its parts, their plans and arms, and its predictions."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from matchproof.deep.runner.design import EQUAL_COST, Arm, Plan, Setting
from matchproof.deep.runner.results import Prediction

if TYPE_CHECKING:
    from matchproof.deep.runner.task import Task


@dataclass(frozen=True)
class Part:
    """One grid of arms and seeds, with the `published` figure for its `headline`, which is `lower` if less is better.

    The part is informative if plain training beats guessing on the metric "clean" and does worse on "shifted".
    """

    name: str
    task: Callable[[Setting], Task]
    plans: Mapping[str, Plan]
    arms: Mapping[str, Arm]
    published: str
    headline: str = "shifted"
    lower: bool = False
    cautions: Callable[[Mapping[str, Mapping[str, float]]], list[str]] | None = None

    @property
    def lower_score(self) -> bool:
        """Whether less is better on "clean" and "shifted". Under another headline, those are accuracies."""
        return self.lower and self.headline == "shifted"

    @property
    def rival(self) -> str:
        """The augmentation that costs what the matched arm does."""
        return EQUAL_COST if EQUAL_COST in self.arms else "augmentation"


@dataclass(frozen=True)
class Block:
    """An experiment. Its `departures` from the published one are by scale, and those under "" hold at every scale."""

    name: str
    protocol: str
    parts: tuple[Part, ...]
    predictions: tuple[Prediction, ...]
    departures: Mapping[str, tuple[str, ...]]
    seeds: int = 5

    def part(self, name: str) -> Part:
        return next(part for part in self.parts if part.name == name)


@dataclass(frozen=True)
class Location:
    """Where any process finds a block: as BLOCK in `module`, with its tasks, models and loaders in the `code` folders.

    It comes from the caller and is never read from a run folder, so stored data cannot choose what is imported.
    """

    name: str
    module: str
    code: tuple[Path, ...]

    def load(self) -> Block:
        return import_module(self.module).BLOCK

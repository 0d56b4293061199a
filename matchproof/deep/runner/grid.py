"""Runs a block in stages: survey, shared starts, tuning on validation rows, and the final runs."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from matchproof import console, writing
from matchproof.deep.runner import ranks, store
from matchproof.deep.runner.block import Part
from matchproof.deep.runner.engines import Crash, Engine
from matchproof.deep.runner.units import Request, Unit
from matchproof.errors import InputError, InternalError


@dataclass
class Runs:
    """All that a block's units left. `crashes` name those that left nothing."""

    survey: dict[str, Any]
    seeds: list[int]
    found: dict[Unit, dict[str, Any]] = field(default_factory=dict)
    crashes: list[str] = field(default_factory=list)

    def of(self, stage: str, part: str, arm: str = "") -> dict[Unit, dict[str, Any]]:
        return {u: found for u, found in self.found.items() if (u.stage, u.part, u.arm) == (stage, part, arm)}


def candidates(part: Part, arm: str, scale: str) -> tuple[float, ...]:
    values = part.arms[arm].tuning[1]
    return values if part.plans[scale].is_tuned else (values[len(values) // 2],)


def best_strength(part: Part, arm: str, scale: str, runs: Runs) -> float:
    """The best candidate on the validation rows. A tie goes to the weaker, and one that failed comes last."""
    arm = part.arms[arm].follows or arm
    scores = {unit.strength: found.get("validation") for unit, found in runs.of("trial", part.name, arm).items()}

    def merit(strength: float) -> float:
        score = scores.get(strength)
        return -math.inf if score is None or math.isnan(score) else -score if part.lower else score

    return max(candidates(part, arm, scale), key=merit)


class _Clock:
    """Time left, from the pace of this command's own units. A shared start counts by its steps."""

    def __init__(self, progress: Callable[[str], None], weights: dict[str, float], total: float) -> None:
        self.progress, self.weights, self.left, self.done = progress, weights, total, 0.0
        self.began, self.said = time.monotonic(), -math.inf

    def weight(self, unit: Unit) -> float:
        return self.weights[unit.part] if unit.stage == "start" else 1.0

    def tick(self, unit: Unit, place: int, count: int) -> None:
        self.left, self.done, now = self.left - self.weight(unit), self.done + self.weight(unit), time.monotonic()
        if now - self.said > 10 or place == count:
            left = console.duration((now - self.began) / self.done * max(self.left, 0))
            stage = {"start": "shared starts", "trial": "tuning", "final": "final runs"}[unit.stage]
            self.progress(f"{unit.request.block.name}: {stage}, {place} of {count}; about {left} left")
            self.said = now


def _stage(batch: Sequence[Unit], engine: Engine, runs: Runs, clock: _Clock) -> None:
    kept = ranks.on_first(lambda: [store.read(unit.file) for unit in batch])
    runs.found |= {unit: found or {} for unit, found in zip(batch, kept, strict=True)}
    waiting = [unit for unit, found in zip(batch, kept, strict=True) if not found]
    clock.left -= sum(map(clock.weight, batch)) - sum(map(clock.weight, waiting))
    for place, (unit, outcome) in enumerate(engine(waiting) if waiting else (), 1):
        if isinstance(outcome, InputError):
            raise outcome
        if isinstance(outcome, Crash):
            runs.crashes.append(f"{unit.label}: {outcome.cause.strip()}")
            outcome = {"failure": f"stopped: {outcome.cause.strip().splitlines()[-1][:200]}"}
        runs.found[unit] = outcome
        clock.tick(unit, place, len(waiting))


def run(request: Request, engine: Engine, seed: int, count: int, progress: Callable[[str], None]) -> Runs:
    block, scale = request.block.load(), request.scale
    progress(f"{block.name}: reading the data, and running any frozen layers")
    ((_, survey),) = engine([Unit(request, "survey", request.root)])
    if isinstance(survey, Crash):
        raise InternalError(f"{block.name} could not start: {survey.cause}")
    if isinstance(survey, InputError):
        raise survey
    # Tuning has a seed of its own, so that its luck does not reach the final runs.
    tuning, *seeds = range(seed * 1000, seed * 1000 + count + 1)
    runs, unit = Runs(survey, seeds), Unit(request, "start", Path(survey["folder"]))
    writing.sweep(unit.folder, below=True)
    trials = [
        replace(unit, stage="trial", part=part.name, seed=tuning, arm=name, strength=strength)
        for part in block.parts
        for name, arm in part.arms.items()
        if not arm.follows and len(each := candidates(part, name, scale)) > 1
        for strength in each
    ]
    starts = [replace(unit, part=part.name, seed=k) for part in block.parts for k in [tuning] * bool(trials) + seeds]
    weights = {p.name: 0.2 + p.plans[scale].shared / max(1.5 * p.plans[scale].steps, 1) for p in block.parts}
    finals = [(part, arm, k) for part in block.parts for k in seeds for arm in part.arms]
    clock = _Clock(progress, weights, sum(weights[start.part] for start in starts) + len(trials) + len(finals))
    for batch in (starts, trials):
        _stage(batch, engine, runs, clock)
    unit = replace(unit, stage="final")
    batch = [
        replace(
            unit, part=part.name, seed=k, arm=arm, strength=best_strength(part, arm, scale, runs), shows=k == seeds[0]
        )
        for part, arm, k in finals
    ]
    _stage(batch, engine, runs, clock)
    return runs

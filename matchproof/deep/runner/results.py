"""Predictions, and what an experiment found. Reports are drawn from these records, with no need of torch."""

import math
from dataclasses import dataclass, replace
from typing import Any

from matchproof.numerics.statistics import Interval

METRICS = {
    "clean_accuracy": "clean accuracy",
    "shifted_accuracy": "shifted accuracy",
    "clean_r2": "clean R²",
    "shifted_r2": "shifted R²",
    "tdi": "TDI/σ²",
    "dn_ds": "D_N/D_S",
}
# A cell of the sample predictions: {"text": ...} or {"png": ...} in base 64.
Cells = list[dict[str, str]]


@dataclass(frozen=True)
class Prediction:
    """That arm `first` has the larger `metric` or, given a `margin`, that the two differ by less than that share."""

    id: str
    text: str
    source: str
    metric: str
    first: str
    second: str
    margin: float | None = None
    part: str = ""


@dataclass(frozen=True)
class Comparison:
    """A judged prediction. `difference` is first − second or, with a margin, first/second − 1.

    `remark` says why it could not be judged.
    """

    prediction: Prediction
    difference: Interval
    outcome: str
    remark: str = ""


@dataclass(frozen=True)
class Answer:
    """A question in plain words. `word` is yes, no, inconclusive or uninformative."""

    id: str
    question: str
    word: str
    reason: str


@dataclass(frozen=True)
class Run:
    arm: str
    seed: int
    metrics: dict[str, float]


@dataclass(frozen=True)
class BlockResult:
    """What an experiment in memory found. `arms` has each arm's mean of each metric, with a 95% interval."""

    block: str
    protocol: str
    device: str
    runs: tuple[Run, ...]
    arms: dict[str, dict[str, Interval]]
    comparisons: tuple[Comparison, ...]
    answers: tuple[Answer, ...] = ()
    cautions: tuple[str, ...] = ()
    preflight: tuple[tuple[str, str], ...] = ()

    @property
    def metrics(self) -> dict[str, str]:
        """The metrics that were measured, with their labels."""
        return {metric: label for metric, label in METRICS.items() if metric in next(iter(self.arms.values()))}


@dataclass(frozen=True)
class ArmResult:
    """One tuned arm. `trials` pairs each candidate for the `knob` with its validation score. `runs` are by seed."""

    knob: str
    strength: float
    trials: list[list[float | None]]
    steps: int
    seconds: float
    metrics: dict[str, Interval]
    runs: dict[str, dict[str, float]]
    curve: list[float]


@dataclass(frozen=True)
class PartResult:
    """One part of a block. `gain` is the matched arm's advantage over plain training on the `headline`.

    `paper` is the published figure that it is set against.
    """

    name: str
    data: str
    credit: str
    sizes: dict[str, int]
    nuisance: dict[str, list[float]]
    measure: str
    headline: str
    lower: bool
    paper: str
    chance: float
    uninformative: str
    gain: Interval
    answers: list[Answer]
    cautions: list[str]
    arms: dict[str, ArmResult]
    sweep: tuple[str, dict[str, float]] | None
    samples: dict[str, Cells]

    def label(self, metric: str) -> str:
        return f"{self.measure}, {metric}" if metric in ("clean", "shifted") else metric


@dataclass(frozen=True)
class Experiment:
    """What a block found, as it is stored. `minutes` is the work of all its runs, on one core each."""

    block: str
    scale: str
    seeds: list[int]
    command: str
    hardware: str
    device: str
    versions: dict[str, str]
    minutes: float
    protocol: str
    departures: list[str]
    parts: list[PartResult]
    findings: list[Comparison]


def _interval(entry: dict[str, float | None]) -> Interval:
    return Interval(**{key: math.nan if value is None else value for key, value in entry.items()})


def _part(entry: dict[str, Any]) -> PartResult:
    arms = {
        name: ArmResult(**arm | {"metrics": {metric: _interval(found) for metric, found in arm["metrics"].items()}})
        for name, arm in entry["arms"].items()
    }
    answers = [Answer(**answer) for answer in entry["answers"]]
    return replace(PartResult(**entry), arms=arms, answers=answers, gain=_interval(entry["gain"]))


def from_json(entry: dict[str, Any]) -> Experiment:
    findings = [
        Comparison(Prediction(**each["prediction"]), _interval(each["difference"]), each["outcome"], each["remark"])
        for each in entry["findings"]
    ]
    return replace(Experiment(**entry), parts=list(map(_part, entry["parts"])), findings=findings)

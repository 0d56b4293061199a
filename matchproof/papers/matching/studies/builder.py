"""Builds a study's findings, figure and table from measurements. Arrays hold one independent replicate in each row."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from matchproof.numerics import statistics
from matchproof.numerics.arrays import Floats
from matchproof.numerics.statistics import Interval
from matchproof.numerics.studies import Finding, Panel, Series, Study

# The bars in figures are for the eye, and decide nothing.
BAR_ALARM = 0.05

Prediction = Callable[[float], float]


@dataclass(frozen=True)
class Plot:
    """One panel of a figure. What is drawn on it joins the figure's `series`."""

    number: int
    series: list[Series]

    def add(self, name: str, x: Iterable[float], bars: Iterable[Interval], line: Iterable[tuple[float, float]]) -> None:
        self.series.append(Series(name, tuple(map(float, x)), tuple(bars), tuple(line), self.number))

    def curve(self, name: str, x: Sequence[float], rows: Floats, predict: Prediction | None = None) -> None:
        """Draws the mean of each column with its bar, and the prediction as a line."""
        self.add(name, x, (statistics.interval(at, BAR_ALARM) for at in rows.T), line(x, predict) if predict else ())

    def guide(self, name: str, x: Sequence[float], predict: Prediction) -> None:
        """Draws a line with no measurements."""
        self.add(name, (), (), line(x, predict))


@dataclass
class StudyBuilder:
    """A study in the making. `alarm` is the chance that one finding's interval misses its true value."""

    alarm: float
    findings: list[Finding] = field(default_factory=list)
    panels: list[Panel] = field(default_factory=list)
    series: list[Series] = field(default_factory=list)
    table: list[tuple[str, ...]] = field(default_factory=list)

    def mean(self, values: ArrayLike) -> Interval:
        return statistics.interval(values, self.alarm)

    def means(self, rows: Floats) -> list[Interval]:
        """An interval for the mean of each column. The columns share the alarm."""
        return [statistics.interval(column, self.alarm / rows.shape[1]) for column in rows.T]

    def least(self, rows: Floats) -> Interval:
        """An interval for the smallest of the columns' means."""
        found = self.means(rows)
        return Interval(min(i.mean for i in found), min(i.low for i in found), min(i.high for i in found))

    def slope(self, x: Sequence[float], rows: Floats) -> Interval:
        """An interval for the slope on log-log axes. Each replicate has its own least-squares slope."""
        return self.mean(np.polyfit(np.log(x), np.log(rows).T, 1)[0])

    def share(self, passed: np.ndarray) -> Interval:
        """An interval for the chance of passing, from independent trials."""
        return statistics.proportion(int(passed.sum()), len(passed), self.alarm)

    def check(self, text: str, agrees: bool, *claims: str, measured: Interval | None = None) -> None:
        """Adds a finding that agrees or disagrees."""
        self.findings.append(Finding(text, "agrees" if agrees else "disagrees", claims, measured))

    def equal(self, text: str, found: Interval, predicted: float, *claims: str) -> None:
        """Adds the finding that `found` holds the prediction. It is inconclusive if `found` holds 0 as well."""
        if predicted in found and 0 in found:
            self.findings.append(Finding(text, "inconclusive", claims, found))
        else:
            self.check(text, predicted in found, *claims, measured=found)

    def all_equal(self, text: str, found: Sequence[Interval], predicted: Iterable[float], *claims: str) -> None:
        """Adds the finding that each interval holds its prediction."""
        inside = sum(value in interval for value, interval in zip(predicted, found, strict=True))
        self.check(f"{text}: the prediction lies in {inside} of {len(found)} intervals", inside == len(found), *claims)

    def within(self, text: str, found: Interval, *claims: str, above: float = -np.inf, below: float = np.inf) -> None:
        """Adds a finding that is confirmed if all of `found` is between the limits, and contradicted if none is."""
        if above < found.low and found.high < below:
            outcome = "confirmed"
        else:
            outcome = "contradicted" if found.high < above or found.low > below else "inconclusive"
        self.findings.append(Finding(text, outcome, claims, found))

    def plot(self, title: str, x: str, y: str, log: str = "xy") -> Plot:
        """A new panel of the figure."""
        self.panels.append(Panel(title, x, y, log))
        return Plot(len(self.panels) - 1, self.series)

    def row(self, *cells: str) -> None:
        """Adds a row to the table. The first is its heading."""
        self.table.append(cells)

    def study(self, name: str, title: str, method: str) -> Study:
        series, findings = tuple(self.series), tuple(self.findings)
        return Study(name, title, method, series, findings, panels=tuple(self.panels), table=tuple(self.table))


def line(x: Sequence[float], predict: Prediction, points: int = 61) -> list[tuple[float, float]]:
    """Points of the prediction, over the range of `x`."""
    spaced = np.geomspace if min(x) > 0 else np.linspace
    return [(at, float(predict(at))) for at in spaced(min(x), max(x), points).tolist()]


def shown(found: Interval) -> str:
    return f"{found.mean:.2f} [{found.low:.2f}, {found.high:.2f}]".replace("-", "−")

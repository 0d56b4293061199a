"""What a simulation reports: findings, a figure and a table."""

from dataclasses import dataclass

from matchproof.numerics.statistics import Interval


@dataclass(frozen=True)
class Panel:
    """One pair of axes. `log` names the logarithmic ones: "", "x", "y" or "xy"."""

    title: str
    x: str
    y: str
    log: str = "xy"


@dataclass(frozen=True)
class Series:
    """Measured points, and the theory as a finely drawn line. Either may be empty. `panel` counts from 0."""

    name: str
    x: tuple[float, ...]
    measured: tuple[Interval, ...]
    line: tuple[tuple[float, float], ...] = ()
    panel: int = 0


@dataclass(frozen=True)
class Finding:
    """One comparison. `outcome` judges the statement in `text`, and `claims` are the claims that it bears on."""

    text: str
    outcome: str
    claims: tuple[str, ...]
    measured: Interval | None = None


@dataclass(frozen=True)
class Study:
    """One simulation's results. `table` is rows of plain text, the first being the heading. It may be empty.

    `bars` holds named rows of heights, which are drawn side by side on the axes of `bar_panel`.
    """

    id: str
    title: str
    method: str
    series: tuple[Series, ...]
    findings: tuple[Finding, ...]
    bars: dict[str, tuple[float, ...]] | None = None
    panels: tuple[Panel, ...] = ()
    table: tuple[tuple[str, ...], ...] = ()
    bar_panel: Panel | None = None

"""From replicates to curves and findings. Arrays hold one independent replicate in each row."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from matchproof.numerics import statistics
from matchproof.numerics.arrays import Floats
from matchproof.numerics.statistics import Interval
from matchproof.numerics.studies import Finding, Series

# The bars in figures are for the eye, and decide nothing.
BAR_ALARM = 0.05


def drawn(x: Sequence[float], predict: Callable[[float], float]) -> tuple[tuple[float, float], ...]:
    spaced = np.geomspace if min(x) > 0 else np.linspace
    return tuple((at, float(predict(at))) for at in spaced(min(x), max(x), 61).tolist())


def curve(
    name: str, x: Sequence[float], rows: Floats, panel: int = 0, predict: Callable[[float], float] | None = None
) -> Series:
    measured = tuple(statistics.interval(column, BAR_ALARM) for column in rows.T)
    return Series(name, tuple(map(float, x)), measured, drawn(x, predict) if predict else (), panel)


def guide(name: str, x: Sequence[float], predict: Callable[[float], float], panel: int = 0) -> Series:
    """A line with no measurements."""
    return Series(name, (), (), drawn(x, predict), panel)


def slope(x: Sequence[float], rows: Floats, alarm: float) -> Interval:
    """Each replicate has its own least-squares slope on log-log axes."""
    return statistics.interval(np.polyfit(np.log(x), np.log(rows).T, 1)[0], alarm)


def agreement(agrees: bool) -> str:
    return "agrees" if agrees else "disagrees"


def rate(text: str, found: Interval, predicted: float, *claims: str) -> Finding:
    """An interval that holds no change at all as well as the predicted slope has shown nothing."""
    outcome = "inconclusive" if predicted in found and 0 in found else agreement(predicted in found)
    return Finding(text, outcome, claims, found)


def matches(text: str, rows: Floats, predicted: Iterable[float], alarm: float, *claims: str) -> Finding:
    """Each column's mean against its prediction. The columns share `alarm`."""
    found = [statistics.interval(column, alarm / rows.shape[1]) for column in rows.T]
    return holds(text, found, predicted, *claims)


def holds(text: str, found: Sequence[Interval], predicted: Iterable[float], *claims: str) -> Finding:
    inside = sum(value in interval for value, interval in zip(predicted, found, strict=True))
    text = f"{text}: the prediction lies in {inside} of {len(found)} intervals"
    return Finding(text, agreement(inside == len(found)), claims)


def side(text: str, found: Interval, *claims: str, above: float = -np.inf, below: float = np.inf) -> Finding:
    """Confirmed if the whole interval is between the limits, and contradicted if none of it is."""
    if above < found.low and found.high < below:
        return Finding(text, "confirmed", claims, found)
    return Finding(text, "contradicted" if found.high < above or found.low > below else "inconclusive", claims, found)


def least(rows: Floats, alarm: float) -> Interval:
    """An interval for the smallest of the columns' means."""
    found = [statistics.interval(column, alarm / rows.shape[1]) for column in rows.T]
    return Interval(*(min(values) for values in zip(*((i.mean, i.low, i.high) for i in found), strict=True)))


def shown(found: Interval) -> str:
    return f"{found.mean:.2f} [{found.low:.2f}, {found.high:.2f}]".replace("-", "−")

"""How far a term can move while each figure stays within its rounding.

Interval arithmetic overstates that when a figure occurs twice, as in (b − a)/a. So such a figure is fixed at the end
of its range that the term's slope points to. Where the slope has no one sign, the range is halved.
"""

from collections import Counter, deque
from fractions import Fraction
from typing import Literal

from matchproof.tables.audit.figures import Figure
from matchproof.tables.audit.interval import Interval
from matchproof.tables.audit.terms import OPERATIONS, Operation, Term, enclosure, figures

MAX_BOXES = 100

Box = dict[Figure, Interval]
Sign = Literal["somewhere", "never", "at most zero", "unsettled"]


def _hull(parts: list[Interval]) -> Interval:
    return Interval(min(part.low for part in parts), max(part.high for part in parts))


def _with_slope(term: Term, along: Figure, box: Box) -> tuple[Interval, Interval]:
    """Enclosures of the term and of its derivative. At a kink, the derivative is that of either branch."""
    if isinstance(term, Figure):
        return enclosure(term, box), Interval.around(Fraction(term is along))
    parts = [_with_slope(part, along, box) for part in term.parts]
    value = OPERATIONS[term.name](*(x for x, _ in parts))
    (x, dx), (y, dy) = parts[0], parts[-1]
    match term.name:
        case "×":
            return value, dx * y + x * dy
        case "/":
            return value, (dx - value * dy) / y
        case "change":
            return value, (dy - y / x * dx) / x * Interval.around(Fraction(100))
        case "abs":
            return value, dx if x.low >= 0 else -dx if x.high <= 0 else _hull([dx, -dx])
        case "min" | "max":
            return value, _hull([dz for z, dz in parts if z.low <= value.high and z.high >= value.low])
    return value, OPERATIONS[term.name](*(dz for _, dz in parts))


def _uphill(term: Term, box: Box) -> Box:
    """A part of the box on which the term has the same maximum."""
    for figure, span in box.items():
        if span.width and not (slope := _with_slope(term, figure, box)[1]).low < 0 < slope.high:
            box = box | {figure: Interval.around(span.high if slope.low >= 0 else span.low)}
    return box


def _repeated(term: Term) -> Box:
    return {figure: figure.interval for figure, count in Counter(figures(term)).items() if count > 1}


def value_range(term: Term) -> Interval:
    """An interval that holds every value of the term, and no more if it is monotone in each repeated figure."""
    below, above = (enclosure(x, _uphill(x, _repeated(x))).high for x in (Operation("negative", (term,)), term))
    return Interval(-below, above)


def positivity(term: Term) -> Sign:
    """Whether some values that round to the figures make the term positive. "never" means it is always negative."""
    boxes, touches = deque([_repeated(term)]), False
    for _ in range(MAX_BOXES):
        box = _uphill(term, boxes.pop())
        if (high := enclosure(term, box).high) <= 0:
            touches |= high == 0
        elif enclosure(term, {figure: Interval.around(span.centre) for figure, span in box.items()}).high > 0:
            # With the repeated figures fixed, the enclosure is the exact range.
            return "somewhere"
        else:
            cut, span = max(box.items(), key=lambda item: item[1].width / (item[0].slack or 1))
            boxes.extendleft(
                box | {cut: Interval(*ends)} for ends in ((span.low, span.centre), (span.centre, span.high))
            )
        if not boxes:
            return "at most zero" if touches else "never"
    return "unsettled"

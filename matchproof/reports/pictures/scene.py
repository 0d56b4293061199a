"""A stored counterexample, read for drawing: its parts in floats, and their names."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from matchproof.numerics.exact.elementary import ball
from matchproof.numerics.exact.evaluator import Evaluator
from matchproof.numerics.exact.family import Floats
from matchproof.numerics.exact.field import Excluded, Matrix, Undecided, Undefined, mapped
from matchproof.numerics.exact.point import Point, exactly
from matchproof.numerics.exact.scope import Meter
from matchproof.reports import figures
from matchproof.reports.model import plain
from matchproof.theory.language.claim import Claim
from matchproof.theory.language.printer import Printer, Unprintable
from matchproof.theory.tree import Expr

UNDRAWABLE = (Excluded, OverflowError, Undecided, Undefined, Unprintable)
# The exact work on all pictures of a point, the longest label, and the largest number that an axis takes.
WORK, LONGEST, LARGEST = 150_000, 36, 1e100

T = TypeVar("T")


@dataclass(frozen=True)
class Picture:
    svg: str
    description: str


def picture(title: str, description: str, draw: Callable[[Axes], None]) -> Picture:
    """One panel, with its legend below it."""

    def panel(figure: Figure) -> None:
        draw(axes := figure.add_subplot())
        axes.set_title(title, loc="left", fontsize=9.5, wrap=True)
        if names := axes.get_legend_handles_labels()[1]:
            columns = 2 if len(names) > 4 or len("".join(names)) > 56 else 4
            figure.legend(loc="outside lower center", ncols=columns, fontsize=8.5, columnspacing=1.2, handletextpad=0.4)

    return Picture(figures.drawn(5.0, 2.6, panel), description)


def label(text: str) -> str:
    """The text, cut short if it is long. A legend would skip one that starts with _."""
    text = plain(text if len(text) <= LONGEST else text[: LONGEST - 1] + "…")
    return " " * text.startswith("_") + text


def brief(x: Floats | float) -> str:
    """A number, or the first entries of a vector, to three digits."""
    entries = [f"{float(f'{each:.3g}') + 0.0:g}".replace("-", "−") for each in np.ravel(x)]
    return entries[0] if len(entries) == 1 else f"({', '.join(entries[:4] + ['…'] * (len(entries) > 4))})"


def flat(value: Matrix) -> Floats:
    """The entries of a value of the point."""
    found = np.array([float(x) for x in value.flat])
    if not (abs(found) < LARGEST).all():
        raise OverflowError
    return found


def rounded(value: Matrix) -> Floats:
    """The entries of a value that the exact evaluator gave."""
    return flat(mapped(ball, value))


class Scene:
    def __init__(self, claim: Claim, point: Point, values: Mapping[str, Any]) -> None:
        self.claim, self.point, self.values = claim, point, values
        self._printer, self._meter = Printer.of(claim), Meter(limit=WORK)
        # The sequences that a picture already shows.
        self.shown: set[str] = set()

    def name(self, node: Expr) -> str:
        return label(self._printer.text(node))

    def is_closed(self, node: Expr) -> bool:
        """Whether the node has one value at the point."""
        return node.free <= self.point.values.keys()

    def ask(self, question: Callable[[Evaluator], T]) -> T | None:
        """The exact evaluator's answer, or None if it has none."""
        with suppress(*UNDRAWABLE):
            return exactly(self.point, self._meter, question) if self._meter.spent < WORK else None
        return None

    def value(self, node: Expr, **bound: Matrix) -> Floats | None:
        def question(at: Evaluator) -> Floats:
            return rounded(at.binding({name: mapped(at.number, x) for name, x in bound.items()}).value(node))

        return self.ask(question) if node.free <= {*self.point.values, *bound} else None

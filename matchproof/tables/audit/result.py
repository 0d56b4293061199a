"""What an audit found, ready to print. Every string is plain text, and most are the user's own."""

from dataclasses import dataclass
from typing import Literal

Outcome = Literal["inconsistent", "undecided", "consistent"]

OUTCOMES: dict[Outcome, str] = {
    "inconsistent": "no values that round to the printed figures make it true",
    "undecided": "the printed digits are too few to tell",
    "consistent": "the printed figures bear it out",
}
# What else, besides a slip, could account for a mismatch.
DOUBTS = {
    "conversion": "may come from the conversion of the text",
    "protocol": "may come from another run or protocol",
    "reading": "depends on how the words are read",
}


@dataclass(frozen=True)
class Cell:
    """A cell as printed. `text` is without its markup."""

    text: str
    bold: bool = False
    italic: bool = False


@dataclass(frozen=True)
class Row:
    label: str
    cells: tuple[Cell, ...]


@dataclass(frozen=True)
class PrintedTable:
    """A table as printed. `corner` heads the row labels, and each row has one cell for each of `columns`."""

    id: str
    place: str
    title: str
    corner: str
    columns: tuple[str, ...]
    rows: tuple[Row, ...]


@dataclass(frozen=True)
class Spot:
    """One cell: the id of its table, and its positions in `rows` and `columns`, from 0."""

    table: str
    row: int
    column: int


@dataclass(frozen=True)
class Check:
    """One statement of the draft against the draft's own figures.

    `kind` is "arithmetic", "quotation", "ordering", "best" or "attainable". `doubt` is empty or a key of `DOUBTS`,
    and `caveat` says more. `spots` are the cells that the outcome rests on.
    """

    id: str
    kind: str
    place: str
    stated: str
    recomputed: str
    outcome: Outcome
    doubt: str = ""
    caveat: str = ""
    spots: tuple[Spot, ...] = ()


@dataclass(frozen=True)
class Audit:
    """The tables and checks of one draft. `name` is its file, or its title."""

    name: str
    tables: tuple[PrintedTable, ...]
    checks: tuple[Check, ...]

    def having(self, outcome: Outcome) -> tuple[Check, ...]:
        return tuple(check for check in self.checks if check.outcome == outcome)

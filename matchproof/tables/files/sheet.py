"""What a data file holds, once it is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class RowKey:
    """A column that is left out, but may tell which sample a row is. A bare index has no `name`."""

    name: str
    cells: tuple[str, ...]
    is_id: bool


@dataclass(frozen=True, eq=False)
class Sheet:
    """A file's numbers, one sample a row and all finite. `notes` tell the user what was skipped or assumed."""

    values: NDArray[np.float64]
    columns: tuple[str, ...] | None = None
    labels: NDArray[Any] | None = None
    notes: tuple[str, ...] = ()
    path: str = ""
    row_keys: tuple[RowKey, ...] = ()
    ignored: tuple[str, ...] = ()


def folded(name: str) -> str:
    """The name in lower case, with single spaces for its spaces and underscores."""
    return " ".join(name.replace("_", " ").casefold().split())


def position(wanted: str, names: Sequence[str] | None, width: int) -> int | None:
    """The index of the column with this name, or else with this number."""
    for spelling in (str, folded):
        if names and spelling(wanted) in (known := [spelling(name) for name in names]):
            return known.index(spelling(wanted))
    try:
        number = int(wanted)
    except ValueError:
        return None
    return (number - 1 if number > 0 else width + number) if 0 < abs(number) <= width else None

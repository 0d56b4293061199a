"""Sorts a table's columns into features, label and row names, and reads the numbers."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from matchproof.errors import InputError
from matchproof.tables.files.layout import Table
from matchproof.tables.files.numbers import (
    CURRENCY,
    NO_RESULT,
    Cell,
    has_unit,
    is_failed,
    is_missing,
    is_number,
    text,
    value,
)
from matchproof.tables.files.sheet import RowKey, Sheet, folded, position

_BARE_INDEX = re.compile(r"|unnamed: ?\d+(\.\d+)?|\.\.\.\d|index|idx|level 0|row|#|no\.?|nr\.?")
_KEY = re.compile(r"(.* )?id|(sample|row|subject|patient)id")
# These name the rows only if no value occurs twice.
_KEY_IF_DISTINCT = re.compile(r"id .*|(sample|subject|patient|participant|record|case|serial)( (no|nr|num|number))?")
# Such as tensor(0.5), or a whole vector in one cell.
_WRAPPED = re.compile(r"[\w.]*[(\[]+ *-?\d+\.\d.*[)\]]", re.DOTALL)
_THREE_DECIMALS = re.compile(r"[+-]?([1-9]\d{0,2}[.,]\d{3}|\d+)")


def to_sheet(table: Table, label: str | None, ignore: Sequence[str], decimal: str | None) -> Sheet:
    """The features, the labels and the row keys of a table, with a note for each column that is left out."""
    everything = [list(cells) for cells in zip(*(row.cells for row in table.rows), strict=True)]
    names = table.header or [""] * len(everything)
    if names[0] == "X" and "Y" not in names and _are_row_numbers(everything[0]):
        # What R calls its row numbers after it has read its own file and written it again.
        names = ["", *names[1:]]
    used = [k for k, cells in enumerate(everything) if names[k] or any(cell != "" for cell in cells)]

    def named(wanted: str) -> int | None:
        found = position(wanted, table.header and [names[k] for k in used], len(used))
        return None if found is None else used[found]

    ignored = {name: k for name in ignore if (k := named(name)) is not None}
    target = None if label is None else named(label)
    features: list[int] = []
    row_keys, notes = list[RowKey](), list(table.notes)
    for k in used:
        cells, title = everything[k], f"'{names[k]}'" if names[k] else k + 1
        if k == target or k in ignored.values():
            continue
        is_id = len(used) > 1 and _names_rows(cells, names[k] if table.header else None, first=not features)
        if not is_id and _is_feature(cells):
            features.append(k)
            continue
        is_bare = _BARE_INDEX.fullmatch(folded(names[k])) and all(map(is_number, cells))
        row_keys.append(RowKey("" if is_bare else names[k] or f"column {k + 1}", tuple(map(text, cells)), is_id))
        cause = "names or counts the rows" if is_id else "holds text" if any(cells) else "is empty"
        notes.append(f"left out column {title}: it {cause}")
    if not features:
        raise InputError("has no column of numbers")
    values, mark = _numbers(table, {k: everything[k] for k in features}, decimal, notes)
    notes += _summary_notes(table, values)
    labels = None if target is None else _labels(table, target, everything[target], mark)
    return Sheet(
        values,
        tuple(names[k] for k in features) if table.header else None,
        labels,
        (*notes, *_label_notes(labels)),
        row_keys=tuple(row_keys),
        ignored=tuple(ignored),
    )


def _are_row_numbers(cells: list[Cell]) -> bool:
    numbers = [int(word) for word in map(text, cells) if word.isdecimal() and len(word) < 10]
    return len(numbers) == len(cells) > 4 and numbers[0] > 0 and all(a < b for a, b in pairwise(numbers))


def _names_rows(cells: list[Cell], name: str | None, *, first: bool) -> bool:
    """Whether a column is an id or an index, by its name or its cells. `first` says that no feature precedes it."""
    spelled = " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name or ""))).casefold()
    if _KEY.fullmatch(spelled) or (_KEY_IF_DISTINCT.fullmatch(spelled) and len(set(cells)) == len(cells)):
        return not any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", text(cell)) for cell in cells)
    is_bare = name is not None and bool(_BARE_INDEX.fullmatch(folded(name)))
    if not first and not (is_bare and name):
        return False
    words = [text(cell) for cell in cells]
    if first and is_bare and all(word.isdigit() for word in words):
        return True
    counts = any(words == [str(k + start) for k in range(len(words))] for start in (0, 1))
    return len(words) > 4 and (counts or (len(set(words)) == len(words) and not _is_feature(cells)))


def _is_feature(cells: list[Cell]) -> bool:
    """Whether a column holds numbers, or is meant to, so that its faults are reported and it is not left out."""
    if any(map(is_number, cells)):
        return True
    filled = [cell for cell in cells if not is_missing(cell)]
    numeric = sum(has_unit(cell) or bool(_WRAPPED.fullmatch(text(cell))) for cell in filled)
    return 2 * numeric > len(filled) if filled else any(cells)


def _numbers(
    table: Table, columns: dict[int, list[Cell]], decimal: str | None, notes: list[str]
) -> tuple[NDArray[np.float64], str]:
    """The numbers of these columns, and the decimal mark that fits them all. If both fit and differ, it is an error."""
    everything = list(columns.values())
    for mark in decimal or ".,":
        if (plain := _plain_floats(everything, mark)) is not None:
            # 1,234 may be a thousand and more. So may 1.234, where semicolons separate the columns.
            grouped = all(_THREE_DECIMALS.fullmatch(text(cell)) for cells in everything for cell in cells)
            if decimal or not grouped or (mark == "." and table.delimiter != ";"):
                return plain, mark
    for k, cells in columns.items():
        if signs := list(dict.fromkeys(CURRENCY.findall("".join(map(str, cells))))):
            if len(signs) > 1:
                place = table.place(next(row for row in table.rows if signs[-1] in str(row.cells[k])), k)
                raise InputError(f"{place}: {signs[-1]} is another currency than {signs[0]} above it; use one")
            notes.append(f"read {table.column_name(k)} without its {signs[0]}")
    readings = {
        mark: np.array([[value(cell, mark) for cell in cells] for cells in everything], dtype=float).T
        for mark in decimal or ".,"
    }
    mark = min(readings, key=lambda mark: np.isnan(readings[mark]).sum())
    values = readings[mark]
    if np.isnan(values).any():
        row, k = np.argwhere(np.isnan(values))[0]
        count = np.isnan(values).any(axis=1).sum()
        raise InputError(
            f"{table.place(table.rows[row], list(columns)[k])}: {_why_unreadable(everything[k][row], mark)}"
            + f" ({count:,} of the {len(values):,} rows cannot be read)" * int(count > 1)
        )
    other = readings.get("," if mark == "." else ".", values)
    if not np.isnan(other).any() and (other != values).any():
        row, k = np.argwhere(other != values)[0]
        raise InputError(
            f"{table.place(table.rows[row], list(columns)[k])}: '{everything[k][row]}' could be "
            f"{values[row, k]:g} or {other[row, k]:g}; give the decimal mark with --decimal"
        )
    return np.ascontiguousarray(values), mark


def _plain_floats(columns: list[list[Cell]], mark: str) -> NDArray[np.float64] | None:
    """The numbers if `float` reads them all, or else None. It is the fast path, for files that programs wrote."""
    values = np.empty((len(columns[0]), len(columns)))
    for k, cells in enumerate(columns):
        joined = ";".join(map(str, cells))
        # Python reads 1_2 as 12.
        if "_" in joined or (mark == "," and "." in joined) or joined.count(";") >= len(cells):
            return None
        try:
            values[:, k] = list(map(float, joined.replace(mark, ".").split(";")))
        except ValueError:
            return None
    return values if np.isfinite(values).all() else None


def _why_unreadable(cell: Cell, mark: str) -> str:
    shown = f"'{text(cell)[:40]}'"
    if cell == NO_RESULT:
        return "the formula's result is missing; save the workbook from a spreadsheet, with its formulas worked out"
    if is_missing(cell):
        return f"{f'{shown} is not a finite number' if cell else 'the value is missing'}; fill it in or drop the row"
    if is_number(cell):
        return f"{shown} does not fit the decimal mark '{mark}'; use one mark throughout"
    if text(cell).endswith("%") and is_number(text(cell)[:-1].strip()):
        return f"{shown} could be a percentage or a fraction; write it without its unit, as your model takes it"
    remedy = "write it without its unit or sign" if has_unit(cell) else "correct it"
    return f"{shown} is not a number; {remedy}, or leave the column out with --ignore"


def _summary_notes(table: Table, values: NDArray[np.float64]) -> list[str]:
    """A note if the last row is the mean of the others, and an error if it is their sum.

    A mean stays in the data, since the centre point of a design is one too.
    """
    above, last, place = values[:-1], values[-1], table.row_name(table.rows[-1])
    if len(above) < 5:
        return []
    with np.errstate(over="ignore", invalid="ignore"):
        if np.allclose(last, total := above.sum(axis=0), rtol=1e-4, atol=0) and total.any():
            raise InputError(f"{place} is the sum of the rows above it; delete it")
        spread = above[:1000].std(axis=0)
        is_mean = np.count_nonzero(spread) > 2 and np.isclose(last, total / len(above), atol=0.02 * spread).all()
    return [f"{place} is the mean of the rows above it; delete it, unless it is a sample"] * bool(is_mean)


def _labels(table: Table, column: int, cells: list[Cell], mark: str) -> NDArray[Any]:
    """The labels, as whole numbers, real numbers or text."""
    numbers = [value(cell, mark) for cell in cells]
    if any(number is None for number in numbers):
        numbers = [value(cell, "," if mark == "." else ".") for cell in cells]
    for row, cell in zip(table.rows, cells, strict=True):
        # Among words, "none" and "-" can be classes.
        if (
            text(cell).lower() in ("", "nan", "na", "n/a")
            or is_failed(cell)
            or (is_missing(cell) and any(map(is_number, cells)))
        ):
            raise InputError(f"{table.place(row, column)}: the label is missing; fill it in or drop the row")
    if any(number is None for number in numbers):
        return np.array([text(cell) for cell in cells])
    return integers_if_whole(np.array(numbers))


def _label_notes(labels: NDArray[Any] | None) -> list[str]:
    """A note on text labels that may hold a typing error, since each spelling is a class of its own."""
    if labels is None or labels.dtype.kind != "U":
        return []
    spellings: dict[str, str] = {}
    for label in (classes := list(dict.fromkeys(labels.tolist()))):
        other = spellings.setdefault(folded(unicodedata.normalize("NFKC", label)).rstrip("."), label)
        if other != label:
            return [f"took the labels '{other}' and '{label}' for two classes; if they are one, spell them alike"]
    words = [label for label in classes if not is_number(label)]
    if words and 2 * len(words) < len(classes):
        return [f"took the labels for classes, since '{words[0]}' is not a number"]
    return []


def integers_if_whole(labels: NDArray[Any]) -> NDArray[Any]:
    """The labels, as integers if all are floats such as 1.0."""
    exact = labels.dtype.kind == "f" and (labels == labels.round()).all() and np.abs(labels).max() < 2**53
    return labels.astype(np.int64) if exact else labels

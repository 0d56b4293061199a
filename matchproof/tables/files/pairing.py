"""Lines a second file up with the first: columns by name, rows by position or by id."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from matchproof.errors import InputError
from matchproof.numerics.column_names import letters, stems
from matchproof.tables.files.sheet import RowKey, Sheet, folded

_RENAME = "if that column names the samples, call it id; if not, leave it out with --ignore"


def listed(names: Sequence[str]) -> str:
    return ", ".join(f"'{name}'" for name in names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")


def _spelled_alike(ours: Sequence[str], theirs: Sequence[str]) -> tuple[list[str], list[str]]:
    """Two lists of names, in the first spelling that makes them the same and keeps apart what differs."""

    def keeps_apart(a: list[str], b: list[str]) -> bool:
        return len(set(a)) == len(set(ours)) and len(set(b)) == len(set(theirs))

    for spell in (list, _folded_ids, letters, stems):
        a, b = spell(ours), spell(theirs)
        if set(a) == set(b) and keeps_apart(a, b):
            return a, b
    # What is left of unrelated names may meet by chance, so only case and spacing make part of them match.
    a, b = _folded_ids(ours), _folded_ids(theirs)
    return (a, b) if keeps_apart(a, b) else (list(ours), list(theirs))


def _folded_ids(names: Sequence[str]) -> list[str]:
    """The names folded, and whole numbers without their zeros: a spreadsheet makes 7 of 007, and pandas 7.0."""
    return [re.sub(r"^0*(\d+?)(?:[.,]0+)?$", r"\1", folded(name)) if len(name) < 40 else folded(name) for name in names]


def same_columns(one: Sheet, other: Sheet) -> tuple[Sheet, Sheet]:
    """Both sheets, the second with its columns in the order of the first's. Columns that differ are refused."""
    if one.columns and other.columns:
        ours, theirs = _spelled_alike(one.columns, other.columns)
        if ours == theirs:
            return one, other
        if set(ours) & set(theirs):
            for sheet, names, rest, lacking in ((one, ours, set(theirs), other), (other, theirs, set(ours), one)):
                if extra := [sheet.columns[k] for k, name in enumerate(names) if sheet.columns and name not in rest]:
                    counts = any(key.is_id and folded(key.name) == folded(extra[0]) for key in lacking.row_keys)
                    raise InputError(
                        f"{lacking.path} has no numbers under {listed(extra)}, as {sheet.path} has; "
                        + (_RENAME if counts else "give both files the same columns, or leave one out with --ignore")
                    )
                if len(set(names)) < len(names):
                    raise InputError(f"{sheet.path}: two columns have one name, so they cannot be matched; rename one")
            place = {name: k for k, name in enumerate(theirs)}
            values = other.values[:, [place[name] for name in ours]]
            return one, _with_note(replace(other, values=values, columns=one.columns), "matched the columns by name")
    widths = one.values.shape[1], other.values.shape[1]
    if widths[0] != widths[1]:
        raise InputError(
            f"{one.path} has {widths[0]} columns of numbers and {other.path} has {widths[1]}; give both the same "
            f"columns{_quoted_notes(one, other)}"
        )
    if one.columns or other.columns:
        return one, _with_note(other, "matched the columns by position, since the files share no column name")
    if _starts_with_header(one, other):
        one, other = (
            _with_note(_take_rows(s, range(1, len(s.values))), "took the first row for a header") for s in (one, other)
        )
    return one, other


def _starts_with_header(one: Sheet, other: Sheet) -> bool:
    """Whether the first row is a header of years or wavelengths: it rises, and it alone is the same in both."""
    first, count = one.values[0], min(len(one.values), len(other.values))
    unmoved = (one.values[:count] == other.values[:count]).all(axis=1)
    return bool(len(first) > 3 and count > 2 and unmoved[0] and unmoved.sum() == 1 and (np.diff(first) > 0).all())


def same_rows(one: Sheet, other: Sheet) -> tuple[Sheet, Sheet]:
    """Both sheets, the second with its rows in the order of the first's. Rows that cannot be pairs are refused."""
    if len(one.values) != len(other.values):
        raise InputError(
            f"{one.path} has {len(one.values)} rows of data and {other.path} has {len(other.values)}; each row of "
            f"one must be the same sample as that row of the other{_quoted_notes(one, other)}"
        )
    other = _in_order(one, other)
    _refuse_hidden_ids(one, other)
    if _look_unrelated(one, other):
        note = f"its rows are no more like those of {one.path} than if shuffled; are rows and columns in one order?"
        other = _with_note(other, note)
    if one.labels is not None and other.labels is not None:
        differ = np.flatnonzero(one.labels.astype(str) != other.labels.astype(str))
        if differ.size:
            raise InputError(
                f"sample {differ[0] + 1} has the label '{one.labels[differ[0]]}' in {one.path} and "
                f"'{other.labels[differ[0]]}' in {other.path}; paired rows must be in one order, and keep their label"
            )
    return one, other


def _shared_keys(one: Sheet, other: Sheet) -> list[tuple[RowKey, RowKey, list[str], list[str]]]:
    """The row keys that both sheets have, as pairs, each followed by its two columns of cells spelled alike.

    Keys are paired by name, and a sheet's only id with the other's.
    """
    pairs = [(a, b) for a in one.row_keys for b in other.row_keys if folded(a.name) == folded(b.name)]
    ours, theirs = ([key for key in sheet.row_keys if key.is_id] for sheet in (one, other))
    ours, theirs = ([key for key in keys if key.name] or keys for keys in (ours, theirs))
    if len(ours) == len(theirs) == 1 and not any(a in ours or b in theirs for a, b in pairs):
        pairs.append((ours[0], theirs[0]))
    return [(a, b, *_spelled_alike(a.cells, b.cells)) for a, b in pairs]


def have_same_ids(one: Sheet, other: Sheet) -> bool:
    """Whether both sheets have the same ids. Whole names count, since train_7 and test_7 need not be one sample."""
    shared = _shared_keys(one, other)
    return any(a.is_id and a.name and set(_folded_ids(a.cells)) == set(_folded_ids(b.cells)) for a, b, _, _ in shared)


def _in_order(one: Sheet, other: Sheet) -> Sheet:
    """`other` in the order of `one`, if their shared keys together tell the rows apart.

    If they do not, a key that holds the same values in both must agree row by row.
    """
    shared = _shared_keys(one, other)
    alike = [key for key in shared if sorted(key[2]) == sorted(key[3])]
    # An index, or an id that only counts, may have been made anew after a shuffle.
    counts = [[str(k + start) for k in range(len(one.values))] for start in (0, 1)]
    keys = [(a, b, x, y) for a, b, x, y in alike if a.name and b.name and not (x == y and list(a.cells) in counts)]
    ours, theirs = (list(zip(*(key[side] for key in keys), strict=True)) for side in (2, 3))
    if keys and len(set(ours)) == len(ours) and set(ours) == set(theirs):
        if ours == theirs:
            return other
        place, by = {key: k for k, key in enumerate(theirs)}, listed([b.name for _, b, x, y in keys if x != y])
        return _with_note(_take_rows(other, [place[key] for key in ours]), f"matched the rows by {by}")
    ids = [(a, b, x, y) for a, b, x, y in shared if a.is_id and b.is_id and a.name and b.name and set(x) & set(y)]
    for a, b, x, y in alike + ids:
        if x != y:
            row = next(k for k in range(len(x)) if x[k] != y[k])
            raise InputError(
                f"sample {row + 1} is called '{a.cells[row]}' in {one.path} and '{b.cells[row]}' in {other.path}, "
                f"under {listed([a.name]) if a.name else 'the index'}; put the same samples in the same order, or "
                "pair them by position: --ignore that column"
            )
    if any(a.is_id and x != y for a, _, x, y in shared):
        return _with_note(other, "matched the rows by position, since the files name them differently")
    return other


def _refuse_hidden_ids(one: Sheet, other: Sheet) -> None:
    """Refuses one feature that holds the same distinct whole numbers in another order. Several would be ranks."""
    first, moved = one.values[:20], []
    for k in np.flatnonzero((first % 1 == 0).all(axis=0) & (np.diff(np.sort(first, axis=0), axis=0) > 0).all(axis=0)):
        ours, theirs = one.values[:, k], other.values[:, k]
        if len(np.unique(ours)) == len(ours) > 7 and (ours != theirs).any():
            moved += [k] * np.array_equal(np.sort(ours), np.sort(theirs))
    if len(moved) == 1:
        name = listed([one.columns[moved[0]]]) if one.columns else moved[0] + 1
        raise InputError(f"{other.path}: column {name} holds the numbers of {one.path} in another order; {_RENAME}")


def _look_unrelated(one: Sheet, other: Sheet) -> bool:
    """Whether paired rows are no more correlated than shuffled ones.

    Those would pass the pre-flight, with the data's own spread for a nuisance.
    """
    down, across = (max(1, size // most) for size, most in zip(one.values.shape, (1000, 200), strict=True))
    with np.errstate(all="ignore"):
        x, y = (part - part.mean(axis=0) for part in (sheet.values[::down, ::across] for sheet in (one, other)))
        correlations = (x * y).mean(axis=0) / x.std(axis=0) / y.std(axis=0)
    known = correlations[np.isfinite(correlations)]
    return bool(len(x) > 7 and known.size and abs(known.mean()) < min(0.3, 3 / np.sqrt(len(x))))


def _take_rows(sheet: Sheet, order: Sequence[int]) -> Sheet:
    return replace(
        sheet,
        values=sheet.values[list(order)],
        labels=None if sheet.labels is None else sheet.labels[list(order)],
        row_keys=tuple(replace(key, cells=tuple(key.cells[k] for k in order)) for key in sheet.row_keys),
    )


def _quoted_notes(*sheets: Sheet) -> str:
    return "".join(f" ({sheet.path}: {note})" for sheet in sheets for note in sheet.notes)


def _with_note(sheet: Sheet, note: str) -> Sheet:
    return replace(sheet, notes=(*sheet.notes, note))

"""Reads NumPy's NPY and NPZ files."""

import zipfile
import zlib
from collections.abc import Sequence
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from matchproof.errors import InputError
from matchproof.tables.files.columns import integers_if_whole
from matchproof.tables.files.sheet import Sheet, position


def read(file: IO[bytes], file_name: str, part: str | None, label: str | None, ignore: Sequence[str]) -> Sheet:
    array, labels, notes = _load(file, file_name, part, label)
    if array.ndim == 0 or not array.size:
        raise InputError(f"holds an array of shape {array.shape}; it needs one sample a row")
    names = array.dtype.names
    array = array.ravel() if names else array.reshape(len(array), -1)
    width = len(names) if names else array.size // len(array)
    ignored = {name: k for name in ignore if (k := position(name, names, width)) is not None}
    target = position(label, names, width) if label is not None and labels is None else None
    if target is not None:
        labels = array[names[target]] if names else array[:, target]
    kept = np.setdiff1d(np.arange(width), [*ignored.values(), -1 if target is None else target])
    if not kept.size:
        raise InputError("has no column of numbers")
    parts = [array[names[k]] for k in kept] if names else [array if len(kept) == width else array[:, kept]]
    if odd := [block.dtype for block in parts if block.dtype.kind not in "biuf" or (names and block.ndim > 1)]:
        raise InputError(f"holds values of type {odd[0]}; it needs real numbers, one to a column")
    values = np.asarray(np.column_stack(parts) if names else parts[0], dtype=np.float64)
    if not np.isfinite(values).all():
        row, k = np.argwhere(~np.isfinite(values))[0]
        raise InputError(f"has {values[row, k]} at [{row}, {kept[k]}]; fill it in or drop the row")
    if labels is not None:
        if labels.size != len(values):
            raise InputError(f"has {len(values)} rows, but its labels have shape {labels.shape}; give one for each row")
        if labels.dtype.kind == "f" and not np.isfinite(labels).all():
            raise InputError(
                f"the label of row {np.argmin(np.isfinite(labels))} is missing; fill it in or drop the row"
            )
        labels = integers_if_whole(labels.astype(str).ravel() if labels.dtype.kind == "S" else labels.ravel())
    return Sheet(values, tuple(names[k] for k in kept) if names else None, labels, notes, ignored=tuple(ignored))


def _load(
    file: IO[bytes], file_name: str, part: str | None, label: str | None
) -> tuple[NDArray[Any], NDArray[Any] | None, tuple[str, ...]]:
    """The array of features, the array of labels if there is one, and notes on which was chosen."""
    try:
        stored = np.load(file, allow_pickle=False)
        if isinstance(stored, np.ndarray):
            return stored, None, ()
        names = [name for name in stored.files if name != label]
        if part is None and len(names) > 1:
            # Beside the data there are often labels or names, which have one axis.
            tables = [name for name in names if _axes(stored, name) > 1]
            if len(tables) != 1:
                example = f"{file_name}:{(tables or names)[0]}"
                raise InputError(f"holds the arrays {', '.join(names)}; pick one, as in {example}")
            name = tables[0]
        elif not names or (name := part or names[0]) not in names:
            raise InputError(f"has no such array of features; it holds {', '.join(stored.files)}")
        notes = (f"read the array '{name}'",) if part is None and len(names) > 1 else ()
        return stored[name], stored[label] if label in stored.files else None, notes
    except InputError:
        raise
    except (ValueError, EOFError, RuntimeError, TokenError, zipfile.BadZipFile, zlib.error) as error:
        if "allow_pickle" in str(error):
            raise InputError("holds pickled objects, which could run code when read; save an array of floats") from None
        raise InputError(f"is damaged or cut short ({error}); save or copy it again") from None


def _axes(stored: Any, name: str) -> int:
    try:
        return stored[name].ndim
    except ValueError:
        return 0

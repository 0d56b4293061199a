"""A user's arrays, tensors and numbers, checked and converted."""

import math
import sys
from collections.abc import Iterator, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from matchproof.errors import InputError
from matchproof.numerics.column_names import letters, stems

Floats = NDArray[np.float64]

# A batch is converted this many entries at a time, so that a large one is never copied whole.
CHUNK = 2**21


def is_torch_array(thing: Any) -> bool:
    """Whether it is a tensor, which it cannot be before torch is imported."""
    return isinstance(thing, getattr(sys.modules.get("torch"), "Tensor", ()))


def require_dense(array: Any, name: str) -> None:
    """Refuses a sparse tensor or matrix, and a list of them."""
    first = array[0] if isinstance(array, list | tuple) and array else array
    if is_torch_array(first) and "sparse" in str(first.layout):
        raise InputError(f"{name} must be a dense array, not a sparse tensor; call .to_dense(), a batch at a time")
    if hasattr(type(first), "toarray"):
        raise InputError(
            f"{name} must be a dense array, not {type(first).__name__}; call .toarray(), a batch at a time"
        )


def real_copy(array: Any, name: str) -> Floats:
    """A copy in double precision, which may hold NaNs."""
    require_dense(array, name)
    if is_torch_array(array):
        array = array.detach().cpu()
        array = (array if array.is_complex() else array.double()).numpy()
    try:
        if np.iscomplexobj(array):
            raise TypeError("it is complex")
        return np.array(array, dtype=np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from None


def floats(array: Any, name: str, *, first_row: int = 0) -> Floats:
    """A finite copy in double precision. An error counts the rows from `first_row`."""
    values = real_copy(array, name)
    if not np.isfinite(values).all():
        row, *rest = np.argwhere(~np.isfinite(np.atleast_1d(values)))[0].tolist()
        raise InputError(f"{name} has a NaN or an infinite value at {(row + first_row, *rest)}; fill it in or drop it")
    return values


def batch(array: Any, name: str) -> Any:
    """The array, checked to have samples along its first axis. An array or a tensor is not copied."""
    if array is None:
        raise InputError(f"{name} must be a dense array, not None")
    require_dense(array, name)
    array = np.ma.filled(array.astype(float), np.nan) if np.ma.isMaskedArray(array) else array
    array = array if is_torch_array(array) or type(array) in (np.ndarray, np.memmap) else floats(array, name)
    if array.ndim < 2 or not row_size(array):
        raise InputError(
            f"{name} must have one sample a row, as (samples, features), not shape {tuple(array.shape)}; "
            "use x[None] for one sample, or x[:, None] for one feature"
        )
    return array


def column_names(table: Any) -> tuple[str, ...] | None:
    """The names of a DataFrame's columns. None for an array, or for columns that are only numbered 0, 1, 2, ..."""
    labels = _labels(table)
    return None if labels is None or labels == list(range(len(labels))) else tuple(map(str, labels))


def in_order(table: Any, names: Sequence[str] | None, what: str) -> Any:
    """The table with its columns in the order of `names`. It is returned as it is if either has no names.

    Names match exactly, or else whatever their case, their punctuation and an ending that they all have. A table
    with no name in common is taken by position. One that lacks some of the names, or has more, is refused.
    """
    labels = _labels(table)
    if labels is None or (names is None and set(labels) != set(range(len(labels)))):
        return table
    wanted = [str(k) for k in range(len(labels))] if names is None else names
    order = column_order([str(label) for label in labels], wanted, what)
    if order is None:
        return table
    return table.iloc[:, order] if hasattr(table, "iloc") else table[[labels[k] for k in order]]


def column_order(given: Sequence[str], names: Sequence[str], what: str) -> list[int] | None:
    """The place among `given` of each of `names`, or None if they are in order already or have none in common."""
    for spell in (list, letters, stems):
        ours, theirs = spell(names), spell(given)
        if ours == theirs and (spell is list or len(set(ours)) == len(ours)):
            return None
        if sorted(ours) == sorted(theirs) and len(set(ours)) == len(ours):
            place = {name: k for k, name in enumerate(theirs)}
            return [place[name] for name in ours]
    ours, theirs = letters(names), letters(given)
    if not (shared := set(ours) & set(theirs)):
        return None
    missing = [name for name, key in zip(names, ours, strict=True) if key not in shared]
    extra = [name for name, key in zip(given, theirs, strict=True) if key not in shared]
    causes = [f"{verb} {found[:8]}" for verb, found in (("lacks", missing), ("also has", extra)) if found]
    raise InputError(
        f"the columns of {what} cannot be matched by name: it {' and '.join(causes) or 'repeats a name'}; give the "
        "same columns, each under a name of its own"
    )


def _labels(table: Any) -> list[Any] | None:
    return list(table.columns) if hasattr(type(table), "columns") else None


def row_size(array: Any) -> int:
    """The number of entries in one sample of a batch."""
    return math.prod(array.shape[1:])


def spans(array: Any) -> Iterator[slice]:
    """Slices that cut a batch into runs of about CHUNK entries."""
    step = max(CHUNK // row_size(array), 1)
    return (slice(start, start + step) for start in range(0, len(array), step))


def rows(array: Any, name: str, span: slice = slice(0, None)) -> Floats:
    """These samples of a batch, each flattened."""
    return floats(array[span], name, first_row=span.start).reshape(-1, row_size(array))


def chunks(array: Any, name: str) -> Iterator[Floats]:
    """All the samples of a batch, flattened, one span at a time."""
    return (rows(array, name, span) for span in spans(array))


def stride(count: int, most: int) -> int:
    """The least step at which a slice takes at most `most` of `count` items."""
    return math.ceil(count / most)


def or_one(scales: Floats) -> Floats:
    """The scales with 1 in place of 0, so that dividing by them leaves a constant column alone."""
    return np.where(scales > 0, scales, 1.0)


def squares(values: Floats, name: str) -> Floats:
    """Each column's sum of squares. It raises InputError well before later sums of them could overflow."""
    with np.errstate(over="ignore"):
        sums = np.einsum("ij,ij->j", values, values)
    if not sums.max(initial=0) < 1e280:
        raise InputError(f"{name} has values too large to square, up to {np.abs(values).max():.3g}; rescale them")
    return sums


def label_array(labels: Any) -> NDArray[Any]:
    """Labels of any type as a NumPy array, in the shape they came in."""
    if is_torch_array(labels):
        labels = labels.detach().cpu()
        labels = (labels.double() if labels.is_floating_point() else labels).numpy()
    return np.asarray(labels)


def tags(labels: Any, count: int, name: str) -> NDArray[Any]:
    """One label, of any type, for each of `count` samples."""
    try:
        found = label_array(labels)
    except ValueError:
        raise InputError(f"{name} must hold one value for each sample, not lists of differing lengths") from None
    if found.shape not in ((count,), (count, 1)):
        raise InputError(f"{name} must hold one value for each of the {count} samples, not shape {found.shape}")
    found = found.ravel()
    if missing := [k for k, tag in enumerate(found.tolist()) if tag is None or tag != tag or tag in (np.inf, -np.inf)]:
        raise InputError(f"{name} has no value for sample {missing[0]}; fill it in or drop the sample")
    return np.array(found.tolist()) if found.dtype == object else found


def whole_number(value: Any, name: str, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number from {least}, not {value!r}")
    return int(value)


def positive_number(value: Any, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a positive finite number, not {value!r}")
    return float(value)


def real_number(value: Any, name: str, low: float = 0, high: float = math.inf) -> float:
    try:
        if low <= (number := float(value)) <= high and math.isfinite(number):
            return number
    except (TypeError, ValueError, RuntimeError):
        pass
    limits = f"from {low:g} to {high:g}" if high < math.inf else f"of at least {low:g}"
    raise InputError(f"{name} must be a finite number {limits}, not {value!r}")

"""A floating-point type of NumPy or of torch, so that code for both is written once."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from matchproof.errors import InputError
from matchproof.numerics.arrays import Floats


@dataclass(frozen=True)
class Format:
    """Numbers have `bits` significant bits, and are below 2**`exponent`.

    `make` rounds doubles to a new array or tensor. `read` takes what a user's function returned to doubles, and
    gives the significant bits that it had.
    """

    name: str
    bits: int
    exponent: int
    make: Callable[[Floats], Any] = field(repr=False)
    read: Callable[[Any], tuple[Floats, int]] = field(repr=False)


def read_array(value: Any) -> tuple[Floats, int]:
    """The value as doubles, and its precision. Raises TypeError or ValueError unless it is real numbers."""
    array = np.asarray(value)
    if array.dtype.kind == "c" and not array.imag.any():
        array = array.real
    if array.dtype.kind not in "iuf":
        raise TypeError("not real numbers")
    return array.astype(np.float64), min(np.finfo(array.dtype).nmant + 1, 53) if array.dtype.kind == "f" else 53


def array_format(dtype: Any) -> Format:
    if isinstance(dtype, Format):
        return dtype
    try:
        kind = np.dtype(dtype)
    except (TypeError, ValueError):
        kind = np.dtype(object)
    if kind.kind != "f" or kind.itemsize > 8:
        hint = "; for tensors use matchproof.deep.strategies" * str(dtype).startswith("torch.")
        raise InputError(f"dtype must be float16, float32 or float64, not {dtype!r}{hint}")
    info = np.finfo(kind)
    # Adding 0 turns −0 into 0, and [()] turns an array with no axes into a scalar.
    return Format(kind.name, info.nmant + 1, info.maxexp, lambda x: np.array(x + 0.0, dtype=kind)[()], read_array)

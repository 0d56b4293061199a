"""torch's floating-point types, for the code that is shared with NumPy."""

import math
from typing import Any

import torch

from matchproof.errors import InputError, first_line
from matchproof.numerics.arrays import Floats
from matchproof.numerics.rounding.format import Format, read_array

_TYPES = (torch.float16, torch.bfloat16, torch.float32, torch.float64)


def _bits(dtype: torch.dtype) -> int:
    return 1 - round(math.log2(torch.finfo(dtype).eps))


def _read(value: Any) -> tuple[Floats, int]:
    if not isinstance(value, torch.Tensor):
        return read_array(value)
    value = value.detach().cpu()
    return (value.double().numpy(), _bits(value.dtype)) if value.is_floating_point() else read_array(value.numpy())


def tensor_format(dtype: Any, device: Any) -> Format:
    dtype = torch.get_default_dtype() if dtype is None else dtype
    if not any(dtype is known for known in _TYPES):
        raise InputError(f"dtype must be one of {', '.join(map(str, _TYPES))}, not {dtype!r}")
    try:
        torch.zeros(1, dtype=dtype, device=device)
    except (AssertionError, RuntimeError, TypeError) as error:
        raise InputError(f"the device {device!r} cannot be used: {first_line(error)}") from None

    def make(values: Floats) -> torch.Tensor:
        return torch.tensor(values + 0.0, dtype=dtype, device=device)

    return Format(str(dtype), _bits(dtype), math.frexp(torch.finfo(dtype).max)[1], make, _read)

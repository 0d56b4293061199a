"""Arrays from MATLAB files older than version 7.3."""

import io
from typing import Any

from numpy.typing import NDArray

from matchproof.errors import InputError
from matchproof.papers.matching.data.files import Source, reading


def arrays(source: Source, name: str, *keys: str) -> list[NDArray[Any]]:
    from scipy.io.matlab import MatReadError, loadmat

    with reading(source.place(name), MatReadError, ValueError, TypeError, IndexError):
        found = loadmat(io.BytesIO(source.read(name)), variable_names=keys)
    for key in keys:
        if key not in found or found[key].dtype.kind not in "fiu":
            raise InputError(f"{source.place(name)}: holds no array of numbers named {key}.")
    return [found[key] for key in keys]

"""Arrays from MATLAB files older than version 7.3."""

import io
from typing import Any

from numpy.typing import NDArray

from matchproof.errors import InputError
from matchproof.papers.matching.data.files import DAMAGE, Source, damaged


def arrays(source: Source, name: str, *keys: str) -> list[NDArray[Any]]:
    from scipy.io.matlab import MatReadError, loadmat

    content = source.read(name)
    try:
        found = loadmat(io.BytesIO(content), variable_names=keys)
    except (*DAMAGE, MatReadError, ValueError, TypeError, IndexError) as error:
        raise damaged(source.place(name), error) from error
    for key in keys:
        if key not in found or found[key].dtype.kind not in "fiu":
            raise InputError(f"{source.place(name)}: holds no array of numbers named {key}.")
    return [found[key] for key in keys]

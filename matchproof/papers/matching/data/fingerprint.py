"""A digest of parsed data, which is the same however its files were packed or saved."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def fingerprint(*parts: NDArray[Any] | Sequence[str]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        content = part.tobytes() if isinstance(part, np.ndarray) else "\0".join(part).encode(errors="replace")
        digest.update(len(content).to_bytes(8) + content)
    return digest.hexdigest()[:16]

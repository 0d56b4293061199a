"""What a loader says of the data that it read: its digest, and whether enough of it is there."""

import hashlib
from collections.abc import Iterable, Sequence, Sized
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from matchproof.deep.runner.splits import Origin, Splits
from matchproof.errors import InputError

S = TypeVar("S", bound=Sized)


def fingerprint(*parts: NDArray[Any] | Sequence[str]) -> str:
    """A digest of parsed data, which is the same however its files were packed or saved."""
    digest = hashlib.sha256()
    for part in parts:
        content = part.tobytes() if isinstance(part, np.ndarray) else "\0".join(part).encode(errors="replace")
        digest.update(len(content).to_bytes(8) + content)
    return digest.hexdigest()[:16]


def original_if_whole(origin: Origin, found: int, published: int, unit: str) -> Origin:
    """The origin, marked as the paper's data set or with a note of what is missing. Copies differ by a few files."""
    if found >= 0.98 * published:
        return replace(origin, is_original=True)
    return replace(origin, notes=(f"This copy has {found:,} of the {published:,} {unit}.", *origin.notes))


def checked_splits(place: str, parts: Iterable[S], origin: Origin) -> Splits[S]:
    """The three parts as splits. An empty one is refused."""
    train, validation, test = parts
    for name, part in (("training", train), ("validation", validation), ("test", test)):
        if not len(part):
            raise InputError(f"{place}: too little of {origin.name} is there to leave a {name} set. Get all of it.")
    return Splits(train, validation, test, origin)

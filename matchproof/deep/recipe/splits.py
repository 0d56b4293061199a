"""A user's labelled data, held in memory so that every arm can be given the same batches."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from matchproof.deep.forward.batches import ROWS, batches
from matchproof.deep.forward.calls import Call, Path
from matchproof.deep.forward.features import check_input
from matchproof.errors import InputError
from matchproof.numerics import arrays

FEWEST = 10


@dataclass(frozen=True, eq=False)
class Split:
    """Labelled rows. `call` holds them all at once, on the host, and the nuisance acts on the tensor at `path`."""

    name: str
    call: Call
    path: Path
    labels: NDArray[Any]

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def x(self) -> Tensor:
        return self.call.tensors()[self.path]

    def take(self, rows: Tensor | slice, device: torch.device) -> Call:
        """A copy of these rows, which the model may change in place."""
        return self.call.changed(lambda _, leaf: leaf[rows].to(device, copy=True) if isinstance(leaf, Tensor) else leaf)

    def parts(self, device: torch.device, most: int | None = None) -> Iterator[Call]:
        count = min(most or len(self), len(self))
        return (self.take(slice(start, min(start + ROWS, count)), device) for start in range(0, count, ROWS))


def _joined(parts: list[Call]) -> Call:
    found = [part.tensors() for part in parts]
    try:
        whole = {path: torch.cat([tensors[path].cpu() for tensors in found]) for path in found[0]}
    except (KeyError, RuntimeError):
        raise InputError("the batches differ in shape; pad them all to one length") from None
    return parts[0].replaced(whole)


def _site(call: Call, at: str | None) -> Path:
    found = call.tensors()
    floats = [path for path, x in found.items() if x.is_floating_point() and at in (None, path[-1])]
    if at is not None and not floats:
        raise InputError(f"at='{at}' is not a floating-point input; the inputs are {[path[-1] for path in found]}")
    path = next((path for path in floats if at or "mask" not in str(path[-1])), next(iter(found)))
    check_input(found[path])
    return path


def _is_pair(data: Any) -> bool:
    return isinstance(data, list | tuple) and len(data) == 2 and hasattr(data[0], "shape")


def table(data: Any) -> Any:
    """The inputs of (inputs, labels), or None if the data come in another form."""
    return data[0] if _is_pair(data) else None


def read(name: str, data: Any, model: nn.Module, at: str | None, columns: Sequence[str] | None) -> Split:
    """The rows of `data`. A DataFrame is put in the order of `columns`."""
    is_pair = _is_pair(data)
    try:
        data = (arrays.in_order(data[0], columns, "the inputs"), data[1]) if is_pair else data
        if is_pair and len(data[0]) != len(data[1]):
            raise InputError(f"there are {len(data[0])} inputs and {len(data[1])} labels")
        found = list(batches(model, [data] if is_pair else data, device=torch.device("cpu")))
        if any(labels is None for _, _, labels in found):
            raise InputError("there are no labels; give (inputs, labels), or batches of them")
        call = _joined([call for call, _, _ in found])
        labels = np.concatenate([np.atleast_1d(arrays.label_array(y)) for _, _, y in found])
        split = Split(name, call, _site(call, at), np.array(labels.tolist()) if labels.dtype == object else labels)
        if (counts := {len(x) for x in call.tensors().values()}) != {len(labels)}:
            raise InputError(f"there are {' or '.join(map(str, counts))} inputs and {len(labels)} labels")
        if missing := [
            k for k, y in enumerate(labels.ravel().tolist()) if y is None or y != y or y in (np.inf, -np.inf)
        ]:
            raise InputError(f"label {missing[0] // labels[:1].size} (counting from 0) is missing or infinite")
        if not split.x.isfinite().all():
            raise InputError(f"input {int((~split.x.isfinite()).nonzero()[0, 0])} (counting from 0) is not finite")
        if len(labels) < FEWEST:
            raise InputError(f"a comparison needs at least {FEWEST} rows, and there are {len(labels)}")
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return split


def _fingerprints(x: Tensor) -> list[bytes]:
    return [hashlib.blake2b(row.float().numpy().tobytes(), digest_size=16).digest() for row in x]


def leaks(tests: list[Split], train: Split, pairs: list[Tensor], what: str) -> Iterator[str]:
    """Notes on test rows that training or the estimate saw. Far more than the data's own repeats is an error.

    The estimate saw `pairs`, which messages call `what`.
    """
    own = _fingerprints(train.x)
    repeats = 1 - len(set(own)) / len(own)
    sources = {"training rows": set(own), what: {mark for x in pairs for mark in _fingerprints(x)}}
    for test in tests:
        marks = _fingerprints(test.x)
        for source, seen in sources.items():
            shared = sum(mark in seen for mark in marks)
            said = f"{shared} of the {len(marks)} rows of {test.name} are also among the {source}"
            if shared / len(marks) > 0.2 + 2 * repeats:
                raise InputError(f"{said}; hold the test rows out from training and from the estimate")
            if shared:
                yield f"{said}, so the scores may be too good."

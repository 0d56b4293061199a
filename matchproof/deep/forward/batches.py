"""Turns a tensor, a dict, a data set or any iterable of batches into forward passes and their labels."""

import inspect
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from matchproof.deep.forward.calls import Call, Path
from matchproof.errors import InputError

# The most rows in one pass.
ROWS = 512
_LABEL_KEYS = ("labels", "label")


def _parameters(encoder: nn.Module) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(encoder.forward).parameters.values())
    except ValueError:  # TorchScript
        return [inspect.Parameter("x", inspect.Parameter.POSITIONAL_ONLY)]


def _required(parameters: list[inspect.Parameter]) -> list[str]:
    return [p.name for p in parameters if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD]


def _call(inputs: Any, parameters: list[inspect.Parameter], label: str | None) -> tuple[Call, Any]:
    """The call for these inputs, and any labels in them. A dict is spread over keywords, unless it is taken whole."""
    required = _required(parameters)
    if not isinstance(inputs, Mapping):
        spread = isinstance(inputs, list | tuple) and (len(parameters) > 1 or not required)
        return Call(tuple(inputs) if spread else (inputs,), {}), None
    key = label or next((key for key in _LABEL_KEYS if key in inputs), None)
    if label and label not in inputs:
        raise InputError(f"labels='{label}' is not among the batch's keys, which are {list(inputs)}")
    if len(required) == 1 and required[0] not in inputs:
        return Call((inputs,), {}), inputs.get(key)
    if missing := [name for name in required if name not in inputs]:
        raise InputError(f"the encoder needs '{missing[0]}', but the batch has only {list(inputs)}")
    takes_any, names = any(p.kind is p.VAR_KEYWORD for p in parameters), {p.name for p in parameters}
    kept = {k: v for k, v in inputs.items() if k in required or (k != key and (takes_any or k in names))}
    return Call((), kept), inputs.get(key)


def _call_and_labels(batch: Any, parameters: list[inspect.Parameter], label: str | None) -> tuple[Call, Any]:
    """The call and the labels of a batch.

    A tuple holds the encoder's required arguments, or one tuple or dict of arguments, and then the labels.
    """
    if isinstance(batch, Call):
        return batch, None
    if not isinstance(batch, list | tuple) or not batch:
        return _call(batch, parameters, label)
    taken = max(len(_required(parameters)), 1) if _is_array(batch[0]) else 1
    if len(batch) < taken:
        raise InputError(f"the encoder takes {taken} inputs, but a batch has {len(batch)}")
    call, labels = _call(batch[0] if taken == 1 else batch[:taken], parameters, label)
    return call, batch[taken] if len(batch) > taken else labels


def _each_batch(data: Any, parameters: list[inspect.Parameter]) -> Iterable[Any]:
    """The batches of the data, which may be just one."""
    if isinstance(data, Dataset) and not isinstance(data, Iterable):
        return DataLoader(data, ROWS)
    if isinstance(data, tuple):
        # Only its parts tell x.split(64) from (x, labels).
        kinds = {(part.shape[1:], str(getattr(part, "dtype", ""))) if _is_array(part) else type(part) for part in data}
        return data if len(kinds) == 1 and len(_required(parameters)) < 2 else [data]
    if isinstance(data, list) and len(data) == 2 and all(map(_is_array, data)) and data[0].ndim > data[1].ndim:
        return [data]  # One batch from a DataLoader.
    if _is_array(data) or isinstance(data, Mapping):
        return [data]
    if isinstance(data, str | bytes) or not isinstance(data, Iterable):
        raise InputError(f"the data must be a tensor, a dict or an iterable of batches, not {type(data).__name__}")
    return data


def batches(
    encoder: nn.Module, data: Any, label: str | None = None, *, device: torch.device | None = None
) -> Iterator[tuple[Call, int, Any]]:
    """Each pass, on the encoder's device and in its precision, with its number of rows and its labels, if any."""
    parameters, seen = _parameters(encoder), 0
    device = device or next((p.device for p in encoder.parameters()), None)
    precisions = {p.dtype for p in encoder.parameters() if p.is_floating_point()}

    def placed(_: Path, leaf: Any) -> Any:
        if not isinstance(leaf, Tensor):
            return leaf
        if leaf.is_floating_point() and leaf.layout == torch.strided and leaf.isnan().any():
            row = seen + int(leaf.isnan().nonzero()[0, :1].sum())
            raise InputError(f"input {row} (counting from 0) has a NaN; drop it or fill it in")
        if leaf.is_floating_point():
            return leaf.detach().to(device=device, dtype=next(iter(precisions)) if len(precisions) == 1 else None)
        # Lengths stay where they are, since packing needs them on the host.
        return leaf.to(device=device) if leaf.ndim > 1 else leaf

    for batch in _each_batch(data, parameters):
        call, labels = _call_and_labels(batch, parameters, label)
        call = call.changed(lambda _, leaf: _tensor(leaf))
        count = next((len(tensor) for tensor in call.tensors().values() if tensor.ndim), None)
        if count is None:
            raise InputError(f"a batch must hold a tensor with a row for each input, but this is {batch!r:.60}")
        for start in range(0, count, ROWS):
            rows = slice(start, min(start + ROWS, count))
            part = call.rows(rows, count) if count > ROWS else call
            own_labels = labels[rows] if labels is not None and count > ROWS else labels
            yield part.changed(placed), rows.stop - start, own_labels
            seen += rows.stop - start
    if not seen:
        raise InputError("the data is empty; a generator that was already used once must be made again")


def _is_array(thing: Any) -> bool:
    return hasattr(thing, "__array__") and hasattr(thing, "shape")


def _tensor(leaf: Any) -> Any:
    """An array or a data frame of numbers, as a tensor."""
    if isinstance(leaf, Tensor) or not _is_array(leaf) or (array := np.asarray(leaf)).dtype.kind not in "biuf":
        return leaf
    return torch.from_numpy(np.require(array, array.dtype.newbyteorder("="), ["C", "W"]))

"""The three ways to give the recipe its nuisance: pairs, unpaired rows of the target, or an estimate."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from matchproof.deep.forward.batches import ROWS
from matchproof.deep.noise import require_nuisance
from matchproof.deep.recipe.splits import Split
from matchproof.deep.recipe.task import Task
from matchproof.errors import InputError
from matchproof.numerics import arrays
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.domains.estimator import Domains
from matchproof.numerics.estimation.domains.preflight import DomainPreflight
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.numerics.estimation.pairing.checks import require_pairs

Names = Sequence[str] | None


def _joined(parts: list[Any], name: str, train: Split, columns: Names) -> Floats:
    found = [arrays.floats(arrays.batch(arrays.in_order(part, columns, name), name), name) for part in parts]
    for rows in found:
        if np.prod(rows.shape[1:]) != train.x[0].numel() or rows.shape[1:] != found[0].shape[1:]:
            raise InputError(
                f"{name} must have rows of one shape, like the training inputs, {tuple(train.x.shape[1:])}; it has "
                f"shape {rows.shape}"
            )
    return np.concatenate(found)


def pairs(given: Any, train: Split, columns: Names) -> list[Tensor]:
    """The clean and the shifted rows, flattened. Rows that are plainly not pairs are refused."""
    parts = list(given) if isinstance(given, DataLoader | Iterator) else [given]
    if not parts or not all(isinstance(part, list | tuple) and len(part) == 2 for part in parts):
        raise InputError("pairs must be (clean, shifted), two arrays with one sample a row, or a DataLoader of them")
    columns = columns or arrays.column_names(parts[0][0])
    clean, shifted = (_joined([part[k] for part in parts], f"pairs[{k}]", train, columns) for k in (0, 1))
    try:
        require_pairs(clean, shifted, names=("pairs[0]", "pairs[1]"))
    except InputError as error:
        raise InputError(f"{error}. The recipe takes unpaired rows as target=") from None
    return [torch.from_numpy(x.reshape(len(x), -1)) for x in (clean, shifted)]


def target(given: Any, train: Split, columns: Names) -> Tensor:
    """The target's rows, flattened. Any labels that come with them are never read."""

    def inputs(batch: Any) -> Any:
        if isinstance(batch, list | tuple) and batch and (np.ndim(batch[0]) > 1 or isinstance(batch[0], Mapping)):
            batch = batch[0]
        if isinstance(batch, Mapping) and train.path[-1] not in batch:
            raise InputError(f"a batch of target lacks the input '{train.path[-1]}'; it has {list(batch)}")
        return batch[train.path[-1]] if isinstance(batch, Mapping) else batch

    given = DataLoader(given, ROWS) if isinstance(given, Dataset) else given
    is_split = isinstance(given, list | tuple) and all(np.ndim(part) == train.x.ndim for part in given)
    if not (parts := list(given) if is_split or isinstance(given, DataLoader | Iterator) else [given]):
        raise InputError("target is empty; give unlabelled rows from under the shift")
    rows = _joined([inputs(part) for part in parts], "target", train, columns)
    return torch.from_numpy(rows.reshape(len(rows), train.x[0].numel()))


def compared(train: Split, task: Task, rows: Tensor, rank: int | None, seed: int) -> DomainPreflight:
    """The estimate from the labelled training rows and the target's. With no nuisance, there is nothing to train."""
    labels = task.targets(train).reshape(len(train.labels), -1)[:, 0]
    if not (found := Domains(rank=rank, seed=seed).update(train.x, rows, source_labels=labels).preflight()):
        raise InputError(f"Domains finds no nuisance, so every arm would be plain training. {found.reason}")
    return found


def given(nuisance: Any, train: Split, columns: Names) -> Nuisance:
    """The user's estimate, in the units of the training rows."""
    require_nuisance(nuisance)
    if nuisance.dimension != (d := train.x[0].numel()):
        raise InputError(f"the nuisance has dimension {nuisance.dimension}, but one flattened input has {d} entries")
    if not nuisance.trace:
        raise InputError("the nuisance is zero, so every arm would be plain training")
    return nuisance.in_column_order(tuple(columns or ()), "the training inputs").for_inputs(train.x)

"""Classes from a user's labels, and from a user's model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from matchproof.errors import InputError, first_line
from matchproof.numerics import arrays
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.preflight.overlap import is_quantity

# A quantity is cut into this many classes of equal size. The model is given this many rows at a time.
BINS, BATCH = 5, 64


def classes(labels: NDArray[Any]) -> NDArray[Any]:
    """The labels as whole numbers from 0. A quantity is put in bins."""
    labels = np.array(labels.tolist())
    values, codes = np.unique(labels, return_inverse=True)
    if len(values) > BINS and is_quantity(labels, values):
        return np.searchsorted(np.quantile(labels, np.arange(1, BINS) / BINS), labels)
    return codes


def translated(guesses: NDArray[Any], known: NDArray[Any]) -> NDArray[Any]:
    """The source's `known` classes, and then for each target row the commonest among source rows with its guess.

    `guesses` has the source's first. So a model that names the classes otherwise, or by number, is understood.
    """
    table = np.zeros((guesses.max() + 1, known.max() + 2), dtype=int)
    np.add.at(table, (guesses[: len(known)], known), 1)
    # A guess that no source row got becomes a class that the source lacks.
    meaning = np.where(table.any(axis=1), table.argmax(axis=1), known.max() + 1)
    return np.concatenate([known, meaning[guesses[len(known) :]]])


@dataclass(frozen=True, eq=False)
class Labeller:
    """Asks a model about flattened rows, in the form that `update` was given them. `like` is such a batch, empty."""

    predict: Callable[[Any], Any]
    like: Any

    def __call__(self, rows: Floats) -> NDArray[Any]:
        """A label or a number for each row. Of several scores, it is the place of the largest."""
        return np.concatenate([self._batch(rows[start : start + BATCH]) for start in range(0, len(rows), BATCH)])

    def _batch(self, rows: Floats) -> NDArray[Any]:
        try:
            output = self.predict(self._as_given(rows.copy()))
        except (RuntimeError, TypeError, ValueError, IndexError, KeyError) as error:
            raise InputError(f"the model fails on a batch of {len(rows)} of these rows: {first_line(error)}") from error
        if len(shape := np.shape(output)) == 2 and shape[1] > 1:
            output = arrays.floats(output, "the model's output").argmax(axis=1)
        return arrays.tags(output, len(rows), "the model's output")

    def _as_given(self, rows: Floats) -> Any:
        """The rows with the type, the shape and the precision of `like`."""
        like = self.like
        if hasattr(like, "columns"):
            return type(like)({name: rows[:, k] for k, name in enumerate(like.columns)})
        rows = rows.reshape(-1, *like.shape[1:])
        if arrays.is_torch_array(like):
            return like.new_tensor(rows if like.is_floating_point() else _rounded(rows, str(like.dtype)))
        return (rows if like.dtype.kind == "f" else _rounded(rows, str(like.dtype))).astype(like.dtype)


def _rounded(rows: Floats, dtype: str) -> Floats:
    """The nearest values that this type of integer can hold, such as a pixel's 0 to 255."""
    name = dtype.removeprefix("torch.")
    return np.clip(rows.round(), *((0, 1) if name == "bool" else (np.iinfo(name).min, np.iinfo(name).max)))

"""A nuisance's file: safetensors, which holds numbers only and runs no code."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from matchproof import writing
from matchproof.errors import InputError
from matchproof.numerics.arrays import Floats, floats
from matchproof.numerics.estimation.summaries.columns import LEVELS, PER_COLUMN, Columns, Statistics

# A later release may add tensors and keys that can be ignored. Any other change needs a new version.
FORMAT, FORMAT_VERSION = "matchproof.nuisance", 1
STATISTICS = (*PER_COLUMN, "watched", "quantiles", "correlations")


def write(path: Path, factor: Floats, diagonal: Floats | None, columns: Columns | None) -> None:
    parts: dict[str, Any] = {"factor": factor} if diagonal is None else {"factor": factor, "diagonal": diagonal}
    about = {"format": FORMAT, "format_version": str(FORMAT_VERSION)}
    if columns:
        stored = columns.statistics
        about["columns"] = json.dumps(
            {"names": columns.names, "rows": stored and stored.count, "settled": columns.units_stated}
        )
        parts |= {f"column_{name}": getattr(stored, name) for name in STATISTICS if stored}
        parts |= {} if columns.missed is None else {"column_missed": columns.missed}
    # safetensors stores an array's memory as it lies, whatever its strides.
    tensors = {name: np.ascontiguousarray(part, dtype=np.float64) for name, part in parts.items()}
    writing.replace(path, save(tensors, about))


def read(path: Path) -> tuple[Floats, Floats | None, Columns | None]:
    """The factor, the diagonal and the columns that a file holds."""
    try:
        # For the system's own words on a file that cannot be opened.
        path.open("rb").close()
        with safe_open(path, framework="numpy") as file:
            about, names = file.metadata() or {}, file.keys()
            if about.get("format") != FORMAT or "factor" not in names:
                raise InputError("holds no nuisance; give a file made by Nuisance.save or by matchproof estimate")
            if (version := about.get("format_version")) != str(FORMAT_VERSION):
                raise InputError(f"has format_version {version}, not {FORMAT_VERSION}; upgrade matchproof to read it")
            factor, diagonal = file.get_tensor("factor"), file.get_tensor("diagonal") if "diagonal" in names else None
            parts = {name: file.get_tensor(name) for name in names if name.startswith("column_")}
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}") from None
    except (SafetensorError, TypeError) as error:
        raise InputError(f"is not a whole safetensors file ({error}); save the nuisance again") from None
    try:
        columns = _columns(json.loads(about["columns"]), parts, len(factor)) if "columns" in about else None
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"has a damaged record of its columns ({error}); save the nuisance again") from None
    return factor, diagonal, columns


def _columns(about: dict[str, Any], parts: dict[str, Any], d: int) -> Columns:
    """The columns that a file's metadata and tensors describe. It raises ValueError if they do not fit d."""
    names, count, statistics = about["names"], about["rows"], None
    if names is not None and not (isinstance(names, list) and [type(name) for name in names] == [str] * d):
        raise ValueError(f"there must be {d} names")
    if count is not None:
        found = {name: floats(parts[f"column_{name}"], name) for name in STATISTICS}
        watched, quantiles, correlations = map(found.pop, STATISTICS[-3:])
        if correlations.shape not in ((0, 0), (d, d)):
            raise ValueError("the correlations do not fit the columns")
        if type(count) is not int or count < 1 or any(part.shape != (d,) for part in found.values()):
            raise ValueError(f"there must be a count of rows, and statistics of {d} columns")
        if quantiles.shape != (len(LEVELS), *watched.shape[:1]) or not np.array_equal(
            watched, np.intersect1d(watched, range(d))
        ):
            raise ValueError("the quantiles do not fit the columns")
        if not watched.size or min(found["scales"].min(), found["shifts"].min(), np.diff(quantiles, axis=0).min()) < 0:
            raise ValueError("a spread is missing or negative")
        statistics = Statistics(
            count, **found, watched=watched.astype(np.int64), quantiles=quantiles, correlations=correlations
        )
    missed = floats(parts["column_missed"], "missed") if "column_missed" in parts else None
    if missed is not None and (missed.ndim != 2 or len(missed) != d):
        raise ValueError(f"the missed directions must have {d} entries")
    return Columns(tuple(names) if names else None, statistics, bool(about["settled"]), missed)

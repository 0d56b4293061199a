"""How a report holds a large vector or matrix: {"shape": [1000], "entries": ["3", "1"]}.

The last entry, row or column of `entries` repeats to the end. If a matrix has a `diagonal`, that stands in place of
the last entry wherever it would repeat on the diagonal. So the identity has "entries": [["0"]] and "diagonal": "1".
"""

from collections.abc import Mapping, Sequence
from typing import Any

Compact = Mapping[str, Any]


def written(rows: Sequence[Sequence[str]], shape: Sequence[int]) -> dict[str, Any]:
    """The stored form of a value, from its first rows and columns, of which the last few must already repeat."""
    kept, diagonal = [list(row) for row in rows], {}
    is_square = len(shape) == 2 and shape[0] == shape[1] and len(kept) == len(kept[0])
    if is_square and kept[-1][-1] != kept[-1][-2]:
        diagonal = {"diagonal": kept[-1][-1]}
        for n in range(1, len(kept)):
            core = [row[:n] for row in kept[:n]]
            core[-1][-1] = kept[-1][-2]
            if first({"shape": shape, "entries": core, **diagonal}, len(kept), len(kept)) == kept:
                kept = core
                break
    else:
        while len(kept) > 1 and kept[-1] == kept[-2]:
            kept.pop()
        while len(kept[0]) > 1 and all(row[-1] == row[-2] for row in kept):
            kept = [row[:-1] for row in kept]
    return {"shape": list(shape), "entries": kept if len(shape) == 2 else [row[0] for row in kept], **diagonal}


def core(stored: Compact) -> list[list[Any]]:
    return stored["entries"] if len(stored["shape"]) == 2 else [[x] for x in stored["entries"]]


def entry(stored: Compact, i: int, j: int) -> Any:
    rows = core(stored)
    if "diagonal" in stored and i == j >= len(rows) - 1:
        return stored["diagonal"]
    return rows[min(i, len(rows) - 1)][min(j, len(rows[0]) - 1)]


def row(stored: Compact, i: int, columns: int) -> list[Any]:
    start = core(stored)[min(i, len(core(stored)) - 1)]
    whole = (start + start[-1:] * (columns - len(start)))[:columns]
    if i < columns:
        whole[i] = entry(stored, i, i)
    return whole


def first(stored: Compact, rows: int, columns: int) -> list[list[Any]]:
    return [row(stored, i, columns) for i in range(rows)]


def excerpt(stored: Compact) -> list[list[Any]]:
    """Enough rows and columns to show the pattern, and the last. None stands for those left out."""

    def shown(n: int, distinct: int) -> list[int | None]:
        return [*range(n)] if n <= distinct + 3 else [*range(distinct + 1), None, n - 1]

    rows, columns = map(shown, (*stored["shape"], 1), (len(core(stored)), len(core(stored)[0])))
    return [[None if i is None or j is None else entry(stored, i, j) for j in columns] for i in rows]

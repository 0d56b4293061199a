"""Pairs of functions, labelled as clones or not: BigCloneBench, or pairs made from Python's standard library."""

import json
import platform
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from matchproof.deep.runner.splits import INVENTED, Origin, Splits
from matchproof.errors import InputError
from matchproof.papers.matching.data import standard_library, text_files
from matchproof.papers.matching.data.code_tokens import Code, from_java
from matchproof.papers.matching.data.columns import Columns
from matchproof.papers.matching.data.constructed_clones import Pair, pairs
from matchproof.papers.matching.data.files import Source
from matchproof.papers.matching.data.provenance import fingerprint
from matchproof.papers.matching.data.search import candidates, not_found

_FUNCTIONS, _LISTS = "data.jsonl", ("train.txt", "valid.txt", "test.txt")
_ADVICE = (
    "Get the folder Code-Code/Clone-detection-BigCloneBench/dataset (data.jsonl, train.txt, valid.txt, test.txt) from "
    "https://github.com/microsoft/CodeXGLUE. The stand-in, made from Python's standard library, needs no files."
)


@dataclass(frozen=True)
class Clones(Columns):
    """Pairs of functions. A label is 1 for a clone."""

    first: Sequence[Code]
    second: Sequence[Code]
    labels: NDArray[np.int64]


def load(path: Path, count: int, *, papers: bool = False) -> Splits[Clones]:
    """`count` pairs to train on, and a quarter as many each to validate and to test.

    Without `papers`, BigCloneBench is read only if `path` is its own folder, archive or file.
    """
    if count < 8:
        raise InputError(f"at least 8 training pairs are needed for both labels to be in every split, not {count}")
    counts, path = (count, count // 4, count // 4), Path(path).expanduser()
    folder = path.parent if path.name in (_FUNCTIONS, *_LISTS) and path.is_file() else path
    for source in candidates(folder, ["bigclonebench", "codexglue"]):
        if papers or source.path == folder:
            names = set(source.names)
            for prefix in (name.removesuffix(_FUNCTIONS) for name in source.names if name.endswith(_FUNCTIONS)):
                if any(prefix + name in names for name in _LISTS):
                    return _big_clone_bench(source, prefix, counts)
    if papers:
        not_found(path, "BigCloneBench", _ADVICE)
    return _stand_in(counts)


def invented() -> Splits[Clones]:
    """Functions put together from a few statements."""
    rng, functions = random.Random(0), list[standard_library.Function]()
    bodies = ("A = A + 1", "B = B * A", "if A: B = 0", "for C in A: B += C", "while B: B -= 2", "C = [A, B]", "del C")
    for k in range(48):
        a, b, c = rng.sample(["left", "right", "size", "item", "node", "text", "count", "path", "key"], 3)
        text = "\n ".join([f"def step{k}(A, B):", *rng.sample(bodies, 3), "return B"])
        functions += standard_library.parse("invented", text.replace("A", a).replace("B", b).replace("C", c))
    groups = functions[:24], functions[24:36], functions[36:]
    train, validation, test = (_clones(pairs(group, 2 * len(group), k)) for k, group in enumerate(groups))
    return Splits(train, validation, test, INVENTED)


def _clones(rows: list[Pair]) -> Clones:
    first, second, labels = zip(*rows, strict=True)
    return Clones(first, second, np.array(labels, np.int64))


def _digest(splits: list[Clones]) -> str:
    codes = [" ".join(code.tokens) for split in splits for code in (*split.first, *split.second)]
    return fingerprint(codes, *(split.labels for split in splits))


def _stand_in(counts: tuple[int, int, int]) -> Splits[Clones]:
    functions = standard_library.functions()
    sizes = Counter(function.module.partition(".")[0] for function in functions)
    if len(sizes) < 20:
        raise InputError(f"this Python has too little of its standard library as source files. {_ADVICE}")
    # A package goes whole to the split that is furthest from its share, since its modules resemble each other.
    room, split_of = [share * len(functions) for share in (0.7, 0.15, 0.15)], {}
    for package, size in sizes.most_common():
        split_of[package] = k = room.index(max(room))
        room[k] -= size
    groups = [[f for f in functions if split_of[f.module.partition(".")[0]] == k] for k in range(3)]
    splits = [_clones(pairs(groups[k], counts[k], k)) for k in range(3)]
    notes = (
        "This is a weak stand-in for BigCloneBench: its labels are made by construction, and nobody judged them.",
        "A clone is a lightly edited copy that keeps its names, not another programmer's version of the same task.",
        "The functions are short and in Python, not Java, and half the pairs are clones.",
    )
    name = f"functions of Python {platform.python_version()}'s standard library"
    credit = "Code by the Python Software Foundation and contributors; PSF licence. Labels made by construction."
    return Splits(splits[0], splits[1], splits[2], Origin(name, credit, _digest(splits), notes=notes))


def _big_clone_bench(source: Source, prefix: str, counts: tuple[int, int, int]) -> Splits[Clones]:
    texts = _java(source, prefix + _FUNCTIONS)
    code = cache(lambda index: from_java(texts[index]))
    splits, seen = [], set[frozenset[str]]()
    for name, count in zip((prefix + name for name in _LISTS), counts, strict=True):
        lines, rows = text_files.lines(source, name), list[Pair]()
        for k, line in (lines[j] for j in np.random.default_rng(0).permutation(len(lines))):
            with text_files.at_line(source.place(name), k):
                first, second, label = text_files.fields(line, 3)
                if label not in ("0", "1"):
                    raise ValueError(f"the label is '{label[:40]}', not 0 or 1")
                if unknown := [index for index in (first, second) if index not in texts]:
                    raise ValueError(f"there is no function {unknown[0][:40]} in {_FUNCTIONS}")
            # A pair that is listed again, in either order, must not be in two splits.
            if (pair := frozenset((first, second))) not in seen:
                seen.add(pair)
                rows.append((code(first), code(second), int(label)))
            if len(rows) == count:
                break
        if not rows:
            raise InputError(f"{source.place(name)}: lists no pairs of its own. Download it again.")
        splits.append(_clones(rows))
    sizes = " / ".join(f"{len(split):,}" for split in splits)
    notes = (f"Fixed random samples of {sizes} pairs from CodeXGLUE's splits; the paper's sample is not published.",)
    credit = "BigCloneBench by Svajlenko et al. 2014, as filtered by Wang et al. 2020 for CodeXGLUE; C-UDA licence."
    origin = Origin("BigCloneBench", credit, _digest(splits), is_original=True, notes=notes)
    return Splits(splits[0], splits[1], splits[2], origin)


def _java(source: Source, name: str) -> dict[str, str]:
    """The text of each function, by its index."""
    texts = {}
    for k, line in text_files.lines(source, name):
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise text_files.fault(source.place(name), k, f"it is not JSON ({getattr(error, 'msg', error)})") from None
        if not isinstance(entry, dict) or "idx" not in entry or not isinstance(entry.get("func"), str):
            raise text_files.fault(source.place(name), k, 'it needs an "idx", and a function as text under "func"')
        texts[str(entry["idx"])] = entry["func"]
    return texts

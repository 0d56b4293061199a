"""CIFAR-10 in its binary layout."""

from pathlib import Path
from typing import NoReturn

import numpy as np

from matchproof.deep.runner.splits import Origin, Splits
from matchproof.errors import InputError
from matchproof.papers.matching.data.files import Source, damaged
from matchproof.papers.matching.data.image_decoding import Size
from matchproof.papers.matching.data.labelled_images import Labelled, Pixels, with_validation
from matchproof.papers.matching.data.provenance import checked_splits, original_if_whole
from matchproof.papers.matching.data.search import candidates, not_found

CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")
RECORD = 1 + 3 * 32 * 32
ADVICE = (
    "CIFAR-10 is cifar-10-binary.tar.gz from https://www.cs.toronto.edu/~kriz/cifar.html: "
    "data_batch_<n>.bin (one is enough for a small run) beside test_batch.bin."
)


def load(path: Path, size: Size, *, papers: bool = False) -> Splits[Labelled]:
    return find(path, size, papers=papers) or refuse(path, "CIFAR-10", ADVICE)


def find(path: Path, size: Size, *, papers: bool = False) -> Splits[Labelled] | None:
    """The copy under `path`, if there is one. Of a whole and a partial copy, `papers` takes the whole one."""
    other = None
    for found in filter(None, (_read(source, size) for source in candidates(path, ["cifar"]))):
        if found.origin.is_original == papers:
            return found
        other = other or found
    return other


def refuse(path: Path, what: str, advice: str) -> NoReturn:
    """Raises the error for a missing data set, or for CIFAR-10's pickles if they are there."""
    for source in candidates(path, ["cifar"]):
        if name := source.find(r"data_batch_\d+"):
            cause = "CIFAR-10's Python version is made of pickles, which can run code"
            raise InputError(f"{source.place(name)}: {cause}. {ADVICE}")
    not_found(path, what, advice)


def _read(source: Source, size: Size) -> Splits[Labelled] | None:
    batches = source.fullest_copy(r"data_batch_\d+\.bin")
    if not batches:
        return None
    names = [match.string for match in batches]
    test_name = names[0][: batches[0].start()] + "test_batch.bin"
    if test_name not in source.names:
        raise InputError(f"{source.place(test_name)}: no such file. {ADVICE}")
    train, test = _records(source, names), _records(source, [test_name])
    origin = Origin("CIFAR-10", "Krizhevsky 2009; no licence stated", source.digest([*names, test_name]))
    origin = original_if_whole(origin, len(train[1]) + len(test[1]), 60_000, "images")
    return checked_splits(source.place(), with_validation(train, test, CLASSES, size), origin)


def _records(source: Source, names: list[str]) -> Pixels:
    batches = []
    for name in names:
        content = source.read(name)
        if not content or len(content) % RECORD:
            raise damaged(source.place(name), f"{len(content):,} bytes are no whole number of {RECORD:,}-byte images")
        batches.append(np.frombuffer(content, np.uint8).reshape(-1, RECORD))
        if (label := batches[-1][:, 0].max()) >= len(CLASSES):
            raise damaged(source.place(name), f"a label is {label}, and the largest should be 9")
    records = np.concatenate(batches)
    return np.moveaxis(records[:, 1:].reshape(-1, 3, 32, 32), 1, 3), records[:, 0]

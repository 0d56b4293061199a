"""Chooses between the paper's data set and its stand-in, by the names of the files that are there."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence, Sized
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from matchproof.deep.runner.splits import Origin, Splits
from matchproof.errors import InputError
from matchproof.papers.matching.data.files import Source, candidates

T = TypeVar("T")
S = TypeVar("S", bound=Sized)


def first(path: Path, hints: Sequence[str], read: Callable[[Source], T | None], parts: Sequence[str] = ()) -> T | None:
    """What `read` makes of the first place that has its layout."""
    return next((found for source in candidates(path, hints, parts) if (found := read(source)) is not None), None)


def either(published: Callable[[], T | None], stand_in: Callable[[], T | None], papers: bool) -> T | None:
    return (published() or stand_in()) if papers else (stand_in() or published())


def copies(source: Source, pattern: str) -> dict[str, list[re.Match[str]]]:
    """The names that end in `pattern`, by the folders that wrap them. A match's `string` is the whole name."""
    compiled = re.compile(f"(?:^|(?<=/))(?:{pattern})$", re.IGNORECASE)
    found = defaultdict(list)
    for name in source.names:
        if match := compiled.search(name):
            found[name[: match.start()]].append(match)
    return dict(found)


def fullest(source: Source, pattern: str) -> list[re.Match[str]]:
    """Of one copy only: some downloads hold a data set twice, which would put an image in two splits."""
    return max(copies(source, pattern).values(), key=len, default=[])


def named(source: Source, pattern: str) -> str | None:
    """The least deeply wrapped name that ends in `pattern`."""
    return min((matches[0].string for matches in copies(source, pattern).values()), key=len, default=None)


def stem(name: str) -> str:
    """A list names an image by this, since the file may have been saved again with another extension."""
    return posixpath.splitext(posixpath.basename(name))[0]


def as_papers(origin: Origin, found: int, published: int, unit: str) -> Origin:
    """Part of the paper's data set is not the paper's data set. Copies in use do differ by a few files."""
    if found >= 0.98 * published:
        return replace(origin, is_original=True)
    return replace(origin, notes=(f"This copy has {found:,} of the {published:,} {unit}.", *origin.notes))


def filled(place: str, parts: Iterable[S], origin: Origin) -> Splits[S]:
    train, validation, test = parts
    for name, part in (("training", train), ("validation", validation), ("test", test)):
        if not len(part):
            raise InputError(f"{place}: too little of {origin.name} is there to leave a {name} set. Get all of it.")
    return Splits(train, validation, test, origin)

"""Finds the data inside an installed package."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from matchproof.papers.matching.data.files import Source


def installed(package: str) -> Iterator[Source]:
    """The package is not imported, so its own dependencies need not be there."""
    spec = find_spec(package)
    for folder in (spec and spec.submodule_search_locations) or ():
        yield Source(Path(folder))

"""Looser spellings of column names, by which two tables' columns are matched."""

import re
from collections.abc import Sequence
from itertools import takewhile


def letters(names: Sequence[str]) -> list[str]:
    """The letters and digits of each name, in lower case. R writes air.temp for "air temp"."""
    return [re.sub(r"[\W_]", "", name.casefold()) for name in names]


def stems(names: Sequence[str]) -> list[str]:
    """The letters of each name, without what all begin or end with, such as a folder or "_shifted"."""
    found = letters(names)
    for _ in ("start", "end"):
        shared = len(list(takewhile(lambda column: len(set(column)) == 1, zip(*found, strict=False))))
        found = [stem[shared:][::-1] for stem in found]
    return found

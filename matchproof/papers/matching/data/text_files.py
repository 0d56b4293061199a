"""Text, tables and rows of numbers from a data set's files, however an editor or a spreadsheet saved them."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from matchproof.errors import InputError
from matchproof.papers.matching.data.files import Source
from matchproof.reading import decode
from matchproof.tables.files.sheet import folded


@dataclass(frozen=True)
class Header:
    """The heading of a table. `line` counts from 1, and `names` are folded."""

    line: int
    delimiter: str
    names: list[str]
    columns: list[int]

    def needed(self, cells: list[str]) -> list[str]:
        """A row's cells in the needed `columns`, or else a ValueError."""
        if len(cells) <= max(self.columns) or any(cells[len(self.names) :]):
            raise ValueError(f"there are {len(cells)} cells under {len(self.names)} column names")
        return [cells[column] for column in self.columns]


def decoded(data: bytes, place: str) -> str:
    try:
        return decode(data).replace("\ufeff", "")
    except InputError as error:
        raise InputError(f"{place}: {error}.") from None


def lines(source: Source, name: str) -> list[tuple[int, str]]:
    """The lines that are not blank, each with its number."""
    text = decoded(source.read(name), source.place(name))
    return [(k, stripped) for k, line in enumerate(text.split("\n"), 1) if (stripped := line.strip())]


def listed(source: Source, name: str, pattern: str, expected: str, *, header: str = "") -> Iterator[re.Match[str]]:
    """Each line's match of `pattern`. A line that says nothing, or is the `header`, is passed over."""
    for number, line in lines(source, name):
        if match := re.search(pattern, line):
            yield match
        elif re.search(r"\w", line) and not (header and header.lower() in line.lower()):
            raise fault(source.place(name), number, f"expected {expected}, and found {line[:60]!r}")


def fault(place: str, line: int, cause: object) -> InputError:
    return InputError(f"{place}, line {line}: {cause}. Correct it, or download the file again.")


@contextmanager
def at_line(place: str, line: int) -> Iterator[None]:
    """Turns a ValueError, whose text is a cause for users, into the fault of this line."""
    try:
        yield
    except (ValueError, csv.Error) as error:
        raise fault(place, line, error) from None


def header(first_lines: Iterable[str], needed: Sequence[str], place: str) -> Header:
    """The line that names the most of the needed columns. It also tells the delimiter, which the cells cannot."""
    wanted = {folded(name) for name in needed}
    readings = (
        (k, delimiter, [folded(cell.strip().strip('"')) for cell in line.split(delimiter)])
        for k, line in enumerate(first_lines, 1)
        for delimiter in ",;\t|"
    )
    number, delimiter, names = max(readings, key=lambda found: len(wanted & set(found[2])), default=(1, ",", []))
    for name in needed:
        if (times := names.count(folded(name))) != 1:
            raise fault(place, number, f"the header has {'more than one' if times else 'no'} column '{name}'")
    return Header(number, delimiter, names, [names.index(folded(name)) for name in needed])


def table(source: Source, name: str, needed: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """Each row's first line, and its cells under their folded column names."""
    place = source.place(name)
    text = unicodedata.normalize("NFC", decoded(source.read(name), place)).split("\n")
    top = header(text[:20], needed, place)
    body = io.StringIO("\n".join(text[top.line :]))
    reader = csv.reader(body, delimiter=top.delimiter, skipinitialspace=True, strict=True)
    rows, line = [], top.line + 1
    try:
        for cells in reader:
            if any(cells := [" ".join(cell.split()) for cell in cells]) and list(map(folded, cells)) != top.names:
                with at_line(place, line):
                    top.needed(cells)
                rows.append((line, dict(zip(top.names, cells, strict=False))))
            line = top.line + reader.line_num + 1
    except csv.Error as error:
        raise fault(place, line, f"a quotation mark is left open or misplaced ({error})") from None
    return rows


def floats(words: Sequence[str]) -> list[float]:
    """Finite numbers, or else a ValueError. They may have decimal commas, or the `*^` of Mathematica's exponents."""
    # Plain numbers are read several times faster.
    with suppress(ValueError):
        if math.isfinite(sum(values := list(map(float, words)))):
            return values
    return list(map(_float, words))


def _float(word: str) -> float:
    with suppress(ValueError):
        if math.isfinite(value := float(word.replace("*^", "e").replace(",", ".").replace("−", "-"))):
            return value
    raise ValueError(f"'{word[:40]}' is not a finite number")


def fields(line: str, width: int) -> list[str]:
    """The line's `width` fields, or else a ValueError. Commas separate only where nothing else gives that many."""
    if len(words := line.split()) == width and not words[0].endswith((",", ";", '"')):
        return words
    for separators in (r'\s;|"', r'\s;|",'):
        if len(words := re.findall(f"[^{separators}]+", line)) == width and not words[0].endswith(","):
            return words
    raise ValueError(f"there are {len(words)} values, not {width}")


def numbers(source: Source, name: str, width: int) -> NDArray[np.float64]:
    """The rows of a file without a header, of `width` numbers a line."""
    rows, place = [], source.place(name)
    for k, line in lines(source, name):
        with at_line(place, k):
            rows.append(np.array(floats(fields(line, width))))
    return np.array(rows).reshape(-1, width)

"""Splits delimited text into rows of cells, with the `csv` module.

The delimiter is chosen here because it is tied to the decimal mark: "1,5;2,5" has two numbers. `csv.Sniffer` and
CleverCSV do not know that the cells are numbers, and cut some such files at their commas.
"""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass

from matchproof.errors import InputError
from matchproof.tables.files.numbers import Cell, is_number

SAVE_AS = "save the data as CSV, xlsx, NPY or NPZ"

# Where two of these split the file equally well, the earlier one wins.
_DELIMITERS = ("\t", ";", "|", ",", " ")
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f]")
_MARKUP = {"JSON or a printed list": r'\s*(?:\[\s*[\[{]|\{\s*")', "HTML or XML": r"(?i)\s*<(?:[?!]|html|table|meta)"}
# As in "1,5, 2,25", where only a comma with a space after it separates.
_SPACED = re.compile(r" *-?\d+(,\d+)?(, +-?\d+(,\d+)?)+ *")
# NumPy writes its header as a comment.
_COMMENT = re.compile(r"^# +(?=[^\s,;|])", re.MULTILINE)
_FENCE = re.compile(r"^```\w*$", re.MULTILINE)


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[Cell]
    is_comment: bool = False


@dataclass(frozen=True)
class Grid:
    """The rows that hold anything. `delimiter` is None for a workbook."""

    rows: list[Row]
    delimiter: str | None = None
    notes: tuple[str, ...] = ()


def from_text(text: str, decimal: str | None) -> Grid:
    """The cells of delimited text. The delimiter is the one under which most of the last lines reads as numbers."""
    text = _FENCE.sub("", normalised(text))
    _require_delimited(text)
    if declared := re.match(r'"?sep=(.)"?[,;]*\n', text):
        return Grid(_split("\n" + text[declared.end() :], declared[1]), declared[1])
    lines = [line for line in text[-500_000:].split("\n")[len(text) > 500_000 :] if line.strip()][-40:]
    sample = "\n".join(lines) or text.rstrip().rpartition("\n")[2]
    if decimal != "." and lines and all(_SPACED.fullmatch(line) and re.search(r"\d,\d", line) for line in lines[-3:]):
        return Grid(_split(text.replace(", ", ";"), ";"), ";")
    possible = [d for d in _DELIMITERS if d != decimal or '"' in sample]
    delimiter = max(possible, key=lambda d: _share_of_numbers(sample, d))
    rows = _split(text, delimiter)
    if delimiter == "," and decimal is None and _may_be_one_column(rows):
        raise InputError(
            f"line {rows[-1].line} could be two numbers, or one with a decimal comma; give the mark with --decimal"
        )
    # A spreadsheet that took each line for one cell saves it in quotes.
    if rows and all(len(row.cells) == 1 for row in rows) and not is_number(rows[-1].cells[0]) and '"' in sample:
        inner = {row.line: str(row.cells[0]) for row in rows}
        unwrapped = "\n".join(inner.get(line, "") for line in range(1, rows[-1].line + 1))
        if len(unwrapped) < len(text.rstrip()):
            return from_text(unwrapped, decimal)
    return Grid(rows, delimiter)


def normalised(text: str) -> str:
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text))


def _require_delimited(text: str) -> None:
    if re.search(r"[\x00-\x08\x0e-\x19]", text[:10_000]) or "\0" in text:
        raise InputError(f"is not text; {SAVE_AS}")
    if kind := next((kind for kind, start in _MARKUP.items() if re.match(start, text)), None):
        raise InputError(f"is {kind}; {SAVE_AS}")
    if text.count('"') % 2 and text[: (last := text.rindex('"'))][-1:] in "\n,;\t|":
        line = text.count("\n", 0, last) + 1
        raise InputError(f"line {line}: a quotation mark is left open; close it or remove it")


def _may_be_one_column(rows: list[Row]) -> bool:
    """Whether lines such as 1,5 could be one column with decimal commas.

    They could under a single name, or with digits that only a fraction would have, as in 1,05 or -0,5.
    """
    if any(len(row.cells) > 2 for row in rows):
        return False
    lines = [",".join(map(str, row.cells)) for row in rows]
    data = [line for line in lines if re.fullmatch(r"-?\d+(,\d+)?", line)]
    above = lines[: len(lines) - len(data)]
    if not data or any("," in line or is_number(line) for line in above) or lines[len(above) :] != data:
        return False
    return bool(above) or any(re.search(r",0\d|-0,", line) for line in data)


def _share_of_numbers(sample: str, delimiter: str) -> tuple[float, bool]:
    """The share of the sample that this delimiter turns into numbers, and whether it splits most rows."""
    try:
        rows = _split(sample, delimiter)
    except InputError:
        return -1, False
    # By characters, so that cutting "1,5;2,5" at its commas scores badly. A space never beats a real delimiter.
    share = sum(len(str(cell)) + 1 for row in rows for cell in row.cells if is_number(cell)) / (len(sample) + 1)
    splits = 2 * sum(len(row.cells) > 1 for row in rows) > len(rows)
    return share * (0.8 if delimiter == " " else 1), splits


def _split(text: str, delimiter: str) -> list[Row]:
    if delimiter == " ":
        text = re.sub(r"(?m)^ +|(?<! ) +$", "", text.replace("\t", " "))
    comments = {k for k, line in enumerate(text.split("\n"), 1) if _COMMENT.match(line)} if "# " in text else set()
    text = _COMMENT.sub("", text)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                rows.append(Row(line, list(stripped), line in comments))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}; is a quotation mark left open?") from None
    return rows

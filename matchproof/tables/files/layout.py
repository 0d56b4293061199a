"""Finds the table among a file's rows: what is title, header, data and footer."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise, product, zip_longest

from matchproof.errors import InputError
from matchproof.tables.files.cells import Grid, Row
from matchproof.tables.files.numbers import Cell, has_unit, is_failed, is_missing, is_number, text, value
from matchproof.tables.files.sheet import folded

_TOTAL = re.compile(r"(grand |sub)?(totals?|totale|sum|summe|somme|suma|gesamt):?", re.I)
_SUMMARY = re.compile(
    rf"{_TOTAL.pattern}|(mean|average|avg|mittelwert|moyenne|promedio|median|sd|std|std?\.? ?dev\.?|standard deviation"
    r"|variance|min|max|minimum|maximum|count):?",
    re.I,
)
_RULE = re.compile(r"[-=:+_ ]*")


@dataclass(frozen=True)
class Table:
    """A header, if there is one, and rows of data that all have its width."""

    header: list[str] | None
    rows: list[Row]
    delimiter: str | None
    notes: tuple[str, ...]

    def row_name(self, row: Row) -> str:
        return f"{'line' if self.delimiter else 'row'} {row.line}"

    def column_name(self, k: int) -> str:
        return f"column '{self.header[k]}'" if self.header and self.header[k] else f"column {k + 1}"

    def place(self, row: Row, column: int) -> str:
        return f"{self.row_name(row)}, {self.column_name(column)}"


def find_table(grid: Grid, label: str | None, decimal: str | None) -> Table:
    """The header and the data of a grid, with a note of the rows that were skipped."""
    word = "line" if grid.delimiter else "row"
    rows = [row for row in grid.rows if not _is_rule(row)]
    if all(row.is_comment for row in rows[1:]):
        rows = [Row(row.line, row.cells) for row in rows]
    sample = [row for row in rows if not row.is_comment][-100:]
    sample = [row for row in sample if any(map(_is_amount, row.cells))]
    if not sample:
        raise InputError("holds no numbers" if rows else "is empty")
    counts = Counter(k for row in sample for k, cell in enumerate(row.cells) if _is_amount(cell))
    numeric = [k for k, count in counts.items() if 2 * count >= max(counts.values())]

    def amounts(row: Row) -> int:
        return sum(_is_amount(row.cells[k]) for k in numeric if k < len(row.cells))

    def is_data(row: Row) -> bool:
        filled = [cell for cell in row.cells if cell != ""]
        # A row with gaps is data too, so that it is reported and not skipped.
        broken = len(filled) > 1 and all(_is_amount(cell) or is_missing(cell) for cell in filled)
        broken = broken and filled != ["-"] * len(filled)
        return not row.is_comment and (2 * amounts(row) > len(numeric) or broken)

    preamble = _preamble_length(rows, numeric, is_data)
    start = next((k for k in range(preamble, len(rows)) if is_data(rows[k])), len(rows) - 1)
    # A broken first row must not pass for the header.
    if start and (2 * sum(map(is_number, rows[start - 1].cells)) >= len(numeric) or _has_missing(rows[start - 1])):
        start -= rows[start - 1].line + 1 == rows[start].line and not rows[start - 1].is_comment
    start += _is_numeric_header(rows[start], rows[start + 1 : start + 50], numeric)
    above, body = rows[preamble:start], rows[start:]
    heading = _header_rows(above, len(numeric), label)
    if header := heading[-1] if heading else None:
        early = [row for row in above if row.line > header.line and (amounts(row) or _has_missing(row))]
        body = [row for row in early + body if row.cells != header.cells or is_data(row)]
    else:
        body = [row for row in above if all(is_number(cell) or cell == "" for cell in row.cells)] + body
    body = [row for row in body if not row.is_comment]
    if not body:
        raise InputError("holds no numbers")
    last = next((row for row in reversed(body) if is_data(row)), body[-1])
    # What a blank line sets off from the data may hold a number or two.
    apart = next((row.line for row in body if row.line > last.line), 0) > last.line + 1
    while len(body) > 1 and _is_footer(body, numeric, apart and body[-1].line > last.line):
        body.pop()
    if len(body) > 1 and _is_summary(_TOTAL, body[0], body[1:]):
        del body[0]
    if grid.delimiter == "," and decimal != "." and not header:
        _refuse_cut_numbers(body, above[-1:])
    kept = {row.line for row in body + heading}
    notes = list(grid.notes)
    if skipped := [row for row in rows if row.line not in kept]:
        shown = ", ".join(f"{row.line} ({text(next(c for c in row.cells if c != ''))[:30]})" for row in skipped[:5])
        notes.append(f"skipped {word} {shown}{' and more' if len(skipped) > 5 else ''}: not data")
    if header and any(map(is_number, header.cells)):
        notes.append(f"took the numbers on {word} {header.line} for a header")
    return _rectangular(_column_names(heading) if header else None, body, grid.delimiter, notes)


def _preamble_length(rows: list[Row], numeric: list[int], is_data: Callable[[Row], bool]) -> int:
    """How many rows stand above the header, if a few of them look like data: settings, or the table's size."""
    seen, places = list[Row](), set(numeric)
    for k, row in enumerate(rows[:50]):
        if is_data(row):
            seen.append(row)
        elif seen and 4 * len(seen) < len(rows) - k and len(seen) < 10 and not row.is_comment:
            names = {c for j, c in enumerate(row.cells) if j in places and not _is_amount(c) and not is_missing(c)}
            is_new = all(row.cells != other.cells for other in rows[:k])
            apart = row.line > rows[k - 1].line + 1 or all(_used_width(other.cells) < len(numeric) for other in seen)
            if len(names) >= max(len(numeric), 2) and is_new and apart:
                return k
    return 0


def _fraction_columns(rows: list[Row]) -> list[int]:
    """The columns that could be the digits after a decimal comma, or after one that groups thousands."""

    def is_cut(row: Row, k: int) -> bool:
        return bool(re.fullmatch(r"-?\d+,(\d+|\d{3}\.\d+)", ",".join(map(str, row.cells[k - 1 : k + 1]))))

    return [k for k in range(1, len(rows[0].cells)) if all(is_cut(row, k) for row in rows[:100])]


def _refuse_cut_numbers(rows: list[Row], above: list[Row]) -> None:
    """Refuses a file in which too few names, or digits such as 1,05, show that a comma stood within a number."""
    cuts = _fraction_columns(rows)
    names = [row for row in above if row.line + 1 == rows[0].line and _used_width(row.cells) > 1 and not row.is_comment]
    too_few = any(0 < len(rows[0].cells) - _used_width(row.cells) <= len(cuts) for row in names)
    for row, k in product(rows[:100], cuts):
        if re.fullmatch(r"-0,.*|.*,0\d.*", both := f"{row.cells[k - 1]},{row.cells[k]}") or too_few:
            raise InputError(
                f"line {row.line}: {both} could be two numbers or one; separate the columns by semicolons, or if "
                "every comma separates, say --decimal ."
            )


def _is_amount(cell: Cell) -> bool:
    return is_number(cell) or has_unit(cell)


def _has_missing(row: Row) -> bool:
    """Whether the row holds a marker of a missing value. One "NA" is not enough: it may be a column's name."""
    return (
        any(cell in ("nan", "NaN", "null", "NULL") or is_failed(cell) for cell in row.cells)
        or row.cells.count("NA") > 1
    )


def _is_rule(row: Row) -> bool:
    """Whether the row is a drawn line, as under a Markdown header."""
    return "---" in str(row.cells[-1]) + str(row.cells[len(row.cells) // 2]) and all(
        _RULE.fullmatch(str(cell)) for cell in row.cells
    )


def _is_numeric_header(row: Row, below: list[Row], numeric: list[int]) -> bool:
    """Whether a row of numbers is a header: pandas' 0, 1, 2, or a name followed by years or wavelengths."""
    cells = [row.cells[k] for k in sorted(numeric) if k < len(row.cells)]
    numbers = [number for cell in cells if (number := value(cell, ".")) is not None]
    if not below or not numbers:
        # Names such as 400nm, above plain numbers.
        return bool(below) and any(map(has_unit, cells)) and not any(map(has_unit, below[0].cells))
    if any(a >= b for a, b in pairwise(numbers)):
        return False
    whole = all(text(cell).isdigit() for cell in cells if is_number(cell))
    counting = whole and numbers[0] in (0, 1) and numbers[-1] - numbers[0] == len(numbers) - 1
    if any(not is_number(cell) and not is_missing(cell) for cell in cells):
        return whole and len(numbers) > 2 - counting
    if not counting or row.cells[0] == "":
        return counting
    # The count could be data, unless it is long or the columns below it hold fractions.
    fractions = {k for other in below for k, cell in enumerate(other.cells) if not text(cell).lstrip("-").isdigit()}
    if fractions >= set(numeric):
        return len(numbers) > 3 or (numbers[0] == 0 and len(numbers) > 1 and len(below) > 3)
    after = [value(cell, ".") for cell in below[0].cells]
    return len(numbers) > 3 + 4 * numbers[0] and after != [number + len(numbers) for number in numbers]


def _header_rows(above: list[Row], width: int, label: str | None) -> list[Row]:
    """The header among the rows above the data: no row, one, or two if merged cells left gaps in the upper one.

    Of several full rows, it is the one that has the label, or else the one with the most distinct names.
    """
    if len(above) > 1 and above[-2].line + 1 == above[-1].line and not any(map(is_number, above[-2].cells)):
        both = list(zip_longest(above[-2].cells, above[-1].cells, fillvalue=""))
        groups, names = ([cell for cell in row.cells if cell != ""] for row in above[-2:])
        needs = len(set(names)) < len(names) or any(upper and lower == "" for upper, lower in both[1:])
        is_merged = len(groups) > 1 and any(lower and not upper for upper, lower in both[1:])
        if needs and is_merged and len(both) - both.count(("", "")) >= width:
            return above[-2:]
    full: list[Row] = []
    for row in reversed(above):
        filled = sum(cell != "" for cell in row.cells)
        if filled >= max(width - 1, min(width, 2)) and (not full or row.line == full[0].line - 1):
            full.insert(0, row)
        elif full:
            break

    def merit(row: Row) -> tuple[bool, int]:
        names = {folded(text(cell)) for cell in row.cells} - {""}
        return label is not None and folded(label) in names, len(names)

    return [max(full if width > 2 else full[::-1], key=merit)] if full else []


def _column_names(heading: list[Row]) -> list[str]:
    """The name of each column. Under two rows of headings, a name that repeats gets that of its group before it."""
    lower = [text(cell) for cell in heading[-1].cells]
    if len(heading) == 1:
        return lower
    names, group, counts = [], "", Counter(lower)
    for upper, name in zip_longest(map(text, heading[0].cells), lower, fillvalue=""):
        group = upper or group
        names.append(f"{group} {name}".strip() if name and counts[name] > 1 else name or upper)
    return names


def _is_summary(name: re.Pattern[str], row: Row, others: list[Row]) -> bool:
    """Whether the row starts with such a `name`, and no other does. A class called "mean" would repeat."""
    k, first = next((k, cell) for k, cell in enumerate(row.cells) if cell != "")
    return bool(name.fullmatch(text(first))) and not any(other.cells[k : k + 1] == [first] for other in others)


def _is_footer(rows: list[Row], numeric: list[int], apart: bool) -> bool:
    """Whether the last row is a summary or a note. `apart` says that a blank line sets it off from the data."""
    filled = [cell for cell in rows[-1].cells if cell != ""]
    if _SUMMARY.fullmatch(text(filled[0])):
        return _is_summary(_SUMMARY, rows[-1], rows[:-1])
    if len(numeric) < 2 or any(map(is_missing, filled)) or is_number(filled[0]):
        return False
    is_prose = any(" " in text(cell) and not has_unit(cell) for cell in filled) and not any(map(has_unit, filled))
    is_short = 2 * len(filled) <= len(numeric) + 1 and len(text(filled[0])) > 3
    return apart or (not any(map(is_number, filled)) and (is_prose or is_short))


def _used_width(cells: Sequence[Cell]) -> int:
    return next((k + 1 for k in reversed(range(len(cells))) if cells[k] != ""), 0)


def _rectangular(header: list[str] | None, rows: list[Row], delimiter: str | None, notes: list[str]) -> Table:
    """The table with every row at one width. Remarks in the margin are dropped, and other ragged rows refused."""
    word, remarks = "line" if delimiter else "row", []
    usual, room = Counter(_used_width(row.cells) for row in rows).most_common(1)[0][0], len(header or ())
    if header is not None:
        header = header[: _used_width(header)]
        if len(header) == usual - 1 and _are_row_names(rows, header[0], delimiter):
            header = ["", *header]
    width = usual if header is None else len(header)
    for row in rows:
        beside = [cell for cell in row.cells[width:] if cell != ""]
        # A spreadsheet gives a remark in the margin a column of its own. A stray comma does not.
        if beside and usual <= width and (not delimiter or len(row.cells) <= room) and not any(map(_is_amount, beside)):
            remarks.append(row.line)
        elif beside or (delimiter and len(row.cells) < width):
            cause = "; if numbers hold commas, as decimal commas do, separate the columns by semicolons"
            cause = cause if beside and delimiter == "," else "; correct it, or delete what is not data"
            others = "the header has" if header else "most rows have"
            raise InputError(f"{word} {row.line} has {_used_width(row.cells)} values, but {others} {width}{cause}")
        row.cells[:] = row.cells[:width] + [""] * (width - len(row.cells))
    if remarks:
        notes.append(f"skipped the text beside the table, from {word} {remarks[0]} on")
    return Table(header, rows, delimiter, tuple(notes))


def _are_row_names(rows: list[Row], heading: str, delimiter: str | None) -> bool:
    """Whether the first column holds row names, for which R writes no heading."""
    names = [text(row.cells[0]) for row in rows]
    if len(set(names)) < len(names):
        return False
    if not any(map(is_number, names)) or names == [str(k + 1) for k in range(len(rows))]:
        return True
    is_doubtful = not delimiter or folded(heading).endswith("id") or (delimiter == "," and _fraction_columns(rows))
    return all(map(str.isdigit, names)) and not is_doubtful

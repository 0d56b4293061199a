"""Reads an xlsx workbook into rows of cells, with openpyxl, which tells a formula from its stored result."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

from matchproof.errors import InputError
from matchproof.tables.files.cells import Grid, Row, normalised
from matchproof.tables.files.numbers import NO_RESULT, Cell, is_number

MAX_ROWS, MAX_CELLS = 2**20, 20_000_000


def read(file: IO[bytes], file_name: str, part: str | None) -> Grid:
    """The worksheet named `part`, or else the one visible worksheet that holds numbers."""
    import openpyxl

    load, sheets = partial(openpyxl.load_workbook, file, read_only=True, keep_links=False), {}
    try:
        with warnings.catch_warnings(action="ignore"):
            book, results = load(), None
            for sheet in book.worksheets:
                if sheet.title == part or (part is None and sheet.sheet_state == "visible"):
                    rows = {n: list(map(_cell, values)) for n, values in _filled_rows(sheet)}
                    if any(isinstance(cell, str) and cell[:1] == "=" for cells in rows.values() for cell in cells):
                        results = results or load(data_only=True)
                        _replace_formulas(rows, results[sheet.title])
                    sheets[sheet.title] = [Row(n, cells) for n, cells in rows.items() if cells.count("") < len(cells)]
    except (MemoryError, InputError):
        raise
    except Exception as error:  # openpyxl lets the errors of its XML and zip readers through.
        raise InputError(f"is not a readable xlsx workbook ({error}); save it again, or as CSV") from None
    if part is not None and part not in sheets:
        raise InputError(f"has no such worksheet; it has {', '.join(book.sheetnames)}")
    full = [name for name, rows in sheets.items() if sum(any(map(is_number, row.cells)) for row in rows[:200]) > 1]
    if len(full) > 1:
        example = f"{file_name}:{max(full, key=lambda name: len(sheets[name]))}"
        raise InputError(f"has numbers on the worksheets {', '.join(full)}; pick one, as in {example}")
    name = full[0] if full else max(sheets, key=lambda name: len(sheets[name]), default="")
    return Grid(sheets.get(name, []), notes=(f"read the worksheet '{name}'",) if len(sheets) > 1 else ())


def _filled_rows(sheet: Any) -> Iterator[tuple[int, tuple[Any, ...]]]:
    # Some programs store a wrong size, which would cut the table short or pad it without end.
    sheet.reset_dimensions()
    spanned = 0
    for n, values in enumerate(sheet.values, 1):
        if (spanned := spanned + len(values)) > MAX_CELLS or n > MAX_ROWS:
            raise InputError(
                f"the worksheet '{sheet.title}' spans more than {MAX_ROWS:,} rows or {MAX_CELLS:,} cells; copy the "
                "table to a new workbook, or save it as CSV"
            )
        if values.count(None) < len(values):
            yield n, values


def _replace_formulas(rows: dict[int, list[Cell]], sheet: Any) -> None:
    """Replaces each formula in `rows` by the result that `sheet` stores, or by NO_RESULT.

    A library that writes formulas does not work them out. It stores nothing, or 0 for all of them.
    """
    sheet.reset_dimensions()
    results: dict[tuple[int, int], Cell] = {}
    for n, stored in enumerate(sheet.iter_rows(max_row=max(rows)), 1):
        for k, cell in enumerate(rows.get(n, ())):
            if isinstance(cell, str) and cell[:1] == "=":
                is_absent = stored[k].value is None and stored[k].data_type != "str"
                results[n, k] = NO_RESULT if is_absent else _cell(stored[k].value)
    all_zero = len(results) > 1 and set(results.values()) == {0}
    for (n, k), result in results.items():
        rows[n][k] = NO_RESULT if all_zero else result


def _cell(value: Any) -> Cell:
    if value is None:
        return ""
    if isinstance(value, int | float):
        return float(value)
    # An array formula is an object, with the range that it fills.
    return "=" if hasattr(value, "ref") else normalised(str(value)).strip()

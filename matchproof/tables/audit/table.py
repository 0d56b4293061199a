"""A pasted table as headings, labelled rows and figures, and how a statement names its cells."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise

from matchproof.tables.audit.budget import one_check, spend
from matchproof.tables.audit.figures import Figure, decimal_mark, figures_in
from matchproof.tables.audit.markup import plain_cell
from matchproof.tables.audit.pasted import Line, lines_of
from matchproof.tables.audit.result import Cell, PrintedTable, Row, Spot
from matchproof.theory.language.spelling import ExpressionError, nearest

MAX_LENGTH, MAX_ROW_LENGTH = 200_000, 5_000

_CAPTION = re.compile(r"(?:Table|Tab\.|Tabelle|Tableau|Tabla) ?[A-Z]?\.?\d+[a-z]?[.:] ", re.IGNORECASE)
_CORNER = re.compile(r"(?:method|model|name|approach|algorithm|system|data ?set|task|setting|arm|run)s?", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """A printed table with its figures. `groups` numbers the blocks of rows between rules and section headings."""

    printed: PrintedTable
    figures: dict[tuple[int, int], Figure]
    groups: tuple[int, ...]

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(row.label for row in self.printed.rows)

    def figure(self, row: int, column: int) -> Figure | None:
        """A cell's figure, or None for a dash or a word. Digits that are not understood are an error."""
        text = self.printed.rows[row].cells[column].text
        if (row, column) not in self.figures and re.search(r"\d", text):
            where = f"{self.printed.id}[{self.labels[row]}, {self.printed.columns[column]}]"
            raise ExpressionError(f"{where} holds '{text}', which is not one figure")
        return self.figures.get((row, column))


@lru_cache(maxsize=2**15)
def _normalised(label: str) -> str:
    label = re.sub(r"\(?[↑↓]\)?|[†‡]", "", unicodedata.normalize("NFKC", label))
    return " ".join(re.sub("[−–—‐]", "-", label).split())


def position(name: str, labels: Sequence[str], what: str, key: str = "") -> int:
    """The index of the one label that `name` spells, or else of the one that holds it as whole words."""
    if (numbered := re.fullmatch("#([0-9]{1,6})", name)) and 1 <= int(numbered[1]) <= len(labels):
        return int(numbered[1]) - 1
    spend(len(labels) // 10)
    wanted, spelled = _normalised(plain_cell(name).text), [_normalised(label) for label in labels]
    within = re.compile(rf"(?<![\w.]){re.escape(wanted)}(?!\w|\.\d)", re.IGNORECASE)
    found = (
        [k for k, label in enumerate(spelled) if label == wanted]
        or [k for k, label in enumerate(spelled) if label.casefold().split() == wanted.casefold().split()]
        or [k for k, label in enumerate(spelled) if wanted and within.search(label)]
    )
    if len(found) == 1:
        return found[0]
    if found:
        choices = " or ".join(f"'{labels[k]}' (#{k + 1})" for k in found[:6])
        raise ExpressionError(f"'{name}' could be the {what} {choices}", key=key)
    known = ", ".join(f"'{label}'" for label in labels[:12]) + ", …" * (len(labels) > 12)
    raise ExpressionError(f"there is no {what} '{name}'{nearest(name, labels) or f'; there are {known}'}", key=key)


def _is_section_heading(line: Line) -> bool:
    return not any(cell.text for cell in line.cells[1:])


def _has_figure(cells: Sequence[Cell]) -> bool:
    return any(figures_in(cell.text, mark)[0] for cell in cells for mark in ".,")


def _without_remarks(lines: list[Line]) -> list[Line]:
    """The lines without a title above and notes below, which a comma or a semicolon may have cut into cells."""
    if 2 * sum(line.apart for line in lines) > len(lines):
        lines = [replace(line, apart=False) for line in lines]
    # The line of headings, after any title.
    start = 0
    for k, (line, below) in enumerate(pairwise(lines[:-1]), 1):
        if _has_figure(below.cells[1:]) and not _is_section_heading(below):
            break
        is_title = below.apart or _CAPTION.match(line.cells[0].text) or len(line.cells) < len(below.cells) - 1
        if line.separator in (",", ";") and is_title and not _is_section_heading(below):
            start = k
    lines = lines[start:]
    end = max((k for k, line in enumerate(lines) if line.apart), default=0)
    figures = [figures_in(cell.text, mark)[0] for line in lines[end:] for cell in line.cells[1:] for mark in ".,"]
    is_short = all(len(line.cells) < len(lines[end - 1].cells) for line in lines[end:])
    return lines[:end] if end and is_short and all(figure is None or figure.unit for figure in figures) else lines


def _without_spacers(lines: list[Line]) -> list[Line]:
    """The lines without columns that are empty throughout, such as LaTeX's spacers or a spreadsheet's margin."""
    used = {k for line in lines for k, cell in enumerate(line.cells) if cell.text}
    found = []
    for line in lines:
        kept = [k for k in range(len(line.cells)) if k in used]
        spanned = frozenset(new for new, k in enumerate(kept) if k in line.spanned)
        found.append(replace(line, cells=tuple(line.cells[k] for k in kept), spanned=spanned))
    return found


def _holds_results(line: Line) -> bool:
    """Whether a line holds results. Figures that head columns are in order or repeat, and have no spread."""
    cells = [figures_in(cell.text) for cell in line.cells[1:]]
    values = [figure.value for figure, _ in cells if figure and "." in figure.text]
    if not line.cells[0].text or not len(values) == len(set(values)) == len(cells):
        return False
    return any("±" in cell.text for cell in line.cells[1:]) or sorted(values) not in (values, values[::-1])


def _header(lines: list[Line]) -> tuple[list[Line], list[Line]]:
    """The header and the body, without titles. A further line is header if the one above has gaps or spans."""
    start = next((k for k, line in enumerate(lines) if not _is_section_heading(line)), None)
    if start is None:
        raise ExpressionError("no columns were found; separate them with |, &, tabs, commas or two spaces")
    if _holds_results(lines[start]):
        raise ExpressionError("this line holds figures; put a line of headings above it", 0, text=lines[start].source)
    end = start + 1
    while end < len(lines) - 1 and not _is_section_heading(line := lines[end]):
        above = lines[end - 1]
        gaps = any(not cell.text and below.text for cell, below in zip(above.cells[1:], line.cells[1:], strict=False))
        unlabelled = not line.cells[0].text
        if not ((gaps and unlabelled) if _has_figure(line.cells[1:]) else (gaps or unlabelled)):
            break
        end += 1
    return lines[start:end], lines[end:]


def _column_names(header: list[Line], width: int) -> list[str]:
    names = [list[str]() for _ in range(width)]
    for line in header:
        cells, last = (Cell(""),) * (len(line.cells) == width - 1) + line.cells, ""
        for k, cell in enumerate(cells[:width]):
            spreads = k in line.spanned or (line is not header[-1] and not line.spanned and k > 1)
            last = cell.text or (last if spreads else "")
            names[k].append(last)
    return [" ".join(filter(None, parts)) for parts in names]


def _width(header: list[Line], body: list[Line]) -> int:
    def used(line: Line) -> int:
        return max(k + 1 for k, cell in enumerate(line.cells) if cell.text)

    rows = [line for line in body if not _is_section_heading(line)]
    if not rows:
        raise ExpressionError("a table needs a line of headings, and under it a row with a label and a figure")
    width = max(map(used, header))
    # Copied text loses an empty corner cell. But a comma within a number also adds a cell to each row.
    corner = header[-1].cells[0].text
    is_cut = all(line.separator == "," and re.search(r",\W?\d+,\d", line.source) for line in rows)
    heads_labels = _CORNER.fullmatch(corner) and _has_figure([line.cells[1] for line in rows])
    if corner and not heads_labels and not is_cut:
        width += len(rows) > 1 and all(used(line) == width + 1 for line in rows)
    for line in rows:
        if used(line) > width or len(line.cells) < width:
            remedy = "give each column a heading, the labels too, and separate the cells with |"
            remedy = remedy if len(line.cells) > width else "write - for an empty cell"
            cause = f"this row has {len(line.cells)} cells, but the headings have {width}; {remedy}"
            raise ExpressionError(cause, 0, text=line.source)
    return width


def _label_columns(rows: list[Line], width: int) -> int:
    """How many columns label the rows: the first, and those next to it that hold words and no figure."""
    for k in range(1, width - 1):
        cells = [line.cells[k] for line in rows]
        if _has_figure(cells) or not any(re.match(r"[^\W\d]", cell.text) for cell in cells):
            return k
    return width - 1


def _rows(body: list[Line], lead: int, width: int) -> tuple[list[Row], list[int]]:
    rows, groups = list[Row](), list[int]()
    section, first, group = "", "", 0
    for line in body:
        if _is_section_heading(line):
            section, group = line.cells[0].text, group + 1
            continue
        name = line.cells[0].text or (first if lead > 1 else "")
        group += line.ruled or (lead > 1 and name != first)
        first = name
        label = " ".join(filter(None, [section, name, *(cell.text for cell in line.cells[1:lead])]))
        rows.append(Row(label, line.cells[lead:width]))
        groups.append(group)
    return rows, groups


def read_table(name: str, text: str, *, place: str = "", title: str = "", decimal: str = "") -> Table:
    if len(text) > MAX_LENGTH or max(map(len, text.split("\n"))) > MAX_ROW_LENGTH:
        raise ExpressionError(f"a table may have at most {MAX_LENGTH:,} characters, and a line {MAX_ROW_LENGTH:,}")
    with one_check():
        lines = lines_of(text)
    header, body = _header(_without_spacers(_without_remarks(lines)))
    width = _width(header, body)
    lead = _label_columns([line for line in body if not _is_section_heading(line)], width)
    headings = _column_names(header, width)
    rows, groups = _rows(body, lead, width)
    corner, columns = " ".join(filter(None, headings[:lead])), tuple(headings[lead:])
    # Those who separate by semicolons may group thousands by points.
    doubtful = ",." if header[0].separator == ";" else ","
    mark = decimal or decimal_mark([cell.text for row in rows for cell in row.cells], doubtful)
    found = {}
    for i, row in enumerate(rows):
        for j, cell in enumerate(row.cells):
            figure, spread = (
                part and replace(part, spot=Spot(name, i, j), place=place or name, row=row.label, column=columns[j])
                for part in figures_in(cell.text, mark)
            )
            if figure:
                found[i, j] = replace(figure, bold=cell.bold, spread=spread)
    if not found:
        raise ExpressionError("the table holds no figure")
    return Table(PrintedTable(name, place or name, title, corner, columns, tuple(rows)), found, tuple(groups))

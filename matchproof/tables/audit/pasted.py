"""Cuts a pasted table into lines of cells: Markdown, LaTeX, CSV, tabs, or columns lined up with spaces."""

import csv
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from matchproof.tables.audit.markup import plain_cell
from matchproof.tables.audit.result import Cell
from matchproof.theory.language.spelling import ExpressionError

MAX_CELLS = 20_000

_BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_BEGIN = re.compile(
    rf"\\begin\{{(?:tabular[*xy]?|longtable|array)\}}(?:\[\w\])?(?:\s*{_BRACED}(?=\s*\{{))?\s*{_BRACED}"
)
_END = re.compile(r"\\end\{(?:tabular|longtable|array)")
# Table generators break a cell's lines with a table of one column.
_NESTED = re.compile(rf"\\begin\{{tabular\}}(?:\[\w\])?{_BRACED}([^&]{{0,500}}?)\\end\{{tabular\}}")
_RULE = re.compile(
    r"\\(?:toprule|midrule|bottomrule|hline|hdashline)(?:\[[^\]]*\])?|\\(?:specialrule|Xhline)(?:\{[^}]*\})+"
)
_LAYOUT = re.compile(
    r"\\(?:cmidrule|cline)(?:\[[^\]]*\])?(?:\(\w*\))?\{[^}]*\}|\\addlinespace(?:\[[^\]]*\])?"
    rf"|\\(?:begin|end|caption|label|noalign)(?:{_BRACED})+|\\centering"
)
_BREAK_IN_CELL = re.compile(rf"\\(?:makecell|shortstack|thead)(?:\[\w*\])?({_BRACED})")
_SPAN = re.compile(rf"\\multicolumn\{{([0-9]{{1,2}})\}}{_BRACED}")
# A spreadsheet quotes a cell that holds a line break.
_QUOTED = re.compile(r'(?<![^,;\t\n])"(?:[^"]|"")+"(?![^,;\t\n])')
_DRAWN = re.compile(r"(?=.*[-=─━═]{2})[-=\s|:+\u2500-\u257f]*|\|(?:\s*:?-:?\s*\|)+")


@dataclass(frozen=True)
class Line:
    """One line of cells. `spanned` holds those that continue the one to their left.

    `ruled` says that a rule is drawn above it, and `apart` that a blank line is.
    """

    source: str
    cells: tuple[Cell, ...]
    ruled: bool = False
    spanned: frozenset[int] = frozenset()
    separator: str = "&"
    apart: bool = False


def _latex_lines(text: str) -> Iterator[Line]:
    # A bare % after a number is a percent sign, whatever LaTeX would make of it.
    text = re.sub(r"(?m)(?:^|(?<=[^0-9\s\\}$]))[ \t]*+%.*|(?<=\\\\)[ \t]*%.*|(?<=\})[ \t]*%[^&\n]*(?<!\\)$", "", text)
    text = _NESTED.sub(lambda cell: cell[1].replace("\\\\", " "), text)
    if (begin := _BEGIN.search(text)) and (closings := list(_END.finditer(text, begin.end()))):
        text = text[begin.end() : closings[-1].start()]
    text = _BREAK_IN_CELL.sub(lambda cell: cell[1].replace("\\\\", " "), _LAYOUT.sub("", text))
    ends = r"\\\\(?:\[[^\]]*\])?|\\tabularnewline" if "\\\\" in text or "\\tabularnewline" in text else r"\\?\n|\\\Z"
    ruled = False
    for row in re.split(ends, text):
        ruled, source = ruled or bool(_RULE.search(row)), _RULE.sub("", row).strip()
        cells, spanned = list[Cell](), set[int]()
        for raw in re.split(r"(?<!\\)&", source):
            more = int(span[1]) - 1 if (span := _SPAN.search(raw)) else 0
            spanned |= set(range(len(cells) + 1, len(cells) + 1 + more))
            cells += [plain_cell(_SPAN.sub("", raw)), *[Cell("")] * more]
        if any(cell.text for cell in cells):
            yield Line(source, tuple(cells), ruled, frozenset(spanned))
            ruled = False


def _split_at_gaps(row: str) -> list[str]:
    return re.split(r"\s{2,}|\t", row.strip())


def _separator(rows: list[str]) -> str:
    """The first mark that most rows have; or "" for columns lined up with spaces, and "  " for single spaces.

    Commas come last, because numbers hold them too. The & of a word such as Q&A does not count.
    """
    rows = [re.sub("(?<=[A-Za-z])&(?=[A-Za-z])", "", row) for row in rows]
    if sum(row.lstrip().startswith("|") and row.rstrip().endswith("|") for row in rows) > 1:
        return "|"
    for mark in ("|", "&", "\t", ";", ","):
        if 2 * sum(mark in row.strip() for row in rows) > len(rows):
            lined_up = all(len(_split_at_gaps(row)) > 1 and not re.search(r",\s|\s,", row) for row in rows)
            return "" if mark == "," and lined_up else mark
    return "  " if all(len(_split_at_gaps(row)) == 1 for row in rows[1:]) else ""


def _split(row: str, separator: str, edged: bool) -> list[str]:
    if separator == "|":
        row = re.sub(r"^\s*[|]|(?<!\\)[|]\s*$", "", row) if edged else row
        return re.split(r"(?<!\\)[|]", row)
    if separator == "  ":
        # As a PDF copies: single spaces. The figures stand at the right, and the label is what is left.
        words = re.sub(r" ?(±) ?| (?=[(↑↓%])", r"\1", row).split()
        labelled = [k for k, word in enumerate(words) if re.match(r"[*_]*[^\W\d_]", word)]
        label = labelled[-1] + 1 if labelled and labelled[-1] < len(words) - 1 else 1
        return [" ".join(words[:label]), *words[label:]]
    return next(csv.reader([row], delimiter=separator, skipinitialspace=True)) if separator else _split_at_gaps(row)


def _lines(text: str) -> Iterator[Line]:
    text = _QUOTED.sub(lambda cell: cell[0].replace("\n", " "), re.sub("[│┃║]", "|", text))
    everything = re.sub(r"(?m)^> ", "", textwrap.dedent(text)).split("\n")
    rows = [row for row in everything if row.strip()]
    separator = _separator([row for row in rows if not _DRAWN.fullmatch(row)])
    if separator == "&" or ("&" in text and re.search(r"\\\\\s*$|\\begin\{", text, re.MULTILINE)):
        yield from _latex_lines(text)
        return
    edged = 2 * sum(row.lstrip().startswith("|") for row in rows) > sum("|" in row for row in rows)
    ruled = apart = False
    for row in everything:
        if _DRAWN.fullmatch(row):
            ruled = True
            continue
        try:
            cells = tuple(plain_cell(raw) for raw in _split(row, separator, edged)) if row.strip() else ()
        except csv.Error as error:
            raise ExpressionError(f"this row cannot be read: {error}", 0, text=row) from None
        if is_filled := any(cell.text for cell in cells):
            yield Line(row.strip(), cells, ruled, separator=separator, apart=apart)
        ruled, apart = ruled and not is_filled, not is_filled


def lines_of(text: str) -> list[Line]:
    lines, count = [], 0
    for line in _lines(text):
        if (count := count + len(line.cells)) > MAX_CELLS:
            raise ExpressionError(f"a table may have at most {MAX_CELLS:,} cells")
        lines.append(line)
    return lines

"""Whether the bold cells of a table are the best of their column or row."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from matchproof.tables.audit.budget import one_check
from matchproof.tables.audit.comparing import Finding, compare, described, spots_in
from matchproof.tables.audit.expression import Boldness, Comparison
from matchproof.tables.audit.figures import Figure, require_same_units
from matchproof.tables.audit.result import Check, Outcome
from matchproof.tables.audit.table import Table, position
from matchproof.theory.language.spelling import ExpressionError

_RULE = re.compile(r"(highest|lowest) (?:in|per) (?:each )?(column|row)")
_WITHIN_SPREADS = "The bold figure is within the printed spreads of the best one."


def check_boldness(stated: Boldness) -> Finding:
    text = f"{described(stated.cell)} is {'bold' if stated.cell.bold else 'not bold'}"
    return Finding(
        "best", "consistent" if stated.cell.bold == stated.bold else "inconsistent", text, spots_in(stated.cell)
    )


def _within_spreads(one: Figure, other: Figure) -> bool:
    return bool(one.spread and other.spread and abs(one.value - other.value) <= one.spread.value + other.spread.value)


def _ranked_groups(table: Table, line: list[Figure]) -> list[list[Figure]]:
    """The groups of a column's figures to rank: its blocks of rows if each has a bold cell, or else the whole."""
    blocks = [list(block) for _, block in groupby(line, lambda x: x.spot and table.groups[x.spot.row])]
    marked = all(len(block) > 1 and any(figure.bold for figure in block) for block in blocks)
    return blocks if marked else [line]


def _check_best(table: Table, line: list[Figure], word: str, by_column: bool, name: str) -> Check:
    """The check that the bold figures of one line are its "highest" or its "lowest", as `word` says."""

    def named(figure: Figure) -> str:
        return f"{figure.text} ({figure.row if by_column else figure.column})"

    require_same_units(line)
    best = (max if word == "highest" else min)(line, key=lambda figure: figure.value)
    bold = [figure for figure in line if figure.bold]
    relation = ">" if word == "highest" else "<"
    with one_check():
        against = [(x, y, compare(Comparison(x, relation, y)).outcome) for x in bold for y in line if x is not y]
    beaten = list(dict.fromkeys(x for x, _, outcome in against if outcome == "inconsistent"))
    tied = [(x, y) for x, y, outcome in against if outcome == "undecided" and not y.bold]
    outcome: Outcome = "inconsistent" if beaten else "undecided" if tied or not bold else "consistent"
    if beaten:
        text, cells = f"{named(beaten[0])} is bold, but the {word} is {named(best)}", [*beaten, best]
    elif tied:
        text, cells = f"{named(tied[0][0])} is bold, and cannot be told apart from {named(tied[0][1])}", [*tied[0]]
    else:
        text, cells = f"{'nothing is bold; ' * (not bold)}the {word} is {named(best)}", bold or [best]
    near = bool(beaten) and all(_within_spreads(figure, best) for figure in beaten)
    stated = f"Bold marks the {word} figure in “{best.column if by_column else best.row}”"
    doubt, caveat = ("reading", _WITHIN_SPREADS) if near else ("", "")
    return Check(name, "best", table.printed.place, stated, text, outcome, doubt, caveat, spots_in(*cells))


def _skipped(table: Table, names: Sequence[str]) -> tuple[set[int], set[int]]:
    rows = len(table.labels)
    found = {position(name, (*table.labels, *table.printed.columns), "row or column", "skip") for name in names}
    return {k for k in found if k < rows}, {k - rows for k in found if k >= rows}


def bold_marks(table: Table, rule: str, *, reverse: Sequence[str], skip: Sequence[str]) -> Iterator[Check]:
    """A check for each column or row that `rule` ranks. An arrow in a label overrules `rule` and `reverse`."""
    if not (parsed := _RULE.fullmatch(" ".join(rule.lower().split()))):
        raise ExpressionError('write "highest in column", "lowest in column", "highest in row" or "lowest in row"')
    if not any(cell.bold for row in table.printed.rows for cell in row.cells):
        raise ExpressionError("no cell is bold; mark one as **85.3**, \\textbf{85.3} or <b>85.3</b>")
    by_column = parsed[2] == "column"
    labels, others = (table.printed.columns, table.labels) if by_column else (table.labels, table.printed.columns)
    reversed_lines = {position(name, labels, parsed[2], "reverse") for name in reverse}
    skipped_rows, skipped_columns = _skipped(table, skip)
    for k, label in enumerate(labels):
        highest = "↑" in label or ("↓" not in label and (parsed[1] == "highest") != (k in reversed_lines))
        places = [(m, k) if by_column else (k, m) for m in range(len(others))]
        places = [(i, j) for i, j in places if i not in skipped_rows and j not in skipped_columns]
        if not any(at in table.figures for at in places):
            continue
        line = [figure for at in places if (figure := table.figure(*at))]
        blocks = _ranked_groups(table, line) if by_column else [line]
        for m, block in enumerate(blocks):
            if len(block) > 1:
                name = f"{table.printed.id}-bold-{k + 1}" + f"-{m + 1}" * (len(blocks) > 1)
                yield _check_best(table, block, "highest" if highest else "lowest", by_column, name)

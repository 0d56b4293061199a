"""Parses one `check` into comparisons of terms. Nothing in it is ever run."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction

from matchproof.tables.audit.budget import spend
from matchproof.tables.audit.figures import MINUS, POWER, Figure, require_same_units, value_and_slack
from matchproof.tables.audit.selection import Axis, Selection, combined, pairs, reduced, single
from matchproof.tables.audit.table import Table, position
from matchproof.tables.audit.terms import Operation, Term, as_printed, figures, mapped
from matchproof.theory.language.spelling import ExpressionError, nearest

MAX_LENGTH = 2_000
MAX_TOKENS = 300

_NO_POWERS = "; there are no powers, so write x * x, or 1e9"
_RELATIONS = {"=": "=", "==": "=", "≈": "≈", "~": "≈", "~=": "≈", "<": "<", ">": ">"}
_RELATIONS |= {"<=": "≤", "≤": "≤", ">=": "≥", "≥": "≥"}
_SUMS = {"+": "+"} | dict.fromkeys(MINUS, "−")
_PRODUCTS = {"*": "×", "×": "×", "·": "×", "/": "/", "÷": "/"}
_REDUCTIONS = ("mean", "sum", "min", "max")
_SCALES = {"percent_of": 100, "fraction_of": 1}
_BOLD = {"is_bold": True, "not_bold": False}
_ARITY = {"abs": 1, "change": 2, "exact": 1, "spread": 1}
_LABELS = r"""(?P<labels>(?:"[^"]*"|\[[^\]]*\]|[^\]"\[])*)"""
_REST = (
    rf"(?P<number>(?P<digits>[0-9]{{1,40}}(?:\.[0-9]{{0,40}})?|\.[0-9]{{1,40}})(?P<power>{POWER})?"
    rf"(?P<unit>\s?(?:%|pp\b|[×x](?=\s*(?:$|[),=<>≤≥≈~]))))?)|(?P<word>[^\W\d]\w*)|[<>=~]=|\S"
)


@dataclass(frozen=True)
class Comparison:
    left: Term
    relation: str
    right: Term


@dataclass(frozen=True)
class Share:
    """The statement that `term` is `scale` times a count out of `size`, averaged over `seeds` runs."""

    term: Term
    scale: int
    size: int
    seeds: int


@dataclass(frozen=True)
class Boldness:
    """The statement that a cell is bold, or that it is not."""

    cell: Figure
    bold: bool


Part = Comparison | Share | Boldness


def exactly(figure: Figure) -> Figure:
    return replace(figure, slack=Fraction(0))


def _split_outside_quotes(text: str, mark: str) -> list[str]:
    """The pieces between the matches of `mark` that stand outside quotes and brackets."""
    pieces, start = [], 0
    for found in re.finditer(rf""""[^"]*"|(?<!\w)'[^']*'|\([^()]*\)|\[[^\]]*\]|(?P<mark>{mark})""", text):
        if found["mark"]:
            pieces.append(text[start : found.start()].strip())
            start = found.end()
    return [*pieces, text[start:].strip()]


def _axis(text: str, labels: tuple[str, ...], what: str) -> tuple[Axis, list[int]]:
    if text == "*":
        return Axis(labels, True), list(range(len(labels)))
    chosen = list[int]()
    for piece in _split_outside_quotes(text, r"\|"):
        names = (re.sub(r"""^(["'])(.*)\1$""", r"\2", name) for name in _split_outside_quotes(piece, r"\.{2,3}|…"))
        ends = [position(name, labels, what) for name in names]
        chosen += range(ends[0], ends[-1] + 1) if ends[0] <= ends[-1] else range(ends[0], ends[-1] - 1, -1)
        spend(len(labels) // 10)
    return Axis(tuple(labels[k] for k in chosen)), chosen


def _cells(table: Table, inside: str) -> Selection:
    if len(names := _split_outside_quotes(inside, ",")) != 2:
        raise ExpressionError(f"write {table.printed.id}[row, column], with quotes round a label that holds a comma")
    rows, down = _axis(names[0], table.labels, "row")
    columns, across = _axis(names[1], table.printed.columns, "column")
    spend(len(down) * len(across))
    found = ((i, j, table.figure(row, column)) for i, row in enumerate(down) for j, column in enumerate(across))
    if not (terms := {(i, j): figure for i, j, figure in found if figure}):
        raise ExpressionError("there is no figure here")
    return Selection({**terms}, rows, columns)


class _Parser:
    def __init__(self, text: str, tables: Mapping[str, Table | None]) -> None:
        odd = sorted((name for name in tables if name and name in text and not name.isidentifier()), key=len)
        names = "".join(f"{re.escape(name)}|" for name in reversed(odd))
        self.tokens = list(re.finditer(rf"(?P<table>{names}[^\W\d]\w*)\s*\[{_LABELS}\]|{_REST}", text))
        self.text, self.tables, self.next = text, tables, 0

    def offset(self) -> int:
        return self.tokens[self.next].start() if self.next < len(self.tokens) else len(self.text)

    def peek(self) -> str:
        return self.tokens[self.next][0] if self.next < len(self.tokens) else ""

    def take(self) -> re.Match[str]:
        if not self.peek():
            raise ExpressionError("the check ends too early", self.offset())
        self.next += 1
        return self.tokens[self.next - 1]

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        start = self.offset()
        try:
            yield
        except ExpressionError as error:
            error.offset = start if error.offset is None else error.offset
            raise

    def chain(self, signs: dict[str, str]) -> Selection:
        """A sum of products, or a product of atoms."""
        with self.locating_errors():
            found = self.chain(_PRODUCTS) if signs is _SUMS else self.atom()
            while self.peek() in signs:
                found = combined(signs[self.take()[0]], found, self.chain(_PRODUCTS) if signs is _SUMS else self.atom())
            return found

    def arguments(self) -> list[Selection]:
        """The items after an opening bracket, up to the closing one."""
        items = [self.chain(_SUMS)]
        while self.peek() == ",":
            self.take()
            items.append(self.chain(_SUMS))
        if self.peek() != ")":
            raise ExpressionError("a ) is missing here", self.offset())
        self.take()
        return items

    def atom(self) -> Selection:
        with self.locating_errors():
            token = self.take()
            if token["table"]:
                if (name := token["table"]) not in self.tables:
                    raise ExpressionError(f"there is no table '{name}'{nearest(name, self.tables)}")
                if (table := self.tables[name]) is None:
                    raise ExpressionError(f"not checked, because the table '{name}' could not be read")
                return _cells(table, token["labels"])
            if token["number"]:
                if re.match(r"[0-9]+,[0-9]+(?![0-9.])", self.text[token.start() :]):
                    raise ExpressionError(
                        "write 1234.5, with a point and no comma; in a list, put a space after a comma"
                    )
                if self.text[token.end() : token.end() + 1].isdigit():
                    raise ExpressionError(
                        "a number may have 40 digits on each side of its point, and 3 in its exponent"
                    )
                return single(Figure(token[0], *value_and_slack("", token["digits"], token["power"] or "")))
            if token[0] in _SUMS:
                return self.atom().each(_negated if token[0] != "+" else lambda term: term)
            if token[0] == "(":
                return items[0] if len(items := self.arguments()) == 1 else _list(items)
            if token["word"] and self.peek() == "(":
                self.take()
                return self.call(token[0], self.arguments())
            hint = "; name a cell as table[row, column]" * bool(token["word"])
            raise ExpressionError(f"'{token[0]}' is not expected here{hint or _NO_POWERS * (token[0] == '*')}")

    def call(self, name: str, arguments: list[Selection]) -> Selection:
        if name in _REDUCTIONS:
            return reduced(name, arguments)
        if name in _SCALES or name in _BOLD:
            raise ExpressionError(f"{name}(...) is a whole check, and cannot be part of one")
        if name not in _ARITY:
            known = [*_REDUCTIONS, *_ARITY, *_SCALES, *_BOLD]
            raise ExpressionError(f"there is no function '{name}'{nearest(name, known) or '; use ' + ', '.join(known)}")
        if len(arguments) != _ARITY[name]:
            raise ExpressionError(f"write {name}({'old, new' if name == 'change' else 'x'})")
        if name == "change":
            return combined(name, *arguments)
        if name == "exact":
            return arguments[0].each(lambda term: mapped(term, exactly))
        return arguments[0].each(_spread if name == "spread" else lambda term: Operation(name, (term,)))

    def bold(self) -> list[Part]:
        name = self.take()[0]
        terms = list(self.atom().terms.values())
        cells = [term for term in terms if isinstance(term, Figure) and term.spot]
        if not terms or cells != terms:
            raise ExpressionError(f"write {name}(table[row, column])", 0)
        return [Boldness(cell, _BOLD[name]) for cell in cells]

    def shares(self) -> list[Part]:
        name = self.take()[0]
        shares, *rest = self.arguments() if self.take()[0] == "(" else [Selection({})]
        counts = [term for block in rest for term in block.terms.values()]
        sizes = [_count(term) for term in counts]
        if len(rest) not in (1, 2) or len(counts) != len(rest) or not all(sizes):
            raise ExpressionError(f"write {name}(figures, n) or {name}(figures, n, seeds), with whole numbers", 0)
        return [Share(term, _SCALES[name], sizes[0], [*sizes, 1][1]) for term in shares.terms.values()]

    def comparisons(self) -> list[Part]:
        left, found = self.chain(_SUMS), list[Part]()
        if not self.peek():
            raise ExpressionError("a check compares two sides with =, ≈, <, <=, > or >=", self.offset())
        while self.peek() in _RELATIONS:
            with self.locating_errors():
                relation, right = _RELATIONS[self.take()[0]], self.chain(_SUMS)
                if not (new := [Comparison(a, relation, b) for a, b in pairs(left, right)]):
                    raise ExpressionError("this compares nothing: the cells are empty, or the same on both sides")
            found, left = [*found, *new], right
        return found


def _count(term: Term) -> int:
    """The value of the term if it is a positive whole number, or else 0."""
    try:
        value = as_printed(term)
    except ZeroDivisionError:
        return 0
    return int(value) if value.denominator == 1 and 0 < value < 10**18 else 0


def _spread(term: Term) -> Term:
    if isinstance(term, Figure) and term.spread:
        return term.spread
    raise ExpressionError("spread(...) needs cells such as 85.3 ± 0.2 or 85.3 (0.2)")


def _negated(term: Term) -> Term:
    if isinstance(term, Figure) and not term.spot:
        return replace(term, text="−" + term.text, value=-term.value)
    return Operation("negative", (term,))


def _list(items: list[Selection]) -> Selection:
    if any(item.shape != (1, 1) or not item.terms for item in items):
        raise ExpressionError("a list in brackets holds single figures")
    return Selection({(k, 0): item.terms[0, 0] for k, item in enumerate(items)}, Axis(("",) * len(items)))


def parse(text: str, tables: Mapping[str, Table | None]) -> list[Part]:
    """The parts that one check states. In `tables`, None stands for a table that could not be read."""
    if len(text) > MAX_LENGTH or len((parser := _Parser(text, tables)).tokens) > MAX_TOKENS:
        limits = f"{MAX_LENGTH:,} characters or {MAX_TOKENS} numbers, cells and signs"
        raise ExpressionError(f"the check is too long, with over {limits}; split it into a list of checks")
    try:
        first = parser.peek()
        found = parser.shares() if first in _SCALES else parser.bold() if first in _BOLD else parser.comparisons()
    except RecursionError:
        raise ExpressionError("the check is nested too deeply") from None
    if parser.peek():
        hint = "; write a decimal point, or put several checks in a list" * (parser.peek() in (",", "and"))
        hint += _NO_POWERS * (parser.peek() == "^")
        raise ExpressionError(f"'{parser.peek()}' is not expected here{hint}", parser.offset())
    for part in found:
        if isinstance(part, Comparison):
            require_same_units((*figures(part.left), *figures(part.right)))
    return found

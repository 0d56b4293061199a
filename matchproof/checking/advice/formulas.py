"""Edits the text of a claim at the parser's positions, so that the rest stays as its author typed it."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from matchproof.theory.language.claim import Claim, Table, declarations, texts
from matchproof.theory.language.names import head
from matchproof.theory.language.parser import Scope
from matchproof.theory.language.spelling import ExpressionError, Source, read
from matchproof.theory.sizes import Shape

# How tightly each form binds. A part needs brackets where it binds less tightly than its place asks.
OR, AND, NOT, RELATION, SUM, PRODUCT, SIGN, POWER, ATOM = range(9)
_BETWEEN = " ()\u200b\ufeff"


@dataclass(frozen=True)
class Edit:
    change: str
    table: Table


def bare(claim: Claim) -> Table:
    """The mathematics alone. A title, a source or an expectation would be wrong for any other claim."""
    kept = {key: claim.table[key] for key in ("let", "random", "define", "assume", "steps") if claim.table.get(key)}
    return kept | {"show": claim.table["show"]}


def with_list(table: Table, key: str, items: list[str]) -> Table:
    changed = {**table, key: items}
    return {key: changed[key] for key in ("let", "random", "define", "assume", "steps", "show") if changed.get(key)}


def binding(node: ast.AST) -> int:
    match node:
        case ast.BoolOp():
            return OR if isinstance(node.op, ast.Or) else AND
        case ast.UnaryOp():
            return NOT if isinstance(node.op, ast.Not) else SIGN
        case ast.Compare():
            return RELATION
        case ast.BinOp():
            return {ast.Add: SUM, ast.Sub: SUM, ast.Pow: POWER}.get(type(node.op), PRODUCT)
    return ATOM


@dataclass(frozen=True)
class Formula:
    """One expression of a table: `show`, the definition or the law of a name, or the assumption at a position."""

    table: Table
    section: str
    key: str | int
    source: Source

    @cached_property
    def nodes(self) -> list[ast.expr]:
        """The outermost come first."""
        return [node for node in ast.walk(self.source.root) if isinstance(node, ast.expr)]

    @cached_property
    def parents(self) -> dict[ast.AST, ast.expr]:
        return {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}

    def calls(self, *names: str) -> Iterator[ast.Call]:
        return (node for node in self.nodes if isinstance(node, ast.Call) and self.function(node) in names)

    def function(self, node: ast.AST | None) -> str | None:
        return head(self.source, node)[0] if isinstance(node, ast.Call) else None

    def shape(self, node: ast.expr) -> Shape | None:
        """The shape of a part, or None if it has no meaning outside its binder."""
        with suppress(ExpressionError):
            return Scope(declarations(self.table), replace(self.source, root=node)).expression().shape
        return None

    def _span(self, node: ast.expr) -> tuple[int, int]:
        # A space follows each token of the respelt code, and then the next token starts.
        start, following = self.source.offsets[node.col_offset], self.source.offsets[(node.end_col_offset or 0) + 1]
        return start, len(self.source.text[:following].rstrip())

    def text(self, node: ast.expr, place: int = OR) -> str:
        text = self.source.text[slice(*self._span(node))]
        return text if binding(node) >= place else f"({text})"

    def _place(self, node: ast.expr) -> int:
        match parent := self.parents.get(node):
            case ast.BinOp(op=ast.Pow()):
                return ATOM
            case ast.BinOp():
                # Sums and products associate, so a product may follow * or @ as it is.
                return binding(parent) + (node is parent.right and isinstance(parent.op, ast.Sub | ast.Div | ast.Mod))
            case ast.Attribute() | ast.Subscript():
                return ATOM
            case ast.Compare():
                return SUM
        return binding(parent) if isinstance(parent, ast.UnaryOp | ast.BoolOp) else OR

    def replacing(self, node: ast.expr, new: str) -> str:
        """The whole text with one part replaced, in brackets if the place needs them and has none."""
        start, end = self._span(node)
        if binding(read("", new).root) < self._place(node) <= binding(node):
            new = f"({new})"
        return self.source.text[:start] + new + self.source.text[end:]

    def joining(self, left: ast.expr, right: ast.expr, operator: str) -> str:
        """The whole text with another operator between two neighbouring operands."""
        text = self.source.text
        gap = [k for k in range(self._span(left)[1], self._span(right)[0]) if text[k].strip().strip(_BETWEEN)]
        return text[: gap[0]] + operator + text[gap[-1] + 1 :]

    def edit(self, change: str, text: str) -> Edit:
        shown = " ".join(text.split())
        if self.section in ("define", "random"):
            entries = {**self.table[self.section], self.key: text}
            return Edit(f"{change}: {self.key} = {shown}", {**self.table, self.section: entries})
        if self.section == "assume":
            assumptions = [text if k == self.key else old for k, old in enumerate(texts(self.table, "assume"))]
            return Edit(f"{change}: assume {shown}", {**self.table, "assume": assumptions})
        return Edit(f"{change}: {shown}", {**self.table, "show": text})


def statement(claim: Claim) -> list[Formula]:
    """`show`, and then the definitions that it uses, the latest first."""
    table, used = bare(claim), {node.label for node in claim.show.walk()}
    definitions = [(name, str(text)) for name, text in table.get("define", {}).items() if name in used]
    return [
        Formula(table, "show", "", read("show", table["show"])),
        *(Formula(table, "define", name, read(name, text)) for name, text in reversed(definitions)),
    ]


def assumptions(claim: Claim) -> list[Formula]:
    table = bare(claim)
    return [Formula(table, "assume", k, read("assume", text)) for k, text in enumerate(texts(table, "assume"))]


def laws(claim: Claim) -> list[Formula]:
    table = bare(claim)
    return [Formula(table, "random", name, read(name, text)) for name, text in table.get("random", {}).items()]


def links(formula: Formula) -> Iterator[tuple[ast.expr, type[ast.cmpop], ast.expr]]:
    """Each comparison of two sides, those of a chain one by one."""
    for node in formula.nodes:
        if isinstance(node, ast.Compare):
            yield from zip((node.left, *node.comparators), map(type, node.ops), node.comparators, strict=False)


def terms(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.BinOp) and binding(node) == SUM:
        return [*terms(node.left), node.right]
    return [node]

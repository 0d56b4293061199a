"""Edits the text of a claim at the parser's positions, so that the rest stays as its author typed it."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from matchproof.theory.language.claim import Claim, Table, declarations, defined_name, texts
from matchproof.theory.language.names import Names, head
from matchproof.theory.language.parser import Parser
from matchproof.theory.language.printer import AND, ATOM, NOT, OR, POWER, PRODUCT, RELATION, SIGN, SUM
from matchproof.theory.language.spelling import ExpressionError, Source, canonical, read
from matchproof.theory.tree import Expr

# Which arguments of a call are values. The others are bound names, sizes, orders of norms and names of functions.
_FIRST_ONLY = ("sum", "prod", "stack", "limit", "diff", "norm")
_LAST_ONLY = ("forall", "exists", "grad", "hessian", "jacobian")
_NO_VALUES = ("eye", "zeros", "ones", "unit", "haar")
_BETWEEN = " ()\u200b\ufeff"


@dataclass(frozen=True)
class Edit:
    """With `may_equate`, it is worth knowing if the edit turns an inequality into an equation. One that `needs_proof`
    can pass a search too easily to be mentioned on that alone."""

    change: str
    table: Table
    may_equate: bool = False
    needs_proof: bool = False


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

    @cached_property
    def names(self) -> Names:
        names = declarations(self.table)
        names.find_sizes(self.source)
        return names

    @cached_property
    def values(self) -> list[ast.expr]:
        """The parts that stand for values or conditions, less exponents, positions and the zeros of a block matrix."""
        found, waiting = [], [self.source.root]
        for node in waiting:
            is_listed = isinstance(self.parents.get(node), ast.List) and self.source.number(node) == 0
            found += [node] * (not is_listed and not isinstance(node, ast.List))
            waiting += self._operands(node)
        return found

    def _operands(self, node: ast.expr) -> list[ast.expr]:
        match node:
            case ast.Call() if (function := self.function(node)) in (*_FIRST_ONLY, *_LAST_ONLY):
                return node.args[:1] if function in _FIRST_ONLY else node.args[-1:]
            case ast.Call():
                return [] if self.function(node) in _NO_VALUES else node.args
            case ast.Subscript():
                is_mean = self.source.name(node.value) == "E" and "E" not in self.names.reserved
                return [node.slice if is_mean else node.value]
            case ast.BinOp(op=ast.Pow()):
                return [node.left]
        return [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]

    def function(self, node: ast.AST | None) -> str | None:
        """The function of the language that a part calls. One of the user's is none of those, whatever its name."""
        is_own = isinstance(node, ast.Call) and not self.names.function_key(self.source, node.func)
        return head(self.source, node)[0] if isinstance(node, ast.Call) and is_own else None

    def tree(self, node: ast.expr) -> Expr | None:
        """The tree of a part, or None if it has no meaning outside its binder."""
        with suppress(ExpressionError):
            return Parser(self.names, replace(self.source, root=node), in_mean=True).expression()
        return None

    def key_of(self, node: ast.expr) -> str:
        """The text of a part without its spaces."""
        return "".join(self.text(node).split())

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
            case ast.Attribute() | ast.Subscript() if node is parent.value:
                return ATOM
            case ast.Compare():
                return SUM
        return binding(parent) if isinstance(parent, ast.UnaryOp | ast.BoolOp) else OR

    def replacing(self, node: ast.expr, new: str) -> str:
        """The whole text with one part replaced, in brackets if the place needs them and has none."""
        return self.replacing_all([(node, new)])

    def replacing_all(self, changes: Iterable[tuple[ast.expr, str]]) -> str:
        """As `replacing`, for several parts. A part inside another that is replaced is left to that one."""
        text, pieces, done = self.source.text, list[str](), 0
        for node, new in sorted(changes, key=lambda change: (self._span(change[0])[0], -self._span(change[0])[1])):
            start, end = self._span(node)
            if start >= done:
                needs_brackets = binding(read("", new).root) < self._place(node) <= binding(node)
                is_bracketed = text[start - 1 : start] + text[end : end + 1] == "()"
                if is_bracketed and binding(node) < self._place(node) <= binding(read("", new).root):
                    start, end = start - 1, end + 1
                pieces, done = [*pieces, text[done:start], f"({new})" if needs_brackets else new], end
        return "".join(pieces) + text[done:]

    def joining(self, left: ast.expr, right: ast.expr, operator: str) -> str:
        """The whole text with another operator between two neighbouring operands."""
        text = self.source.text
        gap = [k for k in range(self._span(left)[1], self._span(right)[0]) if text[k].strip().strip(_BETWEEN)]
        return text[: gap[0]] + operator + text[gap[-1] + 1 :]

    def rejoined(self, node: ast.BinOp, operator: str) -> str:
        """The text of one part, with another operator between its operands."""
        text, (start, end) = self.joining(node.left, node.right, operator), self._span(node)
        return text[start : end + len(text) - len(self.source.text)]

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
    table = bare(claim)
    found = [Formula(table, "show", "", read("show", table["show"]))]
    for key, text in reversed(table.get("define", {}).items()):
        mentioned = (atom for formula in found for atom in formula.source.atoms.values() if isinstance(atom, str))
        if canonical(defined_name(key)) in map(canonical, mentioned):
            found.append(Formula(table, "define", key, read(key, str(text))))
    return found


def assumptions(claim: Claim) -> list[Formula]:
    table = bare(claim)
    return [Formula(table, "assume", k, read("assume", text)) for k, text in enumerate(texts(table, "assume"))]


def laws(claim: Claim) -> list[Formula]:
    table = bare(claim)
    return [Formula(table, "random", name, read(name, text)) for name, text in table.get("random", {}).items()]


def links(formula: Formula) -> Iterator[tuple[ast.expr, type[ast.cmpop], ast.expr]]:
    """Each comparison of two sides, those of a chain one by one. That of an event is none."""
    events = {node for call in formula.calls("prob", "indicator") for node in ast.walk(call)}
    for node in formula.nodes:
        if isinstance(node, ast.Compare) and node not in events:
            yield from zip((node.left, *node.comparators), map(type, node.ops), node.comparators, strict=False)


def terms(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.BinOp) and binding(node) == SUM:
        return [*terms(node.left), node.right]
    return [node]


def comparisons(show: Formula) -> list[tuple[ast.expr, ast.expr]]:
    """The two sides of each comparison, be it written with < or as is_psd(B - A)."""
    pairs = [(left, right) for left, _, right in links(show)]
    for matrix in (call.args[0] for call in show.calls("is_psd", "is_pd")):
        if isinstance(matrix, ast.BinOp) and isinstance(matrix.op, ast.Sub):
            pairs.append((matrix.right, matrix.left))
    return pairs


def is_equation(claim: Claim) -> bool:
    """Whether the statement only equates."""
    node = claim.show
    while node.op in ("forall", "implies"):
        node = node.args[-1]
    return all(part.written.op == "==" for part in (node.args if node.op == "and" else [node]))


def factors(node: ast.expr) -> list[ast.expr]:
    """The operands of products and quotients, at any depth."""
    if isinstance(node, ast.BinOp) and binding(node) == PRODUCT:
        return [*factors(node.left), *factors(node.right)]
    return [node]

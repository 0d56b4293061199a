"""A claim's formulas as syntax trees that can be edited and written out again."""

import ast
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import count
from typing import Any

from matchproof.theory.language.claim import Claim, Table, declarations, defined_name, parse_claim, texts
from matchproof.theory.language.parser import Parser
from matchproof.theory.language.spelling import ExpressionError, canonical, read
from matchproof.theory.tree import Expr

SECTIONS, LISTS = ("let", "random", "define"), ("assume", "steps")
# The position of the variable that each call binds.
_BINDS = {"forall": 0, "exists": 0, "sum": 1, "prod": 1, "stack": 1, "limit": 1, "lim": 1, "diff": 1}

# A key of the claim, and the name or position of one of its entries.
Place = tuple[str, Any]


def parse(text: str) -> ast.expr:
    """The syntax of a formula. Names and numbers are `Name` nodes that hold their text."""
    source = read("", text)
    for node in ast.walk(source.root):
        if isinstance(node, ast.Name):
            atom = source.atoms[node.id]
            is_plain = isinstance(atom, str) or (atom.denominator == 1 and atom >= 0)
            node.id = str(atom) if is_plain else f"({atom})"
        elif isinstance(node, ast.Attribute):
            node.attr = "T"
    return source.root


def write(node: ast.expr) -> str:
    return ast.unparse(node).replace("%", "·").replace(" ** ", "^")


def called(node: ast.AST) -> str:
    """The name of the function that a node calls, if it is a call."""
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else ""


def operands(node: ast.AST) -> Iterator[ast.expr]:
    """The node and all below it, but for the names of the functions that are called."""
    if isinstance(node, ast.expr):
        yield node
    for child in node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node):
        yield from operands(child)


def names(node: ast.AST) -> set[str]:
    return {canonical(part.id) for part in operands(node) if isinstance(part, ast.Name)}


def edited(node: ast.expr, change: Callable[[ast.expr], str | None]) -> str:
    """The formula, with each outermost part for which `change` has a text replaced by that text."""

    def visit(part: Any) -> Any:
        if isinstance(part, list):
            return list(map(visit, part))
        if not isinstance(part, ast.expr):
            return part
        if (text := change(part)) is not None:
            return parse(text)
        return type(part)(**{key: value if key == "func" else visit(value) for key, value in ast.iter_fields(part)})

    return write(visit(node))


@dataclass(frozen=True)
class Wording:
    """A claim's table, the `kinds` of rewording that led to it, and how they changed its variables.

    Each of the `changes` is either a mapping from old names to new, or (x, c, n): the old x is c·x, or c·x/n.
    """

    table: Table
    kinds: tuple[str, ...] = ()
    changes: tuple[Mapping[str, str] | tuple[str, Fraction, str | None], ...] = field(default=())

    @cached_property
    def claim(self) -> Claim:
        return parse_claim("", self.table)

    @cached_property
    def formulas(self) -> dict[Place, ast.expr]:
        """Every formula but the types."""
        found = {(key, name): text for key in SECTIONS[1:] for name, text in self.table.get(key, {}).items()}
        found |= {(key, k): text for key in LISTS for k, text in enumerate(texts(self.table, key))}
        return {place: parse(str(text)) for place, text in (found | {("show", None): self.table["show"]}).items()}

    def parts(self, *keys: str) -> list[tuple[Place, ast.expr]]:
        """Every part of the formulas under these keys."""
        return [(at, part) for at, root in self.formulas.items() if at[0] in keys for part in operands(root)]

    @cached_property
    def bound(self) -> set[str]:
        """The names that some binder binds, or that are parameters."""
        calls = (part for _, part in self.parts(*SECTIONS, *LISTS, "show") if isinstance(part, ast.Call))
        variables = [call.args[_BINDS[called(call)]] for call in calls if called(call) in _BINDS and call.args[1:]]
        headings = [parse(key) for key in self.table.get("define", {}) if "(" in key]
        return set().union(*map(names, (*variables, *headings)))

    @cached_property
    def own_names(self) -> list[str]:
        """The names that the claim declares or binds."""
        declared = (defined_name(name) for key in SECTIONS for name in self.table.get(key, {}))
        return sorted({*map(canonical, (*declared, *self.claim.sizes)), *self.bound})

    def new_name(self, stem: str) -> str:
        return next(name for k in count(1) if (name := f"{stem}{k}") not in self.own_names)

    def tree(self, node: ast.expr) -> Expr | None:
        """What a part means outside all binders, or None if it means nothing there."""
        scope = declarations(self.table)
        for size in self.claim.sizes:
            scope.sizes.setdefault(canonical(size), size)
        try:
            return Parser(scope, read("", write(node)), in_mean=True).expression()
        except ExpressionError:
            return None

    def with_keys(self, **keys: Any) -> "Wording":
        return replace(self, table={key: value for key, value in {**self.table, **keys}.items() if value})

    def with_parts(self, change: Callable[[ast.expr], str | None], keys: tuple[str, ...] = ()) -> "Wording":
        """The claim with `change` applied to each formula, or to those under some keys. See `edited`."""
        table = deepcopy({**self.table, **{key: texts(self.table, key) for key in LISTS if key in self.table}})
        for (key, entry), root in self.formulas.items():
            if (key in keys or not keys) and (text := edited(root, change)) != write(root):
                (table if key == "show" else table[key])[key if key == "show" else entry] = text
        return replace(self, table=table)

    def with_part(self, node: ast.expr, text: str) -> "Wording":
        return self.with_parts(lambda part: text if part is node else None)

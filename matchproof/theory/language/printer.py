"""Trees as text of the claim language, which the parser reads back as the same statement."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Context
from fractions import Fraction
from itertools import chain, count, pairwise

from matchproof.theory.language.claim import Claim, declarations
from matchproof.theory.language.parser import Scope
from matchproof.theory.language.spelling import MAX_DIGITS, canonical, is_name, read
from matchproof.theory.operators import OPERATORS
from matchproof.theory.operators.sugar import SUGAR
from matchproof.theory.tree import COMPARISONS, Expr, Function

# How tightly each form binds. A part needs brackets where it binds less tightly than its place asks.
OR, AND, NOT, RELATION, SUM, PRODUCT, SIGN, POWER, ATOM = range(9)
_INFIX = {"+": (" + ", SUM), "-": (" - ", SUM), "*": ("*", PRODUCT), "/": ("/", PRODUCT), "@": (" @ ", PRODUCT)}

# A text, and how tightly it binds.
Printed = tuple[str, int]


class Unprintable(Exception):
    """The node is a part of some expansion, and the language has no way to write it alone."""


def read_in(claim: Claim, text: str) -> Expr:
    """The tree of a text that uses the claim's names."""
    names, source = declarations(claim.table), read("", text)
    names.sizes.update({canonical(size): size for size in claim.sizes})
    return Scope(names, source).expression()


def spelling(op: str) -> str:
    """The name by which users call an operator."""
    record = SUGAR.get(op) or OPERATORS.get(op)
    return record.spellings[0] if record and record.spellings else op


def _number(value: Fraction) -> Printed:
    decimal = Context(prec=MAX_DIGITS).divide(value.numerator, value.denominator)
    if Fraction(decimal) != value:
        return str(value), PRODUCT
    return f"{decimal:f}", SIGN if value < 0 else ATOM


@dataclass(frozen=True)
class Printer:
    """Writes in the names of one claim. `respelt` says what to write in place of a text, such as its abbreviation."""

    claim: Claim
    respelt: Mapping[str, Printed] = field(default_factory=dict)
    # The names given to indices that only an expansion binds.
    indices: Mapping[str, str] = field(default_factory=dict)

    @staticmethod
    def of(claim: Claim) -> Printer:
        """A printer that folds the claim's abbreviations, also where a tree has lost their names."""
        printer = Printer(claim)
        for node in sorted((n for n in claim.whole.walk(as_written=True) if n.label), key=lambda n: n.weight):
            if node.args and node.label:
                printer = replace(printer, respelt={printer._form(node)[0]: (node.label, ATOM), **printer.respelt})
        return printer

    def text(self, node: Expr, place: int = OR) -> str:
        text, binding = (node.label, ATOM) if node.label else self._form(node)
        text, binding = self.respelt.get(text, (text, binding))
        return text if binding >= place else f"({text})"

    def _call(self, name: str, *arguments: object) -> Printed:
        # A user's function hides a call only in its own case.
        hidden = {canonical(key.partition("(")[0]) for key in self.claim.table.get("define", {}) if "(" in key}
        name = next((each for each in (name, name.capitalize()) if each not in hidden), name.upper())
        return f"{name}({', '.join(map(str, arguments))})", ATOM

    def _name(self, node: Expr) -> str:
        if not is_name(name := self.indices.get(node.value.name, node.value.name)):
            raise Unprintable
        return name

    def _argument(self, node: Expr) -> str:
        """A value, or the position that a unit vector picks."""
        if node.op == "var" and node.value.kind == "index":
            return self._name(node)
        return str(node.value) if node.op == "basis" else self.text(node)

    def _binder(self, node: Expr) -> Printed:
        variable, inner = node.value, self
        if variable.kind == "index" and not is_name(variable.name):
            declared = (key for section in ("let", "random", "define") for key in self.claim.table.get(section, {}))
            taken = {*(key.partition("(")[0].strip() for key in declared), *self.claim.sizes}
            taken |= {*node.args[0].free, *self.indices.values()}
            name = next(name for name in chain("ijk", (f"i{k}" for k in count(1))) if name not in taken)
            inner = replace(self, indices={**self.indices, variable.name: name})
        name, body, over = inner._name(node), inner.text(node.args[0]), variable.sizes * (variable.kind == "index")
        if node.op in ("forall", "exists"):
            return self._call(node.op, name, *over, body)
        return self._call(node.op, body, name, *over, *["oo"] * (node.op == "limit"))

    def _relation(self, links: tuple[Expr, ...]) -> Printed:
        def right(node: Expr) -> str:
            return "0" if node.op == "zeros" and not node.label and len(links) == 1 else self.text(node, SUM)

        return self.text(links[0].args[0], SUM) + "".join(f" {a.op} {right(a.args[1])}" for a in links), RELATION

    def _form(self, node: Expr) -> Printed:
        """The node written out, even if it has a name."""
        node, at = node.written, self.text
        op, args = node.op, node.args
        if op in COMPARISONS:
            return self._relation((node,))
        if is_chain(node):
            return self._relation(args)
        if op in _INFIX:
            sign, binding = _INFIX[op]
            return at(args[0], binding) + sign + at(args[1], binding + 1), binding
        match op:
            case "number":
                return _number(node.value)
            case "size":
                return node.value, ATOM
            case "pi" | "oo":
                return op, ATOM
            case "var":
                return self._call("unit", self._name(node)) if node.value.kind == "index" else (self._name(node), ATOM)
            case "eye" | "zeros" | "ones":
                return self._call(op, *node.dims[: 1 if op == "eye" or node.dims[1] == 1 else 2])
            case "neg":
                return f"-{at(args[0], POWER)}", SIGN
            case "T":
                return f"{at(args[0], ATOM)}.T", ATOM
            case "**":
                return f"{at(args[0], ATOM)}^{at(args[1], ATOM)}", POWER
            case "entry" | "row":
                return f"{at(args[0], ATOM)}[{', '.join(map(self._argument, args[1:]))}]", ATOM
            case "block":
                rows = (", ".join(map(at, args[k : k + node.value])) for k in range(0, len(args), node.value))
                return self._call(op, f"[[{'], ['.join(rows)}]]")
            case "and" | "or":
                binding = AND if op == "and" else OR
                return f" {op} ".join(at(arg, binding + 1) for arg in args), binding
            case "not":
                return f"not {at(args[0], ATOM)}", NOT
            case "sum" | "prod" | "stack" | "limit" | "diff" | "forall" | "exists":
                return self._binder(node)
            case "call":
                return f"{node.value.name}({', '.join(map(self._argument, args))})", ATOM
            case "E":
                return self._call(op, at(args[0]))
            case "provided":
                return at(args[0], ATOM), ATOM
            case "basis" | "derivative":
                raise Unprintable
        named = [node.value.name] if isinstance(node.value, Function) else []
        return self._call(spelling(op), *named, *map(at, args))


def is_chain(node: Expr) -> bool:
    """Whether the node was written as a <= b <= c."""
    links = node.args if node.op == "and" else ()
    is_plain = bool(links) and all(link.written.op in COMPARISONS and not link.label for link in links)
    return is_plain and all(a.args[1] is b.args[0] for a, b in pairwise(links))

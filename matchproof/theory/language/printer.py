"""Trees as text of the claim language, which the parser reads back as the same statement."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Context
from fractions import Fraction
from itertools import chain, count, pairwise

from matchproof.theory.language.claim import Claim, declarations
from matchproof.theory.language.parser import Parser
from matchproof.theory.language.shapes import SPELLINGS
from matchproof.theory.language.spelling import MAX_DIGITS, canonical, is_name, read
from matchproof.theory.operators import OPERATORS
from matchproof.theory.operators.sugar import SUGAR
from matchproof.theory.tree import COMPARISONS, COUNTED, Expr, Function, Variable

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
    return Parser(names, source).expression()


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
        hidden |= {canonical(variable.name) for variable in self.claim.declared if variable.kind == "function"}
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
        if node.op == "unit_at":
            return self.text(node.args[0])
        return str(node.value) if node.op == "basis" else self.text(node)

    def _binder(self, node: Expr) -> Printed:
        variable, inner = node.value, self
        if variable.kind in ("index", "natural") and not is_name(variable.name):
            declared = (key for section in ("let", "random", "define") for key in self.claim.table.get(section, {}))
            taken = {*(key.partition("(")[0].strip() for key in declared), *self.claim.sizes}
            taken |= {*node.args[0].free, *self.indices.values()}
            name = next(name for name in chain("ijk", (f"i{k}" for k in count(1))) if name not in taken)
            inner = replace(self, indices={**self.indices, variable.name: name})
        if node.op == "every" and not node.args[1:]:
            raise Unprintable
        name, body, op = inner._name(node), inner.text(node.args[0]), SPELLINGS.get(node.op, node.op)
        over = [*variable.sizes * (variable.kind == "index"), *map(self.text, node.args[1:])]
        if op in ("forall", "exists"):
            return self._call(op, name, *over, body)
        return self._call(op, body, name, *over, *["oo"] * (op == "limit"))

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
                exponent = at(args[1], ATOM)
                return f"{at(args[0], ATOM)}{'**' if exponent == 'T' else '^'}{exponent}", POWER
            case "entry" | "row" | "term" | "copy":
                return f"{at(args[0], ATOM)}[{', '.join(map(self._argument, args[1:]))}]", ATOM
            case "block":
                rows = (", ".join(map(at, args[k : k + node.value])) for k in range(0, len(args), node.value))
                return self._call(op, f"[[{'], ['.join(rows)}]]")
            case "and" | "or":
                binding = AND if op == "and" else OR
                return f" {op} ".join(at(arg, binding + 1) for arg in args), binding
            case "not":
                return f"not {at(args[0], ATOM)}", NOT
            case _ if op in ("sum", "prod", "stack", "limit", "diff", "forall", "exists", *COUNTED):
                return self._binder(node)
            case "call":
                return f"{node.value.name}({', '.join(map(self._argument, args))})", ATOM
            case "apply":
                return f"{self._name(args[0])}({at(args[1])})", ATOM
            case "position":
                return self._argument(args[0]), ATOM
            case "unit_at" if args[0].op == "var":
                return self._call("unit", at(args[0]))
            case "subgradient" if isinstance(node.value, Function):
                return self._call(op, at(args[0]), node.value.name, at(args[1]))
            case "E":
                return self._call(op, at(args[0]))
            case "provided":
                return at(args[0], ATOM), ATOM
            case _ if op in ("basis", "unit_at") or isinstance(node.value, Variable):
                raise Unprintable
        named = [node.value.name] if isinstance(node.value, Function) else []
        return self._call(spelling(op), *named, *map(at, args))


def is_chain(node: Expr) -> bool:
    """Whether the node was written as a <= b <= c."""
    links = node.args if node.op == "and" else ()
    is_plain = bool(links) and all(link.written.op in COMPARISONS and not link.label for link in links)
    return is_plain and all(a.args[1] is b.args[0] for a, b in pairwise(links))

"""What one claim declares: sizes, variables, laws, abbreviations and functions."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from matchproof.theory.language import shapes
from matchproof.theory.language.spelling import TOO_DEEP, Source, canonical, nearest
from matchproof.theory.language.vocabulary import ALIASES
from matchproof.theory.operators.shapes import ShapeError
from matchproof.theory.sizes import Size, plus, times
from matchproof.theory.tree import ABSTRACT_KINDS, LAWS, PROPERTIES, TYPES, Expr, Function, Variable

_TYPE_USAGE = {kind: kind + ("", "(n)", "(m, n)")[count] for kind, count in TYPES.items()}
_TYPES = ", ".join([*_TYPE_USAGE.values(), "function(d)", "function(d, m)", "sequence(TYPE)"])
_TYPE_HINTS = {
    **dict.fromkeys(("int", "integer", "nat", "natural"), "; a size needs no declaration, and runs over 1, 2, ..."),
    **dict.fromkeys(("nonnegative", "nonneg", "negative"), "; write real, and put its sign in assume"),
    **dict.fromkeys((*LAWS, "gaussian"), "; a law, such as normal(mean, covariance), goes in random"),
    **dict.fromkeys(PROPERTIES, "; write function(d), and put convex(f) or the like in assume"),
    "diagonal": "; declare a vector(n), and write diag(v)",
    **dict.fromkeys(("distribution", "probability", "pmf"), "; write simplex(n) for a probability vector"),
    **dict.fromkeys(("markov", "transition"), "; write stochastic(n, n), whose rows are probability vectors"),
    "orthogonal": "; write orthonormal(n, n)",
}


def head(source: Source, node: ast.expr) -> tuple[str, list[ast.expr]]:
    """The name and arguments of `name(arguments)` or of a bare `name`."""
    function, arguments = (node.func, node.args) if isinstance(node, ast.Call) else (node, [])
    name = source.name(function)
    if name is None:
        raise source.error("expected a name here; is an operator such as * or @ missing?", node)
    folded = "E" if canonical(name) == "E" else canonical(name).lower()
    return ALIASES.get(folded, folded), arguments


def untupled(arguments: list[ast.expr]) -> list[ast.expr]:
    """The arguments, taken out of a tuple such as NumPy users write in zeros((m, n))."""
    return arguments[0].elts if len(arguments) == 1 and isinstance(arguments[0], ast.Tuple) else arguments


@dataclass
class Names:
    """What one claim declares. Keys are canonical spellings."""

    variables: dict[str, Variable] = field(default_factory=dict)
    sizes: dict[str, str] = field(default_factory=dict)
    laws: dict[str, tuple[str, Source]] = field(default_factory=dict)
    definitions: dict[str, tuple[str, Source]] = field(default_factory=dict)
    functions: dict[str, tuple[str, tuple[Variable, ...], Source]] = field(default_factory=dict)
    # The place of each abbreviation and function in `define`.
    order: dict[str, int] = field(default_factory=dict)
    reserved: set[str] = field(default_factory=set)
    # The names that some binder binds, and the binders whose index has been seen to be used as a number.
    indices: set[str] = field(default_factory=set)
    counted: set[ast.expr] = field(default_factory=set)
    # What was read, by its key and then by whatever its meaning depends on.
    expansions: dict[tuple[Any, ...], Expr] = field(default_factory=dict)
    read_laws: dict[tuple[Any, ...], Expr] = field(default_factory=dict)
    read_functions: dict[tuple[Any, ...], Function] = field(default_factory=dict)
    # Parts read so far. Definitions and laws are read again under each binder.
    work: float = 0

    def size(self, source: Source, node: ast.expr) -> Size:
        """The size that the syntax gives. The first use of a name declares it."""
        try:
            return self._size(source, node)
        except ShapeError as error:
            raise source.error(str(error), node) from None
        except RecursionError:
            raise source.error(TOO_DEEP, node) from None

    def _size(self, source: Source, node: ast.expr) -> Size:
        match node:
            case ast.BinOp(left, ast.Add() | ast.Mult() | ast.Mod() as sign, right):
                combine = plus if isinstance(sign, ast.Add) else times
                return shapes.check_size(combine(self._size(source, left), self._size(source, right)))
            case ast.BinOp(left, ast.Pow(), right) if (k := source.number(right) or 0) in range(1, 5):
                return shapes.check_size(reduce(times, [self._size(source, left)] * int(k)))
        value, name = source.number(node), source.name(node)
        if value is not None and value.denominator == 1 and 1 <= value <= shapes.MAX_SIZE:
            return int(value)
        if name is None:
            hint = ", or sums and products of those; a name stands for every size, and assume can relate it to others"
            raise source.error(f"a size is a name or an integer from 1 to {shapes.MAX_SIZE}{hint}", node)
        if canonical(name) in self.reserved:
            raise source.error(f"'{name}' names a value, so it cannot be a size", node)
        if canonical(name) not in self.sizes and canonical(name) in self.indices:
            raise source.error(f"'{name}' is bound as an index or by a limit, so it cannot be a size", node)
        return self.sizes.setdefault(canonical(name), name)

    def declare(self, name: str, source: Source) -> None:
        root = source.root
        kind, arguments = head(source, root) if isinstance(root, ast.Call) and source.name(root.func) else ("", [])
        kind = kind or (source.name(root) or "").lower()
        if kind == "function":
            if len(arguments) not in (1, 2):
                raise source.error("write this type as function(d), or as function(d, m) for vector values", root)
            sizes = tuple(self.size(source, argument) for argument in arguments)
            variable = Variable(name, kind, sizes, "vector" if sizes[1:] else "real")
        elif kind == "sequence":
            if len(arguments) != 1:
                raise source.error("write this type as sequence(TYPE), such as sequence(vector(d))", root)
            term = self.typed(name, source, arguments[0])
            variable = Variable(name, kind, term.sizes, term.kind)
        else:
            variable = self.typed(name, source, root)
        self.variables[canonical(name)] = variable

    def typed(self, name: str, source: Source, node: ast.expr) -> Variable:
        """A variable of the type of scalar, vector or matrix that the syntax gives."""
        typed = source.name(node.func if isinstance(node, ast.Call) else node)
        kind, arguments = head(source, node) if typed else ("", [])
        if kind in ABSTRACT_KINDS and node is not source.root:
            raise source.error(f"this needs a type of scalar, vector or matrix, and not a {kind}", node)
        if kind not in TYPES:
            known = [*TYPES, "function", "sequence"]
            hint = _TYPE_HINTS.get(kind) or nearest(kind, known, cutoff=0.7) or f"; the types are {_TYPES}"
            raise source.error(f"unknown type '{typed or source.text.strip()}'{hint}", node)
        if len(arguments) != TYPES[kind]:
            raise source.error(f"write this type as {_TYPE_USAGE[kind]}", node)
        return Variable(name, kind, tuple(self.size(source, argument) for argument in arguments))

    def declare_function(self, heading: Source, body: Source) -> None:
        """Declares the function that a key such as loss(w) names."""
        assert isinstance(heading.root, ast.Call)
        parameters: list[Variable] = []
        for node in heading.root.args:
            name = heading.name(node) or ""
            if (variable := self.variables.get(canonical(name))) is None:
                raise heading.error(f"declare the parameter '{name}' in let, so that it has a type", node)
            if variable.kind in ABSTRACT_KINDS:
                raise heading.error(f"'{name}' is a {variable.kind}, which cannot be a parameter", node)
            if variable in parameters:
                raise heading.error(f"'{name}' is a parameter twice", node)
            parameters.append(variable)
        name = heading.name(heading.root.func) or ""
        self.functions[canonical(name)] = (name, tuple(parameters), body)

    def function_key(self, source: Source, node: ast.expr) -> str | None:
        """The key of the user's function that a node names, if it names one. That hides any other of its name."""
        key = canonical(source.name(node) or "")
        return key if key in self.functions or self.is_a(key, "function") else None

    def is_a(self, key: str, kind: str) -> bool:
        """Whether `let` declares this name, as a variable of this kind."""
        return key in self.variables and self.variables[key].kind == kind

    def _calls(self, source: Source) -> Iterator[tuple[str, list[ast.expr]]]:
        """The name and arguments of each call of the language's own."""
        calls = (node for node in ast.walk(source.root) if isinstance(node, ast.Call) and source.name(node.func))
        return (head(source, node) for node in calls if not self.function_key(source, node.func))

    def _ranges(self, source: Source) -> Iterator[tuple[ast.expr, ast.expr]]:
        """The index and the bound of each binder that has one."""
        for name, arguments in self._calls(source):
            if name in ("sum", "prod", "stack", "forall", "exists") and len(arguments) == 3:
                yield (arguments[0], arguments[1]) if name in ("forall", "exists") else (arguments[1], arguments[2])

    def find_indices(self, source: Source) -> None:
        """Notes the names that a formula binds. None of them is taken for a size, there or in any other."""
        limits = [args[1] for name, args in self._calls(source) if name == "limit" and args[1:]]
        self.indices |= {canonical(source.name(i) or "") for i in (*(i for i, _ in self._ranges(source)), *limits)}

    def find_sizes(self, source: Source) -> None:
        """Declares the sizes that only expressions mention, as n in `trace(eye(n))`, `x[n]` or `A**n`."""
        self.find_indices(source)
        for name, arguments in self._calls(source):
            if name in ("eye", "zeros", "ones", "haar", "rademacher", "iid"):
                for argument in untupled(arguments)[name == "iid" :]:
                    self.size(source, argument)
            elif name == "law" and len(arguments) == 1 and source.key.startswith("random"):
                self.typed("", source, arguments[0])
        bounds = [bound for _, bound in self._ranges(source)]
        for part in (*bounds, *self._counts(source)):
            for name in _names_in_arithmetic(source, part):
                if (key := canonical(name)) in self.indices or key in self.reserved or key in self.sizes:
                    continue
                if key in ("oo", "inf"):
                    raise source.error("a bound, position or exponent is finite; a name stands for every size", part)
                if part in bounds or not (key in ("pi", "π") or (key == "T" and source.is_raised(part))):
                    self.sizes[key] = name

    def _counts(self, source: Source) -> Iterator[ast.expr]:
        """The exponents, and the positions in sequences."""
        for node in ast.walk(source.root):
            if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
                yield node.right
            elif isinstance(node, ast.Subscript) and self.is_a(canonical(source.name(node.value) or ""), "sequence"):
                yield node.slice


def _names_in_arithmetic(source: Source, node: ast.expr) -> list[str]:
    """The names in a formula, but for those inside a call or a subscript."""
    waiting, found = [node], list[str]()
    while waiting:
        match part := waiting.pop():
            case ast.BinOp():
                waiting += [part.right, part.left]
            case ast.UnaryOp():
                waiting.append(part.operand)
        found += filter(None, [source.name(part)])
    return found

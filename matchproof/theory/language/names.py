"""What one claim declares: sizes, variables, laws, abbreviations and functions."""

import ast
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from matchproof.theory.language import shapes
from matchproof.theory.language.spelling import TOO_DEEP, Source, canonical, nearest
from matchproof.theory.language.vocabulary import ALIASES
from matchproof.theory.operators.shapes import ShapeError
from matchproof.theory.sizes import Size, plus, times
from matchproof.theory.tree import TYPES, Expr, Function, Variable

_TYPE_USAGE = {kind: kind + ("", "(n)", "(m, n)")[count] for kind, count in TYPES.items()}
_TYPES = ", ".join(_TYPE_USAGE.values())
_TYPE_HINTS = {
    **dict.fromkeys(("int", "integer", "nat", "natural"), "; a size needs no declaration, and runs over 1, 2, ..."),
    **dict.fromkeys(("nonnegative", "nonneg", "negative"), "; write real, and put its sign in assume"),
    **dict.fromkeys(("normal", "haar", "gaussian"), "; a law, such as normal(mean, covariance), goes in random"),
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
        return self.sizes.setdefault(canonical(name), name)

    def declare(self, name: str, source: Source) -> None:
        typed = source.name(source.root.func if isinstance(source.root, ast.Call) else source.root)
        kind, arguments = head(source, source.root) if typed else ("", [])
        if kind not in TYPES:
            hint = _TYPE_HINTS.get(kind) or nearest(kind, TYPES, cutoff=0.7) or f"; the types are {_TYPES}"
            raise source.error(f"unknown type '{typed or source.text.strip()}'{hint}", source.root)
        if len(arguments) != TYPES[kind]:
            raise source.error(f"write this type as {_TYPE_USAGE[kind]}", source.root)
        sizes = tuple(self.size(source, argument) for argument in arguments)
        self.variables[canonical(name)] = Variable(name, kind, sizes)

    def declare_function(self, heading: Source, body: Source) -> None:
        """Declares the function that a key such as loss(w) names."""
        assert isinstance(heading.root, ast.Call)
        parameters: list[Variable] = []
        for node in heading.root.args:
            name = heading.name(node) or ""
            if (variable := self.variables.get(canonical(name))) is None:
                raise heading.error(f"declare the parameter '{name}' in let, so that it has a type", node)
            if variable in parameters:
                raise heading.error(f"'{name}' is a parameter twice", node)
            parameters.append(variable)
        name = heading.name(heading.root.func) or ""
        self.functions[canonical(name)] = (name, tuple(parameters), body)

    def function_key(self, source: Source, node: ast.expr) -> str | None:
        """The key of the user's function that a node names, if it names one. That hides any other of its name."""
        key = canonical(source.name(node) or "")
        return key if key in self.functions else None

    def find_sizes(self, source: Source) -> None:
        """Declares the sizes that only expressions mention, as n in `n == trace(eye(n))`."""
        for node in ast.walk(source.root):
            if isinstance(node, ast.Call) and source.name(node.func) and not self.function_key(source, node.func):
                name, arguments = head(source, node)
                if name in ("eye", "zeros", "ones", "haar"):
                    for argument in untupled(arguments):
                        self.size(source, argument)
                elif name in ("sum", "prod", "stack", "forall", "exists") and len(arguments) == 3:
                    self.size(source, arguments[1 if name in ("forall", "exists") else 2])

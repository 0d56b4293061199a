"""From syntax to typed trees: names, scopes and binders."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

from matchproof.theory.language import shapes
from matchproof.theory.language.spelling import RAISED_T, TOO_DEEP, Source, canonical, nearest
from matchproof.theory.operators import OPERATORS
from matchproof.theory.operators.degrees import growth
from matchproof.theory.operators.shapes import ShapeError, describe
from matchproof.theory.sizes import SCALAR, Size, least, plus, times
from matchproof.theory.tree import BINDERS, TYPES, Expr, Variable, number, size_as_number, use

MAX_WEIGHT = 50_000
MAX_DEPTH = 150

_OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.MatMult: "@", ast.Mod: "·",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
}  # fmt: skip
_TYPE_USAGE = {kind: kind + ("", "(n)", "(m, n)")[count] for kind, count in TYPES.items()}
_TYPES = ", ".join(_TYPE_USAGE.values())
_TYPE_HINTS = {
    **dict.fromkeys(("int", "integer", "nat", "natural"), "; a size needs no declaration, and runs over 1, 2, ..."),
    **dict.fromkeys(("nonnegative", "nonneg", "negative"), "; write real, and put its sign in assume"),
    **dict.fromkeys(("normal", "haar", "gaussian"), "; a law, such as normal(mean, covariance), goes in random"),
    "diagonal": "; declare a vector(n), and write diag(v)",
    "orthogonal": "; write orthonormal(n, n)",
}
_FUNCTION_HINTS = {
    **dict.fromkeys(("var", "cov"), "; write it with E(...)"),
    **dict.fromkeys(("eig", "eigvals", "lambda_max", "lambda_min"), "; bound eigenvalues as in is_psd(c*eye(n) - A)"),
    "transpose": "; write .T",
    "logdet": "; write log(det(A))",
}
_WHICH_T = "for a power, declare T in let and write ^T; for a transpose, write .T"
_ALIASES = {"lim": "limit"} | {word: name for name, operator in OPERATORS.items() for word in operator.spellings}
_USAGE = {
    "eye": ((1,), "eye(n)"),
    "zeros": ((1, 2), "zeros(n) or zeros(m, n)"),
    "unit": ((1,), "unit(i)"),
    "limit": ((3,), "limit(e, x, oo)"),
    "diff": ((2,), "diff(e, x)"),
    "E": ((1,), "E(e)"),
    "sum": ((3,), "sum(e, i, n)"),
    "forall": ((2, 3), "forall(x, condition) or forall(i, n, condition)"),
    "exists": ((2, 3), "exists(x, condition) or exists(i, n, condition)"),
}


# The names that binders have given another meaning than `let` does. Under the same ones a definition reads the same.
Bound = frozenset[tuple[str, Variable]]


def head(source: Source, node: ast.expr) -> tuple[str, list[ast.expr]]:
    """The name and arguments of `name(arguments)` or of a bare `name`."""
    function, arguments = (node.func, node.args) if isinstance(node, ast.Call) else (node, [])
    name = source.name(function)
    if name is None:
        raise source.error("expected a name here; is an operator such as * or @ missing?", node)
    folded = "E" if canonical(name) == "E" else canonical(name).lower()
    return _ALIASES.get(folded, folded), arguments


@dataclass
class Names:
    """What one claim declares. Keys are canonical spellings."""

    variables: dict[str, Variable] = field(default_factory=dict)
    sizes: dict[str, str] = field(default_factory=dict)
    laws: dict[str, tuple[str, Source]] = field(default_factory=dict)
    definitions: dict[str, tuple[str, Source]] = field(default_factory=dict)
    reserved: set[str] = field(default_factory=set)
    expansions: dict[tuple[str, Bound, bool], Expr] = field(default_factory=dict)
    read_laws: dict[tuple[str, Bound], Expr] = field(default_factory=dict)
    # Parts read so far. Definitions and laws are read again under each binder.
    work: float = 0

    @cached_property
    def order(self) -> dict[str, int]:
        return {key: position for position, key in enumerate(self.definitions)}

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

    def find_sizes(self, source: Source) -> None:
        """Declares the sizes that only expressions mention, as n in `n == trace(eye(n))`."""
        for node in ast.walk(source.root):
            if isinstance(node, ast.Call) and source.name(node.func):
                name, arguments = head(source, node)
                if name in ("eye", "zeros", "haar"):
                    for argument in _untupled(arguments):
                        self.size(source, argument)
                elif name in ("sum", "forall", "exists") and len(arguments) == 3:
                    self.size(source, arguments[2 if name == "sum" else 1])


def _is_transposed(exponent: ast.expr) -> bool:
    """Whether a transpose binds to the exponent, where it would do nothing, as in A⁻¹ᵀ and A^2.T."""
    while isinstance(exponent, ast.UnaryOp):
        exponent = exponent.operand
    return isinstance(exponent, ast.Attribute)


def _untupled(arguments: list[ast.expr]) -> list[ast.expr]:
    """The arguments, taken out of a tuple such as NumPy users write in zeros((m, n))."""
    return arguments[0].elts if len(arguments) == 1 and isinstance(arguments[0], ast.Tuple) else arguments


@dataclass(frozen=True)
class Scope:
    """A place in one expression. A definition is read where it is used, so binders reach into it."""

    names: Names
    source: Source
    bound: Bound = frozenset()
    in_mean: bool = False
    unfolding: tuple[str, ...] = ()

    def condition(self) -> Expr:
        tree = self.expression()
        if tree.shape is not None:
            found = describe(tree.shape)
            raise self.source.error(f"expected a condition, such as a == b, but got {found}", self.source.root)
        return tree

    def expression(self) -> Expr:
        return self._read(self.source.root)

    def law(self, key: str) -> Expr:
        """The law of a random variable. It is read in this scope, so a limit binds its parameters too."""
        if (memo := (key, self.bound)) not in self.names.read_laws:
            self.names.read_laws[memo] = self._law(key)
        return self.names.read_laws[memo]

    def _law(self, key: str) -> Expr:
        name, source = self.names.laws[key]
        kind, arguments = head(source, source.root)
        if kind not in ("normal", "haar") or len(arguments) != 2:
            raise source.error("a law is normal(mean, covariance) or haar(d, r)", source.root)
        if kind == "haar":
            variable = Variable(name, "orthonormal", tuple(self.names.size(source, a) for a in arguments))
            return Expr("haar", (), variable.shape, variable)
        if key in self.unfolding:
            raise source.error(f"the law of '{name}' refers to itself", source.root)
        inner = replace(self, source=source, in_mean=False, unfolding=(*self.unfolding, key))
        mean, covariance = (inner._read(argument) for argument in arguments)
        if covariance.shape is None or covariance.dims[0] != covariance.dims[1]:
            raise source.error("the covariance must be a square matrix or a scalar", arguments[1])
        n = covariance.dims[0]
        if mean.constant == 0 and n != 1:
            mean = Expr("zeros", shape=(n, 1))
        if mean.shape != (n, 1):
            raise source.error(f"this covariance needs {describe((n, 1))} as its mean", arguments[0])
        return Expr("normal", (mean, covariance), (n, 1), Variable(name, "vector", (n,)))

    def _read(self, node: ast.expr) -> Expr:
        try:
            tree = self._build(node)
            shapes.check_growth(tree)
        except ShapeError as error:
            raise self.source.error(str(error), node) from None
        except RecursionError:
            raise self.source.error(TOO_DEEP, node) from None
        # A binder costs as much as several parts, and so does arithmetic on long numbers.
        self.names.work += 1 + 9 * (tree.op in BINDERS) + (0 if tree.constant is None else (growth(tree) / 1000) ** 2)
        if self.names.work > MAX_WEIGHT:
            raise self.source.error(f"written out, the claim has over {MAX_WEIGHT:,} parts", node)
        if tree.weight > MAX_WEIGHT:
            raise self.source.error(f"written out, this has over {MAX_WEIGHT:,} parts", node)
        if tree.depth > MAX_DEPTH:
            raise self.source.error(TOO_DEEP, node)
        return tree

    def _build(self, node: ast.expr) -> Expr:
        match node:
            case ast.Name():
                value = self.source.number(node)
                return self._name(node) if value is None else number(value)
            case ast.Attribute():
                x = self._read(node.value)
                if node.attr == RAISED_T and x.shape == SCALAR:
                    raise self.source.error(f"on a scalar, ᵀ could be a power or a transpose; {_WHICH_T}", node)
                return shapes.make("T", x)
            case ast.BinOp(op=ast.Pow()) if canonical(self.source.name(node.right) or "") == "T":
                return self._to_the_t(node)
            case ast.BinOp(op=ast.Pow()) if _is_transposed(node.right):
                raise self.source.error("this would transpose the exponent; write (A^k).T", node.right)
            case ast.BinOp():
                return shapes.make(_OPERATORS[type(node.op)], self._read(node.left), self._read(node.right))
            case ast.UnaryOp(op=ast.Not()):
                return shapes.make("not", self._read(node.operand))
            case ast.UnaryOp():
                negated = shapes.make("neg", x := self._read(node.operand))
                return negated if isinstance(node.op, ast.USub) else x
            case ast.BoolOp():
                return shapes.make("and" if isinstance(node.op, ast.And) else "or", *map(self._read, node.values))
            case ast.Compare():
                sides = [self._read(side) for side in (node.left, *node.comparators)]
                links = [shapes.make(_OPERATORS[type(op)], *sides[k : k + 2]) for k, op in enumerate(node.ops)]
                return links[0] if len(links) == 1 else Expr("and", tuple(links))
            case ast.Subscript():
                return self._entry(node)
            case ast.Call():
                return self._call(node)
        hint = "; join conditions with 'and', and write a decimal with a point, as in 0.5"
        hint = hint if isinstance(node, ast.Tuple) else "; group with round brackets"
        raise self.source.error(f"lists and tuples are not part of the language{hint}", node)

    def _to_the_t(self, node: ast.BinOp) -> Expr:
        """The node of x^T: a power of a scalar where T is declared, and the transpose of a matrix where it is not."""
        x = self._read(node.left)
        shapes.numeric("^T", x)
        if not self._knows("T"):
            if x.shape == SCALAR:
                raise self.source.error(f"on a scalar, ^T is a power, but T is not declared; {_WHICH_T}", node.right)
            return shapes.make("T", x)
        if x.shape != SCALAR:
            cause = "T is declared, so ^T could be a power or a transpose; write .T, or give the exponent as a number"
            raise self.source.error(cause, node.right)
        return shapes.make("**", x, self._read(node.right))

    def _variable(self, name: str) -> Variable | None:
        key = canonical(name)
        inner = (variable for bound, variable in self.bound if bound == key)
        return next(inner, self.names.variables.get(key))

    def _knows(self, name: str) -> bool:
        return name in self.names.reserved or name in self.names.sizes or self._variable(name) is not None

    def _name(self, node: ast.expr) -> Expr:
        name = self.source.name(node) or ""
        key, names = canonical(name), self.names
        if variable := self._variable(name):
            if variable.kind == "index":
                raise self.source.error(f"'{name}' is an index: use it as v[{name}] or unit({name})", node)
            return use(variable)
        if key in names.sizes:
            return size_as_number(names.sizes[key])
        if key in names.laws:
            if not self.in_mean:
                raise self.source.error(f"'{name}' is random, so it may appear only inside E(...)", node)
            return use(self.law(key).value)
        if key in names.definitions:
            return self.definition(key, node)
        known = [*(v.name for v in names.variables.values()), *names.sizes, *names.laws, *names.definitions]
        hint = self._respelling(key) or nearest(name, known) or "; declare it in let"
        raise self.source.error(f"unknown name '{name}'{hint}", node)

    def _respelling(self, key: str) -> str:
        """A hint for an unknown name that may be a formula: a PDF flattens exponents, and products lack a sign."""
        if key.endswith("'"):
            return "; write .T to transpose"
        if key == "I" or key.startswith("I_"):
            return "; write eye(n) for the identity"
        if key in ("e", "T"):
            return "; write exp(x) for e^x" if key == "e" else "; write A.T, and inv(A).T for A^-T"
        if key in shapes.FUNCTIONS or key in _USAGE or key in _ALIASES:
            return f"; it is a function, so write {key}(...), and any power after the bracket"
        first, rest = key[0], key[1:]
        if self._knows(first) and (rest == "T" or rest.isdecimal()):
            return f"; write {first}{'.' if rest == 'T' else '^'}{rest}, or declare it in let"
        if self._knows(first) and rest.startswith("_") and self._variable(rest[1:]):
            return f"; write {first}[{rest[1:]}] for an entry, or declare it in let"
        if rest and all(self._knows(letter) or letter in "IT" for letter in key):
            return "; write * or @ between the factors of a product"
        return ""

    def definition(self, key: str, node: ast.expr) -> Expr:
        order = self.names.order
        label, source = self.names.definitions[key]
        if self.unfolding and order.get(self.unfolding[-1], len(order)) <= order[key]:
            raise self.source.error(
                f"'{label}' is used before it is defined; a definition uses only earlier ones", node
            )
        memo = (key, self.bound, self.in_mean)
        if memo not in self.names.expansions:
            inner = replace(self, source=source, unfolding=(*self.unfolding, key))
            self.names.expansions[memo] = replace(inner._read(source.root), label=label)
        return self.names.expansions[memo]

    def _index(self, node: ast.expr, size: Size | None = None) -> Expr:
        position, variable = self.source.number(node), self._variable(self.source.name(node) or "")
        if position is not None and size is not None:
            if position.denominator != 1 or position >= least(size):
                raise self.source.error(f"entry {position} need not exist at size {size} (entries count from 0)", node)
            return Expr("basis", shape=(size, 1), value=int(position))
        if variable is None or variable.kind != "index":
            raise self.source.error("expected an index, bound by sum(e, i, n) or forall(i, n, ...)", node)
        if size is not None and variable.sizes != (size,):
            raise self.source.error(f"'{variable.name}' runs to {variable.sizes[0]}, not to {size}", node)
        return use(variable)

    def _entry(self, node: ast.Subscript) -> Expr:
        if self.source.name(node.value) == "E" and not self._knows("E"):
            return self._mean(node.slice)
        x, places = self._read(node.value), _untupled([node.slice])
        shapes.numeric("[]", x)
        if len(places) != 2 and (len(places), x.dims[1]) != (1, 1):
            raise self.source.error("write v[i] for a vector and A[i, j] for a matrix", node)
        return shapes.make("entry", x, *map(self._index, places, x.dims))

    def _mean(self, node: ast.expr) -> Expr:
        body = replace(self, in_mean=True)._read(node)
        shapes.numeric("E", body)
        laws = [self.law(key) for key, (name, _) in self.names.laws.items() if name in body.free]
        if not laws and self._variable("E"):
            raise self.source.error("E is a variable here, and this holds nothing random; is * or @ missing?", node)
        self._check_laws_are_fixed(body, laws, node)
        return Expr("E", (body, *laws), body.shape)

    def _check_laws_are_fixed(self, body: Expr, laws: list[Expr], node: ast.expr) -> None:
        """Refuses a binder inside E that reaches into a law: it would make many variables, with no joint law."""
        moving = [law for law in laws if law.free]
        for binder in (part for part in body.walk() if part.op in BINDERS) if moving else ():
            for law in moving:
                if binder.value.name in law.free and law.value.name in binder.free:
                    x, bound = law.value.name, binder.value.name
                    cause = f"the law of '{x}' depends on '{bound}', which a {binder.op} binds inside this E"
                    remedy = f"put E inside the {binder.op}, or give '{x}' a law without '{bound}'"
                    raise self.source.error(f"{cause}; {remedy}", node)

    def _call(self, node: ast.Call) -> Expr:
        name, arguments = head(self.source, node)
        if name in shapes.FUNCTIONS:
            if len(arguments) not in (arity := shapes.FUNCTIONS[name]):
                count = f"{arity[0]} argument{'s' * (arity[0] > 1)}{' or more' * (len(arity) > 1)}"
                raise self.source.error(f"{name} takes {count}, not {len(arguments)}", node)
            return shapes.make(name, *map(self._read, arguments))
        if name not in _USAGE:
            typed = self.source.name(node.func) or name
            hint = "; is * or @ missing?" if self._knows(canonical(typed)) else ""
            hint = hint or _FUNCTION_HINTS.get(name) or nearest(typed, [*shapes.FUNCTIONS, *_USAGE], cutoff=0.7)
            hint = hint or f"; the functions are {', '.join(sorted([*shapes.FUNCTIONS, *_USAGE], key=str.lower))}"
            raise self.source.error(f"unknown function '{typed}'{hint}", node)
        arguments = _untupled(arguments) if name == "zeros" else arguments
        if len(arguments) not in _USAGE[name][0]:
            raise self.source.error(f"write this as {_USAGE[name][1]}", node)
        if name in ("eye", "zeros"):
            sizes = [self.names.size(self.source, argument) for argument in arguments]
            return Expr(name, shape=(sizes[0], sizes[-1] if name == "eye" or len(sizes) == 2 else 1))
        if name == "unit":
            return self._index(arguments[0])
        return self._mean(arguments[0]) if name == "E" else self._binder(name, arguments)

    def _binder(self, op: str, arguments: list[ast.expr]) -> Expr:
        quantifier = op in ("forall", "exists")
        place, body = (arguments[0], arguments[-1]) if quantifier else (arguments[1], arguments[0])
        name = self.source.name(place)
        variable = self._variable(name or "")
        if name is None or (variable is None and self._knows(canonical(name))):
            raise self.source.error(f"{op} needs a variable here: not a size, a definition or a random one", place)
        if op == "sum" or (quantifier and len(arguments) == 3):
            size = self.names.size(self.source, arguments[1 if quantifier else 2])
            variable = Variable(variable.name if variable else name, "index", (size,))
        elif op == "limit":
            if canonical(self.source.name(arguments[2]) or "") not in ("oo", "inf"):
                raise self.source.error("only limits at oo exist; for x → 0 write 1/x in place of x", arguments[2])
            variable = variable or Variable(name, "real")
        if variable is None:
            raise self.source.error(f"declare '{name}' in let, so that it has a type", place)
        if op in ("limit", "diff") and (variable.shape != SCALAR or variable.kind == "index"):
            raise self.source.error(f"{op} needs a scalar variable", place)
        key, bound = canonical(name), self.bound
        if variable != self._variable(name):
            bound = bound.difference(pair for pair in bound if pair[0] == key) | {(key, variable)}
        tree = replace(self, bound=bound)._read(body)
        if quantifier:
            shapes.logical(op, tree)
        else:
            shapes.numeric(op, tree)
        return Expr(op, (tree,), tree.shape, variable)

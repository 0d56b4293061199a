"""From syntax to typed trees: names, scopes and binders."""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace
from functools import partial

from matchproof.theory.language import derivatives, shapes, vocabulary
from matchproof.theory.language.names import Names, head, untupled
from matchproof.theory.language.spelling import RAISED_T, TOO_DEEP, Source, canonical, nearest
from matchproof.theory.language.vocabulary import FORMS, FUNCTIONS
from matchproof.theory.operators.degrees import growth
from matchproof.theory.operators.shapes import ShapeError, describe, need
from matchproof.theory.sizes import SCALAR, Size, least
from matchproof.theory.tree import (
    BINDERS,
    Expr,
    Function,
    Variable,
    number,
    provided,
    size_as_number,
    unused_name,
    use,
    with_type,
)

MAX_WEIGHT = 50_000
MAX_DEPTH = 150

_OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.MatMult: "@", ast.Mod: "·",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
}  # fmt: skip
_WHICH_T = "for a power, declare T in let and write ^T; for a transpose, write .T"
_DERIVATIVES = {"grad": derivatives.gradient, "hessian": derivatives.hessian, "jacobian": derivatives.jacobian}
_PI = ("pi", "π")

# The names that binders have given another meaning than `let` does. Under the same ones a definition reads the same.
Bound = frozenset[tuple[str, Variable]]
# Inside a call: the argument that each parameter stands for.
Arguments = frozenset[tuple[str, Expr]]


def _is_transposed(exponent: ast.expr) -> bool:
    """Whether a transpose binds to the exponent, where it would do nothing, as in A⁻¹ᵀ and A^2.T."""
    while isinstance(exponent, ast.UnaryOp):
        exponent = exponent.operand
    return isinstance(exponent, ast.Attribute)


@dataclass(frozen=True)
class Scope:
    """A place in one expression. A definition is read where it is used, so binders reach into it."""

    names: Names
    source: Source
    bound: Bound = frozenset()
    in_mean: bool = False
    unfolding: tuple[str, ...] = ()
    arguments: Arguments = frozenset()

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
        if (memo := (key, self.bound, self.arguments)) not in self.names.read_laws:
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
            case ast.List(elts=[ast.List(), *_]):
                raise self.source.error("lists are not part of the language; write block([[a, b], [c, d]])", node)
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
        inner = (variable for bound, variable in self.bound if bound == key and not self._argument(key))
        return next(inner, self.names.variables.get(key))

    def _argument(self, name: str) -> Expr | None:
        return dict(self.arguments).get(canonical(name))

    @property
    def _passed(self) -> frozenset[str]:
        """The variables in the arguments of the call that is being read. Nothing in its body may capture them."""
        return frozenset[str]().union(*(argument.free for _, argument in self.arguments))

    def _binding(self, key: str, variable: Variable) -> Scope:
        """The scope in which a name is this variable, and no parameter."""
        arguments = frozenset(pair for pair in self.arguments if pair[0] != key)
        if variable == replace(self, arguments=arguments)._variable(key):
            return replace(self, arguments=arguments)
        bound = self.bound.difference(pair for pair in self.bound if pair[0] == key) | {(key, variable)}
        return replace(self, bound=bound, arguments=arguments)

    def _knows(self, name: str) -> bool:
        return name in self.names.reserved or name in self.names.sizes or self._variable(name) is not None

    def _name(self, node: ast.expr) -> Expr:
        name = self.source.name(node) or ""
        key, names = canonical(name), self.names
        if variable := self._variable(name):
            if variable.kind == "index":
                raise self.source.error(f"'{name}' is an index: use it as v[{name}] or unit({name})", node)
            return self._argument(name) or use(variable)
        if key in names.sizes:
            return size_as_number(names.sizes[key])
        if key in names.laws:
            if not self.in_mean:
                raise self.source.error(f"'{name}' is random, so it may appear only inside E(...)", node)
            return use(self.law(key).value)
        if key in names.definitions:
            return self.definition(key, node)
        if key in names.functions:
            usage = f"{name}({', '.join(parameter.name for parameter in names.functions[key][1])})"
            raise self.source.error(f"'{name}' is a function, so write {usage}", node)
        if key in _PI and not any(map(self._knows, _PI)):
            return shapes.make("pi")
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
        if vocabulary.is_function(key):
            return f"; it is a function, so write {key}(...), and any power after the bracket"
        first, rest = key[0], key[1:]
        if self._knows(first) and (rest == "T" or rest.isdecimal()):
            return f"; write {first}{'.' if rest == 'T' else '^'}{rest}, or declare it in let"
        if self._knows(first) and rest.startswith("_") and self._variable(rest[1:]):
            return f"; write {first}[{rest[1:]}] for an entry, or declare it in let"
        if rest and all(self._knows(letter) or letter in "IT" for letter in key):
            return "; write * or @ between the factors of a product"
        return ""

    def _unfolding(self, key: str, name: str, source: Source, node: ast.expr) -> Scope:
        """The scope of an entry of `define`, which must come before the one that is being read."""
        order = self.names.order
        if self.unfolding and order.get(self.unfolding[-1], len(order)) <= order[key]:
            raise self.source.error(f"'{name}' is used before it is defined; a definition uses only earlier ones", node)
        return replace(self, source=source, unfolding=(*self.unfolding, key))

    def definition(self, key: str, node: ast.expr) -> Expr:
        label, source = self.names.definitions[key]
        inner, memo = self._unfolding(key, label, source, node), (key, self.bound, self.in_mean, self.arguments)
        if memo not in self.names.expansions:
            tree = inner._read(source.root)
            # With an argument in it, it is not what its name stands for elsewhere.
            others = {x for key, x in self.arguments if x.op != "var" or x.value != self.names.variables.get(key)}
            is_altered = others and not others.isdisjoint(tree.walk())
            self.names.expansions[memo] = tree if is_altered else replace(tree, label=label)
        return self.names.expansions[memo]

    def function(self, key: str, node: ast.expr) -> Function:
        """A user's function, with its body read at its own parameters."""
        name, parameters, _ = self.names.functions[key]
        if (memo := (key, self.bound, self.in_mean)) not in self.names.read_functions:
            self.names.read_functions[memo] = Function(name, parameters, self._body(key, node))
        return self.names.read_functions[memo]

    def _body(self, key: str, node: ast.expr, *values: Expr) -> Expr:
        """A function's body at these arguments, or with none at its parameters."""
        name, parameters, source = self.names.functions[key]
        inner, pairs = self._unfolding(key, name, source, node), list(zip(parameters, values, strict=False))
        for parameter in () if values else parameters:
            inner = inner._binding(canonical(parameter.name), parameter)
        body = replace(inner, arguments=frozenset((canonical(p.name), x) for p, x in pairs))._read(source.root)
        if body.shape is None:
            raise source.error("a function has a number, a vector or a matrix as its value", source.root)
        # An argument that the body ignores must still be defined.
        parts = set(body.walk())
        needs = [Expr("==", (x, x)) for _, x in pairs if x.op != "var" and x not in parts]
        for parameter, x in reversed(pairs):
            body = with_type(body, parameter.kind, x, f"the argument {parameter.name} of {name}")
        return provided(body, needs, f"an argument of {name} has no value")

    def _values(self, key: str, nodes: list[ast.expr], call: ast.expr) -> tuple[Expr, ...]:
        """The arguments of a user's function, which must have the shapes of its parameters."""
        name, parameters, _ = self.names.functions[key]
        if len(nodes) != len(parameters):
            count = vocabulary.counted([range(len(parameters), len(parameters) + 1)])
            raise self.source.error(f"{name} takes {count}, not {len(nodes)}", call)
        values = []
        for parameter, node in zip(parameters, nodes, strict=True):
            x = self._index(node, parameter.sizes[0]) if parameter.kind == "index" else self._read(node)
            x = Expr("zeros", shape=parameter.shape) if x.constant == 0 and parameter.shape != SCALAR else x
            if x.shape != parameter.shape:
                cause = f"{name} needs {describe(parameter.shape)} for {parameter.name}, but got {describe(x.shape)}"
                raise self.source.error(cause, node)
            values.append(x)
        return tuple(values)

    def _apply(self, key: str, node: ast.Call) -> Expr:
        values = self._values(key, node.args, node)
        return shapes.written_as(self._body(key, node, *values), "call", values, self.function(key, node))

    def _derivative(self, op: str, node: ast.Call) -> Expr:
        named, point = node.args
        if (key := self.names.function_key(self.source, named)) is None:
            cause = f'{op} needs the name of a function; write define = {{ "f(x)" = "..." }} and then {op}(f, x)'
            raise self.source.error(cause, named)
        function = self.function(key, named)
        if [p.kind in ("real", "positive", "vector", "matrix") for p in function.parameters] != [True]:
            cause = f"{op} needs a function of one real, vector or matrix parameter, which can move in every direction"
            raise self.source.error(cause, named)
        (x,) = self._values(key, [point], node)
        return shapes.written_as(_DERIVATIVES[op](partial(self._body, key, named), x), op, (x,), function)

    def _index(self, node: ast.expr, size: Size | None = None) -> Expr:
        position, variable = self.source.number(node), self._variable(self.source.name(node) or "")
        if position is not None and size is not None:
            if position.denominator != 1 or position >= least(size):
                raise self.source.error(f"entry {position} need not exist at size {size} (entries count from 0)", node)
            return Expr("basis", shape=(size, 1), value=int(position))
        if variable is None or variable.kind != "index":
            raise self.source.error("expected an index, bound by sum(e, i, n) or forall(i, n, ...)", node)
        if size is not None and variable.sizes != (size,):
            raise self.source.error(f"'{self.source.name(node)}' runs to {variable.sizes[0]}, not to {size}", node)
        return self._argument(self.source.name(node) or "") or use(variable)

    def _entry(self, node: ast.Subscript) -> Expr:
        if self.source.name(node.value) == "E" and not self._knows("E"):
            return self._mean(node.slice)
        x, places = self._read(node.value), untupled([node.slice])
        shapes.numeric("[]", x)
        if len(places) not in (1, 2):
            raise self.source.error("write v[i] for a vector, A[i, j] for a matrix and A[i] for its row", node)
        if len(places) == 1 and x.dims[1] != 1:
            i = self._index(places[0], x.dims[0])
            return shapes.written_as(shapes.make("@", shapes.make("T", x), i), "row", (x, i))
        return shapes.make("entry", x, *map(self._index, places, x.dims))

    def _mean(self, node: ast.expr) -> Expr:
        body = replace(self, in_mean=True)._read(node)
        shapes.numeric("E", body)
        laws = [self.law(key) for key, (name, _) in self.names.laws.items() if name in body.free]
        if not laws and self._variable("E"):
            raise self.source.error("E is a variable here, and this holds nothing random; is * or @ missing?", node)
        if passed := [law.value.name for law in laws if law.value.name in self._passed]:
            cause = f"this E would average '{passed[0]}', which the function was called with"
            raise self.source.error(f"{cause}; take the mean outside the function", node)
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
        if key := self.names.function_key(self.source, node.func):
            return self._apply(key, node)
        name, arguments = head(self.source, node)
        for op, arity in FUNCTIONS.get(name, {}).items():
            if len(arguments) in arity:
                return shapes.make(op, *map(self._order if op == "p_norm" else self._read, arguments))
        if name in FUNCTIONS and name not in FORMS:
            count = vocabulary.counted([*FUNCTIONS[name].values()])
            raise self.source.error(f"{name} takes {count}, not {len(arguments)}", node)
        if name not in FORMS:
            typed, own = self.source.name(node.func) or name, [each[0] for each in self.names.functions.values()]
            is_value = self._knows(canonical(typed)) or name == "pi"
            hint = "; is * or @ missing?" if is_value else vocabulary.suggestion(typed, own)
            raise self.source.error(f"unknown function '{typed}'{hint}", node)
        arguments = untupled(arguments) if name in ("zeros", "ones") else arguments
        if len(arguments) not in FORMS[name][0]:
            raise self.source.error(f"write this as {FORMS[name][1]}", node)
        match name:
            case "eye" | "zeros" | "ones":
                sizes = [self.names.size(self.source, argument) for argument in arguments]
                shape = (sizes[0], sizes[-1] if name == "eye" or len(sizes) == 2 else 1)
                return shapes.ones(*shape) if name == "ones" else Expr(name, shape=shape)
            case "unit":
                return self._index(arguments[0])
            case "block":
                return self._block(arguments[0])
            case "grad" | "hessian" | "jacobian":
                return self._derivative(name, node)
            case "E":
                return self._mean(arguments[0])
        return self._binder(name, arguments)

    def _order(self, node: ast.expr) -> Expr:
        """An argument of a norm, which may be oo."""
        name = canonical(self.source.name(node) or "")
        return Expr("oo", shape=SCALAR) if name in ("oo", "inf") and not self._knows(name) else self._read(node)

    def _block(self, node: ast.expr) -> Expr:
        rows = node.elts if isinstance(node, ast.List) else []
        parts = [row.elts for row in rows if isinstance(row, ast.List) and row.elts]
        if not rows or len(parts) != len(rows):
            raise self.source.error("write block([[A, B], [C, D]]), with a list for each row of blocks", node)
        return shapes.block([[self._read(part) for part in row] for row in parts])

    def _binder(self, op: str, arguments: list[ast.expr]) -> Expr:
        quantifier = op in ("forall", "exists")
        place, body = (arguments[0], arguments[-1]) if quantifier else (arguments[1], arguments[0])
        name = self.source.name(place)
        variable = self._variable(name or "")
        if name is None or (variable is None and self._knows(canonical(name))):
            raise self.source.error(f"{op} needs a variable here: not a size, a definition or a random one", place)
        if op in ("sum", "prod", "stack") or (quantifier and len(arguments) == 3):
            size = self.names.size(self.source, arguments[1 if quantifier else 2])
            variable = Variable(variable.name if variable else name, "index", (size,))
        elif op == "limit":
            if canonical(self.source.name(arguments[2]) or "") not in ("oo", "inf"):
                raise self.source.error("only limits at oo exist; for x → 0 write 1/x in place of x", arguments[2])
            variable = variable or Variable(name, "real")
        if variable is None:
            raise self.source.error(f"declare '{name}' in let, so that it has a type", place)
        if op in ("limit", "diff") and (variable.shape != SCALAR or variable.kind == "index"):
            hint = "; for a vector or a matrix, define a function and write grad(f, x)" * (op == "diff")
            raise self.source.error(f"{op} needs a scalar variable{hint}", place)
        if op == "diff" and (self._argument(name) or variable.name in self._passed):
            return derivatives.slope(partial(self._read_with, name, body), self._name(place))
        if variable.name in self._passed:
            variable = replace(variable, name=unused_name(variable.name, self._passed))
        tree = self._binding(canonical(name), variable)._read(body)
        if quantifier:
            shapes.logical(op, tree)
        else:
            shapes.numeric(op, tree)
        if op not in ("prod", "stack"):
            return Expr(op, (tree,), tree.shape, variable)
        need(tree.shape == SCALAR, f"{op} needs a scalar for each position", tree)
        entries = Expr("sum", (shapes.make("*", tree, use(variable)),), variable.shape, variable)
        return shapes.written_as(
            entries if op == "stack" else shapes.make("entry_product", entries), op, (tree,), variable
        )

    def _read_with(self, name: str, node: ast.expr, value: Expr) -> Expr:
        """A term with another argument for a parameter, or another variable for any other name."""
        key = canonical(name)
        if self._argument(key):
            inner = replace(self, arguments=frozenset((k, value if k == key else x) for k, x in self.arguments))
        else:
            inner = self._binding(key, value.value)
        tree = inner._read(node)
        shapes.numeric("diff", tree)
        return tree

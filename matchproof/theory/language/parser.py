"""From syntax to typed trees."""

import ast
from dataclasses import dataclass, replace

from matchproof.theory.language import binders, calls, laws, positions, shapes, vocabulary
from matchproof.theory.language.names import head, untupled
from matchproof.theory.language.scope import Scope
from matchproof.theory.language.spelling import RAISED_T, TOO_DEEP, canonical, nearest
from matchproof.theory.language.vocabulary import CONDITIONS, FORMS, FUNCTIONS, STATISTICS
from matchproof.theory.operators.degrees import growth
from matchproof.theory.operators.shapes import ShapeError, describe
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import BINDERS, Expr, number, size_as_number, use

MAX_WEIGHT = 50_000
MAX_DEPTH = 150

_OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.MatMult: "@", ast.Mod: "·",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
}  # fmt: skip
_WHICH_T = "for a power, write **T; for a transpose, write .T"
_PI = ("pi", "π")


def _is_transposed(exponent: ast.expr) -> bool:
    """Whether a transpose binds to the exponent, where it would do nothing, as in A⁻¹ᵀ and A^2.T."""
    while isinstance(exponent, ast.UnaryOp):
        exponent = exponent.operand
    return isinstance(exponent, ast.Attribute)


@dataclass(frozen=True)
class Parser(Scope):
    """Reads one expression."""

    def condition(self) -> Expr:
        tree = self.expression()
        if tree.shape is not None:
            found = describe(tree.shape)
            raise self.source.error(f"expected a condition, such as a == b, but got {found}", self.source.root)
        return tree

    def expression(self) -> Expr:
        return self.read(self.source.root)

    def law(self, key: str) -> Expr:
        if (memo := (key, self.bound, self.arguments)) not in self.names.read_laws:
            self.names.read_laws[memo] = laws.read_law(self, key)
        return self.names.read_laws[memo]

    def read(self, node: ast.expr) -> Expr:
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
                x = self.read(node.value)
                if node.attr == RAISED_T and x.shape == SCALAR:
                    raise self.source.error(f"on a scalar, ᵀ could be a power or a transpose; {_WHICH_T}", node)
                return shapes.make("T", x)
            case ast.BinOp(op=ast.Pow()) if self.key(node.right) == "T" and self.source.is_raised(node.right):
                return self._to_the_t(node)
            case ast.BinOp(op=ast.Pow()) if _is_transposed(node.right):
                raise self.source.error("this would transpose the exponent; write (A^k).T", node.right)
            case ast.BinOp(op=ast.Pow()):
                return positions.power(self.read(node.left), self.read(node.right))
            case ast.BinOp():
                return shapes.make(_OPERATORS[type(node.op)], self.read(node.left), self.read(node.right))
            case ast.UnaryOp(op=ast.Not()):
                return shapes.make("not", self.read(node.operand))
            case ast.UnaryOp():
                negated = shapes.make("neg", x := self.read(node.operand))
                return negated if isinstance(node.op, ast.USub) else x
            case ast.BoolOp():
                return shapes.make("and" if isinstance(node.op, ast.And) else "or", *map(self.read, node.values))
            case ast.Compare():
                sides = [self.read(side) for side in (node.left, *node.comparators)]
                links = [shapes.make(_OPERATORS[type(op)], *sides[k : k + 2]) for k, op in enumerate(node.ops)]
                return links[0] if len(links) == 1 else Expr("and", tuple(links))
            case ast.Subscript():
                name = self.source.name(node.value) or ""
                if (name == "E" or name.lower() in STATISTICS) and not self.knows(canonical(name)):
                    return laws.statistic(self, head(self.source, node.value)[0], [node.slice])
                return positions.subscript(self, node)
            case ast.Call():
                return self._call(node)
            case ast.List(elts=[ast.List(), *_]):
                raise self.source.error("lists are not part of the language; write block([[a, b], [c, d]])", node)
        hint = "; join conditions with 'and', and write a decimal with a point, as in 0.5"
        hint = hint if isinstance(node, ast.Tuple) else "; group with round brackets"
        raise self.source.error(f"lists and tuples are not part of the language{hint}", node)

    def _to_the_t(self, node: ast.BinOp) -> Expr:
        """The node of x^T: a power of a scalar where T is declared, and the transpose of a matrix where it is not."""
        x = self.read(node.left)
        shapes.numeric("^T", x)
        if not self.knows("T"):
            if x.shape == SCALAR:
                raise self.source.error(f"on a scalar, ^T is a power, but T is not declared; {_WHICH_T}", node.right)
            return shapes.make("T", x)
        if x.shape != SCALAR:
            cause = "T is declared, so ^T could be a power or a transpose; write .T to transpose, or **T for a power"
            raise self.source.error(cause, node.right)
        return shapes.make("**", x, self.read(node.right))

    def _name(self, node: ast.expr) -> Expr:
        name = self.source.name(node) or ""
        key, names = canonical(name), self.names
        if variable := self.variable(name):
            if variable.of:
                usage = f"{name}(x)" if variable.kind == "function" else f"{name}[t]"
                raise self.source.error(f"'{name}' is a {variable.kind}, so write {usage}", node)
            value = self.argument(name) or use(variable)
            return positions.as_number(value) if variable.kind == "index" else value
        if key in names.sizes:
            return size_as_number(names.sizes[key])
        if key in names.laws:
            law = laws.random_variable(self, node)
            if law.op == "iid" and (law.args[0].dims[1] != 1 or law.args[0].value.kind == "index"):
                raise self.source.error(f"write {name}[i] for one of these copies", node)
            return positions.as_number(use(law.value)) if law.value.kind == "index" else use(law.value)
        if key in names.definitions:
            return self.definition(key, node)
        if key in names.functions:
            usage = f"{name}({', '.join(parameter.name for parameter in names.functions[key][1])})"
            raise self.source.error(f"'{name}' is a function, so write {usage}", node)
        if key in _PI and not any(map(self.knows, _PI)):
            return shapes.make("pi")
        if key in names.indices:
            raise self.source.error(f"'{name}' is bound elsewhere, and has no meaning here; declare it in let", node)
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
        if self.knows(first) and (rest == "T" or rest.isdecimal()):
            return f"; write {first}{'.' if rest == 'T' else '^'}{rest}, or declare it in let"
        if self.knows(first) and rest.startswith("_") and self.variable(rest[1:]):
            return f"; write {first}[{rest[1:]}] for an entry, or declare it in let"
        if rest and all(self.knows(letter) or letter in "IT" for letter in key):
            return "; write * or @ between the factors of a product"
        return ""

    def definition(self, key: str, node: ast.expr) -> Expr:
        label, source = self.names.definitions[key]
        inner, memo = self.unfolded(key, label, source, node), (key, self.bound, self.in_mean, self.arguments)
        if memo not in self.names.expansions:
            tree = inner.read(source.root)
            # With an argument in it, it is not what its name stands for elsewhere.
            others = {x for key, x in self.arguments if x.op != "var" or x.value != self.names.variables.get(key)}
            is_altered = others and not others.isdisjoint(tree.walk())
            self.names.expansions[memo] = tree if is_altered else replace(tree, label=label)
        return self.names.expansions[memo]

    def _call(self, node: ast.Call) -> Expr:
        if key := self.names.function_key(self.source, node.func):
            return calls.call(self, key, node)
        name, arguments = head(self.source, node)
        for op, arity in FUNCTIONS.get(name, {}).items():
            if len(arguments) in arity:
                return shapes.make(op, *map(self._order if op == "p_norm" else self.read, arguments))
        if name in FUNCTIONS and name not in FORMS:
            count = vocabulary.counted([*FUNCTIONS[name].values()])
            raise self.source.error(f"{name} takes {count}, not {len(arguments)}", node)
        if name not in FORMS:
            typed, own = self.source.name(node.func) or name, [each[0] for each in self.names.functions.values()]
            own += [each.name for each in self.names.variables.values() if each.kind == "function"]
            is_value = self.knows(canonical(typed)) or name == "pi"
            hint = "; is * or @ missing?" if is_value else vocabulary.suggestion(typed, own)
            raise self.source.error(f"unknown function '{typed}'{hint}", node)
        arguments = untupled(arguments) if name in ("zeros", "ones") else arguments
        if len(arguments) not in FORMS[name][0]:
            raise self.source.error(f"write this as {FORMS[name][1]}", node)
        if name in STATISTICS:
            return laws.statistic(self, name, arguments)
        if name in CONDITIONS:
            return calls.condition(self, name, arguments)
        match name:
            case "eye" | "zeros" | "ones":
                sizes = [self.names.size(self.source, argument) for argument in arguments]
                shape = (sizes[0], sizes[-1] if name == "eye" or len(sizes) == 2 else 1)
                return shapes.ones(*shape) if name == "ones" else Expr(name, shape=shape)
            case "unit":
                unit, is_element = positions.index(self, arguments[0]), isinstance(arguments[0], ast.Subscript)
                # A term or a copy that is an index would print as its number.
                return shapes.written_as(unit, "unit", (unit,)) if is_element else unit
            case "block":
                return self._block(arguments[0])
            case "grad" | "hessian" | "jacobian":
                return calls.derivative(self, name, node)
            case "indicator":
                return laws.indicator(self.read(arguments[0]), name)
        return binders.binder(self, name, arguments)

    def _order(self, node: ast.expr) -> Expr:
        """An argument of a norm, which may be oo."""
        name = self.key(node)
        return Expr("oo", shape=SCALAR) if name in ("oo", "inf") and not self.knows(name) else self.read(node)

    def _block(self, node: ast.expr) -> Expr:
        rows = node.elts if isinstance(node, ast.List) else []
        parts = [row.elts for row in rows if isinstance(row, ast.List) and row.elts]
        if not rows or len(parts) != len(rows):
            raise self.source.error("write block([[A, B], [C, D]]), with a list for each row of blocks", node)
        return shapes.block([[self.read(part) for part in row] for row in parts])

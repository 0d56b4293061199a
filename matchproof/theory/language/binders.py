"""Sums, products, limits, slopes and quantifiers, each of which binds a variable."""

import ast
from dataclasses import replace
from functools import partial

from matchproof.theory.language import derivatives, positions, shapes
from matchproof.theory.language.scope import Scope
from matchproof.theory.language.spelling import canonical
from matchproof.theory.operators.shapes import need
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import ABSTRACT_KINDS, Expr, Variable, size_as_number, unused_name, use

_COUNTED = {spelling: op for op, spelling in shapes.SPELLINGS.items()}


def binder(scope: Scope, op: str, arguments: list[ast.expr]) -> Expr:
    source, quantifier = scope.source, op in ("forall", "exists")
    place, body = (arguments[0], arguments[-1]) if quantifier else (arguments[1], arguments[0])
    name = source.name(place)
    variable = scope.variable(name or "")
    if name is None or (variable is None and scope.knows(canonical(name))):
        raise source.error(f"{op} needs a variable here: not a size, a definition or a random one", place)
    if variable and variable.kind in ABSTRACT_KINDS:
        raise source.error(f"{op} cannot bind a {variable.kind}; in let, '{name}' already stands for every one", place)
    if op in ("sum", "prod", "stack") or (quantifier and len(arguments) == 3):
        return _over_positions(scope, op, place, body, arguments[1 if quantifier else 2])
    if op == "limit":
        if scope.key(arguments[2]) not in ("oo", "inf"):
            raise source.error("only limits at oo exist; for x → 0 write 1/x in place of x", arguments[2])
        variable = variable or Variable(name, "real")
    if quantifier and variable and variable.kind == "natural":
        raise source.error(f"'{name}' is an index here, so write {op}({name}, n, condition)", place)
    if variable is None:
        raise source.error(f"declare '{name}' in let, so that it has a type", place)
    if op in ("limit", "diff") and (variable.shape != SCALAR or variable.kind in ("index", "natural")):
        hint = "; for a vector or a matrix, define a function and write grad(f, x)" * (op == "diff")
        raise source.error(f"{op} needs a scalar variable{hint}", place)
    if op == "diff" and (scope.argument(name) or variable.name in scope.passed):
        return derivatives.slope(partial(_read_with, scope, canonical(name), body), scope.read(place))
    return _bound(scope, op, canonical(name), variable, body)


def _bound(scope: Scope, op: str, key: str, variable: Variable, body: ast.expr, *count: Expr) -> Expr:
    if variable.name in scope.passed:
        variable = replace(variable, name=unused_name(variable.name, scope.passed))
    tree = scope.binding(key, variable).read(body)
    (shapes.logical if op in ("forall", "exists") else shapes.numeric)(op, tree)
    if op in ("prod", "stack"):
        need(tree.shape == SCALAR, f"{op} needs a scalar for each position", tree)
    return Expr(_COUNTED[op] if count else op, (tree, *count), tree.shape, variable)


def _over_positions(scope: Scope, op: str, place: ast.expr, body: ast.expr, bound: ast.expr) -> Expr:
    """A binder of an index. Where that is used as a number, or stays below another, it is a natural number."""
    key, names = scope.key(place), scope.names
    name = declared.name if (declared := scope.variable(key)) else scope.source.name(place) or ""
    inside = filter(None, (scope.variable(scope.key(part)) for part in ast.walk(bound) if isinstance(part, ast.Name)))
    if op != "stack" and any(each.kind in ("index", "natural") for each in inside):
        count = positions.count(scope, bound, "a bound")
        if name in count.free:
            raise scope.source.error(f"'{name}' cannot be its own bound; give the inner index another name", place)
        return _bound(scope, op, key, Variable(name, "natural"), body, count)
    size = names.size(scope.source, bound)
    if place not in names.counted:
        node = _bound(scope, op, key, Variable(name, "index", (size,)), body)
        tree, i = node.args[0], node.value
        if op == "stack" or not any(part.op == "position" and part.args[0].value == i for part in tree.walk()):
            if op not in ("prod", "stack"):
                return node
            entries = Expr("sum", (shapes.make("*", tree, use(i)),), i.shape, i)
            return shapes.written_as(
                entries if op == "stack" else shapes.make("entry_product", entries), op, (tree,), i
            )
        names.counted.add(place)
    return _bound(scope, op, key, Variable(name, "natural", (size,)), body, size_as_number(size))


def _read_with(scope: Scope, key: str, node: ast.expr, value: Expr) -> Expr:
    """A term with another argument for a parameter, or another variable for any other name."""
    if scope.argument(key):
        inner = replace(scope, arguments=frozenset((k, value if k == key else x) for k, x in scope.arguments))
    else:
        inner = scope.binding(key, value.value)
    tree = inner.read(node)
    shapes.numeric("diff", tree)
    return tree

"""Random variables: their laws, and the means, variances and probabilities in which alone they may stand."""

import ast
from dataclasses import replace

from matchproof.theory.language import shapes
from matchproof.theory.language.names import head
from matchproof.theory.language.scope import Scope
from matchproof.theory.language.shapes import make
from matchproof.theory.language.spelling import nearest
from matchproof.theory.operators.shapes import ShapeError, describe, need, need_vector
from matchproof.theory.sizes import SCALAR, times
from matchproof.theory.tree import BINDERS, LAWS, PROPERTIES, Expr, Variable, number, size_as_number, use

MAX_CHAIN = 100
_USAGE = {
    "normal": "normal(mean, covariance)",
    "haar": "haar(d, r)",
    "law": "law(TYPE)",
    "iid": "iid(X, n)",
    "bernoulli": "bernoulli(p)",
    "uniform": "uniform(a, b)",
    "rademacher": "rademacher(n)",
    "categorical": "categorical(p)",
}


def read_law(scope: Scope, key: str) -> Expr:
    """The node of a law. Its value is the random variable, and its arguments are the parameters."""
    (name, source), names = scope.names.laws[key], scope.names
    kind, arguments = head(source, source.root)
    if kind not in LAWS:
        hint = nearest(kind, LAWS, cutoff=0.75) or f"; a law is one of {', '.join(_USAGE.values())}"
        raise source.error(f"unknown law '{kind}'{hint}", source.root)
    if len(arguments) != _USAGE[kind].count(",") + 1:
        raise source.error(f"write this law as {_USAGE[kind]}", source.root)
    if key in scope.unfolding:
        raise source.error(f"the law of '{name}' refers to itself", source.root)
    inner = replace(scope, source=source, in_mean=False, unfolding=(*scope.unfolding, key))
    parameters: tuple[Expr, ...] = ()
    match kind:
        case "haar" | "rademacher":
            sizes = tuple(names.size(source, each) for each in arguments)
            x = Variable(name, "orthonormal" if kind == "haar" else "vector", sizes)
        case "law":
            x = names.typed(name, source, arguments[0])
            parameters = (use(Variable(f"law({name})", "law", x.sizes, x.kind)),)
        case "iid":
            return _copies(inner, name, *arguments)
        case "normal":
            parameters = _gaussian_parameters(inner, *arguments)
            x = Variable(name, "vector", parameters[1].dims[:1])
        case _:
            parameters, is_index = tuple(map(inner.read, arguments)), kind == "categorical"
            for p, place in zip(parameters, arguments, strict=True):
                if p.shape is None or p.dims[1] != 1 or not (is_index or p.shape == SCALAR):
                    wanted = "a vector" if is_index else "a scalar"
                    raise source.error(f"{_USAGE[kind]} needs {wanted}, but got {describe(p.shape)}", place)
            x = Variable(name, "index", parameters[0].dims[:1]) if is_index else Variable(name, "real")
    return Expr(kind, parameters, x.shape, x)


def _gaussian_parameters(scope: Scope, first: ast.expr, second: ast.expr) -> tuple[Expr, Expr]:
    centre, covariance = scope.read(first), scope.read(second)
    if covariance.shape is None or covariance.dims[0] != covariance.dims[1]:
        raise scope.source.error("the covariance must be a square matrix or a scalar", second)
    n = covariance.dims[0]
    if centre.constant == 0 and n != 1:
        centre = Expr("zeros", shape=(n, 1))
    if centre.shape != (n, 1):
        raise scope.source.error(f"this covariance needs {describe((n, 1))} as its mean", first)
    return centre, covariance


def _copies(scope: Scope, name: str, original: ast.expr, count: ast.expr) -> Expr:
    """Copies of a scalar or a vector are the rows of one matrix, and those of a matrix stand above each other."""
    if (key := scope.key(original)) not in scope.names.laws:
        raise scope.source.error('iid needs the name of another random variable, as in X = "law(real)"', original)
    # The original may be read only now, or may have been read already.
    if len(scope.unfolding) > MAX_CHAIN or (law := scope.law(key)).depth > MAX_CHAIN:
        raise scope.source.error("these copies of copies are nested too deeply", original)
    n = scope.names.size(scope.source, count)
    rows, columns = (n, law.dims[0]) if law.dims[1] == 1 else (times(n, law.dims[0]), law.dims[1])
    try:
        shapes.check_size(rows)
    except ShapeError as error:
        raise scope.source.error(f"these are too many copies: {error}", count) from None
    z = Variable(name, "vector", (rows,)) if columns == 1 else Variable(name, "matrix", (rows, columns))
    return Expr("iid", (law, size_as_number(n)), z.shape, z)


def copy(law: Expr, i: Expr) -> Expr:
    """The copy at an index, of a variable whose law is `iid`."""
    z, (rows, columns) = use(law.value), law.args[0].dims
    if (rows, columns) == SCALAR:
        return make("entry", z, i)
    picked = make("T", z) if columns == 1 else make("T", make("kron", i, Expr("eye", shape=(rows, rows))))
    return shapes.written_as(make("@", picked, i if columns == 1 else z), "copy", (z, i))


def random_variable(scope: Scope, node: ast.expr) -> Expr:
    """The law of the random variable that a name stands for, which it may only inside a mean."""
    if not scope.in_mean:
        cause = f"'{scope.source.name(node)}' is random, so it may appear only inside E, Var, Cov or prob"
        raise scope.source.error(cause, node)
    return scope.law(scope.key(node))


def statistic(scope: Scope, name: str, nodes: list[ast.expr]) -> Expr:
    """The node of `E`, `Var`, `Cov` or `prob`. The last three are means too."""
    parts = [replace(scope, in_mean=True).read(node) for node in nodes]

    def mean(body: Expr) -> Expr:
        return _mean(scope, body, nodes[0])

    if name == "prob":
        return shapes.written_as(mean(indicator(parts[0], "prob")), name, (parts[0],))
    shapes.numeric({"var": "Var", "cov": "Cov"}.get(name, name), *parts)
    if name == "E":
        found = mean(parts[0])
        if not found.args[1:] and scope.variable("E"):
            raise scope.source.error(
                "E is a variable here, and this holds nothing random; is * or @ missing?", nodes[0]
            )
        return found
    need(name == "cov" or parts[0].shape == SCALAR, "Var needs a scalar", *parts, hint="write Cov(v) for a vector")
    for part in parts:
        need_vector("Cov", part)
    first, last = mean(parts[0]), mean(parts[-1])
    product = make("**", parts[0], number(2)) if name == "var" else make("outer", parts[0], parts[-1])
    moments = make("-", mean(product), make("outer", first, last if parts[1:] else first))
    return shapes.written_as(moments, name.capitalize(), tuple(parts))


def indicator(condition: Expr, name: str) -> Expr:
    need(condition.shape is None, f"{name} needs a condition, such as X >= a", condition)
    for part in condition.walk():
        if part.op in PROPERTIES or (part.op in ("forall", "exists") and part.value.kind != "index"):
            raise ShapeError(f"{name} may hold a quantifier over positions, but none over values")
    return Expr("indicator", (condition,), SCALAR)


def _mean(scope: Scope, body: Expr, node: ast.expr) -> Expr:
    laws = [scope.law(key) for key, (name, _) in scope.names.laws.items() if name in body.free]
    if passed := [law.value.name for law in laws if law.value.name in scope.passed]:
        cause = f"this E would average '{passed[0]}', which the function was called with"
        raise scope.source.error(f"{cause}; take the mean outside the function", node)
    _check_laws_are_fixed(scope, body, laws, node)
    return Expr("E", (body, *laws), body.shape)


def _check_laws_are_fixed(scope: Scope, body: Expr, laws: list[Expr], node: ast.expr) -> None:
    """Refuses a binder inside E that reaches into a law: it would make many variables, with no joint law."""
    moving = [law for law in laws if law.free]
    for binder in (part for part in body.walk() if part.op in BINDERS) if moving else ():
        for law in moving:
            if binder.value.name in law.free and law.value.name in binder.args[0].free:
                x, bound, op = law.value.name, binder.value.name, shapes.SPELLINGS.get(binder.op, binder.op)
                cause = f"the law of '{x}' depends on '{bound}', which a {op} binds inside this E"
                raise scope.source.error(f"{cause}; put E inside the {op}, or give '{x}' a law without '{bound}'", node)

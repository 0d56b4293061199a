"""Reads assumptions as what can set a value: classes of functions, equations, and bounds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from matchproof.numerics.exact.convexity import is_plain_call
from matchproof.numerics.search.worst_case.functions import Class
from matchproof.theory.operators import OPERATORS
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import PROPERTIES, Expr, Variable, as_size, even_power_of_norm, number, use

# The degree of what is no polynomial.
CURVED = 9


def is_of_class(condition: Expr) -> bool:
    """Whether it is a condition on a function of the point itself, which `Class` holds."""
    if condition.op not in PROPERTIES or condition.op == "subgradient":
        return False
    body = condition.args[0]
    return is_plain_call(body.args[0] if body.op == "neg" else body, condition.value)


def is_minimum(condition: Expr) -> bool:
    """Whether it says only that a function of the point is least somewhere."""
    if condition.op != "forall" or condition.args[0].op not in ("<=", ">="):
        return False
    low, high = condition.args[0].args[:: 1 if condition.args[0].op == "<=" else -1]
    return low.op == "apply" and low.args[1].op == "var" and is_plain_call(high, condition.value)


def is_sure(condition: Expr) -> bool:
    """Whether it holds once the equations that are read from it do."""
    if condition.op in ("and", "every"):
        return all(is_sure(arg) for arg in condition.args if arg.shape is None)
    return condition.op == "==" or (condition.op == "subgradient" and is_plain_call(condition.args[0], condition.value))


def classes(variables: Sequence[Variable], conditions: Sequence[Expr]) -> tuple[list[Class], set[Expr]]:
    """What is assumed of each function, and the conditions that hold because it is centred where they say."""
    found, met = {v.name: Class(v) for v in variables if v.kind == "function"}, set[Expr]()
    plain = {v.name: v for v in variables if not v.of}
    for c in conditions:
        for node in c.walk():
            if node.op == "subgradient" and is_plain_call(node.args[0], node.value):
                f = found[name := node.args[0].args[0].value.name]
                found[name] = replace(f, convex=f.convex or number(0))
        if is_of_class(c):
            f = found[name := min(c.args[0].free - {c.value.name})]
            if c.op == "convex" and c.args[0].op == "neg":
                f = replace(f, is_concave=True)
            elif c.op != "differentiable" and not (c.op == "convex" and f.convex and c.args[1].constant == 0):
                f = replace(f, **{c.op: c.args[1]})  # type: ignore[arg-type]
            found[name] = replace(f, is_differentiable=f.is_differentiable or c.op in ("smooth", "differentiable"))
        elif c.op in ("==", "forall", "subgradient") and "sequence" not in c.kinds:
            named, others = ([name for name in among if name in c.free] for among in (found, plain))
            shapes = {(found[name].variable.sizes[0], 1) for name in named}
            places = [plain[name] for name in others if {plain[name].shape} == shapes]
            is_free = all(not (z := found[name].centre) or [z.value] == places for name in named)
            if len(places) == 1 and is_free and (len(others) == 1 or not equation(c)):
                is_fixed = c.op == "==" and any(side.op == "var" for side in c.args)
                for name in named:
                    found[name] = replace(found[name], centre=use(places[0]), is_fixed=is_fixed or found[name].is_fixed)
                met.add(c)
    return [*found.values()], met


@lru_cache(maxsize=1024)
def equation(condition: Expr) -> tuple[Expr, Expr] | None:
    """Two sides that a condition makes equal. A subgradient is taken to be a gradient, which is zero at a minimiser."""
    op, args, x = condition.op, condition.args, condition.value
    if op == "==":
        return None if any(map(_is_length, args)) else (args[0], args[1])
    if op == "subgradient":
        return args[1], Expr("gradient", (args[0], args[2]), args[1].shape, x)
    if op in ("forall", "every") and args[0].op == "==" and args[1:] == args[1:2]:
        # Entry by entry, it gives a whole vector.
        for entry, other in (args[0].args, args[0].args[::-1]):
            if entry.op == "entry" and len(entry.args) == 2 and x.name not in (v := entry.args[0]).free:
                unit = entry.args[1]
                is_whole = op == "every" and unit.op == "unit_at" and unit.args[0].op == "var" and args[1:]
                if (unit.op == "var" and unit.value == x) or (is_whole and as_size(args[1]) == v.dims[0]):
                    part = Expr("*", (other, unit), v.shape)
                    return v, Expr("sum" if op == "forall" else "series", (part, *args[1:]), v.shape, x)
    if op == "forall" and x.kind in ("real", "positive", "vector") and args[0].op in ("<=", ">="):
        least, body = args[0].args if args[0].op == "<=" else args[0].args[::-1]
        known = {_spelled(node) for node in body.walk()}
        places = [n for n in least.walk() if n.op == "term" or (n.op == "var" and n.value.kind == x.kind)]
        places += [n for n in least.walk() if n.op == "var" and {n.value.kind, x.kind} == {"real", "positive"}]
        places = [n for n in places if n.shape == x.shape and _spelled(n) not in known]
        if x.name not in least.free and len({*map(_spelled, places)}) == 1:
            return Expr("gradient", (body, places[0]), x.shape, x), Expr("zeros", shape=x.shape)
        if x.name not in least.free and x.shape == SCALAR and least.op == body.op == "apply":
            # The least value along a line: there the slope along it is zero.
            (f, point), line = least.args, body.args[1]
            y = Variable("#point", "vector", point.dims[:1])
            slope = Expr("gradient", (Expr("apply", (f, use(y)), SCALAR), point), point.shape, y)
            along = Expr("gradient", (line, number(1)), point.dims[::-1], x)
            return Expr("@", (along, slope), SCALAR), number(0)
    return None


def _spelled(node: Expr) -> object:
    """What is the same for two mentions of one variable or term."""
    return node.op, node.value, *map(_spelled, node.args)


def _is_length(node: Expr) -> bool:
    vector = (even_power_of_norm(node) or (node.args[0] if node.op == "norm" else None,))[0]
    return vector is not None and vector.op in ("var", "term", "-") and vector.shape != SCALAR


@lru_cache(maxsize=1024)
def gaps(condition: Expr, own: frozenset[Expr]) -> tuple[tuple[Expr, int], ...]:
    """What a comparison says is not negative, with its degree in these nodes, where that is 1 or 2."""
    if condition.op not in ("<", "<=", ">", ">=", "==") or condition.args[0].shape != SCALAR:
        return ()
    low, high = condition.args if "<" in condition.op else condition.args[::-1]
    pairs, two = [(low, high)], number(2)
    if low.op == "abs" and degree(low, own):
        pairs = [(low.args[0], high), (Expr("neg", low.args, SCALAR), high)]
    elif any(side.op == "norm" and degree(side, own) for side in (low, high)):
        pairs = [(Expr("**", (low, two), SCALAR), Expr("**", (high, two), SCALAR))]
    found = (Expr("-", (b, a), SCALAR) for a, b in pairs)
    return tuple((gap, k) for gap in found if (k := degree(gap, own)) in (1, 2))


@lru_cache(maxsize=1024)
def is_steady(node: Expr, own: frozenset[Expr]) -> bool:
    """Whether, but for these terms, the node is the same at each step."""
    is_plain = node.op not in ("term", "position") and (node.op != "var" or node.value.kind != "natural")
    return node in own or (is_plain and all(is_steady(arg, own) for arg in node.args))


@lru_cache(maxsize=64)
def ordered(low: Expr, high: Expr) -> Expr:
    return Expr("<=", (low, high))


def degree(node: Expr, own: frozenset[Expr]) -> int:
    if node in own or own.isdisjoint(node.walk()):
        return int(node in own)
    if squared := even_power_of_norm(node):
        return 2 * squared[1] * degree(squared[0], own)
    degrees = [degree(arg, own) for arg in node.args]
    linearity = OPERATORS[node.op].linearity if node.op in OPERATORS else None
    if linearity == "multilinear" or (node.op == "/" and not degrees[1]):
        return sum(degrees)
    if node.op == "**" and node.args[1].constant == 2:
        return 2 * degrees[0]
    return max(degrees) if linearity or node.op in ("sum", "series") else CURVED


@lru_cache(maxsize=1024)
def isolated(left: Expr, right: Expr, own: frozenset[Expr]) -> Expr | None:
    """The value that an equation gives to one of these nodes, if it stands there once, in a sum of multiples."""
    has_left, has_right = (not own.isdisjoint(side.walk()) for side in (left, right))
    if has_right:
        return None if has_left else isolated(right, left, own)
    if left in own:
        return right
    return next((isolated(*sides, own) for sides in _undone(left, right) if not own.isdisjoint(sides[0].walk())), None)


def _undone(left: Expr, right: Expr) -> Iterator[tuple[Expr, Expr]]:
    """The equation, solved for each argument of its left side."""

    def solved(part: Expr, op: str, *args: Expr) -> tuple[Expr, Expr]:
        return part, Expr(op, args, part.shape)

    match left.op, left.args:
        case "neg", (a,):
            yield solved(a, "neg", right)
        case "+", (a, b):
            yield from (solved(a, "-", right, b), solved(b, "-", right, a))
        case "-", (a, b):
            yield from (solved(a, "+", right, b), solved(b, "-", a, right))
        case "*", (a, b):
            yield from (solved(p, "/", right, q) for p, q in ((a, b), (b, a)) if q.shape == SCALAR)
        case "/", (a, b):
            yield solved(a, "*", right, b)

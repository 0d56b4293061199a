"""Independent copies of a random variable: written out one by one, or counted where their order does not matter."""

from __future__ import annotations

from dataclasses import replace
from functools import cache, lru_cache
from itertools import product

from matchproof.theory.sizes import SCALAR, Size, plus
from matchproof.theory.tree import Expr, Variable, unused_name, use

# Whether the rows are permuted, and whether the columns are.
Axes = tuple[bool, bool]
_FIXED, _ROWS = (False, False), (True, False)
_ANY: tuple[Axes, ...] = tuple(product((False, True), repeat=2))  # type: ignore[arg-type]
# The operators that no order of the entries of their argument changes.
_UNORDERED = ("norm", "max_entry", "entry_product", "logsumexp")


@lru_cache(maxsize=64)
def written_out(body: Expr, law: Expr, n: int) -> tuple[Expr, tuple[Expr, ...]]:
    """The body with a variable for each of the n copies of an `iid` law, and their laws."""
    one, taken = law.args[0], {part.value.name for part in body.walk() if isinstance(part.value, Variable)}
    laws = [replace(one, value=replace(one.value, name=unused_name(f"{law.value.name}[{k}]", taken))) for k in range(n)]

    def stacked(some: list[Expr]) -> Expr:
        if len(some) == 1:
            z = use(some[0].value)
            return Expr("T", (z,), z.dims[::-1]) if z.dims[1] == 1 else z
        top, bottom = stacked(some[: len(some) // 2]), stacked(some[len(some) // 2 :])
        return Expr("above", (top, bottom), (plus(top.dims[0], bottom.dims[0]), top.dims[1]))

    whole = replace(stacked(laws), shape=law.shape)

    @cache
    def substituted(node: Expr) -> Expr:
        if law.value.name not in node.free:
            return node
        return whole if node.op == "var" else Expr(node.op, tuple(map(substituted, node.args)), node.shape, node.value)

    return substituted(body), tuple(laws)


@lru_cache(maxsize=256)
def is_symmetric(body: Expr, z: Variable) -> bool:
    """Whether the form of the body shows that no order of the rows of z changes it."""
    n: Size = z.shape[0]

    @cache
    def follows(node: Expr, axes: Axes, names: frozenset[str]) -> bool:
        """Whether permuting the rows of the named variables permutes the value of the node along these axes."""
        op, args, names = node.op, node.args, names & node.free
        if axes == _FIXED and not names:
            return True
        if any(moves and size != n for moves, size in zip(axes, node.shape or SCALAR, strict=True)):
            return False
        match op:
            case "var":
                return bool(names) and axes == _ROWS
            case "zeros" | "eye":
                return op == "zeros" or all(axes)
            case "+" | "-" | "neg" | "softmax":
                return all(follows(arg, axes, names) for arg in args)
            case "T":
                return follows(args[0], (axes[1], axes[0]), names)
            case "*" | "/" | "provided":
                return all(follows(arg, _FIXED if arg.shape in (SCALAR, None) else axes, names) for arg in args)
            case "@":
                inner = (False, True)
                return any(
                    follows(args[0], (axes[0], k), names) and follows(args[1], (k, axes[1]), names) for k in inner
                )
            case "entry" if axes == _FIXED:
                return any(
                    follows(args[0], each, names)
                    and all(follows(i, (moves, False), names) for i, moves in zip(args[1:], each, strict=False))
                    for each in _ANY
                )
            case "sum" | "forall" | "exists" if node.value.kind == "index":
                # An index takes every position, so it may be permuted too.
                return follows(args[0], axes, names) or follows(args[0], axes, names | {node.value.name})
        options = _ANY if op in (*_UNORDERED, "==", "!=") else (_FIXED,)
        return axes == _FIXED and any(all(follows(arg, each, names) for arg in args) for each in options)

    return follows(body, _FIXED, frozenset([z.name]))


@lru_cache(maxsize=256)
def rows_read(index: Variable, body: Expr) -> Expr | None:
    """The variable z, if the body uses the index only in z[i]."""
    found: dict[Variable, Expr] = {}

    @cache
    def only_picks(node: Expr) -> bool:
        if index.name not in node.free:
            return True
        if node.op in ("entry", "@") and len(node.args) == 2 and node.args[1].op == "var":
            first, is_entry = node.args[0], node.op == "entry"
            z = first if is_entry else first.args[0] if first.op == "T" else None
            if z is not None and z.op == "var" and z.value.name != index.name:
                found[z.value] = z
                return True
        # An inner binder or mean could give the name z to another value.
        return node.op not in ("var", "E") and not isinstance(node.value, Variable) and all(map(only_picks, node.args))

    return next(iter(found.values())) if only_picks(body) and len(found) == 1 else None

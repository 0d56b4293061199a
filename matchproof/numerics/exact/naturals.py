"""What is counted by natural numbers: series, products, the terms of sequences, and computed positions."""

from collections.abc import Iterator, Mapping

from flint import fmpq

from matchproof.numerics.exact.field import MAX_BITS, Matrix, Undecided, filled, mapped, multiplied
from matchproof.numerics.exact.scope import Scope
from matchproof.theory.sizes import length
from matchproof.theory.tree import COUNTED, Expr

MAX_COUNT = 100_000


def whole(at: Scope, count: Expr) -> int:
    """The value of a count or a position."""
    value = at.value(count)[0, 0]
    if not (isinstance(value, fmpq) and value.q == 1 and 0 <= value <= MAX_COUNT):
        raise Undecided(f"only counts up to {MAX_COUNT:,} are evaluated")
    return int(value.p)


def cases(at: Scope, binder: Expr) -> Iterator[Scope]:
    """The scopes in which a bound natural number takes each value.

    With no count the binder gives the type of a sequence. That is read on the stored terms, as the last can repeat.
    """
    if binder.args[1:]:
        n = whole(at, binder.args[1])
    else:
        (name,) = binder.free
        n = len(at.values[name].terms)
    return (at.binding({binder.value.name: filled(1, 1, at.number(k))}) for k in range(n))


def series(at: Scope, node: Expr) -> Matrix:
    return sum((case.value(node.args[0]) for case in cases(at, node)), filled(*at.dims(node.dims), at.number(0)))


def product(at: Scope, node: Expr) -> Matrix:
    def times(a: Matrix, b: Matrix) -> Matrix:
        bits = max((x.height_bits() for x in (*a.flat, *b.flat) if isinstance(x, fmpq)), default=0)
        if bits > MAX_BITS:
            raise Undecided("a product is too large to hold exactly")
        at.meter.spent += (1 + a.size * len(a) // 6) * (1 + bits // 2_000)
        return multiplied(a, b)

    body, result = node.args[0], at.identity(at.dims(node.dims)[0])
    if node.value.name in body.free:
        for case in cases(at, node):
            result = times(case.value(body), result)
    elif n := whole(at, node.args[1]):
        for bit in f"{n:b}":
            result = times(result, result)
            result = times(at.value(body), result) if bit == "1" else result
    return result


def term(at: Scope, node: Expr) -> Matrix:
    name, k = node.args[0].value.name, whole(at, node.args[1])
    if k >= len(terms := at.values[name].terms):
        raise Undecided(f"the point does not give {name}[{k}]")
    return mapped(at.number, terms[k])


def unit_at(at: Scope, node: Expr) -> Matrix:
    n, k = at.dims(node.dims)[0], whole(at, node.args[0])
    at.require(k < n, "a position is past the end")
    return at.unit(n, k)


def lengths(root: Expr, sizes: Mapping[str, int]) -> dict[str, int]:
    """For each sequence in the tree, how many of its terms can be read at these sizes."""
    found: dict[str, int] = {}

    def largest(count: Expr, bound: dict[str, int]) -> int:
        if count.op in ("+", "*", "**"):
            a, b = (largest(arg, bound) for arg in count.args)
            return a + b if count.op == "+" else a * b if count.op == "*" else a**b
        if count.op == "position":
            return length(count.args[0].dims[0], sizes) - 1
        if count.op == "provided":
            return largest(count.args[0], bound)
        if count.op == "var":
            return bound[count.value.name]
        return sizes[count.value] if count.op == "size" else int(count.value)

    def visit(node: Expr, bound: dict[str, int], seen: set[Expr]) -> None:
        if "sequence" not in node.kinds or node in seen:
            return
        seen.add(node)
        if node.op == "term":
            name = node.args[0].value.name
            found[name] = max(found.get(name, 0), largest(node.args[1], bound) + 1)
        if node.op not in COUNTED:
            for arg in node.args:
                visit(arg, bound, seen)
        elif node.args[1:] and (n := largest(node.args[1], bound)):
            visit(node.args[0], bound | {node.value.name: n - 1}, set())

    visit(root, {}, set())
    return found

"""How fast the value of a tree grows: as a polynomial in some variables, and in digits."""

from functools import lru_cache
from math import inf

from matchproof.theory.operators import OPERATORS
from matchproof.theory.tree import Expr, digits, even_power_of_norm


@lru_cache(maxsize=4096)
def degree_in(node: Expr, names: frozenset[str]) -> float:
    """The degree in these variables together, or infinity if the node is no polynomial in them."""
    if not node.free & names or node.op == "var":
        return int(bool(node.free & names))
    if squared := even_power_of_norm(node):
        return 2 * squared[1] * degree_in(squared[0], names)
    degrees = [degree_in(arg, names) for arg in node.args]
    if (operator := OPERATORS.get(node.op)) is None:
        if node.op == "derivative":
            moving = degree_in(node.args[0], frozenset([node.value.name]))
            return degrees[0] + (moving * degrees[1] if degrees[1] and moving else 0) + degrees[2]
        return max(degrees) if node.op in ("sum", "diff") else inf
    if operator.linearity:
        return max(degrees) if operator.linearity == "linear" else sum(degrees)
    return operator.degree(node, *degrees) if operator.degree else inf


def order_of_mean(mean: Expr) -> float:
    """The highest moment that an `E` needs, or infinity if its body is no polynomial."""
    return degree_in(mean.args[0], frozenset(law.value.name for law in mean.args[1:]))


@lru_cache(maxsize=4096)
def growth(node: Expr) -> float:
    """How many times the digits of the variables the value can take. A number counts as its own digits."""
    if node.constant is not None:
        return digits(node.constant)
    parts, operator = [growth(arg) for arg in node.args], OPERATORS.get(node.op)
    if operator and operator.digits:
        return operator.digits(node, *parts)
    return sum(parts) if operator and operator.linearity == "multilinear" else max(parts, default=1)

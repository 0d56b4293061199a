"""Tells whether two trees say the same thing in the same way."""

from collections.abc import Hashable

from matchproof.theory.tree import Expr, Function


def form(node: Expr) -> Hashable:
    """A key that ignores abbreviations, brackets, factors of 1, and the order of a sum or a relation."""
    if node.constant is not None:
        return node.constant
    node = node.unfolded
    op, parts = node.op, [form(arg) for arg in node.args]
    if op in ("+", "*", "@"):
        parts = [
            inner for part in parts for inner in (part[-1] if isinstance(part, tuple) and part[0] == op else [part])
        ]
    if op in ("*", "/") and 1 in parts[op == "/" :]:
        parts.remove(1)
        if len(parts) == 1:
            return parts[0]
    if op in (">", ">="):
        op, parts = op.replace(">", "<"), parts[::-1]
    if op in ("+", "*", "==", "!=", "dot"):
        parts.sort(key=repr)
    value = form(node.value.body) if isinstance(node.value, Function) else getattr(node.value, "name", node.value)
    return op, node.shape, value, tuple(parts)

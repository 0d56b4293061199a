"""Recognises an edit that is true only because it emptied the claim."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace

from matchproof.numerics.exact.evaluator import Evaluator
from matchproof.numerics.exact.field import Undecided, Undefined
from matchproof.numerics.exact.point import Point, exactly
from matchproof.numerics.exact.scope import Meter
from matchproof.theory.language.claim import Claim
from matchproof.theory.tree import COMPARISONS, Expr

_PAIRINGS = (*COMPARISONS, "-", "covers", "iff", "implies")
_IMPLIED = {"is_pd": ("is_psd",), "<": ("<=", "!="), ">": (">=", "!="), "==": ("<=", ">=")}


def form(node: Expr) -> Hashable:
    """A key that ignores abbreviations, brackets, factors of 1, and the order of a sum or a relation."""
    if node.constant is not None:
        return node.constant
    op, parts = node.written.op, [form(arg) for arg in node.written.args]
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
    return op, node.shape, getattr(node.value, "name", node.value), tuple(parts)


def is_circular(claim: Claim) -> bool:
    """Whether the statement compares a thing with itself, takes it from itself, or repeats an assumption."""
    written = (node.written for node in claim.show.walk())
    if any(form(node.args[0]) == form(node.args[1]) for node in written if node.op in _PAIRINGS):
        return True
    conditions = [known.written for known in claim.conditions]
    readings = [replace(known, op=op) for known in conditions for op in (known.op, *_IMPLIED.get(known.op, ()))]
    definite = [known.args[0] for known in readings if known.op == "is_psd"]
    readings += [Expr("==", (x, Expr("T", (x,), x.shape))) for x in definite]
    return form(claim.show) in map(form, readings)


def fixed(claim: Claim, points: list[Point]) -> set[str]:
    """The sizes that are only 1 at these points, and the variables of the statement with one value at each size."""
    names = {name for name in claim.sizes if all(point.sizes[name] == 1 for point in points)}
    for name in claim.show.free:
        values = {(point.values[name].shape, tuple(point.values[name].flat)) for point in points}
        if len(values) == len(dict(values)):
            names.add(name)
    return names


def is_never_strict(claim: Claim, points: list[Point]) -> bool:
    """Whether an inequality holds with equality at all of the points."""
    show = claim.show
    if show.op not in ("<=", ">=", "is_psd"):
        return False

    def is_tight(at: Evaluator) -> bool:
        first, *others = map(at.value, show.args)
        return at.is_zero(first - others[0] if others else first)

    with suppress(Undecided, Undefined):
        return all(exactly(point, Meter(), is_tight) for point in points)
    return False

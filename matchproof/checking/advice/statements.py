"""Nearby claims that say something else of the same terms: another relation, or a part of the statement."""

import ast
from collections.abc import Iterator

from matchproof.checking.advice import formulas
from matchproof.checking.advice.formulas import Edit, Formula
from matchproof.theory.language.claim import Claim
from matchproof.theory.language.printer import AND, PRODUCT

_REVERSED = {ast.Lt: (">", ">="), ast.LtE: (">=",), ast.Gt: ("<", "<="), ast.GtE: ("<=",)}


def _difference(formula: Formula, a: ast.expr, b: ast.expr) -> str:
    return formula.text(a) if formula.source.number(b) == 0 else f"{formula.text(a)} - {formula.text(b, PRODUCT)}"


def negative(formula: Formula, x: ast.expr) -> str:
    if isinstance(x, ast.BinOp) and isinstance(x.op, ast.Sub):
        return _difference(formula, x.right, x.left)
    if isinstance(x, ast.UnaryOp) and isinstance(x.op, ast.USub):
        return formula.text(x.operand)
    return f"-{formula.text(x, PRODUCT)}"


def non_strict(claim: Claim) -> Iterator[Edit]:
    show = formulas.statement(claim)[0]
    for left, relation, right in formulas.links(show):
        if relaxed := {ast.Lt: "<=", ast.Gt: ">="}.get(relation):
            yield show.edit("allow equality", show.joining(left, right, relaxed))
    for call in show.calls("is_pd"):
        yield show.edit("allow a singular matrix", show.replacing(call.func, "is_psd"))


def reversals(claim: Claim) -> Iterator[Edit]:
    show = formulas.statement(claim)[0]
    for left, relation, right in formulas.links(show):
        for reverse in _REVERSED.get(relation, ()):
            yield show.edit("reverse the inequality", show.joining(left, right, reverse))
    for call in show.calls("is_psd", "is_pd"):
        for function in dict.fromkeys((show.function(call), "is_psd")):
            yield show.edit("reverse the order", show.replacing(call, f"{function}({negative(show, call.args[0])})"))
    for old, new in (("convex", "concave"), ("concave", "convex")):
        yield from (show.edit(f"claim that it is {new}", show.replacing(call.func, new)) for call in show.calls(old))
    for call in show.calls("covers"):
        a, b = map(show.text, call.args)
        yield show.edit("reverse the inclusion", show.replacing(call, f"covers({b}, {a})"))


def inequalities(claim: Claim) -> Iterator[Edit]:
    show = formulas.statement(claim)[0]
    for left, relation, right in formulas.links(show):
        for order in ("<=", ">=") if relation is ast.Eq else ():
            yield show.edit("claim an inequality", show.joining(left, right, order))


def weakenings(claim: Claim) -> Iterator[Edit]:
    show = formulas.statement(claim)[0]
    root = show.source.root
    yield from inequalities(claim)
    for left, relation, right in formulas.links(show):
        for a, b in ((right, left), (left, right)) if relation is ast.Eq else ():
            if isinstance(root, ast.Compare) and len(root.ops) == 1 and claim.show.args[0].dims[0] != 1:
                yield show.edit("claim an inequality", f"is_psd({_difference(show, a, b)})")
    for call in show.calls("is_psd"):
        yield show.edit("claim it of the trace", show.replacing(call, f"trace({show.text(call.args[0])}) >= 0"))
    for call in show.calls("iff"):
        for a, b in (call.args, call.args[::-1]):
            yield show.edit("claim one direction", show.replacing(call, f"implies({show.text(a)}, {show.text(b)})"))
    if isinstance(root, ast.BoolOp) and isinstance(root.op, ast.And):
        for dropped in root.values:
            rest = " and ".join(show.text(part, AND) for part in root.values if part is not dropped)
            yield show.edit("claim only a part", rest)


def equalities(claim: Claim) -> Iterator[Edit]:
    """The equation, where the statement is one inequality between scalars."""
    show = formulas.statement(claim)[0]
    if isinstance(root := show.source.root, ast.Compare) and len(root.ops) == 1:
        yield show.edit("claim equality", show.joining(root.left, root.comparators[0], "=="))


def pseudo_inverses(claim: Claim) -> Iterator[Edit]:
    for formula in formulas.statement(claim):
        for call in formula.calls("inv"):
            yield formula.edit("use the pseudo-inverse", formula.replacing(call.func, "pinv"))

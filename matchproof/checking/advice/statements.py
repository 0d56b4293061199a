"""Nearby claims that say something else: another relation, or a formula with one slip undone."""

import ast
from collections.abc import Iterator

from matchproof.checking.advice import formulas
from matchproof.checking.advice.formulas import AND, ATOM, PRODUCT, SIGN, SUM, Edit, Formula
from matchproof.theory.language.claim import Claim

_REVERSED = {ast.Lt: (">", ">="), ast.LtE: (">=",), ast.Gt: ("<", "<="), ast.GtE: ("<=",)}


def _difference(formula: Formula, a: ast.expr, b: ast.expr) -> str:
    return formula.text(a) if formula.source.number(b) == 0 else f"{formula.text(a)} - {formula.text(b, PRODUCT)}"


def _negative(formula: Formula, x: ast.expr) -> str:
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
            yield show.edit("reverse the order", show.replacing(call, f"{function}({_negative(show, call.args[0])})"))
    for call in show.calls("covers"):
        a, b = map(show.text, call.args)
        yield show.edit("reverse the inclusion", show.replacing(call, f"covers({b}, {a})"))


def weakenings(claim: Claim) -> Iterator[Edit]:
    show = formulas.statement(claim)[0]
    root = show.source.root
    for left, relation, right in formulas.links(show):
        for order, (a, b) in {"<=": (right, left), ">=": (left, right)}.items() if relation is ast.Eq else ():
            yield show.edit("claim an inequality", show.joining(left, right, order))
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


def _is_relation(formula: Formula, difference: ast.BinOp) -> bool:
    """The minus of is_psd(B - A) or of b - a > 0 is the relation itself: with a plus, nothing would be compared."""
    parent = formula.parents.get(difference)
    if isinstance(parent, ast.Compare) and not isinstance(parent.ops[0], ast.Eq):
        return any(formula.source.number(side) == 0 for side in (parent.left, *parent.comparators))
    return formula.function(parent) in ("is_psd", "is_pd")


def signs(claim: Claim) -> Iterator[Edit]:
    for formula in formulas.statement(claim):
        for node in formula.nodes:
            if isinstance(node, ast.BinOp) and formulas.binding(node) == SUM:
                if isinstance(node.op, ast.Add) or len(formulas.terms(node)) > 2 or not _is_relation(formula, node):
                    flipped = "-" if isinstance(node.op, ast.Add) else "+"
                    yield formula.edit("flip a sign", formula.joining(node.left, node.right, flipped))
            elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
                yield formula.edit("flip a sign", formula.replacing(node, formula.text(node.operand, SIGN)))
        for _, relation, right in formulas.links(formula):
            if relation is ast.Eq:
                yield formula.edit("flip a sign", formula.replacing(right, _negative(formula, right)))


def _factors(node: ast.expr) -> list[ast.expr]:
    is_product = isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult)
    return [*_factors(node.left), node.right] if is_product else [node]  # type: ignore[attr-defined]


def _slips(formula: Formula, node: ast.expr, squares: set[str]) -> Iterator[tuple[str, str]]:
    factors, name = _factors(node), formula.source.name(node)
    parent = formula.parents.get(node)
    if len(factors) > 1 and not (isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.MatMult)):
        yield "reverse a product", " @ ".join(formula.text(factor, PRODUCT) for factor in reversed(factors))
    if name in squares and not isinstance(parent, ast.Attribute) and formula.function(parent) != "inv":
        yield "add a transpose", f"{name}.T"
        yield "add an inverse", f"inv({name})"
    if isinstance(node, ast.Attribute):
        yield "drop a transpose", formula.text(node.value)
    if isinstance(node, ast.Call) and formula.function(node) == "inv":
        yield "drop an inverse", formula.text(node.args[0])
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow) and (k := formula.source.number(node.right)):
        base = formula.text(node.left, ATOM)
        for exponent in (k - 1, k + 1) if k > 1 and k.denominator == 1 else ():
            yield "change an exponent", formula.text(node.left) if exponent == 1 else f"{base}**{exponent}"


def slips(claim: Claim) -> Iterator[Edit]:
    """Edits that undo one slip in an equation. In an inequality, one of so many is apt to be true by accident."""
    if claim.show.written.op != "==":
        return
    squares = {v.name for v in claim.variables if v.sizes and v.kind != "vector" and v.shape[0] == v.shape[1]}
    for formula in formulas.statement(claim):
        for node in formula.nodes:
            for change, text in _slips(formula, node, squares):
                yield formula.edit(change, formula.replacing(node, text))


def pseudo_inverses(claim: Claim) -> Iterator[Edit]:
    for formula in formulas.statement(claim):
        for call in formula.calls("inv"):
            yield formula.edit("use the pseudo-inverse", formula.replacing(call.func, "pinv"))

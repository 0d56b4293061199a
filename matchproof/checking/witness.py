"""Explains a failing point: what each side of the statement comes to there."""

from contextlib import suppress
from typing import Any

from flint import fmpq

from matchproof.numerics.exact.elementary import ball
from matchproof.numerics.exact.evaluator import Evaluator, Meter
from matchproof.numerics.exact.field import Number, Undecided, Undefined
from matchproof.numerics.exact.point import Point, exactly, judge
from matchproof.theory.language.claim import Claim
from matchproof.theory.language.tree import BINDERS, COMPARISONS, SCALAR, Expr
from matchproof.verdict import Witness

# Rounded values get the fewest of these digits that tell the two sides apart.
DIGITS = (12, 24, 48, 90)


def _shown(point: Point, node: Expr, digits: int) -> Any:
    def text(at: Evaluator, x: Number) -> str:
        # Asking for its sign turns a ball around zero into an exact value.
        if not at.sign(x):
            return "0"
        return str(x) if isinstance(x, fmpq) else "≈" + ball(x).str(digits, radius=False)

    rows = exactly(point, Meter(), lambda at: [[text(at, x) for x in row] for row in at.value(node)])
    return point.written(rows, node.dims, 0 if node.shape == SCALAR else 1 if node.dims[1] == 1 else 2)


def _abbreviations(node: Expr) -> dict[str, Expr]:
    """Those outside every binder, which alone have one value at a point."""
    found: dict[str, Expr] = {}
    for arg in node.args if node.op not in (*BINDERS, "E") else ():
        found |= _abbreviations(arg)
    return found | ({node.label: node} if node.label and node.shape else {})


def witness(claim: Claim, point: Point) -> Witness:
    if reason := judge(claim, point).reason:
        return Witness(point.as_json(claim), {}, reason)
    show, values = claim.show, {}
    parts = _abbreviations(show)
    if show.op in COMPARISONS:
        parts |= {"left side": show.args[0], "right side": show.args[1]}
    elif show.op in ("is_psd", "is_pd"):
        parts["the matrix"] = show.args[0]
    for digits in DIGITS:
        for name, node in parts.items():
            with suppress(Undefined, Undecided):
                values[name] = _shown(point, node, digits)
        left, right = values.get("left side"), values.get("right side")
        if left != right or "≈" not in str(left) or show.op in ("!=", "<", ">"):
            break
    return Witness(point.as_json(claim), values)

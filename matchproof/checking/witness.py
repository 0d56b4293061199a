"""Explains a failing point: what each side of the statement comes to there."""

from contextlib import suppress
from typing import Any

from flint import arb, fmpq

from matchproof.checking.verdict import Witness
from matchproof.numerics.exact.conditions import POINT_NAMES, Condition, failing
from matchproof.numerics.exact.elementary import ball
from matchproof.numerics.exact.evaluator import Evaluator
from matchproof.numerics.exact.field import Number, Undecided, Undefined
from matchproof.numerics.exact.point import Point, exactly, judge
from matchproof.numerics.exact.rational import precise
from matchproof.numerics.exact.scope import Meter
from matchproof.theory.language.claim import Claim
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import BINDERS, COMPARISONS, Expr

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


def _look_equal(left: Any, right: Any, digits: int) -> bool:
    """Whether rounding hides the difference between two values, if they have one."""
    if not (isinstance(left, str) and isinstance(right, str)):
        return left == right and "≈" in str(left)
    with precise():
        a, b = (arb(x[1:]) if x[0] == "≈" else arb(fmpq(x)) for x in (left, right))
        return "≈" in left + right and bool(abs(a - b) * 10 ** (digits - 2) < abs(a))


def _abbreviations(node: Expr) -> dict[str, Expr]:
    """The abbreviations outside every binder, which alone have one value at a point."""
    found: dict[str, Expr] = {}
    for arg in node.args if node.op not in (*BINDERS, "E") else ():
        found |= _abbreviations(arg)
    return found | ({node.label: node} if node.label and node.shape else {})


def _showing_points(claim: Claim, point: Point) -> dict[str, Any]:
    """The points that show a condition on a function in the statement to be false, by their names."""

    def found(at: Evaluator) -> dict[str, Any]:
        node = failing(at, claim.show)
        points = node and Condition(at, node).witness()
        if not (node and points and all(isinstance(x, fmpq) for each in points for x in each.flat)):
            return {}
        rows = ([[*map(str, row)] for row in each] for each in points)
        shown = (point.written(each, node.value.shape, node.value.axes) for each in rows)
        return dict(zip(POINT_NAMES[len(points)], shown, strict=True))

    with suppress(Undefined, Undecided):
        return {} if claim.is_about_matrices else exactly(point, Meter(), found)
    return {}


def witness(claim: Claim, point: Point) -> Witness:
    if reason := judge(claim, point).reason:
        return Witness(point.as_json(claim), {}, reason)
    show, values = claim.show.written, dict[str, Any]()
    parts = _abbreviations(show)
    if show.op in COMPARISONS:
        parts |= {"left side": show.args[0], "right side": show.args[1]}
    elif show.op in ("is_psd", "is_pd"):
        parts["the matrix"] = show.args[0]
    values |= _showing_points(claim, point)
    # Sides that no digits tell apart are equal, and need no more than the first.
    for digits in (*DIGITS, DIGITS[0]):
        for name, node in parts.items():
            with suppress(Undefined, Undecided):
                values[name] = _shown(point, node, digits)
        if not _look_equal(values.get("left side"), values.get("right side"), digits):
            break
    return Witness(point.as_json(claim), values)

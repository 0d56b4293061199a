"""Calls that only abbreviate. The parser expands them, so that no evaluator, solver or prover needs a case."""

from collections.abc import Callable

from matchproof.theory.operators.readers import PRODUCT, RELATION, Printed, Typesetter
from matchproof.theory.operators.record import Sugar
from matchproof.theory.operators.shapes import need
from matchproof.theory.tree import Expr

Make = Callable[..., Expr]


def _dot(make: Make, u: Expr, v: Expr) -> Expr:
    hint = "write @ for the matrix product"
    need(u.shape == v.shape and u.dims[1] == 1, "dot needs two vectors of one size", u, v, hint=hint)
    return make("@", make("T", u), v)


def _dot_latex(tex: Typesetter, node: Expr) -> Printed:
    return tex.juxtaposed(tex.raised(node.args[0], r"\top"), tex.operand(node.args[1], PRODUCT)), PRODUCT


def _outer(make: Make, u: Expr, v: Expr) -> Expr:
    need(u.dims[1] == v.dims[1] == 1, "outer needs two vectors", u, v)
    return make("@", u, make("T", v))


def _outer_latex(tex: Typesetter, node: Expr) -> Printed:
    return tex.juxtaposed(tex.operand(node.args[0], PRODUCT), tex.raised(node.args[1], r"\top")), PRODUCT


def _covers(make: Make, a: Expr, s: Expr) -> Expr:
    """AA⁺ projects on the range of A."""
    need(a.dims[0] == s.dims[0], "covers needs the same number of rows on both sides", a, s)
    return make("==", make("@", make("@", a, make("pinv", a)), s), s)


def _covers_latex(tex: Typesetter, node: Expr) -> Printed:
    return rf"{tex.call('range', node.args[0])} \supseteq {tex.call('range', node.args[1])}", RELATION


SUGAR = {
    record.name: record
    for record in (
        Sugar(name="dot", arity=range(2, 3), expansion=_dot, latex=_dot_latex),
        Sugar(name="outer", arity=range(2, 3), expansion=_outer, latex=_outer_latex),
        Sugar(name="covers", arity=range(2, 3), expansion=_covers, latex=_covers_latex),
    )
}

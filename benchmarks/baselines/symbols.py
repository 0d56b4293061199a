"""A tree as a SymPy expression, in matrix symbols of symbolic size."""

import operator
from dataclasses import dataclass, field
from typing import Any

import sympy as sp

from matchproof.theory.sizes import SCALAR, Size, length, names_in
from matchproof.theory.tree import Expr, Variable

_OPERATIONS: dict[str, Any] = {
    "neg": operator.neg, "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "**": operator.pow, "sqrt": sp.sqrt, "exp": sp.exp, "log": sp.log, "abs": sp.Abs, "min": sp.Min, "max": sp.Max,
}  # fmt: skip
_ON_MATRICES: dict[str, Any] = {
    "@": operator.mul, "T": sp.transpose, "inv": lambda a: a**-1, "trace": sp.Trace, "det": sp.Determinant,
    "diag": sp.DiagMatrix,
    "entry": lambda a, i, j=None: i.T * a if j is None else i.T * a * j,
    "norm": lambda a: sp.sqrt(sp.Trace(a.T * a)),
}  # fmt: skip


def dimension(n: Size) -> Any:
    return sp.S.One * length(n, {name: sp.Symbol(name, integer=True, positive=True) for name in names_in(n)})


def symbol(variable: Variable) -> Any:
    if variable.shape != SCALAR:
        return sp.MatrixSymbol(variable.name, *map(dimension, variable.shape))
    return sp.Symbol(variable.name, **{"positive" if variable.kind in ("positive", "pd") else "real": True})


def as_matrix(x: Any) -> Any:
    return x if x.is_Matrix else x * sp.Identity(1)


@dataclass
class Translation:
    """SymPy has no pseudo-inverse of a symbol, so each becomes a new symbol that obeys `equations`."""

    pseudo_inverses: dict[Any, Any] = field(default_factory=dict)
    equations: list[tuple[Any, Any]] = field(default_factory=list)

    def __call__(self, node: Expr) -> Any:
        """Raises NotImplementedError where SymPy has no such term at symbolic sizes."""
        match node.op:
            case "var":
                return symbol(node.value)
            case "number":
                return sp.Rational(node.value.numerator, node.value.denominator)
            case "size":
                return dimension(node.value)
            case "eye" | "zeros":
                rows, columns = map(dimension, node.dims)
                x = sp.Identity(rows) if node.op == "eye" else sp.ZeroMatrix(rows, columns)
            case "pinv":
                x = self.pinv(as_matrix(self(node.args[0])))
            case "limit" | "diff":
                x = self._calculus(node)
            case op if op in _OPERATIONS:
                x = _OPERATIONS[op](*map(self, node.args))
            case op if op in _ON_MATRICES:
                x = _ON_MATRICES[op](*(as_matrix(self(arg)) for arg in node.args))
            case op:
                raise NotImplementedError(op)
        return sp.Trace(x) if node.shape == SCALAR and x.is_Matrix else x

    def pinv(self, a: Any) -> Any:
        if a not in self.pseudo_inverses:
            g = self.pseudo_inverses[a] = sp.MatrixSymbol(f"pinv({a})", a.cols, a.rows)
            self.equations += [(a * g * a, a), (g * a * g, g), (g.T * a.T, a * g), (a.T * g.T, g * a)]
            self.equations += [(a.T * a * g, a.T), (g * a * a.T, a.T)]
        return self.pseudo_inverses[a]

    def _calculus(self, node: Expr) -> Any:
        body, x = self(node.args[0]), symbol(node.value)
        if any(a.has(x) for a in self.pseudo_inverses) or (node.op == "limit" and body.has(sp.MatrixExpr)):
            raise NotImplementedError(f"{node.op} of this matrix expression")
        if node.op == "limit":
            return sp.limit(body, x, sp.oo)
        return sp.Trace(body.arg.diff(x)) if isinstance(body, sp.Trace) else body.diff(x)

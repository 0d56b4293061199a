"""Between kernel terms, SymPy expressions and the text of the claim language."""

from dataclasses import dataclass, field
from typing import Any

import sympy as sp

from matchproof.theory.derivation import Line
from matchproof.theory.kernel.terms import Atom, Poly, Word
from matchproof.theory.operators import OPERATORS
from matchproof.theory.sizes import SCALAR, Size, length, names_in

REMEDY = "write it with dot, @, diag and trace"
_KINDS = {
    "sum": "a sum over entries (as in softmax, a gradient, a function of each entry, or a mean through kron)",
    "mean": "a Haar mean",
    "basis": "an entry",
    "root": "a root or a norm",
}


class NoClosedForm(Exception):
    """Says what stands in the way."""


def spelling(atom: Atom) -> str:
    """How a user knows the kind of an atom."""
    if atom.op in OPERATORS and OPERATORS[atom.op].spellings:
        return OPERATORS[atom.op].spellings[0]
    return _KINDS.get(atom.op, f"a {atom.op}")


def line(caption: str, expression: Any) -> Line:
    return Line(caption, text(expression))


def _dimension(n: Size) -> Any:
    return sp.S.One * length(n, {name: sp.Symbol(name, integer=True, positive=True) for name in names_in(n)})


@dataclass
class Bridge:
    """What SymPy need not look into becomes a symbol named by its own text; `hidden` says what each depends on."""

    positive: frozenset[str]
    symmetric: set[Any] = field(default_factory=set)
    hidden: dict[Any, frozenset[Atom]] = field(default_factory=dict)

    def poly(self, poly: Poly) -> Any:
        rows, columns = map(_dimension, poly.shape)
        total = sp.S.Zero if poly.shape == SCALAR else sp.ZeroMatrix(rows, columns)
        for (scalars, word), c in poly.terms.items():
            factor = sp.Mul(sp.Rational(c.numerator, c.denominator), *map(self.atom, scalars))
            total += factor if poly.shape == SCALAR else factor * (self.word(word) if word else sp.Identity(rows))
        return total

    def word(self, word: Word) -> Any:
        return sp.MatMul(*map(self.atom, word)).doit()

    def atom(self, atom: Atom) -> Any:
        if atom.op == "T":
            return self.atom(atom.args[0]).T
        if atom.op == "size":
            return _dimension(atom.detail)
        if atom.op == "var" and atom.shape == SCALAR:
            name = atom.detail[0]
            return sp.Symbol(name, positive=True) if name in self.positive else sp.Symbol(name, real=True)
        if atom.shape == SCALAR and atom.op in ("inv", "root", "exp", "log"):
            x = self.poly(atom.args[0])
            return (
                1 / x if atom.op == "inv" else sp.root(x, atom.detail) if atom.op == "root" else getattr(sp, atom.op)(x)
            )
        if atom.op == "var":
            name = atom.detail[0]
        elif atom.op == "trace":
            name = _trace(self.word(atom.args))
        elif atom.op == "sum" and atom.args[0] == atom.detail.poly:
            name = f"ones({atom.dims[0]})"
        elif atom.op in OPERATORS:
            name = spelling(atom) + f"({', '.join(text(self.poly(arg)) for arg in atom.args)})" * bool(atom.args)
        else:
            raise NoClosedForm(f"it holds {spelling(atom)}; {REMEDY}, or declare that part as a variable in let")
        symbol = sp.Symbol(name, real=True) if atom.shape == SCALAR else self.matrix(name, atom.dims, atom.T is atom)
        self.hidden[symbol] = atom.free
        return symbol

    def matrix(self, name: str, shape: tuple[Any, Any], symmetric: bool) -> Any:
        symbol = sp.MatrixSymbol(name, *(n if isinstance(n, sp.Basic) else _dimension(n) for n in shape))
        if symmetric:
            self.symmetric.add(symbol)
        return symbol

    def tidy(self, expression: Any) -> Any:
        """The expression without transposes of symmetric matrices, of which SymPy does not know."""
        return expression.doit().xreplace({symbol.T: symbol for symbol in self.symmetric}).doit()


def terms(expression: Any) -> list[tuple[Any, list[Any]]]:
    """A matrix expression as a sum of scalars times products."""
    parts = sp.MatAdd.make_args(sp.expand(expression))
    pairs = (part.as_coeff_matrices() if isinstance(part, sp.MatMul) else (sp.S.One, [part]) for part in parts)
    return [(c, factors) for c, factors in pairs if not isinstance(factors[0], sp.ZeroMatrix)]


def text(e: Any) -> str:
    """Claim-language text for a SymPy expression."""
    if isinstance(e, sp.MatAdd):
        signed = sorted(map(text, e.args), key=lambda part: (part[0] == "-", not part.startswith("eye")))
        return " + ".join(signed).replace("+ -", "- ")
    if isinstance(e, sp.MatMul):
        c, factors = e.as_coeff_matrices()
        product = " @ ".join(map(_tight, factors))
        scale = f"({text(c)})" if c.is_Add else text(c)
        return product if c == 1 else f"-{product}" if c == -1 else f"{scale}*{product}"
    if isinstance(e, sp.Transpose):
        return f"{_tight(e.arg)}.T"
    if isinstance(e, sp.Inverse):
        return f"inv({text(e.arg)})"
    if isinstance(e, sp.MatPow):
        return f"{_tight(e.base)}**{e.exp}"
    if isinstance(e, sp.Identity):
        return f"eye({e.rows})"
    if isinstance(e, sp.ZeroMatrix):
        return f"zeros({e.rows}, {e.cols})"
    if isinstance(e, sp.MatrixSymbol):
        return e.name
    opaque = {trace: sp.Symbol(_trace(trace.arg)) for trace in e.atoms(sp.Trace)}
    return sp.sstr(e.xreplace(opaque).xreplace({sp.E: sp.Symbol("exp(1)")}))


def _trace(matrix: Any) -> str:
    return f"({text(matrix)})" if matrix.shape == (1, 1) else f"trace({text(matrix)})"


def _tight(e: Any) -> str:
    return f"({text(e)})" if isinstance(e, sp.MatAdd | sp.MatMul) else text(e)

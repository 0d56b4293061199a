"""SymPy's matrix simplifier. What it cannot bring to zero, or sign, is no answer rather than a rejection."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import sympy as sp
from sympy.core.logic import fuzzy_and, fuzzy_not, fuzzy_or

from baselines import Answer
from baselines.rewriting import FAILURES, Rewriting, is_zero, word
from baselines.symbols import Translation, as_matrix, symbol
from matchproof.theory.language.claim import Claim
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import SYMMETRIC_TYPES, Expr

_SIGNS = {"<": sp.Q.negative, "<=": sp.Q.nonpositive, ">": sp.Q.positive, ">=": sp.Q.nonnegative, "!=": sp.Q.nonzero}


def answers(claim: Claim) -> Iterator[Answer]:
    known = _Knowledge()
    for variable in (v for v in claim.variables if v.shape != SCALAR):
        x = symbol(variable)
        if variable.kind in SYMMETRIC_TYPES:
            known.rewriting.transposes[x.T] = x
            known.rewriting.facts &= sp.Q.positive_definite(x) if variable.kind == "pd" else sp.Q.symmetric(x)
        elif variable.kind == "orthonormal":
            known.read.equations.append((x.T * x, sp.Identity(x.cols)))
            known.rewriting.facts &= sp.Q.orthogonal(x) if x.is_square else sp.Q.fullrank(x)
    for assumption in claim.assumptions:
        known.assume(assumption)
    if (truth := known.truth(claim.show)) is not None:
        yield Answer.ESTABLISHED if truth else Answer.REJECTED


class _Knowledge:
    def __init__(self) -> None:
        self.read, self.signs = Translation(), sp.true
        self.rewriting = Rewriting(self.read.equations)

    def assume(self, node: Expr) -> None:
        if node.op == "and":
            for part in node.args:
                self.assume(part)
            return
        with suppress(*FAILURES):
            if node.op == "==":
                self.read.equations.append((self.read(node.args[0]), self.read(node.args[1])))
            elif node.op == "is_pd":
                self.rewriting.facts &= sp.Q.positive_definite(as_matrix(self.read(node.args[0])))
            elif node.op in _SIGNS and node.args[0].shape == SCALAR:
                self.signs &= _SIGNS[node.op](self.read(node.args[0]) - self.read(node.args[1]))

    def truth(self, node: Expr) -> bool | None:
        parts = map(self.truth, node.args)
        match node.op:
            case "and":
                return fuzzy_and(parts)
            case "or":
                return fuzzy_or(parts)
            case "not":
                return fuzzy_not(next(parts))
            case "implies":
                return fuzzy_or([fuzzy_not(next(parts)), next(parts)])
            case "iff":
                p, q = parts
                return None if None in (p, q) else p == q
            case "forall" | "exists":
                return next(parts)
        with suppress(*FAILURES):
            a, b = self.read(node.args[0]), self.read(node.args[-1])
            gap = a if len(node.args) == 1 else a - b
            forms = list(self.rewriting.forms(gap))
            for form in dict.fromkeys((forms[-1], forms[0])):
                with suppress(*FAILURES):
                    if (truth := self._decided(node.op, form)) is not None:
                        return truth
        return None

    def _decided(self, relation: str, gap: Any) -> bool | None:
        if is_zero(gap):
            return relation in ("==", "<=", ">=", "is_psd")
        if relation in ("is_psd", "is_pd"):
            # SymPy has no predicate for semidefinite.
            return sp.ask(sp.Q.positive_definite(as_matrix(gap)), self.rewriting.facts) or None
        if gap.is_Matrix:
            return None
        # SymPy cannot tell that a trace is real, or that tr(XᵀX) is not negative.
        traces = {t: sp.Dummy(real=True, nonnegative=self._is_gram(t.arg) or None) for t in gap.atoms(sp.Trace)}
        question = sp.Q.zero if relation == "==" else _SIGNS[relation]
        return sp.ask(question(gap.xreplace(traces)), self.signs.xreplace(traces))

    def _is_gram(self, m: Any) -> bool:
        factors = word(m)
        return len(factors) % 2 == 0 and factors == self.rewriting.transposed(factors)

"""Upper bounds on the three norms of a matrix, and the rules that make one bound of others."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Poly
from matchproof.theory.library import inference, nuclear_norms, operator_norms
from matchproof.theory.library.inference import added, multiple, plus_zeros, times, weakened
from matchproof.theory.operators import OPERATORS
from matchproof.theory.sizes import SCALAR


class Norm(IntEnum):
    """The Schatten p-norms by 2/p. The larger norm has the larger number, and under a product the numbers add."""

    OPERATOR = 0
    FROBENIUS = 1
    NUCLEAR = 2

    def of(self, a: Poly) -> Poly:
        term = OPERATORS[("opnorm", "norm", "nuclear")[self]].term
        assert term is not None
        return term(f, a)

    def sign(self, a: Poly) -> Theorem:
        """That this norm of the matrix is not negative."""
        if self is Norm.NUCLEAR:
            return nuclear_norms.nuclear_sign(a)
        return (operator_norms.frobenius_root if self else operator_norms.operator_root)(a)[0]


_TRIANGLES = (operator_norms.opnorm_triangle, operator_norms.norm_triangle, nuclear_norms.nuclear_triangle)
_MULTIPLES = (operator_norms.opnorm_multiple, operator_norms.norm_multiple, nuclear_norms.nuclear_multiple)
_PRODUCTS = (operator_norms.opnorm_product, operator_norms.norm_product, nuclear_norms.nuclear_product)


@dataclass(frozen=True)
class Bound:
    """The theorem that a norm of the term is at most some value."""

    norm: Norm
    term: Poly
    theorem: Theorem

    @staticmethod
    def by_itself(norm: Norm, term: Poly) -> Bound:
        return Bound(norm, term, inference.zero_is_psd(SCALAR))

    def _then(self, norm: Norm, term: Poly, step: Theorem) -> Bound:
        return Bound(norm, term, added([self.theorem, step]))

    def in_norm(self, norm: Norm) -> Bound:
        """The same bound on a norm that is no larger."""
        if norm == self.norm:
            return self
        lemma = nuclear_norms.norm_below_nuclear if self.norm is Norm.NUCLEAR else operator_norms.opnorm_below_norm
        return self._then(Norm(self.norm - 1), self.term, lemma([self.term], [])).in_norm(norm)

    @property
    def T(self) -> Bound:
        if self.norm is Norm.FROBENIUS or self.term == self.term.T:
            return Bound(self.norm, self.term.T, self.theorem)
        lemma = nuclear_norms.nuclear_transpose if self.norm else operator_norms.opnorm_transpose
        return Bound(self.norm, self.term.T, plus_zeros(self.theorem, [multiple(lemma([self.term], []), -1)]))

    def __add__(self, other: Bound) -> Bound:
        step = _TRIANGLES[self.norm]([self.term, other.term], [])
        return self._then(self.norm, self.term + other.term, added([step, other.theorem]))

    def __matmul__(self, other: Bound) -> Bound:
        if self.norm > other.norm:
            return (other.T @ self.T).T
        lemma = nuclear_norms.nuclear_of_factors if self.norm else _PRODUCTS[other.norm]
        step = added([lemma([self.term, other.term], []), self._times(other)])
        return Bound(Norm(self.norm + other.norm), self.term @ other.term, step)

    def _times(self, other: Bound) -> Theorem:
        """That the product of the two norms is at most that of the two values."""
        value = added([self.theorem, self.norm.sign(self.term)])
        return added([times(self.theorem, other.norm.sign(other.term)), times(value, other.theorem)])

    def scaled(self, c: Poly, upper: Theorem, lower: Theorem) -> Bound:
        """The bound on c times the term, from k − c ≥ 0 and k + c ≥ 0."""
        if c.constant in (1, -1):
            return Bound(self.norm, self.term * c, self.theorem)
        k = upper.poly + c
        step = _MULTIPLES[self.norm]([self.term, c, k], [weakened(upper), weakened(lower)])
        sign = inference.scaled(Fraction(1, 2), added([upper, lower]))
        return Bound(self.norm, self.term * c, added([step, times(sign, self.theorem)]))

    def rewritten(self, equation: Theorem) -> Bound:
        """The bound on another term, from the equation other − term = 0."""
        other = self.term + equation.poly
        same = inference.equal_values(self.norm.of, equation, other)
        return Bound(self.norm, other, plus_zeros(self.theorem, [multiple(same, -1)]))

    def trace(self, other: Bound | None = None) -> Theorem:
        """That the trace is at most the bound on the nuclear norm, or tr(AB) the product of two on Frobenius norms."""
        if other is None:
            return added([self.theorem, nuclear_norms.trace_below_nuclear([self.term], [])])
        return added([operator_norms.inner_product_bound([self.term.T, other.term], []), self._times(other)])

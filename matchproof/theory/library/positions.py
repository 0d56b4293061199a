"""Derived rules on the positions of a vector whose size is a number, a sum or a product."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly, eye
from matchproof.theory.library import inference, kronecker
from matchproof.theory.library.blocks import partition
from matchproof.theory.library.coordinates import new_hole, new_index, resolution
from matchproof.theory.library.equations import between, difference, in_coordinates, multiplied, nonzero
from matchproof.theory.library.generic import without_witnesses
from matchproof.theory.library.inference import chained, scaled_equation
from matchproof.theory.library.kronecker import kron
from matchproof.theory.library.matrices import unit_is_nonzero
from matchproof.theory.sizes import Size


def units(n: int) -> list[Poly]:
    return [f.basis(k, n) for k in range(n)]


@lru_cache(maxsize=64)
def written_out(n: int) -> Theorem:
    """I = e₀e₀ᵀ + e₁e₁ᵀ + …"""
    i = new_index(n)
    return difference(rules.every_term(i, i.poly @ i.poly.T), resolution(n))


def position_cases(i: Atom, n: int) -> Theorem:
    """eᵢ = e₀ or eᵢ = e₁ or …"""
    apart = [rules.assume(f.zero(i.poly.T @ e)) for e in units(n)]
    vanishes = rules.combine([between(1, written_out(n), i.poly), *map(between, units(n), apart)])
    known = [reduce(rules.discharge, (each.conclusion for each in apart), vanishes)]
    known += [unit_is_nonzero([i.poly], [fact("unit-vector", [i.poly], [])])]
    known += [fact("unit-vectors", [i.poly, e], []) for e in units(n)]
    return tautology(f.either(*(f.zero(i.poly - e) for e in units(n))), known)


def by_witness(known: Theorem, x: Atom, holds: Atom, theorem: Theorem) -> Theorem:
    """The theorem without the hypothesis that `holds` of x, given a conjunction that says it holds of some value."""
    exists = inference.by_logic(f.negation(f.forall(x, f.negation(holds))), [known])
    return without_witnesses(theorem, exists, [x], holds.args if holds.op == "and" else [holds])


def _collapsed(k: Atom, term: Poly, u: Poly, indices: Sequence[Atom], positions: Theorem) -> Theorem:
    """Σₖ Σ term(k)·(uᵀeₖ)² = Σ term(u), where the inner sums run over the indices of the coordinate vector u."""

    def weighted(x: Poly) -> Poly:
        return term * (x.T @ k.poly) ** 2

    if indices:
        inner = reduce(lambda body, i: f.summed(i, body), reversed(indices[1:]), weighted(u))
        rest = rules.sum_terms(_collapsed(k, term, u, indices[1:], positions), indices[0])
        return chained([rules.exchange_sums(k, indices[0], inner), rest])
    j, hole = new_index(k.dims[0], k, term, u), new_hole(k.dims, term, u)
    length = scaled_equation(fact("unit-vector", [j.poly], []), f.substitute(term, {k: j.poly}))
    at_position = chained([rules.one_term(k, term * (j.poly.T @ k.poly), j.poly), length])
    template = f.summed(k, weighted(hole.poly)) - f.substitute(term, {k: hole.poly})
    is_u = f.zero(j.poly - u)
    moved = rules.equals_for_equals(rules.assume(is_u), j.poly, hole, template)
    return by_witness(positions, j, is_u, difference(at_position, moved))


@dataclass(frozen=True)
class Cover:
    """Vectors u that depend on indices, and run over all the coordinate vectors eₖ as those do."""

    k: Atom
    parts: list[tuple[Poly, list[Atom]]]
    # That each u is a coordinate vector, and that eₖᵀeₖ is the sum of every (uᵀeₖ)².
    positions: Theorem
    parseval: Theorem

    def summed(self, term: Poly) -> Theorem:
        """Σₖ term(eₖ) = Σ term(u)."""
        one = difference(self.parseval, fact("unit-vector", [self.k.poly], []))
        spread = rules.sum_terms(scaled_equation(one, term), self.k)
        return chained([spread, *(_collapsed(self.k, term, *part, self.positions) for part in self.parts)])

    def everywhere(self, p: Atom, poly: Poly, theorems: Sequence[Theorem]) -> Theorem:
        """A relation on the polynomial at eₖ, from the same at each u."""
        # Were it false, eₖ would be orthogonal to each u.
        e, wrong, squares = self.k.poly, rules.assume(f.negation(p)), [self.parseval]
        other = new_index(e.shape[0], p, self.k, *theorems, *(u for u, _ in self.parts))
        hole = new_hole(e.shape, p)
        is_k, apart = f.zero(e - other.poly), f.zero(e.T @ other.poly)
        for (u, indices), theorem in zip(self.parts, theorems, strict=True):
            is_u = rules.assume(f.zero(other.poly - u))
            template = f.substitute(poly, {self.k: hole.poly})
            same = rules.equals_for_equals(chained([rules.assume(is_k), is_u]), e, hole, template)
            vanishes = rules.combine([between(1, rules.assume(apart)), between(-e.T, is_u)])
            cases = [rules.discharge(inference.transferred(theorem, same, 1), is_k), rules.discharge(vanishes, apart)]
            each = tautology(vanishes.conclusion, [wrong, fact("unit-vectors", [e, other.poly], []), *cases])
            each = by_witness(self.positions, other, is_u.conclusion, each)
            squares.append(reduce(rules.sum_terms, reversed(indices), scaled_equation(each, each.poly)))
        one = difference(chained(squares), fact("unit-vector", [e], []))
        return tautology(p, [rules.discharge(one, wrong.conclusion), nonzero(one.poly)])


def in_blocks(k: Atom, i: Atom, j: Atom) -> Cover:
    """The m + n positions, as the first m and the last n."""
    (m, _), (n, _), e = i.dims, j.dims, k.poly
    parts = partition(m, n)
    upper = in_coordinates(m, lambda h: e.T @ parts.j @ h @ parts.j.T @ e)
    lower = in_coordinates(n, lambda h: e.T @ parts.k @ h @ parts.k.T @ e)
    parseval = chained([multiplied(-e.T, parts.whole, e), upper, lower])
    return Cover(
        k, [(parts.j @ i.poly, [i]), (parts.k @ j.poly, [j])], fact("positions", [i.poly, j.poly], []), parseval
    )


def in_pairs(k: Atom, i: Atom, j: Atom) -> Cover:
    """The m·n positions, as pairs."""
    (m, _), (n, _), e, ei, ej = i.dims, j.dims, k.poly, i.poly, j.poly
    turned = multiplied(kron(ei, ej), fact("kron-transpose", [ei, ej], []))
    square = multiplied(-e.T, chained([turned, kronecker.product(ei, ej, ei.T, ej.T)]), e)
    inner = chained([in_coordinates(n, lambda h: e.T @ kron(ei @ ei.T, h) @ e), rules.sum_terms(square, j)])
    outer = in_coordinates(m, lambda h: e.T @ kron(h, eye(n)) @ e)
    whole = multiplied(-e.T, fact("kron-identity", [], [], [m, n]), e)
    parseval = chained([whole, outer, rules.sum_terms(inner, i)])
    return Cover(k, [(kron(ei, ej), [i, j])], fact("positions", [ei, ej], []), parseval)


def two_indices(m: Size, n: Size, *beside: Poly | Atom) -> tuple[Atom, Atom]:
    i = new_index(m, *beside)
    return i, new_index(n, i, *beside)


def below_largest(v: Poly, part: Poly, i: Atom, positions: Theorem) -> Theorem:
    """max(v) is at least the entry of v at position i of a part."""
    k, top = new_index(v.shape[0], v, i), f.opaque("max_entry", v)
    every = inference.by_logic(f.forall(k, f.psd(top - k.poly.T @ v)), [fact("largest-entry", [v], [])])
    is_u = f.zero(k.poly - part @ i.poly)
    found = inference.plus_zeros(rules.instantiate(every, k.poly), [between(v.T, rules.assume(is_u))])
    return by_witness(positions, k, is_u, found)

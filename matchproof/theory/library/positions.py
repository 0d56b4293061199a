"""Derived rules on the positions of a vector whose size is a number, a sum or a product."""

from collections.abc import Sequence
from functools import lru_cache, reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly, eye
from matchproof.theory.library import inference, kronecker
from matchproof.theory.library.blocks import partition
from matchproof.theory.library.coordinates import by_columns, new_hole, new_index, resolution
from matchproof.theory.library.equations import between, difference, in_coordinates, multiplied, transposed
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


def _spread(k: Atom, term: Poly, parseval: Theorem) -> Theorem:
    """Σₖ term(k) = Σₖ term(k)·s(k), from eₖᵀeₖ = s(k)."""
    return rules.sum_terms(scaled_equation(difference(parseval, fact("unit-vector", [k.poly], [])), term), k)


def sum_by_blocks(k: Atom, term: Poly, m: Size, n: Size) -> Theorem:
    """A sum over m + n positions is the sum over the first m and the sum over the last n."""
    i, parts, e = new_index(m, k, term), partition(m, n), k.poly
    j = new_index(n, k, term, i)
    positions = fact("positions", [i.poly, j.poly], [])
    upper = in_coordinates(m, lambda h: e.T @ parts.j @ h @ parts.j.T @ e)
    lower = in_coordinates(n, lambda h: e.T @ parts.k @ h @ parts.k.T @ e)
    spread = _spread(k, term, chained([multiplied(-e.T, parts.whole, e), upper, lower]))
    return chained(
        [spread, *(_collapsed(k, term, x @ y.poly, [y], positions) for x, y in ((parts.j, i), (parts.k, j)))]
    )


def sum_by_pairs(k: Atom, term: Poly, m: Size, n: Size) -> Theorem:
    """A sum over m·n positions is a double sum."""
    i, e = new_index(m, k, term), k.poly
    j = new_index(n, k, term, i)
    ei, ej = i.poly, j.poly
    turned = multiplied(kron(ei, ej), fact("kron-transpose", [ei, ej], []))
    square = multiplied(-e.T, chained([turned, kronecker.product(ei, ej, ei.T, ej.T)]), e)
    inner = chained([in_coordinates(n, lambda h: e.T @ kron(ei @ ei.T, h) @ e), rules.sum_terms(square, j)])
    outer = in_coordinates(m, lambda h: e.T @ kron(h, eye(n)) @ e)
    whole = multiplied(-e.T, fact("kron-identity", [], [], [m, n]), e)
    spread = _spread(k, term, chained([whole, outer, rules.sum_terms(inner, i)]))
    return chained([spread, _collapsed(k, term, kron(ei, ej), [i, j], fact("positions", [ei, ej], []))])


def in_either_part(p: Atom, poly: Poly, k: Atom, first: tuple[Atom, Theorem], second: tuple[Atom, Theorem]) -> Theorem:
    """A relation on the polynomial at any position k, from that at any position i of one part and j of the other."""
    # Were it false, eₖ would be orthogonal to every coordinate vector of both parts.
    (i, _), (j, _), wrong = first, second, rules.assume(f.negation(p))
    parts, e = partition(i.dims[0], j.dims[0]), k.poly
    positions, hole = fact("positions", [i.poly, j.poly], []), new_hole(k.dims, p)
    other, orthogonal = new_index(k.dims[0], p, i, j, first[1], second[1]), []
    for part, (index, theorem) in ((parts.j, first), (parts.k, second)):
        u = part @ index.poly
        is_u, is_k, apart = f.zero(other.poly - u), f.zero(e - other.poly), f.zero(e.T @ other.poly)
        same = chained([rules.assume(is_k), rules.assume(is_u)])
        moved = inference.transferred(
            theorem, rules.equals_for_equals(same, e, hole, f.substitute(poly, {k: hole.poly})), 1
        )
        vanishes = rules.combine([between(1, rules.assume(apart)), between(-e.T, rules.assume(is_u))])
        cases = [
            fact("unit-vectors", [e, other.poly], []),
            rules.discharge(moved, is_k),
            rules.discharge(vanishes, apart),
        ]
        each = by_witness(positions, other, is_u, tautology(vanishes.conclusion, [wrong, *cases]))
        orthogonal.append(transposed(by_columns([e.T @ part], [rules.generalise(each, index)])))
    nonzero = unit_is_nonzero([e], [fact("unit-vector", [e], [])])
    return tautology(p, [rules.discharge(parts.joined(e, *orthogonal), wrong.conclusion), nonzero])


def below_largest(v: Poly, part: Poly, i: Atom, positions: Theorem) -> Theorem:
    """max(v) is at least the entry of v at position i of a part."""
    k, top = new_index(v.shape[0], v, i), f.opaque("max_entry", v)
    every = inference.by_logic(f.forall(k, f.psd(top - k.poly.T @ v)), [fact("largest-entry", [v], [])])
    is_u = f.zero(k.poly - part @ i.poly)
    found = inference.plus_zeros(rules.instantiate(every, k.poly), [between(v.T, rules.assume(is_u))])
    return by_witness(positions, k, is_u, found)

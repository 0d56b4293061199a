"""Lemmas on the Hadamard product, which is a principal part of the Kronecker product."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Poly, eye
from matchproof.theory.library import inference, kronecker
from matchproof.theory.library.blocks import definite_congruence
from matchproof.theory.library.coordinates import new_hole, new_index, resolution
from matchproof.theory.library.equations import between, multiplied, transposed
from matchproof.theory.library.inference import chained, plus_zeros, scaled_equation
from matchproof.theory.library.kronecker import ONE, kron
from matchproof.theory.library.record import proves
from matchproof.theory.sizes import Size

PAIR = {"A": "matrix(n, n)", "B": "matrix(n, n)"}


def _selection(n: Size) -> Poly:
    """P = Σᵢ eᵢ·kron(eᵢ, eᵢ)ᵀ."""
    i = new_index(n)
    return f.summed(i, i.poly @ kron(i.poly, i.poly).T)


def _selected(a: Poly, b: Poly) -> Theorem:
    """P·kron(A, B)·Pᵀ = hadamard(A, B)."""
    n, g = a.shape[0], kron(a, b)
    i, p = new_index(n, a, b), _selection(n)
    j, hole = new_index(n, a, b, i), new_hole(p.shape, a, b)
    ei, ej = i.poly, j.poly
    ki, kj = kron(ei, ei), kron(ej, ej)
    entry = [
        multiplied(1, fact("kron-transpose", [ei, ei], []), g @ kj),
        multiplied(kron(ei.T, ei.T), kronecker.product(a, b, ej, ej)),
        kronecker.product(ei.T, ei.T, a @ ej, b @ ej),
        scaled_equation(kronecker.one_before(ONE), (ei.T @ a @ ej) * (ei.T @ b @ ej)),
    ]
    entries = rules.sum_terms(multiplied(ej, chained(entry)), j)
    row = chained([rules.sum_inside(j, ej @ kj.T, hole, hole.poly @ g.T @ ki), entries])
    rows = rules.sum_terms(multiplied(ei, transposed(row)), i)
    return chained([rules.sum_inside(i, ei @ ki.T, hole, hole.poly @ g @ p.T), rows])


def _orthonormal(n: Size) -> Theorem:
    """PPᵀ = I."""
    i, p = new_index(n), _selection(n)
    j, e = new_index(n, i), i.poly
    row = chained([rules.one_term(j, (e.T @ j.poly) * j.poly, e), scaled_equation(fact("unit-vector", [e], []), e)])
    diagonal = rules.sum_terms(multiplied(e, transposed(row)), i)
    identity = multiplied(-p, fact("kron-identity", [], [], [n, n]), p.T)
    return chained([identity, _selected(eye(n), eye(n)), diagonal, resolution(n)])


def signed(first: Theorem, second: Theorem) -> Theorem:
    """hadamard(A, B) ⪰ 0 from A ⪰ 0 and B ⪰ 0. It is strict if both are."""
    whole, n = kronecker.signed(first, second), first.poly.shape[0]
    p = _selection(n)
    if inference.is_strict(whole):
        part = definite_congruence([whole.poly, p.T, p], [whole, _orthonormal(n)])
    else:
        part = inference.congruent(whole, p.T)
    return plus_zeros(part, [between(-1, _selected(first.poly, second.poly))])


@proves(let=PAIR, assume=["is_psd(A)", "is_psd(B)"], show="is_psd(hadamard(A, B))")
def schur_product(a: Poly, b: Poly, of_a: Theorem, of_b: Theorem) -> Theorem:
    """Schur's product theorem"""
    return signed(of_a, of_b)

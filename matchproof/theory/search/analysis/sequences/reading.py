"""Reads a polynomial in terms of sequences as a recursion: its potential, its rate and what is added."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.terms import Atom, Monomial, Poly, Refusal, product
from matchproof.theory.library.induction import ONE, ZERO, at, following
from matchproof.theory.library.replacement import replaced
from matchproof.theory.search.algebra.monomials import inside
from matchproof.theory.search.analysis.sequences.instances import is_term, places


def heads(term: Atom | Poly) -> set[object]:
    """The sequences that the term reads, and the sizes of the vectors that it reads at a computed position."""
    return {a.detail or a.args[0] for a in inside(term) if is_term(a) or a.op == "unit"}


def terms_with(poly: Poly, is_wanted: Callable[[Atom], object]) -> Poly:
    return Poly(poly.shape, {(s, w): c for (s, w), c in poly.terms.items() if any(map(is_wanted, s + w))})


def terms_in(poly: Poly, own: set[object]) -> Poly:
    """The terms that read one of these sequences."""
    return terms_with(poly, lambda atom: heads(atom) & own)


def terms_ahead(poly: Poly, k: Atom) -> Poly:
    """The terms that read a sequence at k + 1."""
    return terms_with(poly, lambda atom: any(position == k.poly + ONE for _, position in places(atom)))


def factors_of(poly: Poly, own: set[object]) -> dict[Monomial, Poly]:
    """The factor of each monomial in these sequences."""
    found: dict[Monomial, Poly] = {}
    for (scalars, word), c in terms_in(poly, own).terms.items():
        key = tuple(s for s in scalars if heads(s) & own), word
        found[key] = found.get(key, ZERO) + product(s for s in scalars if not heads(s) & own) * c
    return found


def potential_in(poly: Poly, k: Atom) -> Poly | None:
    """W, where W(k + 1) is the part of the polynomial that reads a sequence at k + 1."""
    with suppress(Refusal):
        late = at(terms_ahead(poly, k), k, k.poly - ONE)
        return late if late.terms and not any(k.poly - ONE in a.args for a in inside(late) if a.op == "apply") else None
    return None


def rate_in(poly: Poly, k: Atom) -> Poly | None:
    """ρ, if the polynomial is W(k + 1) − ρ·W(k) + b, where neither ρ nor b reads the sequences of W."""
    if (w := potential_in(poly, k)) is None:
        return None
    late, early = (factors_of(each, heads(w)) for each in (w, poly - following(w, k)))
    monomial, weight = next(iter(late.items()))
    return -early[monomial] * f.inverse(weight) if late.keys() == early.keys() and k not in weight.free else None


def discount_in(poly: Poly, k: Atom) -> Poly | None:
    """γ, if the polynomial is W(k + 1) − γ·P·W(k) + b for a matrix P."""
    w = potential_in(poly, k)
    early = list(factors_of(poly - following(w, k), heads(w)).items()) if w else []
    return -early[0][1] if len(early) == 1 and len(early[0][0][1]) > 1 else None


def from_step(term: Any, k: Atom) -> Any:
    """The term or proposition with each sequence read at k where it was read at 0."""
    firsts = {a: f.build(a.op, [a.args[0], k.poly]) for a in inside(term) if is_term(a) and not a.args[1].terms}
    return replaced(term, firsts)

"""Writes terms as commutative polynomials, in which the product of two vectors stands for their inner product."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

from flint import fmpq_mpoly_ctx

from matchproof.theory.kernel.terms import Atom, Poly, product, total
from matchproof.theory.rationals import to_flint, to_fraction
from matchproof.theory.sizes import SCALAR

# One of FLINT's polynomials.
Element = Any
# The places of a monomial's variables in the ring, in order, each as often as its exponent.
Monomial = tuple[int, ...]
Terms = dict[Monomial, Fraction]


def inner_factors(atom: Atom) -> tuple[Atom, ...]:
    """The two vectors, or matrices, of an inner product. Any other atom is its own only factor."""
    if atom.op == "trace" and len(atom.args) == 2:
        a, b = atom.args
        pair = (a, b.T) if b.op == "T" else (a.T, b)
        if all(each.op != "T" for each in pair):
            return pair
    return (atom,)


def _monomials(poly: Poly) -> Iterator[tuple[list[Atom], Fraction]]:
    for (scalars, word), c in poly.terms.items():
        yield [*(x for atom in scalars for x in inner_factors(atom)), *word], c


def is_readable(poly: Poly) -> bool:
    """Whether each term is scalars times at most one inner product or, in a vector, times one vector."""
    words = (word for _, word in poly.terms)
    if poly.shape != SCALAR and not all(len(word) == 1 and word[0].op != "T" for word in words):
        return False
    return all(sum(x.shape != SCALAR for x in atoms) <= 2 for atoms, _ in _monomials(poly))


def variables(polys: Iterable[Poly]) -> list[Atom]:
    """The scalars and vectors in the terms and under their inverses and roots, with the inner ones first."""
    found = {x for poly in polys for atom in poly.atoms for x in inner_factors(atom)}
    inside = [x.args[0] for x in found if x.op in ("inv", "root") and x.shape == SCALAR and is_readable(x.args[0])]
    return sorted(found.union(variables(inside)) if inside else found)


def has_vectors(poly: Poly) -> bool:
    return any(x.shape != SCALAR for x in variables([poly]))


class Ring:
    """The polynomials in the `variables` of some readable terms, and the ways in and out."""

    def __init__(self, polys: Iterable[Poly]) -> None:
        self.atoms = variables(polys)
        self.places = {atom: k for k, atom in enumerate(self.atoms)}
        self.vectors = frozenset(k for k, atom in enumerate(self.atoms) if atom.shape != SCALAR)
        self.context = fmpq_mpoly_ctx.get(("x", len(self.atoms)), "lex")
        self.one = self.element({(): Fraction(1)})

    def element(self, terms: Terms) -> Element:
        powers = {}
        for monomial, c in terms.items():
            exponents = [0] * len(self.atoms)
            for k in monomial:
                exponents[k] += 1
            powers[tuple(exponents)] = to_flint(c)
        return self.context.from_dict(powers)

    def variable(self, place: int) -> Element:
        return self.context.gen(place)

    def terms(self, element: Element) -> Terms:
        used = self.used(element)
        return {tuple(k for k in used if m[k] for _ in range(m[k])): to_fraction(c) for m, c in element.terms()}

    def used(self, element: Element) -> list[int]:
        """The places of the variables in it."""
        return [k for k, degree in enumerate(element.degrees()) if degree > 0]

    def is_readable(self, terms: Terms) -> bool:
        """Whether no term has two inner products, as the square of a norm may leave."""
        return all(sum(k in self.vectors for k in m) <= 2 for m in terms)

    def monomials(self, poly: Poly) -> Terms:
        return {tuple(sorted(self.places[x] for x in atoms)): c for atoms, c in _monomials(poly)}

    def of(self, poly: Poly) -> Element:
        return self.element(self.monomials(poly))

    def term(self, element: Element) -> Poly:
        """The scalar or the vector that an element stands for."""
        parts = []
        for monomial, c in self.terms(element).items():
            vectors = [self.atoms[k].poly for k in monomial if k in self.vectors]
            part = product(self.atoms[k] for k in monomial if k not in self.vectors) * c
            if vectors:
                part *= (vectors[0].T @ vectors[1]).trace() if len(vectors) > 1 else vectors[0]
            parts.append(part)
        return total(parts[0].shape if parts else SCALAR, parts)

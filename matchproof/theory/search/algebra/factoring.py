"""Factors scalar polynomials, treating each atom as an unknown."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, reduce
from typing import Any

from flint import fmpq_mpoly_ctx

from matchproof.theory.kernel.terms import Atom, Poly, scalar
from matchproof.theory.rationals import to_flint, to_fraction
from matchproof.theory.sizes import SCALAR


def in_ring(atoms: list[Atom], spare: int = 0) -> tuple[Any, Callable[[Poly], Any]]:
    """FLINT's polynomials in these atoms and some more unknowns, and the way into them."""
    ring = fmpq_mpoly_ctx.get(("x", len(atoms) + spare), "lex")

    def converted(poly: Poly) -> Any:
        return ring.from_dict({(*map(s.count, atoms), *[0] * spare): to_flint(c) for (s, _), c in poly.terms.items()})

    return ring, converted


def from_ring(atoms: list[Atom], poly: Any) -> Poly:
    """The term for one of FLINT's polynomials in these atoms, which are sorted."""
    powers = ((tuple(a for a, k in zip(atoms, m, strict=True) for _ in range(k)), c) for m, c in poly.terms())
    return Poly(SCALAR, {(scalars, ()): to_fraction(c) for scalars, c in powers})


class Ring:
    """FLINT's polynomials in some atoms, of which each leads those after it, and the ways in and out."""

    def __init__(self, atoms: list[Atom]) -> None:
        self.context, of = in_ring(atoms)
        self.of = cache(of)
        self._places = {atom: k for k, atom in sorted(enumerate(atoms), key=lambda item: item[1])}

    def degree(self, poly: Any, atom: Atom) -> int:
        return int(poly.degrees()[self._places[atom]])

    def term(self, poly: Any) -> Poly:
        places = self._places.items()
        terms = ((tuple(a for a, k in places for _ in range(powers[k])), c) for powers, c in poly.terms())
        return Poly(SCALAR, {(scalars, ()): to_fraction(c) for scalars, c in terms})


def factors(poly: Poly) -> tuple[Fraction, list[tuple[Poly, int]]]:
    """A number, and irreducible factors with their multiplicities."""
    atoms = poly.atoms
    if not atoms:
        return poly.constant or Fraction(0), []
    unit, found = in_ring(atoms)[1](poly).factor()
    return to_fraction(unit), [(from_ring(atoms, factor), int(k)) for factor, k in found]


def cofactor(unit: Fraction, found: list[tuple[Poly, int]], factor: Poly) -> Poly:
    """The product of a factorisation, with one copy of `factor` left out."""
    return reduce(Poly.__mul__, (g ** (k - (g is factor)) for g, k in found), scalar(unit))

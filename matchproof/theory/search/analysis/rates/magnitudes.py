"""What the solver is told of norms and maxima, which it takes for unknown numbers."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations

from flint.utils.flint_exceptions import DomainError

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, product
from matchproof.theory.library import elementary, inference
from matchproof.theory.library.operator_norms import inner_product_bound
from matchproof.theory.search.analysis.rates.elimination import Evident, is_norm, is_value
from matchproof.theory.search.analysis.rates.ring import Ring, is_readable, variables
from matchproof.theory.sizes import SCALAR

MAX_NORMS = 5


def norms(*polys: Poly) -> list[Atom]:
    return [atom for atom in dict.fromkeys(atom for poly in polys for atom in poly.atoms) if is_norm(atom)]


def vector_of(squared_norm: Poly) -> Poly | None:
    """v, for ‖v‖²."""
    if is_readable(squared_norm):
        ring = Ring([squared_norm])
        with suppress(DomainError):
            found = ring.term(ring.of(squared_norm).sqrt())
            return found if f.squared_norm(found) == squared_norm else None
    return None


def _sign(atom: Atom, evident: Evident) -> Theorem | None:
    inside = evident(f.psd(atom.args[0])) if is_norm(atom) else None
    return inference.parts(rules.root(inside, 2))[0] if inside else None


def is_bound(theorem: Theorem) -> bool:
    """Whether it compares norms, and no other values."""
    return all(is_norm(atom) or not is_value(atom) for atom in theorem.poly.atoms)


def squared(theorem: Theorem, evident: Evident) -> Theorem | None:
    """A² − B² ≥ 0 from A − B ≥ 0, where B ≥ 0 holds the norms that are subtracted, or else the terms with none."""
    poly, sides = theorem.poly, []
    for atom in norms(poly):
        rests = {
            (tuple(x for x in s if x is not atom), w): -c for (s, w), c in poly.terms.items() if s.count(atom) == 1
        }
        factor = Poly(SCALAR, rests)
        if rests and not norms(factor) and (weight := evident(f.psd(factor))) and (sign := _sign(atom, evident)):
            sides.append(inference.times(weight, sign))
    rest = Poly(SCALAR, {m: -c for m, c in poly.terms.items() if not norms(product(m[0]))})
    if (below := inference.added(sides) if sides else evident(f.psd(rest))) is None:
        return None
    found = inference.times(theorem, inference.added([theorem, inference.scaled(Fraction(2), below)]))
    return found if is_readable(found.poly) else None


def laws_of_norms(atoms: Sequence[Atom], evident: Evident) -> Iterator[Theorem]:
    """Their signs, and the Cauchy-Schwarz inequality for each two."""
    yield from filter(None, (_sign(atom, evident) for atom in atoms))
    for a, b in combinations(filter(None, (vector_of(atom.args[0]) for atom in atoms)), 2):
        if a.shape == b.shape:
            yield from (inner_product_bound([a, each], []) for each in (b, -b))


def _upper_bounds(atom: Atom) -> Iterator[Theorem]:
    """That a maximum is at least each term in it, and in the maxima among those."""
    law = rules.fact("maximum", list(atom.args), [])
    for part in atom.args:
        bound, inner = tautology(f.psd(atom.poly - part), [law]), part.lone_atom
        if inner and inner.op == "max":
            yield from (inference.added([bound, each]) for each in _upper_bounds(inner))
        else:
            yield bound


def without_a_maximum(theorem: Theorem) -> list[Theorem]:
    """A ≥ c·a and A ≥ c·b, for A ≥ c·max(a, b) with a number c > 0. Any other theorem is returned as it is."""
    for (scalars, _), c in theorem.poly.terms.items() if theorem.conclusion.op != "zero" else ():
        if c < 0 and len(scalars) == 1 and scalars[0].op == "max":
            return [inference.added([theorem, inference.scaled(-c, bound)]) for bound in _upper_bounds(scalars[0])]
    return [theorem]


def laws_of_maxima(polys: Sequence[Poly], done: Sequence[Atom] = ()) -> list[Theorem]:
    """The lower bounds on each maximum in the terms. An absolute value is also not negative."""
    atoms = [atom for atom in variables(polys) if atom.op == "max" and atom not in done]
    found = [bound for atom in atoms for bound in _upper_bounds(atom) if is_readable(bound.poly)]
    found += [elementary.absolute(atom.args[0])[0] for atom in atoms if atom.args[0] == -atom.args[1]]
    return found + (laws_of_maxima([each.poly for each in found], [*done, *atoms]) if found else [])

"""The ways to read a scalar atom as a sum over positions."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, Word, chain, product
from matchproof.theory.library.coordinates import new_hole, new_index
from matchproof.theory.search.algebra.monomials import excess, rotations
from matchproof.theory.search.algebra.summation import is_unit, plain
from matchproof.theory.search.context import Context
from matchproof.theory.sizes import SCALAR, Size


def is_index(atom: Atom) -> bool:
    return atom.op == "var" and atom.detail[1] == "index"


def is_magnitude(atom: Atom) -> bool:
    return atom.op == "max" and atom.args[0] == -atom.args[1]


def delta_ends(atom: Atom) -> tuple[Poly, Poly] | None:
    """eᵢ and eⱼ, if the atom is Kronecker's delta for two different indices."""
    ends = [plain(letter) for letter in atom.args] if atom.op == "trace" else []
    return (ends[0].poly, ends[1].poly) if len(set(ends)) == len(ends) == 2 and all(map(is_index, ends)) else None


@lru_cache(maxsize=20_000)
def within(term: Atom | Poly) -> tuple[Atom, ...]:
    """Every atom at any depth, under binders too, with each before those that hold it."""
    if isinstance(term, Poly):
        return tuple(dict.fromkeys(a for atom in term.atoms for a in within(atom)))
    return tuple(dict.fromkeys([*(a for arg in term.args for a in within(arg)), term]))


def holds(term: Atom | Poly, *ops: str) -> bool:
    """Whether one of these operators stands anywhere in the term."""
    return any(atom.op in ops for atom in within(term))


def has_positions(term: Atom | Poly) -> bool:
    """Whether a sum, a largest entry, a diagonal matrix or an index stands anywhere in the term."""
    return any(atom.op in ("sum", "max_entry", "diag") or is_index(atom) for atom in within(term))


def over_positions(context: Context) -> list[Theorem]:
    """The known `forall`s over an index."""
    return [universal for universal in context.universals if is_index(universal.conclusion.detail)]


@lru_cache(maxsize=20_000)
def cuts(atom: Atom) -> tuple[Word, ...]:
    """The square words whose trace is the atom, but for those that would part a coordinate vector from its letter."""
    words = rotations(atom.args) if atom.op == "trace" else []
    return tuple(w for w in words if w[0].dims[0] != 1 and not is_unit(plain(w[0])) and not is_unit(plain(w[-1])))


def _inner_sums(term: Poly) -> list[Atom]:
    """The sums among the factors of a general term, or else its one inner product."""
    products = [atom for scalars, _ in term.terms for atom in scalars if cuts(atom)]
    return [atom for atom in term.atoms if atom.op == "sum"] or products * (
        len(products) == 1 and len(ranges(products[0])) == 1
    )


def ranges(atom: Atom) -> list[Size]:
    """The sizes over which a scalar atom is a sum, its own first."""
    if atom.op == "sum" and atom.shape == SCALAR:
        return list(
            dict.fromkeys([atom.detail.dims[0], *(n for a in _inner_sums(atom.args[0]) for n in ranges(a)[:1])])
        )
    return list(dict.fromkeys(word[0].dims[0] for word in cuts(atom)))


@lru_cache(maxsize=20_000)
def openings(atom: Atom, i: Atom) -> tuple[Poly, ...]:
    """The general terms whose sum over i is the atom."""
    n = i.dims[0]
    if atom.op == "sum":
        if n not in ranges(atom):
            return ()
        if n == atom.detail.dims[0]:
            return (f.substitute(atom.args[0], {atom.detail: i.poly}),)
        j = new_index(atom.detail.dims[0], atom, i)
        ((scalars, _),) = openings(atom, j)[0].terms
        inner = next(a for a in _inner_sums(openings(atom, j)[0]) if ranges(a)[0] == n)
        return (f.summed(j, product(excess(scalars, (inner,))) * openings(inner, i)[0]),)
    return tuple(dict.fromkeys(i.poly.T @ chain(word, n) @ i.poly for word in cuts(atom) if word[0].dims[0] == n))


def entries(term: Poly, i: Atom) -> list[Atom]:
    """The entries at position i that a term speaks of, outside its own sums."""
    return [a for a in within(term) if a.op == "trace" and i in a.free and not any(map(_is_bound, a.free))]


def _is_bound(x: Atom) -> bool:
    return x.detail[0].startswith("#")


def is_closed(atom: Atom) -> bool:
    """Whether no variable of the atom belongs to a binder around it."""
    return not any(map(_is_bound, atom.free))


def with_atoms(term: Any, values: Mapping[Atom, Poly]) -> Any:
    """The polynomial or proposition with these atoms replaced, at any depth."""

    def of(part: Any) -> Any:
        if isinstance(part, Poly):
            return f.rebuilt(part, of)
        if part in values:
            return values[part]
        if values.keys().isdisjoint(within(part)):
            return part if part.shape is None else part.poly
        if part.op in f.BINDERS:
            x = f.fresh(part.detail, part.free.union(*(value.free for value in values.values())))
            return f.build(part.op, [of(f.substitute(part.args[0], {part.detail: x.poly}))], x)
        return f.build(part.op, [of(arg) for arg in part.args], part.detail)

    return of(term)


def replacing(poly: Poly, atom: Atom, equation: Theorem) -> Theorem:
    """poly − new = 0, where the equation is atom − value = 0 and the value replaces the atom at any depth."""
    hole = new_hole(atom.dims, poly, equation.poly)
    return rules.equals_for_equals(equation, atom.poly, hole, with_atoms(poly, {atom: hole.poly}))

"""Finds the means in a term, and takes terms apart into what is random and what is fixed."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache, partial, reduce
from operator import matmul
from typing import Any

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, Word, chain, flipped, product, total
from matchproof.theory.library.coordinates import new_hole
from matchproof.theory.library.expectation import Linear, Space
from matchproof.theory.library.replacement import replaced
from matchproof.theory.search.algebra.factoring import factors
from matchproof.theory.search.algebra.monomials import around, excess, inside, quotient, rotations
from matchproof.theory.sizes import SCALAR

Variables = frozenset[Atom]


def variables(space: Space) -> Variables:
    return frozenset(x for x, _ in space)


def narrowed(space: Space, term: Poly | Atom) -> Space:
    """The part of the space that the term depends on."""
    return tuple(sorted((pair for pair in space if pair[0] in term.free), key=lambda pair: pair[0]))


@lru_cache(maxsize=20_000)
def means_in(term: Atom | Poly) -> tuple[Atom, ...]:
    """The means that stand in no other. A binder counts as one if a mean holds its variable."""
    if isinstance(term, Poly):
        return tuple(dict.fromkeys(mean for atom in term.atoms for mean in means_in(atom)))
    found = (term,) if term.op == "E" else tuple(dict.fromkeys(mean for arg in term.args for mean in means_in(arg)))
    is_bound = isinstance(term.detail, Atom) and any(term.detail in mean.free for mean in found)
    return (term,) if is_bound or (term.op == "series" and any(mean.op == "lambda" for mean in found)) else found


def monomials(poly: Poly) -> list[Poly]:
    """The terms, in an order that depends on nothing else."""
    return [Poly(poly.shape, {monomial: c}) for monomial, c in sorted(poly.terms.items())]


def parts(term: Poly) -> tuple[Fraction, Word, Word]:
    """The coefficient, the scalars and the word of a single term."""
    (((scalars, word), c),) = term.terms.items()
    return c, scalars, word


def split(term: Poly, random: Variables) -> tuple[Poly, Poly]:
    """The fixed scalar factor of a single term, and the rest of it."""
    c, scalars, word = parts(term)
    fixed = tuple(s for s in scalars if s.free.isdisjoint(random))
    return product(fixed) * c, product(excess(scalars, fixed)) * chain(word, term.shape[0])


def fixed_part(poly: Poly, random: Variables) -> Poly:
    return total(poly.shape, (term for term in monomials(poly) if term.free.isdisjoint(random)))


def connected(sets: Iterable[Variables]) -> list[Variables]:
    """The unions of those sets that a chain of shared variables joins."""
    groups: list[Variables] = []
    for each in filter(None, sets):
        groups = [*(g for g in groups if g.isdisjoint(each)), each.union(*(g for g in groups if g & each))]
    return groups


def occurrences(term: Poly) -> Iterator[tuple[Atom, Linear]]:
    """Each factor of a single term, or letter of a trace in it, and the term as a linear function of that one."""
    c, scalars, word = parts(term)

    def at(letters: Word, k: int, value: Poly) -> Poly:
        value = value.T if letters[k].op == "T" else value
        return reduce(matmul, (value if j == k else letter.poly for j, letter in enumerate(letters)))

    def in_scalar(atom: Atom, k: int, value: Poly) -> Poly:
        value = at(atom.args, k, value).trace() if atom.op == "trace" else value
        return product(excess(scalars, (atom,))) * value * chain(word, term.shape[0]) * c

    def in_word(k: int, value: Poly) -> Poly:
        return product(scalars) * at(word, k, value) * c

    for atom in scalars:
        for k, letter in enumerate(atom.args if atom.op == "trace" else (atom,)):
            yield letter.T if letter.op == "T" else letter, partial(in_scalar, atom, k)
    for k, letter in enumerate(word):
        yield letter.T if letter.op == "T" else letter, partial(in_word, k)


def with_value(term: Poly | Atom, old: Atom, new: Poly) -> Any:
    """The term or proposition with a value for an atom, wherever that stands."""
    return replaced(term, {old: new}, lambda atom: old not in inside(atom))


def replacing(poly: Poly, atom: Atom, equation: Theorem) -> Theorem:
    """poly − other = 0, where the other has a value in place of the atom, from atom − value = 0."""
    if poly == atom.poly:
        return equation
    hole = new_hole(atom.dims, poly, equation.poly)
    return rules.equals_for_equals(equation, atom.poly, hole, with_value(poly, atom, hole.poly))


def gram_half(word: Word) -> Word | None:
    """w, if the word is wᵀw."""
    half = word[len(word) // 2 :]
    return half if word and flipped(half) + half == word else None


def trace_half(atom: Atom) -> Word | None:
    """w, if the atom is ‖w‖²."""
    return next(filter(None, map(gram_half, rotations(atom.args))), None) if atom.op == "trace" else None


@lru_cache(maxsize=2_000)
def as_square(poly: Poly) -> tuple[Fraction, Poly] | None:
    """c > 0 and v such that the scalar is c·‖v‖², if they can be read off."""
    if poly.shape != SCALAR or not poly.atoms:
        return None
    unit, found = factors(poly)
    if unit > 0 and all(k % 2 == 0 for _, k in found):
        return unit, reduce(Poly.__mul__, (factor ** (k // 2) for factor, k in found))
    for c, scalars, _ in map(parts, monomials(poly)):
        for atom in scalars:
            others, half = excess(scalars, (atom,)), trace_half(atom)
            if c > 0 and half and others[::2] == others[1::2]:
                v = _beside(poly * (1 / c), others[::2], half)
                if f.squared_norm(v) * c == poly:
                    return c, v
    return None


def _beside(poly: Poly, scalars: Word, word: Word) -> Poly:
    """v, if the polynomial is ‖v‖² and these make one term of v: the others stand beside it in the cross terms."""
    own = product(scalars) * chain(word, 1)
    found = [own]
    for c, factors_, _ in map(parts, monomials(poly - f.squared_norm(own))):
        for atom in (a for a in factors_ if a.op == "trace"):
            rest, other = quotient(excess(factors_, (atom,)), scalars), next(around(atom.args, flipped(word)), None)
            if rest is not None and other is not None and (other or own.shape[0] == own.shape[1]):
                term = product(rest) * chain(other, own.shape[0]) * (c / 2)
                found += [term] * (term.shape == own.shape and (own.T @ term).trace() * 2 in monomials(poly))
                break
    return total(own.shape, found)

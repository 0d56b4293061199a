"""The order of monomials, and how one sits inside another."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from matchproof.theory.kernel.functions import build, rebuilt
from matchproof.theory.kernel.terms import Atom, Monomial, Poly, Word, chain, flipped, product
from matchproof.theory.sizes import Size

_HEAVY = 40


def is_rank_one(word: Word) -> bool:
    return any(letter.dims[0] == 1 for letter in word[1:])


def outer_factors(term: Poly) -> tuple[Poly, Poly] | None:
    """A column and a row whose product is this one term, if it has rank one by its form."""
    (((scalars, word), c),) = term.terms.items()
    cut = next((k for k, letter in enumerate(word) if k and letter.dims[0] == 1), None)
    return (chain(word[:cut], 1) * product(scalars) * c, chain(word[cut:], 1)) if cut else None


@lru_cache(maxsize=10_000)
def _weight(letter: Atom) -> int:
    """A letter's weight. The inverse of a rank-one update outweighs its expansion, and so is rewritten to it."""
    if letter.op != "inv":
        return 1
    updates = sum(is_rank_one(word) for _, word in letter.args[0].terms)
    return _HEAVY**updates * max(map(_weight, letter.args[0].atoms), default=1) if updates else 1


@lru_cache(maxsize=100_000)
def _rank(atom: Atom) -> tuple[Any, ...]:
    """A scalar's sort key. Rewriting removes the highest: what has a known value, then roots, then what is long."""
    if atom.op == "trace":
        return 1, sum(map(_weight, atom.args)), tuple(letter.key for letter in atom.args)
    level = {"limit": 3, "mean": 3, "sum": 3, "max": 3, "rank": 3, "root": 2, "det": 2}.get(atom.op, 0)
    if atom.op == "exp" and any(inner.op == "log" for inner in atom.args[0].atoms):
        level = 4
    return level, len(atom.key[1]) if atom.op in ("exp", "log", "det") else 0, (atom.key,)


@lru_cache(maxsize=200_000)
def order(monomial: Monomial) -> tuple[Any, ...]:
    scalars, word = monomial
    return sum(map(_weight, word)), tuple(letter.key for letter in word), sorted(map(_rank, scalars), reverse=True)


def leading(poly: Poly) -> Monomial:
    return max(poly.terms, key=order)


def quotient(scalars: Word, divisor: Word) -> Word | None:
    """The scalars less the divisor, or None if it does not divide them."""
    rest = list(scalars)
    for atom in divisor:
        if atom not in rest:
            return None
        rest.remove(atom)
    return tuple(rest)


def excess(scalars: Word, other: Word) -> Word:
    """What is left of the scalars once those that they share with the other are taken out."""
    rest = list(scalars)
    for atom in other:
        if atom in rest:
            rest.remove(atom)
    return tuple(rest)


def rotations(cycle: Word) -> list[Word]:
    return [cycle[k:] + cycle[:k] for k in range(len(cycle))]


def rotations_at(cycle: Word, n: Size) -> list[Word]:
    """The rotations that are n×n."""
    return [word for word in rotations(cycle) if word[0].dims[0] == n]


def row_before(atom: Atom, z: Atom) -> Word | None:
    """The word r, if the scalar atom is r @ z."""
    return next((w[:-1] for w in (atom.args, flipped(atom.args)) if w[-1] is z), None) if atom.op == "trace" else None


def without_last_letter(poly: Poly, z: Atom) -> Poly:
    """M, for a polynomial M @ z."""
    return Poly((poly.shape[0], z.dims[0]), {(s, word[:-1]): c for (s, word), c in poly.terms.items()})


def around(cycle: Word, pattern: Word) -> Iterator[Word]:
    """What is left of a cyclic word, read either way, after each occurrence of the pattern."""
    for word in (cycle, flipped(cycle)) if len(pattern) <= len(cycle) else ():
        for k, letter in enumerate(word):
            if letter is pattern[0] and (turned := word[k:] + word[:k])[: len(pattern)] == pattern:
                yield turned[len(pattern) :]


def words(poly: Poly) -> list[Word]:
    """The words of a polynomial, those inside traces too."""
    found = (w for scalars, word in poly.terms for w in (word, *(s.args for s in scalars if s.op == "trace")))
    return [word for word in dict.fromkeys(found) if word]


def letters(poly: Poly) -> list[Atom]:
    """The letters of a polynomial, and their transposes."""
    return sorted({a for word in words(poly) for letter in word for a in (letter, letter.T)})


def with_letter(poly: Poly, letter: Atom, value: Poly) -> Poly:
    """The polynomial with a value in place of one letter, in its words and its traces."""

    def of(atom: Atom) -> Poly:
        if atom.op == "trace":
            return build("trace", [of(each) for each in atom.args])
        return value if atom is letter else atom.poly

    return rebuilt(poly, of)


def all_atoms(term: Atom | Poly) -> list[Atom]:
    """Every atom at any depth, outside binders."""
    found: dict[Atom, None] = {}
    stack = [term]
    while stack:
        part = stack.pop()
        if isinstance(part, Poly):
            stack += part.atoms
        elif part not in found:
            found[part] = None
            stack += () if isinstance(part.detail, Atom) else part.args
    return list(found)


@lru_cache(maxsize=20_000)
def inside(term: Atom | Poly) -> tuple[Atom, ...]:
    """Every atom at any depth, under binders too."""
    parts = term.atoms if isinstance(term, Poly) else term.args
    own = (term,) if isinstance(term, Atom) else ()
    return tuple(dict.fromkeys([*own, *(atom for part in parts for atom in inside(part))]))


@lru_cache(maxsize=20_000)
def operators_in(term: Atom | Poly) -> frozenset[str]:
    parts = term.atoms if isinstance(term, Poly) else term.args
    return frozenset([term.op] if isinstance(term, Atom) else []).union(*map(operators_in, parts))


def has_negative_term(poly: Poly) -> bool:
    return any(c < 0 for c in poly.terms.values())


def by_power(poly: Poly, atom: Atom) -> dict[int, Poly]:
    """The coefficient of each power of a scalar atom."""
    groups: dict[int, dict[Monomial, Any]] = {}
    for (scalars, word), c in poly.terms.items():
        groups.setdefault(scalars.count(atom), {})[tuple(s for s in scalars if s is not atom), word] = c
    return {k: Poly(poly.shape, terms) for k, terms in groups.items()}

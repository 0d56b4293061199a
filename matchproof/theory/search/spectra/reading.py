"""Reads a scalar goal: which of its atoms are norms and of what, and which way it moves with each."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import islice, product
from math import prod

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, chain, flipped, scalar
from matchproof.theory.library import inference
from matchproof.theory.library.norm_bounds import Norm
from matchproof.theory.search import signs
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import all_atoms, rotations
from matchproof.theory.search.context import Context
from matchproof.theory.sizes import SCALAR

SPECTRAL = ("lambda_max", "sqrtm")
_RISING = ("root", "exp", "log", "max")


@dataclass(frozen=True)
class Normed:
    """A norm of a term. A column's operator norm counts as its Frobenius norm, which is the same atom."""

    norm: Norm
    term: Poly

    @property
    def is_symmetric(self) -> bool:
        """Whether this is the operator norm of a matrix that is its own transpose as written."""
        return self.norm is Norm.OPERATOR and self.term == self.term.T


def poly_of(p: Atom) -> Poly:
    """M, where the proposition is M = 0, M ⪰ 0, M ≻ 0 or the negation of one of these."""
    return (p.args[0] if p.op == "not" else p).args[0]


def is_spectral(term: Atom | Poly) -> bool:
    return any(atom.op in SPECTRAL for atom in all_atoms(term))


def simplified(theorem: Theorem) -> Theorem:
    """A relation or its negation, with its sums in the form that goals have."""
    step = summation.simplified(poly_of(theorem.conclusion))
    return inference.transferred(theorem, step, -1) if step else theorem


def is_function(atom: Atom) -> bool:
    """Whether the atom is a function of numbers."""
    return atom.shape == SCALAR and atom.op in ("inv", *_RISING)


def numbers(poly: Poly, closed: Collection[Atom] = ()) -> list[Atom]:
    """The atoms of a scalar, and those inside its functions of numbers, other than the `closed` ones."""
    functions = (atom for atom in poly.atoms if is_function(atom) and atom not in closed)
    return list(dict.fromkeys([*poly.atoms, *(a for x in functions for arg in x.args for a in numbers(arg, closed))]))


def replaced(poly: Poly, values: Mapping[Atom, Poly]) -> Poly:
    """The scalar with values for some of its `numbers`."""

    def value(atom: Atom) -> Poly:
        if atom in values or not is_function(atom):
            return values.get(atom, atom.poly)
        return f.build(atom.op, [replaced(arg, values) for arg in atom.args], atom.detail)

    return f.rebuilt(poly, value)


@lru_cache(maxsize=2_000)
def _norms_of(term: Poly) -> dict[Atom, Normed]:
    term = summation.simpler(term)
    values = ((norm.of(term), norm) for norm in (Norm.NUCLEAR, Norm.OPERATOR, Norm.FROBENIUS))
    atoms = ((each.lone_atom, norm) for value, norm in values for each in (value, summation.simpler(value)))
    return {atom: Normed(norm, term) for atom, norm in atoms if atom}


@lru_cache(maxsize=2_000)
def _gram(term: Poly) -> tuple[Poly, Poly]:
    term = summation.simpler(term)
    return term.T @ term, term


def _written(context: Context, near: Poly) -> Iterator[Poly]:
    """The terms that the author wrote, with the variables of `near` for those that a quantifier binds."""
    yield from context.stated_terms
    for bound, term in context.quantified_terms:
        fitting = (
            [x.poly for x in sorted(near.free - term.free.difference(bound)) if x.shape == y.shape] for y in bound
        )
        for values in islice(product(*fitting), 4):
            yield f.substitute(term, dict(zip(bound, values, strict=True)))


def gram_factor(context: Context, m: Poly) -> Poly | None:
    """X with M = XᵀX, if X is a word or a term that the author wrote."""
    halves = (form.half for form in context.stated_forms.values() if not form.is_traced)
    for term in (*_written(context, m), *halves, *_half(m)):
        if term.shape[1] == m.shape[0] and term.free >= m.free and (found := _gram(term))[0] == m:
            return found[1]
    return None


def _half(m: Poly) -> Iterator[Poly]:
    """The second half of each way to read the polynomial as one word XᵀX, or as the trace of one."""
    scalars, word = next(iter(m.terms)) if len(m.terms) == 1 else ((), ())
    for each in rotations(scalars[0].args) if not word and scalars and scalars[0].op == "trace" else [word]:
        if each and each[: len(each) // 2] == flipped(each[len(each) // 2 :]):
            yield chain(each[len(each) // 2 :], 1)


def trace_factor(atom: Atom) -> Poly | None:
    """The word X, if the atom is tr(XᵀX)."""
    return next(_half(atom.poly), None) if atom.op == "trace" else None


def normed(context: Context, atom: Atom) -> Normed | None:
    """The norm that the atom is, if it is one of a word or of a term that the author wrote."""
    if atom.op == "root":
        inner = atom.args[0].lone_atom
        square = inner.args[0] if inner and inner.op == "lambda_max" else atom.args[0]
    elif (root := atom.args[0] if atom.op == "trace" and len(atom.args) == 1 else atom).op == "sqrtm":
        square = root.args[0]
    else:
        return None
    terms = (term for term in (*_written(context, square), *_half(square)) if term.free >= atom.free)
    return next((found for term in terms if (found := _norms_of(term).get(atom))), None)


def _sign(context: Context, atom: Atom) -> Theorem | None:
    """atom ≥ 0 or −atom ≥ 0. A least eigenvalue is minus an atom, so negative atoms are common."""
    if found := signs.of_atom(context, atom) or context.inequality(-atom.poly):
        return found
    negative = context.inequality(-atom.args[0]) if atom.op == "inv" and atom.args[0].lone_atom else None
    return inference.reciprocal(negative) if negative and inference.is_strict(negative) else None


def nonnegative(context: Context, poly: Poly) -> Theorem | None:
    """poly ≥ 0, from the signs of its atoms or with little effort."""
    if found := signs.evident(context, poly, strict=False):
        return found
    if len(poly.terms) == 1:
        (((scalars, _), c),) = poly.terms.items()
        factors = [sign for atom in scalars if (sign := _sign(context, atom))]
        if len(factors) == len(scalars):
            found = reduce(inference.times, factors, rules.number(scalar(abs(c))))
            return found if found.poly == poly else None
    return context.prove_cheaply(f.psd(poly), 1)


def directions(context: Context, poly: Poly, target: Atom) -> set[int]:
    """{1} if the scalar evidently rises with the atom, {−1} if it falls, both if that is unclear, and else none."""

    def side(atom: Atom) -> int:
        sign = _sign(context, atom)
        return 0 if sign is None else 1 if sign.poly == atom.poly else -1

    def through(atom: Atom) -> set[int]:
        if atom is target or target not in all_atoms(atom):
            return {1} if atom is target else set()
        if not is_function(atom):
            return {1, -1}
        return {d if atom.op in _RISING else -d for arg in atom.args for d in directions(context, arg, target)}

    found = set[int]()
    for (scalars, _), c in poly.terms.items():
        for k, atom in enumerate(scalars):
            if inner := through(atom):
                slope = c * Fraction(prod(map(side, scalars[:k] + scalars[k + 1 :])))
                found |= {d if slope > 0 else -d for d in inner} if slope else {1, -1}
    return found

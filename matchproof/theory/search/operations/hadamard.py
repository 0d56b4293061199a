"""Definiteness of matrices whose entries are products of the entries of others, by Schur's product theorem."""

from collections.abc import Iterator
from functools import reduce
from itertools import islice, product

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, Word, chain, flipped
from matchproof.theory.kernel.terms import product as product_of
from matchproof.theory.library import hadamard, inference
from matchproof.theory.library.coordinates import new_index
from matchproof.theory.search import signs
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.context import Context
from matchproof.theory.search.operations.tensors import signs_near
from matchproof.theory.search.tactic import Cost, Form, Goal, first_of, tactic

MAX_PRODUCTS = 6


def _kernels(scalars: Word, i: Atom, j: Atom) -> Iterator[Poly | None]:
    """Matrices whose entries (i, j) multiply to these scalars, but for the fixed ones. None for what is no entry."""
    for atom in (x for x in scalars if {i, j} <= x.free):
        words = (atom.args, flipped(atom.args)) if atom.op == "trace" else ()
        found = next((chain(w[1:-1], i.dims[0]) for w in words if (w[0], w[-1]) == (i.T, j)), None)
        yield found if found and found.free.isdisjoint((i, j)) else None
    if weights := [x for x in scalars if i in x.free and j not in x.free]:
        column = summation.simpler(f.summed(i, product_of(weights) * i.poly))
        yield column @ column.T


def _is_sum(letter: Atom) -> bool:
    return "sum" in (letter.op, letter.T.op)


def _has_double_sum(context: Context, goal: Goal) -> bool:
    return any(atom.shape == goal.poly.shape and _is_sum(atom) for atom in goal.poly.atoms)


@tactic(Form.MATRIX_INEQUALITY, Cost.NONLINEAR, "is_pd(hadamard(P, Q))", when=_has_double_sum, half_fuel=True)
def products_of_kernels(context: Context, goal: Goal) -> Theorem | None:
    """Learns the sign of the Hadamard product that each term of the general entry suggests."""
    i = new_index(goal.poly.shape[0], goal.poly)
    j, inner = new_index(goal.poly.shape[0], goal.poly, i), context.branch()
    products = list[Theorem]()
    for scalars, _ in summation.simpler(i.poly.T @ goal.poly @ j.poly).terms:
        if len(kernels := list(_kernels(scalars, i, j))) > 1 and all(kernels):
            for factors in islice(product(*(signs_near(context, [m]) for m in kernels if m)), MAX_PRODUCTS):
                context.fuel.burn(100 * len(factors))
                inner.learn(whole := reduce(hadamard.signed, factors))
                products.append(whole)
    found = inner.prove(goal.proposition, 1) if len(inner.known) > len(context.known) else None
    return found or first_of(_with_diagonal_rest(context, goal, each, i, j) for each in products)


def _with_diagonal_rest(context: Context, goal: Goal, known: Theorem, i: Atom, j: Atom) -> Theorem | None:
    """The goal, if it exceeds a semidefinite matrix by a diagonal one."""
    rest = goal.poly - known.poly
    entry = summation.simpler(i.poly.T @ rest @ j.poly, fully=True)
    (delta,) = (i.poly.T @ j.poly).atoms
    if not entry.terms or any(delta not in scalars for scalars, _ in entry.terms):
        return None
    diagonal = f.diag(summation.simpler(f.summed(i, f.substitute(entry, {j: i.poly}) * i.poly)))
    sign = context.prove_cheaply(goal.about(diagonal), 2)
    same = sign and context.prove_cheaply(f.zero(rest - diagonal), 2)
    return inference.transferred(inference.added([known, sign]), same, 1) if sign and same else None


def _centres(goal: Goal) -> list[Atom]:
    """The square matrices that are given by their entries, and stand in the goal's traces."""
    letters = (x for atom in goal.poly.atoms if atom.op == "trace" for x in atom.args)
    return [x for x in dict.fromkeys(letters) if _is_sum(x) and x.dims[0] == x.dims[1]]


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.NONLINEAR,
    "dot(u, hadamard(S, T) @ u) >= 0",
    when=lambda _, goal: _centres(goal),
    half_fuel=True,
)
def forms_of_kernels(context: Context, goal: Goal) -> Theorem | None:
    """Reads off the sign of a form whose matrix is semidefinite."""
    inner = context.assuming()
    for letter in _centres(goal):
        if found := context.prove_cheaply(f.psd(letter.poly), 2):
            inner.remember(found)
    return signs.evident(inner, goal.poly, strict=goal.strict)

"""Terms that hold a function: its values and gradient, conditions on it, and sums and products of its first values."""

from functools import partial, reduce
from operator import matmul

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.functions import constructor, has_sort, sort_of
from matchproof.theory.kernel.terms import Atom, Poly, chain, eye, is_size, product, require, scalar, total
from matchproof.theory.sizes import SCALAR, Size, least

MAX_WRITTEN_OUT = 200


def function(x: Atom, body: Poly) -> Poly:
    """The function x ↦ body."""
    return f.build("lambda", [body], x)


def parameter(term: Poly, sort: str = "any") -> Atom:
    """The variable that a function binds, which must be of this sort."""
    atom = term.lone_atom
    require(atom and atom.op == "lambda" and atom.detail.detail[1] == sort, "expected a function of another sort")
    return term.atoms[0].detail


@constructor("apply")
def applied(term: Poly, value: Poly) -> Poly:
    """The value of a function. A sequence is a function of a natural number."""
    if (atom := term.lone_atom) and atom.op == "lambda":
        return f.substitute(atom.args[0], {atom.detail: f.standing_for(atom.detail, value)})
    require(sort_of(term).startswith("function"), "only a function can be applied")
    return Atom("apply", (term, value), term.shape).poly


@constructor("gradient")
def gradient(term: Poly, point: Poly) -> Poly:
    """The gradient of a scalar function, or the transposed Jacobian of a map between vectors."""
    require(parameter(term).shape == point.shape, "the point has the wrong shape")
    require(term.shape == SCALAR or term.shape[1] == point.shape[1] == 1, "this function has no gradient")
    shape = point.shape if term.shape == SCALAR else (point.shape[0], term.shape[0])
    return Atom("gradient", (term, point), shape).poly


def slope(term: Poly, point: Poly, direction: Poly) -> Poly:
    """The derivative of a function along a direction."""
    along = gradient(term, point).T @ direction
    return along.trace() if term.shape == SCALAR else along


def _condition(op: str, term: Poly, *constants: Poly) -> Atom:
    require([c.shape for c in constants] == [SCALAR] * (op != "differentiable"), f"{op} has the wrong arguments")
    require(parameter(term) and (term.shape == SCALAR or op != "convex"), "a convex function has scalar values")
    return Atom(op, (term, *constants))


# The constant of `convex` is the modulus of strong convexity. `analysis.definition` says what the last three mean.
differentiable, convex, smooth, lipschitz = (
    constructor(op)(partial(_condition, op)) for op in ("differentiable", "convex", "smooth", "lipschitz")
)


def subgradient(g: Poly, term: Poly, point: Poly) -> Atom:
    y = f.fresh(parameter(term), term.free | g.free | point.free)
    return f.forall(y, f.psd(applied(term, y.poly) - applied(term, point) - (g.T @ (y.poly - point)).trace()))


def below(k: Poly, count: Poly) -> Atom:
    """That one natural number is less than another."""
    return f.psd(count - k - scalar(1))


def _last_terms(term: Poly, count: Poly) -> tuple[Poly, list[Poly]]:
    """The count less its constant c, and the last c terms. Writing those out is the recursion of a sum or product."""
    require(parameter(term, "natural") and has_sort(count, "natural"), "a count is a natural number")
    require((c := int(count.terms.get(((), ()), 0))) <= MAX_WRITTEN_OUT, "there are too many terms to write out")
    return count - scalar(c), [applied(term, count - scalar(c - j)) for j in range(c)]


@constructor("series")
def series(term: Poly, count: Poly) -> Poly:
    """The sum of the function at 0, 1, …, count − 1. It is linear, and scalars free of the index move out."""
    (rest, parts), k = _last_terms(term, count), parameter(term, "natural")
    for (scalars, word), c in term.atoms[0].args[0].terms.items() if rest.terms else ():
        inside, matrix = product(s for s in scalars if k in s.free), chain(word, term.shape[0])
        inside, matrix = (inside * matrix, scalar(1)) if k in matrix.free else (inside, matrix)
        whole = Atom("series", (function(k, inside), rest), inside.shape).poly if inside.atoms else rest
        parts.append(product(s for s in scalars if k not in s.free) * c * whole * matrix)
    return total(term.shape, parts)


@constructor("product")
def multiplied(term: Poly, count: Poly) -> Poly:
    """The product of the function at count − 1, …, 1, 0, in that order."""
    rest, last = _last_terms(term, count)
    require(term.shape[0] == term.shape[1], "a product needs square factors")
    first = Atom("product", (term, rest), term.shape).poly if rest.terms else eye(term.shape[0])
    return reduce(matmul, [*reversed(last), first])


def power(base: Poly, count: Poly) -> Poly:
    return multiplied(function(f.fresh(f.NATURAL, base.free), base), count)


@constructor("position")
def position(index: Poly) -> Poly:
    """k for the coordinate vector eₖ, and 0 for any other vector."""
    require(index.shape[1] == 1, "an index is a vector")
    if (atom := index.lone_atom) and atom.op == "basis":
        return scalar(atom.detail)
    return scalar(0) if index.shape == SCALAR else Atom("position", (index,), SCALAR).poly


@constructor("unit")
def unit(k: Poly, n: Size) -> Poly:
    """The coordinate vector eₖ of size n, and zero if there is none."""
    require(has_sort(k, "natural") and is_size(n), "this needs a natural number and a size")
    if k.constant is not None and k.constant < least(n):
        return f.basis(int(k.constant), n)
    index = k.atoms[0].args[0] if k.lone_atom and k.atoms[0].op == "position" else k
    return index if index.shape == (n, 1) and has_sort(index, "index") else Atom("unit", (k,), (n, 1), n).poly

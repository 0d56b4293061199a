"""Means of terms, which are computed when a tree is translated."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce
from math import prod
from operator import matmul, mul

from matchproof.theory.kernel.functions import (
    build,
    fresh,
    haar_mean,
    is_linear_in_each,
    is_polynomial,
    opaque,
    over_positions,
    rebuilt,
    substitute,
    summed,
)
from matchproof.theory.kernel.terms import (
    Atom,
    Monomial,
    Poly,
    Word,
    chain,
    eye,
    flipped,
    product,
    require,
    scalar,
    total,
    variable,
)
from matchproof.theory.operators import OPERATORS
from matchproof.theory.sizes import SCALAR

MAX_ORDER = 8
# The atoms that a polynomial in the sizes of their arguments bounds.
_MODERATE = {"var", "T", "trace", "sum", "diag", "kron", "vec", "det", "rank", "root", "max", "max_entry", "lambda_max"}
UNKNOWN = "E is known only for polynomials, and for those times exp of what is linear"


def is_affine(term: Poly, variables: frozenset[Atom]) -> bool:
    """Whether the term is affine in these variables together: f(x + y) + f(0) = f(x) + f(y)."""
    twins: dict[Atom, Poly] = {}
    for x in sorted(variables):
        twins[x] = fresh(x, term.free.union(variables, *(twin.free for twin in twins.values()))).poly
    at_sum = substitute(term, {x: x.poly + twin for x, twin in twins.items()})
    return at_sum + substitute(term, {x: x.poly * 0 for x in twins}) == term + substitute(term, twins)


def has_every_moment(term: Poly | Atom, random: frozenset[Atom]) -> bool:
    """Whether the term grows no faster than exp of what is linear. Only then may the means be taken one by one."""
    if term.free.isdisjoint(random):
        return True
    if isinstance(term, Poly):
        return all(has_every_moment(atom, random) for atom in term.atoms)
    if term.op == "exp":
        return is_affine(term.args[0], random)
    return term.op in _MODERATE and all(has_every_moment(arg, random) for arg in term.args)


def gaussian_mean(x: Atom, body: Poly, mean: Poly, covariance: Poly) -> Poly:
    """E of a term in x ~ N(mean, covariance). The covariance must be symmetric."""
    require(x not in mean.free | covariance.free, "a law cannot depend on its own variable")
    polynomial, others = _split(x, body)
    parts = [_of_polynomial(x, polynomial, mean, covariance)]
    for atom, with_factor in others:
        if atom.op == "exp":
            # E eᵃᵀˣ⁺ᵇ g(x) = exp(aᵀm + b + aᵀCa/2) E g(x + Ca)
            shift = covariance @ _slope(x, atom.args[0])
            factor = opaque("exp", substitute(atom.args[0], {x: mean + shift * Fraction(1, 2)}))
            parts.append(factor * gaussian_mean(x, with_factor(scalar(1)), mean + shift, covariance))
        else:
            indices, term = _as_sum(atom, x, body.free | mean.free | covariance.free)
            parts.append(_summed(indices, gaussian_mean(x, with_factor(term), mean, covariance)))
    return total(body.shape, parts)


def frame_mean(u: Atom, body: Poly) -> Poly:
    """E of a term in a uniform frame u."""
    polynomial, others = _split(u, body)
    parts = [haar_mean(u, polynomial)]
    for atom, with_factor in others:
        indices, term = _as_sum(atom, u, body.free)
        parts.append(_summed(indices, frame_mean(u, with_factor(term))))
    return total(body.shape, parts)


def _split(x: Atom, body: Poly) -> tuple[Poly, list[tuple[Atom, Callable[[Poly], Poly]]]]:
    """The terms that are polynomials in x; and for each other, a factor that is none and the term with it replaced."""

    def with_factor(monomial: Monomial, k: int, value: Poly) -> Poly:
        factors = [atom.poly for atom in monomial[0] + monomial[1]]
        factors[k], n = value, len(monomial[0])
        return reduce(mul, factors[:n], reduce(matmul, factors[n:], eye(body.shape[0]))) * body.terms[monomial]

    rough = {m: next((k for k, a in enumerate(m[0] + m[1]) if not is_polynomial(a, x)), None) for m in body.terms}
    polynomial = Poly(body.shape, {m: c for m, c in body.terms.items() if rough[m] is None})
    return polynomial, [((m[0] + m[1])[k], partial(with_factor, m, k)) for m, k in rough.items() if k is not None]


def _slope(x: Atom, exponent: Poly) -> Poly:
    """a, for an exponent aᵀx + b."""
    require(is_affine(exponent, frozenset([x])), UNKNOWN)
    rise = exponent - substitute(exponent, {x: x.poly * 0})
    return over_positions(x.dims[0], rise.free, lambda unit: substitute(rise, {x: unit}) * unit)


def _summed(indices: list[Atom], term: Poly) -> Poly:
    return reduce(lambda whole, i: summed(i, whole), indices, term)


def _as_sum(atom: Atom, x: Atom, avoid: frozenset[Atom]) -> tuple[list[Atom], Poly]:
    """New indices, and a term whose sum over them is the atom. In the term, x stands less deep."""
    if atom.op == "sum":
        i = fresh(atom.detail, avoid)
        return [i], substitute(atom.args[0], {atom.detail: i.poly})
    if atom.op in ("T", "trace"):
        k = next(k for k, letter in enumerate(atom.args) if not is_polynomial(letter, x))
        indices, term = _as_sum(atom.args[k], x, avoid)
        return indices, build(atom.op, [term if place == k else each.poly for place, each in enumerate(atom.args)])
    require(atom.op in OPERATORS and is_linear_in_each(OPERATORS[atom.op]), UNKNOWN)
    k = next(k for k, arg in enumerate(atom.args) if x in arg.free)
    i = fresh(variable("", (atom.args[k].shape[0], 1), "index"), avoid)
    j = fresh(variable("", (atom.args[k].shape[1], 1), "index"), avoid | {i})
    left, right = (scalar(1) if index.shape == SCALAR else index.poly for index in (i, j))
    args = [left @ right.T if place == k else arg for place, arg in enumerate(atom.args)]
    return [i, j], (left.T @ atom.args[k] @ right) * build(atom.op, args)


def _of_polynomial(x: Atom, body: Poly, mean: Poly, covariance: Poly) -> Poly:
    """E of a polynomial, by Isserlis' theorem."""
    body = substitute(body, {x: mean + x.poly})
    if x.shape == SCALAR:
        # E x²ᵏ = (2k − 1)!! σ²ᵏ
        parts = []
        for (scalars, word), c in body.terms.items():
            if (order := scalars.count(x)) % 2 == 0:
                rest = product(s for s in scalars if s is not x) * chain(word, body.shape[0])
                parts.append(rest * covariance ** (order // 2) * (c * prod(range(1, order, 2))))
        return total(body.shape, parts)
    # Capped as pᵀ·body·q, each term is a product of 1×1 words, and x stands only at their ends.
    avoid = body.free | covariance.free | {x}
    p = fresh(variable("p", (body.shape[0], 1)), avoid, "p")
    q = fresh(variable("q", (body.shape[1], 1)), avoid, "q")
    capped = _paired(p.poly.T @ body @ q.poly, x, covariance)
    return total(body.shape, (_uncapped(scalars, p, q) * c for (scalars, _), c in capped.terms.items()))


def _without(atom: Atom, x: Atom) -> list[Poly]:
    """For each end of a 1×1 word at which x stands, the row r with word = r @ x."""
    if atom is x:
        return [scalar(1)]
    words = (atom.args, flipped(atom.args)) if atom.op == "trace" else ()
    return [chain(word[:-1], 1) for word in words if word[-1] is x]


def _gradient(term: Poly, x: Atom) -> Poly:
    """The row ∂term/∂x of a scalar polynomial."""
    rows = (
        product(scalars[:k] + scalars[k + 1 :]) * row * c
        for (scalars, _), c in term.terms.items()
        for k, atom in enumerate(scalars)
        for row in _without(atom, x)
    )
    return total((1, x.dims[0]), rows)


def _paired(term: Poly, x: Atom, covariance: Poly) -> Poly:
    """The mean of a scalar at centre 0: E f = Σₖ (Δᵏf)(0) / (2ᵏ k!), where Δ = Σᵢⱼ Cᵢⱼ ∂ᵢ∂ⱼ."""
    y, z = (fresh(x, term.free | covariance.free | {x}, stem) for stem in ("y", "z"))
    result = Poly(SCALAR, {})
    for k in range(1, MAX_ORDER // 2 + 2):
        result += rebuilt(term, lambda atom: atom.poly * int(x not in atom.free))
        # With g = (∂f/∂x) y, the Hessian H has ∂g/∂x = yᵀH, and Δf = tr(HC).
        row = _gradient(_gradient(term, x) @ y.poly, x)
        pieces = (_uncapped(scalars, y, z) * c for (scalars, _), c in (row @ z.poly).terms.items())
        term = (total(covariance.shape, pieces) @ covariance).trace() * Fraction(1, 2 * k)
    require(not term.terms, f"moments above order {MAX_ORDER} are not expanded")
    return result


def _uncapped(scalars: Word, p: Atom, q: Atom) -> Poly:
    """M, given pᵀMq as a product of scalars in which p and q each stand once."""
    rest = product(s for s in scalars if s.free.isdisjoint((p, q)))
    (left,), (right,) = ([s for s in scalars if end in s.free] for end in (p, q))
    if left is right:
        word = left.args if left.args[-1] is q else flipped(left.args)
        return rest * chain(word[1:-1], p.dims[0])
    return rest * (_without(left, p)[0].T @ _without(right, q)[0])

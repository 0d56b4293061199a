"""Lemmas that pass between a matrix and its entries."""

from functools import lru_cache
from itertools import count

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly, eye, variable
from matchproof.theory.library import inference
from matchproof.theory.library.record import proves
from matchproof.theory.sizes import Shape, Size


def new_index(n: Size, *beside: Poly | Atom | Theorem) -> Atom:
    """An index that is free in none of these terms, and in no part of these theorems."""
    parts = [
        p for each in beside for p in ((each.conclusion, *each.hypotheses) if isinstance(each, Theorem) else [each])
    ]
    taken = {x.detail[0] for part in parts for x in part.free}
    return variable(next(name for k in count() if (name := f"k{k}") not in taken), (n, 1), "index")


def new_hole(shape: Shape, *beside: Poly | Atom) -> Atom:
    """A plain variable for a template, which is free in none of these terms."""
    return f.fresh(variable("", shape), frozenset[Atom]().union(*(part.free for part in beside)))


def pick(i: Atom, term: Poly, j: Poly) -> Theorem:
    """eⱼᵀ Σᵢ eᵢ·term(i) = term(j), for a term that is a scalar or a row."""
    hole = new_hole((i.dims[0], term.shape[1]), term, j)
    inside = rules.sum_inside(i, i.poly @ term, hole, j.T @ hole.poly)
    return inference.chained([inside, rules.one_term(i, term, j)])


@proves(let={"M": "matrix(m, n)"}, assume=["forall(j, n, M @ unit(j) == 0)"], show="M == 0")
def by_columns(m: Poly, columns: Theorem) -> Theorem:
    """A matrix whose columns are zero is zero"""
    j, one = new_index(m.shape[1], m, columns), inference.identity(m.shape[0])
    each = rules.instantiate(columns, j.poly) if columns.conclusion.op == "forall" else columns
    squares = rules.sum_terms(rules.combine([((m @ j.poly).T, each, eye(1), None)]), j)
    norm = inference.chained([fact("trace-in-coordinates", [m.T @ m], []), squares])
    bound = inference.as_inequality(inference.scaled_equation(norm, -1))
    return fact("null-form", [one.poly, m], [inference.weakened(one), bound])


@lru_cache(maxsize=64)
def resolution(n: Size) -> Theorem:
    """Σᵢ eᵢeᵢᵀ = I."""
    i = new_index(n)
    j = new_index(n, i)
    gap = f.summed(i, i.poly @ i.poly.T) - eye(n)
    hole = new_hole((n, n))
    inside = rules.sum_inside(i, i.poly @ i.poly.T, hole, hole.poly @ j.poly)
    column = inference.chained([inside, rules.one_term(i, i.poly, j.poly)])
    return by_columns([gap], [rules.generalise(column, j)])


@proves(let={"v": "vector(n)"}, show="diag(v) == sum(v[i]*outer(unit(i), unit(i)), i, n)")
def diagonal_as_sum(v: Poly) -> Theorem:
    """A diagonal matrix is the sum of its entries, each in its place"""
    n, d = v.shape[0], f.diag(v)
    i, hole = new_index(n, v), new_hole((n, n), v)
    inside = rules.sum_inside(i, i.poly @ i.poly.T, hole, d @ hole.poly)
    each = rules.sum_terms(rules.combine([(eye(n), fact("diagonal-entry", [v, i.poly], []), i.poly.T, None)]), i)
    return inference.chained([rules.combine([(-d, resolution(n), eye(n), None)]), inside, each])

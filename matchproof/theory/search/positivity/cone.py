"""Writes a goal as a non-negative combination of known inequalities, by a linear programme made exact.

Columns are grown from the goal: a fact is multiplied by a monomial when that makes one of its terms match a
term already in play.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from itertools import combinations

import numpy as np
from scipy.optimize import linprog

from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Monomial, Poly, chain, eye, flipped
from matchproof.theory.library import inference
from matchproof.theory.search import signs
from matchproof.theory.search.algebra.monomials import quotient, words
from matchproof.theory.search.algebra.rewriting import Rewriter
from matchproof.theory.search.context import Context
from matchproof.theory.search.fuel import Fuel
from matchproof.theory.search.positivity import exact
from matchproof.theory.sizes import SCALAR, Size

ROUNDS = 4
MAX_COLUMNS = 500
MAX_HALVES = 6


@dataclass(frozen=True)
class Column:
    """A known relation, with its proof deferred. `strict` is None for an equation, whose weight has any sign."""

    poly: Poly
    strict: bool | None
    prove: Callable[[], Theorem]


def congruences(context: Context, goal: Poly) -> Iterator[Theorem]:
    """QᵀGQ for known G ⪰ 0, with Q a part of a word of the goal, or a sum or difference of two such parts."""
    ends = dict.fromkeys(
        w[k:] for word in words(goal) for w in (word, flipped(word)) for k in range(len(w) // 2, len(w))
    )
    halves = [chain(end, 1) for end in sorted(ends, key=len)]
    matrices = [theorem for theorem in context.inequalities if theorem.poly.shape != SCALAR]
    sizes = dict.fromkeys([*(q.shape[0] for q in halves), *(theorem.poly.shape[0] for theorem in matrices)])
    for centre in (*(inference.identity(n) for n in sizes if n != 1), *matrices):
        n = centre.poly.shape[0]
        fitting = [q for q in (eye(n), *halves) if q.shape[0] == n and goal.shape[0] in (1, q.shape[1])][:MAX_HALVES]
        mixed = [a + b * sign for a, b in combinations(fitting, 2) if a.shape == b.shape for sign in (1, -1)]
        for q in (*fitting, *(mixed if len(centre.poly.terms) == 1 else ())):
            rule = inference.form if goal.shape == SCALAR else inference.congruent
            if (rule, centre, q) not in context.derived:
                context.fuel.burn(6)
                context.derived[rule, centre, q] = rule(centre, q)
            yield context.derived[rule, centre, q]


class _Columns:
    """The columns of one programme, which grow from the terms in play."""

    def __init__(self, context: Context, goal: Poly, facts: Sequence[Theorem], rewriter: Rewriter) -> None:
        self.context, self.rewriter, self.n = context, rewriter, goal.shape[0]
        fitting = [t for t in (inference.identity(1), *facts) if t.poly.shape in (SCALAR, goal.shape)]
        self.facts = list({(rewriter.normal(t.poly), t.conclusion.op): t for t in fitting}.items())
        context.fuel.burn(len(fitting) // 3)
        # The terms of the facts, by an atom or a word that a monomial must hold to match them.
        self._terms: dict[object, list[tuple[int, Monomial, int]]] = {}
        for k, ((poly, _), _) in enumerate(self.facts):
            top = max((len(s) for s, _ in poly.terms), default=0)
            for scalars, word in poly.terms or [((), ())]:
                self._terms.setdefault(word or scalars[-1:], []).append((k, (scalars, word), top))
        self._strictness = cache(partial(signs.strictness, context))
        self.found: dict[tuple[int, Monomial], Column] = {}

    def grow(self, monomial: Monomial, degree: int) -> None:
        """Adds each product of a fact and a monomial that has this term, up to a degree."""
        scalars, word = monomial
        keys = dict.fromkeys([(), word, *((atom,) for atom in scalars)])
        candidates = [term for key in keys for term in self._terms.get(key, ())]
        self.context.fuel.burn(1 + len(candidates) // 20)
        for k, (divisor, own), top in candidates:
            (poly, relation), theorem = self.facts[k]
            is_scalar = poly.shape == SCALAR
            rest = quotient(scalars, divisor) if is_scalar or own == word else None
            if rest is None or (rest and len(rest) + top > degree and poly.terms):
                continue
            factor, n = ((rest, word), self.n) if is_scalar else ((rest, ()), 1)
            if (k, factor) in self.found:
                continue
            positive = None if relation == "zero" else self._strictness(factor, n)
            if positive is not None or relation == "zero":
                self.context.fuel.burn(1 + len(poly.terms) // 3)
                strict = None if relation == "zero" else positive and relation == "pd"
                product = self.rewriter.normal(poly * Poly((n, n), {factor: Fraction(1)}))
                prove = partial(_product, self.context, self.rewriter, theorem, factor, n)
                self.found[k, factor] = Column(product, strict, prove)


def search(
    context: Context, goal: Poly, facts: Sequence[Theorem], rewriter: Rewriter, *, strict: bool
) -> Theorem | None:
    """goal ⪰ 0 or ≻ 0 from the `facts`, which are inequalities or equations, modulo the rewriter."""
    target, columns = rewriter.normal(goal), _Columns(context, goal, facts, rewriter)
    frontier = list(dict.fromkeys([*target.terms, *goal.terms, ((), ())]))
    if not target.terms:
        frontier += [m for (poly, _), _ in columns.facts if poly.shape == goal.shape for m in poly.terms]
    degree = 1 + max(len(scalars) for scalars, _ in frontier)
    seen, usable = set(frontier), -1
    for _ in range(ROUNDS):
        for monomial in frontier:
            if len(columns.found) <= MAX_COLUMNS:
                columns.grow(monomial, degree)
        kept = _pruned(target, list(columns.found.values()))
        context.fuel.burn(len(columns.found) // 10)
        if len(kept) > usable and (chosen := _solve(target, kept, strict, context.fuel)) is not None:
            return inference.plus_zeros(_assembled(chosen, goal, rewriter), rewriter.reduce(goal)[1])
        usable = len(kept)
        frontier = list(dict.fromkeys(m for c in columns.found.values() for m in c.poly.terms if m not in seen))
        seen.update(frontier)
        if not frontier or len(columns.found) > MAX_COLUMNS:
            break
    return None


def _pruned(target: Poly, columns: list[Column]) -> list[Column]:
    """The columns that have no term which nothing can cancel; none if the target is out of reach."""
    while forced := exact.forced_rows(target.terms, ((c.poly.terms, c.strict is not None) for c in columns)):
        columns = [column for column in columns if forced.isdisjoint(column.poly.terms)]
    return [] if forced is None else columns


def _product(context: Context, rewriter: Rewriter, theorem: Theorem, factor: Monomial, n: Size) -> Theorem:
    theorem = rewriter.reduced(theorem)
    if theorem.conclusion.op == "zero":
        return inference.scaled_equation(theorem, Poly((n, n), {factor: Fraction(1)}))
    other = signs.of_monomial(context, factor, n)
    return inference.times(other, theorem) if n == 1 else inference.times(theorem, other)


def _assembled(chosen: list[tuple[Column, Fraction]], goal: Poly, rewriter: Rewriter) -> Theorem:
    inequalities, equations = [inference.zero_is_psd(goal.shape)], []
    for column, weight in chosen:
        theorem = rewriter.reduced(column.prove())
        if column.strict is None:
            equations.append(inference.multiple(theorem, weight))
        else:
            inequalities.append(inference.scaled(weight, theorem))
    return inference.plus_zeros(inference.added(inequalities), equations)


def _solve(target: Poly, columns: list[Column], strict: bool, fuel: Fuel) -> list[tuple[Column, Fraction]] | None:
    """Columns with exact weights that add up to the target. Floats choose the columns."""
    if not target.terms and not strict:
        return []
    if not columns or (strict and not any(column.strict for column in columns)):
        return None
    fuel.burn(60 + len(columns) // 2)
    rows = {m: k for k, m in enumerate(dict.fromkeys(m for column in columns for m in column.poly.terms))}
    # The last unknown is at most 1 and at most the weight on strict columns.
    matrix, wanted = np.zeros((len(rows) + 1, len(columns) + 1)), np.zeros(len(rows) + 1)
    try:
        for j, column in enumerate(columns):
            for m, c in column.poly.terms.items():
                matrix[rows[m], j] = float(c)
        for m, c in target.terms.items():
            wanted[rows[m]] = float(c)
        found = linprog(
            [0] * len(columns) + [-1] if strict else [column.strict is not None for column in columns] + [0],
            A_ub=[[-bool(column.strict) for column in columns] + [1]],
            b_ub=[0],
            A_eq=matrix,
            b_eq=wanted,
            bounds=[(None if column.strict is None else 0, None) for column in columns] + [(0, 1)],
            method="highs-ds",
        )
    except (OverflowError, ValueError):
        return None
    if found.status != 0 or (strict and found.x[-1] <= 1e-12):
        return None
    used = [(column, x) for column, x in zip(columns, found.x, strict=False) if abs(x) > 1e-13]
    if (equations := exact.echelon(target.terms, [column.poly.terms for column, _ in used])) is None:
        return None
    weights = exact.corrected([Fraction(x).limit_denominator(10**6) for _, x in used], equations)
    chosen = [(column, weight) for (column, _), weight in zip(used, weights, strict=True) if weight]
    if any(column.strict is not None and weight < 0 for column, weight in chosen):
        return None
    return chosen if not strict or any(column.strict for column, _ in chosen) else None

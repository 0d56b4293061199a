"""Turns equations into rewriting rules: a bounded, non-commutative Gröbner completion that can be resumed."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Multiple, Theorem
from matchproof.theory.kernel.terms import Atom, Poly, Word, chain, eye, product, scalar, total
from matchproof.theory.library.inference import multiple
from matchproof.theory.search.algebra.monomials import around, excess, leading
from matchproof.theory.search.algebra.rewriting import Rewriter, Rule, matches, value
from matchproof.theory.sizes import SCALAR

# The longest overlap, the most rules, and the most overlaps looked at in one go.
QUICK, THOROUGH = (6, 70, 150), (9, 140, 1200)

Pair = Callable[[], list[Multiple]]
_tick = count()


class Completion:
    def __init__(self, rewriter: Rewriter) -> None:
        self.rewriter = rewriter
        self._queue: list[tuple[int, int, Pair, tuple[Rule, ...]]] = []

    def copy(self, inverses: dict[Atom, Theorem]) -> Completion:
        other = Completion(self.rewriter.copy(inverses))
        other._queue = list(self._queue)
        return other

    def add(self, equation: Theorem) -> None:
        heapq.heappush(self._queue, (0, next(_tick), lambda: [multiple(equation)], ()))

    def run(
        self, prepare: Callable[[Theorem], Theorem], bounds: tuple[int, int, int], goal: Poly | None = None
    ) -> None:
        """Makes rules, up to the bounds or until the goal is zero. `prepare` makes a leading coefficient a number."""
        longest, most, left = bounds
        rewriter = self.rewriter
        while self._queue:
            length, _, pair, parents = self._queue[0]
            if length and (length > longest or left <= 0 or len(rewriter.rules) > most):
                return
            rewriter.fuel.burn(3)
            heapq.heappop(self._queue)
            if not all(parent in rewriter.rules for parent in parents):
                continue
            left -= length > 0
            parts = [value(m) for m in pair()]
            if rewriter.normal(total(parts[0].shape, parts)).terms:
                self._orient(rewriter.reduced(prepare(rewriter.reduced(rules.combine(pair())))))
                if goal is not None and not rewriter.normal(goal).terms:
                    left = 0

    def _orient(self, equation: Theorem) -> None:
        poly, rewriter = equation.poly, self.rewriter
        if not poly.terms:
            return
        new = Rule(equation)
        if not new.lead[1] and poly.shape != SCALAR:
            self.add(rules.combine([(eye(poly.shape[0]), equation, eye(poly.shape[0]), scalar(1))]))
            return
        rewriter.fuel.burn(len(rewriter.rules) + len(poly.terms))
        stale = [old for old in rewriter.rules if _reduces(new, old)]
        rewriter.replace(stale, new)
        for old in stale:
            self.add(old.equation)
        if new.lead[1]:
            self.add(rules.fact("transpose-zero", [poly], [equation]))
        for old in rewriter.rules:
            for length, pair in (*_overlaps(new, old), *(_overlaps(old, new) if old is not new else ())):
                heapq.heappush(self._queue, (length, next(_tick), pair, (old, new)))


def _reduces(new: Rule, old: Rule) -> bool:
    found = (value(step) for step in matches(old.lead, old.equation.poly.shape, (new,)))
    return any(expansion.terms and leading(expansion) == old.lead for expansion in found)


def _overlaps(a: Rule, b: Rule) -> Iterator[tuple[int, Pair]]:
    """Each overlap of two leading monomials: its length, and the difference of its two reductions."""
    (a_scalars, u), (b_scalars, v) = a.lead, b.lead
    p, q = a.equation.poly, b.equation.poly
    for_a, for_b = excess(b_scalars, a_scalars), excess(a_scalars, b_scalars)
    shared, extra = len(for_a) < len(b_scalars), len(a_scalars) + len(for_a)

    def pair(after_a: Word, before_b: Word, after_b: Word) -> Pair:
        def multiples() -> list[Multiple]:
            first = eye(p.shape[0]) * product(for_a) * q.terms[b.lead], a.equation, chain(after_a, p.shape[1]), None
            factor = product(for_b) * -p.terms[a.lead]
            if not v:
                return [first, multiple(b.equation, factor * chain(u, 1))]
            return [first, (chain(before_b, q.shape[0]) * factor, b.equation, chain(after_b, q.shape[1]), None)]

        return multiples

    def traced(rest: Word) -> Pair:
        return lambda: [(eye(p.shape[0]) * product(for_a), a.equation, chain(rest, p.shape[1]), scalar(1))]

    if not v:
        if shared and a is not b:
            yield len(u) + extra, pair((), (), ())
        # A word with a scalar factor does not rewrite the traces that hold it, but meets the rules that they lead.
        for atom in (atom for atom in dict.fromkeys(b_scalars) if atom.op == "trace" and u and a_scalars):
            for rest in around(atom.args, u):
                outer = product(excess(b_scalars, (atom,))) * q.terms[b.lead]
                inside: Multiple = eye(p.shape[0]), a.equation, chain(rest, p.shape[1]), outer
                yield (
                    len(atom.args) + extra,
                    partial(list, [inside, multiple(b.equation, product(a_scalars) * -p.terms[a.lead])]),
                )
        return
    for k in range(1, min(len(u), len(v))):
        if u[-k:] == v[:k]:
            yield len(u) + len(v) - k + extra // 2, pair(v[k:], u[:-k], ())
            # Around a trace, the second word may meet the first at both of its ends.
            for j in range(1, min(len(u), len(v)) - k + 1):
                if v[-j:] == u[:j]:
                    yield len(u) + len(v) - k + extra // 2, traced(v[k:-j])
    for k in range(len(u) - len(v) + 1) if for_a and a is not b else ():
        if u[k : k + len(v)] == v:
            yield len(u) + extra, pair((), u[:k], u[k + len(v) :])
    if a is b and p.shape[0] == p.shape[1]:
        yield len(u) + 1, traced(())
    if a is b and u[-1].dims[0] == 1 and (len(u) > 1 or a_scalars):
        # A word that ends in a row vector turns into a scalar when a column follows.
        yield len(u) + 3, lambda: [(eye(p.shape[0]), a.equation, u[-1].T.poly, None)]

"""Rewrites a term from the inside out by rules for atoms and for pairs of letters, with the proof that it is equal."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Self, TypeVar

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, Word, chain, eye, product, total
from matchproof.theory.library import determinants, inference
from matchproof.theory.library.coordinates import new_index
from matchproof.theory.library.equations import transposed
from matchproof.theory.library.lemmas import lemma, premises_of
from matchproof.theory.search.algebra.summation import Step, with_argument
from matchproof.theory.search.context import Context

K = TypeVar("K", Atom, Word)


def after(poly: Poly, step: Step) -> Poly:
    return poly - step.poly if step else poly


def joined(*steps: Step) -> Step:
    """The steps one after another."""
    taken = [step for step in steps if step]
    return inference.chained(taken) if taken else None


def stated(p: Atom) -> Poly | None:
    """M, where the proposition is M = 0, M ⪰ 0, M ≻ 0 or the negation of one of these."""
    relation = p.args[0] if p.op == "not" else p
    return relation.args[0] if relation.op in ("zero", "psd", "pd") else None


class Normaliser(ABC):
    """A subclass gives the rules. What a rule returns is normalised in turn, and side conditions go to the context."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self._steps: dict[object, Step] = {}
        self._pairs: dict[tuple[Atom, Atom], Step] = {}

    @abstractmethod
    def concerns(self, atom: Atom) -> bool:
        """Whether a rule may apply anywhere in the atom."""

    @abstractmethod
    def of_pair(self, a: Atom, b: Atom) -> Step:
        """The rule for the product of two letters. It is tried on the transpose too."""

    @abstractmethod
    def of_atom(self, atom: Atom) -> Step:
        """The rule for a scalar or a letter, once nothing inside it changes."""

    def of_whole(self, atom: Atom) -> Step:
        """The rule that comes before any inside the atom: a determinant that was written of a product is split."""
        pairs = ((a, b) for op, a, b in self.context.stated_splits if op == "@" and a.shape == b.shape)
        found = (determinants.of_product(a, b) for a, b in pairs if f.det(a @ b) == atom.poly)
        return next(found, None) if atom.op == "det" else None

    def assuming(self, hypothesis: Atom) -> Self:
        other = copy(self)
        other.context, other._steps = self.context.assuming(hypothesis), dict(self._steps)
        return other

    def prove(self, goal: Atom, effort: int) -> Theorem | None:
        """A relation or its negation, by the context's proof of its normal form."""
        poly = stated(goal)
        if poly is None or (step := self.step(poly)) is None:
            return self.context.prove(goal, effort)
        found = self.context.prove(inference.restated(goal, poly - step.poly), effort)
        return found and inference.transferred(found, step, 1)

    def by_lemma(self, name: str, *values: Poly) -> Theorem | None:
        """The instance of a lemma or a fact, if little effort proves the normal forms of its premises."""
        proofs = [self.prove(premise, 1) for premise in premises_of(name, values)]
        return lemma(name, values, [*filter(None, proofs)]) if all(proofs) else None

    def value(self, poly: Poly) -> Poly:
        """The normal form."""
        return after(poly, self.step(poly))

    def vanishes(self, poly: Poly) -> Theorem | None:
        """poly = 0, if that is its normal form."""
        step = self.step(poly) or rules.number(poly * 0)
        return step if step.poly == poly else None

    def normal(self, theorem: Theorem) -> Theorem:
        """A relation or its negation, stated of the normal form."""
        poly = stated(theorem.conclusion)
        step = poly and self.step(poly)
        return inference.transferred(theorem, step, -1) if step else theorem

    def step(self, poly: Poly) -> Step:
        """poly − normal form = 0."""
        if not any(map(self.concerns, poly.atoms)):
            return None
        factors: dict[Theorem, list[Poly]] = {}
        for (scalars, word), c in poly.terms.items():
            done = chain(word, poly.shape[0])
            if word and (step := self._once(word, self._word)):
                factors.setdefault(step, []).append(product(scalars) * c)
                done -= step.poly
            done *= c
            # Those that vanish or are numbers come first, and keep the products short.
            steps = sorted(((x, self._once(x, self._atom)) for x in scalars), key=lambda pair: _length(*pair))
            for k, (atom, step) in enumerate(steps):
                if not done.terms:
                    break
                if step:
                    factors.setdefault(step, []).append(done * product(x for x, _ in steps[k + 1 :]))
                done *= after(atom.poly, step)
                self.context.fuel.burn(len(done.terms) // 4)
        self.context.fuel.burn(1 + len(poly.terms) // 2 + 2 * len(factors))
        multiples = [inference.multiple(step, total(each[0].shape, each)) for step, each in factors.items()]
        found = rules.combine(multiples) if multiples else None
        return found if found and found.poly.terms else None

    def _once(self, part: K, method: Callable[[K], Step]) -> Step:
        # A part that comes back while it is being rewritten counts as normal, so that no rules can loop.
        if part not in self._steps:
            self._steps[part] = None
            found = method(part)
            self._steps[part] = found if found and found.poly.terms else None
        return self._steps[part]

    def _then_normal(self, poly: Poly, step: Step) -> Step:
        return step and joined(step, self.step(poly - step.poly))

    def _redex(self, word: Word, outer: Poly | None = None) -> Step:
        """The step for the first pair of letters that changes or else the first letter, in the word or its trace."""
        pairs = ((k, 2, self._pair(*word[k : k + 2])) for k in range(len(word) - 1))
        letters = ((k, 1, self._once(letter, self._atom)) for k, letter in enumerate(word))
        for k, length, step in itertools.chain(pairs, letters):
            if step:
                rows, columns = step.poly.shape
                return rules.combine([(chain(word[:k], rows), step, chain(word[k + length :], columns), outer)])
        return None

    def _pair(self, a: Atom, b: Atom) -> Step:
        if (a, b) not in self._pairs:
            self._pairs[a, b] = self.of_pair(a, b)
            if self._pairs[a, b] is None and (turned := self.of_pair(b.T, a.T)):
                self._pairs[a, b] = transposed(turned)
        return self._pairs[a, b]

    def _word(self, word: Word) -> Step:
        return self._then_normal(chain(word, 1), self._redex(word))

    def _cycle(self, cycle: Word) -> Step:
        wraps = len(cycle) > 1 and cycle[0].dims[0] != 1 and self._pair(cycle[-1], cycle[0])
        return self._redex(cycle[-1:] + cycle[:-1] if wraps else cycle, eye(1))

    def _atom(self, atom: Atom) -> Step:
        if not self.concerns(atom):
            return None
        if atom.op == "T" and (step := self._once(atom.args[0], self._atom)):
            return self._then_normal(atom.poly, transposed(step))
        return self._then_normal(atom.poly, self.of_whole(atom) or self._inner(atom) or self.of_atom(atom))

    def _inner(self, atom: Atom) -> Step:
        """The first step inside an atom."""
        if atom.op == "trace":
            return self._cycle(atom.args)
        if atom.op == "sum":
            i, term = self.opened(atom)
            step = self.step(term)
            return step and rules.sum_terms(step, i)
        for k, arg in enumerate(atom.args if atom.op not in ("T", *f.BINDERS) else ()):
            if step := self.step(arg):
                return inference.equal_values(partial(with_argument, atom, k), step, arg)
        return None

    def opened(self, total: Atom, *beside: Atom) -> tuple[Atom, Poly]:
        """A new index for a sum, and its term there."""
        i = new_index(total.detail.dims[0], total, *beside, *self.context.variables)
        return i, f.substitute(total.args[0], {total.detail: i.poly})


def _length(atom: Atom, step: Step) -> int:
    return len(after(atom.poly, step).terms)

"""Proves a proposition by the scheduled tactics, cheapest first."""

from collections.abc import Iterable
from functools import cache, partial
from itertools import groupby
from typing import Self

from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import inference
from matchproof.theory.search import equality, laws, repairs
from matchproof.theory.search.algebra.completion import QUICK, THOROUGH, Completion
from matchproof.theory.search.algebra.monomials import inside
from matchproof.theory.search.algebra.rewriting import Rewriter
from matchproof.theory.search.context import Context
from matchproof.theory.search.fuel import Fuel
from matchproof.theory.search.samples import Samples
from matchproof.theory.search.schedule import TACTICS
from matchproof.theory.search.tactic import Cost, Form, Goal, Tactic, first_proof, form_of
from matchproof.theory.search.tactics.logic import has_cases

MAX_OPEN_GOALS = 5
LEAST_EFFORT = {Cost.FREE: 0, Cost.LINEAR: 1, Cost.NONLINEAR: 2, Cost.THOROUGH: 2, Cost.CASES: 3}


@cache
def _by_cost(form: Form) -> list[tuple[Cost, list[Tactic]]]:
    """The tactics that fit a form, in groups of rising cost."""
    fitting = sorted((each for each in TACTICS if form in each.fits), key=lambda each: each.cost)
    return [(cost, list(group)) for cost, group in groupby(fitting, key=lambda each: each.cost)]


def _is_laid_out(atom: Atom) -> bool:
    """Whether it holds inv or det of a matrix given by blocks or entries, which its normal form serves better."""
    matrices = (each.args[0] for each in inside(atom) if each.op in ("inv", "det"))
    return any(word[0].op in ("above", "basis") for m in matrices for _, word in m.terms if word)


class Prover(Context):
    def __init__(self, variables: list[Atom], fuel: Fuel) -> None:
        super().__init__(variables, fuel)
        self._samples: tuple[tuple[Atom, ...], Samples] | None = None
        self._completion = Completion(Rewriter(self.inverses, fuel))
        self._oriented = 0

    def branch(self) -> Self:
        child = super().branch()
        child._completion = self._completion.copy(child.inverses)
        return child

    def prove(self, goal: Atom, effort: int) -> Theorem | None:
        if goal in self.known:
            return self.known[goal]
        attempt = (goal, effort, len(self.known), self.thorough)
        if not self.first_time(*attempt):
            return None
        self.fuel.burn(2)
        if (effort and self.fails_on_samples(goal)) or (found := self._search(Goal(goal, effort))) is None:
            return None
        self.tried.discard(attempt)
        return inference.by_logic(goal, [inference.weakened(found) if goal.op == "psd" else found])

    def _search(self, goal: Goal) -> Theorem | None:
        for cost, tactics in _by_cost(form_of(goal.proposition)):
            if goal.effort < LEAST_EFFORT[cost]:
                break
            if decisive := next((t for t in tactics if t.decides and t.when and t.when(self, goal)), None):
                return decisive.prove(self, goal)
            if found := self._thoroughly(goal, tactics) if cost is Cost.THOROUGH else first_proof(self, goal, tactics):
                return found
        return None

    def _thoroughly(self, goal: Goal, tactics: list[Tactic]) -> Theorem | None:
        """A proof by these thorough tactics. With cases to try and the effort for them, they wait for each case."""
        p, before = goal.proposition, self.open_goals
        is_constant = form_of(p) in Form.RELATION and goal.poly.constant is not None
        if not self.thorough or is_constant or p in before or len(before) >= MAX_OPEN_GOALS:
            return None
        if goal.effort >= LEAST_EFFORT[Cost.CASES] and has_cases(self, p):
            return None
        self.open_goals = (*before, p)
        try:
            return first_proof(self, goal, tactics)
        finally:
            self.open_goals = before

    def fails_on_samples(self, goal: Atom) -> bool:
        self.fuel.burn(10)
        return self.samples().refute(goal)

    def samples(self) -> Samples:
        if self._samples is None or self._samples[0] != tuple(self.hypotheses):
            self.fuel.burn(10 * len(self.hypotheses))
            earlier = self._samples[1] if self._samples else None
            self._samples = tuple(self.hypotheses), repairs.sampled(self.variables, self.hypotheses, earlier, self.fuel)
        return self._samples[1]

    def learn_laws(self, atoms: Iterable[Atom], effort: int) -> None:
        for atom in list(atoms):
            if atom not in self.atoms_with_laws and self.first_time(atom, effort, self.thorough):
                self.atoms_with_laws.add(atom)
                if not laws.learn_about(self, atom, effort):
                    self.atoms_with_laws.discard(atom)

    def learn_pending(self) -> None:
        for universal in list(self.universals):
            laws.learn_from_universal(self, universal)
        for equation in [t for t in self.assumed if t.conclusion.op == "zero" and t not in self.done]:
            self.done.add(equation)
            laws.learn_from_equation(self, equation)
        while self.pending_atoms:
            if not _is_laid_out(atom := self.pending_atoms.pop(0)):
                self.learn_laws([atom], 1)

    def rewriter(self) -> Rewriter:
        while self._oriented < len(self.equations):
            waiting, self._oriented = self.equations[self._oriented :], len(self.equations)
            for equation in waiting:
                self._completion.add(equation)
            self._completion.run(partial(equality.monic, self), QUICK)
        return self._completion.rewriter

    def complete(self, goal: Poly) -> None:
        if self.normal(goal).terms and self.first_time("complete", len(self.equations)):
            self._completion.run(partial(equality.monic, self), THOROUGH, goal)

"""All that a tactic or a law may ask of the prover."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Self

from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library.lemmas import lemma, premises_of
from matchproof.theory.search.algebra.rewriting import Rewriter
from matchproof.theory.search.knowledge import Knowledge
from matchproof.theory.search.samples import Samples


class Context(Knowledge, ABC):
    """What is known, with ways to prove a sub-goal from it. `assuming`, `learn` and `fuel` come from `Knowledge`."""

    # Whether the thorough tactics may run, and the goals that they are working on, outermost first.
    thorough = False
    open_goals: tuple[Atom, ...] = ()

    @abstractmethod
    def prove(self, goal: Atom, effort: int) -> Theorem | None:
        """A theorem that concludes just this goal, by the tactics that the effort allows: see `tactic.Cost`."""

    @abstractmethod
    def fails_on_samples(self, goal: Atom) -> bool:
        """Whether the goal is plainly false at random points that meet the hypotheses."""

    @abstractmethod
    def samples(self) -> Samples:
        """Random values for the variables, of which many meet the hypotheses."""

    @abstractmethod
    def learn_laws(self, atoms: Iterable[Atom], effort: int) -> None:
        """Learns the laws of those atoms that lack them. The effort goes into their side conditions."""

    @abstractmethod
    def learn_pending(self) -> None:
        """Learns the routine consequences of all that was learnt since the last call."""

    @abstractmethod
    def rewriter(self) -> Rewriter:
        """The known equations, as rules for rewriting."""

    @abstractmethod
    def complete(self, goal: Poly) -> None:
        """Looks further for rules that the equations imply, until the goal rewrites to zero."""

    @property
    def is_outermost(self) -> bool:
        """Whether the thorough tactic at work was not called by another."""
        return len(self.open_goals) == 1

    def normal(self, poly: Poly) -> Poly:
        """The polynomial reduced by the known equations."""
        return self.rewriter().normal(poly)

    def prove_cheaply(self, goal: Atom, effort: int) -> Theorem | None:
        """A proof by no thorough tactic."""
        before, self.thorough = self.thorough, False
        try:
            return self.prove(goal, effort)
        finally:
            self.thorough = before

    def retry_cheaply(self, goal: Atom) -> Theorem | None:
        """A proof by no thorough tactic and on half of the fuel, for use once something new is known."""
        return self.fuel.try_with_half(self.prove_cheaply, goal, 2)

    def by_lemma(self, name: str, *values: Poly, effort: int = 2) -> Theorem | None:
        """The instance of a lemma or a fact, if its premises can be proved."""
        proofs = []
        for premise in premises_of(name, values):
            if (found := self.prove(premise, effort)) is None:
                return None
            proofs.append(found)
        return lemma(name, values, proofs)

    def blank(self) -> Self:
        """A context at the same place in the search, in which nothing is known."""
        other = type(self)(list(self.variables), self.fuel)
        other.stated_terms, other.stated_forms = list(self.stated_terms), dict(self.stated_forms)
        other.stated_splits, other.failures = list(self.stated_splits), self.failures
        other.thorough, other.open_goals = self.thorough, self.open_goals
        return other

    def with_hypotheses_only(self) -> Self:
        """A context with the same hypotheses, and nothing drawn from them yet."""
        other = self.blank()
        other.hypotheses += self.hypotheses
        for theorem in self.premises:
            other.learn(theorem)
        other.premises, other.assumed = list(self.premises), [*other.equations, *other.inequalities]
        return other

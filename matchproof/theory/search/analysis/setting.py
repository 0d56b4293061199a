"""What is known at one place in a proof about functions, sequences and laws, and all that a method may ask for."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Self

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import inference
from matchproof.theory.search.fuel import Fuel

# With less fuel than this, a failure may be for want of it, and is not remembered.
AMPLE = 3_000


class Effort(IntEnum):
    EVIDENT = 0  # A side condition, which is read off or follows in a step or two.
    ROUTINE = 1  # Cheap methods, and the first pass of the prover for matrices.
    THOROUGH = 2


class Setting(ABC):
    """Theorems that hold under some hypotheses. A branch never changes its parent."""

    def __init__(self, fuel: Fuel, variables: Iterable[Atom]) -> None:
        self.fuel, self.variables = fuel, list(variables)
        self.known: dict[Atom, Theorem] = {}
        # For methods, under keys of their own: what need not be tried again in this branch, or is under way.
        self.tried: set[object] = set()
        self._memory: dict[object, list[Theorem]] = {}

    @abstractmethod
    def prove(self, goal: Atom, effort: Effort = Effort.EVIDENT) -> Theorem | None:
        """A theorem that concludes just this goal, by logic and by every method that the effort allows."""

    @abstractmethod
    def plainly(self, goal: Atom, effort: Effort, premises: Sequence[Theorem] | None = None) -> Theorem | None:
        """A proof by the prover for matrices, to which each abstract term is a variable.

        It sees only the premises. Unless they are given, those are all that is known `at_positions` of the goal,
        and the signs of series and products.
        """

    @abstractmethod
    def at_positions(self, *terms: Atom | Poly) -> Self:
        """A branch that knows each `forall` over a natural number or an index at the positions in these terms.

        `prove` does this for its goal.
        """

    def branch(self) -> Self:
        child = copy(self)
        child.known, child.tried, child.variables = dict(self.known), set(self.tried), list(self.variables)
        return child

    def knowing(self, *theorems: Theorem) -> Self:
        """A branch that has learnt these too."""
        child = self.branch()
        for theorem in theorems:
            child.learn(theorem)
        return child

    def assuming(self, *hypotheses: Atom) -> Self:
        return self.knowing(*(rules.assume(p) for p in hypotheses if p is not f.TRUE))

    def first_time(self, *key: object) -> bool:
        """Whether this key is new in this branch. From now on it is not."""
        is_new = key not in self.tried
        self.tried.add(key)
        return is_new

    def remembered(self, key: object, about: frozenset[Atom], derive: Callable[[], Iterable[Theorem]]) -> list[Theorem]:
        """What `derive` gave in any branch that knew the same of these variables, or else what it gives now."""
        key = (key, frozenset(p for p in self.known if not about.isdisjoint(p.free)))
        hypotheses = frozenset[Atom]().union(*(theorem.hypotheses for theorem in self.known.values()))
        if key not in self._memory or not all(theorem.hypotheses <= hypotheses for theorem in self._memory[key]):
            ran_out, self.fuel.ran_out = self.fuel.ran_out, False
            try:
                found = list(derive())
                if self.fuel.ran_out and self.fuel.left < AMPLE:
                    return found
            finally:
                self.fuel.ran_out |= ran_out
            self._memory[key] = found
        return self._memory[key]

    def learn(self, theorem: Theorem) -> None:
        """Keeps a theorem, with its conjuncts apart and its negations moved inwards."""
        if (p := theorem.conclusion) in self.known:
            return
        self.fuel.burn(1)
        if p.op == "and":
            for part in inference.parts(theorem):
                self.learn(part)
        elif p.op == "not" and p.args[0].op in ("and", "or"):
            self.learn(tautology(inference.de_morgan(p.args[0]), [theorem]))
        elif p.op == "not" and (opposite := inference.opposite_order(p.args[0])):
            self.learn(inference.by_trichotomy(opposite, p.args[0].args[0], theorem))
        else:
            self.known[p] = theorem

    def facts(self, *ops: str) -> list[Theorem]:
        """The known theorems of these forms, such as "forall" or "convex", oldest first."""
        return [theorem for p, theorem in self.known.items() if p.op in ops]

    def introducing(self, like: Atom) -> tuple[Atom, Self]:
        """A variable of this shape and sort that nothing known mentions, and a branch that has it."""
        x = f.fresh(like, frozenset(self.variables), "v:", len(self.variables))
        child = self.branch()
        child.variables.append(x)
        return x, child

    def opening(self, binder: Atom) -> tuple[Atom, Any, Self]:
        """A new variable for a binder, the binder's body at that variable, and the branch that has it."""
        x, child = self.introducing(binder.detail)
        return x, f.substitute(binder.args[0], {binder.detail: x.poly}), child

    def detached(self, theorem: Theorem, effort: Effort = Effort.EVIDENT) -> Theorem | None:
        """The conclusion of an implication whose premises can be proved. Any other theorem is returned as it is."""
        if (p := theorem.conclusion).op != "or" or not p.args:
            return theorem
        premises = []
        for denial in p.args[:-1]:
            if (found := self.prove(f.negation(denial), effort)) is None:
                return None
            premises.append(found)
        return tautology(p.args[-1], [theorem, *premises])

    def instance(self, universal: Theorem, *values: Poly) -> Theorem | None:
        """Nested `forall`s at these values, if the guard of each, such as t < T, is evident."""
        found: Theorem | None = universal
        for value in values:
            self.fuel.burn(5)
            found = found and self.detached(rules.instantiate(found, value))
        return found


Prove = Callable[[Setting, Atom, Effort], Theorem | None]


@dataclass(frozen=True, eq=False)
class Method:
    """`prove` gives a theorem from which the goal follows by logic alone, or None.

    It is tried at efforts from `least`, `when` that says so, and may burn this `share` of the fuel that is left.
    """

    prove: Prove
    least: Effort
    when: Callable[[Setting, Atom], object]
    share: float


def method(least: Effort, when: Callable[[Setting, Atom], object], share: float = 0.5) -> Callable[[Prove], Method]:
    return lambda prove: Method(prove, least, when, share)

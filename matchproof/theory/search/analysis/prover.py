"""Proves a proposition by the scheduled methods."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Refusal
from matchproof.theory.library import inference
from matchproof.theory.search.analysis.plain import PlainProver
from matchproof.theory.search.analysis.schedule import METHODS
from matchproof.theory.search.analysis.setting import Effort, Setting
from matchproof.theory.search.fuel import Fuel

MAX_OPEN_GOALS = 24


class AnalysisProver(Setting):
    def __init__(self, fuel: Fuel, variables: Iterable[Atom]) -> None:
        super().__init__(fuel, variables)
        self.plain = PlainProver(fuel)
        self._open: tuple[tuple[Atom, Effort, int], ...] = ()

    def prove(self, goal: Atom, effort: Effort = Effort.EVIDENT) -> Theorem | None:
        if goal in self.known:
            return self.known[goal]
        before, attempt = self._open, (goal, effort, len(self.known))
        if attempt in before or len(before) >= MAX_OPEN_GOALS:
            return None
        self.fuel.burn(2)
        self._open = (*before, attempt)
        try:
            return self._search(goal, effort)
        finally:
            self._open = before

    def _search(self, goal: Atom, effort: Effort) -> Theorem | None:
        for each in METHODS:
            with suppress(Refusal):
                if effort >= each.least and each.when(self, goal):
                    found = self.fuel.try_with(int(self.fuel.left * each.share), each.prove, self, goal, effort)
                    if found:
                        return inference.by_logic(goal, [inference.weakened(found) if goal.op == "psd" else found])
                    # Such a method turns the goal into an equivalent one.
                    if each.share == 1:
                        return None
        return None

    def plainly(self, goal: Atom, effort: Effort, premises: Sequence[Theorem] | None = None) -> Theorem | None:
        return self.plain.prove(goal, effort, list(self.known.values()) if premises is None else premises)

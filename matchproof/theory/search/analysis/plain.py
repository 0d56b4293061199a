"""Hands a goal to the prover for matrices, with a variable for each abstract term."""

from collections.abc import Sequence
from contextlib import suppress

from matchproof.theory.kernel import analysis
from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Refusal
from matchproof.theory.library.inference import by_logic
from matchproof.theory.search import hints
from matchproof.theory.search.analysis.abstraction import Abstraction, is_plain, outermost
from matchproof.theory.search.analysis.sequences.congruence import congruences
from matchproof.theory.search.analysis.sequences.entries import hides_an_index, with_entries
from matchproof.theory.search.analysis.setting import Effort
from matchproof.theory.search.fuel import Fuel
from matchproof.theory.search.knowledge import StatedForm
from matchproof.theory.search.passes import by_passes
from matchproof.theory.search.prover import Prover
from matchproof.theory.tree import Expr

# The most work for an evident goal, and for a routine one.
LIMITS = {Effort.EVIDENT: 600, Effort.ROUTINE: 6_000}
_RELATIONS = ("zero", "psd", "pd", "not")


class PlainProver:
    """It serves one claim, and remembers which goals failed on which premises."""

    def __init__(self, fuel: Fuel) -> None:
        self.fuel, self.abstraction = fuel, Abstraction()
        self._written = Prover([], fuel)
        self._results: dict[object, Theorem | None] = {}

    def note(self, meaning: Meaning, node: Expr) -> None:
        """Records the squares and the vectors as the author wrote them."""
        with suppress(Refusal):
            hints.note_terms(self._written, meaning, node)

    def prove(self, goal: Atom, effort: Effort, premises: Sequence[Theorem]) -> Theorem | None:
        premises = [*premises, *congruences(goal, premises)]
        if not effort or not any(map(hides_an_index, (goal, *(t.conclusion for t in premises)))):
            return self._abstracted(goal, effort, premises)
        stated = [t for t in premises if is_plain(t.conclusion) or hides_an_index(t.conclusion)]
        self.fuel.burn(10 * len(stated))
        restated = [by_logic(p, [t, *same]) for t in stated for p, same in [with_entries(t.conclusion)]]
        wanted, same = with_entries(goal)
        found = self._abstracted(wanted, effort, restated)
        return found and by_logic(goal, [found, *same])

    def _abstracted(self, goal: Atom, effort: Effort, premises: Sequence[Theorem]) -> Theorem | None:
        if not is_plain(goal):
            return None
        usable = [t for t in premises if is_plain(t.conclusion) and (effort or t.conclusion.op in _RELATIONS)]
        usable += _signs_of_counts([goal, *(t.conclusion for t in usable)])
        usable = usable if effort is Effort.THOROUGH else self._related(goal, usable)
        hypotheses = tuple(dict.fromkeys(self.abstraction(t.conclusion) for t in usable))
        if (key := (wanted := self.abstraction(goal), hypotheses, effort)) not in self._results:
            allowed = min(LIMITS.get(effort, self.fuel.left), self.fuel.left)
            found = self.fuel.try_with(allowed, self._search, wanted, hypotheses, effort)
            if not found and allowed < LIMITS.get(effort, 0):
                return None
            self._results[key] = found
        found = self._results[key]
        return found and self.abstraction.restored(found, goal, usable)

    def _related(self, goal: Atom, theorems: list[Theorem]) -> list[Theorem]:
        """Those that a chain of shared variables and sizes joins to the goal; all if the goal has none."""
        reach = _unknowns(self.abstraction(goal))
        parts = {t: _unknowns(self.abstraction(t.conclusion)) for t in theorems}
        while (more := reach.union(*(each for each in parts.values() if each & reach))) != reach:
            reach = more
        return [t for t, each in parts.items() if each <= reach or not reach]

    def _search(self, goal: Atom, hypotheses: tuple[Atom, ...], effort: Effort) -> Theorem | None:
        variables = goal.free.union(*(p.free for p in hypotheses))
        context = Prover(sorted(variables), self.fuel)
        with suppress(Refusal):
            self._hint(context, variables)
            context = context.assuming(*hypotheses)
            if effort is not Effort.THOROUGH:
                return context.prove(goal, 1) or context.prove(goal, 2) or (context.prove(goal, 3) if effort else None)
            allowed, spent = self.fuel.left, self.fuel.burnt
            try:
                return by_passes(context, goal, allowed // 2)[1]
            finally:
                self.fuel.left = allowed - (self.fuel.burnt - spent)
        return None

    def _hint(self, context: Prover, variables: frozenset[Atom]) -> None:
        named = self.abstraction
        context.stated_terms += [q for q in map(named, self._written.stated_terms) if q.free <= variables]
        for form in self._written.stated_forms.values():
            if (each := StatedForm(named(form.centre), named(form.half), form.is_traced)).value.free <= variables:
                context.state(each)


def _unknowns(p: Atom) -> frozenset[Atom]:
    sizes = (a for a in p.args[0].atoms if a.op == "size") if p.op in ("zero", "psd", "pd") else ()
    return p.free.union(sizes)


def _signs_of_counts(propositions: Sequence[Atom]) -> list[Theorem]:
    """That each natural number in them is not negative."""
    counts = dict.fromkeys(a for p in propositions for a in outermost(p) if a.shape and a.sort == "natural")
    return [tautology(f.psd(k.poly), [analysis.whole_numbers(k.poly, k.poly)]) for k in counts]

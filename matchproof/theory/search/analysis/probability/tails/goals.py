"""The goal that an event is unlikely."""

from dataclasses import dataclass, replace

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import events, inference
from matchproof.theory.library.elementary import ONE
from matchproof.theory.library.expectation import Space
from matchproof.theory.search.algebra.monomials import operators_in
from matchproof.theory.search.analysis.probability.evaluation import Evaluator
from matchproof.theory.search.analysis.probability.tails.comparing import Found, body_of, shown
from matchproof.theory.search.analysis.probability.terms import means_in
from matchproof.theory.search.analysis.setting import Effort


def _degree(poly: Poly, fixed: frozenset[Atom]) -> int:
    """The most factors in a term that are not fixed, with each letter of a product of matrices as one."""
    words = (
        [x for a in (*scalars, *word) for x in (a.args if a.op == "trace" else [a])] for scalars, word in poly.terms
    )
    return max((sum(not x.free <= fixed for x in letters) for letters in words), default=0)


@dataclass(frozen=True)
class Tail:
    """The goal that an event has a probability of at most `bound`, or below it. `holds` may assume the event."""

    means: Evaluator
    space: Space
    event: Atom
    holds: Theorem
    bound: Poly
    is_strict: bool

    @property
    def probability(self) -> Poly:
        return events.probability(self.space, self.event)

    def of(self, event: Atom, bound: Poly) -> "Tail":
        return replace(self, event=event, holds=rules.assume(event), bound=bound)

    def compared(self, gap: Poly, effort: Effort = Effort.THOROUGH) -> Found:
        """gap ≥ 0, or gap > 0 if the goal is strict."""
        return shown(self.means, (f.pd if self.is_strict else f.psd)(gap), effort)

    def trivially(self) -> Found:
        """The goal, if the bound is at least 1."""
        large = self.compared(self.bound - ONE, Effort.ROUTINE)
        return large and inference.added([large, events.at_most_one(self.space, self.event)])

    @property
    def degree(self) -> int:
        """The highest order of a moment that is in sight."""
        return max((_degree(body_of(atom), atom.free) for atom in self.in_sight()), default=0)

    def in_sight(self) -> list[Atom]:
        """The means in the bound and in the assumptions."""
        known = (p for p in self.means.setting.known if "integrable" not in operators_in(p))
        return [*dict.fromkeys(a for p in (self.bound, *known) for a in means_in(p) if a.op == "E")]

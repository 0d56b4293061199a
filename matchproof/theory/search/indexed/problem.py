"""A scalar relation to prove, as the steps of this package see it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import inference
from matchproof.theory.search.context import Context


@dataclass(frozen=True)
class Problem:
    """`relation` is zero, psd or pd. `solver` takes the sub-goals, and `path` names the steps that led here."""

    context: Context
    poly: Poly
    relation: str
    solver: Callable[["Problem"], Theorem | None]
    path: tuple[str, ...] = ()

    @property
    def goal(self) -> Atom:
        return f.build(self.relation, [self.poly])

    def solve(self, poly: Poly, relation: str | None = None, context: Context | None = None) -> Theorem | None:
        """A proof of just this sub-goal. By default it has the same relation, in the same context."""
        sub = replace(self, poly=poly, relation=relation or self.relation, context=context or self.context)
        found = self.solver(sub)
        return found and (inference.weakened(found) if sub.relation == "psd" else found)

    def after(self, bound: Theorem) -> Theorem | None:
        """The goal, from a known relation and a proof for what that leaves over."""
        if bound.conclusion.op == "zero":
            rest = self.solve(self.poly - bound.poly)
            return rest and inference.transferred(rest, bound, 1)
        rest = self.solve(self.poly - bound.poly, "psd" if inference.is_strict(bound) else self.relation)
        return rest and inference.added([rest, bound])

    def may_follow_from(self, bound: Poly) -> bool:
        """Whether the goal's excess over this bound is not plainly negative."""
        return not self.context.fails_on_samples(f.psd(self.poly - bound))


Step = Callable[[Problem], Theorem | None]

"""Hands a goal to other tactics, which take each entry, sum and maximum for an unknown number."""

from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom
from matchproof.theory.search import signs
from matchproof.theory.search.context import Context
from matchproof.theory.search.indexed import positions
from matchproof.theory.search.indexed.problem import Problem
from matchproof.theory.search.reals import points, tactics
from matchproof.theory.search.reals.functions import unknowns
from matchproof.theory.search.reals.search import Search

# How many times the facts may bring in new unknowns, the most unknowns, the most facts, and the fewest points.
ROUNDS, MAX_UNKNOWNS, MAX_FACTS, FEW = 2, 14, 30, 10
MAX_FUEL = 15_000
# The mark of a context in which this package has nothing more to do.
FROZEN = "sums are frozen"


def _scalar_facts(context: Context) -> dict[Theorem, frozenset[Atom]]:
    """The known relations between numbers, each with its unknowns, but for the laws of scalar functions."""
    found = {}
    for theorem in (*context.equations, *context.inequalities, *context.denials, *context.disjunctions):
        polys = tactics.relations(theorem.conclusion) if ("superseded", theorem) not in context.done else []
        own = frozenset[Atom]().union(*map(unknowns, polys))
        is_bound = len(own) > 1 and not theorem.hypotheses and any(x.op in ("sum", "max_entry") for x in own)
        if polys and (is_bound or not tactics.is_routine(theorem, polys)):
            found[theorem] = own
    return found


class Leaf:
    """A goal with the fewest known relations that random points find enough for it.

    `seems` is True if there are such, False if even all of them leave a counterexample, and None if nothing is clear.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, known, reach = problem, _scalar_facts(problem.context), unknowns(problem.poly)
        self.facts: list[Theorem] = []
        self.seems: bool | None = False
        reaches = [reach]
        for _ in range(ROUNDS):
            for more in sorted((own for own in known.values() if own & reach), key=lambda own: len(own - reach)):
                reach = reach | more if len(reach | more) <= MAX_UNKNOWNS else reach
            reaches.append(reach)
        # Points cannot tell whether the facts make a goal strict.
        for each in dict.fromkeys(reaches[-1:] if problem.relation == "pd" else reaches):
            own_signs = filter(None, (signs.of_atom(problem.context, atom) for atom in sorted(each)))
            facts = sorted((t for t, own in known.items() if own <= each), key=lambda t: len(known[t]))
            self.facts = list(dict.fromkeys([*own_signs, *facts[:MAX_FACTS]]))
            self.seems = self._seems()
            if self.seems is not False:
                break

    def _seems(self) -> bool | None:
        poly = self.problem.poly
        self.problem.context.fuel.burn(30 + 5 * len(self.facts))
        drawn = points.draw([theorem.conclusion for theorem in self.facts])
        if not drawn.allow(poly) or (self.problem.relation == "zero" and not drawn.allow(-poly)):
            return False
        return drawn.count >= FEW or None

    def prove(self, levels: int) -> Theorem | None:
        """A proof by the search over the reals, which may guess as many times as there are levels."""
        fuel, goal = self.problem.context.fuel, self.problem.goal

        def search() -> Theorem | None:
            return tactics.in_scope(Search.of(fuel, self.facts, self.problem.poly), goal, levels)

        return fuel.try_with(min(fuel.left // 2, MAX_FUEL), search)


def by_other_tactics(problem: Problem) -> Theorem | None:
    """A proof by the tactics for vectors and matrices, if a product of those is left in the goal."""
    context = problem.context
    if not (problem.path and any(map(positions.cuts, unknowns(problem.poly)))):
        return None
    for thorough in (False, True):
        inner = context.branch()
        inner.thorough, inner.open_goals = thorough, ()
        inner.done.add(FROZEN)
        if found := context.fuel.try_with(min(context.fuel.left // 2, MAX_FUEL), inner.prove, problem.goal, 2):
            return found
    return None

"""Hands a goal to other tactics, which take each entry, sum and maximum for an unknown number."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import inference
from matchproof.theory.library.magnitudes import at_most_maximum
from matchproof.theory.library.termwise import squeezed
from matchproof.theory.search import signs
from matchproof.theory.search.context import Context
from matchproof.theory.search.indexed import positions
from matchproof.theory.search.indexed.problem import Problem
from matchproof.theory.search.indexed.signs import by_bounds
from matchproof.theory.search.reals import points, tactics
from matchproof.theory.search.reals.functions import unknowns
from matchproof.theory.search.reals.search import Search

# How many times the facts may bring in new unknowns, the most unknowns, the most facts, and the fewest points.
ROUNDS, MAX_UNKNOWNS, MAX_FACTS, FEW = 2, 14, 30, 10
MAX_FUEL, FEW_FACTS = 15_000, 8
_RELATIONS = ("zero", "psd", "pd")
# The mark of a context in which this package has nothing more to do.
FROZEN = "sums are frozen"


def _of_relations(disjunction: Theorem) -> Theorem:
    """The disjunction with x ≤ 0 for each `not x > 0`, and x < 0 for each `not x ≥ 0`."""
    parts = disjunction.conclusion.args
    opposites = {p: q for p in parts if p.op == "not" and (q := inference.opposite_order(p.args[0]))}
    known = [disjunction, *(fact("trichotomy", q.args, []) for p in opposites for q in p.args)]
    return tautology(f.either(*(opposites.get(p, p) for p in parts)), known) if opposites else disjunction


def _scalar_facts(context: Context) -> dict[Theorem, frozenset[Atom]]:
    """The known relations between numbers, each with its unknowns, but for the laws of scalar functions."""
    found = {}
    for theorem in (
        *context.equations,
        *context.inequalities,
        *context.denials,
        *map(_of_relations, context.disjunctions),
    ):
        polys = tactics.relations(theorem.conclusion) if ("superseded", theorem) not in context.done else []
        own = frozenset[Atom]().union(*map(unknowns, polys))
        is_bound = len(own) > 1 and not theorem.hypotheses and any(x.op in ("sum", "max_entry") for x in own)
        if polys and (is_bound or not tactics.is_routine(theorem, polys)):
            found[theorem] = own
    return found


def _reaches(poly: Poly, known: dict[Theorem, frozenset[Atom]]) -> list[frozenset[Atom]]:
    """The unknowns of a goal, then those that one fact joins to them, and so on."""
    reaches = [reach := unknowns(poly)]
    for _ in range(ROUNDS):
        for more in sorted((own for own in known.values() if own & reach), key=lambda own: len(own - reach)):
            reach = reach | more if len(reach | more) <= MAX_UNKNOWNS else reach
        reaches.append(reach)
    return reaches


def unknowns_near(problem: Problem) -> list[Atom]:
    """The unknowns of the goal, and then those that one fact joins to them."""
    own, wider, *_ = _reaches(problem.poly, _scalar_facts(problem.context))
    return [*sorted(own), *sorted(wider - own)]


class Leaf:
    """A goal with the fewest known relations that random points find enough for it.

    `seems` is True if there are such, False if even all of them leave a counterexample, and None if nothing is clear.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, known = problem, _scalar_facts(problem.context)
        self.facts: list[Theorem] = []
        self.seems: bool | None = False
        reaches = _reaches(problem.poly, known)
        # Points cannot tell whether the facts make a goal strict.
        for each in dict.fromkeys(reaches[-1:] if problem.relation == "pd" else reaches):
            own_signs = filter(None, (signs.of_atom(problem.context, atom) for atom in sorted(each)))
            facts = sorted((t for t, own in known.items() if own <= each), key=lambda t: len(known[t]))
            self.facts = list(dict.fromkeys([*own_signs, *facts[:MAX_FACTS]]))
            self.seems = self._seems(self.facts)
            if self.seems is not False:
                break

    def _seems(self, facts: list[Theorem]) -> bool | None:
        poly = self.problem.poly
        self.problem.context.fuel.burn(30 + len(facts) ** 2 // 2)
        drawn = points.draw([theorem.conclusion for theorem in facts])
        if not drawn.allow(poly) or (self.problem.relation == "zero" and not drawn.allow(-poly)):
            return False
        return drawn.count >= FEW or None

    def prove(self, levels: int) -> Theorem | None:
        """A proof by the search over the reals, which may guess as many times as there are levels."""
        goal, fuel = self.problem.goal, self.problem.context.fuel
        if found := self._linearly():
            return found

        def search(facts: list[Theorem], levels: int) -> Theorem | None:
            return tactics.in_scope(Search.of(fuel, facts, self.problem.poly), goal, levels)

        fewer = self._needed() if self.seems and goal.op != "pd" and len(self.facts) > FEW_FACTS else self.facts
        found = fuel.try_with(min(fuel.left // 2, MAX_FUEL * levels // 3), search, fewer, levels)
        return found or (
            fuel.try_with(min(fuel.left // 2, MAX_FUEL // 5), search, self.facts, 1) if fewer != self.facts else None
        )

    def _linearly(self) -> Theorem | None:
        context, goal = self.problem.context, self.problem.goal
        polys = [self.problem.poly, *(t.poly for t in self.facts if t.conclusion.op in _RELATIONS)]
        maxima = dict.fromkeys(atom for poly in polys for atom in poly.atoms if atom.op == "max")
        facts = [*self.facts, *(at_most_maximum(*atom.args[::side]) for atom in maxima for side in (1, -1))]
        if goal.op != "zero":
            return by_bounds(context, goal, facts)
        above = by_bounds(context, f.psd(self.problem.poly), facts) if self.seems is None else None
        below = above and by_bounds(context, f.psd(-self.problem.poly), facts)
        return above and below and squeezed(above, below)

    def _needed(self) -> list[Theorem]:
        """The facts without those that the points can do without. Signs stay, for they cost the search nothing."""
        own, others = [t for t in self.facts if _is_sign(t)], [t for t in self.facts if not _is_sign(t)]
        for parts in (3, 6):
            width = max(len(others) // parts, 1)
            for start in reversed(range(0, len(others), width)):
                if self._seems([*own, *(fewer := others[:start] + others[start + width :])]):
                    others = fewer
        polys = [self.problem.poly, *(poly for t in others for poly in tactics.relations(t.conclusion))]
        reach = frozenset[Atom]().union(*map(unknowns, polys))
        return [t for t in self.facts if t in others or (t in own and unknowns(t.poly) <= reach)]


def _is_sign(theorem: Theorem) -> bool:
    return theorem.conclusion.op in _RELATIONS and theorem.poly.lone_atom is not None


def if_enough(problem: Problem) -> Theorem | None:
    """A proof by the search over the reals, unless random points show that what is known is too little."""
    leaf = Leaf(problem)
    return None if leaf.seems is False else leaf.prove(3 if leaf.seems else 1)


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

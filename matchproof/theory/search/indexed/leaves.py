"""Hands a goal to the scalar tactics, with a real variable for each entry, sum and maximum."""

from contextlib import suppress
from functools import lru_cache, reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, variable
from matchproof.theory.library import inference
from matchproof.theory.library.generic import substituted
from matchproof.theory.search import signs as evident
from matchproof.theory.search.context import Context
from matchproof.theory.search.fuel import OutOfFuel
from matchproof.theory.search.indexed import extremes, monotone, positions
from matchproof.theory.search.indexed.normal_form import NormalForm, learn_normal_forms
from matchproof.theory.search.indexed.problem import Problem
from matchproof.theory.search.samples import Samples
from matchproof.theory.search.tactics.logic import has_cases
from matchproof.theory.sizes import SCALAR

_FUNCTIONS = ("exp", "log", "root", "max", "inv", "size", "pi")
# How many times the facts may bring in new unknowns, the most unknowns, and the most facts.
ROUNDS, MAX_UNKNOWNS, MAX_FACTS = 2, 14, 30


@lru_cache(maxsize=20_000)
def unknowns(poly: Poly) -> frozenset[Atom]:
    """The scalar atoms of which the polynomial is an elementary function."""
    inner = (unknowns(arg) for atom in poly.atoms if atom.op in _FUNCTIONS for arg in atom.args)
    return frozenset(atom for atom in poly.atoms if atom.op not in _FUNCTIONS).union(*inner)


class Leaf:
    """A goal with the fewest known relations that the samples find enough for it.

    `seems` is True if there are such, False if even all of them leave a counterexample, and None if nothing is clear.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, context = problem, problem.context
        denials = [t for t in context.denials if t.conclusion.args[0].op == "zero"]
        known = [t for t in (*context.equations, *context.inequalities, *denials) if _poly(t).shape == SCALAR]
        known = [t for t in known if ("superseded", t) not in context.done]
        reach = unknowns(problem.poly)
        self.seems: bool | None = False
        for round_number in range(ROUNDS + 1):
            if round_number:
                touching = [u for t in known if (u := unknowns(_poly(t))) & reach or not reach]
                wider = reach
                for more in sorted(touching, key=lambda u: len(u - reach)):
                    wider = wider | more if len(wider | more) <= max(MAX_UNKNOWNS, len(wider)) else wider
                if wider == reach:
                    break
                reach = wider
            signs = filter(None, (evident.of_atom(context, atom) for atom in sorted(reach)))
            facts = dict.fromkeys([*signs, *(t for t in known if unknowns(_poly(t)) <= reach)])
            self._abstract(sorted(reach), list(facts))
            if self.seems is not False:
                break

    def _abstract(self, atoms: list[Atom], facts: list[Theorem]) -> None:
        context = self.problem.context
        context.fuel.burn(30 + 6 * len(facts))
        # Bounds are drawn after what they bound, and so the simplest atoms come first.
        self.names: dict[Atom, Atom] = {}
        for atom in (atom for atom in atoms if atom.op != "var"):
            self.names[atom] = f.fresh(variable("", SCALAR), frozenset([*context.variables, *self.names.values()]), "s'")
        self.variables = [*(atom for atom in atoms if atom.op == "var"), *self.names.values()]
        values = {atom: name.poly for atom, name in self.names.items()}
        self.poly = positions.with_atoms(self.problem.poly, values)
        simplest = sorted(facts, key=lambda t: len(_poly(t).terms))[:MAX_FACTS]
        self.facts = {positions.with_atoms(t.conclusion, values): t for t in simplest}
        self.seems = Samples(self.variables, list(self.facts)).confirms(f.build(self.problem.relation, [self.poly]))

    def prove(self, *, thoroughly: bool) -> Theorem | None:
        outer = self.problem.context
        context = type(outer)(list(self.variables), outer.fuel)
        for hypothesis in self.facts:
            # The laws of exp, log and max are learnt anew, and are no hypotheses.
            context.learn_laws(_relation(hypothesis).args[0].atoms, 0)
            context = context if hypothesis in context.known else context.assuming(hypothesis)
        problem = Problem(context, self.poly, self.problem.relation, _scalar)
        found = outer.fuel.try_with_half(_scalar, problem) if thoroughly else context.prove(problem.goal, 1)
        return found and self._restored(inference.weakened(found) if problem.relation == "psd" else found)

    def _restored(self, found: Theorem) -> Theorem:
        """The goal itself, from the theorem about variables."""
        used = [hypothesis for hypothesis in self.facts if hypothesis in found.hypotheses]
        whole = reduce(rules.discharge, used, found)
        whole = substituted(whole, [(name, atom.poly) for atom, name in self.names.items()])
        return tautology(self.problem.goal, [whole, *(self.facts[hypothesis] for hypothesis in used)])


def _relation(p: Atom) -> Atom:
    return p.args[0] if p.op == "not" else p


def _poly(theorem: Theorem) -> Poly:
    return _relation(theorem.conclusion).args[0]


def _scalar(problem: Problem) -> Theorem | None:
    """A goal about real variables: split at each absolute value and at each logarithm of zero, then left to others."""
    context, goal = problem.context, problem.goal
    if context.fails_on_samples(goal):
        return None
    context.learn_laws(problem.poly.atoms, 1)
    if step := NormalForm(context).of(problem.poly):
        learn_normal_forms(context)
        return context.prove(goal, 1) or problem.after(step)
    if found := context.prove(goal, 1):
        return found
    for split in (monotone.by_factors, extremes.by_signs, extremes.by_vanishing):
        if found := split(problem):
            return found
    return by_other_tactics(context, goal)


def by_other_tactics(context: Context, goal: Atom) -> Theorem | None:
    """A proof in which sums are not opened again."""
    for effort, thorough in ((2, False), (2, True), (3, False)):
        if effort == 3 and not has_cases(context, goal):
            break
        inner = context.branch()
        inner.thorough, inner.open_goals = thorough, ()
        inner.done.add(FROZEN)
        with suppress(OutOfFuel):
            if found := inner.prove(goal, effort) if thorough else inner.fuel.try_with_half(inner.prove, goal, effort):
                return found
    context.fuel.burn(1)
    return None


# The mark of a context in which this package has nothing more to do.
FROZEN = "sums are frozen"

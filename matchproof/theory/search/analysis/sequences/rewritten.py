"""Hands a goal to the prover for matrices after a rule has rewritten it and all that is known."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, variable
from matchproof.theory.library import elementary, inference, rewriting
from matchproof.theory.library.equations import difference
from matchproof.theory.library.inference import by_logic
from matchproof.theory.library.replacement import replaced
from matchproof.theory.search.algebra.monomials import all_atoms, inside
from matchproof.theory.search.analysis.abstraction import is_abstract
from matchproof.theory.search.analysis.sequences import instances, signs
from matchproof.theory.search.analysis.sequences.congruence import congruences
from matchproof.theory.search.analysis.setting import Effort, Setting
from matchproof.theory.sizes import SCALAR


def restated(theorem: Theorem, rule: rewriting.Rule) -> Theorem:
    p, same = rewriting.restated(theorem.conclusion, rule)
    return by_logic(p, [theorem, *same])


def plainly_by(
    rule: rewriting.Rule, setting: Setting, goal: Atom, effort: Effort, more: Sequence[Theorem] = ()
) -> Theorem | None:
    """A plain proof of the rewritten goal, from the rewritten facts and `more`."""
    known = [t for p, t in setting.known.items() if not instances.runs_over(p, "natural", "any")]
    setting.fuel.burn(10 * len(known))
    wanted, same = rewriting.restated(goal, rule)
    premises = [restated(each, rule) for each in (*known, *more)]
    found = setting.plainly(wanted, effort, [t for t in premises if t.conclusion.op != "zero" or t.poly.terms])
    return found and by_logic(goal, [found, *same])


def _solved_for(equation: Poly, goal: Atom) -> tuple[Atom, Fraction] | None:
    """What it gives, with the coefficient: a term by earlier ones, a first term, or a series not in the goal."""
    for x in equation.atoms:
        c = equation.terms.get(next(iter(x.poly.terms))) if x.shape == equation.shape else None
        if not c or x in (others := inside(equation - x.poly * c)):
            continue
        if x.op == "series" and x not in inside(goal):
            return x, c
        if instances.is_term(x):
            gaps = [(x.args[1] - y.args[1]).constant for y in others if y.op == "apply" and y.args[0] == x.args[0]]
            if all(gap and gap > 0 for gap in gaps) and (gaps or not instances.places(equation - x.poly * c)):
                return x, c
    return None


def _stationary(setting: Setting, goal: Atom, x: Atom, recursion: Theorem) -> Theorem | None:
    """The recursion with a variable u of the goal for each term of the sequence, if that is known to hold."""
    terms = [y for y in inside(recursion.poly) if y.op == "apply" and y.args[0] == x.args[0]]
    for u in sorted(y for y in goal.free if y.shape == x.shape != SCALAR and y.sort == "any"):
        fixed = replaced(recursion.poly, dict.fromkeys(terms, u.poly))
        if (
            fixed.terms
            and x.args[1].free
            and x.args[1].free.isdisjoint(fixed.free)
            and (found := setting.prove(f.zero(fixed)))
        ):
            return found
    return None


def _outermost(values: Mapping[Atom, Theorem]) -> rewriting.Rule:
    return lambda atom: values.get(atom) or (rewriting.kept(atom) if is_abstract(atom) else None)


def with_values(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """A plain proof in which each later term of a sequence is replaced by what its recursion says."""
    setting, values = setting.at_positions(goal), dict[Atom, Theorem]()
    for equation in setting.facts("zero"):
        if _solved_for(equation.poly, goal) is None:
            continue
        reduced = restated(equation, _outermost(values))
        if (solved := _solved_for(reduced.poly, goal)) is None:
            continue
        x, value = solved[0], inference.scaled_equation(reduced, 1 / solved[1])
        # x′ − u = F(x) − F(u) at a fixed point u, whose own equation is then needed no more.
        if x.op == "apply" and (fixed := _stationary(setting, goal, x, value)):
            value = difference(value, fixed)
            for p in (equation.conclusion, fixed.conclusion, f.zero(-fixed.poly)):
                setting.known.pop(p, None)
        values = {y: restated(each, _outermost({x: value})) for y, each in values.items()} | {x: value}
    if not values:
        return setting.plainly(goal, effort)
    more = [*signs.laws(setting, [goal, *setting.known]), *congruences(goal, list(setting.known.values()))]
    return plainly_by(_outermost(values), setting, goal, effort, more)


def as_numbers(
    setting: Setting, goal: Atom, premises: Sequence[Theorem], ops: Sequence[str] = ("trace", "det")
) -> Theorem | None:
    """A thorough plain proof in which each value of these operators is a real variable."""
    stated = [goal, *(premise.conclusion for premise in premises)]
    atoms = sorted({atom for p in stated for atom in all_atoms(p) if atom.op in ops})
    names = {atom: variable(f"number:{k}", SCALAR).poly for k, atom in enumerate(atoms)}
    wanted, *hypotheses = (replaced(p, names, is_abstract) for p in stated)
    if (found := setting.plainly(wanted, Effort.THOROUGH, [*map(rules.assume, hypotheses)])) is None:
        return None
    general = elementary.substituted(found, {x.atoms[0]: atom.poly for atom, x in names.items()})
    return tautology(goal, [elementary.discharged(general, hypotheses), *premises])

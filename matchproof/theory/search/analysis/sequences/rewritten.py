"""Hands a goal to the prover for matrices after a rule has rewritten it and all that is known."""

from collections.abc import Sequence

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, variable
from matchproof.theory.library import elementary, inference, rewriting
from matchproof.theory.library.equations import difference
from matchproof.theory.library.inference import by_logic
from matchproof.theory.library.replacement import replaced
from matchproof.theory.search.algebra.monomials import all_atoms, inside
from matchproof.theory.search.analysis.abstraction import is_abstract
from matchproof.theory.search.analysis.sequences import instances, signs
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


def _next_terms(setting: Setting) -> dict[Atom, Theorem]:
    """x − value = 0 for each term x of a sequence that a known equation gives by the term before it."""
    found: dict[Atom, Theorem] = {}
    for equation in setting.facts("zero"):
        for x in filter(instances.is_term, equation.poly.atoms):
            c = equation.poly.terms.get(next(iter(x.poly.terms))) if x.shape == equation.poly.shape else None
            others = inside(equation.poly - x.poly * c) if c else ()
            gaps = [(x.args[1] - y.args[1]).constant for y in others if y.op == "apply" and y.args[0] == x.args[0]]
            if c and x.args[1].atoms and gaps and all(gap and gap > 0 for gap in gaps):
                found.setdefault(x, inference.scaled_equation(equation, 1 / c))
    return found


def _stationary(setting: Setting, goal: Atom, x: Atom, recursion: Theorem) -> Theorem | None:
    """The recursion with a variable u of the goal for each term of the sequence, if that is known to hold."""
    terms = [y for y in inside(recursion.poly) if y.op == "apply" and y.args[0] == x.args[0]]
    for u in sorted(y for y in goal.free if y.shape == x.shape != SCALAR and y.sort == "any"):
        fixed = replaced(recursion.poly, dict.fromkeys(terms, u.poly))
        if fixed.terms and x.args[1].free.isdisjoint(fixed.free) and (found := setting.prove(f.zero(fixed))):
            return found
    return None


def with_next_terms(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """A plain proof in which each later term of a sequence is replaced by what its recursion says."""
    setting = setting.at_positions(goal)
    if not (values := _next_terms(setting)):
        return setting.plainly(goal, effort)
    for x, recursion in values.items():
        # x′ − u = F(x) − F(u) at a fixed point u, whose own equation is then needed no more.
        if fixed := _stationary(setting, goal, x, recursion):
            values[x] = difference(recursion, fixed)
            for p in (recursion.conclusion, fixed.conclusion, f.zero(-fixed.poly)):
                setting.known.pop(p, None)

    def rule(atom: Atom) -> Theorem | None:
        return values.get(atom) or (rewriting.kept(atom) if is_abstract(atom) else None)

    return plainly_by(rule, setting, goal, effort, signs.laws(setting, [goal, *setting.known]))


def as_numbers(setting: Setting, goal: Atom, premises: Sequence[Theorem]) -> Theorem | None:
    """A thorough plain proof in which each trace and determinant is a real variable."""
    stated = [goal, *(premise.conclusion for premise in premises)]
    atoms = sorted({atom for p in stated for atom in all_atoms(p) if atom.op in ("trace", "det")})
    names = {atom: variable(f"number:{k}", SCALAR).poly for k, atom in enumerate(atoms)}
    wanted, *hypotheses = (replaced(p, names, is_abstract) for p in stated)
    if (found := setting.plainly(wanted, Effort.THOROUGH, [*map(rules.assume, hypotheses)])) is None:
        return None
    general = elementary.substituted(found, {x.atoms[0]: atom.poly for atom, x in names.items()})
    return tautology(goal, [elementary.discharged(general, hypotheses), *premises])

"""Tactics for the connectives, and proof by cases and by contradiction."""

from collections.abc import Iterator
from functools import reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.functions import FALSE
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, scalar
from matchproof.theory.library import inference
from matchproof.theory.search.algebra.monomials import all_atoms
from matchproof.theory.search.context import Context
from matchproof.theory.search.positivity import radical
from matchproof.theory.search.tactic import Cost, Form, Goal, form_of, tactic
from matchproof.theory.sizes import SCALAR


@tactic(Form.AND, Cost.FREE, "x <= 1 or (x > 0 and x**2 > 1)")
def each_conjunct(context: Context, goal: Goal) -> Theorem | None:
    """Proves each part in turn, with those before it known."""
    proofs = []
    for part in goal.proposition.args:
        if (found := context.prove(part, goal.effort)) is None:
            return None
        proofs.append(found)
        context.learn(found)
    return tautology(goal.proposition, proofs)


@tactic(Form.OR, Cost.FREE, "x > 0 or x < 1")
def one_alternative(context: Context, goal: Goal) -> Theorem | None:
    """Proves one alternative with the others denied. The last goes first, which reads an implication forwards."""
    parts = goal.proposition.args
    for chosen in reversed(parts):
        denied = [f.negation(part) for part in parts if part is not chosen]
        inner = context.assuming(*denied)
        # Read backwards, an implication is the same problem again, and gets no thorough tactic.
        prove = inner.prove_cheaply if chosen is not parts[-1] and chosen.op == "not" else inner.prove
        if found := prove(chosen, goal.effort):
            return reduce(rules.discharge, denied, found)
    return None


def _implications(context: Context, goal: Goal) -> list[tuple[Theorem, Atom]]:
    """Each known disjunction with a side that is the goal or has it as a conjunct, and that side."""
    p = goal.proposition
    sides = ((each, side) for each in context.disjunctions for side in each.conclusion.args)
    return [(each, side) for each, side in sides if side is p or (side.op == "and" and p in side.args)]


@tactic(
    Form.RELATION | Form.NEGATION,
    Cost.NONLINEAR,
    "implies(implies(A @ u == 0, u == 0) and A.T @ A @ u == 0, u == 0)",
    when=lambda context, goal: context.thorough and _implications(context, goal),
    half_fuel=True,
)
def modus_ponens(context: Context, goal: Goal) -> Theorem | None:
    """Proves the premises of a known implication whose conclusion is the goal."""
    for implication, conclusion in _implications(context, goal)[:2]:
        premises = f.both(*(f.negation(side) for side in implication.conclusion.args if side is not conclusion))
        inner = context.branch()
        inner.disjunctions.remove(implication)
        if found := inner.prove(premises, 2):
            return tautology(goal.proposition, [found, implication])
    return None


@tactic(Form.NOT_AND_OR, Cost.FREE, "not (x > 1 and x < 0)")
def de_morgan(context: Context, goal: Goal) -> Theorem | None:
    return context.prove(inference.de_morgan(goal.proposition.args[0]), goal.effort)


@tactic(Form.NOT_SCALAR_INEQUALITY, Cost.FREE, "not x**2 < 0")
def opposite_inequality(context: Context, goal: Goal) -> Theorem | None:
    opposite = inference.opposite_order(goal.proposition.args[0])
    found = context.prove(opposite, min(goal.effort, 2)) if opposite else None
    return found and inference.by_trichotomy(goal.proposition, goal.poly, found)


@tactic(Form.FALSE, Cost.FREE, "implies(dot(u, v) == 1, u != 0)")
def absurdity(context: Context, goal: Goal) -> Theorem | None:
    """Proves something that is known to be false, or else 0 > 0."""
    effort = min(goal.effort, 2)
    for denial in list(context.denials):
        if found := context.prove(denial.conclusion.args[0], effort):
            return tautology(FALSE, [found, denial])
    found = context.prove(f.pd(scalar(0)), effort)
    return found and inference.contradiction(found)


@tactic(Form.FALSE, Cost.NONLINEAR, "implies(x**2 + x + 1 <= 0, A != B)", when=lambda context, _: context.thorough)
def against_an_assumption(context: Context, goal: Goal) -> Theorem | None:
    """Proves the opposite of an assumption. The latest are the likeliest to be wrong."""
    if radical.learn(context, scalar(0), 0) and (found := context.prove_cheaply(f.pd(scalar(0)), 2)):
        return inference.contradiction(found)
    for theorem in [t for t in reversed(context.assumed) if t.conclusion.op != "zero"][:3]:
        theorem = theorem if theorem.poly.shape == SCALAR else inference.traced(theorem)
        if found := context.prove((f.psd if inference.is_strict(theorem) else f.pd)(-theorem.poly), 2):
            return inference.contradiction(inference.added([theorem, found]))
    for equation in [t for t in reversed(context.assumed) if _is_scalar_equation(t)][:2]:
        for sign in (1, -1):
            if found := context.prove(f.pd(equation.poly * sign), 2):
                return inference.contradiction(inference.plus_zeros(found, [inference.multiple(equation, -sign)]))
    return None


def _is_scalar_equation(theorem: Theorem) -> bool:
    return form_of(theorem.conclusion) is Form.SCALAR_EQUATION


def by_contradiction(context: Context, goal: Atom, effort: int = 3) -> Theorem | None:
    """The goal, from a contradiction that its negation leads to with one effort less."""
    inner = context.assuming(f.negation(goal))
    inner.denials = [denial for denial in inner.denials if denial.conclusion is not f.negation(goal)]
    found = inner.prove(FALSE, effort - 1)
    return found and rules.discharge(found, f.negation(goal))


@tactic(Form.NONZERO | Form.NOT_MATRIX_RELATION, Cost.THOROUGH, "implies(dot(u, v) == 1, u != 0)")
def assume_what_is_denied(context: Context, goal: Goal) -> Theorem | None:
    return by_contradiction(context, goal.proposition)


@tactic(
    Form.SCALAR_EQUATION | Form.SCALAR_INEQUALITY | Form.NEGATION,
    Cost.CASES,
    "implies(x**3 > 0, x > 0)",
    when=lambda context, _: not context.thorough,
)
def contradiction(context: Context, goal: Goal) -> Theorem | None:
    return by_contradiction(context, goal.proposition, goal.effort)


def has_cases(context: Context, goal: Atom) -> bool:
    return any(_cases(context, goal))


def _cases(context: Context, goal: Atom) -> Iterator[Theorem]:
    """Disjunctions that hold, of which no side is known, and that may bear on the goal."""
    for disjunction in reversed(context.disjunctions):
        if not any(part in context.known for part in disjunction.conclusion.args):
            yield disjunction
    # A weak bound is strict or an equation, and a number that is inverted unguarded is zero or not.
    for theorem in context.inequalities if goal.op in ("pd", "not") else ():
        x = theorem.poly
        if x.shape == SCALAR and x.atoms and set(x.atoms) <= goal.free and f.pd(x) not in context.known:
            yield inference.by_trichotomy(f.either(f.zero(x), f.pd(x)), x, theorem)
    for atom in all_atoms(goal) if context.thorough else ():
        if atom.op == "inv" and atom.shape == SCALAR and atom not in context.inverses:
            yield tautology(f.either(f.zero(atom.args[0]), f.negation(f.zero(atom.args[0]))), [])
    # An equation can be solved for one number once the sign of another is known.
    if context.thorough and goal.op in ("psd", "pd") and any(map(_is_scalar_equation, context.assumed)):
        for x in (y.poly for y in sorted(goal.free) if y.shape == SCALAR):
            if not (context.inequality(x) or context.inequality(-x)):
                yield inference.by_trichotomy(f.either(f.psd(x), f.psd(-x)), x)


@tactic(Form.RELATION | Form.NEGATION, Cost.CASES, "max(x, y) + min(x, y) == x + y")
def cases(context: Context, goal: Goal) -> Theorem | None:
    """Proves the goal in each case of a disjunction, or else that the case cannot arise."""
    context.learn_pending()
    for disjunction in list(_cases(context, goal.proposition))[:4]:
        proofs = [disjunction]
        for case in disjunction.conclusion.args:
            found = context.assuming(case).prove(goal.proposition, goal.effort - 1)
            found = rules.discharge(found, case) if found else context.prove(f.negation(case), 2)
            if found is None:
                break
            proofs.append(found)
        else:
            return tautology(goal.proposition, proofs)
    return None

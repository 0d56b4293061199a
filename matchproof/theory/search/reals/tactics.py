"""Hands scalar goals to the search over the reals, with the facts that bear on them."""

import numpy as np

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, chain, scalar
from matchproof.theory.library import inference
from matchproof.theory.search import signs
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import related
from matchproof.theory.search.reals import quotients
from matchproof.theory.search.reals.functions import atoms_in, is_function, is_transcendental, unknowns, unknowns_of
from matchproof.theory.search.reals.scope import Goal as RealGoal
from matchproof.theory.search.reals.scope import Scope, first
from matchproof.theory.search.reals.search import Search
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic
from matchproof.theory.sizes import SCALAR

MAX_FACTS = 30
MAX_UNKNOWNS = 10


def relations(p: Atom) -> list[Poly]:
    """The terms of a scalar relation, of x ≠ 0, or of a disjunction of those. None for any other proposition."""
    if p.op == "or":
        found = [relations(part) for part in p.args]
        return [poly for part in found for poly in part] if all(found) else []
    relation = p.args[0] if p.op == "not" and p.args[0].op == "zero" else p
    return [relation.args[0]] if relation.op in ("zero", "psd", "pd") and relation.args[0].shape == SCALAR else []


def _laws(atom: Atom) -> list[Atom]:
    """What the context learns of a function as soon as it meets it, and the normal form has no need of."""
    one = scalar(1)
    match atom.op, atom.args:
        case "root", (x,):
            return [f.psd(atom.poly), f.zero(atom.poly**atom.detail - x)]
        case "exp", (x,):
            line, inner = atom.poly - one - x, x.lone_atom
            undone = [f.zero(atom.poly - inner.args[0])] if inner and inner.op == "log" else []
            return [f.pd(atom.poly), f.psd(line * (1 / line.content)), *undone]
        case "inv", (x,):
            return [f.pd(atom.poly), f.zero(atom.poly * x - one)]
    return []


def is_routine(theorem: Theorem, polys: list[Poly]) -> bool:
    """Whether this is such a law, or holds of all values of some real variables."""
    atoms = [atom for poly in polys for atom in poly.atoms]
    is_plain = any(atom.op == "max" for atom in atoms) or all(x.op == "var" for a in atoms for x in unknowns_of(a))
    return (is_plain and not theorem.hypotheses) or any(theorem.conclusion in _laws(a) for a in atoms if is_function(a))


def _domain(context: Context, atom: Atom) -> Theorem | None:
    """That the argument of a function is in its domain, if the context has found that out, as it has for a norm."""
    if atom.op not in ("root", "log", "inv") or atom not in context.atoms_with_laws:
        return None
    (x,) = atom.args
    if all(unknown.op == "var" for unknown in unknowns(x)):
        return None
    return context.known.get(f.pd(x)) or context.prove_cheaply((f.psd if atom.op == "root" else f.pd)(x), 1)


def scope_for(context: Context, goal: Poly) -> Scope:
    """What the context knows of the goal's unknowns, and of those that a few facts join to them."""
    known = (*context.inequalities, *context.equations, *context.denials, *context.disjunctions)
    waiting = {
        theorem: frozenset[Atom]().union(*map(unknowns, polys))
        for theorem in known
        if (polys := relations(theorem.conclusion)) and not is_routine(theorem, polys)
    }
    reach = unknowns(goal)
    for _ in range(3):
        for own in sorted((own for own in waiting.values() if own & reach), key=len):
            reach = reach | own if len(reach | own) <= MAX_UNKNOWNS else reach
    facts = sorted((t for t, own in waiting.items() if own <= reach), key=lambda t: len(waiting[t] - unknowns(goal)))
    own_signs = filter(None, (signs.of_atom(context, x) for x in sorted(reach)))
    sizes = [rules.fact("size", [], [], [x.detail]) for x in sorted(reach) if x.op == "size"]
    context.fuel.burn(len(known) // 2)
    polys = [goal, *(poly for theorem in facts[:MAX_FACTS] for poly in relations(theorem.conclusion))]
    functions = sorted({atom for poly in polys for atom in atoms_in(poly) if is_function(atom)})
    domains = filter(None, (_domain(context, atom) for atom in functions))
    return Search.of(context.fuel, list(dict.fromkeys([*own_signs, *sizes, *domains, *facts[:MAX_FACTS]])), goal)


@np.errstate(all="ignore")
def deepening(scope: Scope, poly: Poly, *, strict: bool, levels: int) -> Theorem | None:
    """A proof at the lowest level that gives one."""
    tenths = 7 if is_transcendental(poly) else 8
    for level in range(1, levels):
        if found := scope.fuel.try_with(scope.fuel.left * tenths // 10, scope.prove, RealGoal(poly, strict, level)):
            return found
    return scope.prove(RealGoal(poly, strict, levels))


def _coefficients(poly: Poly) -> dict[tuple[Atom, ...], Poly]:
    """The scalar that multiplies each word."""
    words = dict.fromkeys(word for _, word in poly.terms)
    return {w: Poly(SCALAR, {(s, ()): c for (s, word), c in poly.terms.items() if word == w}) for w in words}


def _has_functions(context: Context, goal: Goal) -> bool:
    atoms = (atom for part in _coefficients(goal.poly).values() for atom in atoms_in(part))
    return any(is_function(atom) and atom.op not in ("inv", "max") for atom in atoms)


def is_about_numbers(p: Atom) -> bool:
    """Whether this is a scalar relation whose unknowns are all real variables or sizes."""
    polys = relations(p)
    return bool(polys) and all(x.op in ("var", "size") for poly in polys for x in unknowns(poly))


def _is_first(context: Context, goal: Goal) -> bool:
    return context.thorough and not context.open_goals and bool(goal.poly.atoms) and is_about_numbers(goal.proposition)


def _is_new(context: Context, goal: Goal) -> bool:
    """Whether the goal has functions, and is not one on which `real_numbers` has just failed."""
    return _has_functions(context, goal) and not (context.is_outermost and is_about_numbers(goal.proposition))


@tactic(Form.EQUATION, Cost.NONLINEAR, "sigmoid(x) + sigmoid(-x) == 1", when=_has_functions, half_fuel=True)
def elementary_identity(context: Context, goal: Goal) -> Theorem | None:
    """Brings the coefficient of each word to its normal form, in which exp, log and roots are split, and finds zero."""
    parts = []
    for word, poly in _coefficients(goal.poly).items():
        if (word and context.fails_on_samples(f.zero(poly))) or not context.first_time(
            "identity", poly, len(context.known)
        ):
            return None
        scope = scope_for(context, poly)
        found = quotients.vanishes(scope, poly) or (_both_ways(scope, poly, 1) if word and context.thorough else None)
        if found is None:
            return None
        parts.append(inference.multiple(found, chain(word, goal.poly.shape[0])))
    return rules.combine(parts)


def _prove(context: Context, goal: Goal, levels: int) -> Theorem | None:
    if not context.first_time("reals", goal.proposition, len(context.known)):
        return None
    return in_scope(scope_for(context, goal.poly), goal.proposition, levels)


def in_scope(scope: Scope, relation: Atom, levels: int) -> Theorem | None:
    """A proof of a scalar equation or inequality."""
    (poly,) = relation.args
    if relation.op == "zero":
        return quotients.vanishes(scope, poly) or _both_ways(scope, poly, levels)
    return deepening(scope, poly, strict=relation.op == "pd", levels=levels)


def _both_ways(scope: Scope, poly: Poly, levels: int) -> Theorem | None:
    above = scope.points.allow(-poly) and deepening(scope, poly, strict=False, levels=levels)
    below = above and deepening(scope, -poly, strict=False, levels=levels)
    if not (above and below):
        return None
    return inference.by_trichotomy(f.zero(poly), poly, inference.weakened(above), inference.weakened(below))


@tactic(
    Form.SCALAR_INEQUALITY | Form.SCALAR_EQUATION,
    Cost.NONLINEAR,
    "implies(x <= 1, exp(x) <= 1 + x + x**2)",
    when=_is_first,
)
def real_numbers(context: Context, goal: Goal) -> Theorem | None:
    """Searches at length, for a goal about real numbers alone."""
    # Where vectors are joined to the goal, the proof is more likely to need them.
    has_vectors = any(x.shape != SCALAR for t in related(goal.poly, context.assumed) for x in t.poly.free)
    return context.fuel.try_with(context.fuel.left * (1 if has_vectors else 5) // 6, _prove, context, goal, 3)


@tactic(
    Form.SCALAR_INEQUALITY | Form.SCALAR_EQUATION,
    Cost.THOROUGH,
    "cosh(dot(u, v)) <= exp(dot(u, v)**2/2)",
    when=_is_new,
    half_fuel=True,
)
def real_functions(context: Context, goal: Goal) -> Theorem | None:
    """Searches briefly, with each trace, entry or sum as an unknown number."""
    return _prove(context, goal, 2)


@tactic(Form.NONZERO, Cost.THOROUGH, "implies(x != 0, tanh(x) != 0)", when=_has_functions, half_fuel=True)
@np.errstate(all="ignore")
def nonzero_on_each_side(context: Context, goal: Goal) -> Theorem | None:
    """Proves the square positive on each side of a value that is known to be left out."""
    scope, square = scope_for(context, goal.poly), RealGoal(goal.poly * goal.poly, True, 1)
    positive = first(scope.by_sign(denial.conclusion.args[0].args[0], square) for denial in scope.denials)
    if positive is None:
        return None
    vanishes = inference.scaled_equation(rules.assume(f.zero(goal.poly)), goal.poly)
    return inference.by_trichotomy(
        goal.proposition, square.poly, positive, rules.discharge(vanishes, f.zero(goal.poly))
    )

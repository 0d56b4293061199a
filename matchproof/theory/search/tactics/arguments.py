"""Tactics for exp and log of a compound term: simplify the term, or take it for an unknown number."""

from functools import partial
from itertools import permutations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly, variable
from matchproof.theory.library import inference
from matchproof.theory.search import equality, restating, signs
from matchproof.theory.search.algebra.monomials import all_atoms, outer_factors
from matchproof.theory.search.algebra.rewriting import Rewriter
from matchproof.theory.search.context import Context
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic
from matchproof.theory.search.tactics.logic import has_cases
from matchproof.theory.sizes import SCALAR

SCALAR_RELATION = Form.SCALAR_EQUATION | Form.SCALAR_INEQUALITY
# The functions of scalars that the methods for real variables read.
FUNCTIONS = ("exp", "log", "root", "max", "inv")


def _is_function(atom: Atom) -> bool:
    return atom.op in FUNCTIONS and atom.shape == SCALAR


def _unknowns(poly: Poly) -> list[Atom]:
    """The atoms of a scalar that are no functions of other scalars, at any depth under such functions."""
    found = (a for atom in poly.atoms for arg in (atom.args if _is_function(atom) else ()) for a in _unknowns(arg))
    return list(dict.fromkeys([*(atom for atom in poly.atoms if not _is_function(atom)), *found]))


def _compound(atoms: list[Atom]) -> list[Atom]:
    return [atom for atom in atoms if atom.op not in ("var", "size", "pi")]


def _under_logarithms(poly: Poly) -> list[Atom]:
    found = (a for atom in all_atoms(poly) if atom.op in ("exp", "log") for a in _unknowns(atom.args[0]))
    return list(dict.fromkeys(found))


def _replaced(poly: Poly, values: dict[Atom, Poly]) -> Poly:
    """A scalar with some of its unknowns or functions replaced."""

    def of(atom: Atom) -> Poly:
        if atom in values or not _is_function(atom):
            return values.get(atom, atom.poly)
        return f.build(atom.op, [f.rebuilt(arg, of) for arg in atom.args], atom.detail)

    return f.rebuilt(poly, of)


def _with_value(context: Context, goal: Goal, atom: Atom, equation: Theorem) -> Theorem | None:
    """The goal, from itself with a scalar replaced by its value, where atom − value = 0."""
    step = inference.equal_values(lambda hole: _replaced(goal.poly, {atom: hole}), equation, atom.poly)
    found = context.prove(goal.about(goal.poly - step.poly), goal.effort)
    return found and inference.transferred(found, step, 1)


def _updates(context: Context, goal: Goal) -> list[tuple[Poly, Poly, Poly]]:
    """Each (N, u, v) such that the goal has det(N + uv) and det(N) under logarithms, with u a column and v a row."""
    atoms = _under_logarithms(goal.poly) if restating.is_main(context, goal) else []
    pairs = permutations([atom.args[0] for atom in atoms if atom.op == "det"], 2)
    gaps = ((n, m - n) for m, n in pairs if m.shape == n.shape and len(m.terms) > len(n.terms))
    return [(n, *found) for n, gap in gaps if len(gap.terms) == 1 and (found := outer_factors(gap))]


@tactic(
    SCALAR_RELATION,
    Cost.FREE,
    "implies(dot(u, inv(P) @ u) <= 1, dot(u, inv(P) @ u) <= 2*log(det(P + outer(u, u))/det(P)))",
    when=_updates,
)
def rank_one_determinant(context: Context, goal: Goal) -> Theorem | None:
    """Puts det(N)·(1 + vN⁻¹u) for det(N + uv)."""
    n, u, v = _updates(context, goal)[0]
    if (invertible := equality.invertible(context, n)) is None:
        return None
    undone = rules.combine([(-(n**0), inference.cancellations(invertible, n)[1], u @ v, None)])
    same = inference.equal_values(f.det, undone, n + u @ v)
    split = inference.parts(fact("det-product", [n, n**0 + f.inverse(n) @ u @ v], []))[0]
    exchanged = inference.scaled_equation(fact("det-exchange", [f.inverse(n) @ u, v], []), f.det(n))
    return _with_value(context, goal, f.det(n + u @ v).atoms[0], inference.chained([same, split, exchanged]))


def _reducible(context: Context, goal: Goal) -> list[Atom]:
    """The goal's values of exp and log in whose arguments a factor cancels."""
    atoms = [atom for atom in goal.poly.atoms if atom.op in ("exp", "log") and restating.is_main(context, goal)]
    return [atom for atom in atoms if Rewriter(context.inverses, context.fuel).normal(atom.args[0]) != atom.args[0]]


@tactic(SCALAR_RELATION, Cost.FREE, "implies(x >= 0 and a > 0, log(a*(1 + x)/a) >= 2*x/(2 + x))", when=_reducible)
def cancel_in_an_argument(context: Context, goal: Goal) -> Theorem | None:
    atom = _reducible(context, goal)[0]
    same = rules.combine(Rewriter(context.inverses, context.fuel).reduce(atom.args[0])[1])
    return _with_value(context, goal, atom, inference.equal_values(partial(f.opaque, atom.op), same, atom.args[0]))


def _has_compound_unknowns(context: Context, goal: Goal) -> bool:
    is_due = context.thorough and restating.is_main(context, goal) and ("named", goal.proposition) not in context.done
    return is_due and bool(_compound(_under_logarithms(goal.poly)))


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.NONLINEAR,
    "log(1 + trace(S)) >= 2*trace(S)/(2 + trace(S))",
    when=_has_compound_unknowns,
    half_fuel=True,
)
def name_the_scalars(context: Context, goal: Goal) -> Theorem | None:
    """Proves the goal for all numbers in place of its traces, sums and determinants, with what is assumed of those."""
    context.done.add(("named", goal.proposition))
    poly = min(goal.poly, context.normal(goal.poly), key=lambda each: len(_compound(_unknowns(each))))
    unknowns, values = _unknowns(poly), dict[Atom, Poly]()
    context.learn_laws(unknowns, 1)
    for atom in _compound(unknowns):
        values[f.fresh(variable("", SCALAR), frozenset([*context.variables, *values]), "u'")] = atom.poly
    names = {value.atoms[0]: x.poly for x, value in values.items()}
    known = [*filter(None, map(partial(signs.of_atom, context), unknowns)), *context.assumed]
    known = [t for t in known if t.poly.shape == SCALAR and names.keys() >= set(_compound(_unknowns(t.poly)))]
    hypotheses = [f.build(t.conclusion.op, [_replaced(t.poly, names)]) for t in known]
    # A form that holds a sum is no one unknown, but its sign still counts.
    for form in context.stated_forms:
        is_new = form.shape == SCALAR and len(form.terms) > 1 and names.keys() >= set(_compound(_unknowns(form)))
        hypotheses += [f.psd(_replaced(form, names))] if is_new and context.prove(f.psd(form), 0) else []
    inner, general = context.blank(), goal.about(_replaced(poly, names))
    inner.variables += values
    inner = inner.assuming(*dict.fromkeys(hypotheses))
    inner.learn_laws(general.args[0].atoms, 1)
    found = inner.prove(general, 3 if has_cases(inner, general) else 2)
    return equality.rewritten_to(context, found and restating.instance(found, values, context), goal.poly)

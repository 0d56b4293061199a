"""Tactics for exp and log of a compound term: simplify the term, or take it for an unknown number."""

from functools import partial
from itertools import permutations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import inference
from matchproof.theory.search import equality, restating
from matchproof.theory.search.algebra.monomials import all_atoms, outer_factors
from matchproof.theory.search.algebra.rewriting import Rewriter
from matchproof.theory.search.context import Context
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic
from matchproof.theory.search.tactics import naming
from matchproof.theory.sizes import SCALAR

SCALAR_RELATION = Form.SCALAR_EQUATION | Form.SCALAR_INEQUALITY


def _under_logarithms(poly: Poly) -> list[Atom]:
    found = (a for atom in all_atoms(poly) if atom.op in ("exp", "log") for a in naming.unknowns(atom.args[0]))
    return list(dict.fromkeys(found))


def _with_value(context: Context, goal: Goal, atom: Atom, equation: Theorem) -> Theorem | None:
    """The goal, from itself with a scalar replaced by its value, where atom − value = 0."""
    step = inference.equal_values(lambda hole: naming.replaced(goal.poly, {atom: hole}), equation, atom.poly)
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
    return is_due and any(atom.args for atom in _under_logarithms(goal.poly))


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
    poly = min(goal.poly, context.normal(goal.poly), key=lambda each: len(naming.compound(each)))
    # A form that holds a sum is no one unknown, but its sign still counts.
    forms = (context.prove(f.psd(x), 0) for x in context.stated_forms if x.shape == SCALAR and len(x.terms) > 1)
    known = [t for t in (*context.assumed, *filter(None, forms)) if t.poly.shape == SCALAR]
    known = [t for t in known if set(naming.compound(t.poly)) <= set(naming.compound(poly))]
    return equality.rewritten_to(context, naming.by_naming(context, goal.about(poly), known), goal.poly)

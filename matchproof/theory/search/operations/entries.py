"""Tactics that put sums in one form, and that read a matrix entry by entry."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.library import inference
from matchproof.theory.library.lemmas import lemma
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import all_atoms
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import index_over
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic

_ANY_RELATION = Form.RELATION | Form.INVERTIBLE | Form.NONZERO | Form.NOT_MATRIX_RELATION


@tactic(_ANY_RELATION, Cost.FREE, "sum(u[i]*v[i], i, n) == dot(u, v)")
def simplify_sums(context: Context, goal: Goal) -> Theorem | None:
    if (step := summation.simplified(goal.poly)) is None:
        return None
    context.fuel.burn(len(step.poly.terms) * 5)
    found = context.prove(inference.restated(goal.proposition, goal.poly - step.poly), goal.effort)
    return found and inference.transferred(found, step, 1)


def _has_spread_letters(context: Context, goal: Goal) -> bool:
    """Whether a letter of the goal is given by its entries."""
    return any(atom.op == "diag" or (atom.op == "sum" and atom.shape != (1, 1)) for atom in all_atoms(goal.poly))


@tactic(
    Form.MATRIX_EQUATION,
    Cost.NONLINEAR,
    "hadamard(u, v) == diag(u) @ v",
    when=lambda context, goal: _has_spread_letters(context, goal) or any(map(_is_over_positions, context.universals)),
    half_fuel=True,
)
def entry_by_entry(context: Context, goal: Goal) -> Theorem | None:
    """Proves that an arbitrary column is zero or, of a vector, an arbitrary entry."""
    m = goal.poly if goal.poly.shape[1] != 1 else goal.poly.T
    j, inner = context.introducing(index_over(m.shape[1]))
    if (found := inner.prove(f.zero(m @ j.poly), goal.effort)) is None:
        return None
    whole = lemma("by-columns", [m], [rules.generalise(found, j)])
    return whole if m is goal.poly else fact("transpose-zero", [m], [whole])


def _is_over_positions(universal: Theorem) -> bool:
    return universal.conclusion.detail.detail[1] == "index"

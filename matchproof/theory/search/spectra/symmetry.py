"""Takes a variable that is only assumed to be symmetric for one that is symmetric by its type."""

from fractions import Fraction
from functools import partial, reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, variable
from matchproof.theory.library import inference
from matchproof.theory.library.generic import substituted
from matchproof.theory.search import restating
from matchproof.theory.search.context import Context
from matchproof.theory.search.normalising import stated
from matchproof.theory.search.spectra import reading
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic


def _is_carried(p: Atom, x: Atom) -> bool:
    """Whether the proposition passes to an equal matrix in one step."""
    return stated(p) is not None or x not in p.free


def _symmetric(context: Context, goal: Goal) -> tuple[Atom, Theorem] | None:
    """A plain variable in a goal on spectra with the theorem A − Aᵀ = 0, if only relations are assumed of it."""
    squares = [x for x in sorted(goal.poly.free) if x is not x.T and x.dims[0] == x.dims[1]]
    if context.open_goals or not squares or not reading.is_spectral(goal.poly):
        return None
    hypotheses = [p for whole in context.hypotheses for p in (whole.args if whole.op == "and" else [whole])]
    for x, side in ((x, side) for x in squares for side in (1, -1)):
        known = context.known.get(f.zero((x.poly - x.T.poly) * side))
        if known and all(_is_carried(p, x) for p in hypotheses):
            return x, inference.scaled_equation(known, side)
    return None


@tactic(Form.RELATION, Cost.NONLINEAR, "implies(is_psd(A), opnorm(A) == lambda_max(A))", when=_symmetric, decides=True)
def symmetric_by_type(context: Context, goal: Goal) -> Theorem | None:
    """Proves the goal of every symmetric matrix, and so of (A + Aᵀ)/2, which is A."""
    found = _symmetric(context, goal)
    assert found is not None
    x, half = found[0], inference.scaled_equation(found[1], Fraction(1, 2))
    name = variable(f"{x.detail[0]}'", x.dims, "symmetric")
    changed = partial(f.substitute, values={x: name.poly})

    def at_symmetric_part(theorem: Theorem) -> Theorem:
        poly = stated(theorem.conclusion)
        if poly is None or x not in poly.free:
            return theorem
        return inference.transferred(theorem, rules.equals_for_equals(half, x.poly, x, poly), -1)

    premises = [t for premise in context.premises for t in inference.parts(premise) if _is_carried(t.conclusion, x)]
    known, inner = {changed(theorem.conclusion): theorem for theorem in premises}, context.blank()
    inner.variables = [name if y is x else y for y in inner.variables]
    inner, general = inner.assuming(*known), changed(goal.proposition)
    restating.change_hints(inner, changed, general)
    if (proof := inner.prove(general, goal.effort)) is None:
        return None
    used, wrong = [p for p in known if p in proof.hypotheses], f.negation(goal.proposition)
    instance = substituted(reduce(rules.discharge, used, proof), [(name, x.poly - half.poly)])
    denied = rules.discharge(at_symmetric_part(rules.assume(wrong)), wrong)
    return tautology(goal.proposition, [instance, denied, *(at_symmetric_part(known[p]) for p in used)])

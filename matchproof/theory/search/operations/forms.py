"""Definiteness of a symmetric matrix from what is assumed of its quadratic form at every vector."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Poly, scalar, variable
from matchproof.theory.library import inference
from matchproof.theory.library.lemmas import lemma, premises_of
from matchproof.theory.search.context import Context
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic
from matchproof.theory.sizes import SCALAR


def _holds_of_every_vector(context: Context, goal: Goal) -> bool:
    rows, columns = goal.poly.shape
    bound = (universal.conclusion.detail for universal in context.universals)
    return rows == columns and any(x.shape == (rows, 1) and x.detail[1] == "any" for x in bound)


def _at_unit_vectors(context: Context, m: Poly, relation: str) -> Theorem | None:
    name, one = f"spectral-{relation}", m**0
    if (symmetric := context.prove(premises_of(name, [m, one])[0], 1)) is None:
        return None
    u, inner = context.introducing(variable("", (m.shape[0], 1)))
    a = inner.introducing(variable("", SCALAR))[0]
    unit, wanted = f.zero(u.poly.T @ u.poly - scalar(1)), f.build(relation, [u.poly.T @ m @ u.poly])
    inner = inner.assuming(unit)
    nonzero = lemma("unit-is-nonzero", [u.poly], [rules.assume(unit)])
    inner.learn(nonzero)
    for known in list(inner.disjunctions):
        denied = {part: t for part in known.conclusion.args if (t := inner.known.get(f.negation(part)))}
        if rest := [part for part in known.conclusion.args if part not in denied]:
            inner.learn(tautology(f.either(*rest), [known, *denied.values()]))
    if (found := inner.prove(wanted, 2)) is None:
        return None
    body = f.implication(f.both(unit, f.zero(u.poly - u.poly * a.poly)), wanted)
    each = rules.generalise(rules.generalise(tautology(body, [rules.discharge(found, unit)]), a), u)
    return fact(name, [m, one], [symmetric, each])


@tactic(
    Form.MATRIX_INEQUALITY | Form.MATRIX_EQUATION,
    Cost.NONLINEAR,
    "implies(forall(u, dot(u, A @ u) == 0), A + A.T == 0)",
    when=_holds_of_every_vector,
    half_fuel=True,
)
def from_the_form(context: Context, goal: Goal) -> Theorem | None:
    """Proves the relation for the form at a unit vector. A matrix is zero if it and its negative are semidefinite."""
    m = goal.poly
    if goal.proposition.op != "zero":
        return _at_unit_vectors(context, m, goal.proposition.op)
    above = _at_unit_vectors(context, m, "psd")
    below = above and _at_unit_vectors(context, -m, "psd")
    return above and below and fact("null-form", [m, m**0], [above, inference.traced(below)])

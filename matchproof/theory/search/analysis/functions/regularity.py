"""That a function is differentiable, and the gradient of one that has a formula."""

from functools import partial

from matchproof.theory.kernel import lambdas
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import calculus, inference, rewriting, smoothness
from matchproof.theory.library.replacement import RELATIONS, of_relation
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import inside, operators_in
from matchproof.theory.search.analysis.setting import Effort, Setting, method
from matchproof.theory.sizes import SCALAR


def name_of(function: Poly) -> Atom | None:
    """f, if the lambda is x ↦ f(x) for a variable f."""
    body = function.atoms[0].args[0].lone_atom
    is_named = body and body.op == "apply" and body.args[1] == lambdas.parameter(function).poly
    return body.args[0].lone_atom if body and is_named else None


def _regular(setting: Setting, function: Poly, effort: Effort) -> tuple[Theorem, Theorem] | None:
    """The chain rule at some point, and a proof of its premise."""
    nowhere = lambdas.parameter(function).poly * 0
    rule, premise, _ = calculus.chain_rule(function, nowhere, nowhere)
    found = setting.prove(premise, effort)
    return (rule, found) if found else None


@method(Effort.EVIDENT, lambda _, goal: goal.op == "differentiable", share=0.9)
def differentiable(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """From smoothness, or from the parts."""
    (function,) = goal.args
    if known := next((t for t in setting.facts("smooth") if t.conclusion.args[0] == function), None):
        return smoothness.is_differentiable(known)
    found = None if name_of(function) else _regular(setting, function, effort)
    return found and inference.by_logic(goal, found)


def _formula(setting: Setting, atom: Atom) -> Theorem | None:
    if atom.op != "gradient" or name_of(function := atom.args[0]):
        return None
    body = function.atoms[0].args[0].lone_atom
    is_hessian = body and body.op == "gradient" and body.args[1] == lambdas.parameter(function).poly
    if is_hessian or (regular := _regular(setting, function, Effort.EVIDENT)) is None:
        return None
    setting.fuel.burn(100)
    found = calculus.computed_gradient(*atom.args, regular[1])
    simpler = summation.simplified(atom.poly - found.poly)
    return inference.chained([found, simpler]) if simpler else found


def computed(setting: Setting, p: Atom) -> tuple[Atom, list[Theorem]]:
    """The proposition with the gradient of each formula worked out, and what makes the two equivalent by logic."""
    if not any(atom.op == "gradient" and not name_of(atom.args[0]) for atom in inside(p)):
        return p, []
    return rewriting.restated(p, partial(_formula, setting))


def with_formulas(setting: Setting, theorem: Theorem) -> Theorem:
    """The theorem with the gradient of each formula worked out."""
    p, same = computed(setting, theorem.conclusion)
    if same and p.op in RELATIONS:
        _, p, simpler = of_relation(p, summation.simplified(p.args[0]))
        same += filter(None, [simpler])
    return inference.by_logic(p, [theorem, *same])


def _has_gradients(setting: Setting, goal: Atom) -> bool:
    """Whether it may hold the gradient of a formula, as an atom or as the sum of its entries."""
    if goal.op not in RELATIONS:
        return False
    is_stacked = any(a.op == "sum" and a.shape == a.detail.shape != SCALAR for a in inside(goal))
    return "gradient" in operators_in(goal) or (is_stacked and bool(setting.facts("smooth", "convex")))


@method(Effort.ROUTINE, _has_gradients, share=0.9)
def computed_gradients(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    wanted, same = computed(setting, goal)
    has_entries = any(a.op == "sum" and a.shape != SCALAR for a in inside(wanted))
    _, wanted, simpler = of_relation(wanted, summation.simplified(wanted.args[0]) if has_entries else None)
    found = setting.prove(wanted, effort) if wanted is not goal else None
    return found and inference.by_logic(goal, [found, *same, *filter(None, [simpler])])

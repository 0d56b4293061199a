"""Proves a goal in a context of its own: from a few chosen theorems, or as an instance of a more general statement."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.search import hints
from matchproof.theory.search.algebra.monomials import all_atoms
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import StatedForm
from matchproof.theory.search.tactic import Goal


def is_main(context: Context, goal: Goal) -> bool:
    """Whether the goal is neither a side condition nor set by a thorough tactic."""
    return goal.effort >= 2 and not context.open_goals


def is_first_try(name: str, context: Context, goal: Goal) -> bool:
    """Whether a change of variables is still to be tried for the main goal, and not merely for one of its cases."""
    is_due = context.thorough and is_main(context, goal) and (name, goal.proposition) not in context.done
    if is_due:
        context.done.add((name, goal.proposition))
    return is_due


def knowing_only(context: Context, theorems: Sequence[Theorem]) -> Context:
    """A context that takes these theorems for its hypotheses, and knows nothing else."""
    inner = context.blank()
    inner.hypotheses += [theorem.conclusion for theorem in theorems]
    for theorem in theorems:
        inner.learn(theorem)
    inner.premises, inner.assumed = list(theorems), [*inner.equations, *inner.inequalities]
    return inner


def change_hints(context: Context, change: Callable[[Poly], Poly], goal: Atom) -> None:
    """Puts what the author wrote into new variables, and learns the signs of the forms that the goal may hold."""
    forms, context.stated_forms = context.stated_forms.values(), {}
    context.stated_terms = list(map(change, context.stated_terms))
    context.stated_splits = [(op, change(a), change(b)) for op, a, b in context.stated_splits]
    for form in forms:
        context.state(StatedForm(change(form.centre), change(form.half), form.is_traced))
    atoms = set(all_atoms(goal))
    for form in [form for form in context.stated_forms.values() if atoms.issuperset(form.value.atoms)]:
        hints.learn_form(context, form)


def instance(general: Theorem, values: Mapping[Atom, Poly], context: Context) -> Theorem | None:
    """A theorem at these values of its variables, if the context easily proves its hypotheses there.

    No value may hold another of the variables.
    """
    hypotheses, conclusion = sorted(general.hypotheses), f.substitute(general.conclusion, values)
    proofs = [context.prove_cheaply(f.substitute(p, values), 1) for p in hypotheses]
    if not all(proofs):
        return None
    closed = reduce(rules.discharge, hypotheses, general)
    for x, value in values.items():
        closed = rules.instantiate(rules.generalise(closed, x), value) if x in closed.conclusion.free else closed
    return tautology(conclusion, [closed, *filter(None, proofs)])

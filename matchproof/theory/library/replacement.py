"""Derived rules that put equals for equals anywhere in a term or a proposition, under binders too."""

from collections.abc import Callable, Mapping
from typing import Any

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, require
from matchproof.theory.library.inference import transferred

RELATIONS = ("zero", "psd", "pd")
# A proposition, another, and that they are equivalent. The last is None if they are the same.
Equivalence = tuple[Atom, Atom, Theorem | None]


def replaced(term: Any, values: Mapping[Atom, Poly], keeps: Callable[[Atom], object] = lambda _: False) -> Any:
    """The term or proposition with values in place of atoms, but not inside those that it `keeps`."""
    if isinstance(term, Poly):
        return f.rebuilt(term, lambda atom: replaced(atom, values, keeps))
    if term in values:
        return values[term]
    if not term.args or keeps(term):
        return term.poly if term.shape else term
    return f.build(term.op, [replaced(arg, values, keeps) for arg in term.args], term.detail)


def opened(binder: Atom) -> tuple[Atom, Any]:
    """A new variable for a binder, and its body at that variable."""
    x = f.fresh(binder.detail, binder.free, "r'", binder.height)
    return x, f.substitute(binder.args[0], {binder.detail: x.poly})


def equivalence(p: Atom, of_part: Callable[[Atom], Equivalence]) -> Equivalence:
    """An equivalence for a proposition, from one for each part that has no connective or quantifier."""
    if p.op in ("not", "and", "or"):
        parts = [equivalence(part, of_part) for part in p.args]
        first, second = (f.build(p.op, [part[side] for part in parts]) for side in (0, 1))
        proofs = [part[2] for part in parts if part[2]]
    elif p.op == "forall":
        x, body = opened(p)
        before, after, same = equivalence(body, of_part)
        first, second = f.forall(x, before), f.forall(x, after)
        proofs = [_for_all(x, before, after, same), _for_all(x, after, before, same)] if same else []
    else:
        return of_part(p)
    return first, second, tautology(f.iff(first, second), proofs) if proofs else None


def _for_all(x: Atom, premise: Atom, conclusion: Atom, same: Theorem) -> Theorem:
    every = rules.assume(f.forall(x, premise))
    each = rules.instantiate(every, x.poly) if x in premise.free else every
    return rules.discharge(rules.generalise(tautology(conclusion, [each, same]), x), every.conclusion)


def of_relation(p: Atom, equation: Theorem | None) -> Equivalence:
    """A relation on a, and the same on b, from a − b = 0."""
    if equation is None or not equation.poly.terms:
        return p, p, None
    forth = transferred(rules.assume(p), equation, -1)
    back = transferred(rules.assume(q := forth.conclusion), equation, 1)
    return p, q, tautology(f.iff(p, q), [rules.discharge(forth, p), rules.discharge(back, q)])


def moved(theorem: Theorem, equation: Theorem, value: Poly, x: Atom, template: Atom) -> Theorem:
    """The template with x = other, from the theorem that it holds with x = value, and value − other = 0."""

    def of_part(p: Atom) -> Equivalence:
        require(p.op in RELATIONS or x not in p.free, "only a relation can be moved along an equation")
        step = rules.equals_for_equals(equation, value, x, p.args[0]) if x in p.free else None
        return of_relation(f.substitute(p, {x: value}), step)

    _, wanted, same = equivalence(template, of_part)
    return tautology(wanted, [theorem, same]) if same else theorem
